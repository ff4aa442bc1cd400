/* Runs one solver on many QUBOs of one size. */
#include "solvers/solvers.h"

typedef struct job {
    const qb_batch *batch;
    const qb_options *options;
    qb_problem *shared;
    qb_watch watch;
    int8_t *states;
    double *energies;
} job;

static qb_status solve_one(job *job, int64_t index, const qb_problem *base, qb_error *error) {
    const qb_batch *batch = job->batch;
    int32_t n = batch->n;
    qb_options options = *job->options;
    qb_random random = qb_stream(options.seed, (uint64_t)index);
    options.seed = qb_random_bits(&random);
    options.num_threads = (int32_t)QB_MAX(1, options.num_threads / batch->count);
    options.marginals = NULL;
    options.restart_counts = NULL;
    options.on_improvement = NULL;
    options.num_initial_states = batch->initial_states != NULL;
    options.initial_states = batch->initial_states ? batch->initial_states + index * n : NULL;

    QB_SCRATCH(scratch);
    qb_problem problem = *base;
    problem.linear = QB_NEW(&scratch, double, n);
    int8_t *states = QB_NEW(&scratch, int8_t, (int64_t)options.num_reads *n);
    double *energies = QB_NEW(&scratch, double, options.num_reads);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < n; i++) {
        problem.linear[i] = base->linear[i] + (batch->linear ? batch->linear[index * n + i] : 0);
        QB_REQUIRE(isfinite(problem.linear[i]), "the bias of variable %d is %g; it must be finite",
                   i, problem.linear[i]);
    }

    qb_outcome outcome;
    qb_search search = {.problem = &problem,
                        .options = &options,
                        .watch = &job->watch,
                        .outcome = &outcome,
                        .states = states,
                        .energies = energies};
    QB_TRY(qb_run_search(&search, error));
    int64_t best = 0;
    for (int32_t read = 1; read < outcome.num_reads; read++)
        if (energies[read] < energies[best])
            best = read;
    if (n)
        memcpy(job->states + index * n, states + best * n, n);
    job->energies[index] = energies[best];
    return QB_OK;
}

static qb_status batch_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)worker;
    job *job = context;
    int32_t n = job->batch->n;
    qb_problem *own = NULL;
    qb_error cause;
    qb_status status = QB_OK;
    if (!job->shared)
        status = qb_problem_from_dense(QB_BINARY, n, job->batch->matrices + index * n * n, 0, &own,
                                       &cause);
    if (status == QB_OK)
        status = solve_one(job, index, own ? own : job->shared, &cause);
    qb_problem_free(own);
    if (status != QB_OK)
        qb_explain(error, "problem %lld: %s", (long long)index, cause.message);
    return status;
}

qb_status qb_solve_batch(const qb_batch *batch, const qb_options *given, int8_t *states,
                         double *energies, qb_error *error) {
    QB_REQUIRE(batch && batch->count >= 0 && batch->n >= 0, "the batch has a negative size");
    QB_REQUIRE(!batch->count || (energies && (!batch->n || (batch->matrices && states))),
               "a required pointer is NULL");
    qb_options options;
    QB_TRY(qb_read_options(given, &options, error));
    if (batch->initial_states)
        QB_TRY(qb_check_states(QB_BINARY, batch->n, batch->count, batch->initial_states,
                               "initial state", error));
    job job = {.batch = batch, .options = &options, .states = states, .energies = energies};
    qb_watch_start(&job.watch, &options);
    if (batch->shared)
        QB_TRY(qb_problem_from_dense(QB_BINARY, batch->n, batch->matrices, 0, &job.shared, error));
    double work = 10.0 * (double)batch->count * batch->n * batch->n * options.num_reads;
    int threads = qb_threads_for(options.num_threads, batch->count, work);
    qb_status status = qb_parallel(threads, batch->count, batch_task, &job, &job.watch, error);
    qb_problem_free(job.shared);
    return status;
}
