/* Histograms of a sample, over the rows of each parent and of its siblings. */
#include "kernels/kernels.h"

typedef struct workspace {
    uint8_t *codes;    /* slots x padded rows */
    int8_t *votes;     /* padded rows */
    uint64_t *failing; /* slots x words */
    uint64_t *chosen;  /* words */
} workspace;

typedef struct job {
    const qb_sample *sample;
    const qb_rules *parents;
    const qb_kernels *kernels;
    int64_t outputs, words, stride, *offsets;
    uint64_t *every_row;
    qb_pair *pairs; /* outputs x sampled rows, times their repeats */
    qb_pair *histograms;
    workspace *spaces;
} job;

static void add_rows(const job *job, const uint64_t *rows, int64_t offset) {
    for (int64_t o = 0; o < job->outputs; o++)
        job->kernels->add_rows(job->sample, rows, job->pairs + o * job->sample->count,
                               job->histograms + o * job->stride + offset);
}

static void add_codes(const job *job, const uint64_t *rows, const uint8_t *codes, int64_t offset) {
    for (int64_t o = 0; o < job->outputs; o++) {
        const qb_pair *pairs = job->pairs + o * job->sample->count;
        qb_pair *bins = job->histograms + o * job->stride + offset;
        for (int64_t word = 0; word < job->words; word++)
            for (uint64_t bits = rows[word]; bits; bits &= bits - 1)
                bins[codes[64 * word + __builtin_ctzll(bits)]] +=
                    pairs[64 * word + __builtin_ctzll(bits)];
    }
}

/* Chooses the rows that pass every condition but one, or all if `spared` is negative. That one they
 * must fail, if `reversed`. Returns how many there are. */
static int64_t choose(const job *job, const workspace *w, int size, int spared, bool reversed) {
    int64_t count = 0;
    memcpy(w->chosen, job->every_row, job->words * sizeof *w->chosen);
    for (int slot = 0; slot < size; slot++) {
        uint64_t flip = slot == spared ? 0 : UINT64_MAX;
        for (int64_t word = 0; word < job->words && (slot != spared || reversed); word++)
            w->chosen[word] &= w->failing[slot * job->words + word] ^ flip;
    }
    for (int64_t word = 0; word < job->words && size == 1; word++)
        count += __builtin_popcountll(w->chosen[word]);
    return count;
}

/* A lone condition parts the sample, so the larger side's histogram is a difference. */
static void add_both_sides(const job *job, const workspace *w, int64_t own, int64_t sibling) {
    bool smaller = 2 * choose(job, w, 1, -1, false) <= job->sample->count;
    if (!smaller)
        choose(job, w, 1, 0, true);
    int64_t summed = smaller ? own : sibling, derived = smaller ? sibling : own;
    add_rows(job, w->chosen, summed);
    for (int64_t o = 0; o < job->outputs; o++) {
        qb_pair *bins = job->histograms + o * job->stride;
        for (int64_t bin = 0; bin < qb_coarse_size(&job->sample->coarse); bin++)
            bins[derived + bin] = bins[bin] - bins[summed + bin];
    }
}

static qb_status parent_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)error;
    const job *job = context;
    const qb_sample *s = job->sample;
    const workspace *w = &job->spaces[worker];
    const qb_condition *rule = qb_rule_at(job->parents, index);
    int size = qb_rule_size(rule, job->parents->width);
    int64_t offset = job->offsets[index], padded = 64 * job->words;
    for (int64_t o = 0; o < job->outputs; o++)
        memset(job->histograms + o * job->stride + offset, 0,
               (job->offsets[index + 1] - offset) * sizeof(qb_pair));
    for (int slot = 0; slot < size; slot++) {
        qb_gather_codes(s->bins, rule[slot].column, s->count, s->rows, w->codes + slot * padded);
        job->kernels->veto(w->codes + slot * padded, s->count, &rule[slot],
                           memset(w->votes, 0, padded));
        job->kernels->pack_signs(w->votes, s->count, w->failing + slot * job->words);
    }
    if (size == 1) {
        add_both_sides(job, w, offset, offset + qb_sibling_offset(&s->coarse, 0));
        return QB_OK;
    }
    choose(job, w, size, -1, false);
    add_rows(job, w->chosen, offset);
    for (int slot = 0; slot < size; slot++) {
        int64_t sibling = offset + qb_sibling_offset(&s->coarse, slot);
        choose(job, w, size, slot, true);
        add_rows(job, w->chosen, sibling);
        choose(job, w, size, slot, false);
        add_codes(job, w->chosen, w->codes + slot * padded, sibling + qb_coarse_size(&s->coarse));
    }
    return QB_OK;
}

qb_status qb_parent_histograms(const qb_sample *sample, const qb_rules *parents,
                               int32_t num_outputs, const int32_t *pairs, int32_t num_threads,
                               int64_t *histograms, qb_error *error) {
    QB_REQUIRE(sample && num_outputs >= 1, "the sample or the gradients are missing");
    QB_TRY(qb_check_rules(parents, sample->coarse.num_columns, error));
    int64_t count = sample->count, words = qb_ceil_div(count, 64), width = parents->width;
    double work = 0.3 * parents->count * sample->starts[count] * num_outputs;
    int threads = qb_threads_for(num_threads, parents->count, work);
    QB_SCRATCH(scratch);
    job job = {sample,
               parents,
               .outputs = num_outputs,
               .words = words,
               .offsets = QB_NEW(&scratch, int64_t, parents->count + 1),
               .every_row = QB_NEW(&scratch, uint64_t, words),
               .pairs = qb_take(&scratch, num_outputs * count, sizeof(qb_pair)),
               .histograms = (qb_pair *)histograms,
               .spaces = QB_NEW(&scratch, workspace, threads)};
    for (int t = 0; t < threads && !scratch.failed; t++)
        job.spaces[t] = (workspace){
            QB_NEW(&scratch, uint8_t, width * words * 64), QB_NEW(&scratch, int8_t, words * 64),
            QB_NEW(&scratch, uint64_t, width *words), QB_NEW(&scratch, uint64_t, words)};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_dispatch(&job.kernels, error));
    qb_lay_out_parents(&sample->coarse, parents, job.offsets);
    job.stride = job.offsets[parents->count];
    for (int64_t word = 0; word < words; word++)
        job.every_row[word] = UINT64_MAX >> QB_MAX(64 * (word + 1) - count, 0);
    for (int64_t o = 0; o < num_outputs; o++, pairs += 2 * sample->bins->num_rows) {
        for (int64_t k = 0; k < count; k++)
            job.pairs[o * count + k] = qb_pair_at(pairs, sample->rows[k]) * sample->repeats[k];
        memset(job.histograms + o * job.stride, 0, job.offsets[0] * sizeof(qb_pair));
    }
    add_rows(&job, job.every_row, 0);
    return qb_parallel(threads, parents->count, parent_task, &job, NULL, error);
}
