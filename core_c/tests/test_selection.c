/* Supports and the QUBO over exchanges, against ridge regressions on the rows. */
#include <stdbool.h>

#include "check.h"
#include "qboost_training.h"

enum {
    ROWS = 61,
    N = 14,
    SIDE = N + 1,
    OUTPUTS = 2,
    MEMBERS = 3,
    WINDOW = 16
};

static int votes[SIDE][ROWS], gradients[OUTPUTS][ROWS], hessians[OUTPUTS][ROWS];
static int64_t grams[OUTPUTS][SIDE][SIDE], sums[OUTPUTS][SIDE];
static double weights[OUTPUTS][MEMBERS], penalties[N];
static int8_t signs[N];
static qb_pool pool = {OUTPUTS,  N, **grams, *sums,     0.125, MEMBERS,
                       *weights, 2, 0,       penalties, signs};

static void sum_rows(void) {
    memset(grams, 0, sizeof grams), memset(sums, 0, sizeof sums);
    for (int o = 0; o < OUTPUTS; o++) {
        for (int row = 0; row < ROWS; row++) {
            for (int i = 0; i < SIDE; i++) {
                sums[o][i] += gradients[o][row] * votes[i][row];
                for (int j = 0; j < SIDE; j++)
                    grams[o][i][j] += hessians[o][row] * votes[i][row] * votes[j][row];
            }
        }
    }
}

/* The learners are noisy copies of one another, so that greedy choices are often wrong. */
static void random_pool(void) {
    for (int i = 0; i < N; i++) {
        int source = i ? below(i) : 0;
        penalties[i] = 0.1 + 0.3 * fabs(coefficient());
        for (int row = 0; row < ROWS; row++)
            votes[i][row] = i && below(2) ? votes[source][row] : 2 * below(2) - 1;
    }
    for (int o = 0; o < OUTPUTS; o++) {
        for (int row = 0; row < ROWS; row++)
            votes[N][row] = 1, gradients[o][row] = below(81) - 38, hessians[o][row] = 1 + below(9);
        for (int i = 0; i < MEMBERS; i++)
            weights[o][i] = coefficient() / 2;
    }
    pool.num_outputs = 1 + below(OUTPUTS), pool.damping = 3 * below(2);
    sum_rows();
}

/* Each output's weights for a set of learners, and its value up to a constant. Each row's target is
 * its score after a Newton step, and the intercept is a learner without a ridge. */
static double refit(int set, double fitted[OUTPUTS][SIDE]) {
    double value = 0;
    for (int i = 0; i < N; i++)
        value += (set >> i & 1) * penalties[i];
    set |= 1 << N;
    for (int o = 0; o < pool.num_outputs; o++) {
        double system[SIDE][SIDE + 1] = {0}, right[SIDE];
        for (int row = 0; row < ROWS; row++) {
            double target = (double)gradients[o][row] / hessians[o][row];
            for (int i = 0; i < MEMBERS; i++)
                target += weights[o][i] * votes[i][row];
            for (int i = 0; i < SIDE; i++)
                system[i][SIDE] += pool.unit * hessians[o][row] * votes[i][row] * target;
        }
        for (int i = 0; i < SIDE; i++) {
            system[i][SIDE] += i < MEMBERS ? pool.damping * weights[o][i] : 0;
            right[i] = system[i][SIDE] *= set >> i & 1;
            for (int j = 0; j < SIDE; j++)
                system[i][j] = (set >> i & set >> j & 1) * pool.unit * (double)grams[o][i][j];
            system[i][i] += i < N ? pool.ridge + pool.damping : 0;
        }
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE && set >> i & 1; j++)
                for (int k = SIDE; k >= i && j != i && set >> j & 1; k--)
                    system[j][k] -= system[j][i] / system[i][i] * system[i][k];
        for (int i = 0; i < SIDE; i++)
            value -= right[i] * (fitted[o][i] = system[i][SIDE] / system[i][i]) / 2;
    }
    return value;
}

static double value_of(int set) {
    double fitted[OUTPUTS][SIDE];
    return refit(set, fitted);
}

/* The support as bits, once its weights are seen to be the best, and to solve its own model. */
static int checked_support(const qb_selection *selection, int budget) {
    int32_t learners[N], set = 0;
    double found[N * OUTPUTS], expected[OUTPUTS][SIDE], model[OUTPUTS * N * N], right[OUTPUTS * N];
    int size = qb_selection_support(selection, learners, found), outputs = pool.num_outputs;
    for (int k = 0; k < size; k++)
        set |= 1 << learners[k];
    CHECK(size <= budget && size == __builtin_popcount(set));
    refit(set, expected);
    OK(qb_selection_model, selection, size, learners, model, right);
    for (int o = 0; o < outputs; o++) {
        for (int k = 0; k < size; k++) {
            double product = 0;
            for (int j = 0; j < size; j++)
                product += model[(o * size + k) * size + j] * expected[o][learners[j]];
            CLOSE(found[k * outputs + o], expected[o][learners[k]]);
            CLOSE(product, right[o * size + k]);
        }
    }
    return set;
}

