/* Native-width vectors. Kernels are written once on these types and compiled for each target.
 * A comparison gives -1 in the lanes where it holds. */
#ifndef QB_SIMD_H
#define QB_SIMD_H

#include "kernels/kernels.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
#define NATIVE __m512i
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
#define NATIVE __m256i
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define X86(name) _mm_##name
#define NATIVE __m128i
#else
#define VECTOR_BYTES 16
#endif

#ifdef X86
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define LANES (VECTOR_BYTES / 4)
/* A word is 64 bytes on every path, so that every path draws the same random numbers. */
#define PARTS (QB_ALIGN / VECTOR_BYTES)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* These may be cast from any array of their elements. */
#define VECTOR(type, bytes) type __attribute__((vector_size(bytes), aligned(1), may_alias))
typedef VECTOR(double, VECTOR_BYTES) vf64;
typedef VECTOR(float, VECTOR_BYTES) vf32;
typedef VECTOR(int64_t, VECTOR_BYTES) vi64;
typedef VECTOR(int32_t, VECTOR_BYTES) vi32;
typedef VECTOR(uint32_t, VECTOR_BYTES) vu32;
typedef VECTOR(int16_t, VECTOR_BYTES) vi16;
typedef VECTOR(uint16_t, VECTOR_BYTES) vu16;
typedef VECTOR(int8_t, VECTOR_BYTES) vi8;
typedef VECTOR(uint8_t, VECTOR_BYTES) vu8;

INLINE vi32 splat(int32_t value) {
    return (vi32){0} + value;
}

INLINE vi32 lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const vi32 *)numbers;
}

INLINE vi32 blend(vi32 mask, vi32 yes, vi32 no) {
    return (mask & yes) | (~mask & no);
}

INLINE vi32 lesser(vi32 a, vi32 b) {
#if VECTOR_BYTES > 16
    return (vi32)X86(min_epi32)((NATIVE)a, (NATIVE)b);
#else
    return blend(a < b, a, b);
#endif
}

/* The two outputs of a full adder, for each bit. */
INLINE vu32 parity(vu32 a, vu32 b, vu32 c) {
#if VECTOR_BYTES == 64
    return (vu32)_mm512_ternarylogic_epi32((NATIVE)a, (NATIVE)b, (NATIVE)c, 0x96);
#else
    return a ^ b ^ c;
#endif
}

INLINE vu32 majority(vu32 a, vu32 b, vu32 c) {
#if VECTOR_BYTES == 64
    return (vu32)_mm512_ternarylogic_epi32((NATIVE)a, (NATIVE)b, (NATIVE)c, 0xe8);
#else
    return (a & b) | ((a ^ b) & c);
#endif
}

