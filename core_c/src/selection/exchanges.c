/* The QUBO over exchanges of learners.
 *
 * A bit for each learner would have to fix its weight, yet an exchange seldom pays until the other
 * weights adapt. So each bit is a whole exchange, and the QUBO is the support's value, with every
 * weight refitted, expanded to second order in the bits. */
#include "selection/selection.h"

static int by_gain(const void *left, const void *right) {
    const qb_exchange *a = left, *b = right;
    if (a->gain != b->gain)
        return a->gain > b->gain ? -1 : 1;
    return a->entering != b->entering ? a->entering - b->entering : a->leaving - b->leaving;
}

/* For each outsider, the two best ways to bring it in. Returns how many there are in all. */
static int32_t list_exchanges(qb_selection *s, int32_t *members) {
    int32_t count = 0, size = 0;
    for (int32_t i = -1; i < s->n; i++)
        if (i < 0 || s->swept[i])
            members[size++] = i;
    for (int32_t j = 0; j < s->n; j++) {
        qb_exchange best[2] = {{-1, j, -INFINITY}, {-1, j, -INFINITY}};
        for (int32_t k = 0; k < size && !s->swept[j] && s->twins[j] >= 0; k++) {
            qb_exchange own = {members[k], j, qb_exchange_gain(s, members[k], j)};
            if (own.gain > best[0].gain)
                best[1] = best[0], best[0] = own;
            else if (own.gain > best[1].gain)
                best[1] = own;
        }
        for (int k = 0; k < 2; k++)
            if (isfinite(best[k].gain))
                s->exchanges[count++] = best[k];
    }
    qsort(s->exchanges, count, sizeof *s->exchanges, by_gain);
    return count;
}

/* Only one exchange of each member can be made, so none may fill the window. `uses` is zeroed. */
static int32_t fill_window(qb_selection *s, int32_t count, int32_t window, int32_t *uses) {
    int32_t size = 0, share = 2 + 2 * window / (s->size + 1);
    for (int32_t k = 0; k < count && size < window; k++)
        if (uses[s->exchanges[k].leaving + 1]++ < share)
            s->exchanges[size++] = s->exchanges[k];
    return size;
}

/* The fall in value from making two exchanges, by elimination on their part of the tableau. */
static double joint_gain(const qb_selection *s, qb_exchange a, qb_exchange b) {
    if (s->twins[a.entering] == s->twins[b.entering] ||
        (a.leaving == b.leaving && (a.leaving >= 0 || s->size + 2 > s->budget)))
        return -INFINITY;
    const int32_t learners[4] = {a.leaving, b.leaving, a.entering, b.entering};
    double gain = -s->penalties[a.entering] - s->penalties[b.entering];
    gain += (a.leaving < 0 ? 0 : s->penalties[a.leaving]) +
            (b.leaving < 0 ? 0 : s->penalties[b.leaving]);
    for (int o = 0; o < s->outputs; o++) {
        double part[4][5];
        _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++) {
            const double *row = qb_tableau_row(s, o, QB_MAX(learners[i], 0));
            _Pragma("GCC unroll 4") for (int j = i; j < 4; j++) part[i][j] =
                learners[i] < 0 || learners[j] < 0 ? i == j : row[learners[j]];
            part[i][4] = learners[i] < 0 ? 0 : row[s->n];
        }
        _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++) {
            double inverse = 1 / part[i][i];
            if (i < 2 || qb_sign_allows(s, learners[i], part[i][4]))
                gain += part[i][4] * part[i][4] * inverse / 2;
            _Pragma("GCC unroll 4") for (int j = i + 1; j < 4; j++)
                _Pragma("GCC unroll 4") for (int k = j; k < 5; k++) part[j][k] -=
                part[i][j] * inverse * part[i][k];
        }
    }
    return isfinite(gain) ? gain : -INFINITY;
}

