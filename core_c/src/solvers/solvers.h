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
} qb_search;

qb_status qb_check_options(const qb_options *options, qb_error *error);

/* qb_solve, for options that are already checked. */
qb_status qb_run_search(const qb_problem *problem, const qb_options *options, qb_watch *watch,
                        int8_t *states, double *energies, qb_outcome *outcome, qb_error *error);

/* True after an interrupt, the time limit, or a read that reached the target. Reads the clock. */
bool qb_should_stop(qb_search *search);

/* Writes the read's first state as bits, and returns its random stream. */
qb_random qb_begin_read(const qb_search *search, int64_t read, int8_t *bits);

static inline int8_t *qb_state_of(const qb_search *search, int64_t read) {
    return search->states + read * search->problem->n;
}

/* Whether any of these reads, whose rows hold bits, is at the target. The rows are spoilt. */
bool qb_at_target(qb_search *search, int64_t first, int64_t count);

/* Turns the bits in these reads' rows into values, scores them, and checks the target. */
qb_status qb_finish_reads(qb_search *search, int64_t first, int64_t count, qb_error *error);

qb_status qb_solve_by_tree(qb_search *search, qb_error *error);
qb_status qb_solve_by_branching(qb_search *search, qb_error *error);

#endif
