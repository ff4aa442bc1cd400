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

/* Puts short decimals near quantiles of the sampled rows (rising), for up to max_bins bins a
 * column. Where categories[j] > 0, column j holds the integers 0 to categories[j], a bin each. */
qb_status qb_edges_find(const qb_table *table, int64_t num_sampled, const int64_t *sampled,
                        int32_t max_bins, const int32_t *categories, int32_t num_threads,
                        qb_edges **edges, qb_error *error);
void qb_edges_free(qb_edges *edges);

/* A table's codes, in at most a byte a cell. */
typedef struct qb_bins qb_bins;

qb_status qb_bins_create(const qb_table *table, const qb_edges *edges, int32_t num_threads,
                         qb_bins **bins, qb_error *error);
void qb_bins_free(qb_bins *bins);

/* ---- Sums over rows --------------------------------------------------------------------------
 * Rows carry pairs of fixed-point weights, so that sums are exact in any order. */

#define QB_MAX_WEIGHT 16777216
#define QB_MAX_VOTE 31

/* Sums `pairs` (rows x 2) by bin, into histogram (bins x 2). */
qb_status qb_histogram(const qb_bins *bins, const int32_t *pairs, int32_t num_threads,
                       int64_t *histogram, qb_error *error);

/* Learner i votes tables[i][code] on the code in columns[i]. */
typedef struct qb_learners {
    int32_t count;
    const int32_t *columns;
    const int8_t *tables; /* count x QB_CODES */
} qb_learners;

/* Writes votes, learners x rows. */
qb_status qb_cast_votes(const qb_bins *bins, const qb_learners *learners, int32_t num_threads,
                        int8_t *votes, qb_error *error);

typedef struct qb_votes {
    int32_t num_learners;
    int64_t num_rows;
    int32_t largest;      /* a bound on the size of a vote, at most QB_MAX_VOTE */
    const int8_t *values; /* learners x rows */
} qb_votes;

/* For pairs (g, h) with h >= 0, and the votes v with a constant 1 appended, writes sum(h v v') to
 * gram and sum(g v) to gradient. It is fastest when h times a vote has 15 significant bits. */
qb_status qb_gram(const qb_votes *votes, const int32_t *pairs, int32_t num_threads, int64_t *gram,
                  int64_t *gradient, qb_error *error);

/* Writes each row's total, sum_i points_i v_i. */
qb_status qb_totals(const qb_votes *votes, const int32_t *points, int32_t num_threads,
                    int32_t *totals, qb_error *error);

/* For each of num_models rows of points, sums `pairs` by the rows' totals, from -reach to reach,
 * into tallies (num_models x (2 reach + 1) x 2). */
qb_status qb_tally(const qb_votes *votes, int32_t num_models, const int32_t *points, int32_t reach,
                   const int32_t *pairs, int32_t num_threads, int64_t *tallies, qb_error *error);

/* ---- The logistic loss ----------------------------------------------------------------------- */

/* The log-odds of the positive class are intercept + scale * total. */
typedef struct qb_link {
    double scale;
    double intercept;
} qb_link;

/* From `masses` (rows x 2: positive, negative), writes the pairs (g, h): minus the loss's first
 * derivative, and its second. For a row of real weight 1, that is rounded to a multiple of `step`;
 * `unit` is the real value of a fixed-point 1. Both are powers of two, so that a whole-number
 * weight gives exactly the sums of repeated rows. */
qb_status qb_newton_pairs(int64_t num_rows, const int32_t *totals, const int32_t *masses,
                          qb_link link, double step, double unit, int32_t num_threads,
                          int32_t *pairs, qb_error *error);

/* For each tally of masses, finds the link that minimises
 * unit * loss + ridges[k] * scale^2 / 2 with scale >= 0, and writes that minimum. */
qb_status qb_fit_links(int32_t num_models, int32_t reach, const int64_t *tallies, double unit,
                       const double *ridges, qb_link *links, double *losses, qb_error *error);

/* Rival sets of points (count x n), and their tallies of masses from qb_tally. */
typedef struct qb_tallied {
    int32_t count, n;
    const int32_t *points;
    int32_t reach;
    const int64_t *tallies;
    double unit;
} qb_tallied;

typedef struct qb_linked {
    int32_t model;
    qb_link link;
    double loss;
    double squares; /* |scale * points|^2 */
    double errors;  /* the mass that the best cut of the totals gets wrong */
} qb_linked;

/* Finds the set and link of least loss + ridge * squares / 2 + penalty * learners. */
qb_status qb_best_link(const qb_tallied *models, double ridge, double penalty, qb_linked *best,
                       qb_error *error);

