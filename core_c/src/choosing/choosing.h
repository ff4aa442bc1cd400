/* One round's choice of learners and their points, on the second-order model of the loss. */
#ifndef QB_CHOOSING_H
#define QB_CHOOSING_H

#include "kernels/kernels.h"

static inline const double *qb_hessian_row(const qb_quadratic *model, int64_t output, int64_t i) {
    return model->hessians + (output * model->n + i) * model->n;
}

/* Row i of an output's Hessian times its weights, less its target. */
double qb_slope(const qb_quadratic *model, int64_t output, int32_t i, const double *weights);

/* The model over the `size` learners that are `kept` from the pool; the members come first. */
qb_status qb_expand_loss(qb_arena *arena, const qb_round *round, int32_t size, const int32_t *kept,
                         qb_quadratic *model, qb_error *error);

/* The model over the picked learners. Any flagged as `refitted` take their best weights for each
 * choice of those, and all others have none. */
qb_status qb_restrict(qb_arena *arena, const qb_quadratic *model, int32_t size,
                      const int32_t *picked, const uint8_t *refitted, qb_quadratic *part,
                      qb_error *error);

/* The model in bits, where bit (b, i) adds steps[output][b][i] to learner i's weights. */
void qb_write_qubo(const qb_quadratic *model, int bits, const double *steps, double *matrix);

/* Charges for each learner that has a bit set: u with one bit, and u + v - uv with two. */
void qb_charge(int64_t size, int bits, double price, double *matrix);

typedef struct qb_window {
    const qb_round *round;
    qb_arena *arena;
    qb_quadratic model;
    int32_t size, *learners;
    uint8_t *chosen; /* by the greedy rule, of all the model's learners */
    double *weights; /* as qb_extend_support gives them */
    double price;    /* the worth of the weakest learner that the budget admits, or 0 */
} qb_window;

qb_status qb_ask_solver(const qb_round *round, qb_batch batch, int8_t *states, qb_error *error);

/* Each writes `count` candidates, outputs x the model's learners, into zeroed `points`. */
qb_status qb_weighted_votes(const qb_window *window, int32_t *points, int *count, qb_error *error);
qb_status qb_plain_votes(const qb_window *window, int32_t *points, int *count, qb_error *error);

#endif
