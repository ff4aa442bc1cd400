/* One call of the automatic solver: presolve, the search, and the way back to the caller's states.
 */
#include "automatic/automatic.h"

/* The default effort: this much work, or this much for each term if that is more. */
static const double SHORT_WORK = 1e8, SHORT_WORK_A_TERM = 200;
/* For each coupling of a problem that outgrows the cache. */
static const double PRESOLVE_SECONDS = 3e-7, CACHED_VARIABLES = 5e4;
static const double WORK_AN_EFFORT = 1e9;

typedef struct call {
    qb_auto a; /* first, so that the search's view of the call leads back to the whole */
    const qb_reduction *reduction;
    int8_t *reduced; /* a state of the reduction's core, with the solved components set */
    const int32_t
        *variables;  /* where the search's variables are in that; NULL if it has them all */
    double slack;    /* how far rounding may move an energy between the two problems */
    double reported; /* the lowest energy that the caller has been told */
    bool written;    /* the caller's row holds the best state */
    bool finished;   /* by the target, or by the caller's wish */
} call;

bool qb_is_over(qb_auto *a) {
    return a->proven || a->main.work >= a->max_work || qb_should_stop(a->main.search);
}

/* Writes the best state to the caller's row, and returns its energy in the caller's problem. */
static double write_best(call *c) {
    qb_search *search = c->a.main.search;
    const qb_problem *p = search->problem;
    for (int32_t k = 0; k < c->a.core->n; k++)
        c->reduced[c->variables ? c->variables[k] : k] = c->a.best.states[k];
    qb_restore(c->reduction, c->reduced, search->states);
    for (int32_t i = 0; p->vartype == QB_BINARY && i < p->n; i++)
        search->states[i] = search->states[i] > 0;
    qb_problem_energies(p, 1, search->states, search->energies, NULL);
    return search->energies[0];
}

static void report(call *c) {
    const qb_search *search = c->a.main.search;
    const qb_options *options = search->options;
    bool near = c->a.best.energies[0] <= c->a.main.target + c->slack;
    c->written = near || options->on_improvement;
    if (!c->written)
        return;
    double energy = write_best(c);
    if (options->on_improvement && energy < c->reported && !c->finished)
        c->finished = options->on_improvement(options->improvement_context, search->states, energy);
    c->reported = fmin(c->reported, energy);
    c->finished |= qb_reaches(energy, options->target_energy);
}

void qb_offer(qb_auto *a, const qb_population *population) {
    call *c = (call *)a;
    int32_t k = qb_best_member(population);
    if (population->energies[k] < a->best.energies[0]) {
        qb_copy_member(&a->best, 0, population, k);
        report(c);
    }
    /* A task may have seen the target where the caller's own problem, rounded otherwise, does not.
     */
    atomic_store(&a->main.search->on_target, c->finished);
}

static double tolerance_of(const qb_problem *ising) {
    double total = 0;
    for (int32_t i = 0; i < ising->n; i++)
        total += fabs(ising->linear[i]) + qb_row_size(qb_row_of(ising, i)) / 2;
    return 0x1p-49 * total;
}

static qb_status offer_initial_states(call *c, qb_arena *scratch) {
    qb_auto *a = &c->a;
    qb_search *search = a->main.search;
    const qb_options *options = search->options;
    int32_t n = search->problem->n;
    qb_population read = qb_new_population(scratch, a->core->n, 1);
    if (scratch->failed)
        return QB_OUT_OF_MEMORY(a->main.error);
    for (int64_t s = 0; s < options->num_initial_states; s++) {
        for (int32_t k = 0; k < read.n; k++) {
            int32_t i = c->reduction->kept[c->variables ? c->variables[k] : k];
            read.states[k] = options->initial_states[s * n + i] > 0 ? 1 : -1;
        }
        qb_problem_energies(a->core, 1, read.states, read.energies, NULL);
        qb_offer(a, &read);
    }
    return QB_OK;
}

/* Over spins, a coupling joins the fields of both its ends, and a huge one would erase them. */
static qb_status convert_to_spins(const qb_problem *binary, qb_problem **ising, qb_error *error) {
    QB_TRY(qb_problem_convert(binary, QB_SPIN, ising, error));
    bool erased = false;
    for (int32_t i = 0; i < binary->n; i++)
        erased |= binary->linear[i] && fabs((*ising)->linear[i]) > 0x1p24 * fabs(binary->linear[i]);
    if (!erased)
        return QB_OK;
    qb_problem_free(*ising);
    *ising = NULL;
    QB_SCRATCH(scratch);
    const qb_problem *clipped = qb_clip(&scratch, binary);
    return clipped ? qb_problem_convert(clipped, QB_SPIN, ising, error) : QB_OUT_OF_MEMORY(error);
}

static double max_work_of(const qb_options *options, const qb_problem *problem) {
    if (options->effort >= 0)
        return WORK_AN_EFFORT * options->effort;
    if (options->time_limit < INFINITY)
        return INFINITY;
    return fmax(SHORT_WORK, SHORT_WORK_A_TERM * (double)(problem->n + problem->num_couplings));
}

/* The search works without the offset, which may be so large that it would hide every gain. */
static qb_status search_core(call *c, qb_problem core) {
    qb_auto *a = &c->a;
    qb_search *search = a->main.search;
    QB_SCRATCH(scratch);
    a->core = &core;
    a->tolerance = tolerance_of(&core);
    c->slack = a->tolerance + 0x1p-49 * (fabs(core.offset) + fabs(search->problem->offset));
    a->main.target = search->options->target_energy - core.offset;
    core.offset = 0;
    a->proven = !core.n;
    a->best = qb_new_population(&scratch, core.n, 1);
    QB_TRY(offer_initial_states(c, &scratch));
    if (core.n)
        QB_TRY(qb_run_portfolio(a));
    else
        qb_offer(a, &(qb_population){0, 1, c->reduced, &(double){0}});
    if (!c->written)
        write_best(c);
    search->outcome->proven = a->proven;
    search->outcome->effort = a->main.work / WORK_AN_EFFORT;
    search->outcome->num_presolved = search->problem->n - core.n;
    return QB_OK;
}

qb_status qb_solve_automatically(qb_search *search, qb_error *error) {
    const qb_options *options = search->options;
    const qb_problem *problem = search->problem;
    QB_OWNED(ising);
    QB_REDUCTION(reduction);
    if (problem->vartype == QB_BINARY)
        QB_TRY(convert_to_spins(problem, &ising, error));
    /* Presolve cannot be cut short, so it is left out if it would take half of the time. */
    bool hurried = options->time_limit < 2 * PRESOLVE_SECONDS * (double)problem->num_couplings &&
                   problem->n > CACHED_VARIABLES;
    QB_TRY((hurried ? qb_reduce_nothing : qb_presolve)(ising ? ising : problem, &reduction, error));

    QB_SCRATCH(scratch);
    QB_OWNED(rest);
    int32_t *variables = QB_NEW(&scratch, int32_t, reduction.core->n);
    call c = {.a = {.main = {search, qb_stream(options->seed, 0), .work = 3 * qb_size_of(problem),
                             .error = error},
                    .max_work = max_work_of(options, problem),
                    .timed = options->effort < 0 && options->time_limit < INFINITY},
              .reduction = &reduction,
              .reduced = QB_NEW(&scratch, int8_t, reduction.core->n),
              .reported = INFINITY};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    if (!hurried)
        QB_TRY(qb_split_components(&c.a.main, reduction.core, c.reduced, variables, &rest));
    c.variables = rest ? variables : NULL;
    return search_core(&c, rest ? *rest : *reduction.core);
}
