/* What every solver is given, and the services that they share. */
#ifndef QB_SOLVERS_H
#define QB_SOLVERS_H

#include "problems/problem.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

/* The annealers update this many reads, or slices, at once. */
#define QB_WORD 32

/* One call to a solver. It fills rows of `states` and `energies`, which start as NaN. */
typedef struct qb_search {
    const qb_problem *problem;
    const qb_options *options;
    const struct qb_kernels *kernels;
    qb_watch *watch;
    double deadline;
    atomic_bool timed_out;
    atomic_bool on_target;
    qb_outcome *outcome;
    int8_t *states;
    double *energies;

    /* A count of operations, weighted so that a unit takes roughly a nanosecond. */
    atomic_llong work;

    /* The rest is zero unless the automatic solver makes the call. */
    struct qb_search *caller; /* once that is on target, this search ends too */
    double max_work;          /* ends a tabu read; an exact method refuses what would take more */
    double reheat;            /* annealing skips this share of its fitted schedule */
    const struct qb_circuit *circuit; /* annealing runs one population of replicas on this */
    int32_t max_width; /* dynamic programming improves the initial state on a subgraph this wide */
} qb_search;

typedef struct qb_method_entry {
    qb_status (*run)(qb_search *search, qb_error *error);
    bool distinct; /* it never returns one state twice */
} qb_method_entry;

/* NULL for a number that names no method. */
const qb_method_entry *qb_method_of(qb_method method);

/* Checks options from the header of any release, and completes them with defaults. */
qb_status qb_read_options(const qb_options *given, qb_options *whole, qb_error *error);
qb_status qb_check_options(const qb_options *options, qb_error *error);

/* The size of qb_outcome in the header that these options came from; 0 if there is none. */
size_t qb_outcome_size(const qb_options *options);

/* qb_solve, for whole and checked options. It sets the kernels and the deadline itself. */
qb_status qb_run_search(qb_search *search, qb_error *error);

static inline void qb_add_work(qb_search *search, double work) {
    atomic_fetch_add(&search->work, (long long)fmin(work, 0x1p50));
}

static inline bool qb_reaches(double energy, double target) {
    /* A target that was worked out in another order may differ in its last bits. */
    return energy <= target + 1e-14 * fabs(energy);
}

/* True after an interrupt, the time limit, or a read that reached the target. Reads the clock. */
bool qb_should_stop(qb_search *search);

/* Writes the read's first state as bits, and returns its random stream. */
qb_random qb_begin_read(const qb_search *search, int64_t read, int8_t *bits);

static inline int8_t *qb_state_of(const qb_search *search, int64_t read) {
    return search->states + read * search->problem->n;
}

/* Whether any of these reads, whose rows hold bits, is at a target. The rows are spoilt. */
bool qb_at_target(qb_search *search, int64_t first, int64_t count, double target);

/* Turns the bits in these reads' rows into values, scores them, and checks the target. */
qb_status qb_finish_reads(qb_search *search, int64_t first, int64_t count, qb_error *error);

qb_status qb_solve_by_tree(qb_search *search, qb_error *error);
qb_status qb_solve_by_branching(qb_search *search, qb_error *error);
qb_status qb_optimise_subgraph(qb_search *search, qb_error *error);
qb_status qb_solve_automatically(qb_search *search, qb_error *error);

#endif
