/* Quantum annealing by path-integral Monte Carlo, with a Trotter slice in each 32-bit lane. */
#include "kernels/annealing.h"
#include "kernels/worldlines.h"

/* The fitted schedule is the linear H(t) = t H - (1 - t) field sum(X) at one low temperature. Its
 * unit is the temperature that would accept this share of thermal flips. Beta grows with the number
 * of slices, which keeps a slice's thickness at what anneals best. */
static const double SHARE = 0.15, FIELD = 0.65, THICKNESS = 4;

enum {
    MOST_PENDING = FIELD_LANES >= 16 ? 4 : 2, /* as many as the registers hold */
    SLICES_TO_SEARCH = 8,
    MOST_CHOSEN_SLICES = 256
};

typedef struct path_plan {
    qb_search *search;
    landscape land;
    int slices, reads_a_task;
    int64_t num_sweeps;
    double beta, field, sweep_time;
    bool measures; /* the schedule ends at a field, so a read is one slice as it stands */
} path_plan;

typedef struct paths {
    const path_plan *plan;
    rings rings;
    int count;       /* reads */
    int vectors;     /* to a variable */
    uint32_t *spins; /* n x words */
    vfield *fields;  /* n x vectors */
    generator random;
} paths;

INLINE vfield fields_of(uint32_t bits) {
    return widen(lanes_of(bits), 0);
}

INLINE vfield change_of(uint32_t flips, uint32_t spins, int v) {
    return fields_of((flips & spins) >> (v * FIELD_LANES)) -
           fields_of((flips & ~spins) >> (v * FIELD_LANES));
}

/* Moves that a dense problem's fields do not show yet. Stores bound its sweeps, so several moves
 * share one pass. An empty place has no changes. */
typedef struct pending {
    int count;
    const field_t *values[MOST_PENDING];
    vfield changes[MOST_PENDING][WORD_VECTORS];
} pending;

INLINE vfield pending_change(const pending *moves, int32_t i, int v) {
    vfield sum = {0};
    UNROLLED for (int m = 0; m < MOST_PENDING; m++) sum +=
        moves->changes[m][v] * moves->values[m][i];
    return sum;
}

INLINE void settle(pending *moves, int32_t n, int width, vfield *fields) {
    const pending own = *moves;
    for (int32_t i = 0; i < n; i++) {
        vfield sums[WORD_VECTORS];
        UNROLLED for (int v = 0; v < width; v++) sums[v] = pending_change(&own, i, v);
        UNROLLED for (int v = 0; v < width; v++) fields[i * width + v] += sums[v];
    }
    memset(moves->changes, 0, sizeof moves->changes);
    moves->count = 0;
}

INLINE void move_slices(const landscape *land, int vectors, vfield *fields, int32_t i, int first,
                        int count, uint32_t flips, uint32_t spins) {
    vfield changes[WORD_VECTORS] = {0};
    UNROLLED for (int v = 0; v < count; v++) changes[v] = change_of(flips, spins, v);
    qb_row row = qb_row_of(land->problem, i);
    const field_t *values = values_of(land, i);
    bool dense = qb_is_dense(land->problem);
    for (int32_t k = 0; k < row.count; k++) {
        vfield *other = fields + (int64_t)(dense ? k : row.neighbours[k]) * vectors + first;
        vfield value = splat_field(values[k]);
        UNROLLED for (int v = 0; v < count; v++) other[v] += changes[v] * value;
    }
}

