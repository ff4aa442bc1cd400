/* What the sparse coder shares with its kernels. */
#ifndef QB_CODING_H
#define QB_CODING_H

#include "runtime/support.h"

/* Signals that are projected together, to share each load of an atom. */
#define QB_SIGNALS 8

/* Far above any cost, yet sums of a few stay finite. */
#define QB_NEVER 0x1p120f

/* Values are multiplied by `scale`, a power of two that keeps products within single precision. */
struct qb_atoms {
    qb_arena memory;
    int32_t count, width;
    int32_t padded; /* more than count: the atom numbered `count` is all zero, and means "none" */
    double scale;
    float *columns; /* width x padded */
    float *gram;    /* padded x padded, with a zero diagonal */
    float *halves;  /* half of each squared norm; QB_NEVER for padding and atoms of no use */
    float *relief;  /* the sum of each atom's negative products with the others */
};

/* One thread's settings and scratch space. */
typedef struct qb_code_search {
    const qb_atoms *atoms;
    float penalty;
    double effort;
    uint64_t seed;
    float *floats;     /* QB_SIGNALS x (2 padded + QB_PAD) */
    int32_t *integers; /* 4 QB_SIGNALS x padded */
} qb_code_search;

#endif
