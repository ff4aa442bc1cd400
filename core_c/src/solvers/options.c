/* Each option's default and range. */
#include "solvers/solvers.h"

/* The sizes of the two structs in each release that changed them. */
static const struct {
    size_t options, outcome;
} RELEASES[] = {{offsetof(qb_options, effort), offsetof(qb_outcome, effort)},
                {sizeof(qb_options), sizeof(qb_outcome)}};

size_t qb_outcome_size(const qb_options *options) {
    for (size_t k = 0; options && k < sizeof RELEASES / sizeof *RELEASES; k++)
        if (options->size == RELEASES[k].options)
            return RELEASES[k].outcome;
    return 0;
}

void qb_options_init(qb_options *options, size_t size, qb_method method) {
    qb_options defaults = {
        .size = size,
        .method = method,
        .num_reads = 1,
        .num_threads = 1,
        .time_limit = INFINITY,
        .target_energy = -INFINITY,
        .tenure = -1,
        .num_restarts = -1,
        .patience = -1,
        .read_timeout = INFINITY,
        .num_steps = 1000,
        .sweeps_per_step = 1,
        .transverse_field = -1,
        .beta = -1,
        .max_memory = 0x1p32,
        .max_nodes = INFINITY,
        .effort = -1,
        .read_target = -INFINITY,
    };
    memcpy(options, &defaults, QB_MIN(size, sizeof defaults));
}

void(qb_options_defaults)(qb_options *options, qb_method method) {
    qb_options_init(options, RELEASES[0].options, method);
}

qb_status qb_check_options(const qb_options *options, qb_error *error) {
    qb_options whole;
    return qb_read_options(options, &whole, error);
}

qb_status qb_read_options(const qb_options *given, qb_options *o, qb_error *error) {
    QB_REQUIRE(qb_outcome_size(given), "options must come from qb_options_defaults, with a header "
                                       "that is no newer than this library");
    qb_options_defaults(o, given->method);
    memcpy(o, given, given->size);
    QB_REQUIRE(qb_method_of(o->method), "unknown method %d", (int)o->method);
    QB_REQUIRE(!isnan(o->effort), "effort is NaN");
    QB_REQUIRE(!isnan(o->read_target), "read_target is NaN");
    QB_REQUIRE(o->num_reads >= 1, "num_reads must be at least 1, not %d", o->num_reads);
    QB_REQUIRE(o->num_threads >= 1, "num_threads must be at least 1, not %d", o->num_threads);
    QB_REQUIRE(o->time_limit >= 0, "time_limit must be 0 or more, not %g", o->time_limit);
    QB_REQUIRE(o->read_timeout >= 0, "the timeout must be 0 or more, not %g", o->read_timeout);
    QB_REQUIRE(!isnan(o->target_energy), "target_energy is NaN");
    QB_REQUIRE(o->num_steps >= 0 && o->sweeps_per_step >= 1 &&
                   o->num_steps <= INT64_MAX / o->sweeps_per_step,
               "the number of sweeps is out of range");
    QB_REQUIRE(o->betas || !o->fields, "a schedule of fields needs a schedule of betas");
    for (int64_t k = 0; o->betas && k < o->num_steps; k++) {
        QB_REQUIRE(o->betas[k] >= 0, "step %lld of the schedule has beta %g", (long long)k,
                   o->betas[k]);
        QB_REQUIRE(!o->fields || (o->fields[k] >= 0 && o->fields[k] < INFINITY),
                   "step %lld of the schedule has the field %g", (long long)k, o->fields[k]);
    }
    QB_REQUIRE(o->num_slices >= 0 && o->num_slices != 1 && o->num_slices <= QB_MAX_SLICES,
               "num_slices must be 2 to %d, not %d", QB_MAX_SLICES, o->num_slices);
    QB_REQUIRE(isfinite(o->transverse_field), "transverse_field must be finite");
    QB_REQUIRE(isfinite(o->beta), "beta must be finite");
    QB_REQUIRE(o->max_memory >= 0, "max_memory must be 0 or more, not %g", o->max_memory);
    QB_REQUIRE(o->max_nodes >= 0, "max_nodes must be 0 or more, not %g", o->max_nodes);
    return QB_OK;
}
