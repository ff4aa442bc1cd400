/* Bins, votes, sums over rows and prediction, against loops over the rows. */
#include "rows.h"

enum {
    LEARNERS = 13,
    MODELS = 2,
    MAX_POINTS = 3,
    MAX_TOTAL = LEARNERS * MAX_POINTS * QB_MAX_VOTE
};

static int32_t pairs[ROWS][2], totals[2 * ROWS];
static int8_t expected_votes[LEARNERS + 1][ROWS]; /* the last is the constant */

static void check_edges(int max_bins) {
    CHECK(missing_code(CATEGORICAL) == CATEGORIES + 1);
    for (int row = 0; row < table.num_rows; row++)
        CHECK(codes[row][CATEGORICAL] == cells[row][CATEGORICAL]);
    for (int j = 0; j < CATEGORICAL; j++) {
        int counts[QB_CODES] = {0};
        CHECK(missing_code(j) <= max_bins);
        for (int64_t k = edges->offsets[j] + 1; k < edges->offsets[j + 1]; k++)
            CHECK(edges->values[k - 1] < edges->values[k]);
        for (int row = 0; row < table.num_rows; row++)
            counts[codes[row][j]]++;
        /* The dense columns are uniform, so their bins should be of much the same size. */
        for (int code = 0; code < missing_code(j) && j >= NEEDS_DOUBLES; code++)
            CHECK(counts[code] > 0 &&
                  (table.num_rows < ROWS || counts[code] < 4 * ROWS / max_bins));
    }
}

static void keeps_a_flag_outside_the_sample(void) {
    qb_column flag = {(double[]){0, 0, 0, 1}, sizeof(double), QB_FLOAT64, -1, NULL};
    qb_sampling sampling = {3, (int64_t[]){0, 1, 2}, (double[]){0, 1}, NULL, 255};
    qb_edges *found;
    OK(qb_edges_find, &(qb_table){4, 1, &flag}, &sampling, 1, &found);
    CHECK(found->offsets[1] == 1 && found->values[0] >= 0 && found->values[0] < 1);
    qb_edges_free(found);
}

static void check_histogram(void) {
    static int64_t expected[COLUMNS * QB_CODES][2], found[COLUMNS * QB_CODES][2];
    memset(expected, 0, sizeof expected);
    for (int row = 0; row < table.num_rows; row++)
        for (int j = 0; j < COLUMNS; j++)
            for (int part = 0; part < 2; part++)
                expected[first_bin(j) + codes[row][j]][part] += pairs[row][part];
    EACH_THREAD_COUNT {
        OK(qb_histogram, bins, *pairs, threads, memset(found, -1, sizeof found));
        CHECK(!memcmp(found, expected, first_bin(COLUMNS) * sizeof *expected));
    }
}

static void check_gram(const qb_votes *votes) {
    int64_t gram[LEARNERS + 1][LEARNERS + 1] = {0}, gradient[LEARNERS + 1] = {0};
    int64_t found_gram[LEARNERS + 1][LEARNERS + 1], found_gradient[LEARNERS + 1];
    memset(expected_votes[LEARNERS], 1, ROWS);
    for (int i = 0; i <= LEARNERS; i++) {
        for (int row = 0; row < table.num_rows; row++)
            gradient[i] += (int64_t)pairs[row][0] * expected_votes[i][row];
        for (int j = 0; j <= i; j++) {
            int64_t sum = 0;
            for (int row = 0; row < table.num_rows; row++)
                sum += (int64_t)pairs[row][1] * expected_votes[i][row] * expected_votes[j][row];
            gram[i][j] = gram[j][i] = sum;
        }
    }
    EACH_THREAD_COUNT {
        OK(qb_gram, votes, *pairs, threads, *found_gram, found_gradient);
        CHECK(!memcmp(found_gram, gram, sizeof gram));
        CHECK(!memcmp(found_gradient, gradient, sizeof gradient));
    }
}

