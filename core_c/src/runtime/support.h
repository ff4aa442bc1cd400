/* Error reporting and memory, for every part of the library. */
#ifndef QB_SUPPORT_H
#define QB_SUPPORT_H

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "qboost.h"

#define QB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define QB_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The widest vector, in bytes and in 32-bit lanes. Padded arrays are a multiple of it. */
#define QB_ALIGN 64
#define QB_PAD 16

static inline int64_t qb_ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t qb_round_up(int64_t a, int64_t b) {
    return qb_ceil_div(a, b) * b;
}

__attribute__((format(printf, 2, 3))) void qb_explain(qb_error *error, const char *format, ...);

#define QB_FAIL(error, status, ...) (qb_explain(error, __VA_ARGS__), status)
#define QB_OUT_OF_MEMORY(error) QB_FAIL(error, QB_NO_MEMORY, "out of memory")

/* Write the condition so that NaN fails it. */
#define QB_REQUIRE(condition, ...)                                                                 \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return QB_FAIL(error, QB_INVALID, __VA_ARGS__);                                        \
    } while (0)

#define QB_TRY(call)                                                                               \
    do {                                                                                           \
        qb_status tried = (call);                                                                  \
        if (tried != QB_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* Owns aligned blocks that are freed together. After a failed allocation `failed` stays set, so a
 * run of allocations needs one check. */
typedef struct qb_arena {
    void *blocks;
    bool failed;
} qb_arena;

void *qb_take(qb_arena *arena, int64_t count, size_t size);
void *qb_take_zeros(qb_arena *arena, int64_t count, size_t size);
void qb_release(qb_arena *arena);

/* An arena that is released when its scope ends. */
#define QB_SCRATCH(name) __attribute__((cleanup(qb_release))) qb_arena name = {0}
#define QB_NEW(arena, type, count) ((type *)qb_take(arena, count, sizeof(type)))
#define QB_ZEROS(arena, type, count) ((type *)qb_take_zeros(arena, count, sizeof(type)))

#endif
