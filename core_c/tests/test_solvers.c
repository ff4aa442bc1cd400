#include "models.h"

enum {
    READS = 21
};

static const qb_method heuristics[] = {QB_TABU, QB_ANNEAL, QB_PATH_INTEGRAL};
static const qb_method exact[] = {QB_TREE_LOWEST, QB_BRANCH, QB_EXACT, QB_AUTO};
static model m;
static int8_t states[READS * MOST], again[READS * MOST];
static double energies[READS];
static qb_outcome outcome;

static qb_options options_for(qb_method method) {
    qb_options options;
    qb_options_defaults(&options, method);
    options.num_reads = READS;
    return options;
}

static void finds_the_ground_state(qb_method method, qb_vartype vartype, int n, int rarity) {
    qb_problem *problem = random_model(&m, vartype, n, rarity);
    qb_options options = options_for(method);
    OK(qb_solve, problem, &options, states, energies, &outcome);
    double lowest = INFINITY;
    for (int read = 0; read < outcome.num_reads; read++) {
        CLOSE(energies[read], energy_of(&m, states + read * n));
        lowest = fmin(lowest, energies[read]);
    }
    CLOSE(lowest, ground_energy(&m));
    qb_problem_free(problem);
}

static void threads_change_nothing(qb_method method, int rarity) {
    qb_problem *problem = random_model(&m, QB_SPIN, 90, rarity);
    qb_options options = options_for(method);
    options.num_restarts = 2;
    options.num_steps = 50;
    OK(qb_solve, problem, &options, states, energies, &outcome);
    options.num_threads = 3;
    OK(qb_solve, problem, &options, again, energies, &outcome);
    CHECK(outcome.num_reads == READS && !memcmp(states, again, READS * 90));
    qb_problem_free(problem);
}

static int always(void *calls) {
    return ++*(int *)calls;
}

static void stops_when_told(qb_method method) {
    qb_problem *problem = random_model(&m, QB_BINARY, 30, 1);
    qb_options options = options_for(method);
    options.num_restarts = options.num_steps = INT64_MAX;
    options.num_threads = 2;
    options.time_limit = 0.01;
    OK(qb_solve, problem, &options, states, energies, &outcome);
    CHECK(outcome.timed_out && outcome.num_reads >= 1);
    CLOSE(energies[0], energy_of(&m, states));

    options.time_limit = INFINITY;
    options.target_energy = m.offset - 1;
    OK(qb_solve, problem, &options, states, energies, &outcome);
    CHECK(!outcome.timed_out && outcome.num_reads >= 1);

    int calls = 0;
    options.target_energy = -INFINITY;
    options.poll = always;
    options.poll_context = &calls;
    CHECK(qb_solve(problem, &options, states, energies, &outcome, NULL) == QB_INTERRUPTED);
    CHECK(calls == 1);
    qb_problem_free(problem);
}

static void solves_a_batch(qb_method method) {
    enum {
        N = 9
    };
    static double linear[READS * N];
    qb_problem_free(random_model(&m, QB_BINARY, N, 1));
    m.offset = 0;
    for (int k = 0; k < READS * N; k++)
        linear[k] = coefficient();
    qb_batch batch = {READS, N, 1, m.matrix, linear, NULL};
    qb_options options = options_for(method);
    options.num_threads = 2;
    OK(qb_solve_batch, &batch, &options, states, energies);
    for (int k = 0; k < READS; k++) {
        static model own;
        own = m;
        for (int i = 0; i < N; i++)
            own.matrix[i * N + i] += linear[k * N + i];
        CLOSE(energies[k], ground_energy(&own));
        CLOSE(energies[k], energy_of(&own, states + k * N));
    }
    linear[4 * N + 2] = NAN;
    REFUSED("problem 4: the bias of variable 2", qb_solve_batch, &batch, &options, states,
            energies);
}

static void sums_over_all_states(int n, int rarity) {
    qb_problem *problem = random_model(&m, QB_SPIN, n, rarity);
    double marginals[MOST], partition = 0, first_up = 0;
    qb_options options = options_for(QB_TREE_SAMPLE);
    options.marginals = marginals;
    OK(qb_solve, problem, &options, states, energies, &outcome);
    for (int number = 0; number < 1 << n; number++) {
        nth_state(&m, number, states);
        partition += exp(-energy_of(&m, states));
        first_up += (number & 1) * exp(-energy_of(&m, states));
    }
    CLOSE(outcome.log_partition, log(partition));
    CLOSE(n ? marginals[0] : 0, first_up / partition);
    qb_problem_free(problem);
}

