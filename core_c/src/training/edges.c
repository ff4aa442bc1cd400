/* Chooses bin edges from a sample of each column. */
#include "kernels/kernels.h"

enum {
    GROUP = 16, /* columns sampled together, which share cache lines in a row-major table */
    DIGITS = 3, /* bytes of a key that one radix sort orders */
    LONG_TIE = 24,
    TAIL_VALUES = 5 /* made up beyond each end of the sample */
};

typedef struct found_edges {
    qb_edges edges;
    qb_arena arena;
} found_edges;

typedef struct workspace {
    qb_arena arena;
    uint64_t *keys, *spare;
    double *values, *scratch;
} workspace;

typedef struct job {
    const qb_table *table;
    qb_sampling by;
    workspace *spaces;
    double **edges;
    int64_t *counts;
    const qb_kernels *kernels;
} job;

/* Keys sort as unsigned integers in the order of their values. */
static uint64_t key_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((0 - (bits >> 63)) | (uint64_t)1 << 63);
}

static double value_of(uint64_t key) {
    key ^= key >> 63 ? (uint64_t)1 << 63 : UINT64_MAX;
    double value;
    memcpy(&value, &key, sizeof value);
    return value;
}

/* A radix sort on the highest bits that vary, which seldom leaves more than a few keys tied. */
static void sort_keys(uint64_t *keys, uint64_t *spare, int64_t count) {
    uint64_t varying = 0, *from = keys, *to = spare;
    for (int64_t k = 1; k < count; k++)
        varying |= keys[k] ^ keys[0];
    if (!varying)
        return;
    int lowest = __builtin_ctzll(varying);
    int low = QB_MAX(64 - __builtin_clzll(varying) - 8 * DIGITS, lowest);
    int32_t starts[DIGITS][256] = {0}, sums[DIGITS] = {0};
    for (int64_t k = 0; k < count; k++)
        for (int place = 0; place < DIGITS; place++)
            starts[place][keys[k] >> low >> 8 * place & 255]++;
    for (int digit = 0; digit < 256; digit++)
        for (int place = 0; place < DIGITS; place++) {
            int32_t own = starts[place][digit];
            starts[place][digit] = sums[place];
            sums[place] += own;
        }
    for (int place = 0; place < DIGITS && varying >> low >> 8 * place; place++) {
        for (int64_t k = 0; k < count; k++)
            to[starts[place][from[k] >> (low + 8 * place) & 255]++] = from[k];
        to = from, from = from == keys ? spare : keys;
    }
    if (from != keys)
        memcpy(keys, from, count * sizeof *keys);
    for (int64_t k = 1; k < count && low > lowest; k++) {
        uint64_t key = keys[k];
        if (key >= keys[k - 1])
            continue;
        int64_t first = k, end = k + 1;
        for (; first > 0 && keys[first - 1] > key; first--)
            keys[first] = keys[first - 1];
        keys[first] = key;
        if (k - first < LONG_TIE)
            continue;
        while (first > 0 && keys[first - 1] >> low == key >> low)
            first--;
        while (end < count && keys[end] >> low == key >> low)
            end++;
        sort_keys(keys + first, spare, end - first);
        k = end - 1;
    }
}

/* Zeros are noted apart, because they fill sparse data. */
typedef struct sample {
    uint64_t *keys;
    int64_t count;
    bool zeros;
} sample;

static void add_value(sample *s, double value) {
    s->keys[s->count] = key_of(value);
    s->count += (value != 0) & (fabs(value) < INFINITY);
    s->zeros |= value == 0;
}

/* Writes them rising, and returns how many. */
static int64_t distinct_values(sample *s, uint64_t *spare, double *values) {
    uint64_t *keys = s->keys;
    if (s->zeros)
        keys[s->count++] = key_of(0);
    sort_keys(keys, spare, s->count);
    int64_t distinct = 0;
    for (int64_t k = 0; k < s->count; k++) {
        values[distinct] = value_of(keys[k]);
        distinct += !k || keys[k] != keys[k - 1];
    }
    return distinct;
}

/* Rows outside the sample may hold a rare flag or a far cluster. This steps out from the sample's
 * last value toward the column's own extreme, each time eight times as far. Returns how often. */
static int add_tail(double *last, int64_t size, int outward, double extreme) {
    int inside = (int)QB_MIN(size - 1, 3), count = 0;
    double end = *last, distance = extreme - end;
    double spacing = inside ? fabs(end - last[-outward * inside]) / inside : INFINITY;
    if (!(outward * distance > 0 && isfinite(distance)))
        return 0;
    for (int k = TAIL_VALUES - 1; k >= 0; k--) {
        double value = k ? end + ldexp(distance, -3 * k) : extreme;
        if (!k || fabs(value - end) > spacing)
            last[outward * ++count] = value;
    }
    return count;
}

static int numeric_edges(const job *job, int32_t column, sample *s, workspace *w, double *edges) {
    double *values = w->values + TAIL_VALUES;
    int64_t size = distinct_values(s, w->spare, values);
    if (job->by.ranges && size) {
        int below = add_tail(values, size, -1, job->by.ranges[2 * column]);
        size += below + add_tail(values + size - 1, size, 1, job->by.ranges[2 * column + 1]);
        values -= below;
    }
    return job->kernels->cut(values, w->scratch, size, job->by.max_bins, edges);
}

