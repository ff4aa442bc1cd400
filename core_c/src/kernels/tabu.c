/* Multistart tabu search, after Palubeckis's MST2: each restart leaves the best state by a run of
 * cheap flips, and tabu search goes on from there. */
#include "kernels/walk.h"

enum {
    TENURE_SPREAD = 8,
    PERTURBATION_CHOICES = 5,
    DEFAULT_MOVES = 2000000,
    CLOCK_WORK = 1 << 15 /* vector operations between looks at the clock */
};

typedef struct plan {
    qb_search *search;
    landscape land;
    int32_t shortest, longest; /* each restart draws its tenure from this range */
    int32_t spread, ring;
    int64_t patience, num_restarts, clock_moves;
    double target; /* in the walk's units, with room for their rounding */
} plan;

typedef struct run {
    const plan *plan;
    walk walk;
    int32_t *best; /* signs of the best state */
    int64_t best_energy, checked_energy, read;
    int32_t *releases; /* a ring of variables, by the move that frees them; -1 is empty */
    int32_t *slots;    /* each barred variable's place in that ring */
    int32_t tenure;
    int64_t until_clock;
    double deadline;
    bool done;
} run;

INLINE void keep_best(run *r) {
    memcpy(r->best, r->walk.signs, r->plan->land.padded * sizeof *r->best);
}

static void write_best(const run *r) {
    int8_t *bits = qb_state_of(r->plan->search, r->read);
    for (int32_t i = 0; i < r->plan->land.n; i++)
        bits[i] = r->best[i] & 1;
}

INLINE void watch_clock(run *r) {
    if (--r->until_clock > 0)
        return;
    r->until_clock = r->plan->clock_moves;
    r->done |= qb_should_stop(r->plan->search) || qb_now() >= r->deadline;
}

INLINE void release(run *r, bool dense, int32_t slot) {
    if (r->releases[slot] >= 0)
        set_barred(&r->walk, dense, r->releases[slot], false);
    r->releases[slot] = -1;
}

/* Bars a variable for the tenure and a few moves more. Trading places with a recent one makes those
 * a matter of chance, which breaks cycles. */
INLINE void bar(run *r, int32_t i, int64_t move) {
    if (r->walk.barred[i])
        r->releases[r->slots[i]] = -1;
    int32_t mask = r->plan->ring - 1, spread = r->plan->spread;
    int32_t last = (move + r->tenure + spread) & mask;
    int32_t slot = (last - qb_random_below(&r->walk.random, spread)) & mask;
    int32_t other = r->releases[last] = r->releases[slot];
    r->slots[other] = last;
    r->releases[slot] = i;
    r->slots[i] = slot;
    r->walk.barred[i] = BARRED;
}

INLINE void tabu_search(run *r, bool dense) {
    const plan *plan = r->plan;
    walk *w = &r->walk;
    /* The best state is copied only when the walk is about to climb away from it. */
    bool unsaved = w->energy < r->best_energy;
    r->best_energy = QB_MIN(r->best_energy, w->energy);
    int64_t lowest = w->energy;
    r->tenure = plan->shortest + qb_random_below(&w->random, plan->longest - plan->shortest + 1);
    for (int64_t move = 0, idle = 0; idle <= plan->patience && !r->done; move++, idle++) {
        if ((double)r->best_energy <= plan->target && r->best_energy < r->checked_energy) {
            if (unsaved)
                keep_best(r);
            r->checked_energy = r->best_energy;
            write_best(r);
            if ((r->done = qb_at_target(plan->search, r->read, 1)))
                break;
        }
        release(r, dense, move & (plan->ring - 1));
        int32_t i = best_move(w, dense, (int32_t)QB_MAX(r->best_energy - w->energy, -BARRED));
        if (unsaved && cost_of(w, i) > 0) {
            keep_best(r);
            unsaved = false;
        }
        bar(r, i, move);
        flip(w, dense, i);
        if (w->energy < lowest) {
            lowest = w->energy;
            idle = 0;
            unsaved |= lowest < r->best_energy;
            r->best_energy = QB_MIN(r->best_energy, lowest);
        }
        watch_clock(r);
    }
    if (unsaved)
        keep_best(r);
    for (int32_t slot = 0; slot < plan->ring; slot++)
        release(r, dense, slot);
}

