/* Turns a table into cells of codes. */
#include "kernels/kernels.h"

enum {
    GROUP = 32,              /* columns read together */
    STRIDE = QB_CHUNK + 320, /* of the scratch codes: room for a whole last block */
    SLAB = 1 << 21,          /* bytes of cells taken from the system at a time */
    SPARSE_BYTES = 3         /* a row number and a code */
};

typedef struct workspace {
    qb_ladder *ladders;
    uint8_t *codes;
    uint8_t *room;
    int64_t room_left;
} workspace;

typedef struct job {
    const qb_table *table;
    const qb_edges *edges;
    const qb_kernels *kernels;
    qb_bins *bins;
    workspace *spaces;
    int64_t num_groups;
} job;

static void build_ladder(const qb_edges *edges, int32_t column, qb_ladder *ladder) {
    int count = ladder->num_edges = qb_num_edges(edges, column);
    ladder->edges = edges->values + edges->offsets[column];
    for (ladder->num_levels = 0; 1 << ladder->num_levels <= count;)
        ladder->num_levels++;
    for (int level = 0; level < ladder->num_levels; level++) {
        for (int k = 0; k < QB_MAX(QB_PAD, 1 << level); k++) {
            int edge = ((2 * k + 1) << (ladder->num_levels - 1 - level)) - 1;
            ladder->rungs[qb_level_start(level) + k] =
                edge < count ? (float)ladder->edges[edge] : INFINITY;
        }
    }
}

/* Makes room for a cell with `others` rows that differ from the usual code. */
static bool open_cell(job *job, int worker, qb_cell *cell, int rows, int others, uint8_t usual) {
    workspace *w = &job->spaces[worker];
    *cell = (qb_cell){.usual = usual, .sparse = SPARSE_BYTES * others < rows};
    cell->count = cell->sparse ? others : rows;
    int64_t bytes = qb_round_up(cell->sparse ? SPARSE_BYTES * others : rows, 2);
    if (!w->room || bytes > w->room_left) {
        w->room_left = QB_MIN(SLAB, (job->table->num_rows + 1) * job->table->num_columns);
        /* Kernels may read a vector past the end. */
        if (!(w->room = QB_NEW(&job->bins->stores[worker], uint8_t, w->room_left + QB_ALIGN)))
            return false;
    }
    cell->rows = cell->sparse ? (uint16_t *)w->room : NULL;
    cell->codes = w->room + (cell->sparse ? 2 * others : 0);
    w->room += bytes;
    w->room_left -= bytes;
    return true;
}

/* Boyer and Moore's majority vote, on a spread of rows. */
static uint8_t likely_majority(const uint8_t *codes, int count) {
    uint8_t leader = 0;
    for (int k = 0, lead = 0; k < count; k += 1 + count / 128) {
        leader = lead ? leader : codes[k];
        lead += codes[k] == leader ? 1 : -1;
    }
    return leader;
}

static bool store_dense(job *job, int worker, qb_cell *cell, const uint8_t *codes, int rows) {
    uint8_t usual = likely_majority(codes, rows);
    uint16_t others[QB_CHUNK + QB_ALIGN];
    int count = job->kernels->find_others(codes, rows, usual, rows / SPARSE_BYTES + 1, others);
    if (!open_cell(job, worker, cell, rows, count, usual))
        return false;
    if (!cell->sparse) {
        memcpy(cell->codes, codes, rows);
        return true;
    }
    memcpy(cell->rows, others, count * sizeof *others);
    uint8_t *kept = cell->codes;
    for (int k = 0; k < count; k++)
        kept[k] = codes[others[k]];
    return true;
}

static bool encode(const job *job, const qb_column *column, const qb_ladder *ladder, int64_t start,
                   int count, uint8_t *codes) {
    _Alignas(QB_ALIGN) double block[QB_BLOCK];
    if (!job->kernels->load(column, start, count, block))
        return false;
    job->kernels->encode(ladder, block, count, codes);
    return true;
}

