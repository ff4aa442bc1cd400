/* Spin-vector Monte Carlo. Fields are kept up to date, so a refused move takes constant time. */
#include <float.h>

#include "qboost_sampling.h"
#include "runtime/parallel.h"
#include "runtime/random.h"
#include "sampling/fields.h"

enum {
    ANGLES = 256,
    /* One word of random bits gives a move its direction, its size and its chance. */
    SIZE_BITS = 23,
    CHANCE_BITS = 40,
    BRACKET_BITS = 10,
    /* Fields are recomputed this often, or rounding from large couplings would pile up. */
    SWEEPS_A_REFRESH = 128
};

typedef struct job {
    const qb_problem *problem;
    const qb_rotor_schedule *schedule;
    double cosines[ANGLES], sines[ANGLES];
    double brackets[(1 << BRACKET_BITS) + 1]; /* highest_cost at even steps from 0 to 1 */
    uint64_t seed;
    int64_t first_read, num_snapshots;
    uint8_t *angles, *snapshots;
    double *energies, *scratch;
    qb_watch watch;
} job;

/* A move is accepted if it costs less than this, for a chance that is uniform on [0, 1). */
static double highest_cost(qb_rotor_move move, double chance) {
    return move == QB_ROTOR_GIBBS ? log((1 - chance) / chance) : -log(chance);
}

/* The table settles all but one move in a thousand without a logarithm. */
static inline bool accepted(const job *job, double cost, uint64_t bits) {
    const double *bracket = job->brackets + (bits >> (64 - BRACKET_BITS));
    if (!(cost < bracket[0]))
        return false;
    if (cost < bracket[1])
        return true;
    double chance = ldexp((double)(bits >> (64 - CHANCE_BITS)) + 0.5, -CHANCE_BITS);
    return cost < highest_cost(job->schedule->move, chance);
}

static inline __attribute__((always_inline)) void sweep(const job *job, qb_rotor_move move,
                                                        int64_t step, uint8_t *restrict angles,
                                                        double *restrict fields,
                                                        qb_random *stream) {
    const qb_problem problem = *job->problem;
    const qb_rotor_schedule schedule = *job->schedule;
    qb_random random = *stream;
    /* A finite beta keeps the cost of a free move at zero. */
    double beta = QB_MIN(schedule.betas[step], DBL_MAX), driver = schedule.drivers[step];
    /* A nearby turn is uniform up to `reach`, and rounded. A reach under one unit becomes the
     * chance of one unit, which keeps the mean. */
    double reach = driver < beta ? driver / beta * (ANGLES / 2) : ANGLES / 2;
    double spread = QB_MAX(reach, 1) / (1 << SIZE_BITS), rounding = QB_MIN(reach, 1) / 2;

    for (int32_t visit = 0; visit < problem.n; visit++) {
        int32_t i = schedule.random_order ? qb_random_below(&random, problem.n) : visit;
        uint64_t bits = qb_random_bits(&random);
        int turn = move == QB_ROTOR_UNIFORM ? (int)(bits % ANGLES) : ANGLES / 2;
        if (move == QB_ROTOR_NEARBY) {
            turn = (int)((double)(bits >> 1 & ((1 << SIZE_BITS) - 1)) * spread + rounding);
            turn *= 2 * (int)(bits & 1) - 1;
        }
        uint8_t old = angles[i], new = (uint8_t)(old + turn);
        double change = job->cosines[new] - job->cosines[old];
        double cost = beta * (change * fields[i]);
        if (move != QB_ROTOR_FLIP)
            cost -= driver * schedule.transverse[i] * (job->sines[new] - job->sines[old]);
        if (accepted(job, cost, bits)) {
            angles[i] = new;
            if (change != 0)
                qb_shift_fields(&problem, i, change, fields);
        }
    }
    *stream = random;
}

static void refresh(const job *job, const uint8_t *angles, double *cosines, double *fields) {
    for (int32_t i = 0; i < job->problem->n; i++)
        cosines[i] = job->cosines[angles[i]];
    qb_compute_fields(job->problem, cosines, fields);
}

