/* Finds promising stumps in histograms of Newton pairs. */
#include "kernels/kernels.h"

enum {
    GROUP = 32, /* columns to a task */
    OWN_SLOTS = 3
};

/* A category joins a set only if its own gain, in nats, is more than chance would give. */
static const double CATEGORY_GAIN = 2.0;

typedef struct candidate {
    double gain;
    int32_t column;
    int first, last;              /* the codes that vote +1 are first to last, */
    uint64_t also[QB_CODES / 64]; /* and these */
} candidate;

typedef struct job {
    const qb_stump_search *search;
    const qb_kernels *kernels;
    int64_t num_bins;
    candidate *found; /* OWN_SLOTS for each column, then two for each member */
    qb_sums *below;   /* for each worker: (QB_CODES + 2) x outputs */
} job;

/* One column's sums: below_of(p, o)[code] covers the codes before `code`. */
typedef struct profile {
    const qb_stump_search *search;
    const qb_kernels *kernels;
    int32_t column, kind; /* the kind is its entry in the categories */
    int outputs, missing;
    const qb_sums *below;
    qb_sums *side;
} profile;

static const qb_sums *below_of(const profile *p, int64_t o) {
    return p->below + o * (QB_CODES + 1);
}

static qb_sums range(const profile *p, int o, int first, int end) {
    qb_sums a = below_of(p, o)[first], b = below_of(p, o)[end];
    return (qb_sums){b.g - a.g, b.h - a.h};
}

static qb_sums plus(qb_sums a, qb_sums b) {
    return (qb_sums){a.g + b.g, a.h + b.h};
}

static void include(candidate *c, int code) {
    c->also[code / 64] |= (uint64_t)1 << (code % 64);
}

/* The best threshold between codes first and end - 1. Searching only between the members' own
 * thresholds accounts for what they already explain. */
static candidate split_segment(const profile *p, int first, int end) {
    bool has_missing = false;
    for (int o = 0; o < p->outputs; o++)
        has_missing |= range(p, o, p->missing, p->missing + 1).h > 0;
    double best = 0;
    int best_code = 0, best_high = 0;
    for (int high = 0; high <= has_missing; high++) {
        double gains[QB_CODES];
        memset(gains + first, 0, (end - first) * sizeof *gains);
        for (int o = 0; o < p->outputs; o++) {
            qb_sums missing = range(p, o, p->missing, p->missing + 1);
            qb_sums all = plus(range(p, o, first, end), missing),
                    extra = high ? missing : (qb_sums){0};
            p->kernels->split_gains(below_of(p, o) + first + 1, end - first - 1,
                                    below_of(p, o)[end], extra, all, p->search->ridge, p->kind,
                                    gains + first + 1);
        }
        int code = first + p->kernels->first_largest(gains + first, end - first);
        if (gains[code] > best)
            best = gains[code], best_code = code, best_high = high;
    }
    return (candidate){best, p->column, best_code, p->missing - 1 + best_high, {0}};
}

static candidate single_code(const profile *p, int code) {
    candidate c = {0, p->column, code, code, {0}};
    for (int o = 0; o < p->outputs; o++)
        c.gain += qb_split_gain(range(p, o, code, code + 1), range(p, o, 0, p->missing + 1),
                                p->search->ridge);
    return c;
}

