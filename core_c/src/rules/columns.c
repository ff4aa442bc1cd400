/* The best condition on one column of a histogram. */
#include "kernels/kernels.h"

static const qb_sums *below_of(const qb_profile *p, int64_t output) {
    return p->below + output * QB_SUMS_STRIDE;
}

static const uint8_t *fine_of(const qb_profile *p) {
    return p->search->grammar->fine + qb_first_bin(p->search->grammar->edges, p->column);
}

void qb_load_profile(qb_profile *p, int output, qb_blend blend, int64_t offset) {
    blend.first += offset;
    blend.second = blend.second ? blend.second + offset : NULL;
    p->kernels->accumulate(&blend, p->missing + 1, p->below + (int64_t)output * QB_SUMS_STRIDE);
}

qb_scored qb_best_threshold(const qb_profile *p, int first, int end) {
    const qb_grammar *grammar = p->search->grammar;
    int direction = grammar->directions[p->column];
    int high = qb_combine_signs(p->sign, direction), low = qb_combine_signs(p->sign, -direction);
    /* Against the histogram's own rows, the two sides gain the same. */
    if (!p->either_side && !p->sign)
        low = QB_CONFLICT;
    qb_split_search search = {p->below,
                              p->all,
                              p->search->num_outputs,
                              first,
                              end,
                              p->missing,
                              p->search->ridge,
                              grammar->fine_penalty,
                              p->first_codes ? NULL : fine_of(p),
                              {(int8_t)low, (int8_t)high}};
    qb_split split = p->kernels->best_split(&search);
    qb_scored best = {split.gain, {p->column, {0}}};
    if (split.gain > 0) {
        int missing = qb_missing_code(grammar, p->column);
        int code = p->first_codes ? p->first_codes[split.bin] : split.bin;
        qb_add_codes(&best.condition, split.high ? code : 0, split.high ? missing : code);
        qb_add_codes(&best.condition, missing, missing + split.missing);
    }
    return best;
}

static double gain_of(const qb_profile *p, qb_sums side, int output) {
    bool allowed = p->sign * qb_contrast(side, p->all[output]) >= 0;
    return allowed ? qb_split_gain(side, p->all[output], p->search->ridge) : 0;
}

qb_scored qb_only_missing(const qb_profile *p) {
    qb_scored own = {0, {p->column, {0}}};
    for (int o = 0; o < p->search->num_outputs; o++) {
        qb_sums side = qb_between(below_of(p, o), p->missing, p->missing + 1);
        own.gain += side.h > 0 ? gain_of(p, side, o) : 0;
    }
    qb_flip_code(&own.condition, qb_missing_code(p->search->grammar, p->column));
    return own;
}

/* Lists the occupied bins by the step that each wants for one output. Returns how many. */
static int order_bins(const qb_profile *p, int output, int *order) {
    double steps[QB_CODES];
    qb_sums all = p->all[output];
    int count = 0;
    for (int bin = 0; bin <= p->missing; bin++) {
        qb_sums own = qb_between(below_of(p, output), bin, bin + 1);
        if (!(own.h > 0) && !own.g)
            continue;
        double step = qb_contrast(own, all) / (4 * own.h + p->search->ridge + 1e-300);
        int k = count++;
        for (; k > 0 && steps[k - 1] < step; k--)
            steps[k] = steps[k - 1], order[k] = order[k - 1];
        steps[k] = step, order[k] = bin;
    }
    return count;
}

/* The best set is a run from one end of the order, for a convex loss and one output. */
qb_scored qb_best_set(const qb_profile *p, int output) {
    const qb_grammar *grammar = p->search->grammar;
    const int32_t *sizes = grammar->group_sizes + qb_first_bin(grammar->edges, p->column);
    int order[QB_CODES], count = order_bins(p, output, order), first = 0, end = 0;
    qb_scored best = {0, {p->column, {0}}};
    for (int from_end = 0; from_end < 2; from_end++) {
        double gains[QB_CODES], named = 0;
        for (int o = 0; o < p->search->num_outputs; o++) {
            qb_sums side = {0};
            for (int k = 0; k < count - 1; k++) {
                int bin = order[from_end ? count - 1 - k : k];
                qb_sums own = qb_between(below_of(p, o), bin, bin + 1);
                side = (qb_sums){side.g + own.g, side.h + own.h};
                gains[k] = (o ? gains[k] : 0) + gain_of(p, side, o);
            }
        }
        for (int k = 0; k < count - 1; k++) {
            named += sizes[order[from_end ? count - 1 - k : k]];
            if (gains[k] <= best.gain)
                continue;
            double gain = gains[k] - qb_set_penalty(grammar, p->column, named);
            if (gain > best.gain)
                best.gain = gain, first = from_end ? count - 1 - k : 0, end = first + k + 1;
        }
    }
    for (int k = first; k < end; k++)
        qb_flip_code(&best.condition, order[k]);
    return best;
}

typedef struct member {
    const qb_profile *profile;
    const double *weights;
    int64_t stride;
} member;

static double turn_gain(const member *m, int first, int end, int vote) {
    double gain = 0;
    for (int o = 0; o < m->profile->search->num_outputs; o++)
        gain += qb_turn_gain(qb_between(below_of(m->profile, o), first, end),
                             m->weights[o * m->stride], vote);
    return gain;
}

static qb_scored move_threshold(const member *m, qb_condition condition) {
    const qb_grammar *grammar = m->profile->search->grammar;
    const uint8_t *fine = fine_of(m->profile);
    int missing = m->profile->missing, now = qb_threshold_code(grammar, &condition);
    bool low = qb_has_code(&condition, 0);
    double best = 0;
    int first = now, last = now;
    for (int code = 1; code < missing && now < missing; code++) {
        double gain =
            turn_gain(m, QB_MIN(code, now), QB_MAX(code, now), (code < now) == low ? 1 : -1);
        gain += grammar->fine_penalty * (fine[now] - fine[code]);
        if (gain > best)
            best = gain, first = last = code;
        last += gain == best && best > 0 && code == last + 1;
    }
    int code = (first + last) / 2;
    for (int k = QB_MIN(code, now); k < QB_MAX(code, now); k++)
        qb_flip_code(&condition, k);
    return (qb_scored){best, condition};
}

qb_scored qb_adjust(const qb_profile *p, qb_condition condition, const double *weights,
                    int64_t stride) {
    const qb_grammar *grammar = p->search->grammar;
    const int32_t *sizes = grammar->group_sizes + qb_first_bin(grammar->edges, p->column);
    member m = {p, weights, stride};
    bool categorical = grammar->categories[p->column];
    qb_scored best = categorical ? (qb_scored){0, condition} : move_threshold(&m, condition);
    double named = 0;
    for (int code = 0; categorical && code <= p->missing; code++)
        named += qb_has_code(&condition, code) * (double)sizes[code];
    double penalty = qb_set_penalty(grammar, p->column, named);
    for (int code = categorical ? 0 : p->missing; code <= p->missing; code++) {
        int vote = qb_has_code(&condition, code) ? 1 : -1;
        double gain = turn_gain(&m, code, code + 1, vote);
        if (gain < -10 * grammar->nat * sizes[code])
            continue;
        double after = named - vote * (double)sizes[code] * categorical;
        double rise = qb_set_penalty(grammar, p->column, after) - penalty;
        if (gain - rise > 0 && qb_has_code(&grammar->seen[p->column], code)) {
            qb_flip_code(&best.condition, code);
            best.gain += gain - rise, penalty += rise, named = after;
        }
    }
    return best;
}
