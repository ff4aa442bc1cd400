/* Random problems, and their energies by definition. */
#ifndef MODELS_H
#define MODELS_H

#include "check.h"

enum {
    MOST = 200
};

typedef struct model {
    qb_vartype vartype;
    int n;
    double offset, matrix[MOST * MOST];
} model;

/* Each entry off the diagonal is set with a chance of one in `rarity`. */
static inline qb_problem *random_model(model *m, qb_vartype vartype, int n, int rarity) {
    m->vartype = vartype, m->n = n, m->offset = coefficient();
    for (int k = 0; k < n * n; k++)
        m->matrix[k] = k / n == k % n || !below(rarity) ? coefficient() : 0;
    qb_problem *problem;
    OK(qb_problem_from_dense, vartype, n, m->matrix, m->offset, &problem);
    return problem;
}

static inline double energy_of(const model *m, const int8_t *state) {
    double energy = m->offset;
    for (int i = 0; i < m->n; i++)
        for (int j = 0; j < m->n; j++)
            energy += m->matrix[i * m->n + j] * state[i] * (i == j ? 1 : state[j]);
    return energy;
}

static inline void nth_state(const model *m, int number, int8_t *state) {
    for (int i = 0; i < m->n; i++)
        state[i] = (number >> i) & 1 ? 1 : m->vartype == QB_SPIN ? -1 : 0;
}

static inline double ground_energy(const model *m) {
    double lowest = INFINITY;
    int8_t state[MOST];
    for (int number = 0; number < 1 << m->n; number++) {
        nth_state(m, number, state);
        lowest = fmin(lowest, energy_of(m, state));
    }
    return lowest;
}

#endif
