/* The automatic solver. All of it works on spins, and all but solve.c on what presolve leaves. */
#ifndef QB_AUTOMATIC_H
#define QB_AUTOMATIC_H

#include "automatic/circuit.h"
#include "presolve/presolve.h"

/* States of one problem. A row that holds none has an infinite energy. */
typedef struct qb_population {
    int32_t n, size;
    int8_t *states;
    double *energies;
} qb_population;

static inline qb_population qb_new_population(qb_arena *arena, int32_t n, int32_t size) {
    qb_population population = {n, size, QB_NEW(arena, int8_t, (int64_t)size *n),
                                QB_NEW(arena, double, size)};
    for (int32_t k = 0; !arena->failed && k < size; k++)
        population.energies[k] = INFINITY;
    return population;
}

static inline int8_t *qb_member(const qb_population *population, int32_t k) {
    return population->states + (int64_t)k * population->n;
}

/* A view of up to `size` rows. */
static inline qb_population qb_members(const qb_population *whole, int32_t first, int32_t size) {
    return (qb_population){whole->n, QB_MIN(size, whole->size - first), qb_member(whole, first),
                           whole->energies + first};
}

static inline void qb_copy_member(const qb_population *to, int32_t k, const qb_population *from,
                                  int32_t l) {
    memmove(qb_member(to, k), qb_member(from, l), to->n);
    to->energies[k] = from->energies[l];
}

static inline int32_t qb_best_member(const qb_population *population) {
    int32_t best = 0;
    for (int32_t k = 1; k < population->size; k++)
        best = population->energies[k] < population->energies[best] ? k : best;
    return best;
}

static inline double qb_lowest_energy(const qb_population *population) {
    return population->energies[qb_best_member(population)];
}

static inline int32_t qb_worst_member(const qb_population *population) {
    int32_t worst = 0;
    for (int32_t k = 1; k < population->size; k++)
        worst = population->energies[k] > population->energies[worst] ? k : worst;
    return worst;
}

/* ---- workers.c: the other methods, run on behalf of this one ----------------------------------
 */

/* One task's share of a call. Its work and its random numbers depend on no other task. */
typedef struct qb_worker {
    qb_search *search;
    qb_random random;
    double work;
    double target; /* the call's, as an energy of the core */
    qb_error *error;
} qb_worker;

/* One run of a method. The fields are those of qb_search and qb_options. */
typedef struct qb_request {
    qb_method method;
    bool warm;     /* the reads start from the states in their rows */
    bool targeted; /* the problem has the call's own energies, so its target applies */
    bool threaded; /* it is no task, and may use all the threads */
    int64_t num_sweeps;
    double max_work, reheat;
    const qb_circuit *circuit;
    int32_t max_width;
    bool *proven; /* if not NULL, gets whether the first row is a ground state */
} qb_request;

/* Fills the rows of `reads`. A run that is stopped or refused may leave some or all empty. */
qb_status qb_run_request(qb_worker *worker, const qb_problem *problem, qb_request request,
                         const qb_population *reads);

/* Runs tasks on the call's threads, each with a worker of its own. `work` is a guess for all. */
typedef qb_status qb_job(qb_worker *worker, void *context, int32_t index);
qb_status qb_run_jobs(qb_worker *main, int32_t count, double work, qb_job *job, void *context);

/* The same request for each `group` rows of `reads`, as tasks. */
qb_status qb_run_requests(qb_worker *main, const qb_problem *problem, qb_request request,
                          const qb_population *reads, int32_t group, double work);

/* ---- recombine.c ----------------------------------------------------------------------------- */

/* Searches the problem that the parents contract to, and writes one row that is no worse than the
 * first parent. That row may be a parent's. */
qb_status qb_recombine(qb_worker *worker, const qb_problem *problem, int num_parents,
                       const int8_t *const *parents, const qb_population *child);

/* ---- components.c ---------------------------------------------------------------------------- */

/* Solves each connected component for which that is cheap, into `state`. The others make `rest`,
 * whose variable k is variables[k]. If the problem is connected, `rest` stays NULL. */
qb_status qb_split_components(qb_worker *worker, const qb_problem *problem, int8_t *state,
                              int32_t *variables, qb_problem **rest);

/* ---- solve.c: one call ----------------------------------------------------------------------- */

typedef struct qb_auto {
    qb_worker main;
    const qb_problem *core;
    qb_population best; /* one row */
    double max_work;
    double tolerance; /* energies this close may differ by rounding alone */
    bool timed;       /* the clock alone ends the search, so it need not be repeatable */
    bool proven;
} qb_auto;

bool qb_is_over(qb_auto *a);

/* Keeps and reports the population's lowest state, if it is the lowest so far. */
void qb_offer(qb_auto *a, const qb_population *population);

/* ---- evolve.c, strategies.c and portfolio.c: the search ---------------------------------------
 */

/* Recombines the population until that stops paying, or for `max_work` at most. Its mutants are
 * annealed in `num_words` tasks. */
qb_status qb_evolve(qb_auto *a, const qb_population *population, qb_request mutation,
                    int32_t num_words, double max_work);

/* One turn of a strategy spends about `work` on `num_tasks` tasks, and writes its best state. */
typedef struct qb_turn {
    double work;
    int num_tasks;
    bool first;
    qb_population result;
} qb_turn;

typedef struct qb_strategy_entry {
    /* The work of the shortest useful turn. */
    double (*least_work)(const qb_problem *core);
    qb_status (*run)(qb_auto *a, qb_turn *turn);
    /* Its weight until it has had a turn; NULL is 1. */
    double (*prior)(const qb_problem *core);
    double most_work; /* of one turn */
    bool exact;       /* it is worth a fixed share of the time, whatever states it finds */
} qb_strategy_entry;

enum {
    QB_NUM_STRATEGIES = 4
};
extern const qb_strategy_entry qb_strategies[QB_NUM_STRATEGIES];

qb_status qb_run_portfolio(qb_auto *a);

#endif
