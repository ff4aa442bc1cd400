/* Shares the time among the strategies. Each runs in turns of growing length, and gets less time
 * the further it lags behind another. Every turn's result is recombined with the earlier ones.
 */
#include "automatic/automatic.h"

enum {
    MOST_TURNS_AHEAD = 6,
    NUM_ELITES = 6,
    REPEATABLE_TASKS = 4
};

static const double GROWTH = 3, LEAST_WEIGHT = 1.0 / 32, PROOF_WEIGHT = 0.5;
/* A turn of a repeatable search is split into tasks of at least this much work. */
static const double REPEATABLE_TASK_WORK = 1e8;

typedef struct record {
    int num_turns;
    double last_work, next_work, total_work;
    double first, lowest;    /* energies */
    double seconds_per_work; /* of the last turn, by its plan */
} record;

/* The work that a strategy would need to reach an energy below its lowest, if it went on gaining as
 * it has. Gains shrink, so that errs in its favour. */
static double work_to_reach(const record *r, double energy) {
    double gain = r->num_turns > 1 ? (r->first - r->lowest) / (r->num_turns - 1) : INFINITY;
    return r->last_work * pow(GROWTH, fmin((r->lowest - energy) / gain, MOST_TURNS_AHEAD));
}

/* A strategy's lag is the work that it would need to match a better one, over that one's last turn.
 * So a leader that stops gaining loses its lead as its turns grow. */
static double weight_of(const qb_auto *a, const record *records, int own) {
    const qb_strategy_entry *strategy = &qb_strategies[own];
    const record *r = &records[own];
    if (strategy->exact)
        return PROOF_WEIGHT;
    if (!r->num_turns)
        return strategy->prior ? strategy->prior(a->core) : 1;
    double lag = 0;
    for (const record *other = records; other < records + QB_NUM_STRATEGIES; other++)
        if (other->lowest < r->lowest - a->tolerance)
            lag = fmax(lag, work_to_reach(r, other->lowest) / other->last_work);
    return fmax(LEAST_WEIGHT, pow(1 + lag, -2));
}

static double work_left(const qb_auto *a, const record *r) {
    double left = a->max_work - a->main.work;
    return a->timed ? (a->main.search->deadline - qb_now()) / r->seconds_per_work : left;
}

/* The strategy that is furthest below its share, even after its next turn. */
static int choose(const qb_auto *a, const record *records) {
    int chosen = 0;
    double least = INFINITY;
    for (int k = 0; k < QB_NUM_STRATEGIES; k++) {
        const record *r = &records[k];
        double claim = (r->total_work + r->next_work) / weight_of(a, records, k);
        if (claim < least)
            chosen = k, least = claim;
    }
    return chosen;
}

/* The result replaces the highest elite, and the best state is recombined with them all. */
static qb_status join_elites(qb_auto *a, const qb_population *elites, const qb_population *result) {
    int count = 1;
    qb_copy_member(elites, qb_worst_member(elites), result, 0);
    const int8_t *parents[1 + NUM_ELITES] = {a->best.states};
    for (int32_t k = 0; k < elites->size; k++)
        if (elites->energies[k] < INFINITY)
            parents[count++] = qb_member(elites, k);
    if (count <= 2)
        return QB_OK;
    QB_TRY(qb_recombine(&a->main, a->core, count, parents, result));
    qb_offer(a, result);
    return QB_OK;
}

static qb_status play(qb_auto *a, const qb_strategy_entry *strategy, record *r, qb_turn *turn) {
    /* Two more turns would not fit, so one takes what is left. */
    double left = work_left(a, r), before = a->main.work, start = qb_now();
    turn->work = left < (1 + GROWTH) * r->next_work && r->num_turns ? 0.9 * left : r->next_work;
    turn->work = fmax(fmin(turn->work, left), strategy->least_work(a->core) / 16);
    turn->first = !r->num_turns;
    int threads = qb_threads_for(a->main.search->options->num_threads, INT32_MAX, turn->work);
    turn->num_tasks = a->timed
                          ? threads
                          : (int)fmax(1, fmin(REPEATABLE_TASKS, turn->work / REPEATABLE_TASK_WORK));
    turn->result.energies[0] = INFINITY;
    QB_TRY(strategy->run(a, turn));
    qb_offer(a, &turn->result);

    r->total_work += r->last_work = a->main.work - before;
    r->lowest = fmin(r->lowest, turn->result.energies[0]);
    r->first = r->num_turns++ ? r->first : r->lowest;
    r->seconds_per_work = fmax(qb_now() - start, 1e-9) / turn->work;
    r->next_work *= GROWTH;
    if (r->next_work > strategy->most_work)
        r->next_work = strategy->exact ? INFINITY : strategy->most_work;
    return QB_OK;
}

qb_status qb_run_portfolio(qb_auto *a) {
    QB_SCRATCH(scratch);
    qb_population elites = qb_new_population(&scratch, a->core->n, NUM_ELITES);
    qb_turn turn = {.result = qb_new_population(&scratch, a->core->n, 1)};
    record records[QB_NUM_STRATEGIES];
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(a->main.error);
    for (int k = 0; k < QB_NUM_STRATEGIES; k++)
        records[k] = (record){.next_work = qb_strategies[k].least_work(a->core),
                              .lowest = INFINITY,
                              .seconds_per_work = 1e-9};
    /* However soon the end comes, the first strategy gives an answer. */
    while (!qb_is_over(a) || a->best.energies[0] == INFINITY) {
        int k = qb_is_over(a) ? 0 : choose(a, records);
        QB_TRY(play(a, &qb_strategies[k], &records[k], &turn));
        if (turn.result.energies[0] < INFINITY && !qb_is_over(a))
            QB_TRY(join_elites(a, &elites, &turn.result));
    }
    return QB_OK;
}