/* Rounding errors could otherwise exchange equally good learners for ever. */
static double least_gain(const qb_selection *s) {
    double value = 0;
    for (int o = 0; o < s->outputs; o++)
        value -= qb_tableau_row(s, o, s->n)[s->n];
    return 1e-7 * fabs(value);
}

qb_status qb_selection_qubo(qb_selection *s, int32_t window, double *matrix, int32_t *size,
                            qb_error *error) {
    QB_REQUIRE(s && window >= 1, "the window must hold a bit");
    QB_SCRATCH(scratch);
    int64_t most = QB_MIN(window, 2 * s->n);
    int32_t *members = QB_NEW(&scratch, int32_t, s->n + 1),
            *uses = QB_ZEROS(&scratch, int32_t, s->n + 1);
    int32_t *kept = QB_NEW(&scratch, int32_t, most);
    double *joint = QB_NEW(&scratch, double, most *most);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    qb_exchange *exchanges = s->exchanges;
    int32_t count = fill_window(s, list_exchanges(s, members), window, uses), bits = 0;
    double best = 0;
    for (int32_t a = 0; a < count; a++) {
        best = fmax(best, joint[a * most + a] = exchanges[a].gain);
        for (int32_t b = 0; b < a; b++) {
            joint[a * most + b] = joint[b * most + a] = joint_gain(s, exchanges[a], exchanges[b]);
            best = fmax(best, joint[a * most + b]);
        }
    }
    /* An exchange gets a bit if it pays alone, or adds to the gain of another that then pays. */
    for (int32_t a = 0; a < count && best > least_gain(s); a++) {
        bool useful = exchanges[a].gain > 0;
        for (int32_t b = 0; b < count && !useful; b++)
            useful = joint[a * most + b] > fmax(exchanges[b].gain, 0);
        if (useful)
            kept[bits++] = a;
    }
    /* Two that clash get a coupling that outweighs either, and no coupling needs to be larger. */
    for (int64_t i = 0; i < bits; i++) {
        const double *row = joint + kept[i] * most;
        for (int64_t j = 0; j < bits; j++) {
            double coupling = row[kept[i]] + joint[kept[j] * (most + 1)] - row[kept[j]];
            matrix[i * bits + j] = j < i ? 0 : j == i ? -row[kept[i]] : fmin(coupling, 3 * best);
        }
        exchanges[i] = exchanges[kept[i]];
    }
    *size = s->num_exchanges = bits;
    return QB_OK;
}

static void make(qb_selection *s, qb_exchange exchange) {
    if (exchange.leaving >= 0)
        qb_toggle(s, exchange.leaving);
    qb_toggle(s, exchange.entering);
}

/* Three or more exchanges interact beyond the QUBO's terms, and a sampler may return anything. So
 * the chosen ones are made one or two at a time, each on its exact gain. */
qb_status qb_selection_apply(qb_selection *s, const int8_t *chosen, double *gain, qb_error *error) {
    QB_REQUIRE(s && gain, "a required pointer is NULL");
    qb_exchange *left = s->exchanges;
    int32_t count = 0;
    for (int32_t k = 0; k < s->num_exchanges; k++)
        if (chosen[k] > 0)
            left[count++] = left[k];
    s->num_exchanges = 0;
    *gain = 0;
    for (int32_t step = 0; step < count; step++) {
        int32_t first = -1, second = -1;
        double best = least_gain(s);
        for (int32_t a = 0; a < count; a++) {
            left[a].gain = qb_exchange_gain(s, left[a].leaving, left[a].entering);
            for (int32_t b = 0; b <= a && isfinite(left[a].gain); b++) {
                double own = b == a || !isfinite(left[b].gain) ? left[b].gain
                                                               : joint_gain(s, left[a], left[b]);
                if (own > best)
                    best = own, first = a, second = b;
            }
        }
        if (first < 0)
            break;
        make(s, left[first]);
        if (second != first)
            make(s, left[second]);
        *gain += best;
    }
    qb_settle(s);
    return QB_OK;
}
