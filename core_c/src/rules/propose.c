/* Shares the searches out among threads, and merges what they find. */
#include "kernels/kernels.h"

enum {
    GROUP = 32 /* columns to a task */
};

typedef struct job {
    const qb_rule_search *search;
    qb_profile *profiles;
    qb_finds *finds;
    int64_t *offsets; /* of each parent's histograms, and of their end */
} job;

static qb_status search_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)error;
    const job *job = context;
    qb_profile profile = job->profiles[worker];
    int32_t parents = job->search->parents.count;
    if (index < parents) {
        qb_search_parent(&profile, (int32_t)index, job->offsets[index], job->offsets[parents],
                         &job->finds[worker]);
        return QB_OK;
    }
    int64_t first = (index - parents) * GROUP;
    int64_t end = QB_MIN(first + GROUP, job->search->grammar->edges->num_columns);
    for (profile.column = (int32_t)first; profile.column < end; profile.column++)
        qb_search_column(&profile, &job->finds[worker]);
    return QB_OK;
}

static qb_shortlist new_shortlist(qb_arena *arena, int capacity) {
    return (qb_shortlist){QB_NEW(arena, qb_candidate, capacity), 0, capacity};
}

static void merge(qb_shortlist *into, const qb_shortlist *from) {
    for (int k = 0; k < from->count; k++)
        qb_consider(into, &from->items[k]);
}

static void write_rules(const qb_shortlist *list, int width, qb_condition *found, int32_t *count) {
    for (int k = 0; k < list->count; k++)
        memcpy(found + (int64_t)width * (*count)++, list->items[k].rule, width * sizeof *found);
}

static qb_status check_search(const qb_rule_search *search, qb_error *error) {
    QB_REQUIRE(search && search->grammar && search->num_outputs >= 1, "the search is empty");
    QB_REQUIRE(search->num_stumps >= 0 && search->num_extensions >= 0 &&
                   search->num_alterations >= 0,
               "a number of rules to find is negative");
    const qb_edges *edges = search->grammar->edges;
    QB_TRY(qb_check_edges(edges, error));
    QB_TRY(qb_check_rules(&search->members, edges->num_columns, error));
    if (!search->parents.count)
        return QB_OK;
    QB_TRY(qb_check_rules(&search->parents, edges->num_columns, error));
    QB_REQUIRE(search->parents.width == search->members.width, "the rules differ in width");
    return qb_check_coarse_bins(search->coarse, edges, error);
}

qb_status qb_propose_rules(const qb_rule_search *search, int32_t num_threads, qb_condition *found,
                           int32_t *num_found, qb_error *error) {
    QB_TRY(check_search(search, error));
    const qb_kernels *kernels;
    QB_TRY(qb_dispatch(&kernels, error));
    const qb_edges *edges = search->grammar->edges;
    int64_t parents = search->parents.count, outputs = search->num_outputs;
    int64_t tasks = parents + qb_ceil_div(edges->num_columns, GROUP);
    int64_t bins = qb_first_bin(edges, edges->num_columns) +
                   (parents ? 5 * parents * qb_coarse_size(search->coarse) : 0);
    int threads = qb_threads_for(num_threads, tasks, 2.0 * (double)(bins * outputs));
    QB_SCRATCH(scratch);
    job job = {search, QB_NEW(&scratch, qb_profile, threads), QB_NEW(&scratch, qb_finds, threads),
               QB_NEW(&scratch, int64_t, parents + 1)};
    for (int t = 0; t < threads && !scratch.failed; t++) {
        job.profiles[t] = (qb_profile){search, kernels,
                                       .below = QB_NEW(&scratch, qb_sums, outputs * QB_SUMS_STRIDE),
                                       .all = QB_NEW(&scratch, qb_sums, outputs)};
        job.finds[t] = (qb_finds){new_shortlist(&scratch, search->num_stumps),
                                  new_shortlist(&scratch, search->num_extensions),
                                  new_shortlist(&scratch, search->num_alterations)};
    }
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    if (parents)
        qb_lay_out_parents(search->coarse, &search->parents, job.offsets);
    QB_TRY(qb_parallel(threads, tasks, search_task, &job, NULL, error));

    qb_finds *finds = job.finds;
    for (int t = 1; t < threads; t++) {
        merge(&finds->stumps, &finds[t].stumps);
        merge(&finds->extensions, &finds[t].extensions);
        merge(&finds->alterations, &finds[t].alterations);
    }
    *num_found = 0;
    write_rules(&finds->stumps, search->members.width, found, num_found);
    write_rules(&finds->extensions, search->members.width, found, num_found);
    write_rules(&finds->alterations, search->members.width, found, num_found);
    return QB_OK;
}
