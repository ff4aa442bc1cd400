/* Learners' votes on binned rows. */
#include "kernels/kernels.h"

typedef struct job {
    const qb_bins *bins;
    const qb_learners *learners;
    const qb_kernels *kernels;
    int8_t *votes;
} job;

static qb_status vote_task(void *context, int64_t learner, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job *job = context;
    const qb_bins *bins = job->bins;
    int32_t column = job->learners->columns[learner];
    const int8_t *table = job->learners->tables + learner * QB_CODES;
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

qb_status qb_cast_votes(const qb_bins *bins, const qb_learners *learners, int32_t num_threads,
                        int8_t *votes, qb_error *error) {
    QB_REQUIRE(bins, "the bins are NULL");
    QB_TRY(qb_check_learners(learners, bins->edges.num_columns, error));
    job job = {.bins = bins, .learners = learners, .votes = votes};
    QB_TRY(qb_dispatch(&job.kernels, error));
    double work = 0.1 * (double)bins->num_rows * learners->count;
    return qb_parallel(qb_threads_for(num_threads, learners->count, work), learners->count,
                       vote_task, &job, NULL, error);
}
