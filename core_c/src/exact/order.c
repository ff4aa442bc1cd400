/* Searches for a cheap elimination order, for about as long as a cheaper one could repay. */
#include "exact/tree.h"

/* Operations of search: for each table entry of the best order so far, and at most. */
static const double WORK_AN_ENTRY = 0.3, MOST_WORK = 1.5e8;

typedef struct hunt {
    qb_search *search;
    qb_order *best;
    double work, work_an_entry;
    int32_t *phases, *late, *queue;
} hunt;

static qb_status attempt(hunt *h, const int32_t *phases, bool by_fill, uint64_t seed,
                         qb_error *error) {
    qb_strategy strategy = {.phases = phases, .by_fill = by_fill, .seed = seed, .rival = h->best};
    qb_order found;
    qb_status status = qb_eliminate(h->search, &strategy, &found, &h->work, error);
    if (status == QB_OK && qb_better_order(&found, h->best)) {
        qb_release(&h->best->arena);
        *h->best = found;
    } else {
        qb_release(&found.arena);
    }
    return status;
}

static bool worth_going_on(const hunt *h) {
    /* Far past what fits, no order will do, and the refusal should be quick. */
    double most = h->best->width > QB_WIDEST + 8 ? MOST_WORK / 50 : MOST_WORK;
    most = h->search->max_work ? h->search->max_work / 64 : most;
    return h->work < most && h->work < h->work_an_entry * h->best->cost &&
           !qb_must_abandon(h->search);
}

/* Sets the levels of one component by distance from `start`, and returns a farthest variable. Only
 * an edge between two `late` variables has a length. */
static int32_t level_from(hunt *h, int32_t start, int32_t *count) {
    int32_t *levels = h->phases, *queue = h->queue;
    levels[queue[0] = start] = 0;
    *count = 1;
    for (int32_t first = 0, end = 0; first < *count; first = end) {
        for (int length = 0; length < 2; length++) {
            for (int32_t next = first; next < (length ? end : *count); next++) {
                int32_t i = queue[next];
                qb_row row = qb_row_of(h->search->problem, i);
                for (int32_t k = 0; k < row.count; k++) {
                    int32_t j = row.neighbours[k];
                    if (row.values[k] != 0 && levels[j] < 0 && (h->late[i] && h->late[j]) == length)
                        levels[queue[(*count)++] = j] = levels[i] + length;
                }
            }
            end = length ? end : *count;
        }
    }
    return queue[*count - 1];
}

/* Eliminates the variables that are not late, and then sweeps from one end of the graph to the
 * other, which beats local rules on lattices. */
static qb_status attempt_sweep(hunt *h, uint64_t seed, qb_error *error) {
    int32_t n = h->search->problem->n, count;
    qb_random random = {seed};
    memset(h->phases, -1, n * sizeof *h->phases);
    for (int32_t k = 0, i = qb_random_below(&random, n); k < n; k++, i = (i + 1) % n) {
        if (h->phases[i] >= 0)
            continue;
        int32_t end = level_from(h, i, &count);
        while (count)
            h->phases[h->queue[--count]] = -1;
        level_from(h, end, &count);
    }
    for (int32_t i = 0; i < n; i++)
        h->phases[i] = h->late[i] ? 1 + h->phases[i] : 0;
    return attempt(h, h->phases, false, seed, error);
}

/* One side of the cells is late. With a seed, variables in no cell join it at random. */
static qb_status attempt_by_cells(hunt *h, const int32_t *sides, uint64_t seed, qb_error *error) {
    qb_random random = {seed};
    for (int32_t i = 0; i < h->search->problem->n; i++)
        h->late[i] = sides[i] < 0 ? seed < 2 || qb_random_below(&random, 2)
                                  : sides[i] == (int32_t)(seed % 2);
    return seed & 2 ? attempt(h, h->late, false, seed, error) : attempt_sweep(h, seed, error);
}

static qb_status follow(hunt *h, const int32_t *given, qb_error *error) {
    int32_t n = h->search->problem->n, *phases = h->phases;
    memset(phases, -1, n * sizeof *phases);
    for (int32_t step = 0; step < n; step++) {
        QB_REQUIRE(given[step] >= 0 && given[step] < n && phases[given[step]] < 0,
                   "elimination_order must hold each variable once");
        phases[given[step]] = step;
    }
    return attempt(h, phases, false, 0, error);
}

qb_status qb_find_order(qb_search *search, qb_order *order, qb_error *error) {
    const qb_problem *p = search->problem;
    /* On a budget, an order that is too wide for it is given up at once, and none may be found. */
    *order = (qb_order){.width = search->max_work ? ilogb(search->max_work) + 1 : INT32_MAX,
                        .cost = search->max_work ? INFINITY : 0};
    QB_SCRATCH(scratch);
    hunt h = {search,
              order,
              0,
              WORK_AN_ENTRY,
              QB_NEW(&scratch, int32_t, p->n),
              QB_NEW(&scratch, int32_t, p->n),
              QB_NEW(&scratch, int32_t, p->n)};
    int32_t *sides = QB_NEW(&scratch, int32_t, p->n);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    if (search->options->elimination_order)
        return follow(&h, search->options->elimination_order, error);

    bool cells, whole = true;
    QB_TRY(qb_find_cells(p, sides, &cells, error));
    for (int32_t i = 0; cells && i < p->n; i++)
        whole &= sides[i] >= 0 && qb_row_of(p, i).count >= 5;
    /* On a whole lattice of cells, the first orders are hard to beat. */
    h.work_an_entry /= !cells ? 1 : whole ? 60 : 4;
    for (int seed = 0; cells && seed < 2; seed++)
        QB_TRY(attempt_by_cells(&h, sides, seed, error));
    QB_TRY(attempt(&h, NULL, false, 0, error));
    for (uint64_t round = 0; worth_going_on(&h); round++) {
        for (int k = 2; cells && k < 18 && worth_going_on(&h); k++)
            QB_TRY(attempt_by_cells(&h, sides, 16 * round + k, error));
        for (int32_t i = 0; i < p->n; i++)
            h.late[i] = true;
        QB_TRY(attempt_sweep(&h, round, error));
        if (worth_going_on(&h))
            QB_TRY(attempt(&h, NULL, true, round, error));
    }
    qb_add_work(search, 2 * h.work);
    return QB_OK;
}
