/* Multistart tabu search. A restart leaves the best state by a run of cheap flips, as in
 * Palubeckis's MST2, or by a run of kicks. */
#include "kernels/tabu_search.h"

enum {
    TENURE_SPREAD = 8,
    PERTURBATION_CHOICES = 5,
    MOST_KICKED = 3,
    DEFAULT_MOVES = 2000000,
    CLOCK_WORK = 1 << 15 /* vector operations between looks at the clock */
};

/* Flips distinct variables, each drawn from the few cheapest. */
INLINE void perturb(run *r, bool scan) {
    tabu_state *s = &r->state;
    int32_t n = r->plan->land.n;
    int32_t fewest = QB_MIN(10, (n + 3) / 4), most = QB_MAX(QB_MIN(20, (n + 1) / 2), n / 10);
    int32_t count = fewest + qb_random_below(&s->random, most - fewest + 1);
    for (int32_t done = 0; done < count && !r->done; done++) {
        int32_t passed[PERTURBATION_CHOICES];
        int32_t rank = qb_random_below(&s->random, QB_MIN(PERTURBATION_CHOICES, n - done));
        for (int32_t k = 0; k <= rank; k++)
            set_tabu(s, scan, passed[k] = best_move(s, scan, -TABU), true);
        for (int32_t k = 0; k < rank; k++)
            set_tabu(s, scan, passed[k], false);
        flip(s, scan, passed[rank]);
        watch_clock(r);
    }
    for (int32_t i = 0; i < n; i++)
        if (s->tabu[i])
            set_tabu(s, scan, i, false);
}

/* Flips a few variables whatever they cost, and holds them while the others adapt. Under a penalty,
 * that is the only way for a heavy variable to move: its slack or its rivals must follow it. */
INLINE void kick(run *r, bool scan, int strength) {
    tabu_state *s = &r->state;
    int32_t n = r->plan->land.n, held[MOST_KICKED], count = 0;
    for (int k = 0; k < QB_MIN(strength, n - 1); k++) {
        int32_t i = qb_random_below(&s->random, n);
        if (k) {
            qb_row row =
                qb_row_of(r->plan->search->problem, held[qb_random_below(&s->random, count)]);
            i = row.count ? row.neighbours[qb_random_below(&s->random, row.count)] : i;
        }
        if (s->tabu[i])
            continue;
        set_tabu(s, scan, held[count++] = i, true);
        flip(s, scan, i);
        watch_clock(r);
    }
    for (int32_t i; !r->done && cost_of(s, i = best_move(s, scan, -TABU)) < 0; watch_clock(r))
        flip(s, scan, i);
    while (count)
        set_tabu(s, scan, held[--count], false);
}

/* Iterated local search: kicks, each followed by a very short tabu search. A result that is a
 * little worse may be accepted, so for a while `best` is only the state that the next kick starts
 * from. */
INLINE void run_of_kicks(run *r, bool scan) {
    tabu_state *s = &r->state;
    size_t bytes = r->plan->land.padded * sizeof *r->best;
    int64_t record = r->best_energy, start = moves_made(r);
    memcpy(r->record, r->best, bytes);
    int strength = 1 + qb_random_below(&s->random, MOST_KICKED);
    int patience = 2 << qb_random_below(&s->random, 3);
    double heat = 0.5 * qb_random_unit(&s->random);
    r->tenure = QB_MIN(r->tenure, patience);
    while (moves_made(r) - start <= r->plan->patience && !r->done) {
        int64_t current = r->best_energy;
        double allowance =
            fmin(-heat * r->small_loss * log(1 - qb_random_unit(&s->random)), 0x1p58);
        int64_t bound = r->best_energy = current + (int64_t)allowance + 1;
        go_to(s, scan, r->best);
        kick(r, scan, strength);
        /* Going back and keeping a state take a pass over the variables each. */
        r->moves += r->plan->land.padded / 8 / r->plan->move_work;
        double loss = (double)(tabu_search(r, scan, patience) - current);
        if (r->best_energy == bound)
            r->best_energy = current;
        /* This follows the tenth percentile of the losses. */
        if (loss > 0)
            r->small_loss =
                !r->small_loss ? loss / 4 : r->small_loss * (loss < r->small_loss ? 0.7 : 1.04);
        if (r->best_energy <= record) {
            record = r->best_energy;
            memcpy(r->record, r->best, bytes);
        }
    }
    r->best_energy = record;
    memcpy(r->best, r->record, bytes);
}

INLINE void draw_tenure(run *r) {
    const tabu_plan *plan = r->plan;
    r->tenure =
        plan->shortest + qb_random_below(&r->state.random, plan->longest - plan->shortest + 1);
}

/* A kind of restart is repeated for as long as it gains. A very short search keeps to the cheap
 * one. */
