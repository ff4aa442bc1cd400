/* Turns any bytes into calls of the library, with arrays of the sizes that the calls claim and any
 * values in them. A call may refuse, but must not crash, leak or hang. */
#ifndef FUZZ_H
#define FUZZ_H

#include "fuzz_solvers.h"
#include "qboost_detection.h"
#include "qboost_training.h"

static void fuzz_selection(qb_pool pool) {
    int n = pool.n, outputs = pool.num_outputs, window = 1 + up_to(11);
    FILLED(double, weights, outputs *n, real());
    FILLED(double, penalties, n, real() / 8);
    FILLED(int8_t, signs, n, integer(2) % 256 - 1);
    FILLED(int8_t, chosen, window, next_byte());
    pool.weights = weights, pool.penalties = penalties, pool.signs = signs;
    pool.num_members = integer(n), pool.ridge = fabs(real()), pool.damping = up_to(1) * real();
    qb_distinct_learners(&pool, ARRAY(uint8_t, n), NULL);
    qb_selection *selection;
    if (qb_selection_create(&pool, integer(n), &selection, NULL))
        return;
    double *matrix = ARRAY(double, window *window), gain;
    for (int32_t round = 0, size; round < 3; round++) {
        qb_selection_qubo(selection, window, matrix, &size, NULL);
        qb_selection_apply(selection, chosen, &gain, NULL);
    }
    int32_t *support = ARRAY(int32_t, n), size = qb_selection_support(selection, support, weights);
    if (size && !up_to(9))
        support[0] = integer(n);
    double *hessians = ARRAY(double, outputs * size * size);
    qb_selection_model(selection, size, support, hessians, ARRAY(double, outputs *size), NULL);
    qb_selection_free(selection);
}

/* These matrices need not be symmetric or positive. */
static void fuzz_pools(void) {
    int n = up_to(9), side = n + 1, outputs = 1 + up_to(1);
    FILLED(int64_t, grams, outputs * side * side,
           (int64_t)integer(99) - 50 + 200 * (k % (side * side) % (side + 1) == 0));
    FILLED(int64_t, gradients, outputs *side, (int64_t)integer(250) - 125);
    fuzz_selection((qb_pool){outputs, n, grams, gradients, .unit = fabs(real())});
}

static qb_rules any_rules(int count, int width, int columns) {
    qb_condition *conditions = ARRAY(qb_condition, count * width);
    for (int k = 0; k < count * width; k++) {
        conditions[k].column = up_to(k % width ? 2 : 30) ? integer(columns - 1) : -1;
        uint32_t low = (uint32_t)next_byte() * 0x01010101u, rest = up_to(1) ? UINT32_MAX : 0;
        for (int word = 0; word < QB_CODES / 32; word++)
            conditions[k].codes[word] = word ? rest : low;
    }
    return (qb_rules){count, width, conditions};
}

static qb_coarse_bins any_coarse_bins(const qb_edges *edges) {
    int width = edges->num_columns, count = 0;
    int32_t *starts = ARRAY(int32_t, width + 1);
    uint8_t first_codes[QB_CODES * 4], *usual = ARRAY(uint8_t, width);
    for (int j = 0; j < width; starts[++j] = count) {
        int missing = (int)(edges->offsets[j + 1] - edges->offsets[j]) + 1, step = up_to(4);
        for (int code = 0; step && code <= missing; code++)
            if (code % step == 0 || code == missing)
                first_codes[count++] = (uint8_t)code;
        usual[j] = (uint8_t)integer(1);
    }
    FILLED(uint8_t, exact, count, first_codes[k]);
    if (count && !up_to(30))
        exact[up_to(count - 1)] = (uint8_t)next_byte();
    return (qb_coarse_bins){width, starts, exact, usual};
}

