/* Simulated annealing. Reads run a word at a time in 16 bits while the temperature hides the
 * rounding, and one at a time in 32 bits from there on. */
#include "kernels/replicas.h"

/* How many times the rounding error of a field the temperature must be. A schedule of the caller's
 * may be meant for sampling. */
static const double MARGIN_TO_SEARCH = 8, MARGIN_TO_SAMPLE = 256;

typedef struct anneal_plan {
    qb_search *search;
    landscape fine, coarse;
    schedule fitted;
    int64_t num_sweeps, coarse_sweeps;
    int reads_a_task;
    double chain_time, replica_time; /* nanoseconds a sweep, roughly */
} anneal_plan;

static double temperature_at(const anneal_plan *plan, int64_t sweep) {
    const qb_options *options = plan->search->options;
    if (options->betas)
        return 1 / fabs(options->betas[sweep / options->sweeps_per_step]);
    double time = ((double)sweep + 0.5) / (double)plan->num_sweeps;
    return temperature_of(&plan->fitted, time + plan->search->reheat * (1 - time));
}

static bool descends(const anneal_plan *plan) {
    return !plan->search->options->betas && plan->num_sweeps;
}

/* Whether a local minimum in 16 bits may not be a true one. The automatic solver does not mind. */
static bool is_rough(const anneal_plan *plan) {
    return plan->coarse.noise && !plan->search->caller;
}

/* That costs as much as dozens of sweeps, so a very short anneal goes without. */
static bool descends_by_pairs(const anneal_plan *plan) {
    return plan->fitted.penalised && plan->num_sweeps >= 100;
}

static ending run_replicas(const anneal_plan *plan, replicas *r, int64_t first, int count) {
    qb_search *search = plan->search;
    int8_t *bits = qb_state_of(search, first);
    bool dense = qb_is_dense(search->problem);
    double own = (double)plan->coarse_sweeps * plan->replica_time;
    double rest = (double)(plan->num_sweeps - plan->coarse_sweeps) * count * plan->chain_time;
    pace pace = start_pace(search, plan->replica_time, 0, plan->coarse_sweeps, own / (own + rest));
    ending end = COMPLETE;
    load_replicas(r, bits, count);
    for (int64_t sweep = 0; sweep < plan->coarse_sweeps && end == COMPLETE; sweep++) {
        if (dense)
            sweep_replicas(r, true, false, temperature_at(plan, sweep));
        else
            sweep_replicas(r, false, false, temperature_at(plan, sweep));
        if (target_is_due(&pace, sweep) &&
            (store_replicas(r, bits, count),
             qb_at_target(search, first, count, search->options->target_energy)))
            end = AT_TARGET;
        else if (must_stop(&pace, search, &sweep))
            end = CUT_SHORT;
    }
    for (int round = 0; descends(plan) && !is_rough(plan) && round < MOST_DESCENT_SWEEPS; round++)
        if (!sweep_replicas(r, dense, true, 0))
            break;
    store_replicas(r, bits, count);
    return end;
}

static ending run_chain(const anneal_plan *plan, chain *c, int64_t read, int64_t sweep,
                        double share) {
    qb_search *search = plan->search;
    int8_t *bits = qb_state_of(search, read);
    pace pace = start_pace(search, plan->chain_time, sweep, plan->num_sweeps, share);
    ending end = COMPLETE;
    SIZED(chain_load)(c, bits);
    for (; sweep < plan->num_sweeps && end == COMPLETE; sweep++) {
        SIZED(chain_sweep)(c, temperature_at(plan, sweep), search->options->heat_bath);
        if (target_is_due(&pace, sweep) &&
            (SIZED(chain_store)(c, bits),
             qb_at_target(search, read, 1, search->options->target_energy)))
            end = AT_TARGET;
        else if (must_stop(&pace, search, &sweep))
            end = CUT_SHORT;
    }
    if (descends(plan))
        SIZED(chain_descend)(c);
    if (descends_by_pairs(plan) && end == COMPLETE && !qb_should_stop(search))
        SIZED(chain_descend_pairs)(c);
    SIZED(chain_store)(c, bits);
    return end;
}

