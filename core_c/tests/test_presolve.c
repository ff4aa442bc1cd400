/* Presolve and contraction, against brute force. */
#include "models.h"
#include "qboost_presolve.h"

enum {
    LARGEST = 11
};

static model m;

/* Small whole numbers make ties and cancellations, and some problems have no fields. */
static qb_problem *random_ising(int n) {
    int rarity = 1 + below(8), whole = below(2), fields = below(3);
    qb_problem_free(random_model(&m, QB_SPIN, n, rarity));
    for (int k = 0; k < n * n; k++) {
        m.matrix[k] = whole ? rint(1.4 * m.matrix[k]) : m.matrix[k] * (below(9) ? 1 : 5);
        m.matrix[k] *= k / n != k % n || fields > below(2);
    }
    qb_problem *problem;
    OK(qb_problem_from_dense, QB_SPIN, n, m.matrix, m.offset, &problem);
    return problem;
}

static double nth_energy(const qb_problem *problem, int number, int8_t *state) {
    double energy;
    for (int i = 0; i < qb_problem_num_variables(problem); i++)
        state[i] = number >> i & 1 ? 1 : -1;
    OK(qb_problem_energies, problem, 1, state, &energy);
    return energy;
}

/* Returns how many spins went. */
static int presolve_keeps_the_ground_state(int n) {
    qb_problem *problem = random_ising(n);
    qb_reduction reduction = {0}, again = {0};
    OK(qb_presolve, problem, &reduction);
    int left = qb_problem_num_variables(reduction.core);
    CHECK(left + reduction.num_removals == n);
    double lowest = INFINITY;
    for (int number = 0; number < 1 << left; number++) {
        int8_t core_state[LARGEST], state[LARGEST];
        double energy = nth_energy(reduction.core, number, core_state);
        qb_restore(&reduction, core_state, state);
        CLOSE(energy_of(&m, state), energy);
        lowest = fmin(lowest, energy);
    }
    CLOSE(lowest, ground_energy(&m));
    OK(qb_presolve, reduction.core, &again);
    CHECK(again.num_removals == 0);
    qb_release_reduction(&again);
    qb_release_reduction(&reduction);
    qb_problem_free(problem);
    return n - left;
}

/* Returns how many spins went. */
static int contraction_keeps_energies_and_parents(int n, int num_parents) {
    qb_problem *problem = random_ising(n), *contracted;
    int8_t states[4][LARGEST], flips[LARGEST], state[LARGEST];
    const int8_t *parents[4] = {states[0], states[1], states[2], states[3]};
    for (int k = 0; k < num_parents; k++)
        nth_state(&m, below(1 << n), states[k]);
    int32_t blocks[LARGEST];
    OK(qb_contract, problem, num_parents, parents, blocks, &contracted);
    int left = qb_problem_num_variables(contracted), found = 0;
    for (int number = 0; number < 1 << left; number++) {
        double energy = nth_energy(contracted, number, flips);
        for (int i = 0; i < n; i++)
            state[i] = (int8_t)(states[0][i] * flips[blocks[i]]);
        CLOSE(energy_of(&m, state), energy);
        for (int k = 0; k < num_parents; k++)
            found += !memcmp(state, states[k], n);
    }
    CHECK(found == num_parents);
    qb_problem_free(contracted);
    qb_problem_free(problem);
    return n - left;
}

static void run_tests(void) {
    int presolved = 0, contracted = 0;
    for (int trial = 0; trial < 600; trial++) {
        presolved += presolve_keeps_the_ground_state(1 + trial % LARGEST);
        contracted += contraction_keeps_energies_and_parents(1 + trial % LARGEST, 1 + below(4));
    }
    CHECK(presolved > 1500 && contracted > 600);
}
