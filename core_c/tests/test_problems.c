#include "models.h"

static model m;

static void energies_survive_conversion(qb_vartype vartype, int n, int rarity) {
    enum {
        STATES = 19
    };
    qb_problem *problem = random_model(&m, vartype, n, rarity), *other;
    OK(qb_problem_convert, problem, vartype == QB_SPIN ? QB_BINARY : QB_SPIN, &other);
    int8_t states[STATES * MOST], twins[STATES * MOST];
    for (int k = 0; k < STATES * n; k++) {
        int8_t bit = (int8_t)below(2), spin = (int8_t)(2 * bit - 1);
        states[k] = vartype == QB_SPIN ? spin : bit;
        twins[k] = vartype == QB_SPIN ? bit : spin;
    }
    double energies[STATES], converted[STATES], alone;
    OK(qb_problem_energies, problem, STATES, states, energies);
    OK(qb_problem_energies, other, STATES, twins, converted);
    OK(qb_problem_energies, problem, 1, states, &alone);
    CHECK(alone == energies[0]);
    for (int s = 0; s < STATES; s++) {
        CLOSE(energies[s], energy_of(&m, states + s * n));
        CLOSE(converted[s], energies[s]);
    }
    qb_problem_free(problem);
    qb_problem_free(other);
}

static void terms_add_up(int32_t n) {
    int32_t rows[] = {2, 0, 1, 1, 2, 0}, columns[] = {0, 2, 1, 2, 1, 1};
    double values[] = {1, 2, 5, 4, -4, 7}, linear[MOST], found[2];
    qb_problem *problem;
    OK(qb_problem_from_terms, QB_SPIN, n, NULL, 6, rows, columns, values, 0.5, &problem);
    CHECK(qb_problem_num_variables(problem) == n && qb_problem_num_couplings(problem) == 2);
    CHECK(qb_problem_offset(problem) == 0.5 && qb_problem_vartype(problem) == QB_SPIN);
    qb_problem_terms(problem, linear, rows, columns, found);
    CHECK(linear[1] == 5 && columns[0] == 1 && found[0] == 7 && columns[1] == 2 && found[1] == 3);
    double energy;
    REFUSED("value 7", qb_problem_energies, problem, 1, (int8_t[MOST]){7}, &energy);
    qb_problem_free(problem);
}

static void bad_problems_are_refused(void) {
    qb_problem *problem;
    REFUSED("coupling (0, 1)", qb_problem_from_dense, QB_SPIN, 2, (double[]){0, NAN, 0, 0}, 0,
            &problem);
    REFUSED("offset", qb_problem_from_dense, QB_SPIN, 0, NULL, INFINITY, &problem);
    REFUSED("limit", qb_problem_from_terms, QB_SPIN, 1000000000, NULL, 0, NULL, NULL, NULL, 0,
            &problem);
    REFUSED("variables 0 and 5", qb_problem_from_terms, QB_SPIN, 2, NULL, 1, (int32_t[]){0},
            (int32_t[]){5}, (double[]){1}, 0, &problem);
}

static void run_tests(void) {
    for (int trial = 0; trial < 40; trial++)
        energies_survive_conversion((qb_vartype)(trial % 2), below(70), 1 + below(30));
    terms_add_up(3);
    terms_add_up(MOST);
    bad_problems_are_refused();
}
