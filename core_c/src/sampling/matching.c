/* Edmonds's blossom algorithm for a perfect matching of least weight.
 *
 * One alternating tree grows at a time, and duals are linear in a clock, so a search touches only
 * the part of a sparse graph that it reaches. Nodes are the vertices and then the blossoms. Edge e
 * has the arcs 2e and 2e + 1, and arc a leaves the vertex ends[a] for ends[a ^ 1]. */
#include "qboost_sampling.h"
#include "runtime/parallel.h"
#include "sampling/events.h"

/* A label is also the rate at which a dual grows. */
enum {
    INNER = -1,
    FREE = 0,
    OUTER = 1,
    NONE = -1
};

typedef struct node {
    /* The dual is intercept + label * now. A vertex's includes those of the blossoms around it. */
    int64_t intercept, visit;
    int8_t label;
    bool touched;
    int32_t mate, up; /* arcs to its partner and, from an inner node, to its parent in the tree */
    int32_t sibling, link; /* the next node round its blossom, and the arc to that */
    int32_t child;         /* of a blossom; of an unused one, the next that is unused */
    int32_t first, last, size, following; /* its vertices are a run of a linked list */
    /* A blossom takes over the group of its largest child, so that few vertices change group. */
    int32_t own_group, group, outermost;
} node;

typedef struct matching {
    int32_t n, num_edges, unused, num_touched;
    const int32_t *ends;
    int32_t *starts, *arcs, *touched;
    int64_t *weights, now, counter;
    node *nodes;
    qb_events events; /* an edge becomes tight; or, past the edges, a blossom's dual reaches 0 */
} matching;

static int32_t outermost(const matching *m, int32_t vertex) {
    return m->nodes[m->nodes[vertex].group].outermost;
}

static int32_t tail(const matching *m, int32_t arc) {
    return outermost(m, m->ends[arc]);
}

static int32_t head(const matching *m, int32_t arc) {
    return tail(m, arc ^ 1);
}

/* When the edge becomes tight, or NONE if it never does. The division is exact, because weights are
 * even and so the duals in one tree have one parity. */
static int64_t tight_at(const matching *m, int32_t arc) {
    const node *u = &m->nodes[m->ends[arc]], *v = &m->nodes[m->ends[arc ^ 1]];
    int rate = u->label + v->label;
    if (rate <= 0 || u->group == v->group)
        return NONE;
    return (m->weights[arc / 2] - u->intercept - v->intercept) / rate;
}

/* Ties go to an edge that ends the search, and otherwise breadth first. */
static void schedule_edges(matching *m, int32_t vertex) {
    for (int32_t k = m->starts[vertex]; k < m->starts[vertex + 1]; k++) {
        int32_t arc = m->arcs[k];
        int64_t time = tight_at(m, arc);
        if (time == NONE)
            continue;
        const node *other = &m->nodes[head(m, arc)];
        bool ends_search = other->label == FREE && other->mate == NONE;
        qb_put_event(&m->events, (qb_event){time, ends_search ? 0 : ++m->counter, arc / 2});
    }
}

static void set_rate(matching *m, int32_t x, int label) {
    node *own = &m->nodes[x];
    own->intercept += (own->label - label) * m->now;
    own->label = (int8_t)label;
    if (!own->touched)
        m->touched[m->num_touched++] = x;
    own->touched = true;
}

static void relabel(matching *m, int32_t x, int label) {
    const node *own = &m->nodes[x];
    int before = m->nodes[own->first].label;
    for (int32_t k = 0, v = own->first; before != label && k < own->size; k++) {
        set_rate(m, v, label);
        if (label > before)
            schedule_edges(m, v);
        v = m->nodes[v].following;
    }
    set_rate(m, x, label);
    if (x >= m->n && label == INNER)
        qb_put_event(&m->events, (qb_event){own->intercept, ++m->counter, m->num_edges + x - m->n});
}

static void regroup(matching *m, int32_t x, int32_t group) {
    int32_t v = m->nodes[x].first;
    if (m->nodes[v].group != group)
        for (int32_t k = 0; k < m->nodes[x].size; k++, v = m->nodes[v].following)
            m->nodes[v].group = group;
}

static int32_t arc_to_parent(const matching *m, int32_t x) {
    return m->nodes[x].label == INNER ? m->nodes[x].up : m->nodes[x].mate;
}

/* The two climb by turns, so the work is in proportion to the cycle and not to the depth. */
static int32_t common_ancestor(matching *m, int32_t x, int32_t y) {
    for (int64_t visit = ++m->counter;;) {
        int32_t next = NONE;
        if (x != NONE) {
            if (m->nodes[x].visit == visit)
                return x;
            m->nodes[x].visit = visit;
            if (m->nodes[x].mate != NONE)
                next = head(m, m->nodes[head(m, m->nodes[x].mate)].up);
        }
        x = y, y = next;
    }
}

