/* The table of vector kernels. Each is compiled once for every instruction set. */
#ifndef QB_KERNELS_H
#define QB_KERNELS_H

#include "coding/coding.h"
#include "detection/detection.h"
#include "rules/rules.h"
#include "solvers/solver_kernels.h"

/* A kernel that returns bool gives false when it runs out of memory, unless it says otherwise. */
#define QB_EACH_KERNEL(X)                                                                          \
    QB_EACH_SOLVER_KERNEL(X)                                                                       \
    /* Reads up to QB_BLOCK rows and zero-fills the block. False if a value is infinite. */        \
    X(bool, load, (const qb_column *, int64_t start, int count, double *block))                    \
    /* Writes edges among distinct rising values. Returns how many. */                             \
    X(int, cut,                                                                                    \
      (const double *values, double *scratch, int64_t size, int max_bins, double *edges))          \
    X(void, encode, (const qb_ladder *, const double *block, int count, uint8_t *codes))           \
    /* Lists the rows whose code is not the usual one, and gives up soon after `most`. */          \
    X(int, find_others, (const uint8_t *codes, int count, uint8_t usual, int most, uint16_t *))    \
    X(void, sum_pairs, (const int32_t *pairs, int count, qb_pair *sum))                            \
    X(void, histogram, (const qb_cell *, int count, const int32_t *, const qb_pair *, qb_pair **)) \
    X(void, vote, (const uint8_t *codes, int count, const int8_t *table, int size, int8_t *votes)) \
    /* Turns the vote to -1 on each row that fails the condition. */                               \
    X(void, veto, (const uint8_t *codes, int count, const qb_condition *, int8_t *votes))          \
    /* One bit a row, set where the vote is negative. */                                           \
    X(void, pack_signs, (const int8_t *votes, int count, uint64_t *bits))                          \
    X(void, add_rows, (const qb_sample *, const uint64_t *rows, const qb_pair *, qb_pair *bins))   \
    X(void, accumulate, (const qb_blend *, int count, qb_sums *below))                             \
    X(qb_split, best_split, (const qb_split_search *))                                             \
    X(void, add_up, (const qb_vote_block *, const int32_t *points, int32_t *totals))               \
    X(void, gram, (const qb_gram_block *))                                                         \
    /* A bit for each of a block's values. */                                                      \
    X(void, within, (const double *block, const double *bounds, bool missing, uint64_t *bits))     \
    X(void, add_points, (const uint64_t *bits, int32_t points, int32_t *totals))                   \
    X(void, sweep, (double *tableau, int size, int stride, int pivot))                             \
    /* Writes the products of QB_SIGNALS signals (by width) with the atoms (by padded). */         \
    X(void, project, (const qb_atoms *, const float *signals, float *products))                    \
    X(void, find_codes, (const qb_code_search *, int count, const float *products, int8_t *codes)) \
    /* The view's rows from `first` on. */                                                         \
    X(bool, channels, (const qb_image *, const qb_view *, int32_t first, int32_t rows, uint8_t *)) \
    /* One row of windows. Each gets its score, or -1 if it fails. */                              \
    X(void, scan, (const qb_cascade *, const qb_probe *, const uint32_t *, int count, float *))    \
    X(void, bin_windows, (const qb_windows *, const qb_probe *, uint8_t *bins))                    \
    X(bool, fit_rectangle, (const qb_windows *, const float *masses, qb_rectangle *, float *))

typedef struct qb_kernels {
    const char *name;
#define QB_FIELD(result, name, arguments) result(*name) arguments;
    QB_EACH_KERNEL(QB_FIELD)
#undef QB_FIELD
} qb_kernels;

qb_status qb_dispatch(const qb_kernels **kernels, qb_error *error);

#ifdef QB_TARGET
#define QB_JOIN(name, target) qb_##name##_##target
#define QB_SUFFIX(name, target) QB_JOIN(name, target)
#define KERNEL(name) QB_SUFFIX(name, QB_TARGET)
#define QB_DECLARE(result, name, arguments) result KERNEL(name) arguments;
QB_EACH_KERNEL(QB_DECLARE)
#undef QB_DECLARE
#endif

#endif
