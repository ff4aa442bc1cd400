/* Reads the energies and the states of multi-spin coded replicas. */
#ifndef QB_MULTISPIN_STATES_H
#define QB_MULTISPIN_STATES_H

#include "kernels/multispin.h"

enum {
    BLOCK = 64 /* spins, and replicas, in a square of bits */
};

typedef VECTOR(uint64_t, VECTOR_BYTES) vu64;

/* Transposes each 64 x 64 square of bits, so that 64 spins of one replica share an integer. */
static void transpose(word *block) {
    uint64_t mask = UINT32_MAX;
    UNROLLED for (int stride = BLOCK / 2; stride; stride /= 2, mask ^= mask << stride) {
        for (int k = 0; k < BLOCK; k = (k + stride + 1) & ~stride) {
            UNROLLED for (int part = 0; part < PARTS; part++) {
                vu64 *low = (vu64 *)&block[k] + part, *high = (vu64 *)&block[k + stride] + part;
                vu64 swapped = (*low >> stride ^ *high) & mask;
                *low ^= swapped << stride;
                *high ^= swapped;
            }
        }
    }
}

/* Between the layout for sweeps and the one for copying replicas, either way. */
static void transpose_spins(multispin *m) {
    for (int32_t first = 0; first < m->circuit->n; first += BLOCK)
        transpose(m->spins + first);
}

typedef uint64_t __attribute__((may_alias)) bits64;

static bits64 *bits_of(word *transposed, int replica) {
    return (bits64 *)&transposed[replica % BLOCK] + replica / BLOCK;
}

/* Adds up 2 U over the spins. That counts a coupling twice, so a field is added again. */
static void count_violations(const multispin *m, int part, int end, vu32 *total) {
    const qb_circuit *c = m->circuit;
    cursor at = {c->num_pairs, c->inputs};
    for (int32_t i = 0; i < c->n; i++) {
        int shift = c->adders[i].shift, levels = c->adders[i].num_levels;
        vu32 own = m->spins[i].parts[part];
        const qb_input_bit *input = at.inputs;
        for (int level = 1; level < levels; level++) {
            const qb_input_bit *first = input;
            input += 2 * at.num_pairs[level - 1];
            /* A field is the last input of its level, but for padding. */
            for (int back = 1; back <= 2 && input > first; back++)
                if (input[-back].neighbour == c->n)
                    ripple(total, shift + level, end, input_of(m->spins, part, own, input[-back]));
        }
        /* 2 U is at most 2 D, so the overflow is its top digit. */
        vu32 digits[QB_MAX_LEVELS + 1];
        memset(digits, 0, levels * sizeof *digits);
        digits[levels] = add_inputs(m->spins, part, own, &at, levels, digits);
        vu32 carry = {0};
        for (int level = 1; level <= levels; level++) {
            vu32 old = total[shift + level];
            total[shift + level] = parity(old, digits[level], carry);
            carry = majority(old, digits[level], carry);
        }
        ripple(total, shift + levels + 1, end, carry);
    }
}

/* The energies, but for a constant. */
static void measure_replicas(const multispin *m, double *energies) {
    const qb_circuit *c = m->circuit;
    word digits[BLOCK];
    for (int part = 0; part < PARTS; part++) {
        vu32 total[BLOCK] = {0};
        count_violations(m, part, QB_MIN(BLOCK, c->num_levels + 34 - __builtin_clz((uint32_t)c->n)),
                         total);
        for (int d = 0; d < BLOCK; d++)
            digits[d].parts[part] = total[d];
    }
    transpose(digits);
    for (int r = 0; r < QB_REPLICAS; r++)
        energies[r] = c->unit / 2 * (double)*bits_of(digits, r);
}

/* Writes the lowest replicas as bits, from transposed spins. Their energies are spoilt. */
static void store_lowest(multispin *m, double *energies, int count, int8_t *bits) {
    const qb_circuit *c = m->circuit;
    for (int64_t read = 0; read < count; read++) {
        int best = 0;
        for (int r = 1; r < QB_REPLICAS; r++)
            best = energies[r] < energies[best] ? r : best;
        energies[best] = INFINITY;
        for (int32_t first = 0; first < c->n; first += BLOCK) {
            uint64_t own = *bits_of(m->spins + first, best);
            for (int32_t i = first; i < QB_MIN(c->n, first + BLOCK); i++, own >>= 1)
                bits[read * c->n + c->variables[i]] = own & 1;
        }
    }
}

#endif