static void link_siblings(matching *m, int32_t arc) {
    m->nodes[tail(m, arc)].sibling = head(m, arc);
    m->nodes[tail(m, arc)].link = arc;
}

/* The arc closes an odd cycle in the tree, which becomes one outer node. */
static void shrink(matching *m, int32_t arc) {
    node *nodes = m->nodes;
    int32_t base = common_ancestor(m, tail(m, arc), head(m, arc));
    link_siblings(m, arc);
    for (int32_t x = head(m, arc); x != base; x = head(m, arc_to_parent(m, x)))
        link_siblings(m, arc_to_parent(m, x));
    for (int32_t x = tail(m, arc); x != base; x = head(m, arc_to_parent(m, x)))
        link_siblings(m, arc_to_parent(m, x) ^ 1);

    int32_t id = m->unused, largest = base;
    node *blossom = &nodes[id];
    m->unused = blossom->child;
    blossom->child = base, blossom->mate = nodes[base].mate;
    blossom->first = nodes[base].first, blossom->last = nodes[base].last;
    blossom->size = nodes[base].size;
    for (int32_t x = nodes[base].sibling; x != base; x = nodes[x].sibling) {
        nodes[blossom->last].following = nodes[x].first;
        blossom->last = nodes[x].last;
        blossom->size += nodes[x].size;
        largest = nodes[x].size > nodes[largest].size ? x : largest;
    }
    blossom->own_group = nodes[largest].own_group;
    nodes[blossom->own_group].outermost = id;
    set_rate(m, id, OUTER);
    int32_t x = base;
    do {
        regroup(m, x, blossom->own_group);
        relabel(m, x, OUTER);
        if (x >= m->n)
            set_rate(m, x, FREE);
    } while ((x = nodes[x].sibling) != base);
}

static void match(matching *m, int32_t arc) {
    m->nodes[tail(m, arc)].mate = arc;
    m->nodes[head(m, arc)].mate = arc ^ 1;
}

/* Frees a blossom's children. Only now are they matched, round the base, which is returned. */
static int32_t dissolve(matching *m, int32_t id) {
    node *nodes = m->nodes, *blossom = &nodes[id];
    int32_t x = blossom->child;
    do {
        regroup(m, x, nodes[x].own_group);
        nodes[nodes[x].own_group].outermost = x;
    } while ((x = nodes[x].sibling) != blossom->child);
    int32_t base = tail(m, blossom->mate);
    nodes[base].mate = blossom->mate;
    for (x = nodes[base].sibling; x != base; x = nodes[nodes[x].sibling].sibling)
        match(m, nodes[x].link);
    blossom->intercept = 0, blossom->label = FREE;
    blossom->child = m->unused, m->unused = id;
    return base;
}

/* Of an inner blossom, the even path from the tree's entry to the base stays in the tree. */
static void expand(matching *m, int32_t id) {
    node *nodes = m->nodes;
    int32_t base = dissolve(m, id), entry = tail(m, nodes[id].up);
    bool forward = nodes[entry].mate == nodes[entry].link;
    int32_t start = forward ? entry : base, end = forward ? base : entry;
    for (int32_t x = start, outer; x != end; x = nodes[outer].sibling) {
        outer = nodes[x].sibling;
        int32_t arc = forward ? nodes[outer].link ^ 1 : nodes[x].link;
        nodes[tail(m, arc)].up = arc;
        relabel(m, x, INNER);
        relabel(m, outer, OUTER);
    }
    nodes[entry].up = nodes[id].up;
    relabel(m, end, INNER);
    for (int32_t x = nodes[end].sibling; x != start; x = nodes[x].sibling)
        relabel(m, x, FREE);
}

/* Swaps matched and unmatched edges from this arc, which leaves the tree, up to the root. */
static void augment(matching *m, int32_t arc) {
    for (int32_t old = 0; old != NONE;) {
        old = m->nodes[tail(m, arc)].mate;
        match(m, arc);
        if (old != NONE)
            arc = m->nodes[head(m, old)].up ^ 1;
    }
}

/* Matches the root, unless its tree passes `most` nodes first. False if it can never be matched.
 * An event that has since gone out of date is passed over. */
static bool search(matching *m, int32_t root, int64_t most) {
    relabel(m, root, OUTER);
    while (m->events.count) {
        if (m->num_touched > most)
            return true;
        qb_event event = qb_next_event(&m->events);
        if (event.id >= m->num_edges) {
            int32_t id = event.id - m->num_edges + m->n;
            if (m->nodes[id].label == INNER) {
                m->now = event.time;
                expand(m, id);
            }
            continue;
        }
        int32_t arc = 2 * event.id + (m->nodes[m->ends[2 * event.id]].label != OUTER);
        if (tight_at(m, arc) != event.time)
            continue;
        m->now = event.time;
        node *reached = &m->nodes[head(m, arc)];
        if (reached->label == OUTER) {
            shrink(m, arc);
        } else if (reached->mate == NONE) {
            augment(m, arc);
            return true;
        } else {
            reached->up = arc ^ 1;
            relabel(m, head(m, arc), INNER);
            relabel(m, head(m, reached->mate), OUTER);
        }
    }
    return false;
}

