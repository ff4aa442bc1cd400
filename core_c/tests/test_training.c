#include "check.h"
#include "qboost_training.h"

/* More rows than one chunk, and a ragged end. Column 0 is sparse, 1 is mostly one value, 2 needs
 * double precision, and the last has categories. */
enum {
    ROWS = 17011,
    COLUMNS = 7,
    LEARNERS = 9
};

static double cells[ROWS][COLUMNS], stored[ROWS];
static int32_t stored_rows[ROWS], pairs[ROWS][2], totals[ROWS];
static int8_t tables[LEARNERS][QB_CODES], votes[LEARNERS][ROWS];
static int64_t histogram[COLUMNS * QB_CODES][2];
static qb_column columns[COLUMNS];
static const qb_table table = {ROWS, COLUMNS, columns};
static const int32_t categories[COLUMNS] = {[COLUMNS - 1] = 5};

static void fill_table(void) {
    int64_t count = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int j = 0; j < COLUMNS; j++)
            cells[row][j] = below(50) ? coefficient() : NAN;
        cells[row][0] = below(9) ? 0 : cells[row][0];
        cells[row][1] = below(9) ? 0.25 : cells[row][1];
        cells[row][2] += 1e9;
        cells[row][COLUMNS - 1] = below(6);
        if (cells[row][0] != 0)
            stored[count] = cells[row][0], stored_rows[count++] = row;
        pairs[row][0] = below(2 * QB_MAX_WEIGHT) - QB_MAX_WEIGHT;
        pairs[row][1] = below(QB_MAX_WEIGHT);
    }
    for (int j = 0; j < COLUMNS; j++)
        columns[j] = (qb_column){&cells[0][j], sizeof cells[0], QB_FLOAT64, -1, NULL};
    columns[0] = (qb_column){stored, sizeof *stored, QB_FLOAT64, count, stored_rows};
}

static int code_of(const qb_edges *edges, int row, int j) {
    int code = isnan(cells[row][j]) ? 1 : 0;
    for (int64_t k = edges->offsets[j]; k < edges->offsets[j + 1]; k++)
        code += !(cells[row][j] <= edges->values[k]);
    return code;
}

static void check_histogram(const qb_bins *bins, const qb_edges *edges) {
    static int64_t expected[COLUMNS * QB_CODES][2];
    memset(expected, 0, sizeof expected);
    for (int row = 0; row < ROWS; row++) {
        for (int j = 0; j < COLUMNS; j++) {
            int64_t *bin = expected[edges->offsets[j] + 2 * j + code_of(edges, row, j)];
            bin[0] += pairs[row][0], bin[1] += pairs[row][1];
        }
    }
    OK(qb_histogram, bins, &pairs[0][0], 2, &histogram[0][0]);
    CHECK(!memcmp(histogram, expected, (edges->offsets[COLUMNS] + 2 * COLUMNS) * sizeof *expected));
}

static void check_votes(const qb_bins *bins, const qb_edges *edges, int largest) {
    int32_t read[LEARNERS];
    for (int i = 0; i < LEARNERS; i++) {
        read[i] = i % COLUMNS;
        for (int code = 0; code < QB_CODES; code++)
            tables[i][code] = code && below(1 + 5 * i) ? tables[i][code - 1]
                                                       : (int8_t)(below(2 * largest + 1) - largest);
    }
    OK(qb_cast_votes, bins, &(qb_learners){LEARNERS, read, &tables[0][0]}, 2, &votes[0][0]);
    for (int i = 0; i < LEARNERS; i++)
        for (int row = 0; row < ROWS; row++)
            CHECK(votes[i][row] == tables[i][code_of(edges, row, read[i])]);
}

static int64_t vote_of(int i, int row) {
    return i < LEARNERS ? votes[i][row] : 1;
}

static void check_sums(int largest) {
    qb_votes cast = {LEARNERS, ROWS, largest, &votes[0][0]};
    int64_t gram[LEARNERS + 1][LEARNERS + 1], gradient[LEARNERS + 1];
    OK(qb_gram, &cast, &pairs[0][0], 2, &gram[0][0], gradient);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i <= LEARNERS; i++) {
            gradient[i] -= vote_of(i, row) * pairs[row][0];
            for (int j = 0; j <= LEARNERS; j++)
                gram[i][j] -= vote_of(i, row) * vote_of(j, row) * pairs[row][1];
        }
    }
    for (int i = 0; i <= LEARNERS; i++)
        for (int j = 0; j <= LEARNERS; j++)
            CHECK(!gram[i][j] && !gradient[i]);

    enum {
        REACH = 6 * QB_MAX_VOTE
    };
    int32_t points[LEARNERS] = {1, 0, -2, [LEARNERS - 1] = 3};
    int64_t tally[2 * REACH + 1][2];
    OK(qb_totals, &cast, points, 2, totals);
    OK(qb_tally, &cast, 1, points, REACH, &pairs[0][0], 2, &tally[0][0]);
    for (int row = 0; row < ROWS; row++) {
        CHECK(totals[row] == votes[0][row] - 2 * votes[2][row] + 3 * votes[LEARNERS - 1][row]);
        tally[REACH + totals[row]][0] -= pairs[row][0];
    }
    for (int k = 0; k <= 2 * REACH; k++)
        CHECK(!tally[k][0]);
    REFUSED("can pass", qb_tally, &cast, 1, points, 1, &pairs[0][0], 1, &tally[0][0]);
}

