/* The strategies among which the automatic solver shares its time. Each is told how much work to
 * do. */
#include "automatic/automatic.h"

/* Of one sweep of a word of reads. */
static double word_work(const qb_problem *core) {
    return core->n * (6 + qb_mean_degree(core) / 2);
}

/* A mutant is a member that is warmed until its weaker parts melt, and cooled again. */
static qb_request mutation_of(double num_sweeps) {
    return (qb_request){QB_ANNEAL, .warm = true, .num_sweeps = (int64_t)num_sweeps, .reheat = 0.35};
}

/* Moves the lowest members to the front, and forgets the rest. */
static void keep_lowest(qb_population *members, int32_t size) {
    qb_population kept = qb_members(members, 0, size);
    for (int32_t k = size; k < members->size; k++) {
        int32_t worst = qb_worst_member(&kept);
        if (members->energies[k] < kept.energies[worst])
            qb_copy_member(&kept, worst, members, k);
    }
    *members = kept;
}

static qb_status finish_turn(qb_turn *turn, const qb_population *members) {
    qb_copy_member(&turn->result, 0, members, qb_best_member(members));
    return QB_OK;
}

/* ---- Annealing: easy problems at once, and random graphs, which need slow cooling --------------
 */

enum {
    FIRST_SWEEPS = 12,
    POPULATION_SWEEPS = 150, /* from which a population, resampled a few times, beats plain reads */
    /* The best of a word of reads gains as the root of the size, and one longer read as the size.
     */
    ONE_READ_FROM = 4096
};

static double sweep_work(const qb_problem *core) {
    return word_work(core) / (core->n >= ONE_READ_FROM ? 6 : 1);
}

static double least_annealing_work(const qb_problem *core) {
    return FIRST_SWEEPS * sweep_work(core);
}

static qb_status anneal_plainly(qb_auto *a, const qb_turn *turn, qb_population *members) {
    int32_t group = a->core->n >= ONE_READ_FROM ? 1 : QB_WORD;
    double sweeps = 1 + turn->work / turn->num_tasks / sweep_work(a->core);
    qb_request request = {QB_ANNEAL, .num_sweeps = (int64_t)sweeps};
    members->size = group * turn->num_tasks;
    return qb_run_requests(&a->main, a->core, request, members, group, turn->work);
}

/* The lowest replicas differ in many small places, so a quarter as much work again goes to
 * recombining them. That also settles what the circuit's rounding hid. */
static qb_status anneal_population(qb_auto *a, const qb_turn *turn, const qb_circuit *circuit,
                                   qb_population *members) {
    double sweeps = 0.85 * turn->work / turn->num_tasks / circuit->work;
    qb_request request = {QB_ANNEAL, .threaded = true, .num_sweeps = (int64_t)sweeps,
                          .circuit = circuit};
    QB_TRY(qb_run_request(&a->main, a->core, request, members));
    int32_t words = a->timed ? turn->num_tasks : 1;
    keep_lowest(members, QB_WORD * words);
    qb_request mutation = mutation_of(fmax(20, turn->work / 40 / words / word_work(a->core)));
    return qb_evolve(a, members, mutation, words, turn->work / 4);
}

static qb_status run_annealing(qb_auto *a, qb_turn *turn) {
    QB_SCRATCH(scratch);
    qb_circuit circuit = {0};
    qb_population members = qb_new_population(&scratch, a->core->n, QB_WORD * turn->num_tasks);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(a->main.error);
    double affordable = turn->work / turn->num_tasks / POPULATION_SWEEPS;
    if (word_work(a->core) <= affordable) {
        QB_TRY(qb_build_circuit(&scratch, a->core, &circuit, a->main.error));
        a->main.work += 40 * qb_size_of(a->core);
    }
    if (circuit.n && circuit.work <= affordable)
        QB_TRY(anneal_population(a, turn, &circuit, &members));
    else
        QB_TRY(anneal_plainly(a, turn, &members));
    return finish_turn(turn, &members);
}

/* ---- Short anneals, recombined: lattices, and anything else with local structure ---------------
 */

