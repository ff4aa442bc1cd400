/* Double-precision energies. A state's terms are added in one order on every path. */
#include "kernels/simd.h"

/* States to a group, one in each lane. */
enum {
    WIDTH = VECTOR_BYTES / 8,
    VECTORS = 2,
    GROUP = WIDTH * VECTORS
};

static void group_energies(const qb_problem *p, const vf64 *values, double *energies) {
    vf64 total[VECTORS] = {0};
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        vf64 field[VECTORS];
        for (int v = 0; v < VECTORS; v++)
            field[v] = (vf64){0} + p->linear[i];
        for (int32_t k = 0; k < row.count && row.neighbours[k] < i; k++)
            for (int v = 0; v < VECTORS; v++)
                field[v] += row.values[k] * values[(int64_t)row.neighbours[k] * VECTORS + v];
        for (int v = 0; v < VECTORS; v++)
            total[v] += field[v] * values[(int64_t)i * VECTORS + v];
    }
    for (int s = 0; s < GROUP; s++)
        energies[s] = total[s / WIDTH][s % WIDTH] + p->offset;
}

static double one_energy(const qb_problem *p, const int8_t *state) {
    double total = 0;
    for (int32_t i = 0; i < p->n; i++) {
        if (!state[i])
            continue;
        qb_row row = qb_row_of(p, i);
        double field = p->linear[i];
        for (int32_t k = 0; k < row.count && row.neighbours[k] < i; k++)
            field += row.values[k] * state[row.neighbours[k]];
        total += field * state[i];
    }
    return total + p->offset;
}

bool KERNEL(energies)(const qb_problem *p, int64_t count, const int8_t *states, double *energies) {
    if (count <= 2) {
        for (int64_t s = 0; s < count; s++)
            energies[s] = one_energy(p, states + s * p->n);
        return true;
    }
    QB_SCRATCH(scratch);
    double *values = QB_ZEROS(&scratch, double, (int64_t)p->n *GROUP);
    if (scratch.failed)
        return false;
    for (int64_t first = 0; first < count; first += GROUP) {
        int size = (int)QB_MIN(GROUP, count - first);
        for (int64_t i = 0; i < p->n; i++)
            for (int s = 0; s < size; s++)
                values[i * GROUP + s] = states[(first + s) * p->n + i];
        double found[GROUP];
        group_energies(p, (const vf64 *)values, found);
        memcpy(energies + first, found, size * sizeof *found);
    }
    return true;
}
