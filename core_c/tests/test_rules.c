/* Parents' histograms, penalties and proposals, against loops over the rows and planted rules. */
#include "rows.h"

enum {
    OUTPUTS = 2,
    PARENTS = 9,
    SPARE_BINS = 4, /* that end each coarse histogram */
    EACH = 12,      /* proposals of each kind */
    ONE = 1 << 16,
    UNSEARCHED = 3,
    ROOM = OUTPUTS * (1 + PARENTS * (1 + 2 * WIDTH)) * COLUMNS * QB_CODES
};

static int32_t pairs[OUTPUTS * ROWS][2], starts[COLUMNS + 1], repeats[ROWS], num_sampled;
static int64_t sampled[ROWS], histograms[ROOM][2];
static uint8_t first_codes[COLUMNS * QB_CODES], usual[COLUMNS], fine[COLUMNS * QB_CODES];
static int32_t group_sizes[COLUMNS * QB_CODES];
static int8_t directions[COLUMNS];
static qb_condition seen[COLUMNS], found[3 * EACH][WIDTH];
static const qb_condition unused = {-1, {0}};
static const qb_coarse_bins coarse = {COLUMNS, starts, first_codes, usual};
static qb_grammar grammar;
static qb_sample *sample;

/* A coarse bin of numbers holds four codes. */
static void prepare(int rows, int sparsity) {
    fill_table(rows);
    bin_table(255, 2);
    for (int j = 0, count = 0; j < COLUMNS; starts[++j] = count) {
        seen[j] = code_range(j, 0, categories[j] ? CATEGORIES : missing_code(j) + 1);
        for (int code = 0; code <= missing_code(j); code++) {
            bool off_grid = !categories[j] && code % 4 && code < missing_code(j);
            fine[first_bin(j) + code] = off_grid;
            group_sizes[first_bin(j) + code] = code < categories[j];
            if (!off_grid && j != UNSEARCHED)
                first_codes[count++] = (uint8_t)code;
        }
        usual[j] = j == UNSEARCHED ? 0 : (uint8_t)below(count - starts[j]);
    }
    grammar =
        (qb_grammar){edges, categories, group_sizes, fine, directions, seen, 0.5, 2, 1, 0.6, 1};
    num_sampled = 0;
    for (int row = 0; row < rows; row++)
        if (!below(sparsity))
            repeats[num_sampled] = 1 + below(sparsity), sampled[num_sampled++] = row;
    OK(qb_sample_create, bins, &coarse, num_sampled, sampled, repeats, &sample);
}

static void finish(void) {
    qb_sample_free(sample);
    free_table();
}

/* Checks a histogram of the sampled rows that fail just these conditions, and returns its end. */
static int64_t check_coarse(int64_t at, int output, const qb_condition *rule, int failed) {
    int64_t by_code[COLUMNS][QB_CODES][2] = {0};
    for (int k = 0; k < num_sampled; k++) {
        int row = (int)sampled[k];
        if (failures(rule, row) != failed)
            continue;
        for (int j = 0; j < COLUMNS; j++)
            for (int part = 0; part < 2; part++)
                by_code[j][codes[row][j]][part] +=
                    (int64_t)repeats[k] * pairs[output * table.num_rows + row][part];
    }
    for (int j = 0; j < COLUMNS; j++) {
        for (int bin = starts[j]; bin < starts[j + 1]; bin++) {
            int end = bin + 1 < starts[j + 1] ? first_codes[bin + 1] : QB_CODES;
            int64_t g = 0, h = 0;
            for (int code = first_codes[bin]; code < end; code++)
                g += by_code[j][code][0], h += by_code[j][code][1];
            CHECK(histograms[at + bin][0] == g && histograms[at + bin][1] == h);
        }
    }
    return at + starts[COLUMNS] + SPARE_BINS;
}

/* The same for the rows that pass every other condition, by the code that this one reads. */
static int64_t check_by_code(int64_t at, int output, const qb_condition *rule, int slot) {
    int64_t expected[QB_CODES][2] = {0};
    for (int k = 0; k < num_sampled; k++) {
        int row = (int)sampled[k];
        for (int part = 0; part < 2 && !(failures(rule, row) & ~(1 << slot)); part++)
            expected[codes[row][rule[slot].column]][part] +=
                (int64_t)repeats[k] * pairs[output * table.num_rows + row][part];
    }
    /* A lone condition is moved on the histogram of all the rows instead. */
    CHECK(rule_size(rule) == 1 || !memcmp(histograms[at], expected, sizeof expected));
    return at + QB_CODES;
}

