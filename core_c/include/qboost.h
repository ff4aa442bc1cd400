/* libqboost: QUBO and Ising arithmetic, solvers, and binary sparse coding.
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
    QB_EXACT = 6,         /* one ground state, by whichever of the exact methods suits */
    QB_AUTO = 7           /* one state, the lowest that presolve and a mix of methods can find */
} qb_method;

/* Start from qb_options_defaults. A field is ignored by the methods that it does not name. New
 * fields go at the end, and a program built with an older header gets their defaults. */
typedef struct qb_options {
    size_t size; /* sizeof(qb_options) in the caller's header */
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

    /* QB_AUTO: the work to spend, counted in operations and so the same on every run. One unit
     * takes roughly a second of one core. Negative, the default, sets no limit if there is a time
     * limit, and is otherwise a short effort that follows the size of the problem. */
    double effort;

    /* QB_AUTO: called on the calling thread with each state that is lower than all before it.
     * Non-zero ends the search, which still succeeds. qb_solve_batch does not call it. */
    int (*on_improvement)(void *context, const int8_t *state, double energy);
    void *improvement_context;

    /* Tabu search. */
    double read_target;      /* ends a read that is this low, but no other; default -infinity */
    int64_t *restart_counts; /* if not NULL, gets the number of restarts behind each row */
} qb_options;

/* Sets the first `size` bytes of the options to their defaults. */
void qb_options_init(qb_options *options, size_t size, qb_method method);

/* The function serves programs built with version 0.2, and knows the fields up to max_nodes. */
void qb_options_defaults(qb_options *options, qb_method method);
#define qb_options_defaults(options, method) qb_options_init(options, sizeof(qb_options), method)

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

    /* These are written only if the options have `effort`, so an older program needs no room. */
    double effort;         /* QB_AUTO: the work spent */
    int32_t num_presolved; /* QB_AUTO: variables that presolve settled or removed */
} qb_outcome;

/* Writes up to num_reads states (n values each) and their double-precision energies. After
 * QB_INTERRUPTED, the outcome still counts the rows that hold the states reached so far. */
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

/* ---- Binary sparse coding --------------------------------------------------------------------
 * The code a of a signal x minimises |x - sum_i a_i atom_i|^2 / 2 + penalty * sum_i a_i over bits.
 */

typedef enum qb_dtype {
    QB_FLOAT64 = 0,
    QB_FLOAT32 = 1,
    QB_INT64 = 2,
    QB_INT32 = 3,
    QB_INT16 = 4,
    QB_INT8 = 5,
    QB_UINT8 = 6
} qb_dtype;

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

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
