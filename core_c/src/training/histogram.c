/* Weighted histograms of every column. */
#include "kernels/kernels.h"

enum {
    GROUP = 16 /* columns to a task */
};

/* Rows are cut into slices, each with its own histogram, only when columns are too few to keep the
 * threads busy. */
typedef struct job {
    const qb_bins *bins;
    const int32_t *pairs;
    const qb_kernels *kernels;
    int64_t num_groups, num_slices, num_bins;
    qb_pair *chunk_sums, *first_slice, *other_slices;
} job;

static int rows_in(const qb_bins *bins, int64_t chunk) {
    return (int)QB_MIN(QB_CHUNK, bins->num_rows - chunk * QB_CHUNK);
}

static qb_status histogram_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job *job = context;
    const qb_bins *bins = job->bins;
    const qb_edges *edges = &bins->edges;
    int64_t slice = index / job->num_groups;
    int32_t first = (int32_t)(index % job->num_groups) * GROUP;
    int size = QB_MIN(GROUP, edges->num_columns - first);
    qb_pair *all = slice ? job->other_slices + (slice - 1) * job->num_bins : job->first_slice;
    qb_pair *sums[GROUP];
    for (int c = 0; c < size; c++)
        sums[c] = all + qb_first_bin(edges, first + c);
    memset(sums[0], 0, (all + qb_first_bin(edges, first + size) - sums[0]) * sizeof(qb_pair));
    for (int64_t chunk = slice; chunk < bins->num_chunks; chunk += job->num_slices)
        job->kernels->histogram(bins->cells + chunk * edges->num_columns + first, size,
                                job->pairs + 2 * chunk * QB_CHUNK, job->chunk_sums + chunk, sums);
    return QB_OK;
}

qb_status qb_histogram(const qb_bins *bins, const int32_t *pairs, int32_t num_threads,
                       int64_t *histogram, qb_error *error) {
    QB_REQUIRE(bins && pairs && histogram, "a required pointer is NULL");
    int32_t num_columns = bins->edges.num_columns;
    job job = {.bins = bins,
               .pairs = pairs,
               .num_groups = qb_ceil_div(num_columns, GROUP),
               .num_bins = qb_first_bin(&bins->edges, num_columns),
               .first_slice = (qb_pair *)histogram};
    QB_TRY(qb_dispatch(&job.kernels, error));
    int threads = qb_threads_for(num_threads, job.num_groups * bins->num_chunks,
                                 0.3 * (double)bins->num_rows * num_columns);
    job.num_slices = QB_MIN(bins->num_chunks, qb_ceil_div(16 * threads - 15, job.num_groups));
    QB_SCRATCH(scratch);
    job.chunk_sums = qb_take(&scratch, bins->num_chunks, sizeof(qb_pair));
    job.other_slices = qb_take(&scratch, (job.num_slices - 1) * job.num_bins, sizeof(qb_pair));
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int64_t chunk = 0; chunk < bins->num_chunks; chunk++)
        job.kernels->sum_pairs(pairs + 2 * chunk * QB_CHUNK, rows_in(bins, chunk),
                               job.chunk_sums + chunk);
    QB_TRY(
        qb_parallel(threads, job.num_groups * job.num_slices, histogram_task, &job, NULL, error));
    for (int64_t slice = 1; slice < job.num_slices; slice++)
        for (int64_t bin = 0; bin < job.num_bins; bin++)
            job.first_slice[bin] += job.other_slices[(slice - 1) * job.num_bins + bin];
    return QB_OK;
}
