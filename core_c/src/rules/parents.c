/* Finds rules near a parent: with a condition added, reversed, replaced, moved or dropped. */
#include "kernels/kernels.h"

enum {
    KEPT = 3 /* columns from one search of a histogram */
};

typedef struct parent {
    qb_profile *profile;
    qb_finds *finds;
    const qb_condition *rule;
    int width, size;
    double penalty;
    const qb_pair *whole, *own; /* the histograms of the sample, and of the parent's rows */
    int64_t stride;
    const double *weights; /* one for each output, parents.count apart */
    bool is_member;
} parent;

/* The rows that one search picks a further condition for. */
typedef struct scope {
    qb_candidate base;
    const qb_pair *first, *second;
    bool in_place; /* as if the parent, whose rows are the first, were gone from the model */
    bool in_model; /* whether the model can already move these rows as a whole */
} scope;

static double weight_of(const parent *m, int64_t output) {
    return m->weights[output * m->profile->search->parents.count];
}

/* All the rows of a histogram, from the bins of any one column. */
static qb_sums total_of(const parent *m, const qb_pair *histogram, int64_t output) {
    const qb_rule_search *search = m->profile->search;
    const int32_t *ends = search->coarse->starts;
    while (!*ends)
        ends++;
    qb_pair sum = {0};
    for (int bin = 0; bin < *ends; bin++)
        sum += histogram[output * m->stride + bin];
    return (qb_sums){search->unit * (double)sum[0], search->unit * (double)sum[1]};
}

static void set_contrast(const parent *m, const scope *s) {
    qb_profile *p = m->profile;
    for (int o = 0; o < p->search->num_outputs; o++) {
        p->all[o] = total_of(m, s->in_model ? s->first : m->whole, o);
        if (s->in_place)
            p->all[o].g += 2 * weight_of(m, o) * total_of(m, m->own, o).h;
    }
    p->either_side = !s->in_model;
}

/* The output whose bins differ most, to order categories by. */
static int leading_output(const qb_profile *p) {
    int leader = 0;
    double most = 0;
    for (int o = 0; o < p->search->num_outputs && p->search->num_outputs > 1; o++) {
        double gain = 0;
        for (int bin = 0; bin <= p->missing; bin++)
            gain += qb_split_gain(qb_between(p->below + o * QB_SUMS_STRIDE, bin, bin + 1),
                                  p->all[o], p->search->ridge);
        if (gain > most)
            most = gain, leader = o;
    }
    return leader;
}

static qb_scored best_on_column(const parent *m, const scope *s, int32_t column) {
    qb_profile *p = m->profile;
    const qb_rule_search *search = p->search;
    int32_t start = search->coarse->starts[column];
    p->column = column;
    p->missing = search->coarse->starts[column + 1] - start - 1;
    p->first_codes = search->coarse->first_codes + start;
    for (int o = 0; o < search->num_outputs; o++) {
        qb_blend blend = {s->first, s->second, s->in_place ? 2 * weight_of(m, o) : 0, search->unit};
        qb_load_profile(p, o, blend, o * m->stride + start);
    }
    if (search->grammar->categories[column])
        return qb_best_set(p, leading_output(p));
    qb_scored best = qb_best_threshold(p, 0, p->missing);
    if (!qb_has_code(&search->grammar->seen[column], qb_missing_code(search->grammar, column)))
        return best;
    qb_scored missing = qb_only_missing(p);
    return missing.gain > best.gain ? missing : best;
}

static void offer(const parent *m, qb_shortlist *list, qb_candidate candidate, double gain) {
    const qb_grammar *grammar = m->profile->search->grammar;
    candidate.gain = gain;
    if (candidate.rule->column >= 0 &&
        qb_rule_sign(grammar, candidate.rule, m->width) != QB_CONFLICT &&
        memcmp(candidate.rule, m->rule, m->width * sizeof *m->rule))
        qb_consider(list, &candidate);
}

static void offer_joined(const parent *m, qb_shortlist *list, qb_candidate base,
                         qb_condition condition, double gain) {
    if (qb_admits(list, gain) &&
        qb_conjoin(m->profile->search->grammar, base.rule, m->width, condition))
        offer(m, list, base, gain);
}

