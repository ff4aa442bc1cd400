/* What a problem can tell: its coefficients and the energies of states. */
#include "problems/problem.h"

#include "kernels/kernels.h"

void qb_problem_free(qb_problem *problem) {
    if (problem)
        qb_release(&problem->arena);
}

qb_vartype qb_problem_vartype(const qb_problem *problem) {
    return problem->vartype;
}

int32_t qb_problem_num_variables(const qb_problem *problem) {
    return problem->n;
}

int64_t qb_problem_num_couplings(const qb_problem *problem) {
    return problem->num_couplings;
}

double qb_problem_offset(const qb_problem *problem) {
    return problem->offset;
}

void qb_problem_terms(const qb_problem *problem, double *linear, int32_t *rows, int32_t *columns,
                      double *values) {
    for (int32_t i = 0; i < problem->n; i++) {
        linear[i] = problem->linear[i];
        qb_row row = qb_row_of(problem, i);
        for (int32_t k = 0; k < row.count; k++) {
            if (row.neighbours[k] > i && row.values[k] != 0) {
                *rows++ = i;
                *columns++ = row.neighbours[k];
                *values++ = row.values[k];
            }
        }
    }
}

qb_status qb_check_states(qb_vartype vartype, int32_t n, int64_t count, const int8_t *states,
                          const char *name, qb_error *error) {
    QB_REQUIRE(count >= 0, "the number of %ss is negative", name);
    QB_REQUIRE(states || !count || !n, "the %ss are NULL", name);
    int low = vartype == QB_SPIN ? -1 : 0;
    for (int64_t k = 0; k < count * n; k++)
        QB_REQUIRE((states[k] == low) | (states[k] == 1),
                   "%s %lld gives variable %lld the value %d, not %d or 1", name,
                   (long long)(k / n), (long long)(k % n), states[k], low);
    return QB_OK;
}

qb_status qb_problem_energies(const qb_problem *problem, int64_t num_states, const int8_t *states,
                              double *energies, qb_error *error) {
    QB_REQUIRE(problem && (energies || !num_states), "a required pointer is NULL");
    QB_TRY(qb_check_states(problem->vartype, problem->n, num_states, states, "state", error));
    const qb_kernels *kernels;
    QB_TRY(qb_dispatch(&kernels, error));
    return kernels->energies(problem, num_states, states, energies) ? QB_OK
                                                                    : QB_OUT_OF_MEMORY(error);
}
