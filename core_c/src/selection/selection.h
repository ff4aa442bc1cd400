/* The choice of a support, on the second-order model of the loss.
 *
 * It works on the tableau [hessian, target; target', 0]. Once a set is swept, a member has its
 * weight in the last column and minus its inverse curvature on the diagonal. Any other learner has
 * its residual gradient and curvature there, as in a pivoted Cholesky factorisation. */
#ifndef QB_SELECTION_H
#define QB_SELECTION_H

#include "kernels/kernels.h"

/* Either side may be -1, which makes it a plain addition or a plain drop. */
typedef struct qb_exchange {
    int32_t leaving, entering;
    double gain;
} qb_exchange;

struct qb_selection {
    qb_arena arena;
    const qb_kernels *kernels;
    int32_t outputs, n, stride, size, budget;
    double *model, *tableau; /* each is outputs x (n + 1) x stride */
    double *penalties;
    int8_t *signs;
    bool *swept;
    int32_t *twins;     /* the first learner that votes as each does; -1 if it is of no use */
    int32_t *occupants; /* by that first learner, which of its twins is in the support, or -1 */
    int32_t num_exchanges;
    qb_exchange *exchanges; /* the bits of the last QUBO; room for 2 n */
};

static inline double *qb_tableau_row(const qb_selection *s, int64_t output, int32_t i) {
    return s->tableau + (output * (s->n + 1) + i) * s->stride;
}

/* Whether a learner may take a weight of this sign. */
static inline bool qb_sign_allows(const qb_selection *s, int32_t i, double weight) {
    return s->signs[i] * weight >= 0;
}

void qb_toggle(qb_selection *s, int32_t i);

/* The fall in the support's value from an exchange, or minus infinity if it cannot be made. */
double qb_exchange_gain(const qb_selection *s, int32_t leaving, int32_t entering);

/* Drops the learners that do not pay or do not fit, and then adds those that pay most. */
void qb_settle(qb_selection *s);

#endif
