/* Votes of equal weights. Those change which learners are best, so here the bits are the points
 * themselves. Each size of a point has its own bisection for the price that meets the budget. */
#include "choosing/choosing.h"

enum {
    TRIALS = 3,
    BISECTIONS = 3
};

/* The sizes of a point, against the mean weight. */
static const double SCALES[TRIALS] = {0.7, 1.0, 1.3};

typedef struct trial {
    double scale, price, low, high, lowest;
    double *qubo; /* before the price */
} trial;

/* Zeroes the cheapest weights until they are within the budget. Returns the model's value. */
static double trim(const qb_quadratic *model, int32_t size, int32_t budget, double *weights) {
    for (; size > budget; size--) {
        int32_t cheapest = -1;
        double least = 0;
        for (int32_t i = 0; i < model->n; i++) {
            if (!weights[i])
                continue;
            double own = weights[i] * qb_hessian_row(model, 0, i)[i] / 2;
            double cost = weights[i] * (own - qb_slope(model, 0, i, weights));
            if (cheapest < 0 || cost < least)
                cheapest = i, least = cost;
        }
        weights[cheapest] = 0;
    }
    double value = 0;
    for (int32_t i = 0; i < model->n; i++)
        if (weights[i])
            value += weights[i] * (qb_slope(model, 0, i, weights) - model->targets[i]) / 2;
    return value;
}

static double sign_of(const qb_window *w, int32_t i) {
    return w->weights[i] < 0 && !w->model.one_sided ? -1 : 1;
}

/* The members outside the window keep their points. Returns how many weights are not zero. */
static int32_t weigh(const qb_window *w, double scale, const int8_t *bits, double *weights) {
    int32_t size = 0;
    for (int32_t i = 0; i < w->model.n; i++)
        weights[i] = i < w->round->num_members ? scale * w->round->points[i] : 0;
    for (int32_t k = 0; k < w->size; k++)
        weights[w->learners[k]] = bits && bits[k] ? scale * sign_of(w, w->learners[k]) : 0;
    for (int32_t i = 0; i < w->model.n; i++)
        size += weights[i] != 0;
    return size;
}

static qb_status begin_trials(const qb_window *w, trial *trials, double *weights, qb_error *error) {
    double *steps = QB_NEW(w->arena, double, w->size), *targets = QB_NEW(w->arena, double, w->size);
    double sum = 0, chosen = 0, price = fmax(0.7 * w->price, w->round->penalty);
    for (int32_t i = 0; i < w->model.n; i++)
        sum += w->chosen[i] * fabs(w->weights[i]), chosen += w->chosen[i];
    qb_quadratic part;
    QB_TRY(qb_restrict(w->arena, &w->model, w->size, w->learners, NULL, &part, error));
    part.targets = targets;
    for (trial *t = trials; t < trials + TRIALS; t++) {
        *t = (trial){SCALES[t - trials] * (sum / chosen),
                     price,
                     0,
                     INFINITY,
                     INFINITY,
                     QB_NEW(w->arena, double, (int64_t)w->size * w->size)};
        if (w->arena->failed)
            return QB_OUT_OF_MEMORY(error);
        weigh(w, t->scale, NULL, weights);
        for (int32_t k = 0; k < w->size; k++) {
            targets[k] = -qb_slope(&w->model, 0, w->learners[k], weights);
            steps[k] = t->scale * sign_of(w, w->learners[k]);
        }
        qb_write_qubo(&part, 1, steps, t->qubo);
    }
    return QB_OK;
}

qb_status qb_plain_votes(const qb_window *w, int32_t *points, int *count, qb_error *error) {
    const qb_round *round = w->round;
    int64_t n = w->model.n, size = w->size, cells = size * size;
    double *matrices = QB_NEW(w->arena, double, TRIALS *cells);
    double *weights = QB_NEW(w->arena, double, n);
    int8_t *starts = QB_NEW(w->arena, int8_t, TRIALS *size);
    int8_t *states = QB_NEW(w->arena, int8_t, TRIALS *size);
    trial trials[TRIALS];
    QB_TRY(begin_trials(w, trials, weights, error));
    for (int64_t k = 0; k < TRIALS * size; k++)
        states[k] = (int8_t)w->chosen[w->learners[k % size]];

    for (int bisection = 0, met = 0; bisection < BISECTIONS && met < TRIALS; bisection++) {
        for (int k = 0; k < TRIALS; k++)
            qb_charge(size, 1, trials[k].price,
                      memcpy(matrices + k * cells, trials[k].qubo, cells * sizeof *matrices));
        memcpy(starts, states, TRIALS * size);
        QB_TRY(qb_ask_solver(round, (qb_batch){TRIALS, w->size, 0, matrices, NULL, starts}, states,
                             error));
        met = 0;
        for (int k = 0; k < TRIALS; k++) {
            trial *t = &trials[k];
            int32_t used = weigh(w, t->scale, states + k * size, weights);
            double value = trim(&w->model, used, round->budget, weights);
            for (int64_t i = 0; value < t->lowest && i < n; i++)
                points[k * n + i] = (weights[i] > 0) - (weights[i] < 0);
            t->lowest = fmin(t->lowest, value);
            met += used == round->budget || (used < round->budget && t->price <= round->penalty);
            *(used > round->budget ? &t->low : &t->high) = t->price;
            t->price = fmax(isinf(t->high) ? 2 * t->low : (t->low + t->high) / 2, round->penalty);
        }
    }
    *count = TRIALS;
    return QB_OK;
}
