/* Turns any bytes into calls of the library, with arrays of the sizes that the calls claim and any
 * values in them. A call may refuse, but must not crash, leak or hang. */
#ifndef FUZZ_H
#define FUZZ_H

#include "fuzz_solvers.h"
#include "qboost_detection.h"
#include "qboost_training.h"

static int answer_anything(void *context, const qb_batch *batch, int8_t *states) {
    (void)context;
    for (int64_t k = 0; k < batch->count * batch->n; k++)
        states[k] = (int8_t)(batch->initial_states[k] + up_to(5) / 4 * next_byte());
    return !up_to(40);
}

static void fuzz_round(qb_moments moments, const int32_t *points, qb_link link) {
    qb_round round = {moments,    up_to(moments.n), points,     &link,           real(), real() / 8,
                      integer(9), 1 + up_to(6),     integer(4), answer_anything, NULL};
    int32_t count;
    qb_choose_points(&round, ARRAY(int32_t, QB_MAX_CANDIDATES *moments.n), &count, NULL);
}

static void fuzz_sums(const qb_bins *bins, const qb_edges *edges, int rows, const int32_t *kinds) {
    int count = up_to(6), width = edges->num_columns, reach = up_to(200), wanted = up_to(8);
    FILLED(int32_t, masses, 2 * rows, next_byte() << 15);
    FILLED(int32_t, columns, count, integer(width - 1));
    FILLED(int8_t, tables, count *QB_CODES, k % QB_CODES > (k / QB_CODES) * 3 ? 1 : -1);
    FILLED(int32_t, points, count, integer(15));
    FILLED(double, weights, count, real());
    int8_t *cast = ARRAY(int8_t, count *rows);
    int32_t *totals = ARRAY(int32_t, rows), *pairs = ARRAY(int32_t, 2 * rows), found;
    int64_t *sums = ARRAY(int64_t, 2 * (edges->offsets[width] + 2 * width));
    int64_t *tally = ARRAY(int64_t, 2 * (2 * reach + 1));
    int64_t *gram = ARRAY(int64_t, (count + 1) * (count + 1));
    qb_learners learners = {count, columns, tables};
    qb_votes votes = {count, rows, 1 + up_to(1) * integer(30) % 64, cast};
    qb_link link = {real(), real()};
    if (qb_cast_votes(bins, &learners, threads(), cast, NULL))
        return;
    qb_totals(&votes, points, threads(), totals, NULL);
    qb_newton_pairs(rows, totals, masses, link, fabs(real()) / 8, fabs(real()) * 0x1p-24, threads(),
                    pairs, NULL);
    int64_t *gradient = ARRAY(int64_t, count + 1);
    qb_gram(&votes, up_to(1) ? pairs : masses, threads(), gram, gradient, NULL);
    fuzz_round((qb_moments){1, count, gram, gradient, real() * 0x1p-20, up_to(1)}, points, link);
    qb_tallied tallied = {1, count, points, reach, tally, fabs(real())};
    qb_linked linked;
    if (!qb_tally(&votes, 1, points, reach, masses, threads(), tally, NULL))
        qb_best_link(&tallied, real(), real(), &linked, NULL);
    qb_histogram(bins, pairs, threads(), sums, NULL);
    qb_stump_search search = {edges, kinds, 1, sums, real(), real(), learners, weights};
    int8_t *proposed = ARRAY(int8_t, (count + wanted) * QB_CODES);
    qb_propose_stumps(&search, wanted, threads(), ARRAY(int32_t, count + wanted), proposed, &found,
                      NULL);
}

static void fuzz_tables(void) {
    int rows = 1 + up_to(80), width = 1 + up_to(3), count = up_to(4);
    qb_column *columns = ARRAY(qb_column, width);
    for (int j = 0; j < width; j++) {
        int stored = up_to(1) ? up_to(rows) : -1, size = stored < 0 ? rows : stored;
        FILLED(double, values, size, real());
        FILLED(int32_t, places, size, up_to(200) ? k : integer(rows));
        columns[j] =
            (qb_column){values, sizeof *values, (qb_dtype)(up_to(1) * up_to(7)), stored, places};
    }
    qb_table table = {rows, width, columns};
    FILLED(int64_t, sampled, rows, up_to(200) ? k : integer(rows));
    FILLED(int32_t, kinds, width, up_to(1) * integer(9));
    qb_edges *edges;
    qb_bins *bins;
    if (!qb_edges_find(&table, rows, sampled, integer(250), kinds, threads(), &edges, NULL)) {
        for (int j = 0; j < width; j++)
            kinds[j] -= kinds[j] ? 0 : up_to(2);
        if (!qb_bins_create(&table, edges, threads(), &bins, NULL)) {
            fuzz_sums(bins, edges, rows, kinds);
            qb_bins_free(bins);
        }
        qb_edges_free(edges);
    }
    FILLED(int32_t, read, count, integer(width - 1));
    FILLED(double, thresholds, count, real());
    FILLED(int32_t, points, 2 * count, integer(99));
    qb_steps steps = {count, 1 + up_to(1), read, thresholds, points};
    qb_predict(&table, &steps, threads(), ARRAY(int32_t, 2 * rows), NULL);
    FILLED(int64_t, starts, rows + 1, up_to(200) ? k : up_to(rows + 1) - 1);
    FILLED(int32_t, stored, rows, integer(width));
    FILLED(double, entries, rows, real());
    FILLED(int32_t, picked, width, up_to(99) ? k : integer(width));
    qb_sparse_rows sparse = {rows, width + 1, starts, stored, entries, (qb_dtype)up_to(7), 8};
    qb_predict_rows(&sparse, width, picked, &steps, threads(), ARRAY(int32_t, 2 * rows), NULL);
}

