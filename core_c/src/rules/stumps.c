/* Finds rules of one condition, in the histograms of all the rows. */
#include "kernels/kernels.h"

static void offer(qb_shortlist *list, qb_scored found) {
    if (!(found.gain > 1e-12) || !qb_admits(list, found.gain))
        return;
    qb_candidate candidate = qb_copy_rule(&found.condition, 1, -1);
    candidate.gain = found.gain;
    qb_consider(list, &candidate);
}

/* Contrasts the bins from `first` to `end`, and the missing values. */
static void set_contrast(qb_profile *p, int first, int end) {
    for (int64_t o = 0; o < p->search->num_outputs; o++) {
        const qb_sums *below = p->below + o * QB_SUMS_STRIDE;
        qb_sums own = qb_between(below, first, end);
        qb_sums missing = qb_between(below, p->missing, p->missing + 1);
        p->all[o] = (qb_sums){own.g + missing.g, own.h + missing.h};
    }
}

void qb_search_column(qb_profile *p, qb_finds *finds) {
    const qb_rule_search *search = p->search;
    const qb_edges *edges = search->grammar->edges;
    p->missing = qb_missing_code(search->grammar, p->column);
    p->first_codes = NULL, p->either_side = false, p->sign = 0;
    qb_blend blend = {(const qb_pair *)search->histograms, NULL, 0, search->unit};
    for (int o = 0; o < search->num_outputs; o++)
        qb_load_profile(p, o, blend,
                        o * qb_first_bin(edges, edges->num_columns) +
                            qb_first_bin(edges, p->column));

    qb_condition turns = {0}; /* the codes at which a member's vote changes */
    for (int32_t i = 0; i < search->members.count; i++) {
        const qb_condition *rule = qb_rule_at(&search->members, i);
        if (rule->column != p->column || qb_rule_size(rule, search->members.width) > 1)
            continue;
        offer(&finds->alterations, qb_adjust(p, *rule, search->weights + i, search->members.count));
        for (uint32_t word = 0, carry = 0; word < QB_CODES / 32; carry = rule->codes[word++] >> 31)
            turns.codes[word] |= rule->codes[word] ^ (rule->codes[word] << 1 | carry);
    }
    set_contrast(p, 0, p->missing);
    if (search->grammar->categories[p->column]) {
        for (int o = 0; o < search->num_outputs; o++)
            offer(&finds->stumps, qb_best_set(p, o));
        return;
    }
    offer(&finds->stumps, qb_only_missing(p));
    /* Searching between the members' own thresholds accounts for what they already explain. */
    for (int first = 0, end = 1; first < p->missing; end++) {
        if (end < p->missing && !qb_has_code(&turns, end))
            continue;
        set_contrast(p, first, end);
        offer(&finds->stumps, qb_best_threshold(p, first, end));
        first = end;
    }
}
