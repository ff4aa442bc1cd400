/* Runs the other methods, and tasks, on behalf of the automatic solver. */
#include "automatic/automatic.h"

static const double WORK_A_CALL = 2000, WORK_A_NODE = 10, MOST_TABLE_BYTES = 0x1p30;

qb_status qb_run_request(qb_worker *worker, const qb_problem *problem, qb_request request,
                         const qb_population *reads) {
    qb_search *caller = worker->search;
    qb_options options;
    qb_options_defaults(&options, request.method);
    options.num_reads = reads->size;
    options.num_threads = request.threaded ? caller->options->num_threads : 1;
    options.seed = qb_random_bits(&worker->random);
    options.time_limit = fmax(0, caller->deadline - qb_now());
    options.target_energy = request.targeted ? worker->target : -INFINITY;
    options.num_initial_states = request.warm ? reads->size : 0;
    options.initial_states = reads->states;
    options.num_restarts = INT64_MAX;
    options.patience = 4 * (int64_t)problem->n;
    options.num_steps = request.num_sweeps;
    options.max_memory = fmin(caller->options->max_memory, MOST_TABLE_BYTES);
    options.max_nodes = request.max_work / WORK_A_NODE;
    qb_outcome outcome;
    qb_search search = {.problem = problem,
                        .options = &options,
                        .watch = caller->watch,
                        .outcome = &outcome,
                        .states = reads->states,
                        .energies = reads->energies,
                        .caller = caller,
                        .max_work = request.max_work,
                        .reheat = request.reheat,
                        .circuit = request.circuit,
                        .max_width = request.max_width};
    qb_status status = qb_run_search(&search, worker->error);
    worker->work += (double)search.work + WORK_A_CALL;
    for (int32_t k = outcome.num_reads; k < reads->size; k++)
        reads->energies[k] = INFINITY;
    if (request.proven)
        *request.proven = outcome.proven && outcome.num_reads;
    if (atomic_load(&search.on_target))
        atomic_store(&caller->on_target, true);
    /* The caller sees an interrupt at its next look at the clock. */
    return status == QB_INTERRUPTED || status == QB_TOO_LARGE ? QB_OK : status;
}

typedef struct jobs {
    const qb_worker *main;
    qb_job *job;
    void *context;
    uint64_t seed;
    atomic_llong work;
} jobs;

static qb_status job_task(void *context, int64_t index, int thread, qb_error *error) {
    (void)thread;
    jobs *all = context;
    if (index && qb_should_stop(all->main->search))
        return QB_OK;
    qb_worker worker = {all->main->search, qb_stream(all->seed, (uint64_t)index), 0,
                        all->main->target, error};
    qb_status status = all->job(&worker, all->context, (int32_t)index);
    /* Whole numbers add up to one total in any order. */
    atomic_fetch_add(&all->work, (long long)worker.work);
    return status;
}

qb_status qb_run_jobs(qb_worker *main, int32_t count, double work, qb_job *job, void *context) {
    jobs all = {main, job, context, qb_random_bits(&main->random), 0};
    int threads = qb_threads_for(main->search->options->num_threads, count, work);
    qb_status status =
        qb_parallel(threads, count, job_task, &all, main->search->watch, main->error);
    main->work += (double)all.work;
    return status;
}

typedef struct requests {
    const qb_problem *problem;
    qb_request request;
    const qb_population *reads;
    int32_t group;
} requests;

static qb_status request_job(qb_worker *worker, void *context, int32_t index) {
    const requests *all = context;
    qb_population own = qb_members(all->reads, index * all->group, all->group);
    return qb_run_request(worker, all->problem, all->request, &own);
}

qb_status qb_run_requests(qb_worker *main, const qb_problem *problem, qb_request request,
                          const qb_population *reads, int32_t group, double work) {
    requests all = {problem, request, reads, group};
    return qb_run_jobs(main, (int32_t)qb_ceil_div(reads->size, group), work, request_job, &all);
}