static void exact_methods_agree(void) {
    qb_problem *problem = random_model(&m, QB_SPIN, 64, 30);
    qb_options options = options_for(QB_BRANCH);
    options.num_threads = 2;
    double lowest;
    OK(qb_solve, problem, &options, states, energies, &outcome);
    CHECK(outcome.proven && outcome.num_reads == 1);
    lowest = energies[0];
    options.method = QB_TREE_LOWEST;
    OK(qb_solve, problem, &options, states, energies, &outcome);
    CLOSE(energies[0], lowest);
    options.max_memory = 100;
    REFUSED("width", qb_solve, problem, &options, states, energies, &outcome);
    qb_problem_free(problem);
}

static void long_rings_of_slices(void) {
    qb_problem *problem = random_model(&m, QB_SPIN, 6, 1);
    qb_options options = options_for(QB_PATH_INTEGRAL);
    options.num_steps = 50;
    for (options.num_slices = 2; options.num_slices < 100; options.num_slices += 31) {
        OK(qb_solve, problem, &options, states, energies, &outcome);
        double lowest = INFINITY;
        for (int read = 0; read < READS; read++)
            lowest = fmin(lowest, energies[read]);
        CLOSE(lowest, ground_energy(&m));
    }
    qb_problem_free(problem);
}

static void bad_options_are_refused(void) {
    qb_problem *problem = random_model(&m, QB_SPIN, 2, 1);
    qb_options options = options_for(QB_TABU);
    options.time_limit = NAN;
    REFUSED("time_limit", qb_solve, problem, &options, states, energies, &outcome);
    options.size = 8;
    REFUSED("qb_options_defaults", qb_solve, problem, &options, states, energies, &outcome);
    qb_problem_free(problem);
}

/* What a program built with version 0.2 does: its structs end where that header's did. */
static void older_options_are_accepted(void) {
    qb_problem *problem = random_model(&m, QB_SPIN, 8, 1);
    qb_options options;
    memset(&options, 0x55, sizeof options);
    memset(&outcome, 0x55, sizeof outcome);
    (qb_options_defaults)(&options, QB_AUTO);
    CHECK(options.size == offsetof(qb_options, effort));
    OK(qb_solve, problem, &options, states, energies, &outcome);
    CLOSE(energies[0], ground_energy(&m));
    CHECK(outcome.proven && outcome.num_presolved == 0x55555555);
    CHECK(((unsigned char *)&options)[options.size] == 0x55);
    options.size = sizeof options + 8;
    REFUSED("no newer", qb_solve, problem, &options, states, energies, &outcome);
    qb_problem_free(problem);
}

/* Exactly one of the bits is set, on pain of a penalty that 32 bits cannot hold beside the rest. */
static void a_penalty_erases_nothing(qb_method method) {
    enum {
        N = 9
    };
    qb_problem_free(random_model(&m, QB_BINARY, N, 1));
    for (int k = 0; k < N * N; k++)
        m.matrix[k] += k / N == k % N ? -1e10 : 1e10;
    qb_problem *problem;
    OK(qb_problem_from_dense, QB_BINARY, N, m.matrix, m.offset, &problem);
    qb_options options = options_for(method);
    options.num_steps = 100;
    OK(qb_solve, problem, &options, states, energies, &outcome);
    double lowest = INFINITY;
    for (int read = 0; read < outcome.num_reads; read++)
        lowest = fmin(lowest, energies[read]);
    CHECK(fabs(lowest - ground_energy(&m)) < 1e-4);
    qb_problem_free(problem);
}

static void run_tests(void) {
    for (size_t k = 0; k < sizeof heuristics / sizeof *heuristics; k++) {
        for (int trial = 0; trial < 26; trial++)
            finds_the_ground_state(heuristics[k], (qb_vartype)below(2), trial / 2,
                                   trial % 2 ? 12 : 1);
        threads_change_nothing(heuristics[k], 1);
        threads_change_nothing(heuristics[k], 40);
        stops_when_told(heuristics[k]);
        solves_a_batch(heuristics[k]);
    }
    for (size_t k = 0; k < sizeof exact / sizeof *exact; k++) {
        for (int trial = 0; trial < 26; trial++)
            finds_the_ground_state(exact[k], (qb_vartype)below(2), trial / 2, 1 + trial % 2 * 7);
        solves_a_batch(exact[k]);
    }
    for (int trial = 0; trial < 26; trial++)
        sums_over_all_states(trial / 2, 1 + trial % 2 * 7);
    exact_methods_agree();
    long_rings_of_slices();
    bad_options_are_refused();
    older_options_are_accepted();
    a_penalty_erases_nothing(QB_TABU);
    a_penalty_erases_nothing(QB_ANNEAL);
    a_penalty_erases_nothing(QB_AUTO);
}
