/* Greedy elimination of a graph's variables. */
#include "exact/tree.h"

typedef struct node {
    int32_t *neighbours;                 /* may still list eliminated variables */
    int32_t listed, room, degree, place; /* place in the heap; -1 once eliminated */
    int32_t phase;
    uint32_t tie;
    int64_t score, mark;
} node;

typedef struct graph {
    qb_arena *arena;
    const qb_strategy *strategy;
    node *nodes;
    int32_t *heap, size;
    int64_t mark;
    double work;
} graph;

static bool before(const node *a, const node *b) {
    if (a->phase != b->phase)
        return a->phase < b->phase;
    return a->score != b->score ? a->score < b->score : a->tie < b->tie;
}

static void put(graph *g, int32_t place, int32_t i) {
    g->heap[place] = i;
    g->nodes[i].place = place;
}

static void sift(graph *g, int32_t i) {
    node *nodes = g->nodes;
    int32_t place = nodes[i].place;
    for (; place && before(&nodes[i], &nodes[g->heap[(place - 1) / 2]]); place = (place - 1) / 2)
        put(g, place, g->heap[(place - 1) / 2]);
    for (int32_t child; (child = 2 * place + 1) < g->size; place = child) {
        child += child + 1 < g->size && before(&nodes[g->heap[child + 1]], &nodes[g->heap[child]]);
        if (!before(&nodes[g->heap[child]], &nodes[i]))
            break;
        put(g, place, g->heap[child]);
    }
    put(g, place, i);
}

/* Drops eliminated variables from a list, and marks the others. */
static void mark_neighbours(graph *g, node *own) {
    int32_t kept = 0;
    g->mark++;
    g->work += own->listed;
    for (int32_t k = 0; k < own->listed; k++) {
        int32_t j = own->neighbours[kept] = own->neighbours[k];
        g->nodes[j].mark = g->mark;
        kept += g->nodes[j].place >= 0;
    }
    own->listed = kept;
}

static int64_t score_of(graph *g, node *own) {
    int64_t degree = own->degree, missing = degree * (degree - 1);
    if (!g->strategy->by_fill)
        return degree;
    if (degree > QB_WIDEST)
        return missing << 8;
    mark_neighbours(g, own);
    for (int32_t k = 0; k < own->listed; k++) {
        const node *other = &g->nodes[own->neighbours[k]];
        g->work += other->listed;
        for (int32_t l = 0; l < other->listed; l++) {
            const node *third = &g->nodes[other->neighbours[l]];
            missing -= third->mark == g->mark && third->place >= 0;
        }
    }
    return (missing << 8) + degree;
}

static void rescore(graph *g, int32_t i) {
    int64_t score = score_of(g, &g->nodes[i]);
    if (score != g->nodes[i].score) {
        g->nodes[i].score = score;
        sift(g, i);
    }
}

/* A new edge is one fewer to fill for each variable next to both its ends; `own`'s are marked. */
static void credit_common_neighbours(graph *g, const node *other) {
    g->work += other->listed;
    for (int32_t k = 0; k < other->listed; k++) {
        node *third = &g->nodes[other->neighbours[k]];
        if (third->mark == g->mark && third->place >= 0 && third->degree <= QB_WIDEST) {
            third->score -= 2 << 8;
            sift(g, other->neighbours[k]);
        }
    }
}

static bool append(graph *g, node *own, int32_t j) {
    if (own->listed == own->room) {
        int32_t *larger = QB_NEW(g->arena, int32_t, own->room = 2 * own->room + 16);
        if (!larger)
            return false;
        own->neighbours = memcpy(larger, own->neighbours, own->listed * sizeof *larger);
    }
    own->neighbours[own->listed++] = j;
    own->degree++;
    return true;
}

/* Makes a clique of the scope. Its busiest member's list is never read, so a hub costs nothing. */
static bool join(graph *g, int32_t *scope, int32_t width) {
    for (int32_t k = 0; k < width; k++) {
        g->nodes[scope[k]].degree--;
        if (k && g->nodes[scope[k - 1]].listed > g->nodes[scope[k]].listed) {
            int32_t busier = scope[k - 1];
            scope[k - 1] = scope[k];
            scope[k] = busier;
        }
    }
    for (int32_t k = 0; k + 1 < width; k++) {
        node *own = &g->nodes[scope[k]];
        mark_neighbours(g, own);
        for (int32_t l = k + 1; l < width; l++) {
            node *other = &g->nodes[scope[l]];
            if (other->mark == g->mark)
                continue;
            if (g->strategy->by_fill)
                credit_common_neighbours(g, other);
            if (!append(g, own, scope[l]) || !append(g, other, scope[k]))
                return false;
        }
    }
    for (int32_t k = 0; k < width; k++)
        rescore(g, scope[k]);
    return true;
}

