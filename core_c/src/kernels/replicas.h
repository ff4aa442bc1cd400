/* A word of reads swept together, one in each 16-bit lane, with a random stream each. */
#ifndef QB_REPLICAS_H
#define QB_REPLICAS_H

#include "kernels/annealing.h"

typedef struct site {
    vu16 fields[PARTS];
} site;

typedef struct replicas {
    const landscape *land; /* of COARSE_BITS, with each value in both halves of its 32 bits */
    site *fields, *signs;
    generator random;
} replicas;

static inline void pair_up_values(landscape *land) {
    const qb_problem *p = land->problem;
    int64_t count = qb_is_dense(p) ? (int64_t)p->n * land->padded : 2 * p->num_couplings;
    for (int64_t k = 0; k < count; k++)
        land->values[k] = (int32_t)((uint16_t)land->values[k] * 0x10001u);
}

/* Sums may wrap on the way, but a field itself always fits. */
INLINE void move_replicas(const landscape *land, bool dense, site *fields, int32_t i,
                          const vu16 *changes) {
    qb_row row = qb_row_of(land->problem, i);
    const field_t *values = values_of(land, i);
    for (int32_t k = 0; k < row.count; k++) {
        site *other = fields + (dense ? k : row.neighbours[k]);
        vu16 value = (vu16)splat((int32_t)values[k]);
        UNROLLED for (int part = 0; part < PARTS; part++) other->fields[part] +=
            value * changes[part];
    }
}

/* Unused lanes copy the first read. */
static void load_replicas(replicas *r, const int8_t *bits, int count) {
    const landscape *land = r->land;
    for (int32_t i = 0; i < land->n; i++)
        for (int part = 0; part < PARTS; part++)
            r->fields[i].fields[part] = (vu16){0} + (uint16_t)land->linear[i];
    for (int32_t i = 0; i < land->n; i++) {
        uint16_t own[QB_WORD];
        for (int lane = 0; lane < QB_WORD; lane++)
            own[lane] = (uint16_t)bits[(int64_t)(lane < count ? lane : 0) * land->n + i];
        move_replicas(land, qb_is_dense(land->problem), r->fields, i, (const vu16 *)own);
        for (int part = 0; part < PARTS; part++)
            r->signs[i].fields[part] = -((const vu16 *)own)[part];
    }
}

static void store_replicas(const replicas *r, int8_t *restrict bits, int count) {
    int64_t n = r->land->n;
    for (int64_t first = 0; first < n; first += 256)
        for (int lane = 0; lane < count; lane++)
            for (int64_t i = first; i < QB_MIN(n, first + 256); i++)
                bits[lane * n + i] = r->signs[i].fields[lane / (2 * LANES)][lane % (2 * LANES)] & 1;
}

/* A Metropolis sweep, or one of a descent. Returns whether the descent moved. */
INLINE bool sweep_replicas(replicas *r, bool dense, bool descend, double temperature) {
    const landscape land = *r->land;
    generator random = r->random;
    /* Bounds must stay below 2^15, so at high temperatures the costs are halved instead. */
    double factor = temperature * land.scale * EXPONENTIAL_UNIT * 65536;
    int shift = 0;
    for (; factor > 60000 && shift < COARSE_BITS; shift++)
        factor /= 2;
    vu16 factors = (vu16){0} + (uint16_t)fmin(factor + 0.5, 60000);
    /* Where rows are short and flips are common, a branch costs more than it saves. */
    bool may_skip = descend || qb_mean_degree(land.problem) > 8, moved = false;
    site *fields = r->fields, *signs = r->signs;
    for (int32_t i = 0; i < land.n; i++) {
        vu16 changes[PARTS], any = {0};
        UNROLLED for (int part = 0; part < PARTS; part++) {
            vu16 sign = signs[i].fields[part], flips;
            vi16 cost = (vi16)((fields[i].fields[part] ^ sign) - sign);
            if (descend) {
                flips = (vu16)(cost < 0);
            } else {
                vu16 u = uniform(&random, part);
                vi16 bound = (vi16)multiply_high(exponential(u), factors);
                flips = (vu16)((cost >> shift <= bound) & ~PASSED_OVER(u));
            }
            changes[part] = (sign | 1) & flips;
            signs[i].fields[part] = sign ^ flips;
            any |= flips;
        }
        if (may_skip && !byte_sign_bits((vi8)any))
            continue;
        moved = true;
        move_replicas(&land, dense, fields, i, changes);
    }
    r->random = random;
    return moved;
}

#endif
