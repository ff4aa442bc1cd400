/* The table of methods. */
#include "kernels/kernels.h"

static qb_status tabu(qb_search *search, qb_error *error) {
    return search->kernels->tabu(search, error);
}

static qb_status anneal(qb_search *search, qb_error *error) {
    if (search->circuit)
        return search->kernels->population_anneal(search, error);
    return search->kernels->anneal(search, error);
}

static qb_status path_integral(qb_search *search, qb_error *error) {
    return search->kernels->path_integral(search, error);
}

static const qb_method_entry METHODS[] = {
    [QB_TABU] = {tabu},
    [QB_ANNEAL] = {anneal},
    [QB_PATH_INTEGRAL] = {path_integral},
    [QB_TREE_LOWEST] = {qb_solve_by_tree, .distinct = true},
    [QB_TREE_SAMPLE] = {qb_solve_by_tree},
    [QB_BRANCH] = {qb_solve_by_branching, .distinct = true},
    [QB_EXACT] = {qb_solve_by_tree, .distinct = true},
    [QB_AUTO] = {qb_solve_automatically, .distinct = true},
};

const qb_method_entry *qb_method_of(qb_method method) {
    return (size_t)method < sizeof METHODS / sizeof *METHODS ? &METHODS[method] : NULL;
}
