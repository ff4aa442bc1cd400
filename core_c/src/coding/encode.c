/* Shares out signals among threads, which project and code them a few at a time. */
#include "kernels/kernels.h"
#include "runtime/parallel.h"

/* A scaled value past this would overflow its products. Its code is the same when it is clipped. */
static const double LARGEST_VALUE = 0x1p56;

typedef struct worker {
    qb_code_search search;
    float *block, *products;
} worker;

typedef struct job {
    const qb_kernels *kernels;
    const qb_signals *signals;
    worker *workers;
    qb_watch watch;
    int64_t rows_a_task;
    int8_t *codes;
} job;

static qb_status load_signal(const qb_signals *signals, const qb_atoms *atoms, int64_t row,
                             float *scaled, qb_error *error) {
    const float *singles = signals->values;
    const double *doubles = signals->values;
    int64_t width = atoms->width;
    double largest = 0;
    for (int64_t k = 0, at = row * width; k < width; k++, at++) {
        double value = signals->dtype == QB_FLOAT32 ? singles[at] : doubles[at];
        QB_REQUIRE(isfinite(value), "signal %lld holds %g; it must be finite", (long long)row,
                   value);
        largest = QB_MAX(largest, fabs(value));
    }
    double scale = QB_MIN(atoms->scale, LARGEST_VALUE / largest);
    for (int64_t k = 0, at = row * width; k < width; k++, at++)
        scaled[k] = (float)(scale * (signals->dtype == QB_FLOAT32 ? singles[at] : doubles[at]));
    return QB_OK;
}

static qb_status encode_task(void *context, int64_t index, int number, qb_error *error) {
    job *job = context;
    worker *own = &job->workers[number];
    const qb_atoms *atoms = own->search.atoms;
    if (qb_interrupted(&job->watch, qb_now()))
        return QB_FAIL(error, QB_INTERRUPTED, "interrupted");
    int64_t end = QB_MIN(job->signals->count, (index + 1) * job->rows_a_task);
    for (int64_t first = index * job->rows_a_task; first < end; first += QB_SIGNALS) {
        int64_t rows = QB_MIN(QB_SIGNALS, end - first);
        for (int64_t s = 0; s < rows; s++)
            QB_TRY(
                load_signal(job->signals, atoms, first + s, own->block + s * atoms->width, error));
        job->kernels->project(atoms, own->block, own->products);
        job->kernels->find_codes(&own->search, (int)rows, own->products,
                                 job->codes + first * atoms->count);
    }
    return QB_OK;
}

qb_status qb_encode(const qb_atoms *atoms, const qb_signals *signals, const qb_options *options,
                    int8_t *codes, qb_error *error) {
    QB_REQUIRE(atoms && signals && (!signals->count || (signals->values && codes)),
               "a required pointer is NULL");
    QB_REQUIRE(signals->count >= 0, "the number of signals is negative");
    QB_REQUIRE(signals->dtype == QB_FLOAT64 || signals->dtype == QB_FLOAT32,
               "signals must be floating-point numbers");
    QB_REQUIRE(signals->penalty >= 0, "penalty is %g; it must be at least 0", signals->penalty);
    QB_REQUIRE(signals->effort > 0 && signals->effort <= 1000,
               "effort is %g; it must be above 0 and at most 1000", signals->effort);
    QB_TRY(qb_check_options(options, error));
    job job = {.signals = signals, .codes = codes};
    QB_TRY(qb_dispatch(&job.kernels, error));
    qb_watch_start(&job.watch, options);

    int64_t padded = atoms->padded;
    double each = 64.0 * (double)padded * signals->effort; /* about, in nanoseconds */
    job.rows_a_task = qb_round_up((int64_t)(1e5 / QB_MAX(each, 1e3)) + 1, QB_SIGNALS);
    int64_t tasks = qb_ceil_div(signals->count, job.rows_a_task);
    int threads = qb_threads_for(options->num_threads, tasks, each * (double)signals->count);
    double penalty = fmin(signals->penalty * atoms->scale * atoms->scale, QB_NEVER);

    QB_SCRATCH(scratch);
    job.workers = QB_NEW(&scratch, worker, threads);
    for (int t = 0; t < threads && !scratch.failed; t++)
        job.workers[t] = (worker){{atoms, (float)penalty, signals->effort, options->seed,
                                   QB_NEW(&scratch, float, QB_SIGNALS * (2 * padded + QB_PAD)),
                                   QB_NEW(&scratch, int32_t, 4 * QB_SIGNALS * padded)},
                                  QB_ZEROS(&scratch, float, (int64_t)QB_SIGNALS * atoms->width),
                                  QB_NEW(&scratch, float, QB_SIGNALS *padded)};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    return qb_parallel(threads, tasks, encode_task, &job, &job.watch, error);
}
