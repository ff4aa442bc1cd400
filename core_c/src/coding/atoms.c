/* Prepares a dictionary for coding. */
#include "kernels/kernels.h"

static void fill_gram(qb_atoms *atoms, const qb_kernels *kernels, float *block) {
    int64_t padded = atoms->padded;
    for (int32_t first = 0; first < atoms->count; first += QB_SIGNALS) {
        for (int s = 0; s < QB_SIGNALS; s++)
            for (int64_t k = 0; k < atoms->width; k++)
                block[s * (int64_t)atoms->width + k] = atoms->columns[k * padded + first + s];
        kernels->project(atoms, block, atoms->gram + first * padded);
    }
    for (int32_t i = 0; i < padded; i++) {
        float *row = atoms->gram + i * padded;
        atoms->halves[i] = row[i] > 0 ? row[i] / 2 : QB_NEVER;
        row[i] = 0;
        for (int32_t j = 0; j < atoms->count; j++)
            atoms->relief[i] += QB_MIN(row[j], 0);
    }
    /* Putting no atom in an empty slot is not a move. */
    atoms->gram[atoms->count * (padded + 1)] = -QB_NEVER;
}

qb_status qb_atoms_create(int32_t count, int32_t width, const double *values, qb_atoms **created,
                          qb_error *error) {
    QB_REQUIRE(count > 0 && width > 0, "a dictionary needs at least one atom of one value");
    QB_REQUIRE(values && created, "a required pointer is NULL");
    if (count > QB_MAX_ATOMS)
        return QB_FAIL(error, QB_TOO_LARGE, "there are %d atoms; the limit is %d", count,
                       QB_MAX_ATOMS);
    double largest = 0;
    for (int64_t k = 0; k < (int64_t)count * width; k++) {
        QB_REQUIRE(isfinite(values[k]), "atom %d holds %g; it must be finite", (int)(k / width),
                   values[k]);
        largest = QB_MAX(largest, fabs(values[k]));
    }
    const qb_kernels *kernels;
    QB_TRY(qb_dispatch(&kernels, error));

    QB_SCRATCH(scratch);
    QB_SCRATCH(memory);
    int64_t padded = qb_round_up(count + 1, QB_PAD);
    qb_atoms *atoms = QB_NEW(&memory, qb_atoms, 1);
    qb_atoms made = {.count = count,
                     .width = width,
                     .padded = (int32_t)padded,
                     .scale = ldexp(1, 20 - QB_MAX(largest ? ilogb(largest) : 0, -1000)),
                     .columns = QB_ZEROS(&memory, float, width *padded),
                     .gram = QB_ZEROS(&memory, float, padded *padded),
                     .halves = QB_NEW(&memory, float, padded),
                     .relief = QB_ZEROS(&memory, float, padded)};
    float *block = QB_NEW(&scratch, float, (int64_t)QB_SIGNALS *width);
    if (memory.failed || scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < width; k++)
            made.columns[k * padded + i] = (float)(values[i * width + k] * made.scale);
    fill_gram(&made, kernels, block);
    made.memory = memory;
    memory = (qb_arena){0};
    *atoms = made;
    *created = atoms;
    return QB_OK;
}

void qb_atoms_free(qb_atoms *atoms) {
    if (atoms)
        qb_release(&(qb_arena){atoms->memory.blocks, false});
}
