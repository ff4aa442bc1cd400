/* Adds one chunk of rows to its columns' histograms. */
#include "kernels/simd.h"

void KERNEL(sum_pairs)(const int32_t *pairs, int count, qb_pair *sum) {
    int64_t first = 0, second = 0;
    for (int row = 0; row < count; row++) {
        first += pairs[2 * row];
        second += pairs[2 * row + 1];
    }
    *sum = (qb_pair){first, second};
}

/* Several columns share each row's load, and their updates do not wait for one another. */
INLINE void add_dense(int size, const qb_cell **cells, qb_pair **sums, const int32_t *pairs) {
    const uint8_t *codes[4];
    qb_pair *bins[4];
    for (int c = 0; c < size; c++)
        codes[c] = cells[c]->codes, bins[c] = sums[c];
    for (int row = 0, count = cells[0]->count; row < count; row++) {
        qb_pair pair = widen_pair(pairs + 2 * row);
        UNROLLED for (int c = 0; c < size; c++) bins[c][codes[c][row]] += pair;
    }
}

INLINE void add_sparse(qb_cell cell, qb_pair *bins, const int32_t *pairs, qb_pair total) {
    _Pragma("GCC unroll 4") for (int k = 0; k < cell.count; k++) {
        qb_pair pair = widen_pair(pairs + 2 * (size_t)cell.rows[k]);
        bins[cell.codes[k]] += pair;
        total -= pair;
    }
    bins[cell.usual] += total;
}

void KERNEL(histogram)(const qb_cell *cells, int count, const int32_t *pairs, const qb_pair *total,
                       qb_pair **sums) {
    const qb_cell *dense[4];
    qb_pair *dense_sums[4];
    int waiting = 0;
    for (int c = 0; c < count; c++) {
        if (cells[c].sparse) {
            add_sparse(cells[c], sums[c], pairs, *total);
            continue;
        }
        dense[waiting] = &cells[c];
        dense_sums[waiting++] = sums[c];
        if (waiting == 4) {
            add_dense(4, dense, dense_sums, pairs);
            waiting = 0;
        }
    }
    while (waiting--)
        add_dense(1, dense + waiting, dense_sums + waiting, pairs);
}

void KERNEL(add_rows)(const qb_sample *sample, const uint64_t *rows, const qb_pair *pairs,
                      qb_pair *bins) {
    const int32_t *starts = sample->starts;
    const uint16_t *entries = sample->entries;
    qb_pair total = {0};
    for (int word = 0; 64 * word < sample->count; word++) {
        for (uint64_t bits = rows[word]; bits; bits &= bits - 1) {
            int row = 64 * word + __builtin_ctzll(bits);
            qb_pair pair = pairs[row];
            total += pair;
            for (int k = starts[row], end = starts[row + 1]; k < end; k += QB_ENTRY_RUN)
                UNROLLED for (int j = 0; j < QB_ENTRY_RUN; j++) bins[entries[k + j]] += pair;
        }
    }
    const qb_coarse_bins *coarse = &sample->coarse;
    for (int32_t j = 0; j < coarse->num_columns; j++) {
        qb_pair rest = total;
        for (int bin = coarse->starts[j]; bin < coarse->starts[j + 1]; bin++)
            rest -= bins[bin];
        if (coarse->starts[j] < coarse->starts[j + 1])
            bins[coarse->starts[j] + coarse->usual[j]] = rest;
    }
}