static void check_totals(const qb_votes *votes) {
    static int32_t sums[MODELS][ROWS];
    static int64_t expected[MODELS][2 * MAX_TOTAL + 1][2], found[MODELS][2 * MAX_TOTAL + 1][2];
    int32_t points[MODELS][LEARNERS];
    memset(sums, 0, sizeof sums), memset(expected, 0, sizeof expected);
    for (int model = 0; model < MODELS; model++) {
        for (int i = 0; i < LEARNERS; i++) {
            points[model][i] = i ? below(2 * MAX_POINTS + 1) - MAX_POINTS : MAX_POINTS;
            for (int row = 0; row < table.num_rows; row++)
                sums[model][row] += points[model][i] * expected_votes[i][row];
        }
        for (int row = 0; row < table.num_rows; row++)
            for (int part = 0; part < 2; part++)
                expected[model][MAX_TOTAL + sums[model][row]][part] += pairs[row][part];
    }
    EACH_THREAD_COUNT {
        OK(qb_totals, votes, *points, threads, memset(totals, -1, sizeof totals));
        CHECK(!memcmp(totals, *sums, table.num_rows * sizeof *totals));
        OK(qb_score_histograms, votes, MODELS, *points, MAX_TOTAL, *pairs, threads,
           memset(found, -1, sizeof found));
        CHECK(!memcmp(found, expected, sizeof expected));
    }
    REFUSED("can pass", qb_score_histograms, votes, 1, *points, 1, *pairs, 1, **found);
}

static void check_lookups(int largest) {
    static int8_t tables[LEARNERS][QB_CODES], found[LEARNERS * ROWS];
    int32_t read[LEARNERS];
    for (int i = 0; i < LEARNERS; i++) {
        read[i] = i % COLUMNS;
        for (int code = 0; code < QB_CODES; code++)
            tables[i][code] = code && below(1 + 5 * i) ? tables[i][code - 1]
                                                       : (int8_t)(below(2 * largest + 1) - largest);
        for (int row = 0; row < table.num_rows; row++)
            expected_votes[i][row] = tables[i][codes[row][read[i]]];
    }
    EACH_THREAD_COUNT {
        OK(qb_look_up_votes, bins, &(qb_lookups){LEARNERS, read, *tables}, threads,
           memset(found, 99, sizeof found));
        for (int i = 0; i < LEARNERS; i++)
            CHECK(!memcmp(found + i * table.num_rows, expected_votes[i], table.num_rows));
    }
    qb_votes votes = {LEARNERS, table.num_rows, largest, .values = found};
    check_gram(&votes);
    check_totals(&votes);
}

static void check_rules(void) {
    qb_condition rules[LEARNERS][WIDTH];
    for (int i = 0; i < LEARNERS; i++) {
        random_rule(rules[i], 1 + i % WIDTH);
        rules[i][0] = random_condition(i % COLUMNS);
        for (int row = 0; row < table.num_rows; row++)
            expected_votes[i][row] = failures(rules[i], row) ? -1 : 1;
    }
    qb_votes votes = {LEARNERS, table.num_rows, 1, NULL, bins, {LEARNERS, WIDTH, *rules}};
    check_gram(&votes);
    check_totals(&votes);
    /* Hessians of 15 significant bits take a shorter path. */
    for (int row = 0; row < table.num_rows; row++)
        pairs[row][1] &= -512;
    check_gram(&votes);
    rules[3][0].column = COLUMNS;
    REFUSED("does not exist", qb_totals, &votes, (int32_t[LEARNERS]){1}, 1, totals);
}

/* The first and the last column share a place in the evaluator's cache of sparse cells. */
static void tells_sparse_columns_apart(void) {
    qb_column wide[65];
    int32_t rows[65], points = 1;
    int64_t offsets[66] = {0};
    double one = 1, halves[65];
    for (int j = 0; j < 65; j++) {
        rows[j] = j, offsets[j + 1] = j + 1, halves[j] = 0.5;
        wide[j] = (qb_column){&one, sizeof one, QB_FLOAT64, 1, &rows[j]};
    }
    qb_bins *own;
    OK(qb_bins_create, &(qb_table){99, 65, wide}, &(qb_edges){65, offsets, halves}, 1, &own);
    qb_condition rule[] = {code_range(0, 0, 1), code_range(64, 0, 1)};
    OK(qb_totals, &(qb_votes){1, 99, 1, NULL, own, {1, 2, rule}}, &points, 1, totals);
    for (int row = 0; row < 99; row++)
        CHECK(totals[row] == (row == 0 || row == 64 ? -1 : 1));
    qb_bins_free(own);
}

