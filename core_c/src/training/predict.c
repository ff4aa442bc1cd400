/* Totals of a fitted model, straight from the caller's table. */
#include "kernels/kernels.h"

enum {
    TASK_ROWS = 16 * QB_BLOCK,
    RUN = 1024 /* entries of a sparse row that are sifted at a time */
};

typedef struct job {
    int64_t num_rows;
    const qb_steps *steps;
    int32_t *totals;
    const qb_table *table;      /* either this, */
    const qb_sparse_rows *rows; /* or these */
    int32_t num_picked;
    const int32_t *places; /* for each column of `rows`: 1 + its place among the picked, or 0 */
    const qb_kernels *kernels;
    int32_t *partial; /* for each worker: outputs x QB_BLOCK */
    double *blocks;   /* for each worker: the picked columns, or one column, x QB_BLOCK */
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

/* Few entries are wanted and a branch cannot foresee which, so they are listed first. */
static qb_status scatter(const job *job, int64_t start, int count, double *blocks,
                         qb_error *error) {
    const qb_sparse_rows rows = *job->rows;
    const qb_column values = {rows.values, rows.stride, rows.dtype, -1, NULL};
    const int32_t *places = job->places;
    memset(blocks, 0, sizeof *blocks * QB_BLOCK * job->num_picked);
    int row = 0;
    for (int64_t first = rows.starts[start], end = rows.starts[start + count]; first < end;
         first += RUN) {
        const int32_t *columns = rows.columns + first;
        int length = (int)QB_MIN(RUN, end - first), wanted[RUN], found = 0;
        uint32_t highest = 0;
        for (int k = 0; k < length; k++)
            highest = QB_MAX(highest, (uint32_t)columns[k]);
        QB_REQUIRE(highest < (uint32_t)rows.num_columns, "a sparse row's column is out of range");
        for (int k = 0; k < length; k++) {
            wanted[found] = k;
            found += places[columns[k]] != 0;
        }
        for (int k = 0; k < found; k++) {
            while (rows.starts[start + row + 1] <= first + wanted[k])
                row++;
            int64_t place = places[columns[wanted[k]]] - 1;
            if (isinf(blocks[place * QB_BLOCK + row] += qb_value_at(&values, first + wanted[k])))
                return QB_INFINITE(error, place);
        }
    }
    return QB_OK;
}

static qb_status predict_task(void *context, int64_t index, int worker, qb_error *error) {
    const job *job = context;
    const qb_steps *steps = job->steps;
    int64_t outputs = steps->num_outputs, end = QB_MIN((index + 1) * TASK_ROWS, job->num_rows);
    int32_t *partial = job->partial + worker * outputs * QB_BLOCK;
    double *blocks = job->blocks + (int64_t)worker * job->num_picked * QB_BLOCK;
    for (int64_t start = index * TASK_ROWS; start < end; start += QB_BLOCK) {
        int count = (int)QB_MIN(QB_BLOCK, end - start);
        memset(partial, 0, outputs * QB_BLOCK * sizeof *partial);
        if (job->rows)
            QB_TRY(scatter(job, start, count, blocks, error));
        for (int32_t k = 0; k < steps->count; k++) {
            int32_t j = steps->columns[k];
            double *block = blocks + (job->rows ? (int64_t)j * QB_BLOCK : 0);
            if (job->table && (!k || j != steps->columns[k - 1]) &&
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

static qb_status run(job job, int32_t num_threads, qb_error *error) {
    const qb_steps *steps = job.steps;
    QB_REQUIRE(steps->count >= 0 && steps->num_outputs >= 1 && job.num_rows >= 0,
               "the table or the steps have a negative size");
    QB_TRY(qb_dispatch(&job.kernels, error));
    int64_t tasks = qb_ceil_div(job.num_rows, TASK_ROWS);
    int64_t threads = qb_threads_for(num_threads, tasks, (double)job.num_rows * steps->count);
    QB_SCRATCH(scratch);
    job.partial = QB_NEW(&scratch, int32_t, threads * steps->num_outputs * QB_BLOCK);
    job.blocks = QB_NEW(&scratch, double, threads *job.num_picked *QB_BLOCK);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    return qb_parallel((int)threads, tasks, predict_task, &job, NULL, error);
}

qb_status qb_predict(const qb_table *table, const qb_steps *steps, int32_t num_threads,
                     int32_t *totals, qb_error *error) {
    QB_REQUIRE(table && steps, "a required pointer is NULL");
    for (int32_t k = 0; k < steps->count; k++)
        if (!k || steps->columns[k] != steps->columns[k - 1])
            QB_TRY(qb_check_column(table, steps->columns[k], error));
    return run((job){table->num_rows, steps, totals, .table = table, .num_picked = 1}, num_threads,
               error);
}

qb_status qb_predict_rows(const qb_sparse_rows *rows, int32_t num_picked, const int32_t *picked,
                          const qb_steps *steps, int32_t num_threads, int32_t *totals,
                          qb_error *error) {
    QB_REQUIRE(rows && steps, "a required pointer is NULL");
    QB_REQUIRE(rows->num_columns >= 0 && num_picked >= 0 && (unsigned)rows->dtype <= QB_UINT8,
               "the rows have a negative size or an unknown type");
    for (int64_t row = 0; row <= rows->num_rows; row++)
        QB_REQUIRE(rows->starts[row] >= (row ? rows->starts[row - 1] : 0),
                   "the starts of the sparse rows must not fall");
    for (int32_t k = 0; k < steps->count; k++)
        QB_REQUIRE(steps->columns[k] >= 0 && steps->columns[k] < num_picked,
                   "the table has no column %d", steps->columns[k]);
    QB_SCRATCH(scratch);
    int32_t *places = QB_ZEROS(&scratch, int32_t, rows->num_columns);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t k = 0; k < num_picked; k++) {
        QB_REQUIRE(picked[k] > (k ? picked[k - 1] : -1) && picked[k] < rows->num_columns,
                   "the picked columns must rise and lie within the rows");
        places[picked[k]] = k + 1;
    }
    job job = {rows->num_rows,           steps,           totals, .rows = rows,
               .num_picked = num_picked, .places = places};
    return run(job, num_threads, error);
}