static void end_search(matching *m) {
    for (; m->num_touched; m->num_touched--) {
        int32_t x = m->touched[m->num_touched - 1];
        set_rate(m, x, FREE);
        m->nodes[x].touched = false;
    }
    qb_clear_events(&m->events);
    m->now = 0;
}

/* Starts from zero duals, and a greedy matching of the edges that those make tight. */
static void start(matching *m, const double *weights, double total, int32_t num_nodes) {
    for (int32_t x = 0; x < num_nodes; x++)
        m->nodes[x] = (node){.mate = NONE,
                             .child = x + 1,
                             .first = x,
                             .last = x,
                             .size = 1,
                             .own_group = x,
                             .group = x,
                             .outermost = x};
    for (int32_t arc = 0; arc < 2 * m->num_edges; arc++)
        m->starts[m->ends[arc]]++;
    for (int32_t v = 0; v < m->n; v++)
        m->starts[v + 1] += m->starts[v];
    for (int32_t arc = 0; arc < 2 * m->num_edges; arc++)
        m->arcs[--m->starts[m->ends[arc]]] = arc;
    int exponent;
    frexp(total, &exponent);
    for (int32_t e = 0; e < m->num_edges; e++) {
        m->weights[e] = 2 * llround(ldexp(weights[e], 57 - exponent));
        int32_t u = m->ends[2 * e], v = m->ends[2 * e + 1];
        if (!m->weights[e] && u != v && m->nodes[u].mate == NONE && m->nodes[v].mate == NONE)
            match(m, 2 * e);
    }
}

qb_status qb_perfect_matching(int32_t num_vertices, int32_t num_edges, const int32_t *ends,
                              const double *weights, const qb_options *options, uint8_t *matched,
                              qb_error *error) {
    QB_REQUIRE(options && ((ends && weights && matched) || !num_edges),
               "a required pointer is NULL");
    QB_REQUIRE((uint32_t)num_vertices < 1 << 29 && (uint32_t)num_edges < 1 << 29,
               "a graph to match must have under 2^29 vertices and edges");
    double total = 0;
    for (int32_t arc = 0; arc < 2 * num_edges; arc++) {
        QB_REQUIRE(ends[arc] >= 0 && ends[arc] < num_vertices, "edge %d leaves the graph", arc / 2);
        total += arc % 2 ? weights[arc / 2] : 0;
        QB_REQUIRE(weights[arc / 2] >= 0 && total < INFINITY,
                   "weights must have a finite sum, and none may be negative");
    }
    /* Each blossom has three children or more. */
    int32_t num_nodes = num_vertices + num_vertices / 2;
    QB_SCRATCH(scratch);
    matching m = {.n = num_vertices, .num_edges = num_edges, .unused = num_vertices, .ends = ends};
    m.starts = QB_ZEROS(&scratch, int32_t, num_vertices + 1);
    m.arcs = QB_NEW(&scratch, int32_t, 2 * num_edges);
    m.touched = QB_NEW(&scratch, int32_t, num_nodes);
    m.weights = QB_NEW(&scratch, int64_t, num_edges);
    m.nodes = QB_NEW(&scratch, node, num_nodes);
    m.events = qb_new_events(&scratch, num_edges + num_vertices / 2);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    start(&m, weights, total, num_nodes);

    qb_watch watch;
    qb_watch_start(&watch, options);
    /* Long searches wait until the short ones are done, and keep the duals that they have gained.
     * Taken in turn, each would cross the tight edges that all the earlier ones had left. */
    for (int64_t most = 16, waiting = 1; waiting; most *= 2) {
        waiting = 0;
        for (int32_t v = 0; v < num_vertices; v++) {
            int32_t root = outermost(&m, v);
            if (m.nodes[root].mate != NONE || m.nodes[root].first != v)
                continue;
            QB_REQUIRE(search(&m, root, most), "the graph has no perfect matching");
            end_search(&m);
            waiting += m.nodes[outermost(&m, v)].mate == NONE;
            if (qb_interrupted(&watch, qb_now()))
                return QB_FAIL(error, QB_INTERRUPTED, "interrupted");
        }
    }
    for (int32_t v = 0; v < num_vertices; v++)
        while (outermost(&m, v) != v)
            dissolve(&m, outermost(&m, v));
    for (int32_t e = 0; e < num_edges; e++)
        matched[e] = m.nodes[ends[2 * e]].mate == 2 * e;
    return QB_OK;
}
