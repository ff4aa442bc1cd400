/* Prepares branch and bound, and shares it out among threads. */
#include "kernels/kernels.h"
#include "presolve/presolve.h"

enum {
    SIDE = QB_SPINS + 1,
    TABU_FROM = 16,  /* spins; with fewer, the search finds a good state sooner by itself */
    SPLIT_FROM = 44, /* spins, from which the search is cut into tasks */
    SPLIT_SPINS = 6
};

/* Scales by a power of two, orders the spins, and returns the size of the energy's terms. */
static double prepare(const qb_problem *ising, int32_t *order, qb_spins *spins) {
    int n = spins->n = ising->n;
    double matrix[SIDE][SIDE] = {0}, largest = 1e-280, size = 0;
    for (int i = 0; i < n; i++) {
        qb_row row = qb_row_of(ising, i);
        for (int32_t k = 0; k < row.count; k++)
            matrix[i][row.neighbours[k]] = row.values[k];
        matrix[i][n] = matrix[n][i] = ising->linear[i];
        for (int j = 0; j <= n; j++)
            largest = fmax(largest, fabs(matrix[i][j]));
    }
    double scale = ldexp(1, -1 - ilogb(largest));
    for (int i = 0; i <= n; i++)
        for (int j = 0; j <= n; j++)
            size += fabs(matrix[i][j] *= scale);
    qb_relax(n, matrix, order, spins);
    for (int i = 0; i < n; i++) {
        spins->fields[i] = 2 * matrix[order[i]][n];
        spins->open[i + 1] = spins->open[i];
        for (int j = 0; j < i; j++)
            spins->open[i + 1] += fabs(spins->couplings[i][j] = 2 * matrix[order[i]][order[j]]);
    }
    return size;
}

/* The largest number of which every coefficient is a multiple, or 0. */
static double grain_of(const qb_spins *spins) {
    double grain = 0;
    for (int i = 0; i < spins->n; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = fabs(j < i ? spins->couplings[i][j] : spins->fields[i]);
            for (double next; rest > 1e-14; grain = rest, rest = next)
                next = fabs(remainder(grain, rest));
            if (grain && grain < 1e-6)
                return 0;
        }
    }
    return grain;
}

/* Starts from what tabu search finds, which is nearly always a ground state. */
static qb_status find_incumbent(qb_branch *root, qb_error *error) {
    int n = root->spins->n;
    double matrix[QB_SPINS * QB_SPINS];
    for (int i = 0; i < n; i++) {
        memcpy(matrix + i * n, root->spins->couplings[i], n * sizeof *matrix);
        matrix[i * n + i] = root->spins->fields[i];
    }
    qb_problem *problem;
    QB_TRY(qb_problem_from_dense(QB_SPIN, n, matrix, 0, &problem, error));
    qb_options options;
    qb_options_defaults(&options, QB_TABU);
    options.num_restarts = n / 2;
    int8_t state[QB_SPINS] = {0};
    qb_outcome outcome;
    qb_search search = {.problem = problem,
                        .options = &options,
                        .watch = root->search->watch,
                        .outcome = &outcome,
                        .states = state,
                        .energies = &root->best};
    qb_status status = qb_run_search(&search, error);
    qb_add_work(root->search, (double)search.work);
    qb_problem_free(problem);
    for (int i = 0; i < n; i++)
        root->best_state |= (uint64_t)(state[i] > 0) << i;
    return status;
}

static qb_status branch_task(void *context, int64_t task, int worker, qb_error *error) {
    (void)worker, (void)error;
    qb_branch *own = (qb_branch *)context + task;
    if (!(own->stopped = task && qb_should_stop(own->search)))
        own->search->kernels->branch(own);
    return QB_OK;
}

/* Tasks do not share what they find, so threads change nothing. */
static qb_status prove(qb_branch *root, qb_error *error) {
    const qb_spins *spins = root->spins;
    /* Without fields, turning every spin over changes nothing, so one of them is held at -1. */
    bool symmetric = true;
    for (int i = 0; i < spins->n; i++)
        symmetric &= spins->fields[i] == 0;
    int bits = spins->n >= SPLIT_FROM && root->max_nodes == INFINITY ? SPLIT_SPINS : 0;
    root->num_set = bits + symmetric;
    qb_branch tasks[1 << SPLIT_SPINS];
    for (int task = 0; task < 1 << bits; task++) {
        tasks[task] = *root;
        tasks[task].setting = (uint64_t)task;
    }
    int threads = qb_threads_for(root->search->options->num_threads, 1 << bits, INFINITY);
    QB_TRY(qb_parallel(threads, 1 << bits, branch_task, tasks, root->search->watch, error));
    for (const qb_branch *own = tasks; own < tasks + (1 << bits); own++) {
        if (own->best < root->best)
            root->best = own->best, root->best_state = own->best_state;
        root->stopped |= own->stopped;
        root->num_nodes += own->num_nodes;
    }
    return QB_OK;
}

qb_status qb_solve_by_branching(qb_search *search, qb_error *error) {
    int32_t n = search->problem->n, order[QB_SPINS];
    if (n > QB_SPINS)
        return QB_FAIL(error, QB_TOO_LARGE, "branch and bound takes at most %d variables, not %d",
                       QB_SPINS, n);
    QB_SCRATCH(scratch);
    qb_spins *spins = QB_ZEROS(&scratch, qb_spins, 1);
    const qb_problem *clipped = qb_clip(&scratch, search->problem);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    qb_problem *ising;
    QB_TRY(qb_problem_convert(clipped, QB_SPIN, &ising, error));
    double size = prepare(ising, order, spins);
    qb_problem_free(ising);

    /* Ties need no visit. Energies differ by two grains or more, or else by more than rounding. */
    qb_branch root = {.spins = spins,
                      .search = search,
                      .best = INFINITY,
                      .slack = fmax(1.9 * grain_of(spins), 0x1p-50 * size),
                      .max_nodes = search->options->max_nodes};
    if (n >= TABU_FROM)
        QB_TRY(find_incumbent(&root, error));
    QB_TRY(prove(&root, error));
    qb_add_work(search, 10 * (double)root.num_nodes + 2.0 * n * n * n);
    search->outcome->proven = !root.stopped;
    search->outcome->num_nodes = (double)root.num_nodes;
    for (int i = 0; i < n; i++)
        search->states[order[i]] = root.best_state >> i & 1;
    return qb_finish_reads(search, 0, 1, error);
}
