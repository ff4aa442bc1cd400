/* A problem as the heuristics see it: over bits, and in fixed point, so that fields never drift
 * and ties are real ties. A variable's field is the cost of setting its bit. */
#ifndef QB_LANDSCAPE_H
#define QB_LANDSCAPE_H

#include "kernels/simd.h"

enum {
    FINE_BITS = 30,
    COARSE_BITS = 15,
    SPARSE_PAD = 64
};

typedef struct landscape {
    const qb_problem *problem;
    int32_t n, padded;
    int32_t *linear;
    int32_t *values;           /* dense: n x padded; sparse: parallel to the problem's */
    uint32_t *word_neighbours; /* sparse: each variable's neighbours within its own word */
    double scale;              /* fixed-point units to one unit of energy */
    double base;               /* the energy of the state with no bit set */
    double noise; /* the typical rounding error of a field, in energy; 0 if none was rounded */
} landscape;

/* Scales the problem so that no field reaches 2^bits. */
bool KERNEL(landscape)(qb_arena *arena, const qb_problem *problem, int bits, landscape *land);

INLINE int32_t *values_of(const landscape *land, int32_t i) {
    const qb_problem *p = land->problem;
    return land->values + (qb_is_dense(p) ? (int64_t)i * land->padded : p->starts[i]);
}

/* Updates the neighbours' fields as bit i is set (sign 0) or cleared (sign -1). */
INLINE void move_fields(const landscape *land, bool dense, int32_t *fields, int32_t i,
                        int32_t sign) {
    if (dense) {
        const vi32 *row = (const vi32 *)(land->values + (int64_t)i * land->padded);
        for (int32_t v = 0, end = land->padded / LANES; v < end; v++)
            ((vi32 *)fields)[v] += (row[v] ^ sign) - sign;
        return;
    }
    const int32_t *neighbours = land->problem->neighbours, *values = land->values;
    for (int64_t k = land->problem->starts[i], end = land->problem->starts[i + 1]; k < end; k++)
        fields[neighbours[k]] += (values[k] ^ sign) - sign;
}

#endif
