/* Steepest descent. The costs of the flips are the leaves of a wide tree of minima, so a step takes
 * time in proportion to the degree on a sparse problem, and one vector pass on a dense one. */
#include "qboost_sampling.h"
#include "runtime/parallel.h"
#include "sampling/fields.h"

enum {
    FANOUT = 16,
    MAX_LEVELS = 9 /* enough for 2^31 leaves */
};

/* A flip adds changes[i] to values[i], and levels[0][i] = changes[i] fields[i] to the energy. */
typedef struct descent {
    double *values, *changes, *fields, *levels[MAX_LEVELS];
    int32_t *stale;
} descent;

typedef struct job {
    const qb_problem *problem;
    int height;
    int32_t widths[MAX_LEVELS];
    descent *workers;
    int8_t *states;
    int64_t *num_steps;
    qb_watch watch;
} job;

/* Written by halves, so that it compiles to vector minima. */
static inline double least_child(const double *children) {
    double least[FANOUT / 2];
    for (int k = 0; k < FANOUT / 2; k++)
        least[k] = QB_MIN(children[k], children[k + FANOUT / 2]);
    for (int k = 0; k < FANOUT / 4; k++)
        least[k] = QB_MIN(least[k], least[k + FANOUT / 4]);
    return QB_MIN(QB_MIN(least[0], least[2]), QB_MIN(least[1], least[3]));
}

static void rebuild_tree(const job *job, descent *d) {
    for (int32_t i = 0; i < job->problem->n; i++)
        d->levels[0][i] = d->changes[i] * d->fields[i];
    for (int level = 1; level <= job->height; level++)
        for (int32_t k = 0; k < job->widths[level]; k++)
            d->levels[level][k] = least_child(d->levels[level - 1] + (int64_t)k * FANOUT);
}

/* Neighbours rise, so those that share a parent stand together. */
static void update_tree(const job *job, descent *d, int32_t flipped) {
    qb_row row = qb_row_of(job->problem, flipped);
    int32_t count = row.count + 1;
    memcpy(d->stale, row.neighbours, row.count * sizeof *d->stale);
    d->stale[row.count] = flipped;
    for (int32_t k = 0; k < count; k++)
        d->levels[0][d->stale[k]] = d->changes[d->stale[k]] * d->fields[d->stale[k]];
    for (int level = 1; level <= job->height; level++) {
        int32_t parents = 0;
        for (int32_t k = 0, last = -1; k < count; k++) {
            int32_t parent = d->stale[parents] = (int32_t)((uint32_t)d->stale[k] / FANOUT);
            parents += parent != last;
            last = parent;
        }
        count = parents;
        for (int32_t k = 0; k < count; k++)
            d->levels[level][d->stale[k]] =
                least_child(d->levels[level - 1] + (int64_t)d->stale[k] * FANOUT);
    }
}

/* -1 at a local minimum. */
static int32_t steepest_flip(const job *job, const descent *d) {
    double least = d->levels[job->height][0];
    if (!(least < 0))
        return -1;
    int32_t node = 0;
    for (int level = job->height - 1; level >= 0; level--)
        for (node *= FANOUT; d->levels[level][node] != least;)
            node++;
    return node;
}

/* Returns the number of flips, which is `most` unless a local minimum was reached. */
static int64_t descend(job *job, descent *d, int64_t most) {
    const qb_problem *p = job->problem;
    rebuild_tree(job, d);
    int64_t steps = 0;
    for (int32_t i; steps < most && (i = steepest_flip(job, d)) >= 0; steps++) {
        qb_shift_fields(p, i, d->changes[i], d->fields);
        d->values[i] += d->changes[i];
        d->changes[i] = -d->changes[i];
        if (qb_row_of(p, i).count > p->n / FANOUT)
            rebuild_tree(job, d);
        else
            update_tree(job, d, i);
        if (steps % 4096 == 4095 && qb_interrupted(&job->watch, qb_now()))
            break;
    }
    return steps;
}

static qb_status run_read(void *context, int64_t read, int worker, qb_error *error) {
    job *job = context;
    const qb_problem *p = job->problem;
    descent *d = &job->workers[worker];
    int8_t *state = job->states + read * p->n;
    for (int32_t i = 0; i < p->n; i++) {
        d->values[i] = state[i];
        d->changes[i] = (p->vartype == QB_BINARY) - 2 * state[i];
    }
    /* Rounding in the running fields could make a circle of tied flips look downhill for ever. So a
     * long descent starts afresh now and then, and must have lowered the energy to go on. */
    int64_t stretch = 2 * (int64_t)p->n + 64, steps = stretch;
    job->num_steps[read] = 0;
    for (double before = INFINITY; steps == stretch; job->num_steps[read] += steps) {
        qb_compute_fields(p, d->values, d->fields);
        double energy = qb_energy_from_fields(p, d->values, d->fields);
        steps = energy < before ? descend(job, d, stretch) : 0;
        before = energy;
    }
    for (int32_t i = 0; i < p->n; i++)
        state[i] = (int8_t)d->values[i];
    if ((p->n > 64 || read % 64 == 0) && qb_interrupted(&job->watch, qb_now()))
        return QB_FAIL(error, QB_INTERRUPTED, "interrupted");
    return QB_OK;
}

qb_status qb_steepest_descent(const qb_problem *problem, const qb_options *options,
                              int64_t num_states, int8_t *states, int64_t *num_steps,
                              qb_error *error) {
    QB_REQUIRE(problem && options && (num_steps || !num_states), "a required pointer is NULL");
    int32_t n = problem->n;
    QB_TRY(qb_check_states(problem->vartype, n, num_states, states, "state", error));
    job job = {.problem = problem, .widths = {n}, .states = states, .num_steps = num_steps};
    for (; job.widths[job.height] > 1; job.height++)
        job.widths[job.height + 1] = (int32_t)qb_ceil_div(job.widths[job.height], FANOUT);

    double work = (double)num_states * (20.0 * n + 2.0 * (double)problem->num_couplings);
    int threads = qb_threads_for(options->num_threads, num_states, work);
    QB_SCRATCH(scratch);
    job.workers = QB_NEW(&scratch, descent, threads);
    for (int worker = 0; worker < threads && !scratch.failed; worker++) {
        descent *d = &job.workers[worker];
        d->values = QB_NEW(&scratch, double, n);
        d->changes = QB_NEW(&scratch, double, n);
        d->fields = QB_NEW(&scratch, double, n);
        d->stale = QB_NEW(&scratch, int32_t, n + 1);
        /* The padding is zero, which is never downhill. */
        for (int level = 0; level <= job.height; level++)
            d->levels[level] = QB_ZEROS(&scratch, double, job.widths[level] + FANOUT);
    }
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    qb_watch_start(&job.watch, options);
    return qb_parallel(threads, num_states, run_read, &job, &job.watch, error);
}
