/* Training windows, and the threads that try rectangles on them. */
#include "kernels/kernels.h"
#include "runtime/parallel.h"

static void integrate(qb_windows *w, const uint8_t *channels) {
    int64_t size = (int64_t)QB_CHANNELS * w->rows * w->columns;
    qb_strides s = w->strides;
    for (int64_t first = 0; first < w->count; first += QB_PAD)
        for (int64_t k = 0; k < size; k++) {
            int64_t column = k % w->columns, row = k / w->columns % w->rows;
            uint32_t *corner = w->integrals + k / w->columns / w->rows * s.channel + row * s.row +
                               column * s.column;
            for (int64_t n = first; n < QB_MIN(first + QB_PAD, w->count); n++)
                corner[s.row + s.column + n] =
                    channels[n * size + k] + corner[s.row + n] + corner[s.column + n] - corner[n];
        }
}

qb_status qb_windows_create(int64_t count, int32_t rows, int32_t columns, const uint8_t *channels,
                            qb_windows **created, qb_error *error) {
    QB_REQUIRE(count > 0 && count <= INT32_MAX && channels && created, "there are no windows");
    QB_TRY(qb_check_window(rows, columns, error));
    QB_SCRATCH(memory);
    /* An odd number of cache lines keeps the corners of a cell out of each other's way. */
    int64_t padded = qb_round_up(count, QB_PAD), step = padded | QB_PAD;
    qb_strides strides = {step * (columns + 1) * (rows + 1), step * (columns + 1), step};
    qb_windows *windows = QB_NEW(&memory, qb_windows, 1);
    uint32_t *integrals = QB_ZEROS(&memory, uint32_t, QB_CHANNELS *strides.channel);
    if (memory.failed)
        return QB_OUT_OF_MEMORY(error);
    *windows = (qb_windows){memory, count, padded, rows, columns, strides, integrals};
    memory = (qb_arena){0};
    integrate(windows, channels);
    *created = windows;
    return QB_OK;
}

void qb_windows_free(qb_windows *windows) {
    if (windows)
        qb_release(&(qb_arena){windows->memory.blocks, false});
}

typedef struct job {
    const qb_kernels *kernels;
    const qb_windows *windows;
    const qb_rectangle *rectangles;
    qb_rectangle *fitted;
    const float *masses;
    float *histograms;
    uint8_t *bins;
} job;

static qb_status fit_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)worker;
    const job *job = context;
    bool done = job->kernels->fit_rectangle(job->windows, job->masses, job->fitted + index,
                                            job->histograms + index * 2 * QB_BINS);
    return done ? QB_OK : QB_OUT_OF_MEMORY(error);
}

static qb_status bin_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job *job = context;
    qb_probe probe;
    qb_make_probe(job->rectangles + index, job->windows->strides, &probe);
    job->kernels->bin_windows(job->windows, &probe, job->bins + index * job->windows->count);
    return QB_OK;
}

static qb_status run(job *job, qb_task *task, int32_t count, int32_t threads, qb_error *error) {
    const qb_windows *windows = job->windows;
    QB_TRY(qb_check_rectangles(windows->rows, windows->columns, count, job->rectangles, error));
    QB_TRY(qb_dispatch(&job->kernels, error));
    threads = qb_threads_for(threads, count, 4.0 * count * (double)windows->count);
    return qb_parallel(threads, count, task, job, NULL, error);
}

qb_status qb_fit_rectangles(const qb_windows *windows, const float *masses, int32_t count,
                            qb_rectangle *rectangles, int32_t num_threads, float *histograms,
                            qb_error *error) {
    QB_REQUIRE(windows && masses && (histograms || !count), "a required pointer is NULL");
    QB_SCRATCH(scratch);
    float *shares = QB_ZEROS(&scratch, float, windows->padded);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    double total = 0;
    for (int64_t n = 0; n < windows->count; n++)
        total += fabs(masses[n]);
    QB_REQUIRE(total > 0 && isfinite(total), "the masses must be finite, and not all zero");
    /* The smallest would make subnormal products, which are slow. */
    for (int64_t n = 0; n < windows->count; n++)
        shares[n] = fabs(masses[n]) > 1e-12 * total ? (float)(masses[n] / total) : 0;
    job job = {NULL, windows, rectangles, rectangles, shares, histograms, NULL};
    return run(&job, fit_task, count, num_threads, error);
}

qb_status qb_bin_rectangles(const qb_windows *windows, int32_t count,
                            const qb_rectangle *rectangles, int32_t num_threads, uint8_t *bins,
                            qb_error *error) {
    QB_REQUIRE(windows && (bins || !count), "a required pointer is NULL");
    job job = {.windows = windows, .rectangles = rectangles, .bins = bins};
    return run(&job, bin_task, count, num_threads, error);
}
