/* The quadratic model of a pool, and greedy changes to a support. */
#include "selection/selection.h"

/* 1 if two learners vote alike, -1 if oppositely, and otherwise 0. By Cauchy and Schwarz, only such
 * votes have a product as large as both their squares. Learner n is the constant. */
static int likeness(const qb_pool *pool, int64_t i, int64_t j) {
    int64_t side = (int64_t)pool->n + 1;
    bool same = true, opposite = true;
    for (int64_t o = 0; o < pool->num_outputs && (same || opposite); o++) {
        const int64_t *gram = pool->grams + o * side * side;
        int64_t square = QB_MAX(QB_MAX(gram[i * side + i], gram[j * side + j]), 0);
        same &= gram[i * side + j] >= square, opposite &= gram[i * side + j] <= -square;
    }
    return same ? 1 : -opposite;
}

qb_status qb_distinct_learners(const qb_pool *pool, uint8_t *distinct, qb_error *error) {
    QB_REQUIRE(pool && pool->num_outputs >= 1 && pool->n >= 0, "the pool is empty");
    for (int32_t i = 0; i < pool->n; i++) {
        distinct[i] = !likeness(pool, i, pool->n);
        for (int32_t j = 0; j < i && distinct[i]; j++)
            distinct[i] = likeness(pool, i, j) <= 0;
    }
    return QB_OK;
}

/* Twins would only share out the ridge, so a support holds at most one of them. */
static void find_twins(qb_selection *s, const qb_pool *pool) {
    for (int32_t i = 0; i < s->n; i++) {
        s->occupants[i] = -1;
        s->twins[i] = likeness(pool, i, s->n) ? -1 : i;
        for (int32_t j = 0; j < i && s->twins[i] >= 0; j++) {
            int alike = s->twins[j] < 0 ? 0 : likeness(pool, i, j);
            bool as_free = !s->signs[j] || s->signs[j] == alike * s->signs[i];
            if (alike)
                s->twins[i] = as_free && s->penalties[j] <= s->penalties[i] ? -1 : s->twins[j];
        }
    }
}

/* The intercept is at its best for all weights, which centres the learners. */
static void expand_loss(qb_selection *s, const qb_pool *pool) {
    int64_t n = s->n, side = n + 1;
    double unit = pool->unit;
    for (int64_t o = 0; o < s->outputs; o++) {
        const int64_t *gram = pool->grams + o * side * side, *sums = gram + n * side;
        const int64_t *gradient = pool->gradients + o * side;
        const double *weights = pool->weights + o * pool->num_members;
        double *last = qb_tableau_row(s, o, s->n);
        for (int64_t i = 0; i < n; i++)
            last[i] = unit * (double)sums[i];
        for (int32_t i = 0; i < n; i++) {
            double mean = last[i] / fmax(unit * (double)sums[n], 1e-300);
            double *row = qb_tableau_row(s, o, i);
            for (int64_t j = 0; j < n; j++)
                row[j] = unit * (double)gram[i * side + j] - mean * last[j];
            row[n] = unit * ((double)gradient[i] - mean * (double)gradient[n]);
            for (int64_t j = 0; j < pool->num_members; j++)
                row[n] += row[j] * weights[j];
            row[n] += i < pool->num_members ? pool->damping * weights[i] : 0;
            row[i] += pool->ridge + pool->damping;
        }
        for (int32_t i = 0; i < n; i++)
            last[i] = qb_tableau_row(s, o, i)[n];
    }
}

void qb_toggle(qb_selection *s, int32_t i) {
    for (int o = 0; o < s->outputs; o++)
        s->kernels->sweep(qb_tableau_row(s, o, 0), s->n + 1, s->stride, i);
    s->swept[i] = !s->swept[i];
    s->size += s->swept[i] ? 1 : -1;
    s->occupants[s->twins[i]] = s->swept[i] ? i : -1;
}

double qb_exchange_gain(const qb_selection *s, int32_t leaving, int32_t entering) {
    if (leaving >= 0 ? !s->swept[leaving] : s->size >= s->budget)
        return -INFINITY;
    if (entering >= 0) {
        int32_t twin = s->twins[entering];
        if (twin < 0 || s->swept[entering] ||
            (s->occupants[twin] >= 0 && s->occupants[twin] != leaving))
            return -INFINITY;
    }
    double gain =
        (leaving < 0 ? 0 : s->penalties[leaving]) - (entering < 0 ? 0 : s->penalties[entering]);
    for (int o = 0; o < s->outputs; o++) {
        const double *last = qb_tableau_row(s, o, s->n);
        double gradient = entering < 0 ? 0 : last[entering];
        double curvature = entering < 0 ? 1 : qb_tableau_row(s, o, entering)[entering];
        if (leaving >= 0) {
            const double *row = qb_tableau_row(s, o, leaving);
            double inverse = 1 / row[leaving], shared = entering < 0 ? 0 : row[entering];
            if (qb_sign_allows(s, leaving, last[leaving]))
                gain += last[leaving] * last[leaving] * inverse / 2;
            gradient -= shared * inverse * last[leaving], curvature -= shared * inverse * shared;
        }
        if (entering >= 0 && qb_sign_allows(s, entering, gradient))
            gain += gradient * gradient / (2 * curvature);
    }
    return gain;
}

