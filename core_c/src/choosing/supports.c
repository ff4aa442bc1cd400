/* Forward and backward selection on a quadratic model, by the sweep operator.
 *
 * Each output has the tableau [hessian, target; target', 0]. Once a set is swept, a member has its
 * weight in the last column and minus its inverse curvature on the diagonal. Any other learner has
 * its residual gradient and curvature there, as in a pivoted Cholesky factorisation. */
#include "choosing/choosing.h"

typedef struct tableau {
    const qb_quadratic *model;
    const qb_kernels *kernels;
    int n, stride, size; /* learners, doubles to a row, learners swept */
    int32_t *learners;
    bool *swept;
    double *cells;
} tableau;

static double *row_of(const tableau *t, int output, int i) {
    return t->cells + ((int64_t)output * (t->n + 1) + i) * t->stride;
}

static qb_status allocate(qb_arena *arena, const qb_quadratic *model, tableau *t, qb_error *error) {
    QB_REQUIRE(model && model->num_outputs >= 1 && model->n >= 0, "the model is empty");
    int64_t side = qb_round_up((int64_t)model->n + 1, QB_ALIGN / sizeof(double));
    *t = (tableau){.model = model,
                   .learners = QB_NEW(arena, int32_t, model->n),
                   .swept = QB_NEW(arena, bool, model->n),
                   .cells = QB_NEW(arena, double, model->num_outputs * side * side)};
    return arena->failed ? QB_OUT_OF_MEMORY(error) : qb_dispatch(&t->kernels, error);
}

/* Starts afresh on the flagged learners, or on all of them. */
static void fill(tableau *t, const uint8_t *flags) {
    const qb_quadratic *model = t->model;
    t->n = t->size = 0;
    for (int32_t i = 0; i < model->n; i++) {
        t->swept[i] = false;
        if (!flags || flags[i])
            t->learners[t->n++] = i;
    }
    t->stride = (int)qb_round_up(t->n + 1, QB_ALIGN / sizeof(double));
    memset(t->cells, 0, sizeof(double) * model->num_outputs * (t->n + 1) * t->stride);
    for (int o = 0; o < model->num_outputs; o++) {
        for (int i = 0; i < t->n; i++) {
            int64_t at = (int64_t)o * model->n + t->learners[i];
            double *row = row_of(t, o, i);
            for (int j = 0; j < t->n; j++)
                row[j] = model->hessians[at * model->n + t->learners[j]];
            row[t->n] = row_of(t, o, t->n)[i] = model->targets[at];
        }
    }
}

static void toggle(tableau *t, int i) {
    for (int o = 0; o < t->model->num_outputs; o++)
        t->kernels->sweep(row_of(t, o, 0), t->n + 1, t->stride, i);
    t->swept[i] = !t->swept[i];
    t->size += t->swept[i] ? 1 : -1;
}

static double gain_of(const tableau *t, double pull, double curvature) {
    return t->model->one_sided && pull < 0 ? 0 : pull * pull / (2 * fabs(curvature));
}

/* What adding a learner gains, or dropping a member costs. */
static double worth_of(const tableau *t, int i) {
    double worth = 0;
    for (int o = 0; o < t->model->num_outputs; o++)
        worth += gain_of(t, row_of(t, o, i)[t->n], row_of(t, o, i)[i]);
    return worth;
}

/* The gain from adding learner j once member i is gone. Writes j's weights if asked. */
static double worth_without(const tableau *t, int j, int i, double *weights) {
    double worth = 0;
    for (int o = 0; o < t->model->num_outputs; o++) {
        const double *row = row_of(t, o, j), *other = row_of(t, o, i);
        double ratio = i == j ? 0 : row[i] / other[i];
        double pull = row[t->n] - ratio * other[t->n], curvature = row[j] - ratio * row[i];
        worth += gain_of(t, pull, curvature);
        if (weights)
            weights[(int64_t)o * t->n + j] = pull / curvature;
    }
    return worth;
}

/* The outsider of most worth, or the member of least; -1 if there is none. */
static int extreme(const tableau *t, bool member, double *worth) {
    int found = -1;
    for (int i = 0; i < t->n; i++) {
        if (t->swept[i] != member)
            continue;
        double own = worth_of(t, i);
        if (found < 0 || (member ? own < *worth : own > *worth))
            found = i, *worth = own;
    }
    return found;
}

