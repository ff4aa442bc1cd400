/* The integers that hold the heuristics' fields. They have 32 bits, and wide.c compiles the same
 * kernels again with 64 for problems whose coefficients need them. */
#ifndef QB_FIELDS_H
#define QB_FIELDS_H

#include "kernels/simd.h"

#ifdef WIDE

typedef int64_t field_t;
typedef vi64 vfield;
#define SIZED(name) KERNEL(name##_wide)
#define FIELD_MAX INT64_MAX
enum {
    PIECES = 2, /* vectors of fields to one of 32-bit lanes */
    FINE_BITS = 53
};

INLINE vfield widen(vi32 a, int piece) {
    typedef VECTOR(int32_t, VECTOR_BYTES / 2) half;
    return __builtin_convertvector(((const half *)&a)[piece], vfield);
}

INLINE vfield lesser_fields(vfield a, vfield b) {
#if VECTOR_BYTES == 64
    return (vfield)_mm512_min_epi64((NATIVE)a, (NATIVE)b);
#else
    return (vfield)blend((vi32)(a < b), (vi32)a, (vi32)b);
#endif
}

INLINE field_t least_field(vfield a) {
#if VECTOR_BYTES == 64
    return _mm512_reduce_min_epi64((NATIVE)a);
#else
    field_t least = a[0];
    for (int lane = 1; lane < LANES / PIECES; lane++)
        least = QB_MIN(least, a[lane]);
    return least;
#endif
}

INLINE uint32_t negative_fields(vfield a) {
#if VECTOR_BYTES == 64
    return _mm512_movepi64_mask((NATIVE)a);
#elif defined(X86)
    return (uint32_t)X86(movemask_pd)((vf64)a);
#else
    return (uint32_t)(a[0] < 0) | (uint32_t)(a[1] < 0) << 1;
#endif
}

INLINE uint32_t greater_fields(vfield a, vfield b) {
    return negative_fields(a > b);
}

/* Variates times a factor, as bounds on costs. */
INLINE vfield scaled(vfield variates, float factor) {
    vf64 product = __builtin_convertvector(variates, vf64) * (double)factor,
         most = (vf64){0} + 0x1p60;
    return __builtin_convertvector(-lower(-lower(product, most), most), vfield);
}

#else

typedef int32_t field_t;
typedef vi32 vfield;
#define SIZED(name) KERNEL(name)
#define FIELD_MAX INT32_MAX
enum {
    PIECES = 1,
    FINE_BITS = 30
};

#define widen(a, piece) (a)
#define lesser_fields lesser
#define least_field least_lane
#define negative_fields sign_bits
#define greater_fields greater_bits

INLINE vfield scaled(vfield variates, float factor) {
    vf32 product = __builtin_convertvector(variates, vf32) * factor;
    /* Compared as integers, the sizes of floats keep their order. */
    vi32 size = lesser((vi32)product & INT32_MAX, splat(0x4e800000 /* 2^30 */));
    return __builtin_convertvector((vf32)(size | ((vi32)product & INT32_MIN)), vi32);
}

#endif

enum {
    FIELD_LANES = LANES / PIECES,
    WORD_VECTORS = QB_WORD / FIELD_LANES
};

INLINE vfield splat_field(field_t value) {
    return (vfield){0} + value;
}

INLINE vfield blend_fields(vfield mask, vfield yes, vfield no) {
    return (mask & yes) | (~mask & no);
}

#endif