/* Removes a variable from the heap, and tidies its list. */
static node *take(graph *g, int32_t i) {
    node *own = &g->nodes[i];
    int32_t moved = g->heap[--g->size];
    if (moved != i) {
        put(g, own->place, moved);
        sift(g, moved);
    }
    own->place = -1;
    mark_neighbours(g, own);
    return own;
}

static int32_t busiest_neighbour(graph *g, node *own) {
    mark_neighbours(g, own);
    int32_t busiest = own->neighbours[0];
    for (int32_t k = 1; k < own->listed; k++)
        if (before(&g->nodes[busiest], &g->nodes[own->neighbours[k]]))
            busiest = own->neighbours[k];
    return busiest;
}

static bool build_graph(const qb_problem *p, graph *g) {
    int32_t spare = p->n < 4096 ? 32 : 2;
    g->nodes = QB_NEW(g->arena, node, p->n);
    g->heap = QB_NEW(g->arena, int32_t, p->n);
    int32_t *lists = QB_NEW(g->arena, int32_t, 2 * p->num_couplings + (int64_t)spare * p->n);
    if (g->arena->failed)
        return false;
    qb_random random = {g->strategy->seed};
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        int32_t degree = 0;
        for (int32_t k = 0; k < row.count; k++)
            if (row.values[k] != 0)
                lists[degree++] = row.neighbours[k];
        g->nodes[i] =
            (node){.neighbours = lists,
                   .listed = degree,
                   .room = degree + spare,
                   .degree = degree,
                   .phase = g->strategy->phases ? g->strategy->phases[i] : 0,
                   .tie = g->strategy->seed ? (uint32_t)qb_random_bits(&random) : (uint32_t)i};
        lists += degree + spare;
    }
    for (int32_t i = 0; i < p->n; i++) {
        g->nodes[i].score = score_of(g, &g->nodes[i]);
        put(g, g->size++, i);
        sift(g, i);
    }
    return true;
}

qb_status qb_eliminate(qb_search *search, const qb_strategy *strategy, qb_order *order,
                       double *work, qb_error *error) {
    const qb_problem *p = search->problem;
    QB_SCRATCH(scratch);
    graph g = {.arena = &scratch, .strategy = strategy, .work = 50.0 * p->n};
    *order = (qb_order){0};
    int64_t room = 16 * (int64_t)QB_MIN(p->n, 4096) + p->n + QB_WIDEST_FOUND;
    order->variables = QB_NEW(&order->arena, int32_t, p->n);
    order->starts = QB_ZEROS(&order->arena, int64_t, (int64_t)p->n + 1);
    order->scopes = QB_NEW(&order->arena, int32_t, room);
    if (order->arena.failed || !build_graph(p, &g))
        return QB_OUT_OF_MEMORY(error);

    for (int32_t step = 0; step < p->n && qb_better_order(order, strategy->rival); step++) {
        int32_t i = g.heap[0];
        bool hold = strategy->held && g.nodes[i].degree > strategy->max_width;
        i = order->variables[step] = hold ? busiest_neighbour(&g, &g.nodes[i]) : i;
        node *own = take(&g, i);
        if (hold) {
            strategy->held[i] = true;
            for (; own->listed; own->listed--) {
                g.nodes[own->neighbours[own->listed - 1]].degree--;
                rescore(&g, own->neighbours[own->listed - 1]);
            }
        }
        int32_t width = own->listed;
        order->width = QB_MAX(order->width, width);
        order->cost += ldexp(1, QB_MIN(width, QB_WIDEST_FOUND + 1)) + 64;
        if (width > QB_WIDEST_FOUND)
            break;
        int64_t start = order->starts[step];
        if (start + width > room) {
            int32_t *larger = QB_NEW(&order->arena, int32_t, room *= 2);
            if (!larger)
                return QB_OUT_OF_MEMORY(error);
            order->scopes = memcpy(larger, order->scopes, start * sizeof *larger);
        }
        order->starts[step + 1] = start + width;
        if (!join(&g, memcpy(order->scopes + start, own->neighbours, width * sizeof(int32_t)),
                  width))
            return QB_OUT_OF_MEMORY(error);
        if (step % 1024 == 1023 && qb_must_abandon(search))
            return QB_INTERRUPTED;
    }
    *work += g.work;
    return QB_OK;
}