/* `words` and `width`, the vectors to a word, are constants in the usual cases. */
INLINE void sweep_with(paths *p, int words, int width, bool defer, double beta, double field) {
    const landscape land = p->plan->land;
    rings rings = p->rings;
    rings.words = words;
    generator random = p->random;
    float factor = bound_factor(land.scale * p->plan->slices / fabs(beta));
    vfield cut = splat_field((int32_t)(tanh(field / p->plan->slices) * 65536 + 0.5) - 1);
    int vectors = words * width;
    pending moves = {0};
    for (int m = 0; m < MOST_PENDING; m++)
        moves.values[m] = land.values;
    for (int32_t i = 0; i < land.n; i++) {
        uint32_t *spins = p->spins + (int64_t)i * words;
        const vfield *fields = p->fields + (int64_t)i * vectors;
        uint32_t pins[words], bonds[words], stays[words];
        for (int w = 0; w < words; w++) {
            pins[w] = bonds[w] = stays[w] = 0;
            UNROLLED for (int part = 0; part < PARTS; part++) {
                vu16 u = uniform(&random, part), up = exponential(u), draw = uniform(&random, part);
                UNROLLED for (int k = 0; k < 2 * PIECES; k++) {
                    int half = k / PIECES, piece = k % PIECES,
                        v = (half * PARTS + part) * PIECES + piece;
                    if (v >= width)
                        break;
                    vfield signs = fields_of(spins[w] >> (v * FIELD_LANES));
                    vfield own = fields[w * width + v];
                    if (defer)
                        own += pending_change(&moves, i, v);
                    vfield costs = (own ^ signs) - signs;
                    pins[w] |=
                        greater_fields(costs, scaled(widen(half_of(up, half), piece), factor))
                        << (v * FIELD_LANES);
                    bonds[w] |= greater_fields(widen(half_of(draw, half), piece), cut)
                                << (v * FIELD_LANES);
                    stays[w] |= greater_fields(splat_field(1), widen(half_of(u, half), piece) & 7)
                                << (v * FIELD_LANES);
                }
            }
        }
        /* A frozen variable is the usual case. */
        if (words == 1 && !(~pins[0] & rings.used))
            continue;
        free_clusters(rings, spins, bonds, stays, pins);
        for (int w = 0; w < words; w++) {
            if (!pins[w])
                continue;
            if (defer) {
                UNROLLED for (int v = 0; v < width; v++) moves.changes[moves.count][v] =
                    change_of(pins[w], spins[w], v);
                moves.values[moves.count++] = values_of(&land, i);
            } else {
                move_slices(&land, vectors, p->fields, i, w * width, width, pins[w], spins[w]);
            }
            spins[w] ^= pins[w];
        }
        if (moves.count == MOST_PENDING)
            settle(&moves, land.n, width, p->fields);
    }
    if (moves.count)
        settle(&moves, land.n, width, p->fields);
    p->random = random;
}

static void sweep(paths *p, int64_t number) {
    const path_plan *plan = p->plan;
    const qb_options *options = plan->search->options;
    int64_t step = number / options->sweeps_per_step;
    double time = ((double)number + 0.5) / (double)plan->num_sweeps;
    double beta = options->betas ? options->betas[step] : plan->beta * time;
    double field = options->fields ? options->fields[step] : plan->beta * plan->field * (1 - time);
    if (p->vectors == WORD_VECTORS / 2)
        sweep_with(p, 1, WORD_VECTORS / 2, false, beta, field);
    else if (p->vectors == WORD_VECTORS && qb_is_dense(plan->land.problem))
        sweep_with(p, 1, WORD_VECTORS, true, beta, field);
    else if (p->vectors == WORD_VECTORS)
        sweep_with(p, 1, WORD_VECTORS, false, beta, field);
    else
        sweep_with(p, p->rings.words, WORD_VECTORS, false, beta, field);
}

/* Every slice of a read starts at the read's first state. */
static void load(paths *p, const int8_t *bits) {
    const landscape *land = &p->plan->land;
    int words = p->rings.words, width = p->vectors / words;
    uint32_t ring = words > 1 ? UINT32_MAX : UINT32_MAX >> (QB_WORD - p->plan->slices);
    for (int64_t k = 0; k < (int64_t)land->n * p->vectors; k++)
        p->fields[k] = splat_field(land->linear[k / p->vectors]);
    for (int32_t i = 0; i < land->n; i++) {
        uint32_t spins = 0;
        for (int64_t read = 0; read < p->count; read++)
            spins |= bits[read * land->n + i] ? ring << (read * p->plan->slices) : 0;
        for (int w = 0; w < words; w++) {
            p->spins[(int64_t)i * words + w] = spins;
            move_slices(land, p->vectors, p->fields, i, w * width, width, spins, 0);
        }
    }
}

/* Each read gives its slice of lowest energy, or its first if it is a measurement. */
static void store(const paths *p, int8_t *bits) {
    const path_plan *plan = p->plan;
    int64_t n = plan->land.n, words = p->rings.words;
    int64_t energies[QB_MAX_SLICES];
    int lanes = p->count * plan->slices;
    memset(energies, 0, lanes * sizeof *energies);
    for (int64_t i = 0; i < n && !plan->measures; i++)
        for (int lane = 0; lane < lanes; lane++)
            energies[lane] +=
                (p->spins[i * words + lane / QB_WORD] >> (lane % QB_WORD) & 1) *
                ((int64_t)p->fields[i * p->vectors + lane / FIELD_LANES][lane % FIELD_LANES] +
                 plan->land.linear[i]);
    for (int read = 0; read < p->count; read++) {
        int best = read * plan->slices;
        for (int lane = best; lane < (read + 1) * plan->slices; lane++)
            best = energies[lane] < energies[best] ? lane : best;
        for (int64_t i = 0; i < n; i++)
            bits[read * n + i] = p->spins[i * words + best / QB_WORD] >> (best % QB_WORD) & 1;
    }
}

