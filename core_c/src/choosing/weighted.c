/* Votes with weights: one sweep of QUBOs selects the learners, and another rounds their weights. */
#include "choosing/choosing.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* A learner's two bits give it these shares of its expected weights. */
static const double SHARES[] = {0.3, 0.7};
/* The prices of a learner to try, against the worth of the weakest one that the budget admits. */
static const double PRICES[] = {0.3, 0.6, 1.0};
/* The sizes of a point to try, against the one that gives the largest weight the most points. */
static const double STRETCHES[] = {0.8, 1.0, 1.25}, ONE_BIT_STRETCHES[] = {0.3, 0.45, 0.6, 0.8};

/* The best real weights on the best set of learners that a sweep of prices finds. Members outside
 * the window stay, and their weights adapt. */
static qb_status select_learners(const qb_window *w, double **best, qb_error *error) {
    const qb_round *round = w->round;
    int bits = QB_MIN(round->weight_bits, 2), count = 0, lowest = 0;
    int64_t n = w->model.n, outputs = w->model.num_outputs, size = w->size, side = bits * size;
    double prices[COUNT(PRICES)], values[COUNT(PRICES)];
    for (int k = 0; k < COUNT(PRICES); k++) {
        prices[count] = fmax(w->price * PRICES[k], round->penalty);
        count += !count || prices[count] > prices[count - 1];
    }
    uint8_t *supports = QB_NEW(w->arena, uint8_t, count *n);
    int8_t *states = QB_NEW(w->arena, int8_t, 2 * count * side);
    double *steps = QB_NEW(w->arena, double, outputs *side);
    double *matrices = QB_NEW(w->arena, double, count * side * side);
    double *weights = QB_NEW(w->arena, double, count * outputs * n);
    if (w->arena->failed)
        return QB_OUT_OF_MEMORY(error);

    uint8_t *frozen = memcpy(supports, w->chosen, n);
    for (int64_t i = 0; i < size; i++)
        frozen[w->learners[i]] = false;
    qb_quadratic part;
    QB_TRY(qb_restrict(w->arena, &w->model, w->size, w->learners, frozen, &part, error));
    for (int64_t o = 0; o < outputs; o++) {
        for (int64_t u = 0; u < side; u++) {
            double weight = w->weights[o * n + w->learners[u % size]];
            weight = part.one_sided ? fmax(weight, 0) : weight;
            steps[o * side + u] = bits > 1 ? weight * SHARES[u / size] : weight;
        }
    }
    qb_write_qubo(&part, bits, steps, matrices);
    int8_t *starts = states + count * side;
    for (int64_t k = count - 1; k >= 0; k--) {
        qb_charge(size, bits, prices[k],
                  memmove(matrices + k * side * side, matrices, sizeof *matrices * side * side));
        for (int64_t u = 0; u < side; u++)
            starts[k * side + u] = (int8_t)w->chosen[w->learners[u % size]];
    }
    QB_TRY(qb_ask_solver(round, (qb_batch){count, (int32_t)side, 0, matrices, NULL, starts}, states,
                         error));

    for (int64_t k = count - 1; k >= 0; k--) {
        uint8_t *support = memmove(supports + k * n, frozen, n);
        for (int64_t u = 0; u < side; u++)
            support[w->learners[u % size]] |= (uint8_t)states[k * side + u];
    }
    QB_TRY(qb_refit_supports(&w->model, count, supports, round->budget, round->penalty, weights,
                             values, error));
    for (int k = 1; k < count; k++)
        lowest = values[k] < values[lowest] ? k : lowest;
    *best = weights + lowest * outputs * n;
    return QB_OK;
}

/* For each stretch and output, a row of real points that become whole a block at a time. */
typedef struct rounding {
    const qb_round *round;
    qb_quadratic model;
    int64_t rows;
    double most, *scales, *points;
} rounding;

/* A QUBO for each row, whose bits add one to the floors of the points in the block. */
static qb_status round_block(const rounding *r, int32_t first, int32_t size, qb_error *error) {
    int64_t n = r->model.n;
    QB_SCRATCH(scratch);
    double *matrices = QB_NEW(&scratch, double, r->rows * size * size);
    double *linear = QB_NEW(&scratch, double, r->rows *size);
    double *weights = QB_NEW(&scratch, double, n);
    int8_t *nearest = QB_NEW(&scratch, int8_t, r->rows *size);
    int8_t *ups = QB_NEW(&scratch, int8_t, r->rows *size);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int64_t row = 0; row < r->rows; row++) {
        double *points = r->points + row * n, scale = r->scales[row];
        int64_t output = row % r->model.num_outputs;
        for (int32_t i = 0; i < size; i++) {
            double below = fmin(floor(points[first + i]), r->most - 1);
            nearest[row * size + i] = points[first + i] - below > 0.5;
            points[first + i] = below;
        }
        for (int64_t j = 0; j < n; j++)
            weights[j] = points[j] * scale;
        for (int32_t i = 0; i < size; i++) {
            const double *hessian = qb_hessian_row(&r->model, output, first + i) + first;
            linear[row * size + i] = scale * qb_slope(&r->model, output, first + i, weights);
            for (int32_t j = 0; j < size; j++)
                matrices[(row * size + i) * size + j] = scale * scale / 2 * hessian[j];
        }
    }
    QB_TRY(qb_ask_solver(r->round, (qb_batch){r->rows, size, 0, matrices, linear, nearest}, ups,
                         error));
    for (int64_t row = 0; row < r->rows; row++)
        for (int32_t i = 0; i < size; i++)
            r->points[row * n + first + i] += ups[row * size + i];
    return QB_OK;
}

qb_status qb_weighted_votes(const qb_window *w, int32_t *points, int *count, qb_error *error) {
    double *weights;
    QB_TRY(select_learners(w, &weights, error));
    bool one_bit = w->round->weight_bits == 1;
    *count = one_bit ? COUNT(ONE_BIT_STRETCHES) : COUNT(STRETCHES);
    int64_t n = w->model.n, outputs = w->model.num_outputs;
    rounding r = {w->round, .rows = *count * outputs, .most = (1 << w->round->weight_bits) - 1};
    int32_t *support = QB_NEW(w->arena, int32_t, n), size = 0;
    r.scales = QB_NEW(w->arena, double, r.rows);
    r.points = QB_NEW(w->arena, double, r.rows *n);
    if (w->arena->failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < n; i++) {
        bool used = false;
        for (int64_t o = 0; o < outputs; o++)
            used |= weights[o * n + i] != 0;
        if (used)
            support[size++] = i;
    }
    QB_TRY(qb_restrict(w->arena, &w->model, size, support, NULL, &r.model, error));

    for (int64_t row = 0; row < r.rows; row++) {
        const double *own = weights + row % outputs * n;
        double largest = 1e-12, least = r.model.one_sided ? 0 : -r.most;
        for (int32_t i = 0; i < size; i++)
            largest = fmax(largest, fabs(own[support[i]]));
        r.scales[row] = (one_bit ? ONE_BIT_STRETCHES : STRETCHES)[row / outputs] * largest / r.most;
        for (int32_t i = 0; i < size; i++)
            r.points[row * size + i] = fmin(fmax(own[support[i]] / r.scales[row], least), r.most);
    }
    for (int32_t first = 0, block; first < size; first += block)
        QB_TRY(round_block(&r, first, block = QB_MIN(w->round->window, size - first), error));
    for (int64_t row = 0; row < r.rows; row++)
        for (int32_t i = 0; i < size; i++)
            points[row * n + support[i]] = (int32_t)r.points[row * size + i];
    return QB_OK;
}
