/* The losses of a score that takes few values: their gradients, and their best scale. */
#include "training/training.h"

/* A(s) and its first two derivatives, which are the target's mean and variance. */
typedef struct cumulant {
    double value, mean, variance;
} cumulant;

static inline cumulant cumulant_at(qb_loss loss, double score, bool with_value) {
    if (loss == QB_SQUARED)
        return (cumulant){score * score / 2, score, 1};
    if (loss == QB_POISSON) {
        double mean = exp(fmin(score, 300));
        return (cumulant){mean, mean, mean};
    }
    double tail = exp(-fabs(score)), likelier = 1 / (1 + tail);
    return (cumulant){with_value ? fmax(score, 0) - log(likelier) : 0,
                      score > 0 ? likelier : tail * likelier, tail * likelier * likelier};
}

typedef struct job {
    qb_expansion at;
    int64_t num_rows;
    const int32_t *totals, *targets;
    int32_t *gradients;
} job;

/* To the nearest, within what qb_gram takes. The sum rounds it, with no call into libm. */
static inline int32_t to_fixed(double value) {
    const double limit = 4.0 * QB_MAX_WEIGHT, shift = 0x1.8p52;
    value = value < limit ? value : limit;
    return (int32_t)((value > -limit ? value : -limit) + shift - shift);
}

static qb_status gradients_task(void *context, int64_t chunk, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job job = *(const struct job *)context;
    const qb_expansion at = job.at;
    int32_t quantum = 1 << ilogb(fmin(fmax(at.hessian_step / at.unit, 1), QB_MAX_WEIGHT));
    /* Means and variances, remembered by the total's low bits. */
    enum {
        REMEMBERED = 2048
    };
    int32_t remembered[REMEMBERED];
    double means[REMEMBERED], variances[REMEMBERED];
    for (int k = 0; k < REMEMBERED; k++)
        remembered[k] = k + 1;
    int64_t end = QB_MIN(job.num_rows, (chunk + 1) * QB_CHUNK);
    for (int64_t first = chunk * QB_CHUNK; first < end; first += QB_BLOCK) {
        int count = (int)QB_MIN(QB_BLOCK, end - first);
        double factors[2 * QB_BLOCK];
        for (int row = 0; row < count; row++) {
            int32_t total = job.totals[first + row], slot = total & (REMEMBERED - 1);
            if (remembered[slot] != total) {
                cumulant own = cumulant_at(at.loss, at.intercept + at.scale * total, false);
                remembered[slot] = total;
                means[slot] = rint(own.mean / at.mean_step) * at.mean_step;
                /* With no Hessian, a row would not tell two learners apart. */
                variances[slot] = fmax(rint(own.variance / at.hessian_step), 1) * at.hessian_step;
            }
            factors[2 * row] = means[slot], factors[2 * row + 1] = variances[slot];
        }
        const int32_t *restrict targets = job.targets + 2 * first;
        int32_t *restrict gradients = job.gradients + 2 * first;
        for (int row = 0; row < count; row++) {
            double weight = targets[2 * row + 1];
            gradients[2 * row] = to_fixed(targets[2 * row] - weight * factors[2 * row]);
            gradients[2 * row + 1] =
                (to_fixed(weight * factors[2 * row + 1]) + quantum / 2) & -quantum;
        }
    }
    return QB_OK;
}

qb_status qb_gradients(const qb_expansion *expansion, int64_t num_rows, const int32_t *totals,
                       const int32_t *targets, int32_t num_threads, int32_t *gradients,
                       qb_error *error) {
    QB_REQUIRE(expansion && (unsigned)expansion->loss <= QB_POISSON, "the loss is unknown");
    QB_REQUIRE(isfinite(expansion->scale) && isfinite(expansion->intercept),
               "the scale and the intercept must be finite");
    QB_REQUIRE(expansion->mean_step > 1e-30 && expansion->hessian_step > 1e-30 &&
                   expansion->unit > 0,
               "a step or the unit is out of range");
    job job = {*expansion, num_rows, totals, targets, gradients};
    int64_t tasks = qb_ceil_div(num_rows, QB_CHUNK);
    return qb_parallel(qb_threads_for(num_threads, tasks, 2.0 * (double)num_rows), tasks,
                       gradients_task, &job, NULL, error);
}

/* The rows that share a total. */
typedef struct level {
    double total, target, weight;
} level;

typedef struct objective {
    qb_loss loss;
    const level *levels;
    int count;
    double ridge;
} objective;

/* The objective with its first and second derivatives, in the scale (s) and the intercept (b). */
typedef struct point {
    double scale, intercept, value, s, b, ss, sb, bb, squares;
} point;

