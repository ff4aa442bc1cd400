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
