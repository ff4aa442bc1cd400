/* A state of tabu search, which always knows its best allowed flip. With `scan`, it finds that by a
 * pass over all the variables. Otherwise it keeps a key for each, which suits very sparse problems.
 */
#ifndef QB_TABU_STATE_H
#define QB_TABU_STATE_H

#include "kernels/landscape.h"

#define TABU FIELD_MAX

enum {
    TIE_MASK = 63,     /* the low bits of a key, which break ties at random */
    GROUP = SPARSE_PAD /* keys under one lower bound */
};

typedef struct tabu_state {
    const landscape *land;
    qb_random random;
    int64_t energy;
    field_t *fields; /* the cost of setting each bit */
    field_t *signs;  /* -1 where the bit is set */
    field_t *tabu;   /* TABU where a flip is forbidden, else 0 */
    field_t *keys;   /* without scan: cost and tie-break, or TABU */
    field_t *bounds; /* without scan: at most the least key of each group */
    uint32_t ticket; /* without scan: the source of tie-breaks */
} tabu_state;

static bool allocate_tabu_state(qb_arena *arena, const landscape *land, tabu_state *s) {
    int64_t size = land->padded, groups = qb_round_up(qb_ceil_div(size, GROUP), QB_PAD);
    *s = (tabu_state){.land = land, .fields = QB_ZEROS(arena, field_t, 4 * size + groups)};
    if (arena->failed)
        return false;
    s->signs = s->fields + size;
    s->tabu = s->signs + size;
    s->keys = s->tabu + size;
    s->bounds = s->keys + size;
    for (int64_t i = land->n; i < size; i++)
        s->tabu[i] = s->keys[i] = TABU;
    for (int64_t g = 0; g < groups; g++)
        s->bounds[g] = TABU;
    return true;
}

INLINE field_t cost_of(const tabu_state *s, int32_t i) {
    return (s->fields[i] ^ s->signs[i]) - s->signs[i];
}

INLINE void refresh_key(tabu_state *s, int32_t i) {
    s->ticket = s->ticket * 1664525u + 1013904223u;
    field_t key = (cost_of(s, i) & ~TIE_MASK) | (int32_t)(s->ticket >> 26);
    key = s->tabu[i] ? TABU : key;
    s->keys[i] = key;
    s->bounds[(uint32_t)i / GROUP] = QB_MIN(s->bounds[(uint32_t)i / GROUP], key);
}

INLINE void set_tabu(tabu_state *s, bool scan, int32_t i, bool tabu) {
    s->tabu[i] = tabu ? TABU : 0;
    if (!scan)
        refresh_key(s, i);
}

INLINE void flip(tabu_state *s, bool scan, int32_t i) {
    const landscape *land = s->land;
    field_t sign = s->signs[i];
    s->energy += cost_of(s, i);
    s->signs[i] = ~sign;
    if (scan) {
        move_fields(land, qb_is_dense(land->problem), s->fields, i, sign);
        return;
    }
    const qb_problem *p = land->problem;
    for (int64_t k = p->starts[i], end = p->starts[i + 1]; k < end; k++) {
        s->fields[p->neighbours[k]] += (land->values[k] ^ sign) - sign;
        refresh_key(s, p->neighbours[k]);
    }
    refresh_key(s, i);
}

INLINE field_t least_of(const field_t *values, int32_t count) {
    vfield least = splat_field(TABU);
    for (int32_t k = 0; k < count; k += FIELD_LANES)
        least = lesser_fields(least, *(const vfield *)(values + k));
    return least_field(least);
}

/* The first index at or after `from` that holds `value`, wrapping round. Both `count` and `from`
 * are multiples of QB_PAD. */
INLINE int32_t index_of(const field_t *values, int32_t count, int32_t from, field_t value) {
    for (int32_t k = from;; k = k + FIELD_LANES < count ? k + FIELD_LANES : 0) {
        uint32_t found = negative_fields(*(const vfield *)(values + k) == value);
        if (found)
            return k + __builtin_ctz(found);
    }
}

/* The cheapest flip that is not tabu. A tabu flip also counts if it costs less than
 * `aspiration`, with `scan`. */
INLINE int32_t best_move(tabu_state *s, bool scan, field_t aspiration) {
    int32_t padded = s->land->padded;
    if (scan) {
        vfield least = splat_field(TABU), indices = {0}, here = widen(lane_numbers(), 0);
        for (int32_t k = 0; k < padded; k += FIELD_LANES, here += FIELD_LANES) {
            vfield signs = *(vfield *)(s->signs + k), tabu = *(vfield *)(s->tabu + k);
            vfield costs = (*(vfield *)(s->fields + k) ^ signs) - signs;
            costs = blend_fields((tabu == 0) | (costs < aspiration), costs, tabu);
            indices = blend_fields(costs < least, here, indices);
            least = lesser_fields(least, costs);
        }
        return (int32_t)least_field(
            blend_fields(least == least_field(least), indices, splat_field(TABU)));
    }
    /* Bounds go stale when keys rise, and are tightened only when they look best. */
    int32_t groups = (int32_t)qb_round_up(padded / GROUP, QB_PAD);
    int32_t from = qb_random_below(&s->random, groups / QB_PAD) * QB_PAD;
    for (;;) {
        field_t bound = least_of(s->bounds, groups);
        int32_t group = index_of(s->bounds, groups, from, bound);
        const field_t *keys = s->keys + group * GROUP;
        s->bounds[group] = least_of(keys, GROUP);
        if (s->bounds[group] == bound)
            return group * GROUP + index_of(keys, GROUP, 0, bound);
    }
}

/* Moves to the state whose bits are `signs`. */
INLINE void go_to(tabu_state *s, bool scan, const field_t *signs) {
    for (int32_t k = 0; k < s->land->padded; k += FIELD_LANES)
        for (uint32_t changed =
                 negative_fields(*(vfield *)(s->signs + k) ^ *(const vfield *)(signs + k));
             changed; changed &= changed - 1)
            flip(s, scan, k + __builtin_ctz(changed));
}

INLINE void load_tabu_state(tabu_state *s, bool scan, const int8_t *bits) {
    s->ticket = (uint32_t)qb_random_bits(&s->random);
    memcpy(s->fields, s->land->linear, s->land->padded * sizeof *s->fields);
    for (int32_t i = 0; !scan && i < s->land->n; i++)
        refresh_key(s, i);
    for (int32_t i = 0; i < s->land->n; i++)
        if (bits[i])
            flip(s, scan, i);
}

#endif
