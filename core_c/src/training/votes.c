/* Learners' votes on binned rows. */
#include "kernels/kernels.h"

typedef struct job {
    const qb_bins *bins;
    const qb_lookups *lookups;
    const qb_kernels *kernels;
    int8_t *votes;
} job;

static qb_status vote_task(void *context, int64_t learner, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job *job = context;
    const qb_bins *bins = job->bins;
    int32_t column = job->lookups->columns[learner];
    const int8_t *table = job->lookups->tables + learner * QB_CODES;
    for (int64_t chunk = 0; chunk < bins->num_chunks; chunk++) {
        qb_cell cell = bins->cells[chunk * bins->edges.num_columns + column];
        int8_t *votes = job->votes + learner * bins->num_rows + chunk * QB_CHUNK;
        int rows = (int)QB_MIN(QB_CHUNK, bins->num_rows - chunk * QB_CHUNK);
        if (cell.sparse) {
            memset(votes, table[cell.usual], rows);
            for (int k = 0; k < cell.count; k++)
                votes[cell.rows[k]] = table[cell.codes[k]];
        } else {
            int size = qb_num_edges(&bins->edges, column) + 2;
            job->kernels->vote(cell.codes, rows, table, size, votes);
        }
    }
    return QB_OK;
}

qb_status qb_look_up_votes(const qb_bins *bins, const qb_lookups *lookups, int32_t num_threads,
                           int8_t *votes, qb_error *error) {
    QB_REQUIRE(bins && lookups && lookups->count >= 0, "the bins or the learners are missing");
    for (int32_t i = 0; i < lookups->count; i++)
        QB_REQUIRE(lookups->columns[i] >= 0 && lookups->columns[i] < bins->edges.num_columns,
                   "learner %d reads column %d, which does not exist", i, lookups->columns[i]);
    job job = {.bins = bins, .lookups = lookups, .votes = votes};
    QB_TRY(qb_dispatch(&job.kernels, error));
    double work = 0.1 * (double)bins->num_rows * lookups->count;
    return qb_parallel(qb_threads_for(num_threads, lookups->count, work), lookups->count, vote_task,
                       &job, NULL, error);
}

/* How many of a sparse cell's rows lie before this one. */
static int stored_before(const qb_cell *cell, int row) {
    int low = 0;
    for (int high = cell->count; low < high;) {
        int middle = (low + high) / 2;
        *(cell->rows[middle] < row ? &low : &high) = middle + (cell->rows[middle] < row);
    }
    return low;
}

static void spread(const qb_cell *cell, int first, int count, uint8_t *restrict codes) {
    const uint16_t *rows = cell->rows;
    const uint8_t *stored = cell->codes;
    memset(codes, cell->usual, count);
    for (int k = stored_before(cell, first), end = stored_before(cell, first + count); k < end; k++)
        codes[rows[k] - first] = stored[k];
}

qb_evaluator qb_new_evaluator(qb_arena *arena, const qb_votes *votes) {
    if (!votes->bins)
        return (qb_evaluator){0};
    return (qb_evaluator){QB_NEW(arena, int8_t, (int64_t)votes->num_learners *QB_GRAM_STRIDE),
                          QB_NEW(arena, uint8_t, QB_CACHED_COLUMNS *QB_GRAM_ROWS)};
}

qb_vote_block qb_evaluate(const qb_kernels *kernels, const qb_votes *votes, int64_t index,
                          const qb_evaluator *evaluator) {
    int64_t start = index * QB_GRAM_ROWS;
    int count = (int)QB_MIN(QB_GRAM_ROWS, votes->num_rows - start), first = start % QB_CHUNK;
    qb_vote_block block = {evaluator->votes, QB_GRAM_STRIDE, votes->num_learners, votes->largest,
                           count};
    if (!votes->bins) {
        block.values = votes->values + start, block.stride = votes->num_rows;
        return block;
    }
    const qb_cell *cells = votes->bins->cells + start / QB_CHUNK * votes->bins->edges.num_columns;
    int32_t cached[QB_CACHED_COLUMNS];
    memset(cached, -1, sizeof cached);
    for (int64_t i = 0; i < votes->num_learners; i++) {
        const qb_condition *rule = qb_rule_at(&votes->rules, i);
        int8_t *own = memset(evaluator->votes + i * QB_GRAM_STRIDE, 1, count);
        for (int k = 0, size = qb_rule_size(rule, votes->rules.width); k < size; k++) {
            const qb_cell *cell = &cells[rule[k].column];
            int slot = rule[k].column % QB_CACHED_COLUMNS;
            uint8_t *codes = evaluator->codes + slot * QB_GRAM_ROWS;
            if (cell->sparse && cached[slot] != rule[k].column)
                spread(cell, first, count, codes), cached[slot] = rule[k].column;
            kernels->veto(cell->sparse ? codes : cell->codes + first, count, &rule[k], own);
        }
    }
    return block;
}

void qb_gather_codes(const qb_bins *bins, int32_t column, int32_t count, const int64_t *rows,
                     uint8_t *restrict codes) {
    uint8_t whole[QB_CHUNK];
    for (int32_t k = 0; k < count;) {
        int64_t chunk = rows[k] / QB_CHUNK, start = chunk * QB_CHUNK;
        int size = (int)QB_MIN(QB_CHUNK, bins->num_rows - start);
        const qb_cell *cell = &bins->cells[chunk * bins->edges.num_columns + column];
        if (cell->sparse)
            spread(cell, 0, size, whole);
        const uint8_t *own = cell->sparse ? whole : cell->codes;
        if (count == bins->num_rows)
            memcpy(codes + k, own, size), k += size;
        for (; k < count && rows[k] < start + size; k++)
            codes[k] = own[rows[k] - start];
    }
}
