/* Exact presolve. A field counts as a coupling to one more spin, which is always +1. */
#include "presolve/presolve.h"

enum {
    NONE = -1,
    /* A hub is looked at again whenever a neighbour goes, so the work needs a bound to be linear.
     */
    MOST_PASSES = 32
};

/* Arcs 2e and 2e + 1 are the two ends of edge e. A removal reuses its edges, so none is ever added.
 * Parallel edges are summed, and zeros unlinked, when a list is next read. */
typedef struct arc {
    int32_t to, next;
} arc;

typedef struct graph {
    int32_t n; /* also the number of the fixed spin, which has no list */
    arc *arcs;
    double *values, *fields, offset;
    int32_t *heads, *seen, *row; /* seen: the arc to each neighbour, while a list is read */
    int32_t *queue, first, waiting;
    bool *queued, *removed;
} graph;

static void enqueue(graph *g, int32_t i) {
    if (i == g->n || g->queued[i])
        return;
    int32_t index = g->first + g->waiting++;
    g->queue[index < g->n ? index : index - g->n] = i;
    g->queued[i] = true;
}

/* Tidies a spin's list, copies its arcs to `row`, and returns their number. */
static int32_t read_row(graph *g, int32_t i) {
    int32_t count = 0, degree = 0;
    for (int32_t a = g->heads[i]; a != NONE; a = g->arcs[a].next) {
        int32_t j = g->arcs[a].to;
        if (g->values[a / 2] == 0)
            continue;
        if (g->seen[j] == NONE) {
            g->seen[j] = g->row[count++] = a;
        } else {
            g->values[g->seen[j] / 2] += g->values[a / 2];
            g->values[a / 2] = 0;
        }
    }
    int32_t *link = &g->heads[i];
    for (int32_t k = 0; k < count; k++) {
        int32_t a = g->row[k];
        g->seen[g->arcs[a].to] = NONE;
        if (g->values[a / 2] != 0) {
            *link = g->row[degree++] = a;
            link = &g->arcs[a].next;
        }
    }
    *link = NONE;
    return degree;
}

/* Gives an arc of a removed spin to spin i, with a new value. */
static void move_arc(graph *g, int32_t a, int32_t i, double value) {
    g->values[a / 2] = i == g->n ? 0 : value;
    if (i == g->n) {
        g->fields[g->arcs[a].to] += value;
        return;
    }
    g->arcs[a ^ 1].to = i;
    g->arcs[a].next = g->heads[i];
    g->heads[i] = a;
}

/* The spin satisfies its dominant term, which is an arc, or with NONE its field. */
static qb_removal substitute(graph *g, int32_t i, int32_t degree, int32_t dominant) {
    int32_t j = dominant == NONE ? g->n : g->arcs[dominant].to;
    double value = dominant == NONE ? g->fields[i] : g->values[dominant / 2];
    double sign = value > 0 ? -1 : 1;
    g->offset -= fabs(value);
    for (int32_t k = 0; k < degree; k++)
        if (g->row[k] != dominant)
            move_arc(g, g->row[k], j, sign * g->values[g->row[k] / 2]);
    if (dominant == NONE)
        return (qb_removal){.variable = i, .field = value};
    g->values[dominant / 2] = 0;
    g->fields[j] += sign * g->fields[i];
    return (qb_removal){.variable = i, .neighbours = {j}, .couplings = {value}};
}

/* The star-triangle transformation: -|a s + b t + c u| is a constant plus a term for each pair. It
 * is reached only if no term dominates, and then a pair's term is half of |a| + |b| - |c|. */
static qb_removal replace_star(graph *g, int32_t i, int32_t degree) {
    qb_removal removal = {.variable = i, .field = g->fields[i]};
    int32_t ends[3] = {g->n, g->n, g->n};
    double terms[3] = {0, 0, g->fields[i]}, sides[3];
    for (int32_t k = 0; k < degree; k++) {
        ends[k] = removal.neighbours[k] = g->arcs[g->row[k]].to;
        terms[k] = removal.couplings[k] = g->values[g->row[k] / 2];
    }
    for (int k = 0; k < 3; k++) {
        double a = terms[k], b = terms[(k + 1) % 3], c = terms[(k + 2) % 3];
        sides[k] = ((a > 0) == (b > 0) ? -0.5 : 0.5) * (fabs(a) + fabs(b) - fabs(c));
        g->offset -= fabs(a) / 2;
    }
    for (int32_t k = 0; k < degree; k++)
        move_arc(g, g->row[k], ends[(k + 1) % 3], sides[k]);
    if (degree == 2)
        g->fields[ends[0]] += sides[2];
    return removal;
}

static void remove_spins(graph *g, double work, qb_reduction *reduction) {
    while (g->waiting && work > 0) {
        int32_t i = g->queue[g->first], degree = read_row(g, i), dominant = NONE;
        g->first = g->first + 1 < g->n ? g->first + 1 : 0;
        g->waiting--;
        g->queued[i] = false;
        work -= 1 + degree;
        double largest = fabs(g->fields[i]), total = largest;
        for (int32_t k = 0; k < degree; k++) {
            double size = fabs(g->values[g->row[k] / 2]);
            total += size;
            dominant = size > largest ? g->row[k] : dominant;
            largest = QB_MAX(largest, size);
        }
        bool dominated = 2 * largest >= total;
        if (!dominated && degree + (g->fields[i] != 0) > 3)
            continue;
        for (int32_t k = 0; k < degree; k++)
            enqueue(g, g->arcs[g->row[k]].to);
        g->removed[i] = true;
        reduction->removals[reduction->num_removals++] =
            dominated ? substitute(g, i, degree, dominant) : replace_star(g, i, degree);
    }
}