static qb_status anneal_task(void *context, int64_t task, int worker, qb_error *error) {
    (void)worker;
    const anneal_plan *plan = context;
    qb_search *search = plan->search;
    if (task && qb_should_stop(search))
        return QB_OK;
    int64_t first = task * plan->reads_a_task, sweep = plan->coarse_sweeps;
    int count = (int)QB_MIN(plan->reads_a_task, search->options->num_reads - first);
    qb_random streams[QB_WORD];
    for (int k = 0; k < count; k++)
        streams[k] = qb_begin_read(search, first + k, qb_state_of(search, first + k));

    QB_SCRATCH(scratch);
    ending end = COMPLETE;
    if (sweep) {
        replicas r = {&plan->coarse, QB_NEW(&scratch, site, search->problem->n),
                      QB_NEW(&scratch, site, search->problem->n), seed_generator(streams)};
        if (scratch.failed)
            return QB_OUT_OF_MEMORY(error);
        end = run_replicas(plan, &r, first, count);
    }
    if (!sweep || sweep < plan->num_sweeps || (is_rough(plan) && descends(plan)) ||
        descends_by_pairs(plan)) {
        chain c;
        if (!allocate_chain(&scratch, &plan->fine, &c))
            return QB_OUT_OF_MEMORY(error);
        for (int k = 0; k < count; k++) {
            c.random = seed_generator(&streams[k]);
            ending own = run_chain(plan, &c, first + k, end == COMPLETE ? sweep : plan->num_sweeps,
                                   1.0 / (count - k));
            end = end == COMPLETE ? own : end;
            if (k + 1 < count && qb_interrupted(search->watch, qb_now()))
                count = k + 1;
        }
    }
    /* Reads that were cut short are dropped, but for the first, so that there is an answer. */
    return end == CUT_SHORT && task ? QB_OK : qb_finish_reads(search, first, count, error);
}

/* The number of sweeps before the temperature first falls to where 16 bits are too coarse. */
static int64_t count_coarse_sweeps(const anneal_plan *plan) {
    const qb_options *options = plan->search->options;
    double floor = plan->coarse.noise * (options->betas ? MARGIN_TO_SAMPLE : MARGIN_TO_SEARCH);
    if (options->betas) {
        int64_t step = 0;
        while (step < options->num_steps && 1 / fabs(options->betas[step]) >= floor)
            step++;
        return floor < INFINITY ? step * options->sweeps_per_step : 0;
    }
    int64_t low = 0, high = plan->num_sweeps;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (temperature_at(plan, middle) >= floor)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

qb_status SIZED(anneal)(qb_search *search, qb_error *error) {
    const qb_options *options = search->options;
    const qb_problem *p = search->problem;
    anneal_plan plan = {.search = search,
                        .fitted = {.count = 2, .times = {0, 1}},
                        .num_sweeps = options->num_steps * options->sweeps_per_step};
    QB_SCRATCH(scratch);
    if (!SIZED(landscape)(&scratch, p, FINE_BITS, &plan.fine))
        return QB_OUT_OF_MEMORY(error);
    if (plan.fine.needs_wide)
        return qb_release(&scratch), KERNEL(anneal_wide)(search, error);
    if (!options->betas) {
        if (plan.num_sweeps > 1 && !SIZED(fit_schedule)(&plan.fine, plan.num_sweeps, &plan.fitted))
            return QB_OUT_OF_MEMORY(error);
        search->outcome->beta_range[0] = 1 / plan.fitted.temperatures[0];
        search->outcome->beta_range[1] = 1 / plan.fitted.temperatures[plan.fitted.count - 1];
    }

    double degree = qb_mean_degree(p);
    plan.replica_time = 20 + p->n * (3 + 0.25 * degree);
    plan.chain_time = 20 + p->n * (qb_is_dense(p) ? 1.2 + degree / 300 : 1 + degree / 16);
    if (!options->heat_bath &&
        plan.replica_time < QB_MIN(options->num_reads, QB_WORD) * plan.chain_time) {
        if (!SIZED(landscape)(&scratch, p, COARSE_BITS, &plan.coarse))
            return QB_OUT_OF_MEMORY(error);
        pair_up_values(&plan.coarse);
        plan.coarse_sweeps = count_coarse_sweeps(&plan);
    }
    plan.reads_a_task = plan.coarse_sweeps ? QB_WORD : 1;
    int64_t tasks = qb_ceil_div(options->num_reads, plan.reads_a_task);
    double work = (double)tasks * ((double)plan.num_sweeps + 10) *
                  (plan.coarse_sweeps ? plan.replica_time : plan.chain_time);
    double fine_sweeps = (double)(plan.num_sweeps - plan.coarse_sweeps);
    fine_sweeps += descends_by_pairs(&plan) ? 40 : 2;
    /* Those estimates are for the fastest case, and twice them is usual. */
    qb_add_work(search, 2 * (double)tasks * (double)plan.coarse_sweeps * plan.replica_time +
                            options->num_reads * fine_sweeps * plan.chain_time +
                            20 * qb_size_of(p));
    return qb_parallel(qb_threads_for(options->num_threads, tasks, work), tasks, anneal_task, &plan,
                       search->watch, error);
}
