/* The best threshold on a column, from its histogram. */
#include "kernels/simd.h"

typedef VECTOR(double, 16) two_sums;

void KERNEL(accumulate)(const qb_blend *blend, int count, qb_sums *below) {
    const qb_pair *first = blend->first, *second = blend->second;
    qb_pair own = {0}, both = {0};
    two_sums shift = {blend->shift, 0};
    below[0] = (qb_sums){0};
    for (int bin = 0; bin < count; bin++) {
        own += first[bin];
        both += first[bin];
        if (second)
            both += second[bin];
        two_sums sums = __builtin_convertvector(both, two_sums);
        if (second)
            sums += shift * (double)own[1];
        *(two_sums *)(below + bin + 1) = sums * blend->unit;
    }
}

/* Gains are not negative, so they have the order of their bits. Empty bins tie, and the middle of
 * those is the safest threshold. */
INLINE int middle_largest(const double *gains, int count) {
    const int64_t __attribute__((may_alias)) *bits = (const void *)gains;
    int64_t largest = INT64_MIN, first = count - 1;
    for (int64_t k = 0; k < count; k++)
        largest = QB_MAX(largest, bits[k]);
    for (int64_t k = 0; k < count; k++)
        first = QB_MIN(first, bits[k] == largest ? k : count);
    int last = (int)first;
    while (last + 1 < count && bits[last + 1] == largest)
        last++;
    return ((int)first + last) / 2;
}

INLINE void try_side(const qb_split_search *s, bool high, bool missing, qb_split *best) {
    double gains[QB_CODES], direction = high ? -1 : 1, sign = s->signs[high];
    int count = s->end - s->first - 1;
    memset(gains, 0, count * sizeof *gains);
    for (int o = 0; o < s->outputs; o++) {
        const qb_sums *below = s->below + o * QB_SUMS_STRIDE, *at = below + s->first + 1;
        qb_sums all = s->all[o], base = below[high ? s->end : s->first];
        qb_sums extra = missing ? qb_between(below, s->missing, s->missing + 1) : (qb_sums){0};
        double ridge = s->ridge;
        for (int k = 0; k < count; k++) {
            qb_sums side = {direction * (at[k].g - base.g) + extra.g,
                            direction * (at[k].h - base.h) + extra.h};
            double gain = sign * qb_contrast(side, all) < 0 ? 0 : qb_split_gain(side, all, ridge);
            gains[k] += gain;
        }
    }
    for (int k = 0; s->fine && k < count; k++) {
        double net = gains[k] - s->fine_penalty * s->fine[s->first + 1 + k];
        gains[k] = net > 0 ? net : 0;
    }
    int k = count > 1 ? middle_largest(gains, count) : 0;
    if (gains[k] > best->gain)
        *best = (qb_split){gains[k], s->first + 1 + k, high, missing};
}

qb_split KERNEL(best_split)(const qb_split_search *s) {
    qb_split best = {0};
    bool any_missing = false;
    for (int o = 0; o < s->outputs; o++)
        any_missing |= qb_between(s->below + o * QB_SUMS_STRIDE, s->missing, s->missing + 1).h > 0;
    for (int high = 1; high >= 0 && s->end - s->first > 1; high--)
        for (int missing = 0; missing <= any_missing && s->signs[high] != QB_CONFLICT; missing++)
            try_side(s, high, missing, &best);
    return best;
}
