/* Finds the largest cut of the Petersen graph by annealing, and then with the automatic solver,
 * which proves it. */
#include <qboost.h>
#include <stdio.h>

enum {
    NODES = 10,
    EDGES = 15
};

static qb_status largest_cut(const qb_problem *problem, qb_method method, double *cut,
                             qb_error *error) {
    qb_options options;
    qb_options_defaults(&options, method);
    options.seed = 1;
    int8_t spins[NODES];
    double energy = 0;
    qb_outcome outcome;
    qb_status status = qb_solve(problem, &options, spins, &energy, &outcome, error);
    *cut = (EDGES - energy) / 2;
    return status;
}

int main(void) {
    const int32_t rows[EDGES] = {0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    const int32_t columns[EDGES] = {1, 2, 3, 4, 0, 5, 6, 7, 8, 9, 7, 8, 9, 5, 6};
    double couplings[EDGES], annealed, proven;
    for (int edge = 0; edge < EDGES; edge++)
        couplings[edge] = 1;

    qb_problem *problem = NULL;
    qb_error error;
    int failed = qb_problem_from_terms(QB_SPIN, NODES, NULL, EDGES, rows, columns, couplings, 0,
                                       &problem, &error) ||
                 largest_cut(problem, QB_ANNEAL, &annealed, &error) ||
                 largest_cut(problem, QB_AUTO, &proven, &error);
    qb_problem_free(problem);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("annealing cuts %g edges; the most is %g\n", annealed, proven);
    return annealed != proven;
}
