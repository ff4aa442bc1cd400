/* The solvers' rows in the table of vector kernels. */
#ifndef QB_SOLVER_KERNELS_H
#define QB_SOLVER_KERNELS_H

#include "exact/branch.h"
#include "exact/tree.h"

#define QB_EACH_SOLVER_KERNEL(X)                                                                   \
    X(bool, energies, (const qb_problem *, int64_t count, const int8_t *states, double *energies)) \
    X(qb_status, tabu, (qb_search *, qb_error *))                                                  \
    X(qb_status, anneal, (qb_search *, qb_error *))                                                \
    X(qb_status, population_anneal, (qb_search *, qb_error *))                                     \
    X(qb_status, path_integral, (qb_search *, qb_error *))                                         \
    X(void, eliminate, (const qb_elimination *, int64_t first_block, int64_t end_block))           \
    X(void, branch, (qb_branch *))

#endif