/* Of the first turn, in which seeding is about a quarter of the work. */
static const double FIRST_MEMBERS = 20, FIRST_SEED_SWEEPS = 180, FIRST_WORK_IN_SWEEPS = 700;
static const double FEWEST_MEMBERS = 8, MOST_POPULATION_BYTES = 0x1p27;

static double least_evolution_work(const qb_problem *core) {
    return FIRST_WORK_IN_SWEEPS * word_work(core);
}

/* The fewer neighbours a spin has, the more of two states' differences are independent. */
static double evolution_prior(const qb_problem *core) {
    return fmax(1, 24 / qb_mean_degree(core));
}

/* More work goes mostly to more members, and the rest to longer anneals. */
static qb_status run_evolution(qb_auto *a, qb_turn *turn) {
    const qb_problem *core = a->core;
    double scale = turn->work / least_evolution_work(core);
    double most = fmax(QB_WORD, fmin(MOST_POPULATION_BYTES / core->n, 1 << 14));
    double size = fmax(FEWEST_MEMBERS, fmin(FIRST_MEMBERS * pow(scale, 0.8), most));
    double words = turn->num_tasks * fmax(1, ceil(size / QB_WORD / turn->num_tasks - 0.25));
    /* If there are more tasks than the members need words, the tasks share the sweeps. */
    double share = fmin(1, ceil(size / QB_WORD) / words);
    double sweeps = fmax(2, share * FIRST_SEED_SWEEPS * scale * fmin(1, FIRST_MEMBERS / size));
    QB_SCRATCH(scratch);
    qb_population members = qb_new_population(&scratch, core->n, QB_WORD * (int32_t)words);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(a->main.error);
    qb_request seeding = {QB_ANNEAL, .num_sweeps = (int64_t)sweeps};
    QB_TRY(qb_run_requests(&a->main, core, seeding, &members, QB_WORD, turn->work));
    if (size < QB_WORD * turn->num_tasks)
        keep_lowest(&members, (int32_t)size);
    QB_TRY(qb_evolve(a, &members, mutation_of(sweeps / 6), (int32_t)words, 1.3 * turn->work));
    return finish_turn(turn, &members);
}

/* ---- Tabu search: dense problems, and penalties ------------------------------------------------
 */

static double least_tabu_work(const qb_problem *core) {
    return 200.0 * core->n + 2 * qb_size_of(core);
}

/* The first turn goes on from the caller's states, if there are any. The others start afresh. */
static qb_status run_tabu(qb_auto *a, qb_turn *turn) {
    QB_SCRATCH(scratch);
    qb_population reads = qb_new_population(&scratch, a->core->n, turn->num_tasks);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(a->main.error);
    qb_request request = {QB_TABU,
                          .warm = turn->first && a->main.search->options->num_initial_states,
                          .targeted = true, .max_work = turn->work / reads.size};
    for (int32_t k = 0; request.warm && k < reads.size; k++)
        qb_copy_member(&reads, k, &a->best, 0);
    QB_TRY(qb_run_requests(&a->main, a->core, request, &reads, 1, turn->work));
    return finish_turn(turn, &reads);
}

/* ---- A proof: dynamic programming, or branch and bound -----------------------------------------
 */

/* A turn that finds no cheap order spends little of its work. But the larger the problem, the less
 * likely there is one, and the later the first look. */
static double least_proof_work(const qb_problem *core) {
    return (100 * sqrt(core->n) + 20 * qb_mean_degree(core)) * core->n;
}

static qb_status run_proof(qb_auto *a, qb_turn *turn) {
    qb_request request = {QB_EXACT, .threaded = true, .max_work = turn->work, .proven = &a->proven};
    return qb_run_request(&a->main, a->core, request, &turn->result);
}

const qb_strategy_entry qb_strategies[QB_NUM_STRATEGIES] = {
    {least_annealing_work, run_annealing, .most_work = 1e13},
    {least_evolution_work, run_evolution, evolution_prior, .most_work = 1e13},
    {least_tabu_work, run_tabu, .most_work = 1e13},
    {least_proof_work, run_proof, .most_work = 1e10, .exact = true},
};
