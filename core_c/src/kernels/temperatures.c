/* Fits temperatures to a problem, from the costs of the flips out of one of its local minima. */
#include "kernels/annealing.h"

enum {
    BUCKETS = 4 * (FINE_BITS + 1), /* quarter octaves of cost */
    MOST_PILOT_SWEEPS = 16,
    STIFF = 24, /* times the warm temperature; no common cost in a spin glass is that high */
    OCTAVES = MOST_KNOTS - 4,
    FREEZING_OCTAVES = 3 /* a variable freezes between its cost and an eighth of that */
};

typedef struct spectrum {
    int count;
    double minority; /* the share of the variables that have the rarer value */
    double total, costs[BUCKETS], weights[BUCKETS];
} spectrum;

/* The sizes of the non-zero flip costs, rising. */
static void measure(const chain *c, spectrum *s) {
    *s = (spectrum){0};
    int32_t set = 0;
    for (int32_t i = 0; i < c->land->n; i++) {
        set += c->signs[i] & 1;
        uint64_t cost = (uint64_t)llabs(c->fields[i]);
        /* A cost that is only rounding counts as none. */
        if ((double)cost <= 4 * c->land->noise * c->land->scale)
            continue;
        int zeros = __builtin_clzll(cost),
            bucket = 4 * (63 - zeros) + (int)(cost << zeros >> 61 & 3);
        s->costs[bucket] += (double)cost;
        s->weights[bucket]++;
        s->total++;
    }
    s->minority = (double)QB_MIN(set, c->land->n - set) / c->land->n;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        if (!s->weights[bucket])
            continue;
        s->costs[s->count] = s->costs[bucket] / s->weights[bucket] / c->land->scale;
        s->weights[s->count++] = s->weights[bucket];
    }
}

/* The log of the acceptance is convex in beta, so Newton's method climbs to the root from below. */
static double beta_for(const spectrum *s, double share, double beta) {
    for (int iteration = 0; iteration < 100; iteration++) {
        double sum = 0, slope = 0;
        for (int k = 0; k < s->count && beta * (s->costs[k] - s->costs[0]) < 30; k++) {
            double term = s->weights[k] * exp(-beta * s->costs[k]);
            sum += term;
            slope += term * s->costs[k];
        }
        double excess = log(sum / (s->total * share));
        if (excess < 0.05)
            break;
        beta += excess * sum / slope;
    }
    return beta;
}

/* Measures a local minimum that a short anneal finds. `effort` is the number of sweeps planned. */
static bool run_pilot(const landscape *land, int64_t effort, spectrum *s) {
    QB_SCRATCH(scratch);
    chain c;
    int8_t *bits = QB_NEW(&scratch, int8_t, land->n);
    if (!allocate_chain(&scratch, land, &c))
        return false;
    /* A fixed seed makes the schedule a property of the problem. */
    qb_random random = {0};
    for (int32_t i = 0; i < land->n; i++)
        bits[i] = qb_random_bits(&random) & 1;
    c.random = seed_generator(&random);
    SIZED(chain_load)(&c, bits);
    measure(&c, s);
    int sweeps = s->count ? (int)QB_MIN(effort / 16, MOST_PILOT_SWEEPS) : 0;
    double hot = sweeps ? 1 / beta_for(s, 0.4, 0) : 0;
    for (int sweep = 0; sweep < sweeps; sweep++)
        SIZED(chain_sweep)(&c, hot * (sweeps - sweep) / sweeps, false);
    SIZED(chain_descend)(&c);
    measure(&c, s);
    return true;
}

bool SIZED(fit_temperature)(const landscape *land, int64_t effort, double share, double *fitted) {
    spectrum s;
    if (!run_pilot(land, effort, &s))
        return false;
    *fitted = s.count ? 1 / beta_for(&s, share, 0) : 0;
    return true;
}

static void add_knot(schedule *fitted, double time, double temperature) {
    fitted->times[fitted->count] = time;
    fitted->temperatures[fitted->count++] = temperature;
}

/* Stiff variables, such as the high bits of an integer, freeze far above the `warm` temperature of
 * the rest. Each octave gets time in proportion to those that freeze in it, so a gap between scales
 * gets none. Returns the share of the time that this takes. */
static double melt_stiff_variables(const spectrum *s, double warm, schedule *fitted) {
    double weights[OCTAVES] = {0}, stiff = 0;
    for (int k = 0; k < s->count; k++) {
        if (s->costs[k] < STIFF * warm)
            continue;
        int top = QB_MIN(ilogb(s->costs[k] / warm), OCTAVES);
        for (int octave = top - FREEZING_OCTAVES; octave < top; octave++)
            weights[octave] += s->weights[k] / FREEZING_OCTAVES;
        stiff += s->weights[k];
    }
    double share = 0.8 * pow(stiff / s->total, 0.75), time = 0;
    for (int octave = OCTAVES - 1; octave >= 0; octave--) {
        if (weights[octave] || fitted->count)
            add_knot(fitted, time, ldexp(warm, octave + 1));
        time += weights[octave] ? share * weights[octave] / stiff : 0;
    }
    return time;
}

bool SIZED(fit_schedule)(const landscape *land, int64_t num_sweeps, schedule *fitted) {
    spectrum s;
    if (!run_pilot(land, num_sweeps, &s))
        return false;
    /* Where few bits are set, as under one-hot constraints, a given share of flips is more
     * disorder.
     */
    double sparsity = fmin(1, fmax(4 * s.minority, 0.05)), temperatures[4], beta = 0;
    const double shares[4] = {0.4, 0.12, 0.004 * sparsity, fmin(1e-5, 0.2 / land->n)};
    for (int k = 0; k < 4; k++)
        temperatures[k] = s.count ? 1 / (beta = beta_for(&s, shares[k], beta)) : 0;
    fitted->count = 0;
    double start = s.count ? melt_stiff_variables(&s, temperatures[1], fitted) : 0;
    /* A short hot start melts strongly coupled variables, and a short cold end settles weak ones.
     */
    const double times[4] = {0, 0.01, 0.92, 1};
    for (int k = 0; k < 4; k++)
        add_knot(fitted, start + (1 - start) * times[k], temperatures[k]);
    fitted->penalised = start > 0.1 || sparsity < 1;
    if (start) {
        double *hot = &fitted->temperatures[fitted->count - 4];
        *hot = fmin(*hot, 2 * temperatures[1]);
    }
    return true;
}