/* The best set among the categories that lean furthest one way, for one output. */
static candidate category_set(const profile *p, int output, int direction) {
    qb_sums all = range(p, output, 0, p->missing + 1);
    double leans[QB_CODES];
    int order[QB_CODES], count = 0;
    for (int code = 1; code <= p->missing; code++) {
        qb_sums own = range(p, output, code, code + 1);
        double lean = direction * own.g / (own.h + p->search->ridge + 1e-300);
        if (lean <= 0 || qb_split_gain(own, all, p->search->ridge) < CATEGORY_GAIN)
            continue;
        int k = count++;
        for (; k > 0 && leans[k - 1] < lean; k--)
            leans[k] = leans[k - 1], order[k] = order[k - 1];
        leans[k] = lean, order[k] = code;
    }
    candidate best = {.column = p->column}, set = {.column = p->column, .first = 1};
    memset(p->side, 0, p->outputs * sizeof *p->side);
    for (int k = 0; k < count; k++) {
        include(&set, order[k]);
        set.gain = -k * CATEGORY_GAIN;
        for (int o = 0; o < p->outputs; o++) {
            p->side[o] = plus(p->side[o], range(p, o, order[k], order[k] + 1));
            set.gain += qb_split_gain(p->side[o], range(p, o, 0, p->missing + 1), p->search->ridge);
        }
        if (set.gain > best.gain)
            best = set;
    }
    return best;
}

static void keep_better(candidate *best, candidate other) {
    if (other.gain > best->gain)
        *best = other;
}

/* The fall in loss if a member's vote on these codes turns from `vote` to its opposite. */
static double turn_gain(const profile *p, int32_t member, int first, int end, int vote) {
    double gain = 0;
    for (int o = 0; o < p->outputs; o++) {
        double change =
            -2 * vote * p->search->weights[(int64_t)o * p->search->members.count + member];
        qb_sums own = range(p, o, first, end);
        gain += change * (own.g - change * own.h / 2);
    }
    return gain;
}

/* A numeric stump's first code above the threshold. */
static int threshold_of(const profile *p, int32_t member) {
    const int8_t *table = p->search->members.tables + (int64_t)member * QB_CODES;
    int code = 0;
    while (code < p->missing && table[code] < 0)
        code++;
    return code;
}

static candidate adjust_member(const profile *p, int32_t member, bool categorical) {
    const int8_t *table = p->search->members.tables + (int64_t)member * QB_CODES;
    candidate c = {.column = p->column, .first = 1};
    if (!categorical) {
        int now = c.first = threshold_of(p, member);
        c.last = p->missing - 1;
        for (int code = 1; code < p->missing; code++) {
            double gain =
                turn_gain(p, member, QB_MIN(code, now), QB_MAX(code, now), code > now ? 1 : -1);
            if (gain > c.gain)
                c.gain = gain, c.first = code;
        }
    }
    for (int code = categorical ? 1 : p->missing; code <= p->missing; code++) {
        double gain = turn_gain(p, member, code, code + 1, table[code]);
        bool turn = gain > (categorical && table[code] < 0 ? CATEGORY_GAIN : 0);
        c.gain += turn ? gain : 0;
        if (turn != (table[code] > 0))
            include(&c, code);
    }
    return c;
}

static void search_column(const job *job, const profile *p) {
    const qb_stump_search *search = job->search;
    candidate *own = job->found + (int64_t)OWN_SLOTS * p->column;
    candidate *of_members = job->found + (int64_t)OWN_SLOTS * search->edges->num_columns;
    bool categorical = p->kind > 0;
    int32_t starts_here[QB_CODES + 1]; /* the member whose threshold opens a segment, or -1 */
    memset(starts_here, -1, (p->missing + 1) * sizeof *starts_here);
    for (int32_t i = 0; i < search->members.count; i++) {
        if (search->members.columns[i] != p->column)
            continue;
        of_members[search->members.count + i] = adjust_member(p, i, categorical);
        starts_here[threshold_of(p, i)] = i;
    }
    if (categorical) {
        for (int code = 1; code <= p->missing; code++)
            keep_better(&own[0], single_code(p, code));
        for (int o = 0; o < p->outputs; o++) {
            keep_better(&own[1], category_set(p, o, 1));
            keep_better(&own[2], category_set(p, o, -1));
        }
        return;
    }
    own[0] = single_code(p, p->missing);
    for (int first = 0, end = 1; first < p->missing; end++) {
        if (end < p->missing && starts_here[end] < 0)
            continue;
        *(first ? &of_members[starts_here[first]] : &own[1]) = split_segment(p, first, end);
        first = end;
    }
}

