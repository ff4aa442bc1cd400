/* Reads states from filled tables, from the roots down. */
#include "exact/tree.h"

static int64_t index_of(const qb_bucket *bucket, const int8_t *bits) {
    int64_t index = 0;
    for (int32_t k = 0; k < bucket->width; k++)
        index |= (int64_t)bits[bucket->scope[k]] << k;
    return index;
}

/* The state that follows an earlier one down to a bucket, takes the other value there, and is best
 * from there on. Every state arises in just one such way (Lawler's partition). */
typedef struct candidate {
    double excess;
    int32_t earlier, bucket;
} candidate;

typedef struct heap {
    candidate *items;
    int64_t size;
} heap;

static void push(heap *h, candidate item) {
    int64_t place = h->size++;
    for (; place && item.excess < h->items[(place - 1) / 2].excess; place = (place - 1) / 2)
        h->items[place] = h->items[(place - 1) / 2];
    h->items[place] = item;
}

static candidate pop(heap *h) {
    candidate top = h->items[0], last = h->items[--h->size];
    int64_t place = 0;
    for (int64_t child; (child = 2 * place + 1) < h->size; place = child) {
        child += child + 1 < h->size && h->items[child + 1].excess < h->items[child].excess;
        if (last.excess <= h->items[child].excess)
            break;
        h->items[place] = h->items[child];
    }
    h->items[place] = last;
    return top;
}

qb_status qb_list_lowest(qb_search *search, const qb_tree *tree, int32_t count, qb_error *error) {
    int32_t n = tree->problem->n;
    QB_SCRATCH(scratch);
    heap waiting = {QB_NEW(&scratch, candidate, (int64_t)count * n), 0};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    push(&waiting, (candidate){0, -1, n});
    for (int32_t read = 0; read < count; read++) {
        candidate next = pop(&waiting);
        int8_t *bits = qb_state_of(search, read);
        if (read) {
            memcpy(bits, qb_state_of(search, next.earlier), n);
            bits[tree->buckets[next.bucket].variable] ^= 1;
        }
        for (int32_t b = next.bucket - 1; b >= 0; b--) {
            const qb_bucket *own = &tree->buckets[b];
            int64_t index = index_of(own, bits);
            if (tree->kind == QB_BITS) {
                bits[own->variable] = ((const uint8_t *)own->record)[index / 8] >> (index % 8) & 1;
                continue;
            }
            double excess = ((const double *)own->record)[index];
            bits[own->variable] = excess < 0;
            push(&waiting, (candidate){next.excess + fabs(excess), read, b});
        }
        if (read % 16 == 15 && qb_interrupted(search->watch, qb_now()))
            return QB_INTERRUPTED;
    }
    return qb_finish_reads(search, 0, count, error);
}

typedef struct job {
    qb_search *search;
    const qb_tree *tree;
} job;

static qb_status sample_task(void *context, int64_t task, int worker, qb_error *error) {
    (void)worker;
    const job *job = context;
    qb_search *search = job->search;
    if (qb_interrupted(search->watch, qb_now()))
        return QB_INTERRUPTED;
    int64_t first = task * QB_WORD, count = QB_MIN(QB_WORD, search->options->num_reads - first);
    qb_random streams[QB_WORD];
    for (int64_t k = 0; k < count; k++)
        streams[k] = qb_stream(search->options->seed, (uint64_t)(first + k));
    /* Reads advance together, so that their misses in the cache overlap. */
    for (int32_t b = job->tree->problem->n - 1; b >= 0; b--) {
        const qb_bucket *own = &job->tree->buckets[b];
        for (int64_t k = 0; k < count; k++) {
            int8_t *bits = qb_state_of(search, first + k);
            bits[own->variable] =
                qb_random_unit(&streams[k]) < ((const double *)own->record)[index_of(own, bits)];
        }
    }
    return qb_finish_reads(search, first, count, error);
}

qb_status qb_draw_samples(qb_search *search, const qb_tree *tree, qb_error *error) {
    job job = {search, tree};
    int64_t tasks = qb_ceil_div(search->options->num_reads, QB_WORD);
    double work = 10.0 * search->options->num_reads * tree->problem->n;
    return qb_parallel(qb_threads_for(search->options->num_threads, tasks, work), tasks,
                       sample_task, &job, search->watch, error);
}
