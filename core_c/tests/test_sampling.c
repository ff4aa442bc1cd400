/* Steepest descent, sliced energies, rotors and matching, against their definitions. */
#include "check.h"
#include "qboost_sampling.h"

enum {
    MOST = 40,
    READS = 5
};

static qb_problem *random_problem(qb_vartype vartype, int n) {
    double matrix[MOST * MOST];
    int sparsity = below(2) ? 1 : 30;
    for (int k = 0; k < n * n; k++)
        matrix[k] = below(sparsity) ? 0 : coefficient();
    qb_problem *problem;
    OK(qb_problem_from_dense, vartype, n, matrix, 0.5, &problem);
    return problem;
}

static void descents_end_in_local_minima(const qb_options *options) {
    int n = below(MOST + 1), low = -below(2);
    qb_problem *problem = random_problem(low ? QB_SPIN : QB_BINARY, n);
    int8_t states[READS * MOST];
    int64_t steps[READS];
    for (int k = 0; k < READS * n; k++)
        states[k] = (int8_t)(below(2) ? 1 : low);
    OK(qb_steepest_descent, problem, options, READS, states, steps);
    for (int k = 0; k < READS * n; k++) {
        double energies[2];
        for (int side = 0; side < 2; side++) {
            OK(qb_problem_energies, problem, 1, states + k / n * n, energies + side);
            states[k] = (int8_t)(1 + low - states[k]);
        }
        CHECK(energies[0] <= energies[1] + 1e-9);
    }
    qb_problem_free(problem);
}

static void unpacked_states_have_their_energies(void) {
    int n = below(MOST + 1), count = below(129), low = -below(2);
    qb_problem *problem = random_problem(low ? QB_SPIN : QB_BINARY, n);
    double linear[MOST], values[MOST * MOST], energies[128], expected[128];
    int32_t rows[MOST * MOST], columns[MOST * MOST];
    qb_problem_terms(problem, linear, rows, columns, values);
    uint64_t words[2 * MOST];
    for (int k = 0; k < 2 * n; k++)
        below(2), words[k] = random_state;
    int8_t states[128 * MOST];
    OK(qb_unpack_states, qb_problem_vartype(problem), n, linear, qb_problem_num_couplings(problem),
       rows, columns, values, count, words, states, energies);
    OK(qb_problem_energies, problem, count, states, expected);
    for (int s = 0; s < count; s++) {
        CLOSE(energies[s] + 0.5, expected[s]);
        for (int i = 0; i < n; i++)
            CHECK(states[s * n + i] == (words[s / 64 * n + i] >> s % 64 & 1 ? 1 : low));
    }
    qb_problem_free(problem);
}

static void flipped_rotors_have_the_energies_of_spins(const qb_options *options) {
    int n = below(MOST + 1);
    qb_problem *problem = random_problem(QB_SPIN, n);
    double betas[] = {0, 1, 2, INFINITY, 3}, zeros[MOST] = {0}, energies[READS], expected;
    qb_rotor_schedule schedule = {5,        30, betas, zeros, zeros, QB_ROTOR_FLIP + below(2),
                                  below(2), 2};
    uint8_t angles[READS * MOST] = {0}, snapshots[READS * 2 * MOST];
    OK(qb_anneal_rotors, problem, &schedule, options, 0, READS, angles, energies, snapshots);
    for (int read = 0; read < READS; read++) {
        int8_t spins[MOST];
        for (int i = 0; i < n; i++)
            spins[i] = (int8_t)(1 - angles[read * n + i] / 64);
        OK(qb_problem_energies, problem, 1, spins, &expected);
        CLOSE(energies[read], expected);
    }
    betas[1] = NAN;
    REFUSED("step 1", qb_anneal_rotors, problem, &schedule, options, 0, 1, angles, energies, NULL);
    qb_problem_free(problem);
}

/* Loops and parallel edges included. The oracle is a table over the sets of vertices. */
static void matchings_are_lightest(const qb_options *options) {
    int n = 2 + 2 * below(5), count = below(MOST + 1);
    int32_t ends[2 * MOST];
    double weights[MOST], lightest[1 << 10] = {0};
    for (int e = 0; e < count; e++)
        ends[2 * e] = below(n), ends[2 * e + 1] = below(n), weights[e] = below(9);
    for (int set = 1; set < 1 << n; set++) {
        lightest[set] = INFINITY;
        for (int e = 0; e < count; e++) {
            int pair = 1 << ends[2 * e] ^ 1 << ends[2 * e + 1];
            if (pair && (set & pair) == pair)
                lightest[set] = fmin(lightest[set], lightest[set ^ pair] + weights[e]);
        }
    }
    uint8_t matched[MOST];
    if (isinf(lightest[(1 << n) - 1])) {
        REFUSED("no perfect matching", qb_perfect_matching, n, count, ends, weights, options,
                matched);
        return;
    }
    OK(qb_perfect_matching, n, count, ends, weights, options, matched);
    int covered = 0, size = 0;
    double total = 0;
    for (int e = 0; e < count; e++)
        if (matched[e])
            covered |= 1 << ends[2 * e] | 1 << ends[2 * e + 1], size += 2, total += weights[e];
    CHECK(covered == (1 << n) - 1 && size == n && total == lightest[covered]);
}

static void run_tests(void) {
    qb_options options;
    qb_options_defaults(&options, QB_TABU);
    for (int trial = 0; trial < 60; trial++) {
        options.num_threads = 1 + below(3);
        descents_end_in_local_minima(&options);
        unpacked_states_have_their_energies();
        flipped_rotors_have_the_energies_of_spins(&options);
    }
    for (int trial = 0; trial < 1000; trial++)
        matchings_are_lightest(&options);
}
