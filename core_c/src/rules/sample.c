/* A sample of rows in coarse bins, listed row by row. */
#include "kernels/kernels.h"

qb_status qb_check_coarse_bins(const qb_coarse_bins *coarse, const qb_edges *edges,
                               qb_error *error) {
    QB_REQUIRE(coarse && coarse->num_columns == edges->num_columns && coarse->starts[0] == 0,
               "the coarse bins do not match the edges");
    for (int32_t j = 0; j < coarse->num_columns; j++) {
        int64_t first = coarse->starts[j], count = coarse->starts[j + 1] - first;
        int missing = qb_num_edges(edges, j) + 1;
        QB_REQUIRE(count == 0 || (count >= 2 && count <= missing + 1 && coarse->usual[j] < count),
                   "column %d has a wrong number of coarse bins", j);
        const uint8_t *codes = coarse->first_codes + first;
        for (int k = 0; k < count; k++)
            QB_REQUIRE((k ? codes[k] > codes[k - 1] : !codes[k]) &&
                           (k < count - 1 || codes[k] == missing),
                       "the coarse bins of column %d must rise from 0 to its missing code", j);
    }
    int32_t size = coarse->starts[coarse->num_columns];
    QB_REQUIRE(size > 0 && size <= UINT16_MAX - QB_ENTRY_RUN,
               "there are too few or too many coarse bins");
    return QB_OK;
}

static void *copy_of(qb_arena *arena, const void *values, int64_t count, size_t size) {
    void *copy = qb_take(arena, count, size);
    return copy && count ? memcpy(copy, values, count * size) : copy;
}

/* Calls for each row outside a column's usual bin: without `entries` to count, and then to list. */
static void visit(const qb_sample *s, uint8_t *codes, int32_t *ends, uint16_t *entries) {
    const qb_coarse_bins *coarse = &s->coarse;
    for (int32_t j = 0; j < coarse->num_columns; j++) {
        int first = coarse->starts[j], count = coarse->starts[j + 1] - first;
        if (!count)
            continue;
        uint16_t bins[QB_CODES];
        for (int code = 0, k = 0; code < QB_CODES; code++) {
            k += k + 1 < count && code == coarse->first_codes[first + k + 1];
            bins[code] = (uint16_t)(first + k);
        }
        int usual = first + coarse->usual[j];
        uint8_t low = coarse->first_codes[usual];
        uint8_t span =
            (uint8_t)(usual + 1 < first + count ? coarse->first_codes[usual + 1] - 1 - low : 0);
        qb_gather_codes(s->bins, j, s->count, s->rows, codes);
        for (int32_t row = 0, size = s->count; !entries && row < size; row++)
            ends[row] += (uint8_t)(codes[row] - low) > span;
        /* Each row has a spare entry, so the usual bin can be written and then written over. */
        for (int32_t row = 0, size = s->count; entries && row < size; row++) {
            entries[ends[row]] = bins[codes[row]];
            ends[row] += bins[codes[row]] != usual;
        }
    }
}

qb_status qb_sample_create(const qb_bins *bins, const qb_coarse_bins *coarse, int32_t count,
                           const int64_t *rows, const int32_t *repeats, qb_sample **sample,
                           qb_error *error) {
    QB_REQUIRE(bins && count >= 0, "the bins or the rows are missing");
    QB_TRY(qb_check_coarse_bins(coarse, &bins->edges, error));
    for (int32_t k = 0; k < count; k++)
        QB_REQUIRE(rows[k] > (k ? rows[k - 1] : -1) && rows[k] < bins->num_rows && repeats[k] >= 0,
                   "the sampled rows must rise and lie within the table");
    QB_SCRATCH(arena);
    QB_SCRATCH(scratch);
    int32_t width = coarse->num_columns, spare = coarse->starts[width];
    qb_sample *s = QB_NEW(&arena, qb_sample, 1);
    qb_sample own = {.bins = bins,
                     .coarse = {width, copy_of(&arena, coarse->starts, width + 1, sizeof(int32_t)),
                                copy_of(&arena, coarse->first_codes, spare, 1),
                                copy_of(&arena, coarse->usual, width, 1)},
                     .count = count,
                     .rows = copy_of(&arena, rows, count, sizeof *rows),
                     .repeats = copy_of(&arena, repeats, count, sizeof *repeats)};
    int32_t *starts = QB_NEW(&arena, int32_t, count + 1),
            *ends = QB_ZEROS(&scratch, int32_t, count);
    uint8_t *codes = QB_NEW(&scratch, uint8_t, count);
    if (arena.failed || scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    visit(&own, codes, ends, NULL);
    int64_t total = starts[0] = 0;
    for (int32_t row = 0; row < count; row++) {
        total += qb_round_up(ends[row] + 1, QB_ENTRY_RUN);
        if (total > INT32_MAX)
            return QB_FAIL(error, QB_TOO_LARGE, "the sample has too many cells");
        starts[row + 1] = (int32_t)total, ends[row] = starts[row];
    }
    uint16_t *entries = QB_NEW(&arena, uint16_t, total);
    if (arena.failed)
        return QB_OUT_OF_MEMORY(error);
    visit(&own, codes, ends, entries);
    for (int32_t row = 0; row < count; row++)
        for (int32_t k = ends[row]; k < starts[row + 1]; k++)
            entries[k] = (uint16_t)(spare + k % QB_ENTRY_RUN);
    own.starts = starts, own.entries = entries, own.arena = arena;
    *(*sample = s) = own;
    arena = (qb_arena){0};
    return QB_OK;
}

void qb_sample_free(qb_sample *sample) {
    if (sample) {
        qb_arena arena = sample->arena;
        qb_release(&arena);
    }
}

static int64_t size_of(const qb_coarse_bins *coarse, const qb_rules *parents, int32_t index) {
    return qb_sibling_offset(coarse, qb_rule_size(qb_rule_at(parents, index), parents->width));
}

void qb_lay_out_parents(const qb_coarse_bins *coarse, const qb_rules *parents, int64_t *offsets) {
    offsets[0] = qb_coarse_size(coarse);
    for (int32_t k = 0; k < parents->count; k++)
        offsets[k + 1] = offsets[k] + size_of(coarse, parents, k);
}

int64_t qb_parent_histograms_size(const qb_coarse_bins *coarse, const qb_rules *parents) {
    int64_t size = qb_coarse_size(coarse);
    for (int32_t k = 0; k < parents->count; k++)
        size += size_of(coarse, parents, k);
    return size;
}
