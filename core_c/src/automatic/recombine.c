/* Makes a child of several states: contracts the problem, presolves it, and optimises as much of
 * what is left as dynamic programming can. */
#include "automatic/automatic.h"

/* At this width, filling a table costs about as much as planning it. */
enum {
    SUBGRAPH_WIDTH = 10
};

qb_status qb_recombine(qb_worker *worker, const qb_problem *problem, int num_parents,
                       const int8_t *const *parents, const qb_population *child) {
    QB_SCRATCH(scratch);
    int32_t *blocks = QB_NEW(&scratch, int32_t, problem->n);
    int8_t *flips = QB_NEW(&scratch, int8_t, 2 * (int64_t)problem->n);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(worker->error);
    QB_OWNED(contracted);
    QB_REDUCTION(reduction);
    QB_TRY(qb_contract(problem, num_parents, parents, blocks, &contracted, worker->error));
    QB_TRY(qb_presolve(contracted, &reduction, worker->error));
    worker->work += 1000 + 4 * qb_size_of(problem) + 30 * qb_size_of(contracted);

    const qb_problem *core = reduction.core;
    double energy = core->offset;
    qb_population inner = {core->n, 1, memset(flips + problem->n, 1, core->n), &energy};
    qb_request request = {QB_EXACT, .warm = true, .max_width = SUBGRAPH_WIDTH};
    if (core->n)
        QB_TRY(qb_run_request(worker, core, request, &inner));
    /* An interrupted request leaves a row that is no state. */
    if (energy == INFINITY)
        return QB_OK;
    qb_restore(&reduction, inner.states, flips);
    const int8_t *base = parents[0];
    for (int32_t i = 0, n = problem->n; i < n; i++)
        child->states[i] = (int8_t)(base[i] * flips[blocks[i]]);
    child->energies[0] = energy;
    return QB_OK;
}
