/* Constructors: they check the coefficients and bring them to the stored form. */
#include "problems/problem.h"

/* Leaves room to add up any number of coefficients. */
static const double LARGEST = 1e290;

static bool usable(double value) {
    return fabs(value) <= LARGEST;
}

static qb_status refuse(double value, int64_t i, int64_t j, qb_error *error) {
    if (i == j)
        return QB_FAIL(error, QB_INVALID, "the bias of variable %lld is %g; it must be finite",
                       (long long)i, value);
    return QB_FAIL(error, QB_INVALID, "the coupling (%lld, %lld) is %g; it must be finite",
                   (long long)i, (long long)j, value);
}

static bool prefers_dense(int64_t n, int64_t num_couplings) {
    return 8 * num_couplings >= n * n;
}

/* Allocates a problem with zero biases and no couplings yet, all from `arena`. */
static qb_status begin(qb_arena *arena, qb_vartype vartype, int32_t n, double offset,
                       qb_problem **problem, qb_error *error) {
    QB_REQUIRE(vartype == QB_BINARY || vartype == QB_SPIN, "unknown vartype %d", (int)vartype);
    QB_REQUIRE(n >= 0, "the number of variables is negative");
    QB_REQUIRE(usable(offset), "the offset is %g; it must be finite", offset);
    if (n > QB_MAX_VARIABLES)
        return QB_FAIL(error, QB_TOO_LARGE, "%d variables are past the limit of %d", n,
                       QB_MAX_VARIABLES);
    *problem = QB_NEW(arena, qb_problem, 1);
    double *linear = QB_ZEROS(arena, double, n);
    if (arena->failed)
        return QB_OUT_OF_MEMORY(error);
    **problem = (qb_problem){.vartype = vartype, .n = n, .offset = offset, .linear = linear};
    return QB_OK;
}

static bool take_dense(qb_arena *arena, qb_problem *p) {
    p->starts = NULL;
    p->neighbours = QB_NEW(arena, int32_t, p->n);
    p->values = QB_ZEROS(arena, double, (int64_t)p->n * p->n);
    for (int32_t i = 0; !arena->failed && i < p->n; i++)
        p->neighbours[i] = i;
    return !arena->failed;
}

static bool take_sparse(qb_arena *arena, qb_problem *p, int64_t num_couplings) {
    p->starts = QB_ZEROS(arena, int64_t, (int64_t)p->n + 1);
    p->neighbours = QB_NEW(arena, int32_t, 2 * num_couplings);
    p->values = QB_NEW(arena, double, 2 * num_couplings);
    return !arena->failed;
}

/* Hands the problem its memory, after moving the couplings if the other storage suits them. */
static qb_status finish(qb_arena *arena, qb_problem *p, qb_problem **problem, qb_error *error) {
    bool dense = prefers_dense(p->n, p->num_couplings);
    if (dense != qb_is_dense(p)) {
        qb_problem old = *p;
        if (!(dense ? take_dense(arena, p) : take_sparse(arena, p, p->num_couplings)))
            return QB_OUT_OF_MEMORY(error);
        int64_t used = 0;
        for (int32_t i = 0; i < p->n; i++) {
            qb_row row = qb_row_of(&old, i);
            for (int32_t k = 0; k < row.count; k++) {
                if (dense) {
                    p->values[(int64_t)i * p->n + row.neighbours[k]] = row.values[k];
                } else if (row.values[k] != 0) {
                    p->neighbours[used] = row.neighbours[k];
                    p->values[used++] = row.values[k];
                }
            }
            if (!dense)
                p->starts[i + 1] = used;
        }
    }
    p->arena = *arena;
    *arena = (qb_arena){0};
    *problem = p;
    return QB_OK;
}

static void count_dense(qb_problem *p) {
    int64_t count = 0;
    for (int64_t k = 0; k < (int64_t)p->n * p->n; k++)
        count += p->values[k] != 0;
    p->num_couplings = count / 2;
}

qb_status qb_problem_from_dense(qb_vartype vartype, int32_t n, const double *matrix, double offset,
                                qb_problem **problem, qb_error *error) {
    QB_REQUIRE(problem && (matrix || !n), "a required pointer is NULL");
    QB_SCRATCH(arena);
    qb_problem *p;
    QB_TRY(begin(&arena, vartype, n, offset, &p, error));
    if (!take_dense(&arena, p))
        return QB_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < n; i++) {
        p->linear[i] = matrix[i * n + i];
        if (!usable(p->linear[i]))
            return refuse(p->linear[i], i, i, error);
        for (int64_t j = i + 1; j < n; j++) {
            double value = matrix[i * n + j] + matrix[j * n + i];
            if (!usable(value))
                return refuse(value, i, j, error);
            p->values[i * n + j] = p->values[j * n + i] = value;
            p->num_couplings += value != 0;
        }
    }
    return finish(&arena, p, problem, error);
}

