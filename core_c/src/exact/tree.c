/* Checks that the tables fit, fills them from the leaves up, and reads off the answer. */
#include "kernels/kernels.h"

enum {
    TASK_BLOCKS = 64,
    /* Below this many table entries, dynamic programming is quicker than any branching. */
    CHEAP_COST = 1 << 22
};

typedef struct job {
    qb_search *search;
    qb_elimination step;
    int64_t num_blocks;
} job;

static qb_status block_task(void *context, int64_t task, int worker, qb_error *error) {
    (void)worker, (void)error;
    const job *job = context;
    if (task % 16 == 15 && qb_must_abandon(job->search))
        return QB_INTERRUPTED;
    int64_t first = task * TASK_BLOCKS;
    job->search->kernels->eliminate(&job->step, first,
                                    QB_MIN(first + TASK_BLOCKS, job->num_blocks));
    return QB_OK;
}

qb_status qb_fill_tables(qb_search *search, qb_arena *arena, qb_tree *tree, double beta,
                         double *value, qb_error *error) {
    const qb_problem *p = tree->problem;
    QB_SCRATCH(scratch);
    double *records = QB_NEW(arena, double, (int64_t)tree->records_size);
    /* Kernels read up to a vector past a message. */
    double *workspace = QB_NEW(&scratch, double, (int64_t)tree->workspace_size + QB_PAD);
    qb_input *inputs = QB_NEW(&scratch, qb_input, p->n);
    double *couplings = QB_ZEROS(&scratch, double, p->n);
    if (arena->failed || scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t b = 0; b < p->n; b++) {
        qb_bucket *own = &tree->buckets[b];
        int64_t size = qb_table_size(own->width);
        own->record = records;
        records += tree->kind == QB_BITS ? qb_ceil_div(size, 64) : size;
        job job = {search,
                   {.kind = tree->kind,
                    .width = own->width,
                    .inputs = inputs,
                    .bias = beta * p->linear[own->variable],
                    .merged = own->merged,
                    .message = workspace + own->message,
                    .record = own->record},
                   qb_ceil_div(size, 1 << QB_BLOCK_BITS)};
        qb_row row = qb_row_of(p, own->variable);
        for (int32_t k = 0; k < row.count; k++)
            couplings[row.neighbours[k]] = beta * row.values[k];
        for (int32_t k = 0; k < own->width; k++)
            job.step.couplings[k] = couplings[own->scope[k]];
        for (int32_t k = 0; k < row.count; k++)
            couplings[row.neighbours[k]] = 0;
        for (int32_t c = own->first_child; c >= 0; c = tree->buckets[c].next_sibling) {
            const qb_bucket *child = &tree->buckets[c];
            if (!child->merged)
                inputs[job.step.num_inputs++] =
                    (qb_input){workspace + child->message, (int64_t)1 << (child->width - 1),
                               qb_shared_bits(own, child)};
        }
        int64_t tasks = qb_ceil_div(job.num_blocks, TASK_BLOCKS);
        double work = (tree->kind == QB_CHANCES ? 1.5 : 0.3) * (double)size;
        int threads = qb_threads_for(search->options->num_threads, tasks, work);
        QB_TRY(qb_parallel(threads, tasks, block_task, &job, search->watch, error));
        if ((own->width > 12 || b % 256 == 255) && qb_must_abandon(search))
            return QB_INTERRUPTED;
    }
    qb_add_work(search, 20 * tree->records_size + 250.0 * p->n);
    *value = workspace[tree->buckets[p->n - 1].message];
    return QB_OK;
}

static qb_status refuse(const qb_order *order, double bytes, double limit, qb_error *error) {
    bool known = order->width <= QB_WIDEST_FOUND;
    return QB_FAIL(error, QB_TOO_LARGE,
                   "the best elimination order found has width %s%d and needs %s%.3g GiB, but "
                   "max_memory is %.3g GiB",
                   known ? "" : "at least ", order->width, order->width > QB_WIDEST ? "over " : "",
                   bytes / 0x1p30, limit / 0x1p30);
}

static qb_status solve(qb_search *search, const qb_problem *binary, qb_order *order,
                       qb_error *error) {
    const qb_options *options = search->options;
    int32_t n = binary->n, count = 1;
    if (options->method == QB_TREE_LOWEST)
        count = (int32_t)fmin(options->num_reads, ldexp(1, QB_MIN(n, 31)));
    bool samples = options->method == QB_TREE_SAMPLE;
    qb_tree tree = {.problem = binary,
                    .kind = samples     ? QB_CHANCES
                            : count > 1 ? QB_EXCESSES
                                        : QB_BITS};
    QB_SCRATCH(arena);
    double bytes = ldexp(sizeof(double), QB_MIN(order->width, QB_WIDEST_FOUND));
    bool affordable = !search->max_work || order->cost / 3 <= search->max_work;
    if (order->width <= QB_WIDEST && affordable) {
        QB_TRY(qb_plant_tree(&arena, order, &tree, error));
        /* Marginals hold a few more tables, and each listed state leaves up to n candidates. */
        double workspaces = samples && options->marginals ? 4 : 1;
        bytes = sizeof(double) *
                (tree.records_size + workspaces * tree.workspace_size + 2.0 * count * n);
    }
    bool fits = affordable && order->width <= QB_WIDEST && bytes <= options->max_memory;
    if (options->method == QB_EXACT && n <= QB_MAX_BRANCH_VARIABLES &&
        (!fits || order->cost > CHEAP_COST))
        return qb_solve_by_branching(search, error);
    if (!fits)
        return refuse(order, bytes, options->max_memory, error);

    search->outcome->width = order->width;
    double beta = samples && options->beta >= 0 ? options->beta : 1, value;
    QB_TRY(qb_fill_tables(search, &arena, &tree, beta, &value, error));
    if (!samples) {
        search->outcome->proven = true;
        return qb_list_lowest(search, &tree, count, error);
    }
    search->outcome->log_partition = -value - beta * binary->offset;
    QB_REQUIRE(isfinite(value), "beta times the energy overflows");
    if (options->marginals)
        QB_TRY(qb_find_marginals(search, &tree, error));
    return qb_draw_samples(search, &tree, error);
}

qb_status qb_solve_by_tree(qb_search *search, qb_error *error) {
    const qb_problem *p = search->problem;
    if (search->max_width)
        return qb_optimise_subgraph(search, error);
    /* A graph with this many edges has no cheap order. */
    if (search->options->method == QB_EXACT && p->n <= QB_MAX_BRANCH_VARIABLES &&
        p->num_couplings > 12 * p->n)
        return qb_solve_by_branching(search, error);
    qb_order order;
    qb_problem *binary = NULL;
    qb_status status = qb_find_order(search, &order, error);
    if (status == QB_OK)
        status = qb_problem_convert(p, QB_BINARY, &binary, error);
    if (status == QB_OK)
        status = solve(search, binary, &order, error);
    qb_problem_free(binary);
    qb_release(&order.arena);
    return status;
}