static point point_at(const objective *f, double scale, double intercept) {
    point p = {scale, intercept, f->ridge * scale * scale / 2, f->ridge * scale, .ss = f->ridge};
    for (int k = 0; k < f->count; k++) {
        level at = f->levels[k];
        double score = intercept + scale * at.total;
        cumulant own = cumulant_at(f->loss, score, true);
        double slope = at.weight * own.mean - at.target, curve = at.weight * own.variance;
        p.value += at.weight * own.value - at.target * score;
        p.s += slope * at.total, p.b += slope;
        p.ss += curve * at.total * at.total, p.sb += curve * at.total, p.bb += curve;
        p.squares += own.mean * (slope - at.target);
    }
    return p;
}

static double best_constant(qb_loss loss, double target, double weight) {
    if (loss == QB_SQUARED)
        return weight > 0 ? target / weight : 0;
    return log(fmax(target, 1e-9) / fmax(loss == QB_POISSON ? weight : weight - target, 1e-9));
}

/* Newton's method with step halving. */
static point minimise(const objective *f, point p) {
    for (int iteration = 0; iteration < 50; iteration++) {
        double determinant = p.ss * p.bb - p.sb * p.sb;
        double scale = (p.sb * p.b - p.bb * p.s) / determinant;
        double intercept = (p.sb * p.s - p.ss * p.b) / determinant, length = 1;
        double tolerance = f->loss == QB_SQUARED ? 0 : 1e-8 * fmin(p.bb, 100);
        if (!(determinant > 0 && -(scale * p.s + intercept * p.b) > tolerance))
            break;
        for (; length > 1e-6; length /= 2) {
            point next = point_at(f, p.scale + length * scale, p.intercept + length * intercept);
            if (next.scale > 0 && next.value < p.value) {
                p = next;
                break;
            }
        }
        if (length <= 1e-6 || f->loss == QB_SQUARED)
            break;
    }
    return p;
}

/* The least weight on the wrong side of any cut of the totals. */
static double fewest_errors(const objective *f) {
    double negative = 0, lead = 0, least = 0;
    for (int k = 0; k < f->count; k++) {
        negative += f->levels[k].weight - f->levels[k].target;
        lead += 2 * f->levels[k].target - f->levels[k].weight;
        least = QB_MIN(least, lead);
    }
    return negative + least;
}

/* If the totals separate the classes, the ridge must not leave a row on the wrong side. */
static point within_gap(const objective *f, point p) {
    int first = 0;
    while (first < f->count && !f->levels[first].target)
        first++;
    if (!first || first == f->count || !(p.scale > 0))
        return p;
    double low = f->levels[first - 1].total, high = f->levels[first].total,
           boundary = -p.intercept / p.scale;
    if (low < boundary && boundary < high)
        return p;
    return point_at(f, p.scale,
                    -p.scale *
                        (boundary <= low ? 0.75 * low + 0.25 * high : 0.25 * low + 0.75 * high));
}

qb_status qb_fit_scale(qb_loss loss, int32_t max_total, const int64_t *histogram, double unit,
                       double ridge, double guess, qb_scaling *scaling, qb_error *error) {
    QB_REQUIRE((unsigned)loss <= QB_POISSON, "the loss is unknown");
    QB_REQUIRE(max_total >= 0 && max_total <= 1 << 24, "a score histogram's size is out of range");
    QB_REQUIRE(unit > 0 && unit < INFINITY, "the unit must be positive");
    QB_SCRATCH(scratch);
    level *levels = QB_NEW(&scratch, level, 2 * max_total + 1), all = {0};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    objective f = {loss, levels, 0, ridge};
    double trend = 0;
    for (int32_t total = -max_total; total <= max_total; total++, histogram += 2) {
        if (!histogram[0] && !histogram[1])
            continue;
        level own = {total, unit * (double)histogram[0], unit * (double)histogram[1]};
        all.total += total * own.weight, all.target += own.target, all.weight += own.weight;
        trend += total * own.target;
        levels[f.count++] = own;
    }
    double constant = best_constant(loss, all.target, all.weight);
    point p = point_at(&(objective){loss, &all, 1, ridge}, 0, constant);
    /* The loss is convex, so the best scale is positive only if the targets rise with the totals.
     */
    if (f.count > 1 && trend * all.weight > all.total * all.target) {
        point near = point_at(&f, guess, constant - guess * all.total / all.weight);
        p = minimise(&f, guess > 0 && near.value < p.value ? near : point_at(&f, 0, constant));
    }
    double errors = loss == QB_LOGISTIC ? fewest_errors(&f) : NAN;
    p = errors == 0 ? within_gap(&f, p) : p;
    double value = p.value - ridge * p.scale * p.scale / 2;
    *scaling = (qb_scaling){p.scale, p.intercept, value, p.bb, p.squares, errors};
    return QB_OK;
}
