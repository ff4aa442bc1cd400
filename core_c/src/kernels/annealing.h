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
    int32_t *fields, *signs; /* signs are -1 where a bit is set */
    generator random;
} chain;

static inline bool allocate_chain(qb_arena *arena, const landscape *land, chain *c) {
    *c = (chain){.land = land, .fields = QB_NEW(arena, int32_t, 2 * (int64_t)land->padded)};
    c->signs = arena->failed ? NULL : c->fields + land->padded;
    return !arena->failed;
}

void KERNEL(chain_load)(chain *c, const int8_t *bits);
void KERNEL(chain_store)(const chain *c, int8_t *bits);
void KERNEL(chain_sweep)(chain *c, double temperature, bool heat_bath);
/* Sweeps, taking only flips that lower the energy, until there is none. */
void KERNEL(chain_descend)(chain *c);

/* Temperatures at which these falling shares of the uphill flips from a local minimum would be
 * accepted; zeros if the problem is flat. They follow the problem's scale, skip gaps between its
 * scales, and ignore coefficients that decide nothing. `effort` is the number of sweeps planned. */
bool KERNEL(temperatures)(const landscape *land, int64_t effort, int count, const double *shares,
                          double *temperatures);

/* Decides when a run of sweeps looks at the clock and at the target. */
typedef struct pace {
    int64_t clock_sweeps, until_clock, next_target;
} pace;

static inline pace start_pace(const qb_search *search, double sweep_nanoseconds) {
    int64_t sweeps = 1 + (int64_t)(5e4 / sweep_nanoseconds);
    return (pace){sweeps, sweeps, search->options->target_energy > -INFINITY ? 0 : INT64_MAX};
}

static inline bool must_stop(pace *p, qb_search *search) {
    if (--p->until_clock > 0)
        return false;
    p->until_clock = p->clock_sweeps;
    return qb_should_stop(search);
}

/* Scoring costs about as much as ten sweeps, so it is done ever more rarely, down to a floor. */
static inline bool target_is_due(pace *p, int64_t sweep) {
    if (sweep < p->next_target)
        return false;
    p->next_target = sweep + QB_MIN(3 * sweep + 1, 512);
    return true;
}

typedef enum ending {
    COMPLETE,
    AT_TARGET,
    CUT_SHORT
} ending;

static inline double mean_degree(const qb_problem *p) {
    return qb_is_dense(p) ? p->n : 2.0 * (double)p->num_couplings / p->n;
}

#endif
