/* A population in which each member is replaced by its child. All of a generation's children come
 * from the generation before, so threads change nothing. */
#include "automatic/automatic.h"

enum {
    NUM_PARENTS = 6,
    IDLE_GENERATIONS = 2,
    TRIAL_CHILDREN = 2
};

typedef struct generation {
    const qb_problem *core;
    const qb_population *members;
    qb_population offspring; /* each member's mutant, and then its child */
    int32_t first;           /* the member that task 0 breeds */
} generation;

/* The parents are the member, its mutant, and other members drawn at random. */
static qb_status breed(qb_worker *worker, void *context, int32_t task) {
    const generation *g = context;
    int32_t own = g->first + task;
    qb_population child = qb_members(&g->offspring, own, 1);
    const int8_t *parents[NUM_PARENTS] = {qb_member(g->members, own), child.states};
    int count = child.energies[0] < INFINITY ? 2 : 1;
    for (int32_t k = 0, others = g->members->size - 1; k < others && count < NUM_PARENTS; k++)
        if (qb_random_below(&worker->random, others - k) < NUM_PARENTS - count)
            parents[count++] = qb_member(g->members, k + (k >= own));
    QB_TRY(qb_recombine(worker, g->core, count, parents, &child));
    if (qb_reaches(child.energies[0], worker->target))
        atomic_store(&worker->search->on_target, true);
    return QB_OK;
}

/* Where contraction leaves much of the problem, children are dear. If a trial of a few shows that
 * two generations would not fit before `end`, that is brought forward to now. */
static qb_status breed_all(qb_auto *a, generation *g, bool trial, double work, double *end) {
    int32_t size = g->members->size, first = trial ? QB_MIN(TRIAL_CHILDREN, size) : 0;
    double before = a->main.work;
    g->first = 0;
    if (first)
        QB_TRY(qb_run_jobs(&a->main, first, work * first / size, breed, g));
    g->first = first;
    if (first && before + 2 * (a->main.work - before) * size / first > *end)
        *end = 0;
    else if (first < size && !qb_should_stop(a->main.search))
        QB_TRY(qb_run_jobs(&a->main, size - first, work, breed, g));
    return QB_OK;
}

/* Returns whether the members now all have one energy. */
static bool replace_members(const qb_auto *a, const generation *g) {
    const qb_population *members = g->members;
    for (int32_t k = 0; k < members->size; k++)
        if (g->offspring.energies[k] <= members->energies[k] + a->tolerance)
            qb_copy_member(members, k, &g->offspring, k);
    return members->energies[qb_worst_member(members)] <= qb_lowest_energy(members) + a->tolerance;
}

qb_status qb_evolve(qb_auto *a, const qb_population *members, qb_request mutation,
                    int32_t num_words, double max_work) {
    qb_offer(a, members);
    double end = fmin(a->main.work + max_work, a->max_work);
    double work = 8 * members->size * qb_size_of(a->core); /* of a generation, at least */
    if (qb_is_over(a) || work > max_work)
        return QB_OK;
    QB_SCRATCH(scratch);
    generation g = {a->core, members, qb_new_population(&scratch, members->n, members->size), 0};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(a->main.error);
    /* A task that was skipped left no states. */
    for (int32_t k = 0; k < members->size; k++)
        if (members->energies[k] == INFINITY)
            qb_copy_member(members, k, &a->best, 0);
    for (int number = 0, idle = 0; idle < IDLE_GENERATIONS && a->main.work < end && !qb_is_over(a);
         number++) {
        double before = qb_lowest_energy(members);
        for (int32_t k = 0; k < members->size; k++)
            qb_copy_member(&g.offspring, k, members, k);
        QB_TRY(qb_run_requests(&a->main, a->core, mutation, &g.offspring,
                               (int32_t)qb_ceil_div(members->size, num_words), work));
        QB_TRY(breed_all(a, &g, number == 0, work, &end));
        bool converged = replace_members(a, &g);
        qb_offer(a, members);
        idle = qb_lowest_energy(members) < before - a->tolerance ? 0
               : converged                                       ? IDLE_GENERATIONS
                                                                 : idle + 1;
    }
    return QB_OK;
}
