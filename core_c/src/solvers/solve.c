/* Runs one solver on one problem. */
#include "kernels/kernels.h"

bool qb_should_stop(qb_search *search) {
    double now = qb_now();
    if (now >= search->deadline)
        atomic_store(&search->timed_out, true);
    return qb_interrupted(search->watch, now) || now >= search->deadline ||
           atomic_load(&search->on_target) ||
           (search->caller && atomic_load(&search->caller->on_target));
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

static bool score_reads(qb_search *search, int64_t first, int64_t count, double *energies) {
    const qb_problem *problem = search->problem;
    int8_t *states = qb_state_of(search, first);
    int64_t size = count * problem->n;
    if (problem->vartype == QB_SPIN)
        for (int64_t k = 0; k < size; k++)
            states[k] = (int8_t)(2 * states[k] - 1);
    return search->kernels->energies(problem, count, states, energies);
}

static bool any_at_target(double target, int64_t count, const double *energies) {
    for (int64_t k = 0; k < count; k++)
        if (qb_reaches(energies[k], target))
            return true;
    return false;
}

bool qb_at_target(qb_search *search, int64_t first, int64_t count, double target) {
    double energies[QB_WORD];
    return score_reads(search, first, count, energies) && any_at_target(target, count, energies);
}

qb_status qb_finish_reads(qb_search *search, int64_t first, int64_t count, qb_error *error) {
    if (!score_reads(search, first, count, search->energies + first))
        return QB_OUT_OF_MEMORY(error);
    if (any_at_target(search->options->target_energy, count, search->energies + first))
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
        if (search->options->restart_counts)
            search->options->restart_counts[count] = search->options->restart_counts[read];
        search->energies[count++] = search->energies[read];
    }
    return count;
}

qb_status qb_run_search(qb_search *search, qb_error *error) {
    const qb_problem *problem = search->problem;
    const qb_options *options = search->options;
    const qb_method_entry *method = qb_method_of(options->method);
    qb_outcome *outcome = search->outcome;
    search->deadline = qb_now() + options->time_limit;
    *outcome = (qb_outcome){.proven = !problem->n};
    QB_TRY(qb_dispatch(&search->kernels, error));
    if (options->betas && options->num_steps) {
        outcome->beta_range[0] = options->betas[0];
        outcome->beta_range[1] = options->betas[options->num_steps - 1];
    }
    if (options->restart_counts)
        memset(options->restart_counts, 0, options->num_reads * sizeof(int64_t));
    for (int32_t read = 0; read < options->num_reads; read++)
        search->energies[read] = problem->n || (read && method->distinct) ? NAN : problem->offset;
    qb_status status = QB_OK;
    if (problem->n)
        status = method->run(search, error);
    else
        outcome->log_partition = -(options->beta < 0 ? 1 : options->beta) * problem->offset;
    outcome->num_reads = gather_reads(search);
    outcome->timed_out = atomic_load(&search->timed_out) && !outcome->proven;
    if (qb_interrupted(search->watch, qb_now()))
        return QB_FAIL(error, QB_INTERRUPTED, "interrupted");
    return status;
}

qb_status qb_solve(const qb_problem *problem, const qb_options *given, int8_t *states,
                   double *energies, qb_outcome *outcome, qb_error *error) {
    QB_REQUIRE(problem && (states || !problem->n) && energies && outcome,
               "a required pointer is NULL");
    qb_options options;
    QB_TRY(qb_read_options(given, &options, error));
    QB_TRY(qb_check_states(problem->vartype, problem->n, options.num_initial_states,
                           options.initial_states, "initial state", error));
    qb_watch watch;
    qb_watch_start(&watch, &options);
    qb_outcome whole;
    qb_search search = {.problem = problem,
                        .options = &options,
                        .watch = &watch,
                        .outcome = &whole,
                        .states = states,
                        .energies = energies};
    qb_status status = qb_run_search(&search, error);
    memcpy(outcome, &whole, qb_outcome_size(given));
    return status;
}
