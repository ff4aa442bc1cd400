/* Arranges an elimination order as a tree of buckets, and lays out their memory. */
#include "exact/tree.h"

uint64_t qb_shared_bits(const qb_bucket *parent, const qb_bucket *child) {
    uint64_t bits = 0;
    for (int32_t k = 0, l = 0; k < parent->width && l + 1 < child->width; k++)
        if (parent->scope[k] == child->scope[l])
            bits |= (uint64_t)1 << k, l++;
    return bits;
}

/* The variable to be eliminated last comes first. */
static void sort_scope(int32_t *scope, int32_t width, const int32_t *steps) {
    for (int32_t k = 1; k < width; k++) {
        int32_t moving = scope[k], l = k;
        for (; l && steps[scope[l - 1]] < steps[moving]; l--)
            scope[l] = scope[l - 1];
        scope[l] = moving;
    }
}

/* In this order, the messages that wait for a parent form a stack. Children use the other end of
 * the workspace from their parent, so nothing is ever moved. */
static void lay_out(qb_tree *tree) {
    double tops[2] = {0}, entry = tree->kind == QB_BITS ? 1.0 / 64 : 1;
    for (int32_t b = 0; b < tree->problem->n; b++) {
        qb_bucket *own = &tree->buckets[b];
        double size = (double)qb_table_size(own->width);
        tree->records_size += ceil(size * entry);
        if (own->merged) {
            own->message = tree->buckets[own->next_sibling].message;
        } else {
            own->message = (int64_t)(own->side ? -(tops[1] + size) : tops[0]);
            tops[own->side] += size;
        }
        tree->workspace_size = fmax(tree->workspace_size, tops[0] + tops[1]);
        for (int32_t c = own->first_child; c >= 0; c = tree->buckets[c].next_sibling)
            tops[!own->side] -=
                tree->buckets[c].merged ? 0 : (double)qb_table_size(tree->buckets[c].width);
    }
    for (int32_t b = 0; b < tree->problem->n; b++)
        tree->buckets[b].message += tree->buckets[b].side ? (int64_t)tree->workspace_size : 0;
}

qb_status qb_plant_tree(qb_arena *arena, qb_order *order, qb_tree *tree, qb_error *error) {
    int32_t n = tree->problem->n;
    QB_SCRATCH(scratch);
    int32_t *steps = QB_NEW(&scratch, int32_t, n), *parents = QB_NEW(&scratch, int32_t, n);
    /* The last entry of each of these stands for the parent of the roots. */
    int32_t *sizes = QB_ZEROS(&scratch, int32_t, n + 1), *heirs = QB_NEW(&scratch, int32_t, n + 1);
    int32_t *places = QB_NEW(&scratch, int32_t, n + 1), *ends = QB_NEW(&scratch, int32_t, n + 1);
    qb_bucket *buckets = tree->buckets = QB_NEW(arena, qb_bucket, n);
    if (scratch.failed || arena->failed)
        return QB_OUT_OF_MEMORY(error);
    memset(heirs, -1, ((size_t)n + 1) * sizeof *heirs);
    for (int32_t step = 0; step < n; step++)
        steps[order->variables[step]] = step;
    for (int32_t step = 0; step < n; step++) {
        int32_t *scope = order->scopes + order->starts[step];
        int32_t width = (int32_t)(order->starts[step + 1] - order->starts[step]);
        sort_scope(scope, width, steps);
        int32_t parent = parents[step] = width ? steps[scope[width - 1]] : n;
        sizes[parent] += ++sizes[step];
        if (heirs[parent] < 0 || sizes[step] > sizes[heirs[parent]])
            heirs[parent] = step;
    }

    /* Post-order with the largest subtree first, which keeps the fewest messages waiting. */
    places[n] = ends[n] = n, sizes[n]++;
    for (int32_t step = n - 1; step >= 0; step--) {
        int32_t parent = parents[step];
        bool heir = heirs[parent] == step;
        places[step] = ends[step] =
            heir ? places[parent] - sizes[parent] + sizes[step] : ends[parent] - 1;
        ends[parent] -= heir ? 0 : sizes[step];
        buckets[places[step]] =
            (qb_bucket){.variable = order->variables[step],
                        .width = (int32_t)(order->starts[step + 1] - order->starts[step]),
                        .parent = parent < n ? places[parent] : -1,
                        .first_child = -1,
                        .scope = order->scopes + order->starts[step],
                        .side = parent < n && !buckets[places[parent]].side};
    }
    for (int32_t b = 0, last_root = -1; b < n; b++) {
        qb_bucket *own = &buckets[b];
        int32_t *latest = own->parent < 0 ? &last_root : &buckets[own->parent].first_child;
        own->next_sibling = *latest;
        own->merged = *latest >= 0 && buckets[*latest].width == own->width &&
                      !memcmp(buckets[*latest].scope, own->scope, own->width * sizeof *own->scope);
        *latest = b;
    }
    lay_out(tree);
    return QB_OK;
}