static void fuzz_supports(void) {
    int n = up_to(9);
    FILLED(double, hessian, n *n, real() + 20 * (k % (n + 1) == 0));
    FILLED(double, target, n, real());
    FILLED(uint8_t, support, n, up_to(1));
    qb_quadratic model = {1, n, hessian, target, up_to(1)};
    double *worth = ARRAY(double, n), *weights = ARRAY(double, n), value;
    qb_extend_support(&model, integer(n), integer(n), real(), ARRAY(int32_t, n), worth, weights,
                      NULL);
    qb_refit_supports(&model, 1, support, integer(n), real(), weights, &value, NULL);
}

static void fuzz_coding(void) {
    int count = up_to(70), width = up_to(5), rows = up_to(9);
    FILLED(double, values, count *width, real());
    FILLED(double, given, rows *width, real());
    qb_signals signals = {rows, (qb_dtype)up_to(2), given, fabs(real()), fmin(fabs(real()), 2)};
    qb_options options;
    qb_options_defaults(&options, QB_TABU);
    options.num_threads = threads();
    qb_atoms *atoms;
    if (!qb_atoms_create(count, width, values, &atoms, NULL)) {
        qb_encode(atoms, &signals, &options, ARRAY(int8_t, rows *count), NULL);
        qb_atoms_free(atoms);
    }
}

static void fuzz_detection(void) {
    int height = 1 + up_to(40), width = 1 + up_to(70), rows = 1 + up_to(4), columns = 1 + up_to(4);
    qb_view view = {real(), real(), fabs(real()), 2 + integer(6) % 9, up_to(20), up_to(20)};
    qb_rectangle r = {
        integer(rows / 2),   integer(columns / 2), 1, 1 + integer(1) / 2, 1, 1 + integer(1) / 2,
        .low = integer(200), .step = integer(200)};
    for (int k = 0; k < QB_BINS; k++)
        r.weights[k] = integer(99), r.votes[k] = integer(99);
    qb_stage stage = {1, integer(50), (float)real()};
    qb_cascade cascade = {rows, columns, up_to(1), &stage, &r};
    qb_scan scan = {1, &view, real(), fabs(real()) / 4};
    int count = up_to(20);
    FILLED(float, masses, count, real());
    FILLED(uint8_t, channels, count * QB_CHANNELS * rows * columns, k * 37 % 251);
    FILLED(float, pixels, height *width, k % 97 ? (double)(k * k % 255) : fmin(real(), 1e30));
    qb_image image = {height, width, pixels};
    qb_options options;
    qb_options_defaults(&options, QB_TABU);
    options.num_threads = threads();
    qb_box *boxes;
    int64_t found;
    qb_channels(&image, &view, ARRAY(uint8_t, QB_CHANNELS *view.rows *view.columns), NULL);
    if (!qb_detect(&cascade, &image, &scan, &options, &boxes, &found, NULL))
        qb_boxes_free(boxes);
    qb_windows *windows;
    if (!qb_windows_create(count, rows, columns, channels, &windows, NULL)) {
        if (up_to(1))
            memset(r.weights, 0, sizeof r.weights);
        qb_fit_rectangles(windows, masses, 1, &r, threads(), ARRAY(float, 2 * QB_BINS), NULL);
        qb_bin_rectangles(windows, 1, &r, threads(), ARRAY(uint8_t, count), NULL);
        qb_windows_free(windows);
    }
}

/* libFuzzer's entry point. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static void (*const parts[])(void) = {fuzz_solvers,  fuzz_solvers, fuzz_tables,
                                          fuzz_supports, fuzz_coding,  fuzz_detection};
    input = bytes, input_end = bytes + size;
    parts[up_to(5)]();
    while (num_blocks)
        free(blocks[--num_blocks]);
    return 0;
}

#endif
