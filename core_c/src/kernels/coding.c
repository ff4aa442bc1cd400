/* Tabu search for a sparse code. Atoms are alike, so most good moves swap one for another. */
#include "kernels/simd.h"
#include "runtime/random.h"

/* In moves: how long a leaver is shut out and a newcomer is held, at least and as a random extra.
 */
enum {
    AWAY = 2,
    AWAY_SPREAD = 3,
    STAY = 1,
    STAY_SPREAD = 4
};
enum {
    TILE = 4
};
/* A search ends after this many moves without a gain, times the square root of the atoms. */
static const double PATIENCE = 7;
/* A smaller relative gain may be rounding error. */
static const float NOISE = 0x1p-19f;

void KERNEL(project)(const qb_atoms *atoms, const float *signals, float *products) {
    int64_t width = atoms->width, padded = atoms->padded;
    for (int64_t j = 0; j < padded; j += LANES) {
        vf32 sums[QB_SIGNALS] = {{0}};
        for (int64_t k = 0; k < width; k++) {
            vf32 values = *(const vf32 *)(atoms->columns + k * padded + j);
            UNROLLED for (int s = 0; s < QB_SIGNALS; s++) sums[s] +=
                values * signals[s * width + k];
        }
        UNROLLED for (int s = 0; s < QB_SIGNALS; s++) * (vf32 *)(products + s * padded + j) =
            sums[s];
    }
}

/* Members sit in slots, and an empty slot holds the atom `none`. So every move has one form: an
 * atom takes a slot. Entering `none` drops a member, and taking an empty slot adds one. */
typedef struct code {
    float
        *fields; /* what each atom adds to the objective, given the other members; then -QB_NEVER */
    float *costs;     /* of each atom's cheapest slot, whose number is in the last bits */
    int32_t *shut;    /* the move from which each atom may enter */
    int32_t *members; /* by slot */
    int32_t *held;    /* the move from which each slot may be taken */
    int32_t *best;    /* the members at the lowest energy, up to `best_slots` */
    int32_t slots;    /* even, and more than `size` */
    int32_t size, best_slots, deadline;
    float energy, lowest;
    int8_t *bits;
} code;

/* A few codes take turns, so that one's arithmetic fills the others' waits. They share this. */
typedef struct turn {
    const float *gram;
    int32_t none, padded, clock;
    int32_t mask; /* the low bits that can hold the number of an atom or of a slot */
    int32_t away, stay;
} turn;

typedef union key {
    float cost;
    int32_t bits;
} key;

/* The cheapest way in for each atom of a few vectors, from `first` on. Numbers ride in the last
 * bits of costs, so that a minimum finds both. */
INLINE vf32 price(const turn *r, const code *c, int32_t first, int vectors, vf32 least) {
    vf32 never = (vf32){0} + QB_NEVER, costs[TILE] = {never, never, never, never};
    vi32 number = {0}, high = splat(~r->mask);
    for (int32_t p = 0; p < c->slots; p++, number += 1) {
        const vf32 *row = (const vf32 *)(r->gram + (int64_t)c->members[p] * r->padded + first);
        int32_t held = (r->clock - c->held[p]) >> 31;
        float refund = -c->fields[(c->members[p] & ~held) | (r->padded & held)];
        UNROLLED for (int v = 0; v < vectors; v++) costs[v] =
            least_floats(costs[v], (vf32)(((vi32)(refund - row[v]) & high) | number));
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        int32_t j = first + v * LANES;
        *(vf32 *)(c->costs + j) = costs[v];
        vi32 keys =
            ((vi32)(costs[v] + *(const vf32 *)(c->fields + j)) & high) | (lane_numbers() + j);
        vi32 shut = *(const vi32 *)(c->shut + j) > r->clock;
        least = least_floats(least, (vf32)blend(shut, (vi32)never, keys));
    }
    return least;
}

INLINE vf32 price_all(const turn *r, const code *c) {
    vf32 least = (vf32){0} + QB_NEVER;
    int32_t j = 0;
    for (; j + TILE * LANES <= r->padded; j += TILE * LANES)
        least = price(r, c, j, TILE, least);
    UNROLLED for (int rest = 1; rest < TILE; rest++) if (j + rest * LANES == r->padded) least =
        price(r, c, j, rest, least);
    return least;
}

/* The cheapest move. False if none is allowed. */
INLINE bool choose(const turn *r, const code *c, vf32 least, int32_t *atom, int32_t *slot) {
    key found = {least_float(least)};
    *atom = found.bits & r->mask;
    *slot = (key){c->costs[*atom]}.bits & r->mask;
    return found.cost < QB_NEVER / 2;
}

