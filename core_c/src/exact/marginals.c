/* Passes the distribution of each bucket's scope from the roots down. */
#include "exact/tree.h"

enum {
    BLOCK = 1 << QB_BLOCK_BITS
};

/* The place of the coupling (i, j) in the order of qb_problem_terms, or -1. */
static int64_t place_of(const qb_problem *p, const int64_t *firsts, int32_t i, int32_t j) {
    int32_t low = QB_MIN(i, j), high = QB_MAX(i, j);
    qb_row row = qb_row_of(p, low);
    int64_t place = firsts[low];
    for (int32_t k = 0; k < row.count && row.neighbours[k] <= high; k++) {
        if (row.neighbours[k] == high)
            return row.values[k] != 0 ? place : -1;
        place += row.neighbours[k] > low && row.values[k] != 0;
    }
    return -1;
}

/* Writes the chance that the bucket's variable is 1, and that each of its scope is 1 too. */
static double sum_ones(const qb_bucket *own, const double *belief, double *together) {
    const double *chances = own->record;
    int64_t size = (int64_t)1 << own->width, block = QB_MIN(size, BLOCK);
    double low[BLOCK], total = 0;
    memset(low, 0, block * sizeof *low);
    memset(together, 0, own->width * sizeof *together);
    for (int64_t first = 0; first < size; first += block) {
        double sums[4] = {0};
        for (int64_t k = 0; k < block; k++) {
            double one = belief[first + k] * chances[first + k];
            low[k] += one;
            sums[k % 4] += one;
        }
        double sum = sums[0] + sums[1] + sums[2] + sums[3];
        total += sum;
        for (uint64_t bits = (uint64_t)first; bits; bits &= bits - 1)
            together[__builtin_ctzll(bits)] += sum;
    }
    for (uint32_t k = 0; k < block; k++)
        for (uint32_t bits = k; bits; bits &= bits - 1)
            together[__builtin_ctz(bits)] += low[k];
    return total;
}

static void pass_down(const qb_bucket *own, const double *belief, const qb_bucket *child,
                      double *out) {
    const double *chances = own->record;
    uint64_t shared = qb_shared_bits(own, child);
    int64_t size = (int64_t)1 << own->width, block = QB_MIN(size, BLOCK);
    int32_t offsets[BLOCK];
    for (int64_t k = 0; k < block; k++)
        offsets[k] = (int32_t)qb_extract((uint64_t)k, shared & (BLOCK - 1));
    for (int64_t first = 0; first < size; first += block) {
        double *zeros = out + qb_extract((uint64_t)first, shared);
        double *ones = zeros + ((int64_t)1 << (child->width - 1));
        for (int64_t k = 0; k < block; k++) {
            double one = belief[first + k] * chances[first + k];
            ones[offsets[k]] += one;
            zeros[offsets[k]] += belief[first + k] - one;
        }
    }
}

static qb_status visit(qb_search *search, const qb_tree *tree, int32_t b, const int64_t *firsts,
                       double **beliefs, qb_error *error) {
    const qb_bucket *own = &tree->buckets[b];
    const double certain = 1, *belief = own->parent < 0 ? &certain : beliefs[b];
    double *marginals = search->options->marginals, together[QB_WIDEST];
    marginals[own->variable] = sum_ones(own, belief, together);
    for (int32_t k = 0; k < own->width; k++) {
        int64_t place = place_of(search->problem, firsts, own->variable, own->scope[k]);
        if (place >= 0)
            marginals[tree->problem->n + place] = together[k];
    }
    /* A merged bucket shares its scope with the next sibling, and hands its belief on. */
    for (int32_t c = own->first_child, last = -1; c >= 0;
         last = c, c = tree->buckets[c].next_sibling) {
        if (last >= 0 && tree->buckets[last].merged)
            continue;
        if (!(beliefs[c] = calloc((size_t)1 << tree->buckets[c].width, sizeof(double))))
            return QB_OUT_OF_MEMORY(error);
        pass_down(own, belief, &tree->buckets[c], beliefs[c]);
    }
    return qb_interrupted(search->watch, qb_now()) ? QB_INTERRUPTED : QB_OK;
}

qb_status qb_find_marginals(qb_search *search, const qb_tree *tree, qb_error *error) {
    const qb_problem *p = search->problem;
    QB_SCRATCH(scratch);
    int64_t *firsts = QB_ZEROS(&scratch, int64_t, (int64_t)p->n + 1);
    double **beliefs = QB_ZEROS(&scratch, double *, p->n);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        firsts[i + 1] = firsts[i];
        for (int32_t k = 0; k < row.count; k++)
            firsts[i + 1] += row.neighbours[k] > i && row.values[k] != 0;
    }
    qb_status status = QB_OK;
    for (int32_t b = p->n - 1; b >= 0; b--) {
        if (status == QB_OK)
            status = visit(search, tree, b, firsts, beliefs, error);
        if (tree->buckets[b].merged)
            beliefs[tree->buckets[b].next_sibling] = beliefs[b];
        else
            free(beliefs[b]);
    }
    return status;
}