static qb_status group_task(void *context, int64_t group, int worker, qb_error *error) {
    (void)error;
    const job *job = context;
    const qb_stump_search *search = job->search;
    int outputs = search->num_outputs;
    qb_sums *below = job->below + (int64_t)worker * (QB_CODES + 2) * outputs;
    int32_t end = (int32_t)QB_MIN((group + 1) * GROUP, search->edges->num_columns);
    for (int32_t column = (int32_t)group * GROUP; column < end; column++) {
        profile p = {search,  job->kernels,
                     column,  search->categories ? search->categories[column] : 0,
                     outputs, qb_num_edges(search->edges, column) + 1,
                     below,   below + (QB_CODES + 1) * outputs};
        for (int o = 0; o < outputs; o++) {
            const qb_pair *bins = (const qb_pair *)search->histograms + o * job->num_bins +
                                  qb_first_bin(search->edges, column);
            qb_pair sum = {0};
            qb_sums *own = below + (int64_t)o * (QB_CODES + 1);
            own[0] = (qb_sums){0};
            for (int code = 0; code <= p.missing; code++) {
                sum += bins[code];
                own[code + 1] =
                    (qb_sums){search->unit * (double)sum[0], search->unit * (double)sum[1]};
            }
        }
        search_column(job, &p);
    }
    return QB_OK;
}

static void write_stump(const candidate *c, int32_t *column, int8_t *table) {
    *column = c->column;
    memset(table, -1, QB_CODES);
    memset(table + c->first, 1, QB_MAX(c->last + 1 - c->first, 0));
    for (int word = 0; word < QB_CODES / 64; word++)
        for (uint64_t codes = c->also[word]; codes; codes &= codes - 1)
            table[64 * word + __builtin_ctzll(codes)] = 1;
}

qb_status qb_propose_stumps(const qb_stump_search *search, int32_t count, int32_t num_threads,
                            int32_t *columns, int8_t *tables, int32_t *num_found, qb_error *error) {
    QB_REQUIRE(search && search->num_outputs >= 1 && count >= 0, "the search is empty");
    QB_TRY(qb_check_edges(search->edges, error));
    int32_t num_columns = search->edges->num_columns, num_members = search->members.count;
    QB_TRY(qb_check_learners(&search->members, num_columns, error));
    job job = {.search = search, .num_bins = qb_first_bin(search->edges, num_columns)};
    QB_TRY(qb_dispatch(&job.kernels, error));
    int64_t groups = qb_ceil_div(num_columns, GROUP);
    int threads = qb_threads_for(num_threads, groups, 4.0 * job.num_bins * search->num_outputs);
    int64_t num_new = (int64_t)OWN_SLOTS * num_columns + num_members;
    QB_SCRATCH(scratch);
    job.found = QB_ZEROS(&scratch, candidate, num_new + num_members);
    job.below = QB_NEW(&scratch, qb_sums, (int64_t)threads * (QB_CODES + 2) * search->num_outputs);
    const candidate **best = QB_NEW(&scratch, const candidate *, (int64_t)count + 1);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    QB_TRY(qb_parallel(threads, groups, group_task, &job, NULL, error));

    int32_t kept = 0, written = 0;
    for (const candidate *c = job.found; c < job.found + num_new; c++) {
        if (!(c->gain > 1e-9))
            continue;
        int32_t k = kept;
        for (; k > 0 && best[k - 1]->gain < c->gain; k--)
            best[k] = best[k - 1];
        best[k] = c;
        kept += kept < count;
    }
    for (int32_t k = 0; k < kept + num_members; k++) {
        const candidate *c = k < kept ? best[k] : &job.found[num_new + k - kept];
        if (c->gain > 1e-9) {
            write_stump(c, columns + written, tables + (int64_t)written * QB_CODES);
            written++;
        }
    }
    *num_found = written;
    return QB_OK;
}