static bool is_removable(const qb_problem *p, int32_t i) {
    qb_row row = qb_row_of(p, i);
    double field = fabs(p->linear[i]), half = (field + qb_row_size(row)) / 2, seen = field;
    int32_t terms = field != 0;
    /* Once over half of the total is seen, no later term can outweigh the rest. */
    for (int32_t k = 0; k < row.count && (seen <= half || terms <= 3); k++) {
        if (fabs(row.values[k]) >= half)
            return true;
        seen += fabs(row.values[k]);
        terms += row.values[k] != 0;
    }
    return terms <= 3 || field >= half;
}

static bool build_graph(qb_arena *arena, const qb_problem *p, graph *g) {
    g->arcs = QB_NEW(arena, arc, 2 * p->num_couplings);
    g->values = QB_NEW(arena, double, p->num_couplings + p->n);
    g->heads = QB_NEW(arena, int32_t, 3 * (int64_t)p->n);
    if (arena->failed)
        return false;
    g->fields = memcpy(g->values + p->num_couplings, p->linear, p->n * sizeof(double));
    g->seen = g->heads + p->n;
    g->row = g->seen + p->n;
    memset(g->heads, NONE, 2 * (size_t)p->n * sizeof *g->heads);
    for (int32_t i = 0, a = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        for (int32_t k = 0; k < row.count && row.neighbours[k] < i; k++) {
            int32_t j = row.neighbours[k];
            if (row.values[k] == 0)
                continue;
            g->values[a / 2] = row.values[k];
            g->arcs[a] = (arc){j, g->heads[i]};
            g->heads[i] = a++;
            g->arcs[a] = (arc){i, g->heads[j]};
            g->heads[j] = a++;
        }
    }
    return true;
}

static qb_status build_core(qb_arena *scratch, graph *g, int64_t num_edges, qb_reduction *reduction,
                            qb_error *error) {
    int32_t n = 0, *numbers = g->seen;
    qb_terms terms = qb_new_terms(scratch, g->n - reduction->num_removals, num_edges, g->offset);
    if (scratch->failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < g->n; i++) {
        if (g->removed[i])
            continue;
        terms.linear[n] = g->fields[i];
        reduction->kept[n] = i;
        numbers[i] = n++;
    }
    for (int64_t e = 0; e < num_edges; e++)
        if (g->values[e] != 0)
            qb_add_term(&terms, numbers[g->arcs[2 * e].to], numbers[g->arcs[2 * e + 1].to],
                        g->values[e]);
    qb_problem *core;
    QB_TRY(qb_ising_from(&terms, n, &core, error));
    reduction->core = core;
    return QB_OK;
}

qb_status qb_reduce_nothing(const qb_problem *p, qb_reduction *reduction, qb_error *error) {
    qb_arena own = {0};
    reduction->kept = QB_NEW(&own, int32_t, p->n);
    reduction->removals = QB_NEW(&own, qb_removal, p->n);
    reduction->memory = own.blocks;
    if (own.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < p->n; i++)
        reduction->kept[i] = i;
    reduction->core = p;
    return QB_OK;
}

qb_status qb_presolve(const qb_problem *p, qb_reduction *reduction, qb_error *error) {
    QB_TRY(qb_reduce_nothing(p, reduction, error));
    QB_SCRATCH(scratch);
    graph g = {.n = p->n,
               .offset = p->offset,
               .queue = QB_NEW(&scratch, int32_t, p->n),
               .queued = QB_ZEROS(&scratch, bool, p->n),
               .removed = QB_ZEROS(&scratch, bool, p->n)};
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < p->n; i++)
        if (is_removable(p, i))
            enqueue(&g, i);
    if (g.waiting && p->num_couplings <= INT32_MAX / 2) {
        if (!build_graph(&scratch, p, &g))
            return QB_OUT_OF_MEMORY(error);
        remove_spins(&g, MOST_PASSES * qb_size_of(p), reduction);
    }
    if (!reduction->num_removals)
        return QB_OK;
    /* Once there are removals the core is the reduction's to free, so it cannot stay the caller's.
     */
    reduction->core = NULL;
    return build_core(&scratch, &g, p->num_couplings, reduction, error);
}

void qb_release_reduction(qb_reduction *reduction) {
    if (reduction->num_removals)
        qb_problem_free((qb_problem *)reduction->core);
    qb_release(&(qb_arena){.blocks = reduction->memory});
}

void qb_restore(const qb_reduction *reduction, const int8_t *core_state, int8_t *state) {
    /* An unused neighbour is spin 0, with a coupling of zero. */
    state[0] = 1;
    for (int32_t k = 0; k < reduction->core->n; k++)
        state[reduction->kept[k]] = core_state[k];
    for (int32_t k = reduction->num_removals - 1; k >= 0; k--) {
        const qb_removal *removal = &reduction->removals[k];
        double field = removal->field;
        for (int l = 0; l < 3; l++)
            field += removal->couplings[l] * state[removal->neighbours[l]];
        state[removal->variable] = field > 0 ? -1 : 1;
    }
}