/* The best learner to drop, or to add; -1 if none can be. */
static int32_t best_single(const qb_selection *s, bool dropping, double *gain) {
    int32_t found = -1;
    *gain = -INFINITY;
    for (int32_t i = 0; i < s->n; i++) {
        if (s->swept[i] != dropping)
            continue;
        double own = dropping ? qb_exchange_gain(s, i, -1) : qb_exchange_gain(s, -1, i);
        if (own > *gain || (dropping && found < 0))
            found = i, *gain = own;
    }
    return found;
}

static void drop_idle(qb_selection *s) {
    double gain;
    for (int32_t i; (i = best_single(s, true, &gain)) >= 0 && (gain > 0 || s->size > s->budget);)
        qb_toggle(s, i);
}

void qb_settle(qb_selection *s) {
    double gain;
    drop_idle(s);
    for (int32_t i; (i = best_single(s, false, &gain)) >= 0 && gain > 0;)
        qb_toggle(s, i);
    drop_idle(s);
}

qb_status qb_selection_create(const qb_pool *pool, int32_t budget, qb_selection **selection,
                              qb_error *error) {
    QB_REQUIRE(pool && pool->num_outputs >= 1 && pool->n >= 0, "the pool is empty");
    QB_REQUIRE(pool->num_members >= 0 && pool->num_members <= pool->n && budget >= 0,
               "the members must be among the learners, and the budget not negative");
    QB_REQUIRE(pool->ridge > 0 && pool->unit > 0, "the ridge and the unit must be positive");
    int32_t n = pool->n, stride = (int32_t)qb_round_up((int64_t)n + 1, QB_ALIGN / sizeof(double));
    int64_t cells = pool->num_outputs * ((int64_t)n + 1) * stride;
    QB_SCRATCH(arena);
    qb_selection *s = QB_NEW(&arena, qb_selection, 1);
    qb_selection own = {.outputs = pool->num_outputs,
                        .n = n,
                        .stride = stride,
                        .budget = budget,
                        .model = QB_NEW(&arena, double, cells),
                        .tableau = QB_ZEROS(&arena, double, cells),
                        .penalties = QB_NEW(&arena, double, n),
                        .signs = QB_NEW(&arena, int8_t, n),
                        .swept = QB_ZEROS(&arena, bool, n),
                        .twins = QB_NEW(&arena, int32_t, n),
                        .occupants = QB_NEW(&arena, int32_t, n),
                        .exchanges = QB_NEW(&arena, qb_exchange, 2 * (int64_t)n)};
    if (arena.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_dispatch(&own.kernels, error));
    for (int32_t i = 0; i < n; i++)
        own.penalties[i] = pool->penalties[i], own.signs[i] = pool->signs[i];
    find_twins(&own, pool);
    expand_loss(&own, pool);
    memcpy(own.model, own.tableau, cells * sizeof *own.model);
    for (int32_t i = 0; i < pool->num_members; i++)
        if (own.twins[i] >= 0 && own.occupants[own.twins[i]] < 0)
            qb_toggle(&own, i);
    qb_settle(&own);
    own.arena = arena;
    *(*selection = s) = own;
    arena = (qb_arena){0};
    return QB_OK;
}

void qb_selection_free(qb_selection *selection) {
    if (selection) {
        qb_arena arena = selection->arena;
        qb_release(&arena);
    }
}

int32_t qb_selection_support(const qb_selection *s, int32_t *learners, double *weights) {
    int32_t size = 0;
    for (int32_t i = 0; i < s->n; i++) {
        if (!s->swept[i])
            continue;
        learners[size++] = i;
        for (int o = 0; o < s->outputs; o++) {
            double weight = qb_tableau_row(s, o, s->n)[i];
            *weights++ = qb_sign_allows(s, i, weight) ? weight : 0;
        }
    }
    return size;
}

qb_status qb_selection_model(const qb_selection *s, int32_t count, const int32_t *learners,
                             double *hessians, double *targets, qb_error *error) {
    for (int32_t k = 0; k < count; k++)
        QB_REQUIRE(learners[k] >= 0 && learners[k] < s->n, "the pool has no learner %d",
                   learners[k]);
    for (int64_t o = 0; o < s->outputs; o++) {
        for (int32_t k = 0; k < count; k++) {
            const double *row = s->model + (o * (s->n + 1) + learners[k]) * s->stride;
            for (int32_t j = 0; j < count; j++)
                *hessians++ = row[learners[j]];
            *targets++ = row[s->n];
        }
    }
    return QB_OK;
}
