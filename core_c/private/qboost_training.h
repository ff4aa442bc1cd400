/* The steps that the Python estimators train and predict with.
 * This header is not installed. It follows the rules of qboost.h. */
#ifndef QB_TRAINING_API_H
#define QB_TRAINING_API_H

#include "qboost.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Tables and bins ------------------------------------------------------------------------- */

/* A view of the caller's memory. NaN is a missing value, and an infinity is an error. */
typedef struct qb_column {
    const void *values;
    int64_t stride; /* bytes from one value to the next */
    qb_dtype dtype;
    int64_t num_stored;  /* negative for a dense column */
    const int32_t *rows; /* the rising rows of a sparse column's values; other rows hold zero */
} qb_column;

typedef struct qb_table {
    int64_t num_rows;
    int32_t num_columns;
    const qb_column *columns;
} qb_table;

#define QB_MAX_EDGES 254
#define QB_CODES 256

/* Column j has the rising edges values[offsets[j]] to values[offsets[j + 1] - 1]. A value's code is
 * the number of edges below it, and a missing value takes the next code after the last. So the
 * column's bins start at offsets[j] + 2 j in a histogram. */
typedef struct qb_edges {
    int32_t num_columns;
    const int64_t *offsets;
    const double *values;
} qb_edges;

/* Where a table's edges come from. */
typedef struct qb_sampling {
    int64_t num_sampled;
    const int64_t *sampled; /* rows, rising */
    const double *ranges;   /* columns x 2: the least and greatest of all rows; or NULL */
    /* Where categories[j] > 0, column j holds the integers 0 to categories[j], a bin each. */
    const int32_t *categories;
    int32_t max_bins;
} qb_sampling;

/* Puts short decimals near quantiles of each column's distinct values, and into its tails. */
qb_status qb_edges_find(const qb_table *table, const qb_sampling *sampling, int32_t num_threads,
                        qb_edges **edges, qb_error *error);
void qb_edges_free(qb_edges *edges);

/* A table's codes, in at most a byte a cell. */
typedef struct qb_bins qb_bins;

qb_status qb_bins_create(const qb_table *table, const qb_edges *edges, int32_t num_threads,
                         qb_bins **bins, qb_error *error);
void qb_bins_free(qb_bins *bins);

/* ---- Weak learners ----------------------------------------------------------------------------
 */

#define QB_MAX_VOTE 31
#define QB_MAX_CONDITIONS 8

/* Learner i votes tables[i][code] on the code in columns[i]. */
typedef struct qb_lookups {
    int32_t count;
    const int32_t *columns;
    const int8_t *tables; /* count x QB_CODES */
} qb_lookups;

/* Writes votes, learners x rows. */
qb_status qb_look_up_votes(const qb_bins *bins, const qb_lookups *lookups, int32_t num_threads,
                           int8_t *votes, qb_error *error);

/* It holds for the codes whose bits are set. On numbers, those are the codes on one side of an
 * edge, and perhaps the missing one. */
typedef struct qb_condition {
    int32_t column; /* negative in a rule's unused slots, which come last */
    uint32_t codes[QB_CODES / 32];
} qb_condition;

/* A rule votes +1 where all its conditions hold, and -1 elsewhere. */
typedef struct qb_rules {
    int32_t count, width;
    const qb_condition *conditions; /* count x width */
} qb_rules;

/* Either stored votes, or rules that are evaluated a block of rows at a time. */
typedef struct qb_votes {
    int32_t num_learners;
    int64_t num_rows;
    int32_t largest;      /* a bound on the size of a vote, at most QB_MAX_VOTE */
    const int8_t *values; /* learners x rows, if `bins` is NULL */
    const qb_bins *bins;
    qb_rules rules;
} qb_votes;

/* ---- Sums over rows --------------------------------------------------------------------------
 * Each row carries a pair of fixed-point numbers, so that sums are exact in any order. The pair is
 * either (weight times target, weight), or (minus the gradient, Hessian). */

#define QB_MAX_WEIGHT 16777216

/* Sums `pairs` (rows x 2) by bin, into histogram (bins x 2). */
qb_status qb_histogram(const qb_bins *bins, const int32_t *pairs, int32_t num_threads,
                       int64_t *histogram, qb_error *error);

/* For pairs (g, h) with h >= 0, and the votes v with a constant 1 appended, writes sum(h v v') to
 * gram and sum(g v) to gradient. It is fastest when h times a vote has 15 significant bits. */
qb_status qb_gram(const qb_votes *votes, const int32_t *pairs, int32_t num_threads, int64_t *gram,
                  int64_t *gradient, qb_error *error);

/* Writes each row's total, sum_i points_i v_i. */
qb_status qb_totals(const qb_votes *votes, const int32_t *points, int32_t num_threads,
                    int32_t *totals, qb_error *error);

/* For each of num_models rows of points, sums `pairs` by the rows' totals, from -max_total to
 * max_total, into histograms (num_models x (2 max_total + 1) x 2). */
