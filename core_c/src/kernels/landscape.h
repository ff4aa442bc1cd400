/* A problem as the heuristics see it: over bits, and in fixed point, so that fields never drift
 * and ties are real ties. A variable's field is the cost of setting its bit. */
#ifndef QB_LANDSCAPE_H
#define QB_LANDSCAPE_H

#include "kernels/fields.h"

enum {
    COARSE_BITS = 15,
    SPARSE_PAD = 64
};

typedef struct landscape {
    const qb_problem *problem;
    int32_t n, padded;
    field_t *linear;
    field_t *values;           /* dense: n x padded; sparse: parallel to the problem's */
    uint32_t *word_neighbours; /* sparse: each variable's neighbours within its own word */
    double scale;              /* fixed-point units to one unit of energy */
    double base;               /* the energy of the state with no bit set */
    double noise;    /* the typical rounding error of a field, in energy; 0 if none was rounded */
    bool needs_wide; /* 32 bits round away differences that may decide the answer */
} landscape;

qb_status KERNEL(anneal_wide)(qb_search *search, qb_error *error);
qb_status KERNEL(path_integral_wide)(qb_search *search, qb_error *error);
qb_status KERNEL(tabu_wide)(qb_search *search, qb_error *error);

/* Scales the problem so that no field reaches 2^bits. */
bool SIZED(landscape)(qb_arena *arena, const qb_problem *problem, int bits, landscape *land);

INLINE field_t *values_of(const landscape *land, int32_t i) {
    const qb_problem *p = land->problem;
    return land->values + (qb_is_dense(p) ? (int64_t)i * land->padded : p->starts[i]);
}

/* Updates the neighbours' fields as bit i is set (sign 0) or cleared (sign -1). */
INLINE void move_fields(const landscape *land, bool dense, field_t *fields, int32_t i,
                        field_t sign) {
    if (dense) {
        const vfield *row = (const vfield *)(land->values + (int64_t)i * land->padded);
        for (int32_t v = 0, end = land->padded / FIELD_LANES; v < end; v++)
            ((vfield *)fields)[v] += (row[v] ^ sign) - sign;
        return;
    }
    const int32_t *neighbours = land->problem->neighbours;
    const field_t *values = land->values;
    for (int64_t k = land->problem->starts[i], end = land->problem->starts[i + 1]; k < end; k++)
        fields[neighbours[k]] += (values[k] ^ sign) - sign;
}

#endif
