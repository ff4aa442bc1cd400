/* Sums over rows of learners' votes: Gram matrices, totals and score histograms. */
#include "kernels/kernels.h"

typedef struct job {
    const qb_votes *votes;
    const qb_kernels *kernels;
    int64_t num_blocks;
    int threads;
    qb_evaluator *evaluators;
    const int32_t *pairs, *points;
    qb_gram_block *blocks;
    int32_t *totals;
    int32_t num_models, max_total;
    qb_pair **histograms;
} job;

/* `work` is the nanoseconds that a learner takes on a row. */
static qb_status begin(job *job, qb_arena *arena, int32_t num_threads, double work,
                       qb_error *error) {
    const qb_votes *votes = job->votes;
    QB_REQUIRE(votes && votes->num_learners >= 0 && votes->num_rows >= 0,
               "the votes have a negative size");
    QB_REQUIRE(votes->largest >= 1 && votes->largest <= QB_MAX_VOTE, "votes must be at most %d",
               QB_MAX_VOTE);
    if (votes->bins) {
        QB_TRY(qb_check_rules(&votes->rules, votes->bins->edges.num_columns, error));
        QB_REQUIRE(votes->rules.count == votes->num_learners &&
                       votes->bins->num_rows == votes->num_rows,
                   "the rules or the bins do not match the size of the votes");
    }
    for (int64_t model = 0; model < job->num_models; model++) {
        int64_t largest = 0;
        for (int64_t i = 0; i < votes->num_learners; i++)
            largest += llabs(job->points[model * votes->num_learners + i]) * votes->largest;
        QB_REQUIRE(largest <= job->max_total, "a model's totals can pass %d", job->max_total);
    }
    job->num_blocks = qb_ceil_div(votes->num_rows, QB_GRAM_ROWS);
    job->threads = qb_threads_for(num_threads, job->num_blocks,
                                  work * (double)votes->num_rows * (votes->num_learners + 8));
    job->evaluators = QB_NEW(arena, qb_evaluator, job->threads);
    for (int t = 0; t < job->threads && !arena->failed; t++)
        job->evaluators[t] = qb_new_evaluator(arena, votes);
    return arena->failed ? QB_OUT_OF_MEMORY(error) : qb_dispatch(&job->kernels, error);
}

static qb_vote_block votes_on(const job *job, int64_t index, int worker) {
    return qb_evaluate(job->kernels, job->votes, index, &job->evaluators[worker]);
}

static qb_status gram_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)error;
    const job *job = context;
    qb_gram_block block = job->blocks[worker];
    block.votes = votes_on(job, index, worker);
    block.pairs = job->pairs + 2 * index * QB_GRAM_ROWS;
    job->kernels->gram(&block);
    return QB_OK;
}

qb_status qb_gram(const qb_votes *votes, const int32_t *pairs, int32_t num_threads, int64_t *gram,
                  int64_t *gradient, qb_error *error) {
    QB_SCRATCH(scratch);
    job job = {.votes = votes, .pairs = pairs};
    QB_TRY(begin(&job, &scratch, num_threads, 0.4, error));
    int64_t m = (int64_t)votes->num_learners + 1, size = qb_round_up(m + 2, QB_GRAM_TILE);
    job.blocks = QB_NEW(&scratch, qb_gram_block, job.threads);
    for (int t = 0; t < job.threads && !scratch.failed; t++)
        job.blocks[t] = (qb_gram_block){.size = (int)size,
                                        .left = QB_NEW(&scratch, int16_t, size *QB_GRAM_STRIDE),
                                        .right = QB_NEW(&scratch, int16_t, size *QB_GRAM_STRIDE),
                                        .sums = QB_ZEROS(&scratch, int64_t, size *size)};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_parallel(job.threads, job.num_blocks, gram_task, &job, NULL, error));

    int64_t *sums = job.blocks[0].sums;
    for (int t = 1; t < job.threads; t++)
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
    (void)error;
    const job *job = context;
    qb_vote_block votes = votes_on(job, index, worker);
    job->kernels->add_up(&votes, job->points, job->totals + index * QB_GRAM_ROWS);
    return QB_OK;
}

qb_status qb_totals(const qb_votes *votes, const int32_t *points, int32_t num_threads,
                    int32_t *totals, qb_error *error) {
    QB_SCRATCH(scratch);
    job job = {
        .votes = votes, .points = points, .totals = totals, .num_models = 1, .max_total = 1 << 24};
    QB_TRY(begin(&job, &scratch, num_threads, 0.05, error));
    return qb_parallel(job.threads, job.num_blocks, totals_task, &job, NULL, error);
}

static qb_status score_task(void *context, int64_t index, int worker, qb_error *error) {
    const job *job = context;
    qb_vote_block votes = votes_on(job, index, worker);
    const int32_t *pairs = job->pairs + 2 * index * QB_GRAM_ROWS;
    int32_t totals[QB_GRAM_ROWS], max_total = job->max_total;
    for (int64_t model = 0; model < job->num_models; model++) {
        job->kernels->add_up(&votes, job->points + model * votes.num_learners, totals);
        qb_pair *histogram = job->histograms[worker] + model * (2 * max_total + 1) + max_total;
        for (int row = 0; row < votes.count; row++) {
            QB_REQUIRE(abs(totals[row]) <= max_total, "a vote is larger than stated");
            histogram[totals[row]] += qb_pair_at(pairs, row);
        }
    }
    return QB_OK;
}

qb_status qb_score_histograms(const qb_votes *votes, int32_t num_models, const int32_t *points,
                              int32_t max_total, const int32_t *pairs, int32_t num_threads,
                              int64_t *histograms, qb_error *error) {
    QB_REQUIRE(num_models >= 0 && max_total >= 0 && max_total <= 1 << 24,
               "a score histogram's size is out of range");
    QB_SCRATCH(scratch);
    job job = {.votes = votes,
               .points = points,
               .pairs = pairs,
               .num_models = num_models,
               .max_total = max_total};
    QB_TRY(begin(&job, &scratch, num_threads, 0.08 * num_models, error));
    int64_t size = num_models * (2 * (int64_t)max_total + 1);
    job.histograms = QB_NEW(&scratch, qb_pair *, job.threads);
    for (int t = 0; t < job.threads && !scratch.failed; t++)
        job.histograms[t] = t ? qb_take_zeros(&scratch, size, sizeof(qb_pair))
                              : memset(histograms, 0, size * sizeof(qb_pair));
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_parallel(job.threads, job.num_blocks, score_task, &job, NULL, error));
    for (int t = 1; t < job.threads; t++)
        for (int64_t k = 0; k < size; k++)
            job.histograms[0][k] += job.histograms[t][k];
    return QB_OK;
}
