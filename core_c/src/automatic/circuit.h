/* An Ising problem as sums of single bits, for sweeps that hold one replica in each bit of a word.
 *
 * Coefficients are rounded to whole units. If a spin's terms have the total size D, and those that
 * it violates the size U, its flip costs 2 (D - 2 U). Each set bit of a term's size is one input to
 * the adder that finds 2 U. */
#ifndef QB_CIRCUIT_H
#define QB_CIRCUIT_H

#include "solvers/solvers.h"

enum {
    QB_REPLICAS = 8 * QB_ALIGN,
    QB_MAX_LEVELS = 31
};

/* The input is the exclusive or of the two spins' bits and `sign`, which is 0 or -1. A field joins
 * a spin to one that is always -1, and a spin joined to itself pads a level. */
typedef struct qb_input_bit {
    int32_t neighbour, sign;
} qb_input_bit;

typedef struct qb_adder {
    uint32_t size; /* D, in units of 2^shift */
    int16_t shift, num_levels;
} qb_adder;

/* Spins are renumbered so that adders of one shape are adjacent, which makes branches predictable.
 */
typedef struct qb_circuit {
    int32_t n, num_levels;
    double unit;                            /* of energy */
    double work;                            /* of one sweep */
    uint32_t digit_levels, overflow_levels; /* a bit for each level that an adder has, or ends at */
    int32_t *variables;                     /* the problem's variable for each spin */
    qb_adder *adders;
    int32_t *num_pairs; /* of inputs, for each adder's levels but its lowest, which has none */
    qb_input_bit *inputs;
} qb_circuit;

/* Leaves n at 0 if the coefficients span too many levels. */
qb_status qb_build_circuit(qb_arena *arena, const qb_problem *ising, qb_circuit *circuit,
                           qb_error *error);

#endif