INLINE void multistart(run *r, bool scan, const int8_t *bits) {
    load_tabu_state(&r->state, scan, bits);
    draw_tenure(r);
    tabu_search(r, scan, r->plan->patience);
    bool kicks = false;
    int64_t restart = 0;
    for (; restart < r->plan->num_restarts && !r->done; restart++) {
        int64_t before = r->best_energy;
        if (kicks) {
            draw_tenure(r);
            run_of_kicks(r, scan);
        } else {
            go_to(&r->state, scan, r->best);
            perturb(r, scan);
            draw_tenure(r);
            tabu_search(r, scan, r->plan->patience);
        }
        kicks ^= r->plan->num_restarts > 2 && r->best_energy == before;
    }
    write_best(r);
    if (r->plan->search->options->restart_counts)
        r->plan->search->options->restart_counts[r->read] = restart;
}

static qb_status read_task(void *context, int64_t read, int worker, qb_error *error) {
    (void)worker;
    const tabu_plan *plan = context;
    qb_search *search = plan->search;
    if (read > 0 && qb_should_stop(search))
        return QB_OK;
    QB_SCRATCH(scratch);
    run r = {.plan = plan,
             .best = QB_NEW(&scratch, field_t, plan->land.padded),
             .best_energy = INT64_MAX,
             .checked_energy = INT64_MAX,
             .read = read,
             .releases = QB_NEW(&scratch, int32_t, plan->ring),
             .slots = QB_NEW(&scratch, int32_t, plan->land.n + 1),
             .record = QB_NEW(&scratch, field_t, plan->land.padded),
             .moves = plan->clock_moves,
             .until_clock = plan->clock_moves,
             .deadline = qb_now() + search->options->read_timeout};
    if (!allocate_tabu_state(&scratch, &plan->land, &r.state))
        return QB_OUT_OF_MEMORY(error);
    r.slots++; /* leaves a place for -1, the empty slot */
    memset(r.releases, -1, plan->ring * sizeof *r.releases);
    int8_t *bits = qb_state_of(search, read);
    r.state.random = qb_begin_read(search, read, bits);
    if (plan->scan)
        multistart(&r, true, bits);
    else
        multistart(&r, false, bits);
    qb_add_work(search, (double)moves_made(&r) * plan->move_work + 4 * qb_size_of(search->problem));
    return qb_finish_reads(search, read, 1, error);
}

qb_status SIZED(tabu)(qb_search *search, qb_error *error) {
    const qb_options *options = search->options;
    const qb_problem *problem = search->problem;
    int32_t n = problem->n;
    QB_REQUIRE(options->tenure < n, "tenure must be below the number of variables, %d", n);
    QB_SCRATCH(scratch);
    tabu_plan plan = {.search = search};
    if (!SIZED(landscape)(&scratch, problem, FINE_BITS, &plan.land))
        return QB_OUT_OF_MEMORY(error);
    if (plan.land.needs_wide)
        return qb_release(&scratch), KERNEL(tabu_wide)(search, error);

    /* The fewer neighbours a variable has, the longer a search takes to leave a valley. */
    double degree = 2.0 * (double)problem->num_couplings / n;
    double usual = fmax(0.45 * n * pow(fmax(degree, 4), -0.6), fmin(n / 8, 5));
    plan.shortest = options->tenure >= 0 ? options->tenure : (int32_t)(0.5 * usual);
    plan.longest = options->tenure >= 0 ? options->tenure : (int32_t)(1.5 * usual);
    /* At most tenure + spread - 1 variables are tabu, so a move is always left. */
    plan.spread = QB_MAX(1, QB_MIN(TENURE_SPREAD, (n - plan.longest + 1) / 2));
    for (plan.ring = 16; plan.ring <= plan.longest + plan.spread;)
        plan.ring *= 2;
    int64_t patience = (degree < 32 && n > 64 ? 20 : 4) * (int64_t)n;
    plan.patience = options->patience >= 0 ? options->patience : patience;
    plan.num_restarts =
        options->num_restarts >= 0 ? options->num_restarts : QB_MIN(20, DEFAULT_MOVES / patience);
    plan.target_energy = fmax(options->target_energy, options->read_target);
    plan.target = (plan.target_energy - plan.land.base) * plan.land.scale +
                  2.0 * (n + problem->num_couplings);
    plan.scan = qb_is_dense(problem) || n < 32 * degree + 128;
    plan.move_work = qb_is_dense(problem) ? 24 + n / 16 * PIECES
                     : plan.scan          ? 24 + n / 24 * PIECES + (int64_t)(0.6 * degree)
                                          : 40 + n / 256 + (int64_t)(2.5 * degree);
    plan.clock_moves = 1 + CLOCK_WORK / plan.move_work;

    double moves = (double)options->num_reads * ((double)plan.num_restarts + 1) * plan.patience;
    int threads = qb_threads_for(options->num_threads, options->num_reads, moves * plan.move_work);
    return qb_parallel(threads, options->num_reads, read_task, &plan, search->watch, error);
}
