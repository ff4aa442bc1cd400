/* Gradients and scales, against the losses' definitions. */
#include "check.h"
#include "qboost_training.h"

enum {
    ROWS = 150001,
    MAX_TOTAL = 9
};

static double cumulant(qb_loss loss, double score) {
    return loss == QB_LOGISTIC ? log1p(exp(score))
                               : (loss == QB_SQUARED ? score * score / 2 : exp(score));
}

static double mean_at(qb_loss loss, double score) {
    return loss == QB_LOGISTIC ? 1 / (1 + exp(-score)) : loss == QB_SQUARED ? score : exp(score);
}

static double variance_at(qb_loss loss, double score) {
    double mean = mean_at(loss, score);
    return loss == QB_LOGISTIC ? mean * (1 - mean) : loss == QB_SQUARED ? 1 : mean;
}

/* Rows come in twos, of which the second weighs three times as much as the first. */
static void check_gradients(qb_loss loss) {
    static int32_t totals[ROWS], targets[ROWS][2], first[ROWS][2], found[ROWS][2];
    const int32_t one = 1 << 18;
    qb_expansion at = {loss, 0.0004, -0.3, 0x1p-16, 0x1p-12, 1.0 / one};
    for (int row = 0; row < ROWS; row++) {
        totals[row] = row % 2 ? totals[row - 1] : below(10001) - 5000;
        targets[row][0] = row % 2 ? 3 * targets[row - 1][0] : below(one);
        targets[row][1] = row % 2 ? 3 * one : one;
    }
    OK(qb_gradients, &at, ROWS, totals, *targets, 1, *first);
    for (int row = 0; row + 1 < ROWS; row += 2) {
        double score = at.intercept + at.scale * totals[row];
        double residual = at.unit * targets[row][0] - mean_at(loss, score);
        CHECK(fabs(at.unit * first[row][0] - residual) <= 0.51 * at.mean_step);
        CHECK(fabs(at.unit * first[row][1] - variance_at(loss, score)) <= 0.51 * at.hessian_step);
        CHECK(first[row + 1][0] == 3 * first[row][0] && first[row + 1][1] == 3 * first[row][1]);
    }
    for (int threads = 2; threads <= 3; threads++) {
        OK(qb_gradients, &at, ROWS, totals, *targets, threads, memset(found, -1, sizeof found));
        CHECK(!memcmp(found, first, sizeof found));
    }
    at.intercept = -1e4;
    OK(qb_gradients, &at, 1, totals, *targets, 1, *found);
    CHECK(found[0][1] > 0);
    at.scale = NAN;
    REFUSED("finite", qb_gradients, &at, 1, totals, *targets, 1, *found);
}

static int64_t histogram[2 * MAX_TOTAL + 1][2];
static const double unit = 0x1p-10;

static qb_scaling scaling_at(qb_loss loss, double scale, double intercept) {
    qb_scaling own = {scale, intercept, .errors = INFINITY};
    for (int k = 0; k <= 2 * MAX_TOTAL; k++) {
        double target = unit * (double)histogram[k][0], weight = unit * (double)histogram[k][1];
        double score = intercept + scale * (k - MAX_TOTAL), mean = mean_at(loss, score);
        own.loss += weight * cumulant(loss, score) - target * score;
        own.hessian += weight * variance_at(loss, score);
        own.squares += mean * (weight * mean - 2 * target);
    }
    for (int cut = 0; cut <= 2 * MAX_TOTAL + 1; cut++) {
        int64_t wrong = 0;
        for (int k = 0; k <= 2 * MAX_TOTAL; k++)
            wrong += k < cut ? histogram[k][0] : histogram[k][1] - histogram[k][0];
        own.errors = fmin(own.errors, unit * (double)wrong);
    }
    return own;
}

/* The objective is convex, so a point that beats all its neighbours is its minimum. */
static void check_scale(qb_loss loss, double slope, double ridge, double guess) {
    for (int k = 0; k <= 2 * MAX_TOTAL; k++) {
        histogram[k][1] = k % 5 == 3 ? 0 : 1024 * (1 + below(50));
        double score = 0.4 + slope * (k - MAX_TOTAL) + 0.3 * coefficient();
        histogram[k][0] = llrint((double)histogram[k][1] * mean_at(loss, score));
    }
    qb_scaling found;
    OK(qb_fit_scale, loss, MAX_TOTAL, *histogram, unit, ridge, guess, &found);
    CHECK(slope > 0 ? found.scale > 0 : found.scale == 0);
    qb_scaling expected = scaling_at(loss, found.scale, found.intercept);
    CLOSE(found.loss, expected.loss);
    CLOSE(found.hessian, expected.hessian);
    CLOSE(found.squares, expected.squares);
    CHECK(loss != QB_LOGISTIC || found.errors == expected.errors);
    for (int k = 0; k < 9; k++) {
        double scale = fmax(found.scale + 1e-3 * (k / 3 - 1), 0);
        double other = scaling_at(loss, scale, found.intercept + 1e-3 * (k % 3 - 1)).loss;
        CHECK(other + ridge * scale * scale / 2 >=
              found.loss + ridge * found.scale * found.scale / 2 - 1e-6);
    }
}

static void fits_known_odds(void) {
    /* Odds of 1 to 3 at a total of -1, and of 6 to 1 at +1. */
    qb_scaling found;
    OK(qb_fit_scale, QB_LOGISTIC, 1, (int64_t[]){100, 400, 0, 0, 600, 700}, 1, 0, 0, &found);
    CHECK(fabs(found.scale - log(18) / 2) < 1e-4 && fabs(found.intercept - log(2) / 2) < 1e-4);
}

static void keeps_separated_classes_apart_under_any_ridge(void) {
    qb_scaling found;
    OK(qb_fit_scale, QB_LOGISTIC, 1, (int64_t[]){0, 1000, 0, 0, 3, 3}, 1, 1e4, 0, &found);
    CHECK(found.errors == 0 && fabs(found.intercept) < found.scale);
}

static void run_tests(void) {
    for (qb_loss loss = QB_LOGISTIC; loss <= QB_POISSON; loss++) {
        check_gradients(loss);
        for (int trial = 0; trial < 60; trial++)
            check_scale(loss, trial % 5 ? 0.1 * (trial % 5) : -0.2, 300 * below(3), 0.7 * below(4));
    }
    fits_known_odds();
    keeps_separated_classes_apart_under_any_ridge();
}
