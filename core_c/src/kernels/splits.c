/* The gain at every threshold of a column. */
#include "kernels/simd.h"

void KERNEL(split_gains)(const qb_sums *below, int count, qb_sums end, qb_sums extra, qb_sums all,
                         double ridge, int32_t kind, double *restrict gains) {
    double up = kind != QB_FALLING, down = kind != QB_RISING;
    for (int k = 0; k < count; k++) {
        qb_sums side = {end.g - below[k].g + extra.g, end.h - below[k].h + extra.h};
        double allowed = qb_lean(side, all) > 0 ? up : down;
        gains[k] = allowed * (gains[k] + qb_split_gain(side, all, ridge));
    }
}

/* Gains are not negative, so they have the order of their bits. */
int KERNEL(first_largest)(const double *gains, int count) {
    const int64_t __attribute__((may_alias)) *bits = (const void *)gains;
    int64_t largest = INT64_MIN, first = count - 1;
    for (int64_t k = 0; k < count; k++)
        largest = QB_MAX(largest, bits[k]);
    for (int64_t k = 0; k < count; k++)
        first = QB_MIN(first, bits[k] == largest ? k : count);
    return (int)first;
}