/* Two counting sorts put each row in order in linear time: the second transposes the first. */
static bool sort_terms(qb_arena *arena, qb_problem *p, int64_t num_terms, const int32_t *rows,
                       const int32_t *columns, const double *values) {
    QB_SCRATCH(scratch);
    qb_problem unsorted = *p;
    int64_t *next = QB_NEW(&scratch, int64_t, p->n);
    if (!take_sparse(&scratch, &unsorted, num_terms) || !take_sparse(arena, p, num_terms))
        return false;
    for (int64_t k = 0; k < num_terms; k++) {
        p->starts[rows[k] + 1] += rows[k] != columns[k];
        p->starts[columns[k] + 1] += rows[k] != columns[k];
    }
    for (int32_t i = 0; i < p->n; i++)
        p->starts[i + 1] += p->starts[i];

    memcpy(next, p->starts, p->n * sizeof *next);
    for (int64_t k = 0; k < num_terms; k++) {
        if (rows[k] == columns[k])
            continue;
        int64_t forward = next[rows[k]]++, backward = next[columns[k]]++;
        unsorted.neighbours[forward] = columns[k];
        unsorted.neighbours[backward] = rows[k];
        unsorted.values[forward] = unsorted.values[backward] = values[k];
    }
    memcpy(next, p->starts, p->n * sizeof *next);
    for (int32_t i = 0; i < p->n; i++) {
        for (int64_t k = p->starts[i]; k < p->starts[i + 1]; k++) {
            int64_t place = next[unsorted.neighbours[k]]++;
            p->neighbours[place] = i;
            p->values[place] = unsorted.values[k];
        }
    }
    return true;
}

/* Adds up repeated pairs and drops zeros. */
static void merge_terms(qb_problem *p) {
    int64_t used = 0, k = 0;
    for (int32_t i = 0; i < p->n; i++) {
        int64_t end = p->starts[i + 1];
        while (k < end) {
            int32_t j = p->neighbours[k];
            double sum = 0;
            while (k < end && p->neighbours[k] == j)
                sum += p->values[k++];
            p->neighbours[used] = j;
            p->values[used] = sum;
            used += sum != 0;
        }
        p->starts[i + 1] = used;
    }
    p->num_couplings = used / 2;
}

qb_status qb_problem_from_terms(qb_vartype vartype, int32_t n, const double *linear,
                                int64_t num_terms, const int32_t *rows, const int32_t *columns,
                                const double *values, double offset, qb_problem **problem,
                                qb_error *error) {
    QB_REQUIRE(num_terms >= 0, "the number of terms is negative");
    QB_REQUIRE(problem && (!num_terms || (rows && columns && values)),
               "a required pointer is NULL");
    QB_SCRATCH(arena);
    qb_problem *p;
    QB_TRY(begin(&arena, vartype, n, offset, &p, error));
    for (int32_t i = 0; linear && i < n; i++) {
        if (!usable(linear[i]))
            return refuse(linear[i], i, i, error);
        p->linear[i] = linear[i];
    }
    for (int64_t k = 0; k < num_terms; k++) {
        QB_REQUIRE(rows[k] >= 0 && rows[k] < n && columns[k] >= 0 && columns[k] < n,
                   "term %lld joins variables %d and %d, but the problem has %d", (long long)k,
                   rows[k], columns[k], n);
        if (!usable(values[k]))
            return refuse(values[k], rows[k], columns[k], error);
        if (rows[k] == columns[k])
            p->linear[rows[k]] += values[k];
    }
    if (prefers_dense(n, num_terms)) {
        if (!take_dense(&arena, p))
            return QB_OUT_OF_MEMORY(error);
        for (int64_t k = 0; k < num_terms; k++) {
            double value = rows[k] == columns[k] ? 0 : values[k];
            p->values[(int64_t)rows[k] * n + columns[k]] += value;
            p->values[(int64_t)columns[k] * n + rows[k]] += value;
        }
        count_dense(p);
    } else {
        if (!sort_terms(&arena, p, num_terms, rows, columns, values))
            return QB_OUT_OF_MEMORY(error);
        merge_terms(p);
    }
    return finish(&arena, p, problem, error);
}

qb_status qb_problem_convert(const qb_problem *problem, qb_vartype vartype, qb_problem **converted,
                             qb_error *error) {
    QB_REQUIRE(problem && converted, "a required pointer is NULL");
    QB_SCRATCH(arena);
    qb_problem *p;
    QB_TRY(begin(&arena, vartype, problem->n, problem->offset, &p, error));
    p->num_couplings = problem->num_couplings;
    bool dense = qb_is_dense(problem);
    if (!(dense ? take_dense(&arena, p) : take_sparse(&arena, p, p->num_couplings)))
        return QB_OUT_OF_MEMORY(error);
    if (!dense) {
        memcpy(p->starts, problem->starts, ((size_t)p->n + 1) * sizeof *p->starts);
        memcpy(p->neighbours, problem->neighbours, 2 * p->num_couplings * sizeof *p->neighbours);
    }

    /* Each old variable is slope * new + shift. */
    bool same = vartype == problem->vartype;
    double slope = same ? 1 : vartype == QB_SPIN ? 0.5 : 2;
    double shift = same ? 0 : vartype == QB_SPIN ? 0.5 : -1;
    double *out = p->values;
    for (int32_t i = 0; i < p->n; i++) {
        qb_row row = qb_row_of(problem, i);
        double sum = 0;
        for (int32_t k = 0; k < row.count; k++) {
            sum += row.values[k];
            *out++ = slope * slope * row.values[k];
        }
        p->linear[i] = slope * (problem->linear[i] + shift * sum);
        p->offset += shift * (problem->linear[i] + shift * sum / 2);
    }
    return finish(&arena, p, converted, error);
}
