/* Structures shared by the training code and its kernels. */
#ifndef QB_TRAINING_H
#define QB_TRAINING_H

#include "qboost_training.h"
#include "runtime/parallel.h"

enum {
    QB_BLOCK = 256,      /* rows read from a table at a time */
    QB_CHUNK = 16384,    /* rows to a cell: their pairs stay in the second-level cache */
    QB_GRAM_ROWS = 2048, /* as many as 32-bit sums allow */
    QB_GRAM_STRIDE = QB_GRAM_ROWS + 32, /* keeps operands out of each other's cache sets */
    QB_CACHED_COLUMNS = 64,
    QB_GRAM_TILE = 4,
    QB_GRADIENT_BITS = 12
};

/* Two sums that one instruction updates. */
typedef int64_t qb_pair __attribute__((vector_size(16), aligned(8), may_alias));

static inline qb_pair qb_pair_at(const int32_t *pairs, int64_t row) {
    return (qb_pair){pairs[2 * row], pairs[2 * row + 1]};
}

static inline int qb_num_edges(const qb_edges *edges, int32_t column) {
    return (int)(edges->offsets[column + 1] - edges->offsets[column]);
}

static inline int64_t qb_first_bin(const qb_edges *edges, int32_t column) {
    return edges->offsets[column] + 2 * (int64_t)column;
}

/* The codes of one column in one chunk. Where one code fills most rows, only the others are kept.
 */
typedef struct qb_cell {
    uint8_t *codes;
    uint16_t *rows; /* NULL if the cell is dense */
    int32_t count;
    uint8_t usual;
    bool sparse;
} qb_cell;

struct qb_bins {
    qb_arena arena;
    int64_t num_rows, num_chunks;
    qb_edges edges; /* offsets only */
    qb_cell *cells; /* chunks x columns */
    int num_stores;
    qb_arena *stores; /* each worker's cells */
};

/* A column's edges in single precision, level by level of a binary search. */
typedef struct qb_ladder {
    int num_edges, num_levels;
    const double *edges;
    float rungs[304];
} qb_ladder;

static inline int qb_level_start(int level) {
    return level < 4 ? QB_PAD * level : 3 * QB_PAD + (1 << level);
}

typedef struct qb_vote_block {
    const int8_t *values;
    int64_t stride; /* from one learner to the next */
    int32_t num_learners, largest, count;
} qb_vote_block;

/* Adds up to QB_GRAM_ROWS rows to `sums`, a square of side `size`. Its rows are the m learners, the
 * constant, and the high and low parts of the gradient; only the lower triangle is complete. */
typedef struct qb_gram_block {
    qb_vote_block votes;
    const int32_t *pairs;
    int size;
    int16_t *left, *right; /* size x QB_GRAM_STRIDE */
    int64_t *sums;
} qb_gram_block;

/* A thread's room for evaluating rules. Sparse cells are spread out once for each block. */
typedef struct qb_evaluator {
    int8_t *votes;  /* learners x QB_GRAM_STRIDE */
    uint8_t *codes; /* QB_CACHED_COLUMNS x QB_GRAM_ROWS */
} qb_evaluator;

struct qb_kernels;

qb_evaluator qb_new_evaluator(qb_arena *arena, const qb_votes *votes);

/* The votes on the index-th block of QB_GRAM_ROWS rows. */
qb_vote_block qb_evaluate(const struct qb_kernels *kernels, const qb_votes *votes, int64_t index,
                          const qb_evaluator *evaluator);

/* A column's codes on these rising rows. */
void qb_gather_codes(const qb_bins *bins, int32_t column, int32_t count, const int64_t *rows,
                     uint8_t *codes);

static inline bool qb_has_code(const qb_condition *condition, int code) {
    return condition->codes[code / 32] >> code % 32 & 1;
}

static inline const qb_condition *qb_rule_at(const qb_rules *rules, int64_t index) {
    return rules->conditions + index * rules->width;
}

static inline int qb_rule_size(const qb_condition *rule, int width) {
    int size = 0;
    while (size < width && rule[size].column >= 0)
        size++;
    return size;
}

qb_status qb_check_table(const qb_table *table, qb_error *error);
qb_status qb_check_column(const qb_table *table, int32_t column, qb_error *error);
qb_status qb_check_edges(const qb_edges *edges, qb_error *error);
qb_status qb_check_rules(const qb_rules *rules, int32_t num_columns, qb_error *error);

/* How many of a sparse column's stored values lie before this row. */
int64_t qb_stored_before(const qb_column *column, int64_t row);

static inline qb_column qb_stored_values(const qb_column *column) {
    return (qb_column){column->values, column->stride, column->dtype, -1, NULL};
}

static inline double qb_value_at(const qb_column *column, int64_t index) {
    const char *at = (const char *)column->values + index * column->stride;
    switch (column->dtype) {
    case QB_FLOAT64:
        return *(const double *)at;
    case QB_FLOAT32:
        return *(const float *)at;
    case QB_INT64:
        return (double)*(const int64_t *)at;
    case QB_INT32:
        return *(const int32_t *)at;
    case QB_INT16:
        return *(const int16_t *)at;
    case QB_INT8:
        return *(const int8_t *)at;
    default:
        return *(const uint8_t *)at;
    }
}

#define QB_INFINITE(error, column)                                                                 \
    QB_FAIL(error, QB_INVALID, "column %d contains infinity", (int)(column))

#endif