/* Flips distinct variables, each drawn from the few cheapest. */
INLINE void perturb(run *r, bool dense) {
    walk *w = &r->walk;
    int32_t n = r->plan->land.n;
    int32_t fewest = QB_MIN(10, (n + 3) / 4), most = QB_MAX(QB_MIN(20, (n + 1) / 2), n / 10);
    int32_t count = fewest + qb_random_below(&w->random, most - fewest + 1);
    for (int32_t done = 0; done < count && !r->done; done++) {
        int32_t passed[PERTURBATION_CHOICES];
        int32_t rank = qb_random_below(&w->random, QB_MIN(PERTURBATION_CHOICES, n - done));
        for (int32_t k = 0; k <= rank; k++)
            set_barred(w, dense, passed[k] = best_move(w, dense, -BARRED), true);
        for (int32_t k = 0; k < rank; k++)
            set_barred(w, dense, passed[k], false);
        flip(w, dense, passed[rank]);
        watch_clock(r);
    }
    for (int32_t i = 0; i < n; i++)
        if (w->barred[i])
            set_barred(w, dense, i, false);
}

INLINE void multistart(run *r, bool dense, const int8_t *bits) {
    begin_walk(&r->walk, dense, bits);
    tabu_search(r, dense);
    for (int64_t restart = 0; restart < r->plan->num_restarts && !r->done; restart++) {
        go_to(&r->walk, dense, r->best);
        perturb(r, dense);
        tabu_search(r, dense);
    }
    write_best(r);
}

static qb_status read_task(void *context, int64_t read, int worker, qb_error *error) {
    (void)worker;
    const plan *plan = context;
    qb_search *search = plan->search;
    if (read > 0 && qb_should_stop(search))
        return QB_OK;
    QB_SCRATCH(scratch);
    run r = {.plan = plan,
             .best = QB_NEW(&scratch, int32_t, plan->land.padded),
             .best_energy = INT64_MAX,
             .checked_energy = INT64_MAX,
             .read = read,
             .releases = QB_NEW(&scratch, int32_t, plan->ring),
             .slots = QB_NEW(&scratch, int32_t, plan->land.n + 1),
             .until_clock = plan->clock_moves,
             .deadline = qb_now() + search->options->read_timeout};
    if (!allocate_walk(&scratch, &plan->land, &r.walk))
        return QB_OUT_OF_MEMORY(error);
    r.slots++; /* leaves a place for -1, the empty slot */
    memset(r.releases, -1, plan->ring * sizeof *r.releases);
    int8_t *bits = qb_state_of(search, read);
    r.walk.random = qb_begin_read(search, read, bits);
    if (qb_is_dense(search->problem))
        multistart(&r, true, bits);
    else
        multistart(&r, false, bits);
    return qb_finish_reads(search, read, 1, error);
}

qb_status KERNEL(tabu)(qb_search *search, qb_error *error) {
    const qb_options *options = search->options;
    const qb_problem *problem = search->problem;
    int32_t n = problem->n;
    QB_REQUIRE(options->tenure < n, "tenure must be below the number of variables, %d", n);
    QB_SCRATCH(scratch);
    plan plan = {.search = search};
    if (!KERNEL(landscape)(&scratch, problem, FINE_BITS, &plan.land))
        return QB_OUT_OF_MEMORY(error);

    /* The fewer neighbours a variable has, the longer a walk takes to leave a valley. */
    double degree = 2.0 * (double)problem->num_couplings / n;
    double usual = fmax(0.45 * n * pow(fmax(degree, 4), -0.6), fmin(n / 8, 5));
    plan.shortest = options->tenure >= 0 ? options->tenure : (int32_t)(0.5 * usual);
    plan.longest = options->tenure >= 0 ? options->tenure : (int32_t)(1.5 * usual);
    /* At most tenure + spread - 1 variables are barred, so a move is always left. */
    plan.spread = QB_MAX(1, QB_MIN(TENURE_SPREAD, (n - plan.longest + 1) / 2));
    for (plan.ring = 16; plan.ring <= plan.longest + plan.spread;)
        plan.ring *= 2;
    int64_t patience = (degree < 32 && n > 64 ? 20 : 4) * (int64_t)n;
    plan.patience = options->patience >= 0 ? options->patience : patience;
    plan.num_restarts =
        options->num_restarts >= 0 ? options->num_restarts : QB_MIN(20, DEFAULT_MOVES / patience);
    plan.target = (options->target_energy - plan.land.base) * plan.land.scale +
                  2.0 * (n + problem->num_couplings);
    int64_t move_work =
        16 + (qb_is_dense(problem) ? n / 4 : 8 * problem->num_couplings / n + n / 256);
    plan.clock_moves = 1 + CLOCK_WORK / move_work;

    double moves = (double)options->num_reads * ((double)plan.num_restarts + 1) * plan.patience;
    int threads = qb_threads_for(options->num_threads, options->num_reads, moves * move_work);
    return qb_parallel(threads, options->num_reads, read_task, &plan, search->watch, error);
}
