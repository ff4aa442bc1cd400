#include "automatic/circuit.h"

/* Coefficients that no power of two divides are rounded to about this share of their mean size. */
static const double RESOLUTION = 1.0 / 32;

/* Term k of a row, where the last is the field. */
static double term_of(const qb_problem *p, int32_t i, qb_row row, int32_t k) {
    return k < row.count ? row.values[k] : p->linear[i];
}

static uint32_t units_of(const qb_circuit *c, double value) {
    return (uint32_t)(fabs(value) / c->unit + 0.5);
}

/* The commonest size of coupling becomes a power of two, so that it is one input. A majority vote
 * finds that size if more than half share it, and any size will do otherwise. */
static double choose_unit(const qb_problem *p) {
    double total = 0, commonest = 0;
    int64_t lead = 0;
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        for (int32_t k = 0; k < row.count; k++) {
            double size = fabs(row.values[k]);
            total += size;
            commonest = lead || !size ? commonest : size;
            lead += !size ? 0 : size == commonest ? 1 : -1;
        }
    }
    double wanted = RESOLUTION * total / (double)(2 * p->num_couplings);
    return wanted > 1e-280 && commonest > 1e-280 ? ldexp(commonest, ilogb(wanted / commonest)) : 0;
}

typedef struct shape {
    uint64_t key;
    int32_t variable;
    qb_adder adder;
} shape;

static int by_key(const void *a, const void *b) {
    const shape *x = a, *y = b;
    if (x->adder.num_levels != y->adder.num_levels)
        return x->adder.num_levels - y->adder.num_levels;
    return x->key != y->key ? (x->key < y->key ? -1 : 1) : x->variable - y->variable;
}

/* Counts the inputs at each bit of the sizes. False if their total is too large. */
static bool count_inputs(const qb_problem *p, const qb_circuit *c, int32_t i, int32_t *counts,
                         qb_adder *adder) {
    qb_row row = qb_row_of(p, i);
    uint32_t total = 0, any = 0;
    memset(counts, 0, QB_MAX_LEVELS * sizeof *counts);
    for (int32_t k = 0; k <= row.count; k++) {
        if (!(fabs(term_of(p, i, row, k)) / c->unit + total < 1 << (QB_MAX_LEVELS - 2)))
            return false;
        uint32_t size = units_of(c, term_of(p, i, row, k));
        total += size, any |= size;
        for (; size; size &= size - 1)
            counts[__builtin_ctz(size)]++;
    }
    int shift = any ? __builtin_ctz(any) : 0;
    /* A size's top bit enters one level higher, as 2 U. */
    uint32_t highest = (total | any << 1) >> shift | 1;
    *adder = (qb_adder){total >> shift, (int16_t)shift, (int16_t)(32 - __builtin_clz(highest))};
    return true;
}

static void wire(const qb_problem *p, qb_circuit *c, const int32_t *spins) {
    int32_t *num_pairs = c->num_pairs, counts[QB_MAX_LEVELS];
    qb_input_bit *inputs = c->inputs, *next[QB_MAX_LEVELS];
    for (int32_t spin = 0; spin < c->n; spin++) {
        int32_t i = c->variables[spin];
        qb_adder *adder = &c->adders[spin];
        count_inputs(p, c, i, counts, adder);
        for (int bit = adder->shift; bit < adder->shift + adder->num_levels - 1; bit++) {
            *num_pairs = (counts[bit] + 1) / 2;
            c->work += *num_pairs * (0.4 + 0.2 * (adder->shift + adder->num_levels - 1 - bit));
            next[bit] = inputs;
            inputs += 2 * *num_pairs++;
            if (counts[bit] % 2)
                inputs[-1] = (qb_input_bit){spin, 0};
        }
        qb_row row = qb_row_of(p, i);
        for (int32_t k = 0; k <= row.count; k++) {
            double value = term_of(p, i, row, k);
            uint32_t size = units_of(c, value);
            qb_input_bit input = k < row.count
                                     ? (qb_input_bit){spins[row.neighbours[k]], -(value > 0)}
                                     : (qb_input_bit){c->n, -(value < 0)};
            for (; size; size &= size - 1)
                *next[__builtin_ctz(size)]++ = input;
        }
        uint32_t top = 1u << (adder->shift + adder->num_levels);
        c->digit_levels |= top - (1u << adder->shift);
        c->overflow_levels |= top;
        c->num_levels = QB_MAX(c->num_levels, adder->shift + adder->num_levels);
        c->work += 2 + adder->num_levels;
    }
}

qb_status qb_build_circuit(qb_arena *arena, const qb_problem *p, qb_circuit *c, qb_error *error) {
    *c = (qb_circuit){.unit = choose_unit(p)};
    QB_SCRATCH(scratch);
    shape *shapes = QB_NEW(&scratch, shape, p->n);
    int32_t *spins = QB_NEW(&scratch, int32_t, p->n), counts[QB_MAX_LEVELS];
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    int64_t num_levels = 0, num_inputs = 0;
    for (int32_t i = 0; i < p->n; i++) {
        shape *own = &shapes[i];
        if (!c->unit || !count_inputs(p, c, i, counts, &own->adder))
            return QB_OK;
        own->variable = i;
        own->key = 0;
        for (int level = own->adder.num_levels - 2; level >= 0; level--) {
            int32_t pairs = (counts[own->adder.shift + level] + 1) / 2;
            own->key = 67 * own->key + (uint64_t)pairs;
            num_levels++, num_inputs += 2 * pairs;
        }
    }
    qsort(shapes, p->n, sizeof *shapes, by_key);
    c->variables = QB_NEW(arena, int32_t, p->n);
    c->adders = QB_NEW(arena, qb_adder, p->n);
    c->num_pairs = QB_NEW(arena, int32_t, num_levels);
    c->inputs = QB_NEW(arena, qb_input_bit, num_inputs);
    if (arena->failed)
        return QB_OUT_OF_MEMORY(error);
    for (c->n = 0; c->n < p->n; c->n++)
        spins[c->variables[c->n] = shapes[c->n].variable] = c->n;
    wire(p, c, spins);
    return QB_OK;
}
