/* Random words for the annealers: 32 variates of 16 bits at a time. */
#ifndef QB_VARIATES_H
#define QB_VARIATES_H

#include "kernels/fields.h"

/* Sixteen xoroshiro64* generators (Blackman and Vigna). */
typedef struct generator {
    vu32 a[PARTS], b[PARTS];
} generator;

static inline generator seed_generator(qb_random *random) {
    generator g;
    for (int k = 0; k < PARTS * LANES; k++) {
        uint64_t bits = qb_random_bits(random);
        g.a[k / LANES][k % LANES] = (uint32_t)bits;
        g.b[k / LANES][k % LANES] = (uint32_t)(bits >> 32) | 1;
    }
    return g;
}

INLINE vu16 uniform(generator *g, int part) {
    vu32 a = g->a[part], b = g->b[part] ^ a;
    g->a[part] = (a << 26 | a >> 6) ^ b ^ (b << 9);
    g->b[part] = b << 13 | b >> 19;
    return (vu16)(a * 0x9e3779bbu);
}

/* One unit of an exponential variate, in nats. */
#define EXPONENTIAL_UNIT (0.6931471805599453 / 2048)

/* -log((u + 1/2) / 2^16), to about 0.001. The bits of a float are a logarithm that is linear
 * between powers of two, and a cubic corrects that. */
INLINE vu16 exponential(vu16 u) {
    vu32 pairs = (vu32)u;
    vu32 low = (vu32) __builtin_convertvector((vi32)((pairs << 1 & 0x1ffff) | 1), vf32);
    vu32 high = (vu32) __builtin_convertvector((vi32)(pairs >> 15 | 1), vf32);
    vu16 logarithm = (vu16)((low >> 12 & 0xffff) | (high << 4 & 0xffff0000));
    vu16 x = logarithm << 5, zero = {0};
    vu16 bend = multiply_high(multiply_high(x, ~x), 862 - multiply_high(x, zero + 320));
    return (uint16_t)((127 + 17) * 2048 - 1) - logarithm - bend;
}

/* Sweeps in a fixed order can cycle for ever, because a free flip is always taken. Passing over one
 * variable in 16 prevents that and keeps detailed balance. */
#define PASSED_OVER(u) (((u) & 15) == 0)

/* The low (0) or high (1) variate of each 32-bit lane. */
INLINE vi32 half_of(vu16 variates, int half) {
    return (vi32)((vu32)variates >> (16 * half) & 0xffff);
}

/* The factor that turns exponential variates into bounds at this temperature. */
static inline float bound_factor(double temperature) {
    return (float)fmin(temperature * EXPONENTIAL_UNIT, ldexp(1, FINE_BITS));
}

#endif
