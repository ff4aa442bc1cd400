/* Reading, binning and testing a column's values. */
#include "kernels/simd.h"

/* The type is a constant here, so each call becomes a loop of its own. */
INLINE void load_as(qb_dtype dtype, int size, const qb_column *column, int64_t start, int count,
                    double *restrict block) {
    qb_column from = {(const char *)column->values + start * column->stride, size, dtype, -1, NULL};
    if (column->stride == size) {
        for (int k = 0; k < count; k++)
            block[k] = qb_value_at(&from, k);
        return;
    }
    from.stride = column->stride;
    _Pragma("GCC unroll 4") for (int k = 0; k < count; k++) block[k] = qb_value_at(&from, k);
}

bool KERNEL(load)(const qb_column *column, int64_t start, int count, double *block) {
    switch (column->dtype) {
#define CASE(dtype, size)                                                                          \
    case dtype:                                                                                    \
        load_as(dtype, size, column, start, count, block);                                         \
        break
        CASE(QB_FLOAT64, 8);
        CASE(QB_FLOAT32, 4);
        CASE(QB_INT64, 8);
        CASE(QB_INT32, 4);
        CASE(QB_INT16, 2);
        CASE(QB_INT8, 1);
        CASE(QB_UINT8, 1);
    }
    for (int k = count; k < QB_BLOCK; k++)
        block[k] = 0;
    int64_t infinite = 0;
    for (int k = 0; k < QB_BLOCK; k++)
        infinite |= fabs(block[k]) == INFINITY ? -1 : 0;
    return !infinite;
}

/* A binary search in single precision, one value to a lane. Rounding keeps order, so only a value
 * that ties with an edge needs a second look in double precision. */
void KERNEL(encode)(const qb_ladder *ladder, const double *block, int count, uint8_t *codes) {
    enum {
        VECTORS = 4
    };
    _Alignas(QB_ALIGN) float keys[QB_BLOCK];
    _Alignas(QB_ALIGN) int32_t found[QB_BLOCK];
    int padded = (int)qb_round_up(count, 4 * QB_PAD), num_levels = ladder->num_levels;
    for (int k = 0; k < padded; k++)
        keys[k] = (float)block[k];
    vi32 tied = {0};
    for (int k = 0; k < padded; k += VECTORS * LANES) {
        const vf32 *key = (const vf32 *)(keys + k);
        vi32 index[VECTORS] = {0};
        UNROLLED for (int level = 0; level < 8; level++) {
            if (level >= num_levels)
                break;
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                vf32 rung = look_up(ladder->rungs + qb_level_start(level), 1 << level, index[v]);
                tied |= key[v] == rung;
                index[v] += index[v] - (key[v] > rung);
            }
        }
        UNROLLED for (int v = 0; v < VECTORS; v++)((vi32 *)(found + k))[v] =
            blend(key[v] == key[v], index[v], splat(ladder->num_edges + 1));
    }
    if (sign_bits(tied))
        for (int k = 0; k < count; k++)
            while (found[k] < ladder->num_edges && block[k] > ladder->edges[found[k]])
                found[k]++;
    for (int k = 0; k < padded; k++)
        codes[k] = (uint8_t)found[k];
}

int KERNEL(find_others)(const uint8_t *codes, int count, uint8_t usual, int most, uint16_t *rows) {
    int found = 0, k = 0;
    for (; k + VECTOR_BYTES <= count && found < most; k += VECTOR_BYTES)
        for (uint64_t others = byte_sign_bits(*(const vi8 *)(codes + k) != (int8_t)usual); others;
             others &= others - 1)
            rows[found++] = (uint16_t)(k + __builtin_ctzll(others));
    for (; k < count && found < most; k++)
        if (codes[k] != usual)
            rows[found++] = (uint16_t)k;
    return found;
}

