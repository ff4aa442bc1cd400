/* One tabu search, and the read that it is part of. */
#ifndef QB_TABU_SEARCH_H
#define QB_TABU_SEARCH_H

#include "kernels/tabu_state.h"

typedef struct tabu_plan {
    qb_search *search;
    landscape land;
    int32_t shortest, longest; /* each restart draws its tenure from this range */
    int32_t spread, ring;
    bool scan;
    int64_t patience, num_restarts, clock_moves, move_work;
    double target_energy;
    double target; /* in fixed point, with room for rounding */
} tabu_plan;

typedef struct run {
    const tabu_plan *plan;
    tabu_state state;
    field_t *best; /* signs of the best state */
    int64_t best_energy, checked_energy, read;
    int32_t *releases; /* a ring of variables, by the move that frees them; -1 is empty */
    int32_t *slots;    /* each tabu variable's index in that ring */
    int32_t tenure;
    int64_t until_clock, moves; /* the count of moves at the next look at the clock */
    field_t *record;            /* the best state, during a run of kicks */
    double small_loss;          /* of energy, by a kick */
    double deadline;
    bool done;
} run;

INLINE void keep_best(run *r) {
    memcpy(r->best, r->state.signs, r->plan->land.padded * sizeof *r->best);
}

static void write_best(const run *r) {
    int8_t *bits = qb_state_of(r->plan->search, r->read);
    for (int32_t i = 0; i < r->plan->land.n; i++)
        bits[i] = r->best[i] & 1;
}

INLINE int64_t moves_made(const run *r) {
    return r->moves - r->until_clock;
}

INLINE void watch_clock(run *r) {
    if (--r->until_clock > 0)
        return;
    r->until_clock = r->plan->clock_moves;
    r->moves += r->plan->clock_moves;
    r->done |= r->plan->search->max_work &&
               (double)moves_made(r) * r->plan->move_work >= r->plan->search->max_work;
    r->done |= qb_should_stop(r->plan->search) || qb_now() >= r->deadline;
}

INLINE void release(run *r, bool scan, int32_t slot) {
    if (r->releases[slot] >= 0)
        set_tabu(&r->state, scan, r->releases[slot], false);
    r->releases[slot] = -1;
}

/* Makes a variable tabu for the tenure and a few moves more. Trading places with a recent one makes
 * those a matter of chance, which breaks cycles. */
INLINE void make_tabu(run *r, int32_t i, int64_t move) {
    if (r->state.tabu[i])
        r->releases[r->slots[i]] = -1;
    int32_t mask = r->plan->ring - 1, spread = r->plan->spread;
    int32_t last = (move + r->tenure + spread) & mask;
    int32_t slot = (last - qb_random_below(&r->state.random, spread)) & mask;
    int32_t other = r->releases[last] = r->releases[slot];
    r->slots[other] = last;
    r->releases[slot] = i;
    r->slots[i] = slot;
    r->state.tabu[i] = TABU;
}

/* Returns the lowest energy on the way. */
INLINE int64_t tabu_search(run *r, bool scan, int64_t patience) {
    const tabu_plan *plan = r->plan;
    tabu_state *s = &r->state;
    /* The best state is copied only when the search is about to climb away from it. */
    bool unsaved = s->energy < r->best_energy;
    r->best_energy = QB_MIN(r->best_energy, s->energy);
    int64_t lowest = s->energy;
    for (int64_t move = 0, idle = 0; idle <= patience && !r->done; move++, idle++) {
        if ((double)r->best_energy <= plan->target && r->best_energy < r->checked_energy) {
            if (unsaved)
                keep_best(r);
            r->checked_energy = r->best_energy;
            write_best(r);
            if ((r->done = qb_at_target(plan->search, r->read, 1, plan->target_energy)))
                break;
        }
        release(r, scan, move & (plan->ring - 1));
        int32_t i = best_move(s, scan, (field_t)QB_MAX(r->best_energy - s->energy, -TABU));
        if (unsaved && cost_of(s, i) > 0) {
            keep_best(r);
            unsaved = false;
        }
        make_tabu(r, i, move);
        flip(s, scan, i);
        if (s->energy < lowest) {
            lowest = s->energy;
            idle = 0;
            unsaved |= lowest < r->best_energy;
            r->best_energy = QB_MIN(r->best_energy, lowest);
        }
        watch_clock(r);
    }
    if (unsaved)
        keep_best(r);
    for (int32_t slot = 0; slot < plan->ring; slot++)
        release(r, scan, slot);
    return lowest;
}

#endif
