/* Local fields in double precision: fields[i] = linear[i] + sum_j coupling[i, j] v[j]. */
#ifndef QB_FIELDS_H
#define QB_FIELDS_H

#include "problems/problem.h"

/* Accounts for a change in the value of variable i. */
static inline void qb_shift_fields(const qb_problem *problem, int32_t i, double change,
                                   double *restrict fields) {
    qb_row row = qb_row_of(problem, i);
    if (qb_is_dense(problem))
        for (int32_t j = 0; j < row.count; j++)
            fields[j] += change * row.values[j];
    else
        for (int32_t k = 0; k < row.count; k++)
            fields[row.neighbours[k]] += change * row.values[k];
}

static inline void qb_compute_fields(const qb_problem *problem, const double *values,
                                     double *fields) {
    memcpy(fields, problem->linear, problem->n * sizeof *fields);
    for (int32_t i = 0; i < problem->n; i++)
        if (values[i] != 0)
            qb_shift_fields(problem, i, values[i], fields);
}

static inline double qb_energy_from_fields(const qb_problem *problem, const double *values,
                                           const double *fields) {
    double twice = 0;
    for (int32_t i = 0; i < problem->n; i++)
        twice += values[i] * (fields[i] + problem->linear[i]);
    return twice / 2;
}

#endif