static qb_status paths_task(void *context, int64_t task, int worker, qb_error *error) {
    (void)worker;
    const path_plan *plan = context;
    qb_search *search = plan->search;
    if (task && qb_should_stop(search))
        return QB_OK;
    int64_t first = task * plan->reads_a_task, n = plan->land.n;
    int count = (int)QB_MIN(plan->reads_a_task, search->options->num_reads - first);
    paths p = {.plan = plan, .rings = rings_of(plan->slices, count), .count = count};
    p.vectors =
        count * plan->slices <= QB_WORD / 2 ? WORD_VECTORS / 2 : p.rings.words * WORD_VECTORS;
    QB_SCRATCH(scratch);
    p.spins = QB_NEW(&scratch, uint32_t, n *p.rings.words);
    p.fields = qb_take(&scratch, n * p.vectors, sizeof(vfield));
    chain c;
    if (!allocate_chain(&scratch, &plan->land, &c))
        return QB_OUT_OF_MEMORY(error);
    int8_t *bits = qb_state_of(search, first);
    qb_random random = {0};
    for (int k = count - 1; k >= 0; k--)
        random = qb_begin_read(search, first + k, bits + k * n);
    p.random = seed_generator(&random);
    load(&p, bits);

    pace pace = start_pace(search, plan->sweep_time, 0, plan->num_sweeps, 1);
    ending end = COMPLETE;
    for (int64_t number = 0; number < plan->num_sweeps && end == COMPLETE; number++) {
        sweep(&p, number);
        if (target_is_due(&pace, number) &&
            (store(&p, bits), qb_at_target(search, first, count, search->options->target_energy)))
            end = AT_TARGET;
        else if (must_stop(&pace, search, &number))
            end = CUT_SHORT;
    }
    store(&p, bits);
    for (int k = 0; k < count && !search->options->betas && plan->num_sweeps; k++) {
        SIZED(chain_load)(&c, bits + k * n);
        SIZED(chain_descend)(&c);
        SIZED(chain_store)(&c, bits + k * n);
    }
    return end == CUT_SHORT && task ? QB_OK : qb_finish_reads(search, first, count, error);
}

/* A measurement needs slices thin against both terms of the Hamiltonian. */
static int slices_to_measure(const path_plan *plan) {
    const qb_options *options = plan->search->options;
    double largest = 0;
    for (int32_t i = 0; i < plan->land.n; i++) {
        qb_row row = qb_row_of(plan->land.problem, i);
        double squares = plan->land.problem->linear[i] * plan->land.problem->linear[i];
        for (int32_t k = 0; k < row.count; k++)
            squares += row.values[k] * row.values[k];
        largest = fmax(largest, sqrt(squares));
    }
    int64_t last = options->num_steps - 1;
    double action = fmax(options->fields[last], options->betas[last] * largest);
    return QB_WORD * (int)ceil(fmin(8 * action, MOST_CHOSEN_SLICES) / QB_WORD);
}

qb_status SIZED(path_integral)(qb_search *search, qb_error *error) {
    const qb_options *options = search->options;
    const qb_problem *problem = search->problem;
    path_plan plan = {.search = search,
                      .num_sweeps = options->num_steps * options->sweeps_per_step};
    QB_SCRATCH(scratch);
    if (!SIZED(landscape)(&scratch, problem, FINE_BITS, &plan.land))
        return QB_OUT_OF_MEMORY(error);
    if (plan.land.needs_wide)
        return qb_release(&scratch), KERNEL(path_integral_wide)(search, error);
    plan.measures =
        options->fields && options->num_steps && options->fields[options->num_steps - 1] > 0;
    plan.slices = options->num_slices ? options->num_slices
                  : plan.measures     ? slices_to_measure(&plan)
                                      : SLICES_TO_SEARCH;
    if (!options->fields) {
        double unit;
        if (!SIZED(fit_temperature)(&plan.land, plan.num_sweeps, SHARE, &unit))
            return QB_OUT_OF_MEMORY(error);
        plan.beta = options->beta >= 0 ? options->beta : unit ? THICKNESS * plan.slices / unit : 1;
        if (options->betas && options->num_steps)
            plan.beta = fmin(options->betas[options->num_steps - 1], 1e300);
        plan.field = options->transverse_field >= 0 ? options->transverse_field : FIELD * unit;
        search->outcome->transverse_field = plan.field;
    }
    if (!options->betas)
        search->outcome->beta_range[0] = search->outcome->beta_range[1] = plan.beta;
    search->outcome->num_slices = plan.slices;
    plan.reads_a_task = QB_MAX(1, QB_WORD / plan.slices);
    plan.sweep_time =
        50 + problem->n * (12 + qb_mean_degree(problem) / 2) * qb_ceil_div(plan.slices, QB_WORD);
    int64_t tasks = qb_ceil_div(options->num_reads, plan.reads_a_task);
    double work = (double)tasks * ((double)plan.num_sweeps + 10) * plan.sweep_time;
    return qb_parallel(qb_threads_for(options->num_threads, tasks, work), tasks, paths_task, &plan,
                       search->watch, error);
}