/* A table is a few flat runs, so a vote is a sum of comparisons. */
void KERNEL(vote)(const uint8_t *codes, int count, const int8_t *table, int size, int8_t *votes) {
    uint8_t starts[QB_CODES], jumps[QB_CODES];
    int runs = 0, k = 0;
    for (int code = 1; code < size; code++) {
        starts[runs] = (uint8_t)code;
        jumps[runs] = (uint8_t)(table[code] - table[code - 1]);
        runs += jumps[runs] != 0;
    }
    for (; runs < VECTOR_BYTES && k + VECTOR_BYTES <= count; k += VECTOR_BYTES) {
        vu8 code = *(const vu8 *)(codes + k), vote = (vu8){0} + (uint8_t)table[0];
        for (int run = 0; run < runs; run++)
            vote += (vu8)(code >= starts[run]) & jumps[run];
        *(vu8 *)(votes + k) = vote;
    }
    for (; k < count; k++)
        votes[k] = table[codes[k]];
}

/* A condition is a few runs of codes, so failing it is a parity of comparisons. */
void KERNEL(veto)(const uint8_t *codes, int count, const qb_condition *condition, int8_t *votes) {
    uint8_t turns[QB_CODES];
    int num_turns = 0, k = 0;
    for (uint32_t word = 0, carry = 1; word < QB_CODES / 32; word++) {
        uint32_t own = condition->codes[word];
        for (uint32_t bits = own ^ (own << 1 | carry); bits; bits &= bits - 1)
            turns[num_turns++] = (uint8_t)(32 * word + __builtin_ctz(bits));
        carry = own >> 31;
    }
    for (; num_turns < VECTOR_BYTES && k + 2 * VECTOR_BYTES <= count; k += 2 * VECTOR_BYTES) {
        const vu8 *code = (const vu8 *)(codes + k);
        vi8 first = {0}, second = {0};
        for (int turn = 0; turn < num_turns; turn++)
            first ^= code[0] >= turns[turn], second ^= code[1] >= turns[turn];
        ((vi8 *)(votes + k))[0] |= first, ((vi8 *)(votes + k))[1] |= second;
    }
    if (k && k < count) {
        KERNEL(veto)(codes + count - 2 * VECTOR_BYTES, 2 * VECTOR_BYTES, condition,
                     votes + count - 2 * VECTOR_BYTES);
        return;
    }
    for (; k < count; k++)
        votes[k] |= (int8_t)(qb_has_code(condition, codes[k]) - 1);
}

/* It reads whole words, so the votes must be padded. */
void KERNEL(pack_signs)(const int8_t *votes, int count, uint64_t *bits) {
    for (int word = 0; 64 * word < count; word++) {
        bits[word] = 0;
        for (int part = 0; part < 64; part += VECTOR_BYTES)
            bits[word] |= byte_sign_bits(*(const vi8 *)(votes + 64 * word + part)) << part;
    }
}

void KERNEL(within)(const double *block, const double *bounds, bool missing, uint64_t *bits) {
    enum {
        WIDTH = VECTOR_BYTES / 8,
        ALL = (1 << WIDTH) - 1
    };
    vf64 low = (vf64){0} + bounds[0], high = (vf64){0} + bounds[1], top = (vf64){0} + INFINITY;
    for (int word = 0; word < QB_BLOCK / 64; word++) {
        uint64_t passing = 0;
        UNROLLED for (int k = 0; k < 64; k += WIDTH) {
            vf64 values = *(const vf64 *)(block + 64 * word + k);
            uint64_t own = less_bits(low, values) & ~less_bits(high, values);
            passing |= (missing ? own | (ALL ^ less_bits(values, top)) : own) << k;
        }
        bits[word] = passing;
    }
}

void KERNEL(add_points)(const uint64_t *bits, int32_t points, int32_t *totals) {
    UNROLLED for (int k = 0; k < QB_BLOCK; k += LANES) {
        vi32 holding = lanes_of((uint32_t)(bits[k / 64] >> k % 64));
        *(vu32 *)(totals + k) += (vu32)(holding & points);
    }
}
