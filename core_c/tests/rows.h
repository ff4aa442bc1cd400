/* A random table with its bins, and conditions and rules on it by definition. */
#ifndef ROWS_H
#define ROWS_H

#include <stdbool.h>

#include "check.h"
#include "qboost_training.h"

/* The most rows are more than two chunks, with a ragged end. */
enum {
    ROWS = 35011,
    COLUMNS = 7,
    WIDTH = 3,
    CATEGORIES = 5
};

/* The other columns are dense numbers. */
enum {
    STORED_SPARSE,
    MOSTLY_ONE_VALUE,
    NEEDS_DOUBLES,
    CATEGORICAL = COLUMNS - 1
};

static double cells[ROWS][COLUMNS], stored[ROWS];
static uint8_t codes[ROWS][COLUMNS];
static int32_t stored_rows[ROWS];
static qb_column columns[COLUMNS];
static qb_table table = {0, COLUMNS, columns};
static const int32_t categories[COLUMNS] = {[CATEGORICAL] = CATEGORIES};
static qb_edges *edges;
static qb_bins *bins;

static inline int missing_code(int j) {
    return (int)(edges->offsets[j + 1] - edges->offsets[j]) + 1;
}

static inline int64_t first_bin(int j) {
    return edges->offsets[j] + 2 * j;
}

static inline void fill_table(int rows) {
    int64_t count = 0;
    for (int row = 0; row < rows; row++) {
        double *own = cells[row];
        for (int j = 0; j < COLUMNS; j++)
            own[j] = below(50) ? coefficient() : NAN;
        own[STORED_SPARSE] = below(9) ? 0 : own[STORED_SPARSE];
        own[MOSTLY_ONE_VALUE] = below(9) ? 0.25 : own[MOSTLY_ONE_VALUE];
        own[NEEDS_DOUBLES] += 1e9;
        own[CATEGORICAL] = below(CATEGORIES);
        if (own[STORED_SPARSE] != 0)
            stored[count] = own[STORED_SPARSE], stored_rows[count++] = row;
    }
    for (int j = 0; j < COLUMNS; j++)
        columns[j] = (qb_column){&cells[0][j], sizeof cells[0], QB_FLOAT64, -1, NULL};
    columns[STORED_SPARSE] = (qb_column){stored, sizeof *stored, QB_FLOAT64, count, stored_rows};
    table.num_rows = rows;
}

/* The edges come from every third row. */
static inline void bin_table(int max_bins, int threads) {
    static int64_t sampled[ROWS];
    qb_sampling sampling = {(table.num_rows + 2) / 3, sampled, NULL, categories, max_bins};
    for (int k = 0; k < sampling.num_sampled; k++)
        sampled[k] = 3 * k;
    OK(qb_edges_find, &table, &sampling, threads, &edges);
    OK(qb_bins_create, &table, edges, threads, &bins);
    for (int row = 0; row < table.num_rows; row++) {
        for (int j = 0; j < COLUMNS; j++) {
            int code = isnan(cells[row][j]) ? 1 : 0;
            for (int64_t k = edges->offsets[j]; k < edges->offsets[j + 1]; k++)
                code += !(cells[row][j] <= edges->values[k]);
            codes[row][j] = (uint8_t)code;
        }
    }
}

static inline void free_table(void) {
    qb_bins_free(bins);
    qb_edges_free(edges);
}

static inline bool has_code(const qb_condition *condition, int code) {
    return condition->codes[code / 32] >> code % 32 & 1;
}

static inline qb_condition with_code(qb_condition condition, int code) {
    condition.codes[code / 32] |= (uint32_t)1 << code % 32;
    return condition;
}

static inline qb_condition code_range(int column, int first, int end) {
    qb_condition condition = {column, {0}};
    for (int code = first; code < end; code++)
        condition = with_code(condition, code);
    return condition;
}

/* Either side of a threshold, or any set of categories; and perhaps the missing values. */
static inline qb_condition random_condition(int j) {
    int missing = missing_code(j), cut = below(missing + 1);
    qb_condition condition = below(2) ? code_range(j, 0, cut) : code_range(j, cut, missing);
    if (categories[j])
        condition = (qb_condition){j, {(uint32_t)below(1 << missing)}};
    return below(2) ? with_code(condition, missing) : condition;
}

static inline void random_rule(qb_condition *rule, int size) {
    for (int slot = 0; slot < WIDTH; slot++)
        rule[slot] = slot < size ? random_condition(below(COLUMNS)) : (qb_condition){-1, {0}};
}

static inline int rule_size(const qb_condition *rule) {
    int size = 0;
    while (size < WIDTH && rule[size].column >= 0)
        size++;
    return size;
}

/* A bit for each condition that the row fails. */
static inline int failures(const qb_condition *rule, int row) {
    int failed = 0;
    for (int slot = 0; slot < WIDTH && rule[slot].column >= 0; slot++)
        failed |= !has_code(&rule[slot], codes[row][rule[slot].column]) << slot;
    return failed;
}

static inline void random_pairs(int32_t (*pairs)[2]) {
    for (int row = 0; row < table.num_rows; row++) {
        pairs[row][0] = below(2 * QB_MAX_WEIGHT) - QB_MAX_WEIGHT;
        pairs[row][1] = below(QB_MAX_WEIGHT);
    }
}

#define EACH_THREAD_COUNT for (int threads = 1; threads <= 3; threads++)

#endif
