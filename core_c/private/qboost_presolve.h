/* The two ways in which the automatic solver shrinks an Ising problem. Not installed. */
#ifndef QBOOST_PRESOLVE_H
#define QBOOST_PRESOLVE_H

#include "qboost.h"

#pragma GCC visibility push(default)

/* A removed spin opposes its field plus these couplings times these spins. */
typedef struct qb_removal {
    int32_t variable, neighbours[3];
    double field, couplings[3];
} qb_removal;

/* Each state of the core has the energy of its best completion, so ground states correspond. */
typedef struct qb_reduction {
    void *memory;
    const qb_problem *core; /* the problem itself, if nothing was removed */
    int32_t *kept;          /* the problem's variable for each of the core's */
    int32_t num_removals;
    qb_removal *removals;
} qb_reduction;

void qb_release_reduction(qb_reduction *reduction);

/* Start from a zeroed reduction, and release it even after a failure. Removes each spin that has
 * three terms or fewer, or one term that outweighs all its others. */
qb_status qb_presolve(const qb_problem *ising, qb_reduction *reduction, qb_error *error);

/* The best completion of a state of the core. */
void qb_restore(const qb_reduction *reduction, const int8_t *core_state, int8_t *state);

/* Merges neighbours whose product is the same in each of up to 32 parents, and writes each spin's
 * block. A state t of the contracted problem stands for parents[0][i] * t[blocks[i]], and every
 * parent is one. */
qb_status qb_contract(const qb_problem *ising, int num_parents, const int8_t *const *parents,
                      int32_t *blocks, qb_problem **contracted, qb_error *error);

#pragma GCC visibility pop

#endif
