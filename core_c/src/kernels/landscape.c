#include "kernels/landscape.h"

/* Sums in a fixed number of lanes, so that every path rounds alike. */
static void add_row(qb_row row, double *sum, double *size) {
    vf64 sums[PARTS] = {0}, sizes[PARTS] = {0};
    int32_t k = 0;
    for (; k + 8 <= row.count; k += 8) {
        for (int part = 0; part < PARTS; part++) {
            vf64 values = ((const vf64 *)(row.values + k))[part];
            sums[part] += values;
            sizes[part] += magnitude(values);
        }
    }
    *sum = *size = 0;
    for (int lane = 0; k && lane < 8; lane++) {
        *sum += sums[lane / (8 / PARTS)][lane % (8 / PARTS)];
        *size += sizes[lane / (8 / PARTS)][lane % (8 / PARTS)];
    }
    for (; k < row.count; k++) {
        *sum += row.values[k];
        *size += fabs(row.values[k]);
    }
}

INLINE int32_t to_fixed(double value) {
    return (int32_t)(value + copysign(0.5, value));
}

bool KERNEL(landscape)(qb_arena *arena, const qb_problem *p, int bits, landscape *land) {
    bool dense = qb_is_dense(p), spin = p->vartype == QB_SPIN;
    *land = (landscape){.problem = p, .n = p->n, .base = p->offset};
    land->padded = (int32_t)qb_round_up(p->n, dense ? QB_WORD : SPARSE_PAD);
    land->linear = QB_ZEROS(arena, int32_t, land->padded);
    land->values =
        QB_ZEROS(arena, int32_t, dense ? (int64_t)p->n * land->padded : 2 * p->num_couplings);
    land->word_neighbours = dense ? NULL : QB_ZEROS(arena, uint32_t, p->n);
    if (arena->failed)
        return false;

    double reach = 0;
    int32_t degree = 0;
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        double sum, size;
        add_row(row, &sum, &size);
        double own =
            spin ? 2 * (fabs(p->linear[i]) + size) : fabs(p->linear[i] + sum / 2) + size / 2;
        reach = QB_MAX(reach, own);
        degree = QB_MAX(degree, row.count);
        land->base += spin ? sum / 2 - p->linear[i] : 0;
    }
    /* Each term may round up by half a unit. A power of two keeps integer problems exact. */
    double room = fmax(ldexp(1, bits) - 2 - degree / 2.0, 0);
    land->scale = room ? ldexp(1, QB_MIN(ilogb(room / fmax(reach, 1e-280)), 960)) : 0;

    /* With s = 2x - 1, couplings are 4 J and biases 2 h - 2 sum(J). */
    double factor = spin ? 2 * land->scale : land->scale;
    int64_t rounded = 0;
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        int32_t *restrict out = values_of(land, i), sum = 0, inexact = 0;
        for (int32_t k = 0; k < row.count; k++) {
            int32_t value = to_fixed(factor * row.values[k]);
            inexact += value != factor * row.values[k];
            sum += spin ? value : 0;
            out[k] = spin ? 2 * value : value;
        }
        for (int32_t k = 0; !dense && k < row.count; k++)
            land->word_neighbours[i] |= (uint32_t)((row.neighbours[k] ^ i) < QB_WORD)
                                        << (row.neighbours[k] % QB_WORD);
        int32_t bias = to_fixed(factor * p->linear[i]);
        land->linear[i] = bias - sum;
        rounded += inexact + (bias != factor * p->linear[i]);
    }
    land->noise = room ? sqrt((double)rounded / p->n / 12) / land->scale : INFINITY;
    return true;
}
