/* Dynamic programming over an elimination order, on the binary form of a problem. */
#ifndef QB_TREE_H
#define QB_TREE_H

#include "solvers/solvers.h"

enum {
    QB_WIDEST = 40,        /* no machine holds a wider table */
    QB_WIDEST_FOUND = 200, /* the search for an order gives up past this */
    QB_BLOCK_BITS = 9      /* table entries that a kernel handles together */
};

/* A variable's scope is its neighbours, old and new, at the time that it is eliminated. */
typedef struct qb_order {
    qb_arena arena;
    int32_t width; /* above QB_WIDEST_FOUND if the search gave up */
    double cost;   /* table entries in all */
    int32_t *variables;
    int64_t *starts; /* of each step's scope */
    int32_t *scopes;
} qb_order;

static inline void qb_release_order(qb_order *order) {
    qb_release(&order->arena);
}

#define QB_ORDER(name) __attribute__((cleanup(qb_release_order))) qb_order name = {0}

static inline bool qb_better_order(const qb_order *a, const qb_order *b) {
    return a->width != b->width ? a->width < b->width : a->cost < b->cost;
}

typedef struct qb_strategy {
    const int32_t *phases; /* variables of a lower phase go first; may be NULL */
    bool by_fill;          /* fewest new edges first, rather than fewest neighbours */
    uint64_t seed;         /* breaks ties; 0 breaks them by number */
    const qb_order *rival; /* give up once the order cannot beat this one */
    /* With `held`, variables are marked there and left out, so that no scope passes max_width. They
     * stay in the scopes of earlier steps. */
    bool *held;
    int32_t max_width;
} qb_strategy;

/* Exact tables have no use when half filled, so only a caller that has another answer stops them at
 * its time limit. */
static inline bool qb_must_abandon(qb_search *search) {
    return search->caller ? qb_should_stop(search) : qb_interrupted(search->watch, qb_now());
}

/* Eliminates greedily, and adds the operations spent to *work. */
qb_status qb_eliminate(qb_search *search, const qb_strategy *strategy, qb_order *order,
                       double *work, qb_error *error);

/* Labels the variables of a graph like Chimera as 0 (horizontal), 1 (vertical) or -1 (in no cell).
 * Returns whether it looks like one. */
qb_status qb_find_cells(const qb_problem *problem, int32_t *sides, bool *found, qb_error *error);

qb_status qb_find_order(qb_search *search, qb_order *order, qb_error *error);

/* A bucket eliminates one variable. Bit k of an index into its tables is the value of scope[k],
 * and the highest bit is its parent's variable. */
typedef struct qb_bucket {
    int32_t variable, width, parent, first_child, next_sibling;
    const int32_t *scope;
    int side;        /* which end of the workspace holds its message: the parity of its depth */
    bool merged;     /* its message is added to the sibling's before it, which has the same scope */
    int64_t message; /* where that starts in the workspace */
    void *record;    /* for each index: a bit, the excess of 1 over 0, or the chance of 1 */
} qb_bucket;

typedef enum qb_record {
    QB_BITS,
    QB_EXCESSES,
    QB_CHANCES
} qb_record;

/* Buckets come after their children. */
typedef struct qb_tree {
    const qb_problem *problem;
    qb_record kind;
    qb_bucket *buckets;
    double workspace_size, records_size; /* in doubles */
} qb_tree;

static inline int64_t qb_table_size(int32_t width) {
    return (int64_t)1 << QB_MAX(width, 3);
}

/* A child's message, seen from its parent's index. */
typedef struct qb_input {
    const double *table;
    int64_t half;  /* from the entry where the eliminated variable is 0 to where it is 1 */
    uint64_t bits; /* the parent's index bits that the child has */
} qb_input;

typedef struct qb_elimination {
    qb_record kind;
    int32_t width, num_inputs;
    const qb_input *inputs;
    double bias, couplings[QB_WIDEST]; /* times beta, for chances */
    bool merged;
    double *message;
    void *record;
} qb_elimination;

/* Packs the chosen bits of an index. */
static inline int64_t qb_extract(uint64_t index, uint64_t bits) {
    uint64_t packed = 0;
#ifdef __BMI2__
    packed = __builtin_ia32_pext_di(index, bits);
#else
    for (int place = 0; bits; bits &= bits - 1, place++)
        packed |= (uint64_t)((index & bits & -bits) != 0) << place;
#endif
    return (int64_t)packed;
}

uint64_t qb_shared_bits(const qb_bucket *parent, const qb_bucket *child);

qb_status qb_plant_tree(qb_arena *arena, qb_order *order, qb_tree *tree, qb_error *error);
/* Writes the lowest energy, or minus log Z, without the offset. */
qb_status qb_fill_tables(qb_search *search, qb_arena *arena, qb_tree *tree, double beta,
                         double *value, qb_error *error);
qb_status qb_list_lowest(qb_search *search, const qb_tree *tree, int32_t count, qb_error *error);
qb_status qb_draw_samples(qb_search *search, const qb_tree *tree, qb_error *error);
qb_status qb_find_marginals(qb_search *search, const qb_tree *tree, qb_error *error);

#endif
