/* The one form in which solvers see a problem. */
#ifndef QB_PROBLEM_H
#define QB_PROBLEM_H

#include "runtime/support.h"

/* Couplings are stored in both directions. Storage follows the density, not the constructor, so
 * equal problems get equal answers. */
struct qb_problem {
    qb_arena arena;
    qb_vartype vartype;
    int32_t n;
    int64_t num_couplings;
    double offset;
    double *linear;
    int64_t *starts;     /* of each row in `values`; NULL if that is a full n x n matrix */
    int32_t *neighbours; /* of each value, rising within a row; 0 to n - 1 for a full matrix */
    double *values;
};

typedef struct qb_row {
    int32_t count;
    const int32_t *neighbours;
    const double *values;
} qb_row;

static inline bool qb_is_dense(const qb_problem *problem) {
    return !problem->starts;
}

/* A dense row includes its zeros. */
static inline qb_row qb_row_of(const qb_problem *problem, int32_t i) {
    if (qb_is_dense(problem))
        return (qb_row){problem->n, problem->neighbours, problem->values + (int64_t)i * problem->n};
    int64_t start = problem->starts[i];
    return (qb_row){(int32_t)(problem->starts[i + 1] - start), problem->neighbours + start,
                    problem->values + start};
}

qb_status qb_check_states(qb_vartype vartype, int32_t n, int64_t count, const int8_t *states,
                          const char *name, qb_error *error);

#endif
