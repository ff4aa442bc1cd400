/* Solves the easy connected components exactly, and leaves the others to the search. */
#include "automatic/automatic.h"

/* For each of a component's terms. The search proves what takes more, if it has the time. */
static const double PROOF_WORK = 300;

/* The problem over these variables, which no coupling leaves. `numbers` is scratch. */
static qb_status restrict_to(const qb_problem *p, int32_t count, const int32_t *variables,
                             double offset, int32_t *numbers, qb_problem **part, qb_error *error) {
    int64_t room = 0;
    for (int32_t k = 0; k < count; k++) {
        numbers[variables[k]] = k;
        room += qb_row_of(p, variables[k]).count;
    }
    QB_SCRATCH(scratch);
    qb_terms terms = qb_new_terms(&scratch, count, room / 2, offset);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t k = 0; k < count; k++) {
        qb_row row = qb_row_of(p, variables[k]);
        terms.linear[k] = p->linear[variables[k]];
        for (int32_t l = 0; l < row.count && row.neighbours[l] < variables[k]; l++)
            if (row.values[l] != 0)
                qb_add_term(&terms, k, numbers[row.neighbours[l]], row.values[l]);
    }
    return qb_ising_from(&terms, count, part, error);
}

/* Lists the variables by component, and leaves each component's end in `ends`. */
static void sort_by_label(int32_t n, const int32_t *labels, int32_t count, int32_t *ends,
                          int32_t *variables) {
    for (int32_t i = 0; i < n; i++)
        ends[labels[i] + 1]++;
    for (int32_t c = 0; c < count; c++)
        ends[c + 1] += ends[c];
    for (int32_t i = 0; i < n; i++)
        variables[ends[labels[i]]++] = i;
}

qb_status qb_split_components(qb_worker *worker, const qb_problem *p, int8_t *state,
                              int32_t *variables, qb_problem **rest) {
    QB_SCRATCH(scratch);
    int32_t *labels = QB_NEW(&scratch, int32_t, p->n);
    int32_t count = scratch.failed ? 0 : qb_label_components(p, NULL, labels), left = 0;
    int32_t *ends = QB_ZEROS(&scratch, int32_t, count + 1);
    qb_population read = qb_new_population(&scratch, p->n, 1);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(worker->error);
    if (count <= 1)
        return QB_OK;
    sort_by_label(p->n, labels, count, ends, variables);
    double offset = p->offset;
    for (int32_t c = 0, first = 0; c < count; first = ends[c++]) {
        int32_t size = read.n = ends[c] - first;
        bool proven = false;
        /* A component that is most of the problem gets its proof, if any, from the search. */
        if (2 * size <= p->n && !qb_should_stop(worker->search)) {
            QB_OWNED(part);
            QB_TRY(restrict_to(p, size, variables + first, 0, labels, &part, worker->error));
            qb_request request = {QB_EXACT, .max_work = PROOF_WORK * qb_size_of(part),
                                  .proven = &proven};
            QB_TRY(qb_run_request(worker, part, request, &read));
        }
        offset += proven ? read.energies[0] : 0;
        for (int32_t k = 0; k < size; k++) {
            if (proven)
                state[variables[first + k]] = read.states[k];
            else
                variables[left++] = variables[first + k];
        }
    }
    return restrict_to(p, left, variables, offset, labels, rest, worker->error);
}
