/* Puts a column's edges near its quantiles, on short decimals. */
#include "kernels/simd.h"

enum {
    POWERS = 22,   /* of ten that a double holds exactly */
    WIDE_GAPS = 8, /* a gap of this fraction of the range always gets an edge */
    TRIED = 4      /* powers at a time, which nearly always reach a decimal that fits */
};

static const double TENS[POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                        1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

INLINE double rounded(double value, int power) {
    double ten = TENS[abs(power)];
    return power < 0 ? rint(value * ten) / ten : rint(value / ten) * ten;
}

INLINE bool is_clear(double edge, double below, double above) {
    double margin = (above - below) / 4;
    return (edge > below + margin) & (edge < above - margin);
}

/* The shortest decimal that parts values[first] from values[last] and is clear of every value, so
 * that the same data splits alike in single and double precision. */
static double short_edge(const double *values, int64_t first, int64_t last) {
    int64_t centre = (first + last - 1) / 2, bits;
    double middle = values[centre] / 2 + values[centre + 1] / 2;
    double width = values[last] - values[first];
    memcpy(&bits, &width, sizeof bits);
    int digits = (302 * ((int)(bits >> 52) - 1022) + 30999) / 1000 - 30;
    int top = width > 1e-22 && width < 1e22 ? QB_MIN(digits, POWERS) : -POWERS - 1;
    for (; top >= -POWERS; top -= TRIED) {
        double edges[TRIED];
        unsigned fitting = 0;
        UNROLLED for (int t = 0; t < TRIED; t++) {
            double edge = edges[t] = rounded(middle, QB_MAX(top - t, -POWERS));
            bool inside = (edge > values[first]) & (edge < values[last]);
            if (last == first + 1)
                inside = is_clear(edge, values[first], values[last]);
            fitting |= (unsigned)inside << t;
        }
        for (; fitting; fitting &= fitting - 1) {
            double edge = edges[__builtin_ctz(fitting)];
            int64_t k = first;
            for (int64_t span = last - first; span > 1; span -= span / 2)
                k += values[k + span / 2] <= edge ? span / 2 : 0;
            if (is_clear(edge, values[k], values[k + 1]))
                return edge + 0.0;
        }
    }
    return middle < values[centre + 1] ? middle : values[centre];
}

/* Only distinct values count, so that repeating a row or weighting it moves no edge. */
int KERNEL(cut)(const double *values, double *bins, int64_t size, int max_bins, double *edges) {
    if (size <= max_bins) {
        for (int64_t k = 1; k < size; k++)
            edges[k - 1] = short_edge(values, k - 1, k);
        return (int)QB_MAX(size - 1, 0);
    }
    /* The last values at each end, and those past a wide gap, start bins of their own. */
    int ends = max_bins < 8 ? 0 : 1 + max_bins / 48, gaps = max_bins < 64 ? 0 : WIDE_GAPS;
    int quantiles = max_bins - 2 * ends - gaps;
    double wide = gaps ? values[size - 1] / (gaps - 1) - values[0] / (gaps - 1) : INFINITY;

    /* Bins narrow toward the tails, where rare classes live. */
    for (int64_t k = 0; k < size; k++) {
        double share = ((double)k + 0.5) / (double)size;
        bins[k] = floor((share / 2 + (1 + sqrt(share) - sqrt(1 - share)) / 4) * quantiles);
    }
    int64_t starts[QB_CODES + 1] = {0};
    bool exact[QB_CODES + 1];
    int num_bins = 1;
    for (int64_t k = 1; k < size && num_bins < max_bins; k++) {
        starts[num_bins] = k;
        exact[num_bins] = (k <= ends) | (k >= size - ends) | (values[k] - values[k - 1] > wide);
        num_bins += exact[num_bins] | (bins[k] > bins[k - 1]);
    }
    starts[num_bins] = size;
    for (int b = 1; b < num_bins; b++) {
        int64_t slack = (QB_MIN(starts[b] - starts[b - 1], starts[b + 1] - starts[b]) - 1) / 3;
        slack *= !exact[b];
        edges[b - 1] = short_edge(values, starts[b] - 1 - slack, starts[b] + slack);
    }
    return QB_MAX(num_bins - 1, 0);
}
