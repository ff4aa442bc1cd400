/* Exact optimisation of a subgraph of low width, with the other variables held where they are. It
 * is the move of Hamze, de Freitas and Selby, on a subgraph that greedy elimination picks. */
#include "exact/tree.h"

/* Takes the held variables out of the scopes, which leaves an order for the subgraph. */
static void drop_from_scopes(qb_order *order, int32_t n, const bool *held) {
    int64_t used = 0, k = 0;
    for (int32_t step = 0; step < n; step++) {
        for (; k < order->starts[step + 1]; k++) {
            order->scopes[used] = order->scopes[k];
            used += !held[order->scopes[k]];
        }
        order->starts[step + 1] = used;
    }
}

/* Tables read only the couplings within a scope, so the biases alone need to change. */
static void condition(qb_problem *binary, const int8_t *bits, const bool *held) {
    for (int32_t i = 0; i < binary->n; i++) {
        qb_row row = qb_row_of(binary, i);
        for (int32_t k = 0; held[i] && bits[i] && k < row.count; k++)
            binary->linear[row.neighbours[k]] += row.values[k];
    }
    for (int32_t i = 0; i < binary->n; i++)
        if (held[i])
            binary->linear[i] = bits[i] ? -1 : 1;
}

qb_status qb_optimise_subgraph(qb_search *search, qb_error *error) {
    int32_t n = search->problem->n;
    QB_SCRATCH(scratch);
    QB_OWNED(binary);
    QB_ORDER(order);
    bool *held = QB_ZEROS(&scratch, bool, n);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    qb_random random = qb_begin_read(search, 0, search->states);
    qb_strategy strategy = {.seed = qb_random_bits(&random) | 1,
                            .rival = &(qb_order){.width = INT32_MAX},
                            .max_width = search->max_width,
                            .held = held};
    double work = 0, energy;
    QB_TRY(qb_eliminate(search, &strategy, &order, &work, error));
    drop_from_scopes(&order, n, held);
    QB_TRY(qb_problem_convert(search->problem, QB_BINARY, &binary, error));
    condition(binary, search->states, held);
    qb_tree tree = {.problem = binary, .kind = QB_BITS};
    QB_TRY(qb_plant_tree(&scratch, &order, &tree, error));
    QB_TRY(qb_fill_tables(search, &scratch, &tree, 1, &energy, error));
    qb_add_work(search, 2 * work);
    search->outcome->proven = !memchr(held, true, n);
    return qb_list_lowest(search, &tree, 1, error);
}