static void check_parent_histograms(void) {
    static int64_t again[ROOM][2];
    qb_condition rules[PARENTS][WIDTH];
    for (int i = 0; i < PARENTS; i++)
        random_rule(rules[i], 1 + i % WIDTH);
    for (int o = 0; o < OUTPUTS; o++)
        random_pairs(pairs + o * table.num_rows);
    qb_rules parents = {PARENTS, WIDTH, *rules};
    OK(qb_parent_histograms, sample, &parents, OUTPUTS, *pairs, 1,
       memset(histograms, -1, sizeof histograms));
    int64_t at = 0;
    for (int o = 0; o < OUTPUTS; o++) {
        at = check_coarse(at, o, &unused, 0);
        for (int i = 0; i < PARENTS; i++) {
            at = check_coarse(at, o, rules[i], 0);
            for (int slot = 0; slot < rule_size(rules[i]); slot++)
                at = check_by_code(check_coarse(at, o, rules[i], 1 << slot), o, rules[i], slot);
        }
    }
    CHECK(at == OUTPUTS * qb_parent_histograms_size(&coarse, &parents));
    for (int threads = 2; threads <= 3; threads++) {
        OK(qb_parent_histograms, sample, &parents, OUTPUTS, *pairs, threads,
           memset(again, -1, sizeof again));
        CHECK(!memcmp(again, histograms, sizeof again));
    }
}

static qb_condition above(int column, int code) {
    return code_range(column, code, missing_code(column));
}

static void check_penalties(void) {
    qb_condition rules[][WIDTH] = {
        {above(4, 8), unused, unused},
        {code_range(4, 0, 9), unused, unused},
        {above(4, 8), code_range(5, 0, 7), code_range(CATEGORICAL, 2, 3)},
        {above(4, 8), above(5, 8), unused},
        {code_range(CATEGORICAL, 1, 3), unused, unused}};
    double penalties[5];
    int8_t signs[5];
    directions[4] = 1, directions[5] = -1;
    OK(qb_rule_penalties, &grammar, &(qb_rules){5, WIDTH, *rules}, penalties, signs);
    directions[4] = directions[5] = 0;
    CHECK(penalties[0] == 0.5 && penalties[1] == 1.5 && penalties[2] == 5.5 && penalties[3] == 2.5);
    /* Naming two of five takes 5 H(2/5) nats, and naming one is free. */
    CLOSE(penalties[4], 0.5 + 0.6 * (log(3125.0 / 108) - log(3125.0 / 256)));
    CHECK(signs[0] == 1 && signs[1] == -1 && signs[2] == 1 && abs(signs[3]) > 1 && !signs[4]);
}

/* The squared loss of one rule, or of none, with its best intercept. The truth adds 1 to its rows.
 */
static void plant(const qb_condition *truth, const qb_condition *member, double weight) {
    double mean = 0;
    for (int row = 0; row < table.num_rows; row++) {
        double residual = !failures(truth, row) - weight * (failures(member, row) ? -1 : 1);
        pairs[row][0] = (int32_t)(ONE * (residual + coefficient() / 100)), pairs[row][1] = ONE;
        mean += (double)pairs[row][0] / (double)table.num_rows;
    }
    for (int row = 0; row < table.num_rows; row++)
        pairs[row][0] -= (int32_t)mean;
}

/* Fills `found` with the kinds that are asked for, which must not depend on the threads. */
static int propose(const qb_condition *member, double weight, int stumps, int extensions,
                   int alterations) {
    static int64_t by_bin[COLUMNS * QB_CODES][2];
    qb_rules members = {member->column >= 0, WIDTH, member};
    OK(qb_histogram, bins, *pairs, 2, *by_bin);
    OK(qb_parent_histograms, sample, &members, 1, *pairs, 2, *histograms);
    qb_rule_search search = {&grammar,    1,       1.0 / ONE,  1,          *by_bin,
                             members,     &weight, &coarse,    members,    &weight,
                             *histograms, stumps,  extensions, alterations};
    int32_t count, other;
    OK(qb_propose_rules, &search, 1, *found, &count);
    qb_condition again[3 * EACH][WIDTH];
    OK(qb_propose_rules, &search, 3, *again, &other);
    CHECK(count == other && !memcmp(again, found, count * sizeof *found));
    CHECK(count <= stumps + extensions + alterations);
    return count;
}

/* Whether one of the first proposals votes as the truth does, or oppositely, on every row. */
static bool proposed(const qb_condition *truth, int count) {
    for (int i = 0; i < count; i++) {
        int alike = 0;
        for (int row = 0; row < table.num_rows; row++)
            alike += !failures(truth, row) == !failures(found[i], row);
        if (alike == 0 || alike == table.num_rows)
            return true;
    }
    return false;
}

