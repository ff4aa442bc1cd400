/* Branch and bound on a small Ising problem.
 *
 * With the diagonal that the semidefinite relaxation gives, the energy is floor + |L s|^2 for a
 * triangular L, so the squares of the fixed spins bound it from below. That bound is strong but
 * never quite tight. A plain one, with every open term at its best, ends runs of ties. */
#ifndef QB_BRANCH_H
#define QB_BRANCH_H

#include "solvers/solvers.h"

#define QB_SPINS QB_MAX_BRANCH_VARIABLES

/* Spins are fixed from the last to the first, so the free ones are always the first few. */
typedef struct qb_spins {
    _Alignas(QB_ALIGN) double couplings[QB_SPINS][QB_SPINS]; /* zero from the diagonal on */
    double factor[QB_SPINS][QB_SPINS]; /* row i: how spin i enters the squares up to its own */
    double fields[QB_SPINS], residuals[QB_SPINS]; /* at the root */
    double open[QB_SPINS + 1]; /* the size of the couplings among the first k spins */
    double floor;
    int n;
} qb_spins;

/* Searches below one setting of the last few spins for a state lower than best - slack. */
typedef struct qb_branch {
    const qb_spins *spins;
    qb_search *search;
    int num_set;
    uint64_t setting; /* bit k: spin n - 1 - k is +1 */
    double best, slack, max_nodes;
    uint64_t best_state; /* bit i: spin i is +1 */
    int64_t num_nodes;
    bool stopped;
} qb_branch;

/* Orders the spins, and writes the factor, the residuals and the floor. `matrix` is symmetric, of
 * side n + 1, with a last spin that is always +1, and entries of size 1 at most. */
void qb_relax(int n, double (*matrix)[QB_SPINS + 1], int32_t *order, qb_spins *spins);

#endif
