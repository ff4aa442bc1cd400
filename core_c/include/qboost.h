/* libqboost: QUBO and Ising arithmetic, solvers, and the kernels that train QBoost.
 *
 * Every fallible function returns a status and, if `error` is not NULL, explains a failure there.
 * The library has no global state, and joins its threads before it returns. Handles are immutable,
 * so threads may share them. Arrays are row-major. No result depends on the number of threads or on
 * the instruction set, unless a time limit or a target energy ends the search.
 */
#ifndef QBOOST_H
#define QBOOST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Errors and the instruction set ---------------------------------------------------------- */

typedef enum qb_status {
    QB_OK = 0,
    QB_INVALID = 1,    /* an argument is wrong */
    QB_NO_MEMORY = 2,  /* an allocation failed */
    QB_TOO_LARGE = 3,  /* the input is past a stated limit */
    QB_INTERRUPTED = 4 /* the caller's poll function asked to stop */
} qb_status;

typedef struct qb_error {
    char message[256];
} qb_error;

const char *qb_version(void);

/* Names the vector path in use: "baseline" (SSE2, or NEON on Arm), "avx2" or "avx512". It is the
 * best that the processor has, unless the environment variable QBOOST_ISA names another. */
qb_status qb_isa(const char **name, qb_error *error);

/* The index-th path that this processor can run, slowest first; NULL past the last. */
const char *qb_isa_available(int32_t index);

/* ---- Problems --------------------------------------------------------------------------------
 * E(v) = offset + sum_i linear_i v_i + sum_{i<j} coupling_ij v_i v_j. Each pair counts once. */

#define QB_MAX_VARIABLES 100000000

typedef enum qb_vartype {
    QB_BINARY = 0, /* v in {0, 1} */
    QB_SPIN = 1    /* v in {-1, +1} */
} qb_vartype;

typedef struct qb_problem qb_problem;

/* From an n x n matrix: the diagonal is linear, and coupling_ij = matrix_ij + matrix_ji. */
qb_status qb_problem_from_dense(qb_vartype vartype, int32_t n, const double *matrix, double offset,
                                qb_problem **problem, qb_error *error);

/* From terms in any order. Repeated pairs add up, and a term (i, i) is linear. `linear` may be
 * NULL. */
qb_status qb_problem_from_terms(qb_vartype vartype, int32_t n, const double *linear,
                                int64_t num_terms, const int32_t *rows, const int32_t *columns,
                                const double *values, double offset, qb_problem **problem,
                                qb_error *error);

/* The same energies over the other kind of variable, through s = 2x - 1. */
qb_status qb_problem_convert(const qb_problem *problem, qb_vartype vartype, qb_problem **converted,
                             qb_error *error);

void qb_problem_free(qb_problem *problem);

qb_vartype qb_problem_vartype(const qb_problem *problem);
int32_t qb_problem_num_variables(const qb_problem *problem);
int64_t qb_problem_num_couplings(const qb_problem *problem);
double qb_problem_offset(const qb_problem *problem);

/* Copies out the linear biases, and the non-zero couplings sorted with row < column. */
void qb_problem_terms(const qb_problem *problem, double *linear, int32_t *rows, int32_t *columns,
                      double *values);

qb_status qb_problem_energies(const qb_problem *problem, int64_t num_states, const int8_t *states,
                              double *energies, qb_error *error);

/* ---- Solvers --------------------------------------------------------------------------------- */

#define QB_MAX_BRANCH_VARIABLES 64
#define QB_MAX_SLICES 4096

typedef enum qb_method {
    QB_TABU = 0,          /* multistart tabu search */
    QB_ANNEAL = 1,        /* simulated annealing */
    QB_PATH_INTEGRAL = 2, /* quantum annealing, simulated by path-integral Monte Carlo */
    QB_TREE_LOWEST = 3,   /* the num_reads lowest states, by dynamic programming */
    QB_TREE_SAMPLE = 4,   /* exact Boltzmann samples, by dynamic programming */
    QB_BRANCH = 5,        /* one ground state, by branch and bound */
    QB_EXACT = 6          /* one ground state, by whichever of the exact methods suits */
} qb_method;