/* The fall in the quadratic model from a weight and an intercept, by the normal equations. */
static double gain_of(const qb_condition *rule) {
    double g = 0, h = 0, gv = 0, hv = 0;
    for (int row = 0; row < table.num_rows; row++) {
        double vote = failures(rule, row) ? -1 : 1;
        g += pairs[row][0], h += pairs[row][1];
        gv += vote * pairs[row][0], hv += vote * pairs[row][1];
    }
    return pow(gv - hv * g / h, 2) / (h - hv * hv / h + ONE) / (2 * ONE);
}

static void the_first_stump_is_the_best_of_all(void) {
    for (int row = 0; row < table.num_rows; row++)
        pairs[row][0] = below(2 * ONE) - ONE, pairs[row][1] = 1 + below(ONE);
    double best = 0;
    for (int j = 0; j < COLUMNS; j++) {
        for (int k = 1; k < (categories[j] ? 1 << CATEGORIES : 2 * missing_code(j)); k++) {
            qb_condition rule[] = {code_range(j, 0, k / 2), unused};
            rule[0] = k % 2 ? with_code(rule[0], missing_code(j)) : rule[0];
            rule[0] = categories[j] ? (qb_condition){j, {(uint32_t)k}} : rule[0];
            best = fmax(best, gain_of(rule));
        }
    }
    qb_grammar penalised = grammar;
    grammar.fine_penalty = grammar.set_penalty = 0;
    CHECK(propose(&unused, 0, EACH, 0, 0) >= COLUMNS && rule_size(*found) == 1);
    CHECK(fabs(gain_of(*found) - best) < 1e-5 * best);
    grammar = penalised;
}

static void finds_planted_rules(void) {
    qb_condition a = above(4, 100), b = code_range(5, 0, 160), set = {CATEGORICAL, {0x16}};
    qb_condition missing = code_range(5, missing_code(5), missing_code(5) + 1);
    const struct {
        qb_condition member[WIDTH], truth[WIDTH];
        int stumps, extensions, alterations;
    } cases[] = {
        {{unused, unused, unused}, {above(UNSEARCHED, 77), unused, unused}, 1, 0, 0},
        {{unused, unused, unused}, {set, unused, unused}, 1, 0, 0},
        {{unused, unused, unused}, {missing, unused, unused}, 1, 0, 0},
        /* A condition added, as a threshold, a set, and the other end of an interval. */
        {{a, unused, unused}, {a, b, unused}, 0, 2, 0},
        {{a, b, unused}, {a, b, set}, 0, 2, 0},
        {{a, unused, unused}, {a, code_range(4, 0, 180), unused}, 0, 2, 0},
        /* One reversed, and then another added. */
        {{code_range(4, 0, 100), unused, unused},
         {with_code(a, missing_code(4)), b, unused},
         0,
         2,
         0},
        /* One moved, alone and beside another; one replaced; and one dropped. */
        {{a, unused, unused}, {above(4, 105), unused, unused}, 0, 0, 2},
        {{a, b, unused}, {above(4, 93), b, unused}, 0, 0, 2},
        {{a, above(2, 20), unused}, {a, b, unused}, 0, 0, 2},
        {{a, b, set}, {a, set, unused}, 0, 0, EACH},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        double weight = cases[k].member->column < 0 ? 0 : k == 6 ? -0.3 : 0.4;
        plant(cases[k].truth, cases[k].member, weight);
        CHECK(proposed(cases[k].truth, propose(cases[k].member, weight, cases[k].stumps,
                                               cases[k].extensions, cases[k].alterations)));
    }
}

static void proposes_only_rules_that_can_be_monotone(void) {
    qb_condition member[] = {above(4, 100), unused, unused};
    qb_condition truth[] = {above(4, 100), above(5, 160), unused};
    plant(truth, member, 0.2);
    directions[4] = 1, directions[5] = -1;
    int count = propose(member, 0.2, EACH, EACH, EACH);
    double penalties[3 * EACH];
    int8_t signs[3 * EACH];
    OK(qb_rule_penalties, &grammar, &(qb_rules){count, WIDTH, *found}, penalties, signs);
    directions[4] = directions[5] = 0;
    CHECK(count > EACH && !proposed(truth, count));
    for (int i = 0; i < count; i++)
        CHECK(abs(signs[i]) <= 1);
}

static void run_tests(void) {
    prepare(ROWS, 3);
    check_parent_histograms();
    check_penalties();
    finds_planted_rules();
    proposes_only_rules_that_can_be_monotone();
    finish();
    for (int rows = 65; rows < 2000; rows = 3 * rows + 2) {
        prepare(rows, 1);
        check_parent_histograms();
        the_first_stump_is_the_best_of_all();
        finish();
    }
}
