/* Cluster moves along imaginary time, as operations on bits.
 *
 * A variable's slices form a ring. Equal neighbours are bonded with the chance 1 - tanh(a), for
 * a = beta * field / slices. A slice is pinned if the Metropolis test refuses its own flip, which
 * is a Swendsen-Wang bond to a fixed spin. Clusters with no pin are free to flip.
 *
 * Short rings share one word, and a long ring takes several. */
#ifndef QB_WORLDLINES_H
#define QB_WORLDLINES_H

#include "kernels/simd.h"

typedef struct rings {
    int words;
    int span;        /* from a ring's first bit to the place of its last, in their own words */
    uint32_t firsts; /* in the first word */
    uint32_t lasts;  /* in the last word */
    uint32_t used;   /* in the last word */
} rings;

static inline rings rings_of(int slices, int count) {
    rings r = {.words = (int)qb_ceil_div(slices, QB_WORD), .span = (slices - 1) % QB_WORD};
    for (int k = 0; k < count; k++)
        r.firsts |= 1u << (k * slices);
    r.lasts = r.firsts << r.span;
    r.used = UINT32_MAX >> __builtin_clz(r.lasts);
    return r;
}

/* Spreads marks along links, where link k joins bits k and k + 1. */
INLINE void spread(int words, const uint32_t *links, uint32_t *marks) {
    /* Upward, a carry runs through the links. */
    uint64_t carry = 0;
    for (int w = 0; w < words; w++) {
        marks[w] |= (uint32_t)carry;
        uint64_t reached = ((uint64_t)(marks[w] & links[w]) + links[w]) ^ links[w];
        marks[w] |= (uint32_t)reached;
        carry = reached >> 32;
    }
    for (int w = words - 1; w >= 0; w--) {
        uint32_t open = links[w],
                 marked = marks[w] | (w + 1 < words ? open & marks[w + 1] << 31 : 0);
        UNROLLED for (int stride = 1; stride < QB_WORD; stride *= 2) {
            marked |= open & marked >> stride;
            open &= open >> stride;
        }
        marks[w] = marked;
    }
}

/* Turns `pins` into the slices that flip. `bonds` holds the draws for the bonds and is overwritten.
 * A cluster also stays if it starts on a bit of `stays`, which keeps the chain from cycling. */
INLINE void free_clusters(rings r, const uint32_t *spins, uint32_t *bonds, const uint32_t *stays,
                          uint32_t *pins) {
    int last = r.words - 1;
    uint32_t wraps = bonds[last] & r.lasts & ~(spins[last] ^ spins[0] << r.span);
    for (int w = 0; w <= last; w++) {
        uint32_t next = spins[w] >> 1 | (w < last ? spins[w + 1] << 31 : 0);
        bonds[w] &= ~(spins[w] ^ next) & (w < last ? UINT32_MAX : r.used & ~r.lasts);
        pins[w] |= stays[w] & ~(bonds[w] << 1 | (w ? bonds[w - 1] >> 31 : 0));
    }
    spread(r.words, bonds, pins);
    uint32_t across = wraps & (pins[last] ^ pins[0] << r.span);
    pins[last] |= across;
    pins[0] |= across >> r.span;
    if (across)
        spread(r.words, bonds, pins);
    for (int w = 0; w <= last; w++)
        pins[w] = ~pins[w] & (w < last ? UINT32_MAX : r.used);
}

#endif