static qb_status bin_sparse(job *job, int worker, int32_t j, const qb_ladder *ladder, int64_t start,
                            int rows, uint8_t *codes, qb_cell *cell, qb_error *error) {
    const qb_column *column = &job->table->columns[j];
    qb_column stored = qb_stored_values(column);
    int64_t first = qb_stored_before(column, start);
    int count = (int)(qb_stored_before(column, start + rows) - first);
    for (int k = 0; k < count; k += QB_BLOCK)
        if (!encode(job, &stored, ladder, first + k, QB_MIN(QB_BLOCK, count - k), codes + k))
            return QB_INFINITE(error, j);
    uint8_t zero = 0;
    while (zero < ladder->num_edges && ladder->edges[zero] < 0)
        zero++;
    if (!open_cell(job, worker, cell, rows, count, zero))
        return QB_OUT_OF_MEMORY(error);
    if (!cell->sparse)
        memset(cell->codes, zero, rows);
    for (int k = 0; k < count; k++) {
        uint16_t row = (uint16_t)(column->rows[first + k] - start);
        cell->codes[cell->sparse ? k : row] = codes[k];
        if (cell->sparse)
            cell->rows[k] = row;
    }
    return QB_OK;
}

static qb_status bin_task(void *context, int64_t index, int worker, qb_error *error) {
    job *job = context;
    const qb_table *table = job->table;
    workspace *w = &job->spaces[worker];
    int64_t chunk = index / job->num_groups, start = chunk * QB_CHUNK;
    int32_t first = (int32_t)(index % job->num_groups) * GROUP;
    int size = QB_MIN(GROUP, table->num_columns - first);
    int rows = (int)QB_MIN(QB_CHUNK, table->num_rows - start);
    const qb_column *columns = table->columns + first;
    qb_cell *cells = job->bins->cells + chunk * table->num_columns + first;

    for (int c = 0; c < size; c++)
        build_ladder(job->edges, first + c, &w->ladders[c]);
    for (int row = 0; row < rows; row += QB_BLOCK)
        for (int c = 0; c < size; c++)
            if (columns[c].num_stored < 0 &&
                !encode(job, &columns[c], &w->ladders[c], start + row, QB_MIN(QB_BLOCK, rows - row),
                        w->codes + c * STRIDE + row))
                return QB_INFINITE(error, first + c);
    for (int c = 0; c < size; c++) {
        uint8_t *codes = w->codes + c * STRIDE;
        if (columns[c].num_stored >= 0)
            QB_TRY(bin_sparse(job, worker, first + c, &w->ladders[c], start, rows, codes, &cells[c],
                              error));
        else if (!store_dense(job, worker, &cells[c], codes, rows))
            return QB_OUT_OF_MEMORY(error);
    }
    return QB_OK;
}

qb_status qb_bins_create(const qb_table *table, const qb_edges *edges, int32_t num_threads,
                         qb_bins **bins, qb_error *error) {
    QB_TRY(qb_check_table(table, error));
    QB_TRY(qb_check_edges(edges, error));
    int32_t num_columns = table->num_columns;
    QB_REQUIRE(edges->num_columns == num_columns, "the edges are for %d columns, not %d",
               edges->num_columns, num_columns);
    job job = {.table = table, .edges = edges, .num_groups = qb_ceil_div(num_columns, GROUP)};
    QB_TRY(qb_dispatch(&job.kernels, error));
    int64_t chunks = qb_ceil_div(table->num_rows, QB_CHUNK), tasks = chunks * job.num_groups;
    int threads = qb_threads_for(num_threads, tasks, (double)table->num_rows * num_columns);

    QB_SCRATCH(scratch);
    job.spaces = QB_NEW(&scratch, workspace, threads);
    for (int t = 0; t < threads && !scratch.failed; t++)
        job.spaces[t] = (workspace){.ladders = QB_NEW(&scratch, qb_ladder, GROUP),
                                    .codes = QB_NEW(&scratch, uint8_t, GROUP *STRIDE)};
    QB_SCRATCH(arena);
    job.bins = QB_NEW(&arena, qb_bins, 1);
    int64_t *offsets = QB_NEW(&arena, int64_t, (int64_t)num_columns + 1);
    qb_cell *cells = QB_NEW(&arena, qb_cell, chunks * num_columns);
    qb_arena *stores = QB_ZEROS(&arena, qb_arena, threads);
    if (scratch.failed || arena.failed)
        return QB_OUT_OF_MEMORY(error);
    memcpy(offsets, edges->offsets, ((size_t)num_columns + 1) * sizeof *offsets);
    *job.bins = (qb_bins){arena, table->num_rows, chunks, {num_columns, offsets, NULL},
                          cells, threads,         stores};
    arena = (qb_arena){0};

    qb_status status = qb_parallel(threads, tasks, bin_task, &job, NULL, error);
    if (status == QB_OK)
        *bins = job.bins;
    else
        qb_bins_free(job.bins);
    return status;
}

void qb_bins_free(qb_bins *bins) {
    if (!bins)
        return;
    for (int t = 0; t < bins->num_stores; t++)
        qb_release(&bins->stores[t]);
    qb_release(&bins->arena);
}