/* One bit for each lane's sign. */
INLINE uint32_t sign_bits(vi32 a) {
#if VECTOR_BYTES == 64
    return _mm512_movepi32_mask((NATIVE)a);
#elif defined(X86)
    return (uint32_t)X86(movemask_ps)((vf32)a);
#else
    vi32 bits = (a >> 31) & (vi32){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

INLINE uint64_t byte_sign_bits(vi8 a) {
#if VECTOR_BYTES == 64
    return _mm512_movepi8_mask((NATIVE)a);
#elif defined(X86)
    return (uint32_t)X86(movemask_epi8)((NATIVE)a);
#else
    uint64_t bits = 0;
    for (int k = 0; k < VECTOR_BYTES; k++)
        bits |= (uint64_t)(a[k] < 0) << k;
    return bits;
#endif
}

INLINE qb_pair widen_pair(const int32_t *pair) {
#if VECTOR_BYTES > 16
    return (qb_pair)_mm_cvtepi32_epi64(_mm_loadl_epi64((const __m128i *)pair));
#else
    return qb_pair_at(pair, 0);
#endif
}

INLINE int32_t least_lane(vi32 a) {
#if VECTOR_BYTES == 64
    return _mm512_reduce_min_epi32((NATIVE)a);
#elif VECTOR_BYTES == 32
    a = lesser(a, (vi32)_mm256_permute2x128_si256((NATIVE)a, (NATIVE)a, 1));
    a = lesser(a, (vi32)_mm256_shuffle_epi32((NATIVE)a, 0x4e));
    return lesser(a, (vi32)_mm256_shuffle_epi32((NATIVE)a, 0xb1))[0];
#else
    return QB_MIN(QB_MIN(a[0], a[1]), QB_MIN(a[2], a[3]));
#endif
}

INLINE int32_t sum_of_lanes(vi32 a) {
#if VECTOR_BYTES == 64
    return _mm512_reduce_add_epi32((NATIVE)a);
#else
    int32_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += a[lane];
    return sum;
#endif
}

/* Products of 16-bit lanes, added in pairs. */
INLINE vi32 multiply_pairs(vi16 a, vi16 b) {
#ifdef X86
    return (vi32)X86(madd_epi16)((NATIVE)a, (NATIVE)b);
#elif defined(__aarch64__)
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (vi32)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
    vi32 sums;
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] = a[2 * lane] * b[2 * lane] + a[2 * lane + 1] * b[2 * lane + 1];
    return sums;
#endif
}

/* Most processors with AVX-512 also have VNNI, which does that and the addition as one step. */
INLINE bool can_fuse_pairs(void) {
#if VECTOR_BYTES == 64
    return __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

INLINE vi32 add_pairs(vi32 sums, vi16 a, vi16 b, bool fused) {
#if VECTOR_BYTES == 64
    if (fused)
        __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#endif
    if (!fused)
        sums += multiply_pairs(a, b);
    return sums;
}

/* The high halves of unsigned 16-bit products. */
INLINE vu16 multiply_high(vu16 a, vu16 b) {
#ifdef X86
    return (vu16)X86(mulhi_epu16)((NATIVE)a, (NATIVE)b);
#else
    vu32 x = (vu32)a, y = (vu32)b;
    return (vu16)(((x & 0xffff) * (y & 0xffff)) >> 16 | ((x >> 16) * (y >> 16) & 0xffff0000));
#endif
}

/* -1 in the lanes whose bit is set. */
INLINE vi32 lanes_of(uint32_t bits) {
#if VECTOR_BYTES == 64
    return (vi32)_mm512_movm_epi32((__mmask16)bits);
#else
    return (splat((int32_t)bits) & (splat(1) << lane_numbers())) != 0;
#endif
}

/* One bit for each lane where a is greater than b. */
INLINE uint32_t greater_bits(vi32 a, vi32 b) {
#if VECTOR_BYTES == 64
    return _mm512_cmpgt_epi32_mask((NATIVE)a, (NATIVE)b);
#else
    return sign_bits(a > b);
#endif
}

INLINE uint32_t less_bits(vf64 a, vf64 b) {
#if VECTOR_BYTES == 64
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif defined(X86)
    return (uint32_t)X86(movemask_pd)((vf64)(a < b));
#else
    return (uint32_t)(a[0] < b[0]) | (uint32_t)(a[1] < b[1]) << 1;
#endif
}

INLINE vf64 lower(vf64 a, vf64 b) {
#ifdef X86
    return X86(min_pd)(a, b);
#else
    return (vf64)blend((vi32)(a < b), (vi32)a, (vi32)b);
#endif
}

INLINE vf32 least_floats(vf32 a, vf32 b) {
#ifdef X86
    return X86(min_ps)(a, b);
#else
    return (vf32)blend(a < b, (vi32)a, (vi32)b);
#endif
}

INLINE float least_float(vf32 a) {
#if VECTOR_BYTES == 64
    return _mm512_reduce_min_ps(a);
#elif VECTOR_BYTES == 32
    a = least_floats(a, _mm256_permute2f128_ps(a, a, 1));
    a = least_floats(a, _mm256_shuffle_ps(a, a, 0x4e));
    return least_floats(a, _mm256_shuffle_ps(a, a, 0xb1))[0];
#else
    return QB_MIN(QB_MIN(a[0], a[1]), QB_MIN(a[2], a[3]));
#endif
}

INLINE vf64 magnitude(vf64 a) {
    return (vf64)((vi64)a & INT64_MAX);
}

/* table[index], for a table of `size` values that is padded to whole vectors. Permutes beat the
 * hardware's gather up to a few hundred bytes. */
INLINE vf32 look_up(const float *table, int size, vi32 index) {
#if VECTOR_BYTES > 16
    vi32 found = {0};
    UNROLLED for (int start = 0; start < size; start += LANES) {
        vf32 part = *(const vf32 *)(table + start);
#if VECTOR_BYTES == 64
        vi32 picked = (vi32)_mm512_permutexvar_ps((NATIVE)index, part);
#else
        vi32 picked = (vi32)_mm256_permutevar8x32_ps(part, (NATIVE)index);
#endif
        found = start ? blend(index >= start, picked, found) : picked;
    }
    return (vf32)found;
#else
    (void)size;
    return (vf32){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

#endif