static void finds_a_planted_stump(const qb_bins *bins, const qb_edges *edges) {
    static int32_t masses[ROWS][2];
    double threshold = edges->values[edges->offsets[4] + 7];
    for (int row = 0; row < ROWS; row++) {
        masses[row][0] = cells[row][4] > threshold ? QB_MAX_WEIGHT : 0;
        masses[row][1] = QB_MAX_WEIGHT - masses[row][0];
        totals[row] = 0;
    }
    OK(qb_newton_pairs, ROWS, totals, &masses[0][0], (qb_link){0, 0}, 0x1p-12, 0x1p-24, 2,
       &pairs[0][0]);
    CHECK(abs(pairs[0][0]) == QB_MAX_WEIGHT / 2 && pairs[0][1] == QB_MAX_WEIGHT / 4);
    OK(qb_histogram, bins, &pairs[0][0], 1, &histogram[0][0]);
    qb_stump_search search = {edges, categories, 1,   &histogram[0][0], 1.0 / QB_MAX_WEIGHT,
                              1,     {0},        NULL};
    int32_t found[LEARNERS], count;
    OK(qb_propose_stumps, &search, LEARNERS, 2, found, &tables[0][0], &count);
    CHECK(count >= 1 && found[0] == 4 && tables[0][7] == -1 && tables[0][8] == 1);

    qb_steps steps = {2, 1, (int32_t[]){0, 4}, (double[]){-0.5, threshold}, (int32_t[]){1, 2}};
    OK(qb_predict, &table, &steps, 2, totals);
    for (int row = 0; row < ROWS; row++)
        CHECK(totals[row] == (cells[row][0] > -0.5) + 2 * (masses[row][0] > 0));
}

static void fits_a_link(void) {
    /* Odds of 1 to 3 at a total of -1, and of 6 to 1 at +1. */
    int64_t tally[] = {100, 300, 0, 0, 600, 100};
    qb_link link;
    double loss;
    OK(qb_fit_links, 1, 1, tally, 1, (double[]){0}, &link, &loss);
    CHECK(fabs(link.scale - log(18) / 2) < 1e-4 && fabs(link.intercept - log(2) / 2) < 1e-4);
}

static void selects_given_the_others(void) {
    /* Learner 1 nearly copies learner 0, so the weaker learner 2 adds more. */
    double hessian[] = {1, 0.95, 0, 0.95, 1, 0, 0, 0, 1}, worth[3], weights[3], value;
    qb_quadratic model = {1, 3, hessian, (double[]){2, 1.9, 1}, 0};
    int32_t rivals[3];
    OK(qb_extend_support, &model, 0, 2, 0.01, rivals, worth, weights);
    CHECK(rivals[0] == -1 && rivals[1] == 0 && rivals[2] == -1);
    CLOSE(worth[1], 1.9 * 1.9 / 2 - 2);
    OK(qb_refit_supports, &model, 1, (uint8_t[]){1, 1, 1}, 1, 0, weights, &value);
    CLOSE(weights[0], 2);
    CLOSE(value, -2);
}

static void run_tests(void) {
    static int64_t sampled[ROWS / 3];
    for (int k = 0; k < ROWS / 3; k++)
        sampled[k] = 3 * k;
    for (int largest = 1; largest <= QB_MAX_VOTE; largest += QB_MAX_VOTE - 1) {
        fill_table();
        qb_edges *edges;
        qb_bins *bins;
        OK(qb_edges_find, &table, ROWS / 3, sampled, largest == 1 ? 255 : 16, categories, 2,
           &edges);
        OK(qb_bins_create, &table, edges, 2, &bins);
        check_histogram(bins, edges);
        check_votes(bins, edges, largest);
        check_sums(largest);
        finds_a_planted_stump(bins, edges);
        qb_bins_free(bins);
        cells[ROWS - 1][3] = -INFINITY;
        REFUSED("column 3 contains infinity", qb_bins_create, &table, edges, 2, &bins);
        qb_edges_free(edges);
    }
    fits_a_link();
    selects_given_the_others();
}
