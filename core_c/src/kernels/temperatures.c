/* Fits temperatures to a problem, from the costs of the flips out of one of its local minima. */
#include "kernels/annealing.h"

enum {
    BUCKETS = 4 * (FINE_BITS + 1), /* quarter octaves of cost */
    MOST_PILOT_SWEEPS = 16
};

typedef struct spectrum {
    int count;
    double total, costs[BUCKETS], weights[BUCKETS];
} spectrum;

/* The sizes of the non-zero flip costs, rising. */
static void measure(const chain *c, spectrum *s) {
    *s = (spectrum){0};
    for (int32_t i = 0; i < c->land->n; i++) {
        uint32_t cost = (uint32_t)abs(c->fields[i]);
        /* A cost that is only rounding counts as none. */
        if (cost <= 4 * c->land->noise * c->land->scale)
            continue;
        int zeros = __builtin_clz(cost), bucket = 4 * (31 - zeros) + (int)(cost << zeros >> 29 & 3);
        s->costs[bucket] += cost;
        s->weights[bucket]++;
        s->total++;
    }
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

bool KERNEL(temperatures)(const landscape *land, int64_t effort, int count, const double *shares,
                          double *temperatures) {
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
    KERNEL(chain_load)(&c, bits);
    spectrum s;
    measure(&c, &s);
    int sweeps = s.count ? (int)QB_MIN(effort / 16, MOST_PILOT_SWEEPS) : 0;
    double hot = sweeps ? 1 / beta_for(&s, 0.4, 0) : 0;
    for (int sweep = 0; sweep < sweeps; sweep++)
        KERNEL(chain_sweep)(&c, hot * (sweeps - sweep) / sweeps, false);
    KERNEL(chain_descend)(&c);
    measure(&c, &s);

    double beta = 0;
    for (int k = 0; k < count; k++)
        temperatures[k] = s.count ? 1 / (beta = beta_for(&s, shares[k], beta)) : 0;
    return true;
}
