/* Recognises Chimera from its edges alone.
 *
 * An edge within a cell lies on a square, and joins a horizontal qubit to a vertical one. An edge
 * between cells lies on none, and joins two of a kind. With every horizontal qubit gone, each row's
 * vertical qubits form a clique, and eliminating those row by row meets the treewidth. */
#include "exact/tree.h"

enum {
    MOST_NEIGHBOURS = 18
};

/* Disjoint sets that know whether each member is on its root's side. */
typedef struct forest {
    int32_t *parents, *flipped;
} forest;

static int32_t root_of(forest f, int32_t i, int *flipped) {
    for (*flipped = 0; f.parents[i] != i; i = f.parents[i]) {
        int32_t parent = f.parents[i];
        f.flipped[i] ^= f.flipped[parent];
        f.parents[i] = f.parents[parent];
        *flipped ^= f.flipped[i];
    }
    return i;
}

/* False if the sets already say the opposite. */
static bool relate(forest f, int32_t i, int32_t j, int differ) {
    int first, second;
    int32_t a = root_of(f, i, &first), b = root_of(f, j, &second);
    if (a == b)
        return (first ^ second) == differ;
    f.parents[a] = b;
    f.flipped[a] = first ^ second ^ differ;
    return true;
}

/* Joins the ends of every edge on a square, and sets `sides` to 0 for them. */
static bool join_cells(const qb_problem *p, forest f, int32_t *paths, int32_t *sides) {
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        /* Count the paths of two edges from i, use the counts, and clear them. */
        for (int pass = 0; pass < 3; pass++) {
            for (int32_t k = 0; k < row.count; k++) {
                qb_row next = qb_row_of(p, row.neighbours[k]);
                bool on_square = false;
                for (int32_t l = 0; row.values[k] != 0 && l < next.count; l++) {
                    int32_t far = next.neighbours[l];
                    if (far == i || next.values[l] == 0)
                        continue;
                    on_square |= pass == 1 && paths[far] > 1;
                    paths[far] = pass == 2 ? 0 : paths[far] + !pass;
                }
                if (on_square && (sides[i] = 0, !relate(f, i, row.neighbours[k], 1)))
                    return false;
            }
        }
    }
    return true;
}

typedef struct link {
    int64_t ends; /* the two half cells */
    int32_t i, j;
} link;

static int by_ends(const void *a, const void *b) {
    const link *x = a, *y = b;
    return x->ends != y->ends ? (x->ends < y->ends ? -1 : 1) : x->i - y->i;
}

qb_status qb_find_cells(const qb_problem *p, int32_t *sides, bool *found, qb_error *error) {
    *found = false;
    for (int32_t i = 0; i < p->n; i++)
        if (qb_row_of(p, i).count > (qb_is_dense(p) ? 48 : MOST_NEIGHBOURS))
            return QB_OK;
    QB_SCRATCH(scratch);
    forest f = {QB_NEW(&scratch, int32_t, p->n), QB_ZEROS(&scratch, int32_t, p->n)};
    int32_t *halves = QB_ZEROS(&scratch, int32_t, p->n);
    link *links = QB_NEW(&scratch, link, p->num_couplings);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < p->n; i++)
        f.parents[i] = i, sides[i] = -1;
    if (!join_cells(p, f, halves, sides))
        return QB_OK;

    int side;
    for (int32_t i = 0; i < p->n; i++) {
        halves[i] = 2 * root_of(f, i, &side);
        halves[i] += side;
    }
    int64_t count = 0;
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        for (int32_t k = 0; k < row.count; k++) {
            int32_t j = row.neighbours[k];
            if (row.values[k] != 0 && !sides[i] && !sides[j] && halves[i] / 2 < halves[j] / 2)
                links[count++] = (link){(int64_t)halves[i] << 32 | halves[j], i, j};
        }
    }
    /* A damaged cell can fall in two, so parallel links are believed before lone ones. */
    qsort(links, count, sizeof *links, by_ends);
    for (int parallel = 2; parallel >= 0; parallel--)
        for (int64_t k = parallel; k < count; k++)
            if (links[k].ends == links[k - parallel].ends)
                relate(f, links[k].i, links[k].j, 0);
    for (int32_t i = 0; i < p->n; i++) {
        root_of(f, i, &side);
        sides[i] = sides[i] ? -1 : side;
    }
    *found = count > 0;
    return QB_OK;
}
