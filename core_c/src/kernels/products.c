/* Products of votes, and the sweep operator. */
#include "kernels/simd.h"

/* A learner's votes on a block are too short a run for the processor to fetch ahead by itself. */
INLINE const int8_t *votes_from(const qb_vote_block *votes, int64_t learner) {
    const int8_t *own = votes->values + learner * votes->stride;
    bool far = votes->stride > QB_GRAM_STRIDE && learner + 2 < votes->num_learners;
    for (int k = 0; far && k < votes->count; k += QB_ALIGN)
        __builtin_prefetch(own + 2 * votes->stride + k);
    return own;
}

/* Learners are summed in 16 bits, in runs that cannot overflow. */
void KERNEL(add_up)(const qb_vote_block *votes, const int32_t *points, int32_t *restrict totals) {
    int count = votes->count;
    memset(totals, 0, count * sizeof *totals);
    for (int32_t i = 0; i < votes->num_learners;) {
        int16_t run[QB_GRAM_ROWS];
        memset(run, 0, count * sizeof *run);
        int32_t first = i, room = INT16_MAX / votes->largest;
        for (; i < votes->num_learners && (i == first || abs(points[i]) <= room); i++) {
            int32_t weight = points[i];
            if (!weight)
                continue;
            const int8_t *restrict own = votes_from(votes, i);
            room -= abs(weight);
            for (int row = 0; room < 0 && row < count; row++)
                totals[row] += weight * own[row];
            for (int row = 0; room >= 0 && row < count; row++)
                run[row] = (int16_t)(run[row] + (int16_t)weight * own[row]);
        }
        for (int row = 0; row < count; row++)
            totals[row] += run[row];
    }
}

/* A tile's sums and operands fill the registers. */
enum {
    TILE_ROWS = QB_GRAM_TILE,
    TILE_COLUMNS = VECTOR_BYTES == 64 ? 4 : 2
};

INLINE void multiply_tile(const qb_gram_block *b, int i, int j, int padded, int shift, bool fused) {
    const int16_t *left = b->left + (int64_t)i * QB_GRAM_STRIDE;
    const int16_t *right = b->right + (int64_t)j * QB_GRAM_STRIDE;
    vi32 sums[TILE_ROWS][TILE_COLUMNS] = {0};
    for (int k = 0; k < padded; k += 2 * LANES)
        UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
            UNROLLED for (int c = 0; c < TILE_COLUMNS; c++) {
                sums[r][c] = add_pairs(sums[r][c], *(const vi16 *)(left + r * QB_GRAM_STRIDE + k),
                                       *(const vi16 *)(right + c * QB_GRAM_STRIDE + k), fused);
            }
        }
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
        int64_t factor = (int64_t)1 << (i + r <= b->votes.num_learners ? shift : 0);
        UNROLLED for (int c = 0; c < TILE_COLUMNS; c++) {
            b->sums[(int64_t)(i + r) * b->size + j + c] += factor * sum_of_lanes(sums[r][c]);
        }
    }
}

/* Exact in 16-bit products: h is taken a few bits at a time, from its lowest set bit. */
void KERNEL(gram)(const qb_gram_block *b) {
    const qb_vote_block *votes = &b->votes;
    const int32_t *pairs = b->pairs;
    int m = votes->num_learners, count = votes->count, padded = (int)qb_round_up(count, 2 * QB_PAD);
    int bits = votes->largest == 1 ? 15 : 10;
    for (int64_t i = 0; i < b->size; i++) {
        int used = i < m ? count : 0;
        memset(b->left + i * QB_GRAM_STRIDE + used, 0, (padded - used) * sizeof *b->left);
        memset(b->right + i * QB_GRAM_STRIDE + used, 0, (padded - used) * sizeof *b->right);
    }
    int16_t *restrict weights = b->left + (int64_t)m * QB_GRAM_STRIDE;
    int16_t *high = weights + QB_GRAM_STRIDE, *low = high + QB_GRAM_STRIDE;
    int16_t *ones = b->right + (int64_t)m * QB_GRAM_STRIDE;
    uint32_t present = 0;
    for (int row = 0; row < count; row++) {
        high[row] = (int16_t)(pairs[2 * row] >> QB_GRADIENT_BITS);
        low[row] = pairs[2 * row] & ((1 << QB_GRADIENT_BITS) - 1);
        ones[row] = 1;
        present |= (uint32_t)pairs[2 * row + 1];
    }
    int shift = present ? __builtin_ctz(present) : 0;
    do {
        for (int row = 0; row < count; row++)
            weights[row] = (int16_t)((pairs[2 * row + 1] >> shift) & ((1 << bits) - 1));
        for (int64_t i = 0; i < m; i++) {
            const int8_t *restrict own = votes_from(votes, i);
            int16_t *restrict left = b->left + i * QB_GRAM_STRIDE;
            int16_t *restrict right = b->right + i * QB_GRAM_STRIDE;
            for (int row = 0; row < count; row++) {
                right[row] = own[row];
                left[row] = (int16_t)(own[row] * weights[row]);
            }
        }
        for (int i = 0; i < b->size; i += TILE_ROWS)
            for (int j = 0; j < i + TILE_ROWS; j += TILE_COLUMNS)
                can_fuse_pairs() ? multiply_tile(b, i, j, padded, shift, true)
                                 : multiply_tile(b, i, j, padded, shift, false);
        memset(high, 0, padded * sizeof *high);
        memset(low, 0, padded * sizeof *low);
        shift += bits;
    } while (shift < 32 && present >> shift);
}

/* Sweeps a pivot in, or out again. Rows are padded to whole vectors. */
void KERNEL(sweep)(double *tableau, int size, int stride, int pivot) {
    double *own = tableau + (int64_t)pivot * stride;
    double inverse = 1 / own[pivot], scale = fabs(inverse);
    int vectors = stride * (int)sizeof(double) / VECTOR_BYTES;
    for (int i = 0; i < size; i++) {
        if (i == pivot)
            continue;
        double *row = tableau + (int64_t)i * stride, shared = own[i];
        for (int v = 0; v < vectors; v++)
            ((vf64 *)row)[v] -= shared * inverse * ((const vf64 *)own)[v];
        row[pivot] = shared * scale;
    }
    for (int v = 0; v < vectors; v++)
        ((vf64 *)own)[v] *= scale;
    own[pivot] = -inverse;
}
