/* Monte Carlo sweeps of one read. A word of variables is tested at once, and tested again after
 * each flip, which suits low temperatures and dense rows. */
#include "kernels/annealing.h"

void SIZED(chain_load)(chain *c, const int8_t *bits) {
    const landscape *land = c->land;
    memcpy(c->fields, land->linear, land->padded * sizeof *c->fields);
    memset(c->signs, 0, land->padded * sizeof *c->signs);
    for (int32_t i = 0; i < land->n; i++) {
        c->signs[i] = -bits[i];
        if (bits[i])
            move_fields(land, qb_is_dense(land->problem), c->fields, i, 0);
    }
}

void SIZED(chain_store)(const chain *c, int8_t *restrict bits) {
    for (int32_t i = 0, n = c->land->n; i < n; i++)
        bits[i] = c->signs[i] & 1;
}

/* Flips, in order, each variable of a word whose cost is at most its bound. */
INLINE bool sweep_word(const landscape *land, bool dense, field_t *fields, field_t *signs,
                       int32_t first, const vfield *bounds) {
    uint32_t left = land->n - first >= QB_WORD ? UINT32_MAX : (1u << (land->n - first)) - 1;
    /* A variable's own sign does not change before its turn. */
    vfield before[WORD_VECTORS];
    UNROLLED for (int v = 0; v < WORD_VECTORS; v++) before[v] = ((vfield *)(signs + first))[v];
    for (bool moved = false;; moved = true) {
        uint32_t refused = 0;
        UNROLLED for (int v = 0; v < WORD_VECTORS; v++) {
            vfield costs = (((vfield *)(fields + first))[v] ^ before[v]) - before[v];
            refused |= greater_fields(costs, bounds[v]) << (v * FIELD_LANES);
        }
        uint32_t accepted = left & ~refused;
        if (!accepted)
            return moved;
        /* The test stands until a flip touches a variable that is still to come. */
        uint32_t touched = 0;
        do {
            int32_t i = first + __builtin_ctz(accepted);
            left &= ~(accepted ^ (accepted - 1));
            move_fields(land, dense, fields, i, signs[i]);
            signs[i] = ~signs[i];
            touched |= dense ? UINT32_MAX : land->word_neighbours[i];
            accepted &= left;
        } while (accepted && !(touched & (accepted ^ (accepted - 1)) & left));
        if (!(touched & left))
            return true;
    }
}

INLINE void sweep_chain(chain *c, bool dense, float factor, bool heat_bath) {
    const landscape land = *c->land;
    generator random = c->random;
    for (int32_t first = 0; first < land.n; first += QB_WORD) {
        vfield bounds[WORD_VECTORS];
        UNROLLED for (int part = 0; part < PARTS; part++) {
            vu16 u = uniform(&random, part), up = exponential(u);
            UNROLLED for (int k = 0; k < 2 * PIECES; k++) {
                int half = k / PIECES, piece = k % PIECES;
                vfield variates = widen(half_of(up, half), piece),
                       own = widen(half_of(u, half), piece);
                vfield *bound = &bounds[(half * PARTS + part) * PIECES + piece];
                /* The heat bath's variate is log((1 - u) / u), and it takes half of the free flips.
                 */
                if (heat_bath)
                    *bound =
                        scaled(variates - widen(half_of(exponential(~u), half), piece), factor) +
                        (own > 32767);
                else
                    *bound = blend_fields(PASSED_OVER(own), splat_field(-FIELD_MAX),
                                          scaled(variates, factor));
            }
        }
        sweep_word(&land, dense, c->fields, c->signs, first, bounds);
    }
    c->random = random;
}

void SIZED(chain_sweep)(chain *c, double temperature, bool heat_bath) {
    float factor = bound_factor(temperature * c->land->scale);
    if (qb_is_dense(c->land->problem))
        sweep_chain(c, true, factor, heat_bath);
    else
        sweep_chain(c, false, factor, heat_bath);
}

void SIZED(chain_descend)(chain *c) {
    vfield bounds[WORD_VECTORS];
    for (int v = 0; v < WORD_VECTORS; v++)
        bounds[v] = splat_field(-1);
    bool dense = qb_is_dense(c->land->problem), moved = true;
    for (int round = 0; moved && round < MOST_DESCENT_SWEEPS; round++) {
        moved = false;
        for (int32_t first = 0; first < c->land->n; first += QB_WORD)
            moved |= sweep_word(c->land, dense, c->fields, c->signs, first, bounds);
    }
}

static void flip_bit(chain *c, int32_t i) {
    move_fields(c->land, qb_is_dense(c->land->problem), c->fields, i, c->signs[i]);
    c->signs[i] = ~c->signs[i];
}

/* The neighbour that is cheapest to flip after variable i, if the pair lowers the energy; or -1. */
INLINE int32_t best_partner(const chain *c, bool dense, int32_t i) {
    qb_row row = qb_row_of(c->land->problem, i);
    const field_t *values = values_of(c->land, i), *fields = c->fields, *signs = c->signs;
    field_t sign = signs[i], bound = sign - (fields[i] ^ sign), least = bound;
#define COST(k, j) (((fields[j] + ((values[k] ^ sign) - sign)) ^ signs[j]) - signs[j])
    for (int32_t k = 0; k < row.count; k++)
        least = QB_MIN(least, COST(k, dense ? k : row.neighbours[k]));
    for (int32_t k = 0; least < bound && k < row.count; k++)
        if (row.neighbours[k] != i && COST(k, row.neighbours[k]) == least)
            return row.neighbours[k];
#undef COST
    return -1;
}

void SIZED(chain_descend_pairs)(chain *c) {
    bool dense = qb_is_dense(c->land->problem), moved = true;
    for (int round = 0; moved && round < MOST_DESCENT_SWEEPS; round++) {
        moved = false;
        for (int32_t i = 0; i < c->land->n; i++) {
            int32_t j = dense ? best_partner(c, true, i) : best_partner(c, false, i);
            if (j >= 0)
                flip_bit(c, i), flip_bit(c, j), moved = true;
        }
        SIZED(chain_descend)(c);
    }
}