qb_status qb_extend_support(const qb_quadratic *model, int32_t num_members, int32_t budget,
                            double penalty, int32_t *rivals, double *worth, double *weights,
                            qb_error *error) {
    QB_SCRATCH(scratch);
    tableau t;
    QB_TRY(allocate(&scratch, model, &t, error));
    QB_REQUIRE(num_members >= 0 && num_members <= model->n, "there are more members than learners");
    fill(&t, NULL);
    for (int i = 0; i < num_members; i++)
        toggle(&t, i);
    double gain = 0;
    for (int i; t.size < budget && (i = extreme(&t, false, &gain)) >= 0 && gain > penalty;)
        toggle(&t, i);

    for (int i = 0; i < t.n; i++) {
        rivals[i] = t.swept[i] ? -1 : i;
        worth[i] = t.swept[i]        ? worth_of(&t, i)
                   : t.size < budget ? worth_of(&t, i) - penalty
                                     : -INFINITY;
        for (int o = 0; o < model->num_outputs; o++)
            weights[(int64_t)o * t.n + i] = row_of(&t, o, i)[t.n];
    }
    for (int j = 0; j < t.n; j++) {
        if (t.swept[j])
            continue;
        for (int i = 0; i < t.n; i++)
            if (t.swept[i] && (gain = worth_without(&t, j, i, NULL) - worth[i]) > worth[j])
                worth[j] = gain, rivals[j] = i;
        worth_without(&t, j, rivals[j], weights);
    }
    return QB_OK;
}

qb_status qb_refit_supports(const qb_quadratic *model, int32_t count, const uint8_t *supports,
                            int32_t budget, double penalty, double *weights, double *values,
                            qb_error *error) {
    QB_SCRATCH(scratch);
    tableau t;
    QB_TRY(allocate(&scratch, model, &t, error));
    for (int64_t k = 0; k < count; k++) {
        fill(&t, supports + k * model->n);
        for (int i = 0; i < t.n; i++)
            toggle(&t, i);
        double cost = 0;
        for (int i; (i = extreme(&t, true, &cost)) >= 0 && (t.size > budget || cost < penalty);)
            toggle(&t, i);
        values[k] = penalty * t.size;
        for (int o = 0; o < model->num_outputs; o++, weights += model->n) {
            memset(weights, 0, model->n * sizeof *weights);
            for (int i = 0; i < t.n; i++)
                weights[t.learners[i]] = t.swept[i] ? row_of(&t, o, i)[t.n] : 0;
            values[k] += row_of(&t, o, t.n)[t.n] / 2;
        }
    }
    return QB_OK;
}

qb_status qb_restrict(qb_arena *arena, const qb_quadratic *model, int32_t size,
                      const int32_t *picked, const uint8_t *refitted, qb_quadratic *part,
                      qb_error *error) {
    int64_t outputs = model->num_outputs;
    double *hessians = QB_NEW(arena, double, outputs * size * size);
    double *targets = QB_NEW(arena, double, outputs *size);
    QB_SCRATCH(scratch);
    uint8_t *flags = QB_ZEROS(&scratch, uint8_t, model->n);
    int32_t *places = QB_NEW(&scratch, int32_t, model->n);
    tableau t;
    scratch.failed |= arena->failed;
    QB_TRY(allocate(&scratch, model, &t, error));
    if (refitted)
        memcpy(flags, refitted, model->n);
    for (int32_t i = 0; i < size; i++)
        flags[picked[i]] = true;
    fill(&t, flags);
    for (int i = 0; i < t.n; i++) {
        places[t.learners[i]] = i;
        if (refitted && refitted[t.learners[i]])
            toggle(&t, i);
    }
    for (int64_t o = 0; o < outputs; o++) {
        for (int64_t i = 0; i < size; i++) {
            const double *row = row_of(&t, (int)o, places[picked[i]]);
            for (int64_t j = 0; j < size; j++)
                hessians[(o * size + i) * size + j] = row[places[picked[j]]];
            targets[o * size + i] = row[t.n];
        }
    }
    *part = (qb_quadratic){model->num_outputs, size, hessians, targets, model->one_sided};
    return QB_OK;
}
