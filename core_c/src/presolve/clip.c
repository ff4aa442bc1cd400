/* A coefficient that decides a matter outright can be cut down without changing the decision. */
#include "presolve/presolve.h"

/* Still decisive at any temperature that tells the other terms apart, and small enough to leave
 * them half the digits of a double. */
static const double MARGIN = 0x1p24;

/* A coupling above all that setting a bit can gain forbids setting both of its bits. */
static bool clip_couplings(qb_arena *arena, qb_problem *p) {
    double gain = 0, largest = 0;
    int64_t count = 0;
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(p, i);
        double own = fabs(p->linear[i]);
        for (int32_t k = 0; k < row.count; k++) {
            own -= QB_MIN(row.values[k], 0);
            largest = QB_MAX(largest, row.values[k]);
        }
        gain = QB_MAX(gain, own);
        count += row.count;
    }
    if (!gain || largest <= MARGIN * gain)
        return true;
    double *values = QB_NEW(arena, double, count);
    for (int64_t k = 0; values && k < count; k++)
        values[k] = QB_MIN(p->values[k], MARGIN * gain);
    return (p->values = values);
}

/* A bias above all of a variable's couplings fixes it. The offset takes what was cut. */
static bool clip_biases(qb_arena *arena, qb_problem *p) {
    double limit = 0, *linear = QB_NEW(arena, double, p->n);
    for (int32_t i = 0; i < p->n; i++)
        limit = fmax(limit, MARGIN * qb_row_size(qb_row_of(p, i)));
    for (int32_t i = 0; linear && i < p->n; i++) {
        double bias = p->linear[i], excess = limit ? fmax(fabs(bias) - limit, 0) : 0;
        linear[i] = excess ? copysign(limit, bias) : bias;
        p->offset -= p->vartype == QB_SPIN || bias < 0 ? excess : 0;
    }
    return (p->linear = linear);
}

const qb_problem *qb_clip(qb_arena *arena, const qb_problem *problem) {
    qb_problem *p = QB_NEW(arena, qb_problem, 1);
    if (!p)
        return NULL;
    *p = *problem;
    return (p->vartype == QB_SPIN || clip_couplings(arena, p)) && clip_biases(arena, p) ? p : NULL;
}
