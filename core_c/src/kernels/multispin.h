/* Multi-spin coding: Metropolis sweeps of 512 replicas, one in each bit of a word. */
#ifndef QB_MULTISPIN_H
#define QB_MULTISPIN_H

#include "automatic/circuit.h"
#include "kernels/variates.h"

enum {
    NOISE_BYTES = 1024, /* where a word of noise may start; a power of two */
    NOISE_WORDS = NOISE_BYTES / QB_ALIGN + 1,
    NOISE_PRECISION = 20
};

typedef struct word {
    vu32 parts[PARTS];
} word;

/* The binary digits of an exponential variate are independent, so each level has a table of random
 * bits, and a spin reads its bound from a random byte of the tables. */
typedef struct noise {
    word digits[NOISE_WORDS];
    word overflows[NOISE_WORDS]; /* whether this digit or any higher one is set */
} noise;

typedef struct multispin {
    const qb_circuit *circuit;
    word *spins;  /* set where a spin is +1; zero from n to the next multiple of 64 */
    noise *noise; /* for each level */
    generator random;
} multispin;

/* Each binary digit of the probability takes one random word. */
static void draw_bits(generator *random, double probability, word *table) {
    uint32_t digits =
        (uint32_t)fmin(ldexp(probability, NOISE_PRECISION), (1 << NOISE_PRECISION) - 1);
    generator own = *random;
    for (int k = 0; k < NOISE_WORDS; k++) {
        word bits = {0};
        for (int d = __builtin_ctz(digits | 1 << NOISE_PRECISION); d < NOISE_PRECISION; d++) {
            UNROLLED for (int part = 0; part < PARTS; part++) {
                vu32 coins = (vu32)uniform(&own, part);
                bits.parts[part] =
                    digits >> d & 1 ? bits.parts[part] | coins : bits.parts[part] & coins;
            }
        }
        table[k] = bits;
    }
    *random = own;
}

static void draw_noise(multispin *m, double temperature) {
    for (int level = 0; level <= m->circuit->num_levels; level++) {
        double odds = exp(-ldexp(2 * m->circuit->unit, level) / temperature);
        if (m->circuit->digit_levels >> level & 1)
            draw_bits(&m->random, odds / (1 + odds), m->noise[level].digits);
        if (m->circuit->overflow_levels >> level & 1)
            draw_bits(&m->random, odds, m->noise[level].overflows);
    }
}

INLINE vu32 noise_at(const word *table, uint32_t byte) {
    return *(const vu32 *)((const char *)table + byte);
}

/* Adds a bit to the digits from `from` up to `end`, and returns the last carry. */
INLINE vu32 ripple(vu32 *digits, int from, int end, vu32 carry) {
    UNROLLED for (int d = from; d < end; d++) {
        vu32 next = digits[d] & carry;
        digits[d] ^= carry;
        carry = next;
    }
    return carry;
}

INLINE vu32 input_of(const word *spins, int part, vu32 own, qb_input_bit input) {
    return parity(own, spins[input.neighbour].parts[part], (vu32)splat(input.sign));
}

/* Where a pass over the spins stands in the circuit's lists. */
typedef struct cursor {
    const int32_t *num_pairs;
    const qb_input_bit *inputs;
} cursor;

/* Adds 2 U to the digits, and returns whether that overflows. */
INLINE vu32 add_inputs(const word *spins, int part, vu32 own, cursor *at, int levels,
                       vu32 *digits) {
    vu32 overflow = {0};
    _Pragma("GCC unroll 14") for (int level = 1; level < levels; level++) {
        for (int32_t pairs = *at->num_pairs++; pairs; pairs--, at->inputs += 2) {
            vu32 a = input_of(spins, part, own, at->inputs[0]);
            vu32 b = input_of(spins, part, own, at->inputs[1]),
                 carry = majority(a, b, digits[level]);
            digits[level] = parity(a, b, digits[level]);
            overflow |= ripple(digits, level + 1, levels, carry);
        }
    }
    return overflow;
}

/* Updates the run of spins from `i` whose adders have this many levels, and returns its end. A spin
 * flips where 2 U plus its bound is at least D; they are compared from the lowest digit up. */
INLINE int32_t update_spins(multispin *m, int32_t i, int levels, cursor *next, uint32_t ticket) {
    const qb_circuit c = *m->circuit;
    word *spins = m->spins;
    const noise *tables = m->noise;
    cursor at = *next;
    for (; i < c.n && c.adders[i].num_levels == levels; i++) {
        qb_adder adder = c.adders[i];
        const noise *own_noise = tables + adder.shift;
        ticket = ticket * 1664525u + 1013904223u;
        cursor start = at;
        for (int part = 0; part < PARTS; part++) {
            uint32_t byte = ticket / (UINT32_MAX / NOISE_BYTES + 1) + part * VECTOR_BYTES;
            vu32 own = spins[i].parts[part], digits[QB_MAX_LEVELS], flips = ~(vu32){0};
            UNROLLED for (int d = 0; d < levels; d++) digits[d] =
                noise_at(own_noise[d].digits, byte);
            at = start;
            vu32 overflow = add_inputs(spins, part, own, &at, levels, digits);
            UNROLLED for (int d = 0; d < levels; d++) flips =
                majority(flips, digits[d], (vu32){0} + ((adder.size >> d & 1) - 1));
            flips |= overflow | noise_at(own_noise[levels].overflows, byte);
            spins[i].parts[part] = own ^ flips;
        }
    }
    *next = at;
    return i;
}

/* With a constant number of levels, the digits stay in registers. */
static void sweep_multispin(multispin *m, qb_random *random) {
    cursor at = {m->circuit->num_pairs, m->circuit->inputs};
    for (int32_t i = 0; i < m->circuit->n;) {
        uint32_t ticket = (uint32_t)qb_random_bits(random);
        switch (m->circuit->adders[i].num_levels) {
#define CASE(levels)                                                                               \
    case levels:                                                                                   \
        i = update_spins(m, i, levels, &at, ticket);                                               \
        break;
            /* clang-format off */
            CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8)
            CASE(9) CASE(10) CASE(11) CASE(12) CASE(13) CASE(14)
            /* clang-format on */
#undef CASE
                default : i = update_spins(m, i, m->circuit->adders[i].num_levels, &at, ticket);
        }
    }
}

#endif