/* ---- Choosing learners ----------------------------------------------------------------------- */

/* In place of a count of categories: the first output may only rise, or only fall, with a column.
 */
#define QB_RISING -1
#define QB_FALLING -2

typedef struct qb_stump_search {
    const qb_edges *edges;
    const int32_t *categories; /* as in qb_edges_find; code 0 stands for all unlisted categories */
    int32_t num_outputs;
    const int64_t *histograms; /* outputs x bins x 2, of Newton pairs */
    double unit;               /* the real value of a fixed-point 1 */
    double ridge;
    qb_learners members;   /* the stumps now in the model */
    const double *weights; /* outputs x members: their log-odds for a vote of 1 */
} qb_stump_search;

/* Writes a better threshold for each member that has one, and up to `count` stumps that gain most
 * beside the members on their column. The arrays need room for count + members.count stumps. */
qb_status qb_propose_stumps(const qb_stump_search *search, int32_t count, int32_t num_threads,
                            int32_t *columns, int8_t *tables, int32_t *num_found, qb_error *error);

/* The sum over outputs of w' hessian w / 2 - target' w, for real weights w on a pool of learners.
 * Each Hessian is positive definite. */
typedef struct qb_quadratic {
    int32_t num_outputs;
    int32_t n;
    const double *hessians; /* outputs x n x n */
    const double *targets;  /* outputs x n */
    int32_t one_sided;      /* non-zero: a learner is of use only with a positive weight */
} qb_quadratic;

/* Starting from the first num_members learners, adds the one that gains most, given those before
 * it, until `budget` are chosen or a gain is below `penalty`.
 *
 * For a chosen learner, `rivals` gets -1, `worth` the cost of dropping it and `weights` (outputs x
 * n) its best weight. For any other, they get the chosen learner that it would best replace (or
 * itself, if it is better added), the gain of that move and its weight afterwards. */
qb_status qb_extend_support(const qb_quadratic *model, int32_t num_members, int32_t budget,
                            double penalty, int32_t *rivals, double *worth, double *weights,
                            qb_error *error);

/* For each support (count x n flags), drops the learner of least worth until `budget` are left and
 * each is worth `penalty`. Writes the best weights (count x outputs x n), and the minimum plus the
 * penalty for each learner. */
qb_status qb_refit_supports(const qb_quadratic *model, int32_t count, const uint8_t *supports,
                            int32_t budget, double penalty, double *weights, double *values,
                            qb_error *error);

/* What qb_gram gives for each output, on a pool of n learners. */
typedef struct qb_moments {
    int32_t num_outputs, n;
    const int64_t *grams, *gradients;
    double unit;       /* the real value of a fixed-point 1 */
    int32_t one_sided; /* as in qb_quadratic */
} qb_moments;

/* Flags the learners that vote neither as a constant nor as an earlier learner does. */
qb_status qb_distinct_learners(const qb_moments *moments, uint8_t *distinct, qb_error *error);

#define QB_MAX_CANDIDATES 5

/* A round of the default algorithm, from the vote that the moments were taken at. */
typedef struct qb_round {
    qb_moments moments;
    int32_t num_members;   /* the first learners of the pool */
    const int32_t *points; /* outputs x members */
    const qb_link *links;  /* one for each output */
    double ridge;
    double penalty; /* the least that a learner must gain */
    int32_t budget; /* of learners */
    int32_t window; /* the most variables in a QUBO */
    int32_t weight_bits;
    /* Writes a state for each problem, as qb_solve_batch does. Non-zero interrupts the call. */
    int (*solve)(void *context, const qb_batch *batch, int8_t *states);
    void *context;
} qb_round;

/* Has QUBOs pick learners and their points. Writes up to QB_MAX_CANDIDATES sets of points (outputs
 * x n each) to score on the true loss. */
qb_status qb_choose_points(const qb_round *round, int32_t *candidates, int32_t *count,
                           qb_error *error);

/* ---- Prediction ------------------------------------------------------------------------------ */

/* Step k adds its points to a row whose value in columns[k] is above thresholds[k]. A missing value
 * is above nothing. Steps on one column should be adjacent. */
typedef struct qb_steps {
    int32_t count;
    int32_t num_outputs;
    const int32_t *columns;
    const double *thresholds;
    const int32_t *points; /* count x outputs */
} qb_steps;

/* Writes totals, rows x outputs. */
qb_status qb_predict(const qb_table *table, const qb_steps *steps, int32_t num_threads,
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
                          const qb_steps *steps, int32_t num_threads, int32_t *totals,
                          qb_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