/* The table's non-zero cells, last column first, after a column that no test reads. */
static qb_sparse_rows compressed_rows(void) {
    static int64_t starts[ROWS + 1];
    static int32_t indices[ROWS * (COLUMNS + 1)];
    static double values[ROWS * (COLUMNS + 1)];
    int64_t count = 0;
    for (int row = 0; row < table.num_rows; starts[++row] = count)
        for (int j = COLUMNS; j >= 0; j--)
            if ((values[count] = j ? cells[row][j - 1] : 7) != 0)
                indices[count++] = j;
    return (qb_sparse_rows){table.num_rows, COLUMNS + 1, starts,        indices,
                            values,         QB_FLOAT64,  sizeof *values};
}

static void check_prediction(void) {
    static int32_t expected[ROWS][2];
    qb_tests tests = {5,
                      (int32_t[]){STORED_SPARSE, NEEDS_DOUBLES, 4, 4, CATEGORICAL},
                      (double[]){-0.5, 0, 1e9 + 0.01, INFINITY, -INFINITY, 0.3, 0, 0.6, 0, 0},
                      (uint8_t[]){0, 1, 1, 0, 0},
                      (int64_t[]){0, 0, 0, 0, 0, 4},
                      (uint8_t[]){0, 1, 0, 1}};
    int32_t listed[] = {0, 1, 2, 3, 4, 0, 4}, points[4][2] = {{1, 0}, {2, -9}, {4, 300}, {-8, 5}};
    qb_scorecard card = {tests, 4, 2, (int32_t[]){0, 1, 3, 6, 7}, listed, *points};
    for (int row = 0; row < table.num_rows; row++) {
        const double *x = cells[row];
        bool small = -0.5 < x[STORED_SPARSE] && x[STORED_SPARSE] <= 0;
        bool named = x[CATEGORICAL] == 1 || x[CATEGORICAL] == 3;
        bool holds[] = {small, !(x[NEEDS_DOUBLES] <= 1e9 + 0.01) && !(x[4] > 0.3),
                        0 < x[4] && x[4] <= 0.6 && named && small, named};
        expected[row][0] = expected[row][1] = 0;
        for (int k = 0; k < 8; k++)
            expected[row][k % 2] += holds[k / 2] * points[k / 2][k % 2];
    }
    qb_sparse_rows rows = compressed_rows();
    int32_t picked[COLUMNS] = {1, 2, 3, 4, 5, 6, 7};
    EACH_THREAD_COUNT {
        OK(qb_predict, &table, &card, threads, memset(totals, -1, sizeof totals));
        CHECK(!memcmp(totals, expected, table.num_rows * sizeof *expected));
        OK(qb_predict_rows, &rows, COLUMNS, picked, &card, threads,
           memset(totals, -1, sizeof totals));
        CHECK(!memcmp(totals, expected, table.num_rows * sizeof *expected));
    }
    cells[table.num_rows - 1][4] = -INFINITY;
    REFUSED("column 4 contains infinity", qb_predict, &table, &card, 2, totals);
    REFUSED("column 4 contains infinity", qb_bins_create, &table, edges, 2, &bins);
    listed[0] = tests.count;
    REFUSED("does not exist", qb_predict, &table, &card, 1, totals);
}

static void run_tests(void) {
    static const int sizes[] = {ROWS, 16385, 2049, 63, 1};
    for (int k = 0; k < 5; k++) {
        int max_bins = k % 2 ? 16 : 255;
        fill_table(sizes[k]);
        bin_table(max_bins, 3 - k % 3);
        random_pairs(pairs);
        check_edges(max_bins);
        check_histogram();
        check_lookups(k % 2 ? 1 : QB_MAX_VOTE);
        check_rules();
        check_prediction();
        free_table();
    }
    keeps_a_flag_outside_the_sample();
    tells_sparse_columns_apart();
}
