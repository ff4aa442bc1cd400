/* One round: a window of learners, and from it the sets of points that are worth scoring. */
#include "choosing/choosing.h"

typedef struct ranked {
    double worth;
    int32_t learner;
} ranked;

static int by_worth(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    return a->worth > b->worth ? -1 : a->worth < b->worth ? 1 : a->learner - b->learner;
}

static void admit(qb_window *w, uint8_t *inside, int32_t capacity, int32_t learner) {
    if (w->size < capacity && !inside[learner])
        inside[w->learners[w->size++] = learner] = true;
}

/* Newcomers, then the best challengers with the members that they would replace, and then the
 * weakest of the other members. A learner has two bits at most, or its price is not quadratic. */
static qb_status open_window(qb_window *w, qb_error *error) {
    const qb_round *round = w->round;
    int32_t n = w->model.n, capacity = round->window / QB_MIN(round->weight_bits, 2), chosen = 0;
    int32_t *rivals = QB_NEW(w->arena, int32_t, n);
    double *worth = QB_NEW(w->arena, double, n), weakest = INFINITY;
    ranked *ranks = QB_NEW(w->arena, ranked, n);
    uint8_t *inside = QB_ZEROS(w->arena, uint8_t, n);
    w->learners = QB_NEW(w->arena, int32_t, n);
    w->chosen = QB_NEW(w->arena, uint8_t, n);
    w->weights = QB_NEW(w->arena, double, (int64_t)w->model.num_outputs *n);
    if (w->arena->failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_extend_support(&w->model, round->num_members, round->budget, round->penalty, rivals,
                             worth, w->weights, error));
    for (int32_t i = 0; i < n; i++) {
        ranks[i] = (ranked){fmax(worth[i], -INFINITY), i};
        chosen += w->chosen[i] = rivals[i] < 0;
        weakest = w->chosen[i] ? fmin(weakest, worth[i]) : weakest;
    }
    w->price = chosen >= round->budget ? weakest : 0;
    qsort(ranks, n, sizeof *ranks, by_worth);

    for (int32_t k = 0; k < n; k++)
        if (w->chosen[ranks[k].learner] && ranks[k].learner >= round->num_members)
            admit(w, inside, capacity, ranks[k].learner);
    for (int32_t k = 0, duels = QB_MAX(capacity - chosen, capacity / 2); chosen && k < n; k++) {
        if (!w->chosen[ranks[k].learner] && duels-- > 0) {
            admit(w, inside, capacity, ranks[k].learner);
            admit(w, inside, capacity, rivals[ranks[k].learner]);
        }
    }
    for (int32_t k = n - 1; k >= 0; k--)
        if (w->chosen[ranks[k].learner])
            admit(w, inside, capacity, ranks[k].learner);
    return QB_OK;
}

qb_status qb_ask_solver(const qb_round *round, qb_batch batch, int8_t *states, qb_error *error) {
    if (round->solve(round->context, &batch, states))
        return QB_FAIL(error, QB_INTERRUPTED, "the solver failed");
    for (int64_t k = 0; k < batch.count * batch.n; k++)
        states[k] = states[k] > 0;
    return QB_OK;
}

static void to_lowest_terms(int32_t *points, int64_t n) {
    int64_t common = 0;
    for (int64_t i = 0; i < n && common != 1; i++) {
        for (int64_t other = llabs(points[i]), rest; other; common = other, other = rest)
            rest = common % other;
    }
    for (int64_t i = 0; i < n && common > 1; i++)
        points[i] = (int32_t)(points[i] / common);
}

/* Spreads each set over the pool, in lowest terms, and lists it unless it is there already. */
static void list_candidates(const qb_moments *moments, int sets, int64_t size, const int32_t *kept,
                            const int32_t *points, int32_t *candidates, int32_t *count) {
    int64_t n = moments->n, cells = moments->num_outputs * n;
    for (int set = 0; set < sets; set++) {
        int32_t *own = memset(candidates + *count * cells, 0, cells * sizeof *own), same = 0;
        for (int64_t o = 0; o < moments->num_outputs; o++, points += size) {
            for (int64_t i = 0; i < size; i++)
                own[o * n + kept[i]] = points[i];
            to_lowest_terms(own + o * n, n);
        }
        while (memcmp(candidates + same * cells, own, cells * sizeof *own))
            same++;
        *count += same == *count;
    }
}

qb_status qb_choose_points(const qb_round *round, int32_t *candidates, int32_t *count,
                           qb_error *error) {
    QB_REQUIRE(round && round->solve, "a required pointer is NULL");
    int32_t n = round->moments.n, outputs = round->moments.num_outputs, size = 0;
    QB_REQUIRE(round->num_members >= 0 && round->num_members <= n && round->budget >= 0,
               "the members must be among the learners, and the budget not negative");
    QB_REQUIRE(round->weight_bits >= 1 && round->weight_bits <= 16 &&
                   round->window >= QB_MIN(round->weight_bits, 2),
               "weight_bits must be 1 to 16, and the window must hold a learner");
    QB_SCRATCH(arena);
    uint8_t *distinct = QB_NEW(&arena, uint8_t, n);
    int32_t *kept = QB_NEW(&arena, int32_t, n);
    int32_t *points =
        QB_ZEROS(&arena, int32_t, (int64_t)QB_MAX_CANDIDATES * n * QB_MAX(outputs, 0));
    if (arena.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_distinct_learners(&round->moments, distinct, error));
    for (int32_t i = 0; i < n; i++)
        if (distinct[i] || i < round->num_members)
            kept[size++] = i;

    qb_window window = {.round = round, .arena = &arena};
    QB_TRY(qb_expand_loss(&arena, round, size, kept, &window.model, error));
    QB_TRY(open_window(&window, error));
    int sets = 1;
    bool plain = round->weight_bits == 1 && outputs == 1;
    if (window.size)
        QB_TRY((plain ? qb_plain_votes : qb_weighted_votes)(&window, points, &sets, error));
    /* The members compete too, unless mixing outputs could break the budget. */
    *count = 0;
    list_candidates(&round->moments, outputs == 1, round->num_members, kept, round->points,
                    candidates, count);
    list_candidates(&round->moments, sets, size, kept, points, candidates, count);
    return QB_OK;
}
