/* The logistic loss of a score that takes few values. */
#include "training/training.h"

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

/* In units of 2^-30. */
static int32_t to_multiple(double value, double step) {
    return (int32_t)(rint(value / step) * step * 0x1p30);
}

typedef struct job {
    int64_t num_rows;
    const int32_t *totals, *masses;
    qb_link link;
    double step;
    int32_t quantum;
    int32_t *pairs;
} job;

static qb_status pairs_task(void *context, int64_t chunk, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job job = *(const struct job *)context;
    /* Probabilities, remembered by the total's low bits. */
    enum {
        REMEMBERED = 1024
    };
    struct {
        int32_t total, chance, variance;
    } memo[REMEMBERED];
    for (int k = 0; k < REMEMBERED; k++)
        memo[k].total = k + 1;
    const int64_t half = 1 << 29;
    int64_t end = QB_MIN(job.num_rows, (chunk + 1) * QB_CHUNK);
    for (int64_t row = chunk * QB_CHUNK; row < end; row++) {
        int32_t total = job.totals[row], slot = total & (REMEMBERED - 1);
        if (memo[slot].total != total) {
            double p = sigmoid(job.link.intercept + job.link.scale * total);
            memo[slot].total = total;
            memo[slot].chance = to_multiple(p, job.step / 256);
            memo[slot].variance = to_multiple(p * (1 - p), job.step);
        }
        int64_t positive = job.masses[2 * row], mass = positive + job.masses[2 * row + 1];
        job.pairs[2 * row] = (int32_t)(positive - ((mass * memo[slot].chance + half) >> 30));
        int64_t curvature = (mass * memo[slot].variance + half) >> 30;
        job.pairs[2 * row + 1] = (int32_t)((curvature + job.quantum / 2) & -job.quantum);
    }
    return QB_OK;
}

qb_status qb_newton_pairs(int64_t num_rows, const int32_t *totals, const int32_t *masses,
                          qb_link link, double step, double unit, int32_t num_threads,
                          int32_t *pairs, qb_error *error) {
    QB_REQUIRE(isfinite(link.scale) && isfinite(link.intercept), "the link must be finite");
    QB_REQUIRE(step > 1e-30 && step <= 1 && unit > 0, "the step or the unit is out of range");
    int32_t quantum = 1 << ilogb(fmin(fmax(step / unit, 1), QB_MAX_WEIGHT));
    job job = {num_rows, totals, masses, link, step, quantum, pairs};
    int64_t tasks = qb_ceil_div(num_rows, QB_CHUNK);
    return qb_parallel(qb_threads_for(num_threads, tasks, 2.0 * (double)num_rows), tasks,
                       pairs_task, &job, NULL, error);
}

typedef struct level {
    double total, positive, mass;
} level;

/* The loss with its first and second derivatives, in the scale (s) and the intercept (b). */
typedef struct expansion {
    double loss, s, b, ss, sb, bb;
} expansion;

static expansion expand(const level *levels, int count, double ridge, qb_link link) {
    expansion e = {
        .loss = ridge * link.scale * link.scale / 2, .s = ridge * link.scale, .ss = ridge};
    for (int k = 0; k < count; k++) {
        level at = levels[k];
        double score = link.intercept + link.scale * at.total, tail = exp(-fabs(score));
        double likelier = 1 / (1 + tail), p = score > 0 ? likelier : tail * likelier;
        double slope = at.mass * p - at.positive, curve = at.mass * tail * likelier * likelier;
        e.loss += at.mass * (fmax(score, 0) - log(likelier)) - at.positive * score;
        e.s += slope * at.total;
        e.b += slope;
        e.ss += curve * at.total * at.total;
        e.sb += curve * at.total;
        e.bb += curve;
    }
    return e;
}

/* Newton's method with step halving, from the best constant. */
static double fit_link(const level *levels, int count, double ridge, qb_link *link) {
    double positive = 1e-9, mass = 2e-9;
    for (int k = 0; k < count; k++) {
        positive += levels[k].positive;
        mass += levels[k].mass;
    }
    *link = (qb_link){0, log(positive / fmax(mass - positive, 1e-9))};
    expansion e = expand(levels, count, ridge, *link);
    for (int iteration = 0; iteration < 50 && count > 1; iteration++) {
        double determinant = e.ss * e.bb - e.sb * e.sb;
        qb_link step = {(e.sb * e.b - e.bb * e.s) / determinant,
                        (e.sb * e.s - e.ss * e.b) / determinant};
        double promise = -(step.scale * e.s + step.intercept * e.b);
        if (!(determinant > 0 && promise > 1e-7) || (iteration == 0 && step.scale <= 0))
            break;
        double length = 1;
        for (; length > 1e-6; length /= 2) {
            qb_link next = {link->scale + length * step.scale,
                            link->intercept + length * step.intercept};
            expansion there = expand(levels, count, ridge, next);
            if (next.scale > 0 && there.loss < e.loss) {
                *link = next;
                e = there;
                break;
            }
        }
        if (length <= 1e-6)
            break;
    }
    return e.loss;
}

qb_status qb_fit_links(int32_t num_models, int32_t reach, const int64_t *tallies, double unit,
                       const double *ridges, qb_link *links, double *losses, qb_error *error) {
    QB_REQUIRE(reach >= 0 && reach <= 1 << 24, "a tally's size is out of range");
    QB_REQUIRE(unit > 0 && unit < INFINITY, "the unit must be positive");
    QB_SCRATCH(scratch);
    level *levels = QB_NEW(&scratch, level, 2 * reach + 1);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t model = 0; model < num_models; model++) {
        int count = 0;
        for (int32_t total = -reach; total <= reach; total++, tallies += 2)
            if (tallies[0] || tallies[1])
                levels[count++] = (level){total, unit * (double)tallies[0],
                                          unit * ((double)tallies[0] + (double)tallies[1])};
        losses[model] = fit_link(levels, count, ridges[model], &links[model]);
    }
    return QB_OK;
}

/* The least mass on the wrong side of any cut of the totals. */
static double fewest_errors(int32_t reach, const int64_t *tally) {
    double negative = 0, lead = 0, least = 0;
    for (int64_t k = 0; k <= 2 * (int64_t)reach; k++) {
        negative += (double)tally[2 * k + 1];
        lead += (double)tally[2 * k] - (double)tally[2 * k + 1];
        least = QB_MIN(least, lead);
    }
    return negative + least;
}

qb_status qb_best_link(const qb_tallied *models, double ridge, double penalty, qb_linked *best,
                       qb_error *error) {
    QB_REQUIRE(models && models->count >= 1 && models->n >= 0, "there is no model to link");
    int64_t width = 2 * (2 * (int64_t)models->reach + 1);
    double lowest = 0;
    for (int32_t k = 0; k < models->count; k++) {
        const int32_t *points = models->points + (int64_t)k * models->n;
        double squares = 0, size = 0, value;
        for (int32_t i = 0; i < models->n; i++)
            squares += (double)points[i] * points[i], size += points[i] != 0;
        qb_link link;
        double own = ridge * squares;
        QB_TRY(qb_fit_links(1, models->reach, models->tallies + k * width, models->unit, &own,
                            &link, &value, error));
        if (!k || value + penalty * size < lowest) {
            lowest = value + penalty * size;
            double squared = link.scale * link.scale;
            *best = (qb_linked){k, link, value - own * squared / 2, squares * squared, 0};
        }
    }
    best->errors =
        models->unit * fewest_errors(models->reach, models->tallies + best->model * width);
    return QB_OK;
}
