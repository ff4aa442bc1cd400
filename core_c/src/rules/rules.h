/* The search for promising rules in histograms of gradients. */
#ifndef QB_RULES_H
#define QB_RULES_H

#include "training/training.h"

enum {
    QB_ENTRY_RUN = 4, /* a row's entries are padded to a multiple of this, with spare bins */
    QB_CONFLICT = 2,  /* in place of the sign of a rule that can be monotone with neither */
    QB_SUMS_STRIDE = QB_CODES + 1
};

/* Row k lists its bins, other than each column's usual one, from starts[k] to starts[k + 1]. */
struct qb_sample {
    qb_arena arena;
    const qb_bins *bins;
    qb_coarse_bins coarse;
    int32_t count;
    const int64_t *rows;
    const int32_t *repeats, *starts;
    const uint16_t *entries;
};

static inline int64_t qb_coarse_size(const qb_coarse_bins *coarse) {
    return coarse->starts[coarse->num_columns] + QB_ENTRY_RUN;
}

/* A parent's histograms are that of its rows, and then two for each condition: of the rows that
 * fail only that one, and of those rows and the parent's by the code of the condition's column. */
static inline int64_t qb_sibling_offset(const qb_coarse_bins *coarse, int slot) {
    return qb_coarse_size(coarse) + slot * (qb_coarse_size(coarse) + QB_CODES);
}

/* Writes where each parent's histograms start, after the whole sample's, and where they end. */
void qb_lay_out_parents(const qb_coarse_bins *coarse, const qb_rules *parents, int64_t *offsets);

qb_status qb_check_coarse_bins(const qb_coarse_bins *coarse, const qb_edges *edges,
                               qb_error *error);

/* Minus the gradient, and the Hessian, of a set of rows. */
typedef struct qb_sums {
    double g, h;
} qb_sums;

static inline qb_sums qb_between(const qb_sums *below, int first, int end) {
    return (qb_sums){below[end].g - below[first].g, below[end].h - below[first].h};
}

/* Positive if the rows of `side` want a higher score than the rest. */
static inline double qb_contrast(qb_sums side, qb_sums all) {
    return side.g * all.h - side.h * all.g;
}

/* The fall in loss from a vote of +1 on `side` and -1 on the rest, with the intercept refitted. */
static inline double qb_split_gain(qb_sums side, qb_sums all, double ridge) {
    double contrast = qb_contrast(side, all);
    return 2 * contrast * contrast /
           (all.h * (4 * side.h * (all.h - side.h) + ridge * all.h) + 1e-300);
}

/* The sum of one or two histograms. The scores of the first one's rows are lowered by `shift`. */
typedef struct qb_blend {
    const qb_pair *first, *second;
    double shift, unit;
} qb_blend;

/* The search of a column's bins from `first` to `end`, on cumulative sums for each output. */
typedef struct qb_split_search {
    const qb_sums *below, *all;
    int outputs, first, end, missing;
    double ridge, fine_penalty;
    const uint8_t *fine; /* for each bin, whether a threshold below it pays that; or NULL */
    int8_t signs[2];     /* for the low and the high side: the sign needed, 0, or QB_CONFLICT */
} qb_split_search;

typedef struct qb_split {
    double gain;
    int bin; /* the first of the high side */
    bool high, missing;
} qb_split;

/* ---- Conditions and rules (conditions.c) ---- */

typedef struct qb_candidate {
    double gain; /* less its penalty */
    qb_condition rule[QB_MAX_CONDITIONS];
} qb_candidate;

/* The best candidates so far, best first. */
typedef struct qb_shortlist {
    qb_candidate *items;
    int count, capacity;
} qb_shortlist;

static inline int qb_missing_code(const qb_grammar *grammar, int32_t column) {
    return qb_num_edges(grammar->edges, column) + 1;
}

static inline void qb_flip_code(qb_condition *condition, int code) {
    condition->codes[code / 32] ^= (uint32_t)1 << code % 32;
}

void qb_add_codes(qb_condition *condition, int first, int end);
qb_condition qb_opposite(const qb_grammar *grammar, qb_condition condition);
qb_candidate qb_copy_rule(const qb_condition *rule, int width, int omitted);

/* Adds a condition, or narrows one that it overlaps. False if the rule has no room for it. */
bool qb_conjoin(const qb_grammar *grammar, qb_condition *rule, int width, qb_condition condition);

/* The first code past a condition's threshold, or the missing code if it has none. */
int qb_threshold_code(const qb_grammar *grammar, const qb_condition *condition);

/* The penalty for naming `count` of a column's categories. */
double qb_set_penalty(const qb_grammar *grammar, int32_t column, double count);
double qb_rule_penalty(const qb_grammar *grammar, const qb_condition *rule, int width);
int qb_rule_sign(const qb_grammar *grammar, const qb_condition *rule, int width);
int qb_combine_signs(int first, int second);

/* Whether a candidate of this gain could be listed. */
static inline bool qb_admits(const qb_shortlist *list, double gain) {
    return list->count < list->capacity ||
           (list->count && gain >= list->items[list->count - 1].gain);
}

void qb_consider(qb_shortlist *list, const qb_candidate *candidate);

/* ---- The best condition on one column (columns.c) ---- */

/* One column of a histogram. */
typedef struct qb_profile {
    const qb_rule_search *search;
    const struct qb_kernels *kernels;
    int32_t column;
    int missing;                /* the last bin */
    const uint8_t *first_codes; /* NULL if the bins are the codes */
    qb_sums *below;             /* outputs x QB_SUMS_STRIDE: the sums of the bins before each */
    qb_sums *all;               /* for each output, the rows that a rule is contrasted with */
    bool either_side;           /* whether those are more than the histogram's own rows */
    int sign;                   /* that the rest of the rule needs */
} qb_profile;

typedef struct qb_scored {
    double gain; /* less the penalty for a set of categories */
    qb_condition condition;
} qb_scored;

/* Sums an output's bins of the profile's column, which start at `offset`. */
void qb_load_profile(qb_profile *p, int output, qb_blend blend, int64_t offset);
qb_scored qb_best_threshold(const qb_profile *p, int first, int end);
qb_scored qb_best_set(const qb_profile *p, int output);
qb_scored qb_only_missing(const qb_profile *p);

/* The fall in loss if a rule's vote on some rows turns from `vote` to its opposite. */
static inline double qb_turn_gain(qb_sums rows, double weight, int vote) {
    double change = -2 * vote * weight;
    return change * (rows.g - change * rows.h / 2);
}

/* The best change to a member's condition, whose weight stays. The profile must hold the rows that
 * pass its other conditions, by code. `weights` has one for each output, `stride` apart. */
qb_scored qb_adjust(const qb_profile *p, qb_condition condition, const double *weights,
                    int64_t stride);

/* ---- Searches (stumps.c, parents.c) ---- */

typedef struct qb_finds {
    qb_shortlist stumps, extensions, alterations;
} qb_finds;

void qb_search_column(qb_profile *p, qb_finds *finds);

/* `offset` is where the parent's histograms start, and `stride` is from one output's to the next.
 */
void qb_search_parent(qb_profile *p, int32_t parent, int64_t offset, int64_t stride,
                      qb_finds *finds);

#endif
