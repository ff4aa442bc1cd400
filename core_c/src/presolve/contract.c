/* Contraction, after Houdayer and Martin's genetic renormalisation. */
#include "presolve/presolve.h"

static int32_t root_of(int32_t *parents, int32_t i) {
    while (parents[i] != i)
        i = parents[i] = parents[parents[i]];
    return i;
}

int32_t qb_label_components(const qb_problem *p, const uint32_t *keys, int32_t *labels) {
    /* Disjoint sets in which a parent always comes before its child. */
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        int32_t own = labels[i] = i;
        for (int32_t k = 0; k < row.count && row.neighbours[k] < i; k++) {
            int32_t j = row.neighbours[k];
            if (labels[j] == own || (keys && keys[j] != keys[i]) || row.values[k] == 0)
                continue;
            int32_t other = root_of(labels, j), first = QB_MIN(own, other);
            own = labels[own] = labels[other] = first;
        }
    }
    int32_t count = 0;
    for (int32_t i = 0; i < p->n; i++)
        labels[i] = labels[i] == i ? count++ : labels[labels[i]];
    return count;
}

qb_status qb_contract(const qb_problem *p, int num_parents, const int8_t *const *parents,
                      int32_t *blocks, qb_problem **contracted, qb_error *error) {
    QB_SCRATCH(scratch);
    int32_t n = p->n;
    uint32_t *restrict differences = QB_ZEROS(&scratch, uint32_t, n);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    const int8_t *base = parents[0];
    for (int k = 1; k < num_parents; k++) {
        const int8_t *other = parents[k];
        for (int32_t i = 0; i < n; i++)
            differences[i] = 2 * differences[i] + (other[i] != base[i]);
    }
    int32_t num_blocks = qb_label_components(p, differences, blocks);
    qb_terms terms = qb_new_terms(&scratch, num_blocks, p->num_couplings + 1, p->offset);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < n; i++) {
        qb_row row = qb_row_of(p, i);
        int32_t block = blocks[i];
        double sign = base[i], inner = 0;
        terms.linear[block] += sign * p->linear[i];
        /* Which couplings cross is hard to predict, so each is written and then kept or not. */
        for (int32_t k = 0; k < row.count && row.neighbours[k] < i; k++) {
            int32_t j = row.neighbours[k];
            double value = sign * base[j] * row.values[k];
            qb_add_term(&terms, block, blocks[j], value);
            terms.count -= (blocks[j] == block) | (value == 0);
            inner += value * (blocks[j] == block);
        }
        terms.offset += inner;
    }
    return qb_ising_from(&terms, num_blocks, contracted, error);
}
