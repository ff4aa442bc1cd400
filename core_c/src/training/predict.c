/* Totals of a fitted model, straight from the caller's table. */
#include "kernels/kernels.h"

enum {
    TASK_ROWS = 16 * QB_BLOCK,
    WORDS = QB_BLOCK / 64,
    RUN = 1024 /* entries of a sparse row that are sifted at a time */
};

typedef struct job {
    int64_t num_rows;
    const qb_scorecard *scorecard;
    int32_t *totals;
    const qb_table *table;      /* either this, */
    const qb_sparse_rows *rows; /* or these */
    int32_t num_picked;
    const int32_t *places; /* for each column of `rows`: 1 + its place among the picked, or 0 */
    const qb_kernels *kernels;
    int32_t *partial;  /* for each worker: outputs x QB_BLOCK */
    uint64_t *passing; /* for each worker: tests x WORDS */
    double *blocks;    /* for each worker: the picked columns, or one column, x QB_BLOCK */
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

static void apply_test(const job *job, int32_t k, const double *block, uint64_t *passing) {
    const qb_tests *tests = &job->scorecard->tests;
    const uint8_t *set = tests->sets + tests->set_starts[k];
    double size = (double)(tests->set_starts[k + 1] - tests->set_starts[k]);
    if (!size)
        job->kernels->within(block, tests->bounds + 2 * k, tests->missing[k], passing);
    for (int word = 0; size && word < WORDS; word++) {
        uint64_t bits = 0;
        for (int bit = 0; bit < 64; bit++) {
            double code = block[64 * word + bit];
            bits |= (uint64_t)(code >= 0 && code < size && set[(int64_t)code]) << bit;
        }
        passing[word] = bits;
    }
}

static void apply_rules(const job *job, const uint64_t *passing, int32_t *totals) {
    const qb_scorecard *card = job->scorecard;
    int64_t outputs = card->num_outputs;
    memset(totals, 0, outputs * QB_BLOCK * sizeof *totals);
    for (int32_t rule = 0; rule < card->num_rules; rule++) {
        uint64_t holding[WORDS];
        memset(holding, -1, sizeof holding);
        for (int32_t k = card->starts[rule]; k < card->starts[rule + 1]; k++)
            for (int word = 0; word < WORDS; word++)
                holding[word] &= passing[(int64_t)card->listed[k] * WORDS + word];
        for (int64_t o = 0; o < outputs; o++)
            if (card->points[rule * outputs + o])
                job->kernels->add_points(holding, card->points[rule * outputs + o],
                                         totals + o * QB_BLOCK);
    }
}

static qb_status predict_task(void *context, int64_t index, int worker, qb_error *error) {
    const job *job = context;
    const qb_tests *tests = &job->scorecard->tests;
    int64_t outputs = job->scorecard->num_outputs;
    int64_t end = QB_MIN((index + 1) * TASK_ROWS, job->num_rows);
    int32_t *partial = job->partial + worker * outputs * QB_BLOCK;
    uint64_t *passing = job->passing + (int64_t)worker * tests->count * WORDS;
    double *blocks = job->blocks + (int64_t)worker * job->num_picked * QB_BLOCK;
    for (int64_t start = index * TASK_ROWS; start < end; start += QB_BLOCK) {
        int count = (int)QB_MIN(QB_BLOCK, end - start);
        if (job->rows)
            QB_TRY(scatter(job, start, count, blocks, error));
        for (int32_t k = 0; k < tests->count; k++) {
            int32_t j = tests->columns[k];
            double *block = blocks + (job->rows ? (int64_t)j * QB_BLOCK : 0);
            if (job->table && (!k || j != tests->columns[k - 1]) &&
                !load(job, &job->table->columns[j], start, count, block))
                return QB_INFINITE(error, j);
            apply_test(job, k, block, passing + (int64_t)k * WORDS);
        }
        apply_rules(job, passing, partial);
        for (int64_t o = 0; o < outputs; o++)
            for (int row = 0; row < count; row++)
                job->totals[(start + row) * outputs + o] = partial[o * QB_BLOCK + row];
    }
    return QB_OK;
}

static qb_status check_scorecard(const qb_scorecard *card, qb_error *error) {
    QB_REQUIRE(card->tests.count >= 0 && card->num_rules >= 0 && card->num_outputs >= 1,
               "the scorecard has a negative size");
    for (int32_t k = 0; k <= card->tests.count; k++)
        QB_REQUIRE(card->tests.set_starts[k] >= (k ? card->tests.set_starts[k - 1] : 0),
                   "the starts of the sets must not fall");
    for (int32_t r = 0; r <= card->num_rules; r++)
        QB_REQUIRE(card->starts[r] >= (r ? card->starts[r - 1] : 0),
                   "the starts of the rules must not fall");
    for (int32_t k = 0; k < card->starts[card->num_rules]; k++)
        QB_REQUIRE(card->listed[k] >= 0 && card->listed[k] < card->tests.count,
                   "a rule lists a test that does not exist");
    return QB_OK;
}

static qb_status run(job job, int32_t num_threads, qb_error *error) {
    const qb_scorecard *card = job.scorecard;
    QB_REQUIRE(job.num_rows >= 0, "the table has a negative size");
    QB_TRY(check_scorecard(card, error));
    QB_TRY(qb_dispatch(&job.kernels, error));
    int64_t tasks = qb_ceil_div(job.num_rows, TASK_ROWS);
    int64_t threads = qb_threads_for(num_threads, tasks, (double)job.num_rows * card->tests.count);
    QB_SCRATCH(scratch);
    job.partial = QB_NEW(&scratch, int32_t, threads * card->num_outputs * QB_BLOCK);
    job.passing = QB_NEW(&scratch, uint64_t, threads * card->tests.count * WORDS);
    job.blocks = QB_NEW(&scratch, double, threads *job.num_picked *QB_BLOCK);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    return qb_parallel((int)threads, tasks, predict_task, &job, NULL, error);
}

qb_status qb_predict(const qb_table *table, const qb_scorecard *scorecard, int32_t num_threads,
                     int32_t *totals, qb_error *error) {
    QB_REQUIRE(table && scorecard, "a required pointer is NULL");
    const qb_tests *tests = &scorecard->tests;
    for (int32_t k = 0; k < tests->count; k++)
        if (!k || tests->columns[k] != tests->columns[k - 1])
            QB_TRY(qb_check_column(table, tests->columns[k], error));
    job job = {table->num_rows, scorecard, totals, .table = table, .num_picked = 1};
    return run(job, num_threads, error);
}

qb_status qb_predict_rows(const qb_sparse_rows *rows, int32_t num_picked, const int32_t *picked,
                          const qb_scorecard *scorecard, int32_t num_threads, int32_t *totals,
                          qb_error *error) {
    QB_REQUIRE(rows && scorecard, "a required pointer is NULL");
    const qb_tests *tests = &scorecard->tests;
    QB_REQUIRE(rows->num_columns >= 0 && num_picked >= 0 && (unsigned)rows->dtype <= QB_UINT8,
               "the rows have a negative size or an unknown type");
    for (int64_t row = 0; row <= rows->num_rows; row++)
        QB_REQUIRE(rows->starts[row] >= (row ? rows->starts[row - 1] : 0),
                   "the starts of the sparse rows must not fall");
    for (int32_t k = 0; k < tests->count; k++)
        QB_REQUIRE(tests->columns[k] >= 0 && tests->columns[k] < num_picked,
                   "the table has no column %d", tests->columns[k]);
    QB_SCRATCH(scratch);
    int32_t *places = QB_ZEROS(&scratch, int32_t, rows->num_columns);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t k = 0; k < num_picked; k++) {
        QB_REQUIRE(picked[k] > (k ? picked[k - 1] : -1) && picked[k] < rows->num_columns,
                   "the picked columns must rise and lie within the rows");
        places[picked[k]] = k + 1;
    }
    job job = {rows->num_rows,           scorecard,       totals, .rows = rows,
               .num_picked = num_picked, .places = places};
    return run(job, num_threads, error);
}
