/* SplitMix64 streams, each derived from a seed and an index. */
#ifndef QB_RANDOM_H
#define QB_RANDOM_H

#include <stdint.h>

typedef struct qb_random {
    uint64_t state;
} qb_random;

static inline uint64_t qb_random_bits(qb_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15u;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

static inline qb_random qb_stream(uint64_t seed, uint64_t index) {
    qb_random random = {seed};
    random.state = qb_random_bits(&random) + index;
    return (qb_random){qb_random_bits(&random)};
}

/* Uniform on 0 to bound - 1. */
static inline int32_t qb_random_below(qb_random *random, int32_t bound) {
    return (int32_t)(((qb_random_bits(random) >> 32) * (uint64_t)bound) >> 32);
}

/* Uniform on [0, 1). */
static inline double qb_random_unit(qb_random *random) {
    return (double)(qb_random_bits(random) >> 11) * 0x1p-53;
}

#endif
