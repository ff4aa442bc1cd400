/* Monte Carlo sweeps of one read. A word of variables is tested at once, and tested again after
 * each flip, which suits low temperatures and dense rows. */
#include "kernels/annealing.h"

enum {
    VECTORS = QB_WORD / LANES
};

void KERNEL(chain_load)(chain *c, const int8_t *bits) {
    const landscape *land = c->land;
    memcpy(c->fields, land->linear, land->padded * sizeof *c->fields);
    memset(c->signs, 0, land->padded * sizeof *c->signs);
    for (int32_t i = 0; i < land->n; i++) {
        c->signs[i] = -bits[i];
        if (bits[i])
            move_fields(land, qb_is_dense(land->problem), c->fields, i, 0);
    }
}

void KERNEL(chain_store)(const chain *c, int8_t *restrict bits) {
    for (int32_t i = 0, n = c->land->n; i < n; i++)
        bits[i] = c->signs[i] & 1;
}

/* Flips, in order, each variable of a word whose cost is at most its bound. */
INLINE bool sweep_word(const landscape *land, bool dense, int32_t *fields, int32_t *signs,
                       int32_t first, const vi32 *bounds) {
    uint32_t left = land->n - first >= QB_WORD ? UINT32_MAX : (1u << (land->n - first)) - 1;
    /* A variable's own sign does not change before its turn. */
    vi32 before[VECTORS];
    UNROLLED for (int v = 0; v < VECTORS; v++) before[v] = ((vi32 *)(signs + first))[v];
    for (bool moved = false;; moved = true) {
        uint32_t refused = 0;
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            vi32 costs = (((vi32 *)(fields + first))[v] ^ before[v]) - before[v];
            refused |= greater_bits(costs, bounds[v]) << (v * LANES);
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

INLINE void sweep(chain *c, bool dense, float factor, bool heat_bath) {
    const landscape land = *c->land;
    generator random = c->random;
    for (int32_t first = 0; first < land.n; first += QB_WORD) {
        vi32 bounds[VECTORS];
        UNROLLED for (int part = 0; part < PARTS; part++) {
            vu16 u = uniform(&random, part), up = exponential(u);
            UNROLLED for (int half = 0; half < 2; half++) {
                vi32 variates = half_of(up, half), own = half_of(u, half);
                vi32 *bound = &bounds[half * PARTS + part];
                /* The heat bath's variate is log((1 - u) / u), and it takes half of the free flips.
                 */
                if (heat_bath)
                    *bound =
                        scaled(variates - half_of(exponential(~u), half), factor) + (own > 32767);
                else
                    *bound = blend(PASSED_OVER(own), splat(INT32_MIN), scaled(variates, factor));
            }
        }
        sweep_word(&land, dense, c->fields, c->signs, first, bounds);
    }
    c->random = random;
}

void KERNEL(chain_sweep)(chain *c, double temperature, bool heat_bath) {
    float factor = bound_factor(temperature * c->land->scale);
    if (qb_is_dense(c->land->problem))
        sweep(c, true, factor, heat_bath);
    else
        sweep(c, false, factor, heat_bath);
}

void KERNEL(chain_descend)(chain *c) {
    vi32 bounds[VECTORS];
    for (int v = 0; v < VECTORS; v++)
        bounds[v] = splat(-1);
    bool dense = qb_is_dense(c->land->problem), moved = true;
    for (int round = 0; moved && round < MOST_DESCENT_SWEEPS; round++) {
        moved = false;
        for (int32_t first = 0; first < c->land->n; first += QB_WORD)
            moved |= sweep_word(c->land, dense, c->fields, c->signs, first, bounds);
    }
}