/* Offers the base with each of its best further conditions. `handicap` is what they must gain. */
static void extend(const parent *m, const scope *s, double handicap) {
    qb_profile *p = m->profile;
    const qb_grammar *grammar = p->search->grammar;
    const qb_coarse_bins *coarse = p->search->coarse;
    if ((p->sign = qb_rule_sign(grammar, s->base.rule, m->width)) == QB_CONFLICT)
        return;
    set_contrast(m, s);
    qb_scored best[KEPT + 1] = {0};
    for (int32_t column = 0; column < coarse->num_columns; column++) {
        if (coarse->starts[column] == coarse->starts[column + 1])
            continue;
        qb_scored found = best_on_column(m, s, column);
        int k = KEPT;
        for (; k > 0 && best[k - 1].gain < found.gain; k--)
            best[k] = best[k - 1];
        best[k] = found;
    }
    handicap += qb_rule_penalty(grammar, s->base.rule, m->width) + grammar->condition_penalty;
    qb_shortlist *list = s->in_place ? &m->finds->alterations : &m->finds->extensions;
    for (int k = 0; k < KEPT && best[k].gain > 1e-12; k++) {
        offer_joined(m, list, s->base, best[k].condition, best[k].gain - handicap);
        /* Beside the base, either side will do. In its place, only one will. */
        if (s->in_model)
            offer_joined(m, list, s->base, qb_opposite(grammar, best[k].condition),
                         best[k].gain - handicap);
    }
}

/* What the parent itself gains, on the terms that a rule in its place is scored on. */
static double own_gain(const parent *m) {
    double gain = -m->penalty;
    for (int o = 0; o < m->profile->search->num_outputs; o++) {
        qb_sums own = total_of(m, m->own, o), all = total_of(m, m->whole, o);
        double lift = 2 * weight_of(m, o) * own.h;
        gain += qb_split_gain((qb_sums){own.g + lift, own.h}, (qb_sums){all.g + lift, all.h},
                              m->profile->search->ridge);
    }
    return gain;
}

static void move_or_drop(const parent *m, int slot, const qb_pair *sibling) {
    qb_profile *p = m->profile;
    const qb_rule_search *search = p->search;
    qb_candidate rest = qb_copy_rule(m->rule, m->width, slot);
    double gain = m->penalty - qb_rule_penalty(search->grammar, rest.rule, m->width);
    p->column = m->rule[slot].column;
    p->missing = qb_missing_code(search->grammar, p->column);
    for (int o = 0; o < search->num_outputs; o++) {
        gain += qb_turn_gain(total_of(m, sibling, o), weight_of(m, o), -1);
        qb_blend blend = {sibling + qb_coarse_size(search->coarse), NULL, 0, search->unit};
        qb_load_profile(p, o, blend, o * m->stride);
    }
    /* The weights will be refitted, so dropping seldom costs as much as it seems to. */
    offer(m, &m->finds->alterations, rest, gain < 0 ? gain / 4 : gain);
    qb_scored moved = qb_adjust(p, m->rule[slot], m->weights, search->parents.count);
    if (moved.gain > 1e-12)
        offer_joined(m, &m->finds->alterations, rest, moved.condition, moved.gain);
}

void qb_search_parent(qb_profile *p, int32_t index, int64_t offset, int64_t stride,
                      qb_finds *finds) {
    const qb_rule_search *search = p->search;
    const qb_grammar *grammar = search->grammar;
    const qb_condition *rule = qb_rule_at(&search->parents, index);
    const qb_pair *whole = (const qb_pair *)search->parent_histograms;
    int width = search->parents.width, size = qb_rule_size(rule, width);
    parent m = {p,      finds,
                rule,   width,
                size,   qb_rule_penalty(grammar, rule, width),
                whole,  whole + offset,
                stride, search->parent_weights + index,
                false};
    for (int o = 0; o < search->num_outputs; o++)
        m.is_member |= weight_of(&m, o) != 0;

    if (size < width)
        extend(&m, &(scope){qb_copy_rule(rule, width, -1), m.own, .in_model = m.is_member}, 0);
    for (int slot = 0; slot < size; slot++) {
        const qb_pair *sibling = m.own + qb_sibling_offset(search->coarse, slot);
        qb_candidate rest = qb_copy_rule(rule, width, slot), reversed = rest;
        qb_conjoin(grammar, reversed.rule, width, qb_opposite(grammar, rule[slot]));
        if (size < width)
            extend(&m, &(scope){reversed, sibling, .in_model = size == 1 && m.is_member}, 0);
        if (!m.is_member)
            continue;
        extend(&m, &(scope){rest, m.own, sibling, .in_place = true}, own_gain(&m));
        if (size > 1)
            move_or_drop(&m, slot, sibling);
    }
}