qb_status qb_score_histograms(const qb_votes *votes, int32_t num_models, const int32_t *points,
                              int32_t max_total, const int32_t *pairs, int32_t num_threads,
                              int64_t *histograms, qb_error *error);

/* ---- Losses ----------------------------------------------------------------------------------
 * A row of weight w and target y loses w (A(s) - y s) at the score s = intercept + scale * total.
 */

typedef enum qb_loss {
    QB_LOGISTIC = 0, /* A(s) = log(1 + exp(s)) */
    QB_SQUARED = 1,  /* A(s) = s^2 / 2 */
    QB_POISSON = 2   /* A(s) = exp(s) */
} qb_loss;

typedef struct qb_expansion {
    qb_loss loss;
    double scale, intercept;
    /* For a row of real weight 1, the mean A' and the Hessian A'' are rounded to multiples of
     * these. They and the unit are powers of two, so a whole weight gives exactly the sums of as
     * many rows. */
    double mean_step, hessian_step;
    double unit; /* the real value of a fixed-point 1 */
} qb_expansion;

/* From each row's total and its pair of `targets`, writes minus its gradient and its Hessian. */
qb_status qb_gradients(const qb_expansion *expansion, int64_t num_rows, const int32_t *totals,
                       const int32_t *targets, int32_t num_threads, int32_t *gradients,
                       qb_error *error);

typedef struct qb_scaling {
    double scale, intercept;
    double loss;    /* without the ridge */
    double hessian; /* summed over the rows */
    double
        squares;   /* the sum of w mean (mean - 2 y): the squared error, less that of the targets */
    double errors; /* QB_LOGISTIC: the weight that the best cut of the totals gets wrong */
} qb_scaling;

/* From a score histogram of targets, finds the scale >= 0 and the intercept that minimise the loss
 * plus ridge * scale^2 / 2. The search starts from `guess` as the scale. */
qb_status qb_fit_scale(qb_loss loss, int32_t max_total, const int64_t *histogram, double unit,
                       double ridge, double guess, qb_scaling *scaling, qb_error *error);

/* ---- Proposing rules ------------------------------------------------------------------------- */

/* Wider bins, in which a rule's further conditions are sought. Column j has the bins starts[j] to
 * starts[j + 1] - 1: none if it is not searched, and otherwise the missing values' last. */
typedef struct qb_coarse_bins {
    int32_t num_columns;
    const int32_t *starts;      /* the last is below 65,536 */
    const uint8_t *first_codes; /* of each bin */
    const uint8_t *usual;       /* for each column, which of its bins holds the most rows */
} qb_coarse_bins;

/* Some rows' coarse bins, row by row. It points into `bins`, which must outlive it. */
typedef struct qb_sample qb_sample;

/* Row rows[k] stands for repeats[k] rows. The rows rise. */
qb_status qb_sample_create(const qb_bins *bins, const qb_coarse_bins *coarse, int32_t count,
                           const int64_t *rows, const int32_t *repeats, qb_sample **sample,
                           qb_error *error);
void qb_sample_free(qb_sample *sample);

/* How many pairs qb_parent_histograms writes for each output. */
int64_t qb_parent_histograms_size(const qb_coarse_bins *coarse, const qb_rules *parents);

/* Sums `pairs` (outputs x rows x 2) by coarse bin: over the whole sample, over each parent's rows,
 * and over the rows that fail just one of its conditions. */
qb_status qb_parent_histograms(const qb_sample *sample, const qb_rules *parents,
                               int32_t num_outputs, const int32_t *pairs, int32_t num_threads,
                               int64_t *histograms, qb_error *error);

/* What rules may be made of, and what each part costs in units of the loss. */
typedef struct qb_grammar {
    const qb_edges *edges;
    const int32_t *categories;  /* for each column, how many it has; 0 if it holds numbers */
    const int32_t *group_sizes; /* for each bin, how many categories share it */
    const uint8_t *fine; /* for each bin, whether the threshold below it is off the coarse grid */
    const int8_t *directions; /* 1 or -1 where the score may only rise or only fall with a column */
    const qb_condition *seen; /* for each column, the codes that a condition may hold for */
    double rule_penalty;
    double condition_penalty; /* for each after a rule's first */
    double fine_penalty;      /* for each threshold off the coarse grid */
    double set_penalty;       /* for each nat that it takes to name a set of a few categories */
    double nat;               /* the same, among many categories */
} qb_grammar;

/* Writes each rule's L0 penalty, and the sign that its weight must have, or 0 for either. */
qb_status qb_rule_penalties(const qb_grammar *grammar, const qb_rules *rules, double *penalties,
                            int8_t *signs, qb_error *error);

