/* A walk by single flips that always knows its best allowed move. */
#ifndef QB_WALK_H
#define QB_WALK_H

#include "kernels/landscape.h"

enum {
    BARRED = INT32_MAX,
    TIE_MASK = 63,     /* the low bits of a sparse key, which break ties at random */
    GROUP = SPARSE_PAD /* sparse keys under one lower bound */
};

typedef struct walk {
    const landscape *land;
    qb_random random;
    int64_t energy;
    int32_t *fields; /* the cost of setting each bit */
    int32_t *signs;  /* -1 where the bit is set */
    int32_t *barred; /* BARRED where a flip is forbidden, else 0 */
    int32_t *keys;   /* sparse only: cost and tie-break, or BARRED */
    int32_t *bounds; /* sparse only: at most the least key of each group */
    uint32_t ticket; /* sparse only: the source of tie-breaks */
} walk;

static bool allocate_walk(qb_arena *arena, const landscape *land, walk *w) {
    int64_t size = land->padded, groups = qb_round_up(qb_ceil_div(size, GROUP), QB_PAD);
    *w = (walk){.land = land, .fields = QB_ZEROS(arena, int32_t, 4 * size + groups)};
    if (arena->failed)
        return false;
    w->signs = w->fields + size;
    w->barred = w->signs + size;
    w->keys = w->barred + size;
    w->bounds = w->keys + size;
    for (int64_t i = land->n; i < size; i++)
        w->barred[i] = w->keys[i] = BARRED;
    for (int64_t g = 0; g < groups; g++)
        w->bounds[g] = BARRED;
    return true;
}

INLINE int32_t cost_of(const walk *w, int32_t i) {
    return (w->fields[i] ^ w->signs[i]) - w->signs[i];
}

INLINE void refresh_key(walk *w, int32_t i) {
    w->ticket = w->ticket * 1664525u + 1013904223u;
    int32_t key = (cost_of(w, i) & ~TIE_MASK) | (int32_t)(w->ticket >> 26);
    key = w->barred[i] ? BARRED : key;
    w->keys[i] = key;
    w->bounds[(uint32_t)i / GROUP] = QB_MIN(w->bounds[(uint32_t)i / GROUP], key);
}

INLINE void set_barred(walk *w, bool dense, int32_t i, bool barred) {
    w->barred[i] = barred ? BARRED : 0;
    if (!dense)
        refresh_key(w, i);
}

INLINE void flip(walk *w, bool dense, int32_t i) {
    const landscape *land = w->land;
    int32_t sign = w->signs[i];
    w->energy += cost_of(w, i);
    w->signs[i] = ~sign;
    if (dense) {
        move_fields(land, true, w->fields, i, sign);
        return;
    }
    const qb_problem *p = land->problem;
    for (int64_t k = p->starts[i], end = p->starts[i + 1]; k < end; k++) {
        w->fields[p->neighbours[k]] += (land->values[k] ^ sign) - sign;
        refresh_key(w, p->neighbours[k]);
    }
    refresh_key(w, i);
}

INLINE int32_t least_of(const int32_t *values, int32_t count) {
    vi32 least = splat(BARRED);
    for (int32_t k = 0; k < count; k += LANES)
        least = lesser(least, *(const vi32 *)(values + k));
    return least_lane(least);
}

/* The first place at or after `from` that holds `value`, wrapping round. Both `count` and `from`
 * are multiples of QB_PAD. */
INLINE int32_t place_of(const int32_t *values, int32_t count, int32_t from, int32_t value) {
    for (int32_t k = from;; k = k + LANES < count ? k + LANES : 0) {
        uint32_t found = sign_bits(*(const vi32 *)(values + k) == value);
        if (found)
            return k + __builtin_ctz(found);
    }
}

/* The cheapest flip that is not barred. A barred flip also counts if it costs less than
 * `aspiration`, in a dense walk. */
INLINE int32_t best_move(walk *w, bool dense, int32_t aspiration) {
    int32_t padded = w->land->padded;
    if (dense) {
        vi32 least = splat(BARRED), places = {0}, here = lane_numbers();
        for (int32_t k = 0; k < padded; k += LANES, here += LANES) {
            vi32 signs = *(vi32 *)(w->signs + k), barred = *(vi32 *)(w->barred + k);
            vi32 costs = (*(vi32 *)(w->fields + k) ^ signs) - signs;
            costs = blend((barred == 0) | (costs < aspiration), costs, barred);
            places = blend(costs < least, here, places);
            least = lesser(least, costs);
        }
        return least_lane(blend(least == least_lane(least), places, splat(BARRED)));
    }
    /* Bounds go stale when keys rise, and are tightened only when they look best. */
    int32_t groups = (int32_t)qb_round_up(padded / GROUP, QB_PAD);
    int32_t from = qb_random_below(&w->random, groups / QB_PAD) * QB_PAD;
    for (;;) {
        int32_t bound = least_of(w->bounds, groups);
        int32_t group = place_of(w->bounds, groups, from, bound);
        const int32_t *keys = w->keys + group * GROUP;
        w->bounds[group] = least_of(keys, GROUP);
        if (w->bounds[group] == bound)
            return group * GROUP + place_of(keys, GROUP, 0, bound);
    }
}

/* Walks to the state whose bits are `signs`. */
INLINE void go_to(walk *w, bool dense, const int32_t *signs) {
    for (int32_t k = 0; k < w->land->padded; k += LANES)
        for (uint32_t changed = sign_bits(*(vi32 *)(w->signs + k) ^ *(const vi32 *)(signs + k));
             changed; changed &= changed - 1)
            flip(w, dense, k + __builtin_ctz(changed));
}

INLINE void begin_walk(walk *w, bool dense, const int8_t *bits) {
    w->ticket = (uint32_t)qb_random_bits(&w->random);
    memcpy(w->fields, w->land->linear, w->land->padded * sizeof *w->fields);
    for (int32_t i = 0; !dense && i < w->land->n; i++)
        refresh_key(w, i);
    for (int32_t i = 0; i < w->land->n; i++)
        if (bits[i])
            flip(w, dense, i);
}

#endif
