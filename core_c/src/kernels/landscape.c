#include "kernels/landscape.h"

#include "presolve/presolve.h"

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

INLINE field_t to_fixed(double value) {
    return (field_t)(value + copysign(0.5, value));
}

/* Whether many of the values, or of the steps between neighbours, are only a few units. The small
 * terms of a penalty problem hide in such steps. A few that are residue of double precision do not
 * count. */
typedef struct census {
    int64_t count, blurred, erased, fractions;
} census;

static void take_census(const double *values, int32_t count, double scale, census *c) {
    for (int32_t k = 0; k < count; k++) {
        double size = fabs(scale * values[k]),
               step = fabs(scale * (values[k] - values[k - (k > 0)]));
        c->count += size != 0;
        c->blurred += ((size < 16) & (size > 0x1p-22)) | ((step < 16) & (step > 0x1p-44 * size));
        c->erased += (size < 16) & (size != 0);
        c->fractions += 4 * values[k] != rint(4 * values[k]);
    }
}

static bool is_blurred(census c) {
    return 32 * c.blurred > c.count || 4 * c.erased > c.count;
}

static bool needs_wide(const landscape *land) {
    const qb_problem *p = land->problem;
    census biases = {0}, couplings = {0};
    take_census(p->linear, p->n, land->scale, &biases);
    for (int32_t i = 0; i < p->n; i += p->n < 32 ? 1 : 13)
        take_census(qb_row_of(p, i).values, qb_row_of(p, i).count, land->scale, &couplings);
    /* Where the couplings are whole numbers, or quarters as between spins, a difference of 1 means
     * something. */
    return is_blurred(biases) || is_blurred(couplings) ||
           (couplings.count && !couplings.fractions && land->scale < 16);
}

bool SIZED(landscape)(qb_arena *arena, const qb_problem *p, int bits, landscape *land) {
    if (PIECES > 1 && !(p = qb_clip(arena, p)))
        return false;
    bool dense = qb_is_dense(p), spin = p->vartype == QB_SPIN;
    *land = (landscape){.problem = p, .n = p->n, .base = p->offset};
    land->padded = (int32_t)qb_round_up(p->n, dense ? QB_WORD : SPARSE_PAD);
    land->linear = QB_ZEROS(arena, field_t, land->padded);
    land->values =
        QB_ZEROS(arena, field_t, dense ? (int64_t)p->n * land->padded : 2 * p->num_couplings);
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
    /* Each term may round up by half a unit, and an energy adds up a field for each variable. A
     * power of two keeps integer problems exact. */
    bits = QB_MIN(bits, 29 + __builtin_clz((uint32_t)p->n | 1));
    double room = fmax(ldexp(1, bits) - 2 - degree / 2.0, 0);
    land->scale = room ? ldexp(1, QB_MIN(ilogb(room / fmax(reach, 1e-280)), 960)) : 0;

    /* With s = 2x - 1, couplings are 4 J and biases 2 h - 2 sum(J). */
    double factor = spin ? 2 * land->scale : land->scale;
    int64_t rounded = 0;
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        field_t *restrict out = values_of(land, i), sum = 0, inexact = 0;
        for (int32_t k = 0; k < row.count; k++) {
            field_t value = to_fixed(factor * row.values[k]);
            inexact += (double)value != factor * row.values[k];
            sum += spin ? value : 0;
            out[k] = spin ? 2 * value : value;
        }
        for (int32_t k = 0; !dense && k < row.count; k++)
            land->word_neighbours[i] |= (uint32_t)((row.neighbours[k] ^ i) < QB_WORD)
                                        << (row.neighbours[k] % QB_WORD);
        field_t bias = to_fixed(factor * p->linear[i]);
        land->linear[i] = bias - sum;
        rounded += inexact + ((double)bias != factor * p->linear[i]);
    }
    land->noise = room ? sqrt((double)rounded / p->n / 12) / land->scale : INFINITY;
    land->needs_wide = PIECES == 1 && bits == FINE_BITS && rounded && needs_wide(land);
    return true;
}