static void sample_sparse(const job *job, const qb_column *column, sample *s) {
    int64_t step = QB_MAX(1, qb_ceil_div(column->num_stored, job->by.num_sampled));
    for (int64_t k = 0; k < column->num_stored; k += step)
        add_value(s, qb_value_at(column, k));
    s->zeros |= column->num_stored < job->table->num_rows;
}

static qb_status group_task(void *context, int64_t group, int worker, qb_error *error) {
    job *job = context;
    workspace *w = &job->spaces[worker];
    int32_t first = (int32_t)group * GROUP, size = QB_MIN(GROUP, job->table->num_columns - first);
    const qb_column *columns = job->table->columns + first;
    sample samples[GROUP];
    for (int c = 0; c < size; c++) {
        samples[c] = (sample){.keys = w->keys + c * (job->by.num_sampled + 1)};
        if (columns[c].num_stored >= 0)
            sample_sparse(job, &columns[c], &samples[c]);
    }
    for (int64_t start = 0; start < job->by.num_sampled; start += 64) {
        int64_t end = QB_MIN(start + 64, job->by.num_sampled);
        for (int c = 0; c < size; c++) {
            qb_column column = columns[c];
            if (column.num_stored >= 0 || (job->by.categories && job->by.categories[first + c]))
                continue;
            sample s = samples[c];
            for (int64_t k = start; k < end; k++)
                add_value(&s, qb_value_at(&column, job->by.sampled[k]));
            samples[c] = s;
        }
    }
    for (int c = 0; c < size; c++) {
        double edges[QB_MAX_EDGES];
        int count = job->by.categories ? job->by.categories[first + c] : 0;
        for (int k = 0; k < count; k++)
            edges[k] = k + 0.5;
        if (!count)
            count = numeric_edges(job, first + c, &samples[c], w, edges);
        if (!(job->edges[first + c] = QB_NEW(&w->arena, double, count)))
            return QB_OUT_OF_MEMORY(error);
        memcpy(job->edges[first + c], edges, count * sizeof *edges);
        job->counts[first + c] = count;
    }
    return QB_OK;
}

static qb_status collect(const job *job, qb_edges **edges, qb_error *error) {
    int32_t num_columns = job->table->num_columns;
    int64_t total = 0;
    for (int32_t j = 0; j < num_columns; j++)
        total += job->counts[j];
    QB_SCRATCH(arena);
    found_edges *found = QB_NEW(&arena, found_edges, 1);
    int64_t *offsets = QB_ZEROS(&arena, int64_t, (int64_t)num_columns + 1);
    double *values = QB_NEW(&arena, double, total);
    if (arena.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t j = 0; j < num_columns; j++) {
        memcpy(values + offsets[j], job->edges[j], job->counts[j] * sizeof *values);
        offsets[j + 1] = offsets[j] + job->counts[j];
    }
    *found = (found_edges){{num_columns, offsets, values}, arena};
    arena = (qb_arena){0};
    *edges = &found->edges;
    return QB_OK;
}

qb_status qb_edges_find(const qb_table *table, const qb_sampling *sampling, int32_t num_threads,
                        qb_edges **edges, qb_error *error) {
    QB_TRY(qb_check_table(table, error));
    const int64_t num_sampled = sampling->num_sampled, *sampled = sampling->sampled;
    const int32_t max_bins = sampling->max_bins, *categories = sampling->categories;
    QB_REQUIRE(max_bins >= 2 && max_bins <= QB_MAX_EDGES + 1, "max_bins must be 2 to %d",
               QB_MAX_EDGES + 1);
    QB_REQUIRE(num_sampled >= 1 && num_sampled < INT32_MAX, "the sample must hold a row");
    for (int64_t k = 0; k < num_sampled; k++)
        QB_REQUIRE(sampled[k] >= 0 && sampled[k] < table->num_rows, "a sampled row is missing");
    for (int32_t j = 0; categories && j < table->num_columns; j++)
        QB_REQUIRE(categories[j] >= 0 && categories[j] <= QB_MAX_EDGES,
                   "column %d must have at most %d categories", j, QB_MAX_EDGES);

    int64_t groups = qb_ceil_div(table->num_columns, GROUP);
    int threads = qb_threads_for(num_threads, groups, 20.0 * num_sampled * table->num_columns);
    const qb_kernels *kernels;
    QB_TRY(qb_dispatch(&kernels, error));
    QB_SCRATCH(scratch);
    job job = {table,
               *sampling,
               QB_NEW(&scratch, workspace, threads),
               QB_NEW(&scratch, double *, table->num_columns),
               QB_NEW(&scratch, int64_t, table->num_columns),
               kernels};
    int64_t room = num_sampled + 2 * TAIL_VALUES + 2;
    for (int t = 0; t < threads && !scratch.failed; t++)
        job.spaces[t] = (workspace){.keys = QB_NEW(&scratch, uint64_t, GROUP *(num_sampled + 1)),
                                    .spare = QB_NEW(&scratch, uint64_t, num_sampled + 1),
                                    .values = QB_NEW(&scratch, double, room),
                                    .scratch = QB_NEW(&scratch, double, room)};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    qb_status status = qb_parallel(threads, groups, group_task, &job, NULL, error);
    if (status == QB_OK)
        status = collect(&job, edges, error);
    for (int t = 0; t < threads; t++)
        qb_release(&job.spaces[t].arena);
    return status;
}

void qb_edges_free(qb_edges *edges) {
    if (edges)
        qb_release(&((found_edges *)edges)->arena);
}
