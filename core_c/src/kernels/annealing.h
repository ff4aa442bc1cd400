/* What the two annealers share: schedules, one read's chain, and the checks between sweeps. */
#ifndef QB_ANNEALING_H
#define QB_ANNEALING_H

#include "kernels/landscape.h"
#include "kernels/variates.h"

/* Real descents need a handful; the limit keeps a contrived one from outlasting an interrupt. */
enum {
    MOST_DESCENT_SWEEPS = 100
};

/* One read, swept with a vector of variables at a time. */
typedef struct chain {
    const landscape *land;
    field_t *fields, *signs; /* signs are -1 where a bit is set */
    generator random;
} chain;

static inline bool allocate_chain(qb_arena *arena, const landscape *land, chain *c) {
    *c = (chain){.land = land, .fields = QB_NEW(arena, field_t, 2 * (int64_t)land->padded)};
    c->signs = arena->failed ? NULL : c->fields + land->padded;
    return !arena->failed;
}

void SIZED(chain_load)(chain *c, const int8_t *bits);
void SIZED(chain_store)(const chain *c, int8_t *bits);
void SIZED(chain_sweep)(chain *c, double temperature, bool heat_bath);
/* Sweeps, taking only flips that lower the energy, until there is none. */
void SIZED(chain_descend)(chain *c);
/* Goes on from there with flips of two neighbours, which is how a penalised state moves. */
void SIZED(chain_descend_pairs)(chain *c);

/* The temperature at which this share of the uphill flips from a local minimum would be accepted; 0
 * if the problem is flat. It follows the problem's scale, and ignores coefficients that decide
 * nothing. `effort` is the number of sweeps planned. */
bool SIZED(fit_temperature)(const landscape *land, int64_t effort, double share, double *fitted);

enum {
    MOST_KNOTS = 64
};

/* Temperatures at rising times from 0 to 1, with a geometric fall between them. The last four are
 * those of most variables: hot, warm, cool and frozen. */
typedef struct schedule {
    int count;
    bool penalised; /* many variables are stiff, or few are set */
    double times[MOST_KNOTS], temperatures[MOST_KNOTS];
} schedule;

bool SIZED(fit_schedule)(const landscape *land, int64_t num_sweeps, schedule *fitted);

static inline double temperature_of(const schedule *s, double time) {
    int k = 1;
    while (k < s->count - 1 && time > s->times[k])
        k++;
    double from = s->temperatures[k - 1];
    if (!from)
        return 0;
    return from * pow(s->temperatures[k] / from,
                      (time - s->times[k - 1]) / (s->times[k] - s->times[k - 1]));
}

/* Decides when a run of sweeps looks at the clock and at the target. */
typedef struct pace {
    int64_t clock_sweeps, until_clock, next_target;
    int64_t first, end;    /* sweeps */
    double start, seconds; /* the run's part of the time limit */
} pace;

/* The run may take this share of the time that is left. */
static inline pace start_pace(const qb_search *search, double sweep_nanoseconds, int64_t first,
                              int64_t end, double share) {
    int64_t sweeps = 1 + (int64_t)(5e4 / sweep_nanoseconds);
    double now = search->deadline < INFINITY ? qb_now() : 0;
    return (pace){sweeps,
                  sweeps,
                  search->options->target_energy > -INFINITY ? 0 : INT64_MAX,
                  first,
                  end,
                  now,
                  share * (search->deadline - now)};
}

/* A run that is too slow for the time limit skips sweeps, so that it still ends cold. It may lag a
 * little first, or any pause of the machine would change a call that has time to spare. */
static inline bool must_stop(pace *p, qb_search *search, int64_t *sweep) {
    if (--p->until_clock > 0)
        return false;
    p->until_clock = p->clock_sweeps;
    if (qb_should_stop(search))
        return true;
    double due = p->seconds < INFINITY ? ((qb_now() - p->start) / p->seconds - 0.05) / 0.92 : 0;
    double ahead = (double)p->first + due * (double)(p->end - p->first);
    if (ahead > (double)*sweep + 1 && *sweep < p->end - 1) {
        *sweep = ahead < (double)(p->end - 1) ? (int64_t)ahead : p->end - 1;
        atomic_store(&search->timed_out, true);
    }
    return false;
}

/* Scoring costs about as much as ten sweeps, so it is done ever more rarely, down to a floor. */
static inline bool target_is_due(pace *p, int64_t sweep) {
    if (sweep < p->next_target)
        return false;
    p->next_target = sweep + QB_MIN(3 * QB_MIN(sweep, 512) + 1, QB_MIN(512, INT64_MAX - sweep));
    return true;
}

typedef enum ending {
    COMPLETE,
    AT_TARGET,
    CUT_SHORT
} ending;

#endif