INLINE void move(const turn *r, code *c, int32_t atom, int32_t slot) {
    int32_t leaver = c->members[slot];
    const float *out = r->gram + (int64_t)leaver * r->padded;
    const float *in = r->gram + (int64_t)atom * r->padded;
    c->energy += c->fields[atom] - out[atom] - c->fields[leaver];
    vi32 here = lane_numbers();
    for (int32_t j = 0; j < r->padded; j += LANES, here += LANES) {
        vf32 change = *(const vf32 *)(in + j) - *(const vf32 *)(out + j);
        vi32 shut = blend(here == leaver, splat(r->clock + r->away), *(vi32 *)(c->shut + j));
        vi32 real = here != r->none;
        *(vf32 *)(c->fields + j) += (vf32)((vi32)change & real);
        *(vi32 *)(c->shut + j) = blend(here == atom, splat(INT32_MAX), shut) & real;
    }
    c->size += (atom != r->none) - (leaver != r->none);
    c->members[slot] = atom;
    c->held[slot] = (atom != r->none) * (r->clock + r->stay);
    c->slots += 2 * (c->size == c->slots);
}

/* Shuts out for good the atoms that cannot pay their way in any code. False if none is left. */
INLINE bool begin(const qb_code_search *search, const float *products, code *c) {
    const qb_atoms *atoms = search->atoms;
    vi32 any = {0}, here = lane_numbers();
    for (int32_t j = 0; j < atoms->padded; j += LANES, here += LANES) {
        vf32 biases =
            *(const vf32 *)(atoms->halves + j) - *(const vf32 *)(products + j) + search->penalty;
        vi32 worthy = biases + *(const vf32 *)(atoms->relief + j) < 0;
        *(vi32 *)(c->fields + j) = (vi32)biases & worthy;
        *(vi32 *)(c->shut + j) = ~worthy & INT32_MAX & (here != atoms->count);
        *(vi32 *)(c->members + j) = splat(atoms->count);
        *(vi32 *)(c->held + j) = splat(0);
        any |= worthy;
    }
    c->fields[atoms->padded] = -QB_NEVER;
    return sign_bits(any);
}

/* Notes a new best state. True once the search has gone on too long without one. */
INLINE bool is_over(const turn *r, code *c, int32_t patience) {
    /* Rounding error could lower the energy for ever, round a cycle of moves. */
    if (c->energy >= c->lowest + c->lowest * NOISE || r->clock > r->padded + 20 * patience)
        return r->clock >= c->deadline;
    c->lowest = c->energy;
    c->deadline = r->clock + patience;
    c->best_slots = c->slots;
    for (int32_t p = 0; p < c->slots; p += LANES)
        *(vi32 *)(c->best + p) = *(vi32 *)(c->members + p);
    return false;
}

void KERNEL(find_codes)(const qb_code_search *search, int count, const float *products,
                        int8_t *bits) {
    const qb_atoms *atoms = search->atoms;
    int64_t padded = atoms->padded;
    int32_t patience = (int32_t)(search->effort * PATIENCE * sqrt(atoms->count)) + 1;
    turn r = {
        .gram = atoms->gram,
        .none = atoms->count,
        .padded = atoms->padded,
        .mask = (int32_t)(UINT32_MAX >> __builtin_clz((uint32_t)padded - 1)),
    };
    code codes[QB_SIGNALS];
    int live = 0;
    memset(bits, 0, (size_t)count * atoms->count);
    for (int s = 0; s < count; s++) {
        int32_t *own = search->integers + 4 * s * padded;
        codes[live] = (code){.costs = search->floats + s * (2 * padded + QB_PAD),
                             .fields = search->floats + s * (2 * padded + QB_PAD) + padded,
                             .shut = own,
                             .members = own + padded,
                             .held = own + 2 * padded,
                             .best = own + 3 * padded,
                             .slots = 2,
                             .deadline = patience,
                             .bits = bits + s * (int64_t)atoms->count};
        live += begin(search, products + s * padded, &codes[live]);
    }
    for (qb_random random = qb_stream(search->seed, 0); live; r.clock++) {
        r.away = AWAY + qb_random_below(&random, AWAY_SPREAD);
        r.stay = STAY + qb_random_below(&random, STAY_SPREAD);
        int32_t atom[QB_SIGNALS], slot[QB_SIGNALS];
        bool allowed[QB_SIGNALS];
        vf32 least[QB_SIGNALS];
        for (int s = 0; s < live; s++)
            least[s] = price_all(&r, &codes[s]);
        for (int s = 0; s < live; s++)
            allowed[s] = choose(&r, &codes[s], least[s], &atom[s], &slot[s]);
        for (int s = 0; s < live; s++)
            if (allowed[s])
                move(&r, &codes[s], atom[s], slot[s]);
        for (int s = live; s--;) {
            code *c = &codes[s];
            if (!is_over(&r, c, patience))
                continue;
            for (int32_t p = 0; p < c->best_slots; p++)
                if (c->best[p] != r.none)
                    c->bits[c->best[p]] = 1;
            *c = codes[--live];
        }
    }
}