static qb_status run_read(void *context, int64_t read, int worker, qb_error *error) {
    job *job = context;
    const qb_problem *p = job->problem;
    const qb_rotor_schedule *s = job->schedule;
    int64_t stride = qb_round_up(p->n, QB_PAD), sweeps = 0;
    double *cosines = job->scratch + 2 * stride * worker, *fields = cosines + stride;
    uint8_t *angles = job->angles + read * p->n;
    qb_random random = qb_stream(job->seed, (uint64_t)(job->first_read + read));
    int64_t sweeps_a_poll = 1 + 100000 / (1 + p->n + p->num_couplings), until_poll = 0;

    for (int64_t step = 0; step < s->num_steps; step++) {
        for (int64_t repeat = 0; repeat < s->sweeps_per_step; repeat++) {
            if (sweeps++ % SWEEPS_A_REFRESH == 0)
                refresh(job, angles, cosines, fields);
            if (s->move == QB_ROTOR_UNIFORM)
                sweep(job, QB_ROTOR_UNIFORM, step, angles, fields, &random);
            else if (s->move == QB_ROTOR_NEARBY)
                sweep(job, QB_ROTOR_NEARBY, step, angles, fields, &random);
            else
                sweep(job, QB_ROTOR_FLIP, step, angles, fields, &random);
            if (until_poll-- > 0)
                continue;
            until_poll = sweeps_a_poll;
            if (qb_interrupted(&job->watch, qb_now()))
                return QB_FAIL(error, QB_INTERRUPTED, "interrupted");
        }
        int64_t interval = s->snapshot_interval;
        if (interval && step % interval == 0 && step / interval < job->num_snapshots)
            memcpy(job->snapshots + (read * job->num_snapshots + step / interval) * p->n, angles,
                   (size_t)p->n);
    }
    refresh(job, angles, cosines, fields);
    job->energies[read] = qb_energy_from_fields(p, cosines, fields) + p->offset;
    return QB_OK;
}

static qb_status check_schedule(const qb_rotor_schedule *s, int32_t n, qb_error *error) {
    QB_REQUIRE(s->num_steps >= 0 && s->sweeps_per_step > 0 && s->snapshot_interval >= 0,
               "a count in the schedule is out of range");
    QB_REQUIRE((unsigned)s->move <= QB_ROTOR_GIBBS, "the kind of move is unknown");
    QB_REQUIRE(((s->betas && s->drivers) || !s->num_steps) && (s->transverse || !n),
               "an array of the schedule is NULL");
    for (int64_t k = 0; k < s->num_steps; k++)
        QB_REQUIRE(s->betas[k] >= 0 && s->drivers[k] >= 0 && s->drivers[k] < INFINITY,
                   "step %lld of the schedule is negative, NaN, or has an infinite field",
                   (long long)k);
    for (int32_t i = 0; i < n; i++)
        QB_REQUIRE(isfinite(s->transverse[i]), "a transverse field is not finite");
    return QB_OK;
}

qb_status qb_anneal_rotors(const qb_problem *problem, const qb_rotor_schedule *schedule,
                           const qb_options *options, int64_t first_read, int64_t num_reads,
                           uint8_t *angles, double *energies, uint8_t *snapshots, qb_error *error) {
    QB_REQUIRE(problem && schedule && options && angles && energies, "a required pointer is NULL");
    QB_REQUIRE(problem->vartype == QB_SPIN, "rotors stand for spins");
    QB_REQUIRE(first_read >= 0 && num_reads >= 0, "the number of reads is negative");
    QB_TRY(check_schedule(schedule, problem->n, error));
    QB_REQUIRE(snapshots || !schedule->snapshot_interval, "the snapshots are NULL");
    job job = {.problem = problem,
               .schedule = schedule,
               .seed = options->seed,
               .first_read = first_read,
               .angles = angles,
               .snapshots = snapshots,
               .energies = energies};
    if (schedule->snapshot_interval)
        job.num_snapshots = schedule->num_steps / schedule->snapshot_interval;
    /* Half a turn must negate a cosine exactly, so that flips keep their ties. */
    for (int a = 0; a < ANGLES / 2; a++) {
        job.cosines[a] = sin((ANGLES / 4 - a) * (2 * M_PI / ANGLES));
        job.cosines[a + ANGLES / 2] = -job.cosines[a];
        job.sines[a] = job.sines[a + ANGLES / 2] = sin(a * (2 * M_PI / ANGLES));
    }
    for (int k = 0; k <= 1 << BRACKET_BITS; k++)
        job.brackets[k] = highest_cost(schedule->move, (double)k / (1 << BRACKET_BITS));

    double sweeps = (double)schedule->num_steps * (double)schedule->sweeps_per_step;
    double work = (double)num_reads * sweeps * (4.0 * problem->n + (double)problem->num_couplings);
    int threads = qb_threads_for(options->num_threads, num_reads, work);
    QB_SCRATCH(scratch);
    job.scratch = QB_NEW(&scratch, double, 2 * qb_round_up(problem->n, QB_PAD) * threads);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    qb_watch_start(&job.watch, options);
    return qb_parallel(threads, num_reads, run_read, &job, &job.watch, error);
}
