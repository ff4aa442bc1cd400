/* Runs one solver on one problem. */
#include "kernels/kernels.h"

bool qb_should_stop(qb_search *search) {
    double now = qb_now();
    if (now >= search->deadline)
        atomic_store(&search->timed_out, true);
    return qb_interrupted(search->watch, now) || now >= search->deadline ||
           atomic_load(&search->on_target);
}

qb_random qb_begin_read(const qb_search *search, int64_t read, int8_t *bits) {
    const qb_options *options = search->options;
    int32_t n = search->problem->n;
    qb_random random = qb_stream(options->seed, (uint64_t)read);
    if (read < options->num_initial_states) {
        for (int32_t i = 0; i < n; i++)
            bits[i] = options->initial_states[read * n + i] > 0;
        return random;
    }
    for (int32_t first = 0; first < n; first += 64) {
        uint64_t word = qb_random_bits(&random);
        for (int32_t i = first; i < QB_MIN(n, first + 64); i++, word >>= 1)
            bits[i] = word & 1;
    }
    return random;
}

qb_status qb_finish_reads(qb_search *search, int64_t first, int64_t count, qb_error *error) {
    const qb_problem *problem = search->problem;
    int8_t *states = qb_state_of(search, first);
    int64_t size = count * problem->n;
    if (problem->vartype == QB_SPIN)
        for (int64_t k = 0; k < size; k++)
            states[k] = (int8_t)(2 * states[k] - 1);
    if (!search->kernels->energies(problem, count, states, search->energies + first))
        return QB_OUT_OF_MEMORY(error);
    for (int64_t read = first; read < first + count; read++)
        if (search->energies[read] <= search->options->target_energy)
            atomic_store(&search->on_target, true);
    return QB_OK;
}

/* Closes the gaps left by reads that never started. */
static int32_t gather_reads(qb_search *search) {
    int32_t count = 0;
    for (int32_t read = 0; read < search->options->num_reads; read++) {
        if (isnan(search->energies[read]))
            continue;
        if (read != count && search->problem->n)
            memcpy(qb_state_of(search, count), qb_state_of(search, read), search->problem->n);
        search->energies[count++] = search->energies[read];
    }
    return count;
}

qb_status qb_run_search(const qb_problem *problem, const qb_options *options, qb_watch *watch,
                        int8_t *states, double *energies, qb_outcome *outcome, qb_error *error) {
    qb_search search = {.problem = problem,
                        .options = options,
                        .watch = watch,
                        .deadline = qb_now() + options->time_limit,
                        .states = states,
                        .energies = energies};
    QB_TRY(qb_dispatch(&search.kernels, error));
    for (int32_t read = 0; read < options->num_reads; read++)
        energies[read] = problem->n ? NAN : problem->offset;
    if (problem->n)
        QB_TRY(search.kernels->tabu(&search, error));
    if (qb_interrupted(watch, qb_now()))
        return QB_FAIL(error, QB_INTERRUPTED, "interrupted");
    *outcome = (qb_outcome){gather_reads(&search), atomic_load(&search.timed_out),
                            search.proven || !problem->n};
    return QB_OK;
}

qb_status qb_solve(const qb_problem *problem, const qb_options *options, int8_t *states,
                   double *energies, qb_outcome *outcome, qb_error *error) {
    QB_REQUIRE(problem && (states || !problem->n) && energies && outcome,
               "a required pointer is NULL");
    QB_TRY(qb_check_options(options, error));
    QB_TRY(qb_check_states(problem->vartype, problem->n, options->num_initial_states,
                           options->initial_states, "initial state", error));
    qb_watch watch;
    qb_watch_start(&watch, options);
    return qb_run_search(problem, options, &watch, states, energies, outcome, error);
}