/* Start from qb_options_defaults. A field is ignored by the methods that it does not name. */
typedef struct qb_options {
    size_t size; /* sizeof(qb_options), to catch a header that does not match the library */
    qb_method method;
    int32_t num_reads;    /* independent runs; default 1 */
    int32_t num_threads;  /* default 1 */
    uint64_t seed;        /* read r draws from the stream (seed, r) */
    double time_limit;    /* seconds for the whole call; default infinity */
    double target_energy; /* stop once a read is this low, offset included; default -infinity */

    int32_t num_initial_states;   /* the first reads start from these, and the others at random */
    const int8_t *initial_states; /* num_initial_states x n */

    /* Called on the calling thread about 20 times a second; non-zero interrupts the call. */
    int (*poll)(void *context);
    void *poll_context;

    /* Tabu search. A negative value, the default, is chosen from the problem. */
    int32_t tenure;       /* moves for which a flipped variable stays fixed */
    int64_t num_restarts; /* perturbations of the best state in each read */
    int64_t patience;     /* moves without a gain before a restart */
    double read_timeout;  /* seconds for each read; default infinity */

    /* Both annealers. Without `betas`, the schedule is fitted to the problem and ends in a descent.
     * With them, step k samples exp(-betas[k] H + fields[k] sum_i X_i), and nothing follows. */
    int64_t num_steps;       /* default 1000 */
    int64_t sweeps_per_step; /* default 1 */
    const double *betas;     /* num_steps inverse temperatures, or NULL */
    const double *fields;    /* path integral: num_steps of beta times the transverse field */
    int32_t heat_bath;       /* simulated annealing: Gibbs updates rather than Metropolis */
    int32_t num_slices;      /* path integral: Trotter slices; 0, the default, chooses */
    double transverse_field; /* path integral without `fields`: where it starts; negative chooses */

    /* Path integral without `betas`, and QB_TREE_SAMPLE. Negative, the default, is chosen from the
     * problem by the first and is 1 for the second. */
    double beta;

    /* Dynamic programming. */
    const int32_t *elimination_order; /* n variables, or NULL to search for an order */
    double max_memory;                /* bytes; default 4 GiB */
    double *marginals;                /* QB_TREE_SAMPLE, if not NULL: gets P(v_i = 1), and then
                                         P(v_i = 1 and v_j = 1) in the order of qb_problem_terms */

    /* Branch and bound: gives up, unproven, after about this many nodes; default infinity. */
    double max_nodes;
} qb_options;

void qb_options_defaults(qb_options *options, qb_method method);

typedef struct qb_outcome {
    int32_t num_reads; /* rows written: fewer than asked for if the search ended early */
    int32_t timed_out; /* the time limit ended the search */
    int32_t proven;    /* the first row is proven to be a ground state */
    int32_t width;     /* dynamic programming: of the elimination order */
    int32_t num_slices;
    double beta_range[2];    /* annealers: the first and last of the schedule */
    double transverse_field; /* path integral: the first of a fitted schedule */
    double log_partition;    /* QB_TREE_SAMPLE: log Z, offset included */
    double num_nodes;        /* branch and bound */
} qb_outcome;

/* Writes up to num_reads states (n values each) and their double-precision energies. */
qb_status qb_solve(const qb_problem *problem, const qb_options *options, int8_t *states,
                   double *energies, qb_outcome *outcome, qb_error *error);

/* QUBOs of one size: problem k is x' M_k x + linear_k' x over x in {0, 1}^n. */
typedef struct qb_batch {
    int64_t count;
    int32_t n;
    int32_t shared;               /* non-zero: one matrix serves every problem */
    const double *matrices;       /* count x n x n, or n x n if shared */
    const double *linear;         /* count x n, or NULL */
    const int8_t *initial_states; /* count x n, or NULL: where each problem's first read starts */
} qb_batch;

/* Writes the best state of each problem (count x n) and its energy. Threads share out the
 * problems. The time limit and the target apply to each problem. */
qb_status qb_solve_batch(const qb_batch *batch, const qb_options *options, int8_t *states,
                         double *energies, qb_error *error);

/* ---- Tables and bins ------------------------------------------------------------------------- */

typedef enum qb_dtype {
    QB_FLOAT64 = 0,
    QB_FLOAT32 = 1,
    QB_INT64 = 2,
    QB_INT32 = 3,
    QB_INT16 = 4,
    QB_INT8 = 5,
    QB_UINT8 = 6
} qb_dtype;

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

/* ---- Binary sparse coding --------------------------------------------------------------------
 * The code a of a signal x minimises |x - sum_i a_i atom_i|^2 / 2 + penalty * sum_i a_i over bits.
 */

#define QB_MAX_ATOMS 8192

/* Atoms and their Gram matrix, in single precision. */
typedef struct qb_atoms qb_atoms;

/* From `count` atoms of `width` values each, at any norm. */
qb_status qb_atoms_create(int32_t count, int32_t width, const double *values, qb_atoms **atoms,
                          qb_error *error);