static bool is_change(const double *changes, int count, double energy) {
    while (count--)
        if (fabs(changes[count] - energy) < 1e-8)
            return true;
    return false;
}

/* The changes in value from bringing in this many outsiders, in place of members or of nothing. */
static int list_changes(int set, int budget, int entering, double *changes) {
    int count = 0;
    double value = value_of(set);
    for (int other = 0; other < 1 << N; other++)
        if (__builtin_popcount(other & ~set) == entering &&
            __builtin_popcount(set & ~other) <= entering && __builtin_popcount(other) <= budget)
            changes[count++] = value_of(other) - value;
    return count;
}

static int num_qubos, num_exact_pairs;

static void check_energies(int set, int budget, const double *matrix, int size) {
    static double singles[1 << N], doubles[1 << N];
    int num_singles = list_changes(set, budget, 1, singles);
    int num_doubles = size > 1 ? list_changes(set, budget, 2, doubles) : 0;
    for (int k = 0; k < num_singles && !size; k++)
        CHECK(singles[k] > -1e-4);
    for (int i = 0; i < size; i++) {
        double alone = matrix[i * size + i];
        CHECK(is_change(singles, num_singles, alone));
        for (int j = i + 1; j < size; j++) {
            double energy = alone + matrix[j * size + j] + matrix[i * size + j];
            bool exact = is_change(doubles, num_doubles, energy);
            /* Two that clash need only be worse than nothing. */
            CHECK(!matrix[j * size + i] && (exact || energy > 0));
            num_exact_pairs += exact;
        }
    }
    num_qubos += size > 0;
}

/* Chooses the best one or two bits, and returns their energy. */
static double choose_best(const double *matrix, int size, int8_t *chosen) {
    double lowest = 0;
    for (int i = 0; i < size; i++) {
        for (int j = i; j < size; j++) {
            double energy = matrix[i * size + i];
            energy += j == i ? 0 : matrix[j * size + j] + matrix[i * size + j];
            if (energy < lowest)
                lowest = energy, memset(chosen, 0, WINDOW), chosen[i] = chosen[j] = 1;
        }
    }
    return lowest;
}

static void check_exchanges(int budget, bool at_random) {
    qb_selection *selection;
    OK(qb_selection_create, &pool, budget, &selection);
    int set = checked_support(selection, budget);
    for (int32_t round = 0, size = 1; round < 4 && size; round++) {
        double matrix[WINDOW * WINDOW], gain, before = value_of(set);
        int8_t chosen[WINDOW] = {0};
        for (int i = 0; i < N; i++)
            CHECK(!(set >> i & 1) || value_of(set ^ 1 << i) > before - 1e-9);
        OK(qb_selection_qubo, selection, WINDOW, matrix, &size);
        check_energies(set, budget, matrix, size);
        double lowest = choose_best(matrix, size, chosen);
        CHECK(size <= WINDOW && (lowest < 0) == (size > 0));
        for (int k = 0; k < size && at_random; k++)
            chosen[k] = (int8_t)below(2);
        OK(qb_selection_apply, selection, chosen, &gain);
        CHECK(at_random ? gain >= 0 : fabs(gain + lowest) < 1e-8);
        CHECK(value_of(set = checked_support(selection, budget)) <= before - gain + 1e-8);
    }
    qb_selection_free(selection);
}

static void takes_no_twins_or_constants(void) {
    for (int row = 0; row < ROWS; row++)
        votes[4][row] = votes[1][row], votes[5][row] = -votes[2][row], votes[6][row] = -1;
    sum_rows();
    uint8_t distinct[N];
    OK(qb_distinct_learners, &pool, distinct);
    for (int i = 0; i < N; i++)
        CHECK(distinct[i] == (i != 4 && i != 6));
    memset(penalties, 0, sizeof penalties);
    qb_selection *selection;
    OK(qb_selection_create, &pool, N, &selection);
    CHECK(checked_support(selection, N) == (1 << N) - 1 - (7 << 4));
    qb_selection_free(selection);
}

static void keeps_to_signs(void) {
    for (int i = 0; i < N; i++)
        signs[i] = (int8_t)(below(3) - 1);
    qb_selection *selection;
    int32_t learners[N];
    double found[N * OUTPUTS];
    OK(qb_selection_create, &pool, N, &selection);
    int size = qb_selection_support(selection, learners, found);
    CHECK(size > 0);
    for (int k = 0; k < size * pool.num_outputs; k++)
        CHECK(found[k] * signs[learners[k / pool.num_outputs]] >= 0);
    /* With one output, a learner of the wrong sign is dropped, so the rest are at their best. */
    if (pool.num_outputs == 1)
        checked_support(selection, N);
    qb_selection_free(selection);
    memset(signs, 0, sizeof signs);
}

static void run_tests(void) {
    num_qubos = num_exact_pairs = 0;
    for (int trial = 0; trial < 60; trial++) {
        random_pool();
        check_exchanges(trial % 6, trial / 6 % 2);
        keeps_to_signs();
        takes_no_twins_or_constants();
    }
    CHECK(num_qubos > 20 && num_exact_pairs > 20);
    qb_selection *selection;
    REFUSED("budget", qb_selection_create, &pool, -1, &selection);
}