static void fuzz_rules(const qb_bins *bins, const qb_edges *edges, int rows, const int32_t *kinds) {
    int columns = edges->num_columns, width = 1 + up_to(3), outputs = 1 + up_to(1);
    int64_t num_bins = edges->offsets[columns] + 2 * columns;
    qb_rules members = any_rules(up_to(4), width, columns);
    qb_rules parents = up_to(1) ? members : any_rules(up_to(3), width, columns);
    qb_coarse_bins coarse = any_coarse_bins(edges);
    FILLED(int32_t, sizes, num_bins, integer(3));
    FILLED(uint8_t, fine, num_bins, up_to(1));
    FILLED(int8_t, directions, columns, up_to(1) * (up_to(2) - 1));
    qb_condition *seen = memset(ARRAY(qb_condition, columns), -1, columns * sizeof *seen);
    for (int j = 0; j < columns; j++)
        seen[j].column = j, seen[j].codes[0] <<= up_to(1);
    qb_grammar grammar = {edges, kinds, sizes, fine, directions, seen, .rule_penalty = real()};
    grammar.condition_penalty = real(), grammar.fine_penalty = real();
    grammar.set_penalty = real(), grammar.nat = real();
    int8_t *signs = ARRAY(int8_t, members.count);
    qb_rule_penalties(&grammar, &members, ARRAY(double, members.count), signs, NULL);

    FILLED(int32_t, pairs, 2 * outputs * rows, (next_byte() - (k % 2 ? 0 : 128)) * 32768);
    FILLED(double, weights, outputs * 4, real());
    int count = up_to(rows), step = count ? rows / count : 0;
    FILLED(int64_t, sampled, count, k *step);
    FILLED(int32_t, repeats, count, 1 + k % 3);
    if (count && !up_to(9))
        sampled[0] = integer(rows), repeats[0] = integer(9) % 65537;
    int64_t *sums = ARRAY(int64_t, 2 * outputs * num_bins);
    int64_t *by_parent = ARRAY(int64_t, 2 * outputs * qb_parent_histograms_size(&coarse, &parents));
    for (int o = 0; o < outputs; o++)
        qb_histogram(bins, pairs + 2 * o * rows, threads(), sums + 2 * o * num_bins, NULL);
    qb_sample *sample;
    if (!qb_sample_create(bins, &coarse, count, sampled, repeats, &sample, NULL)) {
        qb_parent_histograms(sample, &parents, outputs, pairs, threads(), by_parent, NULL);
        qb_sample_free(sample);
    }
    qb_rule_search search = {&grammar, outputs, fabs(real()) * 0x1p-20, .histograms = sums};
    search.ridge = real(), search.members = members, search.parents = parents;
    search.weights = search.parent_weights = weights;
    search.coarse = &coarse, search.parent_histograms = by_parent;
    int most = search.num_stumps = up_to(4);
    most += search.num_extensions = up_to(6);
    most += search.num_alterations = up_to(4);
    int32_t found;
    qb_propose_rules(&search, threads(), ARRAY(qb_condition, most * width), &found, NULL);
}

static void fuzz_sums(const qb_bins *bins, int width, int rows) {
    int count = up_to(6), max_total = up_to(200);
    FILLED(int32_t, targets, 2 * rows, next_byte() << 15);
    FILLED(int32_t, columns, count, integer(width - 1));
    FILLED(int8_t, tables, count *QB_CODES, k % QB_CODES > (k / QB_CODES) * 3 ? 1 : -1);
    FILLED(int32_t, points, count, integer(15));
    int8_t *values = ARRAY(int8_t, count *rows);
    int32_t *totals = ARRAY(int32_t, rows), *pairs = ARRAY(int32_t, 2 * rows);
    int64_t *histogram = ARRAY(int64_t, 2 * (2 * max_total + 1));
    int64_t *gram = ARRAY(int64_t, (count + 1) * (count + 1)), *sums = ARRAY(int64_t, count + 1);
    qb_votes votes = {count, rows, 1 + up_to(1) * integer(30) % 64, .values = values};
    if (up_to(1))
        votes.bins = bins, votes.rules = any_rules(count, 1 + up_to(QB_MAX_CONDITIONS), width);
    qb_look_up_votes(bins, &(qb_lookups){count, columns, tables}, threads(), values, NULL);
    qb_totals(&votes, points, threads(), totals, NULL);
    qb_expansion at = {(qb_loss)integer(2), .scale = real()};
    at.intercept = real(), at.unit = fabs(real()) * 0x1p-24;
    at.mean_step = fabs(real()) / 64, at.hessian_step = fabs(real()) / 64;
    qb_gradients(&at, rows, totals, targets, threads(), pairs, NULL);
    if (!qb_gram(&votes, up_to(1) ? pairs : targets, threads(), gram, sums, NULL))
        fuzz_selection((qb_pool){1, count, gram, sums, .unit = at.unit});
    qb_scaling scaling;
    if (!qb_score_histograms(&votes, 1, points, max_total, targets, threads(), histogram, NULL))
        qb_fit_scale(at.loss, max_total, histogram, at.unit, real(), real(), &scaling, NULL);
}