typedef struct qb_rule_search {
    const qb_grammar *grammar;
    int32_t num_outputs;
    double unit, ridge;
    const int64_t *histograms; /* outputs x bins x 2, of gradients */
    qb_rules members;          /* the rules now in the model */
    const double *weights;     /* outputs x members */
    const qb_coarse_bins *coarse;
    qb_rules parents;                 /* the rules to extend and alter, as wide as the members */
    const double *parent_weights;     /* outputs x parents; 0 for one that is no member */
    const int64_t *parent_histograms; /* from qb_parent_histograms */
    int32_t num_stumps, num_extensions, num_alterations; /* the most to write of each */
} qb_rule_search;

/* Writes the most promising rules of one condition, the best extensions of the parents, and the
 * best alterations of members. `found` needs room for the sum of the three counts. */
qb_status qb_propose_rules(const qb_rule_search *search, int32_t num_threads, qb_condition *found,
                           int32_t *num_found, qb_error *error);

/* ---- Selecting learners ---------------------------------------------------------------------- */

/* Candidates, of which the first are the members of the ensemble that the loss was expanded at. */
typedef struct qb_pool {
    int32_t num_outputs, n;
    const int64_t *grams, *gradients; /* what qb_gram gives for each output */
    double unit;                      /* the real value of a fixed-point 1 */
    int32_t num_members;
    const double *weights; /* outputs x members */
    double ridge;
    double damping;          /* a ridge on the change in each weight, which keeps a step short */
    const double *penalties; /* each learner's L0 penalty */
    const int8_t *signs;     /* the sign that each learner's weights must have, or 0 */
} qb_pool;

/* Flags the learners that vote neither as a constant nor as an earlier one does. It reads only the
 * pool's Gram matrices. */
qb_status qb_distinct_learners(const qb_pool *pool, uint8_t *distinct, qb_error *error);

/* A support of at most `budget` learners, on the second-order model of the loss. Its value is the
 * model's minimum over their weights, plus their penalties. Unlike other handles, it changes. */
typedef struct qb_selection qb_selection;

/* Starts from the members: drops those that do not pay, and adds learners greedily. */
qb_status qb_selection_create(const qb_pool *pool, int32_t budget, qb_selection **selection,
                              qb_error *error);
void qb_selection_free(qb_selection *selection);

/* Writes a QUBO of size x size, for a size up to `window`. Each bit is an exchange of a learner for
 * another, and the energy of any one or two is exactly their change in the support's value. The
 * size is 0 if no one or two exchanges would lower it. */
qb_status qb_selection_qubo(qb_selection *selection, int32_t window, double *matrix, int32_t *size,
                            qb_error *error);

/* Makes those of the chosen exchanges that do lower the value, and writes by how much. */
qb_status qb_selection_apply(qb_selection *selection, const int8_t *chosen, double *gain,
                             qb_error *error);

/* Writes the support, rising, and its best weights (size x outputs). Returns its size. */
int32_t qb_selection_support(const qb_selection *selection, int32_t *learners, double *weights);

/* The model is the sum over outputs of w' hessian w / 2 - target' w. This writes its part for some
 * of the learners: hessians (outputs x count x count) and targets (outputs x count). */
qb_status qb_selection_model(const qb_selection *selection, int32_t count, const int32_t *learners,
                             double *hessians, double *targets, qb_error *error);

/* ---- Prediction ------------------------------------------------------------------------------ */

/* Test k holds for a missing value if missing[k]. It holds for another in bounds[k][0] < value <=
 * bounds[k][1] or, if it has a set, for a value that is the index of a non-zero byte in it. Tests
 * of one column should be adjacent. */
typedef struct qb_tests {
    int32_t count;
    const int32_t *columns;
    const double *bounds;
    const uint8_t *missing;
    const int64_t *set_starts; /* count + 1 */
    const uint8_t *sets;
} qb_tests;

/* Rule r adds its points to a row that passes the tests listed from starts[r] to starts[r + 1]. */
typedef struct qb_scorecard {
    qb_tests tests;
    int32_t num_rules, num_outputs;
    const int32_t *starts, *listed;
    const int32_t *points; /* rules x outputs */
} qb_scorecard;

/* Writes totals, rows x outputs. */
qb_status qb_predict(const qb_table *table, const qb_scorecard *scorecard, int32_t num_threads,
                     int32_t *totals, qb_error *error);

/* Compressed sparse rows. Row i stores entries starts[i] to starts[i + 1] - 1, in any order, and
 * those of one column add up. */
typedef struct qb_sparse_rows {
    int64_t num_rows;
    int32_t num_columns;
    const int64_t *starts;
    const int32_t *columns;
    const void *values;
    qb_dtype dtype;
    int64_t stride; /* bytes from one value to the next */
} qb_sparse_rows;

/* As qb_predict, for a table of the num_picked columns that `picked` lists, rising. */
qb_status qb_predict_rows(const qb_sparse_rows *rows, int32_t num_picked, const int32_t *picked,
                          const qb_scorecard *scorecard, int32_t num_threads, int32_t *totals,
                          qb_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
