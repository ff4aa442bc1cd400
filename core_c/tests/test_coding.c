#include "check.h"

enum {
    ATOMS = 9,
    WIDTH = 5,
    SIGNALS = 37
};

static double objective(const double *atoms, const double *signal, int code, double penalty) {
    double value = penalty * __builtin_popcount(code);
    for (int k = 0; k < WIDTH; k++) {
        double rest = signal[k];
        for (int i = 0; i < ATOMS; i++)
            rest -= (code >> i & 1) * atoms[i * WIDTH + k];
        value += rest * rest / 2;
    }
    return value;
}

static void run_tests(void) {
    double values[ATOMS * WIDTH], rows[SIGNALS * WIDTH];
    for (int k = 0; k < ATOMS * WIDTH; k++)
        values[k] = coefficient();
    for (int k = 0; k < SIGNALS * WIDTH; k++)
        rows[k] = 3 * coefficient();
    qb_atoms *atoms;
    OK(qb_atoms_create, ATOMS, WIDTH, values, &atoms);
    qb_signals signals = {SIGNALS, QB_FLOAT64, rows, .penalty = 0.05, .effort = 50};
    qb_options options;
    qb_options_defaults(&options, QB_TABU);
    options.num_threads = 2;
    int8_t codes[SIGNALS * ATOMS];
    OK(qb_encode, atoms, &signals, &options, codes);
    for (int s = 0; s < SIGNALS; s++) {
        int found = 0;
        for (int i = 0; i < ATOMS; i++)
            found |= codes[s * ATOMS + i] << i;
        double value = objective(values, rows + s * WIDTH, found, signals.penalty);
        for (int code = 0; code < 1 << ATOMS; code++)
            CHECK(value <= objective(values, rows + s * WIDTH, code, signals.penalty) + 1e-4);
    }
    rows[3 * WIDTH] = NAN;
    REFUSED("signal 3", qb_encode, atoms, &signals, &options, codes);
    signals.penalty = NAN;
    REFUSED("penalty", qb_encode, atoms, &signals, &options, codes);
    qb_atoms_free(atoms);
    REFUSED("limit", qb_atoms_create, QB_MAX_ATOMS + 1, WIDTH, values, &atoms);
}
