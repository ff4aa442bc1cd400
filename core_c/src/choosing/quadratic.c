/* The second-order model of the logistic loss, and the QUBOs made from it. */
#include "choosing/choosing.h"

/* By Cauchy and Schwarz, only equal votes have a product as large as both their squares. */
static bool vote_alike(const qb_moments *moments, int64_t i, int64_t j, bool either_sign) {
    int64_t side = (int64_t)moments->n + 1;
    for (int64_t o = 0; o < moments->num_outputs; o++) {
        const int64_t *gram = moments->grams + o * side * side;
        int64_t product = gram[i * side + j], square = QB_MAX(gram[i * side + i], 0);
        square = QB_MAX(square, gram[j * side + j]);
        if (product < square && !(either_sign && product <= -square))
            return false;
    }
    return true;
}

qb_status qb_distinct_learners(const qb_moments *moments, uint8_t *distinct, qb_error *error) {
    QB_REQUIRE(moments && moments->num_outputs >= 1 && moments->n >= 0, "the moments are empty");
    for (int32_t i = 0; i < moments->n; i++) {
        bool alike = vote_alike(moments, i, moments->n, true);
        for (int32_t j = 0; j < i && !alike; j++)
            alike = vote_alike(moments, i, j, !moments->one_sided);
        distinct[i] = !alike;
    }
    return QB_OK;
}

/* The intercept is at its best for all weights, which centres the learners. */
qb_status qb_expand_loss(qb_arena *arena, const qb_round *round, int32_t size, const int32_t *kept,
                         qb_quadratic *model, qb_error *error) {
    const qb_moments *moments = &round->moments;
    int64_t outputs = moments->num_outputs, n = moments->n, side = n + 1;
    double *hessians = QB_NEW(arena, double, outputs * size * size), unit = moments->unit;
    double *targets = QB_NEW(arena, double, outputs *size), *sums = QB_NEW(arena, double, size);
    if (arena->failed)
        return QB_OUT_OF_MEMORY(error);
    for (int64_t o = 0; o < outputs; o++) {
        const int64_t *gram = moments->grams + o * side * side;
        const int64_t *gradient = moments->gradients + o * side;
        const int32_t *points = round->points + o * round->num_members;
        for (int64_t i = 0; i < size; i++)
            sums[i] = unit * (double)gram[n * side + kept[i]];
        for (int64_t i = 0; i < size; i++) {
            double mean = sums[i] / fmax(unit * (double)gram[n * side + n], 1e-12), pull = 0;
            double *row = hessians + (o * size + i) * size;
            for (int64_t j = 0; j < size; j++)
                row[j] = unit * (double)gram[kept[i] * side + kept[j]] - mean * sums[j];
            for (int64_t j = 0; j < round->num_members; j++)
                pull += row[j] * (points[j] * round->links[o].scale);
            targets[o * size + i] =
                unit * (double)gradient[kept[i]] - mean * unit * (double)gradient[n] + pull;
            row[i] += round->ridge;
        }
    }
    *model = (qb_quadratic){(int32_t)outputs, size, hessians, targets, moments->one_sided};
    return QB_OK;
}

double qb_slope(const qb_quadratic *model, int64_t output, int32_t i, const double *weights) {
    const double *row = qb_hessian_row(model, output, i);
    double sum = 0;
    for (int32_t j = 0; j < model->n; j++)
        sum += row[j] * weights[j];
    return sum - model->targets[output * model->n + i];
}

void qb_write_qubo(const qb_quadratic *model, int bits, const double *steps, double *matrix) {
    int64_t size = model->n, side = bits * size;
    memset(matrix, 0, sizeof *matrix * side * side);
    for (int64_t o = 0; o < model->num_outputs; o++, steps += side) {
        for (int64_t u = 0; u < side; u++) {
            const double *hessian = qb_hessian_row(model, o, u % size), half = steps[u] / 2;
            double *restrict row = matrix + u * side;
            for (int64_t first = 0; first < side; first += size)
                for (int64_t j = 0; j < size; j++)
                    row[first + j] += half * hessian[j] * steps[first + j];
            row[u] -= steps[u] * model->targets[o * size + u % size];
        }
    }
}

void qb_charge(int64_t size, int bits, double price, double *matrix) {
    int64_t side = bits * size;
    for (int64_t u = 0; u < side; u++)
        matrix[u * side + u] += price;
    for (int64_t i = 0; bits > 1 && i < size; i++)
        matrix[i * side + size + i] -= price;
}