static qb_table any_table(void) {
    int rows = 1 + up_to(80), width = 1 + up_to(3);
    qb_column *columns = ARRAY(qb_column, width);
    for (int j = 0; j < width; j++) {
        int stored = up_to(1) ? up_to(rows) : -1, size = stored < 0 ? rows : stored;
        FILLED(double, values, size, real());
        FILLED(int32_t, places, size, up_to(200) ? k : integer(rows));
        columns[j] =
            (qb_column){values, sizeof *values, (qb_dtype)(up_to(1) * up_to(7)), stored, places};
    }
    return (qb_table){rows, width, columns};
}

static void fuzz_training(void) {
    qb_table table = any_table();
    int rows = (int)table.num_rows, width = table.num_columns, count = 1 + up_to(rows - 1);
    FILLED(int64_t, sampled, count, up_to(200) ? k : integer(rows));
    FILLED(int32_t, kinds, width, up_to(1) * integer(9));
    FILLED(double, ranges, 2 * width, 4 * real());
    qb_sampling sampling = {count, sampled, up_to(1) ? ranges : NULL, kinds, integer(250)};
    qb_edges *edges;
    qb_bins *bins;
    if (qb_edges_find(&table, &sampling, threads(), &edges, NULL))
        return;
    if (!qb_bins_create(&table, edges, threads(), &bins, NULL)) {
        if (up_to(1))
            fuzz_sums(bins, width, rows);
        else
            fuzz_rules(bins, edges, rows, kinds);
        qb_bins_free(bins);
    }
    qb_edges_free(edges);
}

static void fuzz_prediction(void) {
    qb_table table = any_table();
    int rows = (int)table.num_rows, width = table.num_columns;
    int count = 1 + up_to(4), rules = up_to(4), outputs = 1 + up_to(1), set_size = up_to(3);
    FILLED(int32_t, read, count, integer(width - 1));
    FILLED(double, bounds, 2 * count, real());
    FILLED(uint8_t, missing, count, next_byte());
    FILLED(int64_t, set_starts, count + 1, up_to(99) ? k / 2 * set_size : -1);
    FILLED(uint8_t, sets, count / 2 * set_size, up_to(1));
    FILLED(int32_t, rule_starts, rules + 1, up_to(99) ? 2 * k : up_to(2 * rules + 1) - 1);
    FILLED(int32_t, listed, 2 * rules, integer(count - 1));
    FILLED(int32_t, points, outputs *rules, integer(99));
    qb_tests tests = {count, read, bounds, missing, set_starts, sets};
    qb_scorecard card = {tests, rules, outputs, rule_starts, listed, points};
    int32_t *totals = ARRAY(int32_t, outputs *rows);
    qb_predict(&table, &card, threads(), totals, NULL);
    FILLED(int64_t, starts, rows + 1, up_to(200) ? k : up_to(rows + 1) - 1);
    FILLED(int32_t, stored, rows, integer(width));
    FILLED(double, entries, rows, real());
    FILLED(int32_t, picked, width, up_to(99) ? k : integer(width));
    qb_sparse_rows sparse = {rows, width + 1, starts, stored, entries, (qb_dtype)up_to(7), 8};
    qb_predict_rows(&sparse, width, picked, &card, threads(), totals, NULL);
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
    static void (*const parts[])(void) = {fuzz_solvers,  fuzz_solvers,  fuzz_training,
                                          fuzz_training, fuzz_training, fuzz_prediction,
                                          fuzz_pools,    fuzz_coding,   fuzz_detection};
    input = bytes, input_end = bytes + size;
    parts[up_to(8)]();
    while (num_blocks)
        free(blocks[--num_blocks]);
    return 0;
}

#endif