void qb_atoms_free(qb_atoms *atoms);

typedef struct qb_signals {
    int64_t count;
    qb_dtype dtype;     /* QB_FLOAT64 or QB_FLOAT32 */
    const void *values; /* count x width */
    double penalty;     /* at least 0 */
    double effort;      /* multiplies the length of each search; 1 is usual */
} qb_signals;

/* Writes codes (signals x atoms) that a tabu search finds by adding, dropping and swapping atoms.
 * A code depends on its own signal alone. Of the options, it reads seed, num_threads and poll. */
qb_status qb_encode(const qb_atoms *atoms, const qb_signals *signals, const qb_options *options,
                    int8_t *codes, qb_error *error);

/* ---- Detection -------------------------------------------------------------------------------
 * An image is resampled and cut into square tiles. Each tile has eight channels, all relative to
 * the contrast around it: brightness, gradient magnitude, and six gradient orientations. */

#define QB_CHANNELS 8
#define QB_MAX_PIXELS 400000000 /* in an image, also after resampling */
#define QB_MAX_TILES 1024       /* in a window */
#define QB_MAX_CELLS 4
#define QB_BINS 16

typedef struct qb_image {
    int32_t height, width;
    const float *pixels; /* from 0 to 255. The edges continue outward for ever */
} qb_image;

/* A grid of tiles, whose corner is at (top, left) in the image. */
typedef struct qb_view {
    double top, left;
    double scale; /* pixels of the image for each resampled pixel */
    int32_t tile; /* its side, in resampled pixels: 2 to 8 */
    int32_t rows, columns;
} qb_view;

/* Writes channels, QB_CHANNELS x rows x columns. */
qb_status qb_channels(const qb_image *image, const qb_view *view, uint8_t *channels,
                      qb_error *error);

/* A weak learner. A rectangle of the window is cut into rows x columns cells, each of height x
 * width tiles. The weighted sum of their channels falls in the bin (sum - low) / step. */
typedef struct qb_rectangle {
    int32_t top, left, height, width, rows, columns;
    int32_t weights[QB_MAX_CELLS * QB_CHANNELS]; /* cells x channels, from -127 to 127 */
    int32_t low, step;
    int32_t votes[QB_BINS];
} qb_rectangle;

/* The integral images of training windows. */
typedef struct qb_windows qb_windows;

/* From channels, count x QB_CHANNELS x rows x columns. */
qb_status qb_windows_create(int64_t count, int32_t rows, int32_t columns, const uint8_t *channels,
                            qb_windows **windows, qb_error *error);
void qb_windows_free(qb_windows *windows);

/* Fits rectangles to windows whose `masses` are signed by their class. It sets `low` and `step`,
 * and gives Fisher's discriminant to any whose weights are all zero. It writes each one's shares of
 * the masses by bin to histograms (count x QB_BINS x 2: positive, negative). */
qb_status qb_fit_rectangles(const qb_windows *windows, const float *masses, int32_t count,
                            qb_rectangle *rectangles, int32_t num_threads, float *histograms,
                            qb_error *error);

/* Writes the bin of each window, count x windows. */
qb_status qb_bin_rectangles(const qb_windows *windows, int32_t count,
                            const qb_rectangle *rectangles, int32_t num_threads, uint8_t *bins,
                            qb_error *error);

/* A window passes if its votes add up to the threshold, and scores scale * (total - threshold). */
typedef struct qb_stage {
    int32_t count; /* of rectangles, which follow those of the stage before */
    int32_t threshold;
    float scale;
} qb_stage;

typedef struct qb_cascade {
    int32_t rows, columns; /* of the window, in tiles */
    int32_t num_stages;
    const qb_stage *stages;
    const qb_rectangle *rectangles;
} qb_cascade;

typedef struct qb_box {
    double top, left, height, width, score;
} qb_box;

typedef struct qb_scan {
    int32_t num_views;
    const qb_view *views; /* the levels of a pyramid; a window moves a tile at a time */
    double threshold;     /* the least score, summed over the stages */
    double overlap; /* a box goes if a better one shares more than this of the smaller's area */
} qb_scan;

/* Finds the windows that pass every stage, best first. Free them with qb_boxes_free. Of the
 * options, it reads num_threads and poll. */
qb_status qb_detect(const qb_cascade *cascade, const qb_image *image, const qb_scan *scan,
                    const qb_options *options, qb_box **boxes, int64_t *count, qb_error *error);
void qb_boxes_free(qb_box *boxes);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
