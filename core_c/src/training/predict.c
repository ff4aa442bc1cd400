/* Totals of a fitted model, straight from the caller's table. */
#include "kernels/kernels.h"

enum {
    TASK_ROWS = 16 * QB_BLOCK
};

typedef struct job {
    const qb_table *table;
    const qb_steps *steps;
    const qb_kernels *kernels;
    int32_t *partial; /* for each worker: outputs x QB_BLOCK */
    int32_t *totals;
} job;

static bool load(const job *job, const qb_column *column, int64_t start, int count, double *block) {
    if (column->num_stored < 0)
        return job->kernels->load(column, start, count, block);
    memset(block, 0, QB_BLOCK * sizeof *block);
    for (int64_t k = qb_stored_before(column, start);
         k < column->num_stored && column->rows[k] < start + count; k++)
        if (isinf(block[column->rows[k] - start] = qb_value_at(column, k)))
            return false;
    return true;
}

static qb_status predict_task(void *context, int64_t index, int worker, qb_error *error) {
    const job *job = context;
    const qb_steps *steps = job->steps;
    int64_t outputs = steps->num_outputs;
    int64_t end = QB_MIN((index + 1) * TASK_ROWS, job->table->num_rows);
    int32_t *partial = job->partial + worker * outputs * QB_BLOCK;
    _Alignas(QB_ALIGN) double block[QB_BLOCK];
    for (int64_t start = index * TASK_ROWS; start < end; start += QB_BLOCK) {
        int count = (int)QB_MIN(QB_BLOCK, end - start);
        memset(partial, 0, outputs * QB_BLOCK * sizeof *partial);
        for (int32_t k = 0; k < steps->count; k++) {
            int32_t j = steps->columns[k];
            if ((!k || j != steps->columns[k - 1]) &&
                !load(job, &job->table->columns[j], start, count, block))
                return QB_INFINITE(error, j);
            for (int64_t o = 0; o < outputs; o++)
                if (steps->points[k * outputs + o])
                    job->kernels->step(block, steps->thresholds[k], steps->points[k * outputs + o],
                                       partial + o * QB_BLOCK);
        }
        for (int64_t o = 0; o < outputs; o++)
            for (int row = 0; row < count; row++)
                job->totals[(start + row) * outputs + o] = partial[o * QB_BLOCK + row];
    }
    return QB_OK;
}

qb_status qb_predict(const qb_table *table, const qb_steps *steps, int32_t num_threads,
                     int32_t *totals, qb_error *error) {
    QB_REQUIRE(table && steps && steps->count >= 0 && steps->num_outputs >= 1 &&
                   table->num_rows >= 0,
               "the table or the steps have a negative size");
    for (int32_t k = 0; k < steps->count; k++)
        if (!k || steps->columns[k] != steps->columns[k - 1])
            QB_TRY(qb_check_column(table, steps->columns[k], error));
    job job = {.table = table, .steps = steps, .totals = totals};
    QB_TRY(qb_dispatch(&job.kernels, error));
    int64_t tasks = qb_ceil_div(table->num_rows, TASK_ROWS);
    int threads = qb_threads_for(num_threads, tasks, (double)table->num_rows * steps->count);
    QB_SCRATCH(scratch);
    job.partial = QB_NEW(&scratch, int32_t, (int64_t)threads * steps->num_outputs * QB_BLOCK);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    return qb_parallel(threads, tasks, predict_task, &job, NULL, error);
}
