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

/* The sum of the sizes of a row's values. Four sums run side by side, for speed. */
static inline double qb_row_size(qb_row row) {
    double sums[4] = {0};
    int32_t k = 0;
    for (; k + 4 <= row.count; k += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += fabs(row.values[k + lane]);
    for (; k < row.count; k++)
        sums[0] += fabs(row.values[k]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static inline double qb_mean_degree(const qb_problem *problem) {
    return qb_is_dense(problem) ? problem->n : 2.0 * (double)problem->num_couplings / problem->n;
}

/* The work of one pass over a problem's rows. */
static inline double qb_size_of(const qb_problem *problem) {
    return problem->n ? problem->n * (2 + qb_mean_degree(problem)) : 0;
}

static inline void qb_drop_problem(qb_problem **problem) {
    qb_problem_free(*problem);
}

/* A problem that is freed when its scope ends. */
#define QB_OWNED(name) __attribute__((cleanup(qb_drop_problem))) qb_problem *name = NULL

/* Collects the terms of a problem that is derived from another. */
typedef struct qb_terms {
    double offset, *linear, *values;
    int32_t *rows, *columns;
    int64_t count;
} qb_terms;

static inline qb_terms qb_new_terms(qb_arena *arena, int32_t n, int64_t room, double offset) {
    return (qb_terms){.offset = offset,
                      .linear = QB_ZEROS(arena, double, n),
                      .values = QB_NEW(arena, double, room),
                      .rows = QB_NEW(arena, int32_t, room),
                      .columns = QB_NEW(arena, int32_t, room)};
}

static inline void qb_add_term(qb_terms *terms, int32_t i, int32_t j, double value) {
    terms->rows[terms->count] = i;
    terms->columns[terms->count] = j;
    terms->values[terms->count++] = value;
}

static inline qb_status qb_ising_from(const qb_terms *terms, int32_t n, qb_problem **problem,
                                      qb_error *error) {
    return qb_problem_from_terms(QB_SPIN, n, terms->linear, terms->count, terms->rows,
                                 terms->columns, terms->values, terms->offset, problem, error);
}

qb_status qb_check_states(qb_vartype vartype, int32_t n, int64_t count, const int8_t *states,
                          const char *name, qb_error *error);

#endif
