/* Sums over rows of learners' votes: Gram matrices, totals and tallies. */
#include "kernels/kernels.h"

typedef struct job {
    const qb_votes *votes;
    const qb_kernels *kernels;
    const int32_t *pairs, *points;
    qb_gram_block *blocks;
    int32_t *totals;
    int32_t num_models, reach;
    qb_pair **tallies;
} job;

static qb_status begin(job *job, qb_error *error) {
    const qb_votes *votes = job->votes;
    QB_REQUIRE(votes && votes->num_learners >= 0 && votes->num_rows >= 0,
               "the votes have a negative size");
    QB_REQUIRE(votes->largest >= 1 && votes->largest <= QB_MAX_VOTE,
               "the largest vote must be 1 to %d", QB_MAX_VOTE);
    for (int32_t model = 0; model < job->num_models; model++) {
        int64_t reach = 0;
        for (int32_t i = 0; i < votes->num_learners; i++)
            reach += llabs(job->points[(int64_t)model * votes->num_learners + i]) * votes->largest;
        QB_REQUIRE(reach <= job->reach, "the totals of model %d can pass %d", model, job->reach);
    }
    return qb_dispatch(&job->kernels, error);
}

static qb_status gram_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)error;
    const job *job = context;
    qb_gram_block block = job->blocks[worker];
    block.start = index * QB_GRAM_ROWS;
    block.count = (int)QB_MIN(QB_GRAM_ROWS, job->votes->num_rows - block.start);
    job->kernels->gram(&block);
    return QB_OK;
}

qb_status qb_gram(const qb_votes *votes, const int32_t *pairs, int32_t num_threads, int64_t *gram,
                  int64_t *gradient, qb_error *error) {
    job job = {.votes = votes};
    QB_TRY(begin(&job, error));
    int64_t m = (int64_t)votes->num_learners + 1, size = qb_round_up(m + 2, QB_GRAM_TILE);
    int64_t tasks = qb_ceil_div(votes->num_rows, QB_GRAM_ROWS);
    int threads =
        qb_threads_for(num_threads, tasks, 0.003 * (double)votes->num_rows * m * (m + 30));
    QB_SCRATCH(scratch);
    job.blocks = QB_NEW(&scratch, qb_gram_block, threads);
    for (int t = 0; t < threads && !scratch.failed; t++)
        job.blocks[t] = (qb_gram_block){.votes = votes,
                                        .pairs = pairs,
                                        .size = (int)size,
                                        .left = QB_NEW(&scratch, int16_t, size *QB_GRAM_STRIDE),
                                        .right = QB_NEW(&scratch, int16_t, size *QB_GRAM_STRIDE),
                                        .sums = QB_ZEROS(&scratch, int64_t, size *size)};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_parallel(threads, tasks, gram_task, &job, NULL, error));

    int64_t *sums = job.blocks[0].sums;
    for (int t = 1; t < threads; t++)
        for (int64_t k = 0; k < size * size; k++)
            sums[k] += job.blocks[t].sums[k];
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j <= i; j++)
            gram[i * m + j] = gram[j * m + i] = sums[i * size + j];
        gradient[i] = sums[m * size + i] * (1 << QB_GRADIENT_BITS) + sums[(m + 1) * size + i];
    }
    return QB_OK;
}

static qb_status totals_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job *job = context;
    int64_t start = index * QB_TOTAL_ROWS;
    int count = (int)QB_MIN(QB_TOTAL_ROWS, job->votes->num_rows - start);
    job->kernels->add_up(job->votes, start, count, job->points, job->totals + start);
    return QB_OK;
}

qb_status qb_totals(const qb_votes *votes, const int32_t *points, int32_t num_threads,
                    int32_t *totals, qb_error *error) {
    job job = {
        .votes = votes, .points = points, .totals = totals, .num_models = 1, .reach = 1 << 24};
    QB_TRY(begin(&job, error));
    int64_t tasks = qb_ceil_div(votes->num_rows, QB_TOTAL_ROWS);
    double work = 0.03 * (double)votes->num_rows * votes->num_learners;
    return qb_parallel(qb_threads_for(num_threads, tasks, work), tasks, totals_task, &job, NULL,
                       error);
}

static qb_status tally_task(void *context, int64_t index, int worker, qb_error *error) {
    const job *job = context;
    int64_t start = index * QB_TOTAL_ROWS, width = 2 * (int64_t)job->reach + 1;
    int count = (int)QB_MIN(QB_TOTAL_ROWS, job->votes->num_rows - start);
    const int32_t *pairs = job->pairs + 2 * start;
    int32_t totals[QB_TOTAL_ROWS], reach = job->reach;
    for (int64_t model = 0; model < job->num_models; model++) {
        job->kernels->add_up(job->votes, start, count,
                             job->points + model * job->votes->num_learners, totals);
        qb_pair *tally = job->tallies[worker] + model * width + reach;
        for (int row = 0; row < count; row++) {
            QB_REQUIRE(abs(totals[row]) <= reach, "a vote is larger than stated");
            tally[totals[row]] += qb_pair_at(pairs, row);
        }
    }
    return QB_OK;
}

qb_status qb_tally(const qb_votes *votes, int32_t num_models, const int32_t *points, int32_t reach,
                   const int32_t *pairs, int32_t num_threads, int64_t *tallies, qb_error *error) {
    QB_REQUIRE(num_models >= 0 && reach >= 0 && reach <= 1 << 24, "a tally's size is out of range");
    job job = {
        .votes = votes, .points = points, .pairs = pairs, .num_models = num_models, .reach = reach};
    QB_TRY(begin(&job, error));
    int64_t tasks = qb_ceil_div(votes->num_rows, QB_TOTAL_ROWS);
    int64_t size = num_models * (2 * (int64_t)reach + 1);
    int threads = qb_threads_for(num_threads, tasks, (double)votes->num_rows * num_models);
    QB_SCRATCH(scratch);
    job.tallies = QB_NEW(&scratch, qb_pair *, threads);
    for (int t = 0; t < threads && !scratch.failed; t++)
        job.tallies[t] = t ? qb_take_zeros(&scratch, size, sizeof(qb_pair))
                           : memset(tallies, 0, size * sizeof(qb_pair));
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_parallel(threads, tasks, tally_task, &job, NULL, error));
    for (int t = 1; t < threads; t++)
        for (int64_t k = 0; k < size; k++)
            job.tallies[0][k] += job.tallies[t][k];
    return QB_OK;
}
