/* Fuzzed calls of the solvers. */
#ifndef FUZZ_SOLVERS_H
#define FUZZ_SOLVERS_H

#include "fuzz_input.h"
#include "qboost.h"

static void fuzz_solvers(void) {
    int n = up_to(24), terms = up_to(60), spin = up_to(1), steps = up_to(12), count = up_to(3);
    FILLED(int32_t, ends, 2 * terms, integer(n ? n - 1 : 0));
    FILLED(double, values, terms, real());
    FILLED(double, schedule, 2 * steps, fabs(real()));
    FILLED(int32_t, order, n, up_to(30) ? k : integer(n));
    qb_options o;
    qb_options_defaults(&o, (qb_method)up_to(8));
    o.num_reads = up_to(40), o.num_threads = threads(), o.seed = (uint64_t)next_byte();
    o.num_steps = steps, o.sweeps_per_step = 1 + up_to(2), o.heat_bath = up_to(1);
    o.betas = up_to(1) ? schedule : NULL, o.fields = up_to(3) ? NULL : schedule + steps;
    o.tenure = integer(30), o.num_restarts = up_to(3), o.patience = up_to(50) - 1;
    o.num_slices = up_to(1) ? 0 : up_to(70), o.beta = real(), o.transverse_field = real();
    o.max_memory = 1 << 20, o.max_nodes = 1000, o.elimination_order = up_to(1) ? order : NULL;
    o.effort = 1e-5 * up_to(40), o.read_target = up_to(3) ? -INFINITY : real();
    o.target_energy = up_to(3) ? -INFINITY : real(), o.num_initial_states = up_to(count);
    FILLED(int8_t, starts, count *n, up_to(99) ? (1 + spin) * up_to(1) - spin : next_byte());
    o.initial_states = starts, o.marginals = up_to(1) ? ARRAY(double, n + terms) : NULL;
    int8_t *states = ARRAY(int8_t, (o.num_reads + count) * n);
    double *energies = ARRAY(double, o.num_reads + count);
    qb_problem *problem, *converted;
    qb_outcome outcome;
    if (!qb_problem_from_terms(spin, n, NULL, terms, ends, ends + terms, values, real(), &problem,
                               NULL)) {
        qb_solve(problem, &o, states, energies, &outcome, NULL);
        qb_problem_energies(problem, count, starts, energies, NULL);
        if (!qb_problem_convert(problem, (qb_vartype)up_to(2), &converted, NULL))
            qb_problem_free(converted);
        qb_problem_free(problem);
    }
    n /= 3;
    FILLED(double, matrices, count * n * n, real());
    FILLED(double, linear, count *n, real());
    qb_batch batch = {count, n, count && up_to(1), matrices, linear, up_to(1) ? starts : NULL};
    o.marginals = NULL, o.elimination_order = NULL, o.num_initial_states = 0;
    qb_solve_batch(&batch, &o, states, energies, NULL);
}

#endif
