/* Population annealing (Hukushima and Iba): as the replicas cool, the lower ones are copied over
 * the higher ones. Each word of reads stands for a group of 512 replicas, which is one task, and
 * gets the lowest of them. */
#include "kernels/annealing.h"
#include "kernels/multispin_states.h"

enum {
    SHORTEST_STAGE = 50, /* sweeps between resamplings, each of which costs a few */
    MOST_STAGES = 200,
    QUENCH_SWEEPS = 4
};

static const double COOLING = 0.97; /* of the sweeps */

typedef struct group {
    _Alignas(QB_ALIGN) multispin replicas; /* transposed between stages */
    qb_random random;
    int64_t num_sweeps;
} group;

typedef struct population {
    qb_search *search;
    schedule fitted;
    int32_t num_groups;
    group *groups;
    double *energies;   /* of every replica, after a stage */
    int32_t *copies;    /* scratch, for every replica */
    int64_t first, end; /* the sweeps of this stage */
    bool quench;
} population;

/* Long runs do best with a linear fall from warm to cool, and then a short one to frozen. */
static double temperature_at(const population *p, int64_t sweep) {
    const double *last = p->fitted.temperatures + p->fitted.count - 1;
    double warm = 1.15 * last[-2], cool = last[-1];
    double time = (double)sweep / (double)p->search->options->num_steps;
    return time < COOLING ? warm + (cool - warm) * time / COOLING
                          : cool + (*last - cool) * (time - COOLING) / (1 - COOLING);
}

static qb_status stage_task(void *context, int64_t index, int worker, qb_error *error) {
    (void)worker, (void)error;
    const population *p = context;
    group *own = &p->groups[index];
    /* Noise is drawn afresh, and the clock read, as often as that costs little. */
    double work = p->search->circuit->work;
    int64_t interval = 1 + QB_MIN((int64_t)(1e5 / work), p->search->options->num_steps / 50);
    transpose_spins(&own->replicas);
    for (int64_t sweep = p->first; sweep < p->end; sweep++, own->num_sweeps++) {
        if ((sweep - p->first) % interval == 0) {
            if (!p->quench && qb_should_stop(p->search))
                break;
            draw_noise(&own->replicas, p->quench ? 0 : temperature_at(p, sweep));
        }
        sweep_multispin(&own->replicas, &own->random);
    }
    measure_replicas(&own->replicas, p->energies + index * QB_REPLICAS);
    transpose_spins(&own->replicas);
    return QB_OK;
}

static qb_status run_stage(population *p, int64_t first, int64_t end, qb_error *error) {
    p->first = first, p->end = end;
    double work = (double)(end - first) * p->search->circuit->work * p->num_groups;
    int threads = qb_threads_for(p->search->options->num_threads, p->num_groups, work);
    return qb_parallel(threads, p->num_groups, stage_task, p, p->search->watch, error);
}

static void copy_replica(const population *p, int32_t from, int32_t to) {
    word *source = p->groups[from / QB_REPLICAS].replicas.spins;
    word *target = p->groups[to / QB_REPLICAS].replicas.spins;
    for (int32_t first = 0; first < p->search->circuit->n; first += BLOCK)
        *bits_of(target + first, to % QB_REPLICAS) = *bits_of(source + first, from % QB_REPLICAS);
}

/* Systematic resampling by the Boltzmann weights of a rise in beta. */
static void resample(const population *p, double rise, double position) {
    int32_t size = p->num_groups * QB_REPLICAS, *copies = p->copies;
    double *weights = p->energies, lowest = INFINITY, total = 0;
    for (int32_t r = 0; r < size; r++)
        lowest = QB_MIN(lowest, p->energies[r]);
    for (int32_t r = 0; r < size; r++)
        total += weights[r] = exp(-rise * (p->energies[r] - lowest));
    for (int32_t r = 0; r < size; r++) {
        position += size * weights[r] / total;
        position -= copies[r] = (int32_t)position;
    }
    for (int32_t source = 0, r = 0; r < size; r++) {
        while (source < size && copies[source] < 2)
            source++;
        if (!copies[r] && source < size)
            copy_replica(p, source, r), copies[source]--;
    }
}

static qb_status cool(population *p, qb_random *random, qb_error *error) {
    qb_search *search = p->search;
    int64_t num_sweeps = search->options->num_steps;
    int64_t num_stages = QB_MAX(1, QB_MIN(num_sweeps / SHORTEST_STAGE, MOST_STAGES));
    pace pace = start_pace(search, INFINITY, 0, num_stages, 1);
    for (int64_t stage = 0; stage < num_stages && !must_stop(&pace, search, &stage); stage++) {
        int64_t first = num_sweeps * stage / num_stages,
                end = num_sweeps * (stage + 1) / num_stages;
        QB_TRY(run_stage(p, first, end, error));
        double before = temperature_at(p, first), now = temperature_at(p, end);
        /* Resampling in the last fall would leave one state, and nothing to recombine. */
        if ((double)end < COOLING * (double)num_sweeps && now > 0)
            resample(p, 1 / now - 1 / before, qb_random_unit(random));
    }
    p->quench = true;
    return run_stage(p, 0, QUENCH_SWEEPS, error);
}

static bool start_group(qb_arena *arena, const qb_circuit *c, qb_random random, group *own) {
    int64_t padded = qb_round_up(c->n + 1, BLOCK);
    *own = (group){{c, QB_ZEROS(arena, word, padded), QB_NEW(arena, noise, c->num_levels + 1),
                    seed_generator(&random)},
                   .num_sweeps = 0};
    own->random = random;
    if (arena->failed)
        return false;
    for (int32_t i = 0; i < c->n; i++)
        for (int part = 0; part < PARTS; part++)
            own->replicas.spins[i].parts[part] = (vu32)uniform(&own->replicas.random, part);
    transpose_spins(&own->replicas);
    return true;
}

qb_status KERNEL(population_anneal)(qb_search *search, qb_error *error) {
    const qb_options *options = search->options;
    const qb_circuit *c = search->circuit;
    QB_SCRATCH(scratch);
    int32_t count = options->num_reads / QB_WORD;
    population p = {.search = search,
                    .num_groups = count,
                    .groups = QB_NEW(&scratch, group, count),
                    .energies = QB_NEW(&scratch, double, count *QB_REPLICAS),
                    .copies = QB_NEW(&scratch, int32_t, count *QB_REPLICAS)};
    landscape land;
    if (!KERNEL(landscape)(&scratch, search->problem, FINE_BITS, &land) ||
        !KERNEL(fit_schedule)(&land, options->num_steps, &p.fitted))
        return QB_OUT_OF_MEMORY(error);
    for (int32_t k = 0; k < count; k++)
        if (!start_group(&scratch, c, qb_stream(options->seed, 1 + k), &p.groups[k]))
            return QB_OUT_OF_MEMORY(error);
    qb_random random = qb_stream(options->seed, 0);
    QB_TRY(cool(&p, &random, error));
    for (int32_t k = 0; k < count; k++) {
        store_lowest(&p.groups[k].replicas, p.energies + k * QB_REPLICAS, QB_WORD,
                     qb_state_of(search, k * QB_WORD));
        qb_add_work(search, ((double)p.groups[k].num_sweeps + 10) * c->work);
    }
    qb_add_work(search, 30 * qb_size_of(search->problem));
    return qb_finish_reads(search, 0, options->num_reads, error);
}
