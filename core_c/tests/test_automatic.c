/* The automatic solver, on problems too large for its proofs, whose ground states are planted. */
#include "check.h"

enum {
    N = 600,
    MOST_TERMS = 4 * N
};

static int8_t state[N], again[N];
static double energy;
static qb_outcome outcome;

/* A sum of frustrated loops, each of which the hidden state leaves with one broken edge. That is
 * every loop's lowest energy, so the total is the ground energy. */
static qb_problem *planted(int reach, int whole, double *ground) {
    static int32_t rows[MOST_TERMS], columns[MOST_TERMS];
    static double values[MOST_TERMS];
    int hidden[N], count = 0;
    for (int i = 0; i < N; i++)
        hidden[i] = 2 * below(2) - 1;
    for (*ground = 0; count + 5 <= MOST_TERMS; count += 5) {
        double size = whole ? 1 : 1.5 + coefficient();
        rows[count] = below(N);
        for (int k = 1; k < 5; k++)
            rows[count + k] = (rows[count + k - 1] + 1 + below(reach)) % N;
        for (int k = 0; k < 5; k++) {
            int j = columns[count + k] = rows[count + (k + 1) % 5];
            values[count + k] = (k ? -size : size) * hidden[rows[count + k]] * hidden[j];
        }
        *ground -= 3 * size;
    }
    qb_problem *problem;
    OK(qb_problem_from_terms, QB_SPIN, N, NULL, count, rows, columns, values, 0, &problem);
    return problem;
}

typedef struct history {
    const qb_problem *problem;
    int count, most;
    double last;
} history;

static int listen_to(void *context, const int8_t *found, double reported) {
    history *h = context;
    double own;
    OK(qb_problem_energies, h->problem, 1, found, &own);
    CHECK(own == reported && reported < h->last);
    h->last = reported;
    return ++h->count == h->most;
}

static void finds_and_reports_the_ground_state(int reach, int whole) {
    double ground;
    qb_problem *problem = planted(reach, whole, &ground);
    history h = {problem, 0, -1, INFINITY};
    qb_options options;
    qb_options_defaults(&options, QB_AUTO);
    options.effort = 5, options.target_energy = ground + 1e-6, options.num_threads = 2;
    options.on_improvement = listen_to, options.improvement_context = &h;
    OK(qb_solve, problem, &options, state, &energy, &outcome);
    CLOSE(energy, ground);
    CHECK(h.last == energy && outcome.num_reads == 1 && outcome.num_presolved > 0);

    h = (history){problem, 0, 1, INFINITY};
    options.effort = INFINITY, options.target_energy = -INFINITY;
    OK(qb_solve, problem, &options, state, &energy, &outcome);
    CHECK(h.count == 1 && h.last == energy);
    qb_problem_free(problem);
}

/* This effort is enough for every strategy to have a turn. */
static void threads_change_nothing(void) {
    double ground, other;
    qb_problem *problem = planted(140, 0, &ground);
    qb_options options;
    qb_options_defaults(&options, QB_AUTO);
    options.effort = 0.03;
    OK(qb_solve, problem, &options, state, &energy, &outcome);
    double effort = outcome.effort;
    options.num_threads = 3;
    OK(qb_solve, problem, &options, again, &other, &outcome);
    CHECK(!memcmp(state, again, N) && effort == outcome.effort);
    qb_problem_free(problem);
}

static int always(void *context) {
    (void)context;
    return 1;
}

static void keeps_its_best_when_stopped(void) {
    double ground, own;
    qb_problem *problem = planted(140, 1, &ground);
    qb_options options;
    qb_options_defaults(&options, QB_AUTO);
    options.num_threads = 2;
    for (int way = 0; way < 3; way++) {
        options.time_limit = way == 0 ? 0 : way == 1 ? 0.05 : 1000;
        options.poll = way == 2 ? always : NULL;
        qb_status status = qb_solve(problem, &options, state, &energy, &outcome, NULL);
        CHECK(status == (way == 2 ? QB_INTERRUPTED : QB_OK) && outcome.timed_out == (way < 2));
        OK(qb_problem_energies, problem, 1, state, &own);
        CHECK(outcome.num_reads == 1 && own == energy && energy < ground / 2);
    }
    qb_problem_free(problem);
}

static void run_tests(void) {
    for (int whole = 0; whole < 2; whole++) {
        finds_and_reports_the_ground_state(12, whole);
        finds_and_reports_the_ground_state(140, whole);
    }
    threads_change_nothing();
    keeps_its_best_when_stopped();
}
