/* The depth-first search of branch and bound. */
#include "kernels/simd.h"

enum {
    CLOCK_NODES = 1 << 14
};

/* What is known with `free` spins left, at index `free`. */
typedef struct level {
    _Alignas(QB_ALIGN) double fields[QB_SPINS], residuals[QB_SPINS];
    double energy, squares;
    int tried;
    double sign; /* of the value to try next */
} level;

/* Adds a row to the first `count` entries, and returns the sum
 * of their sizes, added in one order on every path. */
INLINE double add_row(const double *from, const double *row, double sign, int count, double *to) {
    static const int64_t keep[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    vf64 sizes[PARTS] = {0};
    for (int k = 0; k < count; k += 8) {
        UNROLLED for (int part = 0; part < PARTS; part++) {
            vf64 sum = ((const vf64 *)(from + k))[part] + sign * ((const vf64 *)(row + k))[part];
            ((vf64 *)(to + k))[part] = sum;
            vi64 mask = ((const vi64 *)(keep + 8 - QB_MIN(count - k, 8)))[part];
            sizes[part] += (vf64)((vi64)magnitude(sum) & mask);
        }
    }
    double lanes[8];
    memcpy(lanes, sizes, sizeof lanes);
    return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
           ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

void KERNEL(branch)(qb_branch *b) {
    const qb_spins *spins = b->spins;
    level levels[QB_SPINS + 1];
    int free = spins->n, top = spins->n - b->num_set;
    levels[free] = (level){.squares = spins->floor};
    memcpy(levels[free].fields, spins->fields, sizeof spins->fields);
    memcpy(levels[free].residuals, spins->residuals, sizeof spins->residuals);
    uint64_t state = 0;
    int64_t nodes = 0;
    double limit = b->best - b->slack;
    while (free <= spins->n) {
        level *here = &levels[free], *next = here - 1;
        int i = free - 1;
        if (here->tried == 2) {
            free++;
            continue;
        }
        if (free > top) {
            here->sign = b->setting >> (spins->n - free) & 1 ? 1 : -1;
            here->tried = 1;
        } else if (!here->tried) {
            here->sign = -copysign(1, here->residuals[i]);
        }
        double sign = here->sign;
        here->sign = -sign;
        here->tried++;
        if (++nodes % CLOCK_NODES == 0 &&
            ((double)nodes >= b->max_nodes || qb_should_stop(b->search))) {
            b->stopped = true;
            break;
        }

        double residual = here->residuals[i] + sign * spins->factor[i][i];
        next->squares = here->squares + residual * residual;
        if (next->squares >= limit)
            continue;
        next->energy = here->energy + sign * here->fields[i];
        double pull = add_row(here->fields, spins->couplings[i], sign, i, next->fields);
        if (next->energy - spins->open[i] - pull >= limit)
            continue;
        state = (state & ~((uint64_t)1 << i)) | (uint64_t)(sign > 0) << i;
        if (!i) {
            b->best = next->energy, b->best_state = state;
            limit = b->best - b->slack;
            continue;
        }
        add_row(here->residuals, spins->factor[i], sign, i, next->residuals);
        next->tried = 0;
        free--;
    }
    b->num_nodes = nodes;
}
