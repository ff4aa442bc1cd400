/* Eliminates one variable: a minimum, or a soft minimum, over its two values for each index. */
#include "kernels/simd.h"

enum {
    WIDTH = VECTOR_BYTES / 8,
    BLOCK = 1 << QB_BLOCK_BITS,
    KEPT_VIEWS = 8
};

/* exp(-x) for x >= 0, to the last few bits. */
INLINE vf64 exp_of_minus(vf64 x) {
    const double round = 0x1.8p52;
    x = lower(x, (vf64){0} + 700);
    vf64 shifted = round - x * 1.4426950408889634, k = shifted - round;
    vf64 r = (-x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33, sum = (vf64){0} + 1;
    UNROLLED for (int term = 13; term >= 1; term--) sum = 1 + sum * (r * (1.0 / term));
    typedef VECTOR(uint64_t, VECTOR_BYTES) vu64;
    return (vf64)((vu64)sum + ((vu64)shifted << 52));
}

/* log(1 + y) for y from 0 to 1, as 2 atanh(y / (2 + y)). */
INLINE vf64 log_of_one_plus(vf64 y) {
    vf64 s = y / (2 + y), square = s * s, sum = {0};
    UNROLLED for (int term = 31; term >= 1; term -= 2) sum = 2.0 / term + sum * square;
    return s * sum;
}

/* Where a block's vectors lie in a child's message. Entries that differ only in bits that the child
 * lacks are equal, so one load and one permute serve a vector. */
typedef struct view {
    vi32 picks;
    int16_t offsets[BLOCK / WIDTH];
} view;

static void find_view(uint64_t bits, int vectors, view *view) {
    for (int lane = 0; lane < LANES; lane++)
        view->picks[lane] = 2 * (int32_t)qb_extract(lane / 2, bits & (WIDTH - 1)) + lane % 2;
    view->offsets[0] = 0;
    for (int done = 1; done < vectors; done *= 2) {
        int16_t stride = (int16_t)qb_extract((uint64_t)done * WIDTH, bits & (BLOCK - 1));
        for (int v = 0; v < done; v++)
            view->offsets[done + v] = view->offsets[v] + stride;
    }
}

INLINE vf64 view_of(const double *table, const view *view, int v) {
#if VECTOR_BYTES == 16
    return (vf64){table[view->offsets[v]], table[view->offsets[v] + view->picks[2] / 2]};
#else
    return (vf64)look_up((const float *)(table + view->offsets[v]), LANES, view->picks);
#endif
}

INLINE void reduce(const qb_elimination *e, qb_record kind, int64_t first, int vectors,
                   double field, const vf64 *zeros, const vf64 *ones, const double *low,
                   const double *high, const view *restrict last) {
    vf64 *message = (vf64 *)(e->message + first);
    bool merged = e->merged;
    void *record = e->record;
    for (int v = 0; v < vectors; v += PARTS) {
        uint32_t choices = 0;
        UNROLLED for (int part = 0; part < PARTS; part++) {
            vf64 zero = zeros[v + part] + view_of(low, last, v + part);
            vf64 one = ones[v + part] + field + view_of(high, last, v + part),
                 best = lower(one, zero);
            if (kind == QB_BITS) {
                choices |= less_bits(one, zero) << (part * WIDTH);
            } else if (kind == QB_EXCESSES) {
                ((vf64 *)((double *)record + first))[v + part] = one - zero;
            } else {
                vf64 odds = exp_of_minus(magnitude(one - zero)), unity = (vf64){0} + 1;
                vf64 weight = (vf64)blend((vi32)(one < zero), (vi32)unity, (vi32)odds);
                ((vf64 *)((double *)record + first))[v + part] = weight / (1 + odds);
                best -= log_of_one_plus(odds);
            }
            if (merged)
                best += message[v + part];
            message[v + part] = best;
        }
        if (kind == QB_BITS)
            ((uint8_t *)record)[first / 8 + v / PARTS] = (uint8_t)choices;
    }
}

void KERNEL(eliminate)(const qb_elimination *e, int64_t first_block, int64_t end_block) {
    static const double nothing[BLOCK];
    _Alignas(QB_ALIGN) double fields[BLOCK], zeros[BLOCK], ones[BLOCK];
    int size = (int)QB_MIN(qb_table_size(e->width), BLOCK), vectors = size / WIDTH;
    view views[KEPT_VIEWS + 1];
    find_view(0, vectors, &views[0]);
    fields[0] = e->bias;
    for (int bit = 0; 1 << bit < size; bit++)
        for (int k = 0; k < 1 << bit; k++)
            fields[(1 << bit) + k] = fields[k] + e->couplings[bit];
    for (int64_t block = first_block; block < end_block; block++) {
        int64_t first = block * BLOCK;
        double field = 0;
        for (uint64_t bits = (uint64_t)first; bits; bits &= bits - 1)
            field += e->couplings[__builtin_ctzll(bits)];
        const vf64 *zero = (const vf64 *)nothing, *one = (const vf64 *)fields;
        const double *low = nothing, *high = nothing;
        view *view = &views[0];
        /* Each input but the last is added to the block; the last is read as the block is reduced.
         */
        for (int32_t k = 0; k < e->num_inputs; k++) {
            for (int v = 0; k && v < vectors; v++) {
                vf64 if_zero = view_of(low, view, v), if_one = view_of(high, view, v);
                ((vf64 *)zeros)[v] = zero[v] + if_zero;
                ((vf64 *)ones)[v] = one[v] + if_one;
            }
            if (k)
                zero = (const vf64 *)zeros, one = (const vf64 *)ones;
            const qb_input *input = &e->inputs[k];
            view = &views[QB_MIN(k, KEPT_VIEWS)];
            if (block == first_block || k >= KEPT_VIEWS)
                find_view(input->bits, vectors, view);
            low = input->table + qb_extract((uint64_t)first, input->bits);
            high = low + input->half;
        }
        if (e->kind == QB_BITS)
            reduce(e, QB_BITS, first, vectors, field, zero, one, low, high, view);
        else if (e->kind == QB_EXCESSES)
            reduce(e, QB_EXCESSES, first, vectors, field, zero, one, low, high, view);
        else
            reduce(e, QB_CHANCES, first, vectors, field, zero, one, low, high, view);
    }
}
