/* Each option's default and range. */
#include "solvers/solvers.h"

void qb_options_defaults(qb_options *options, qb_method method) {
    *options = (qb_options){
        .size = sizeof *options,
        .method = method,
        .num_reads = 1,
        .num_threads = 1,
        .time_limit = INFINITY,
        .target_energy = -INFINITY,
        .tenure = -1,
        .num_restarts = -1,
        .patience = -1,
        .read_timeout = INFINITY,
    };
}

qb_status qb_check_options(const qb_options *o, qb_error *error) {
    QB_REQUIRE(o && o->size == sizeof *o, "options must come from qb_options_defaults, with the "
                                          "header that belongs to this library");
    QB_REQUIRE(o->method == QB_TABU, "unknown method %d", (int)o->method);
    QB_REQUIRE(o->num_reads >= 1, "num_reads must be at least 1, not %d", o->num_reads);
    QB_REQUIRE(o->num_threads >= 1, "num_threads must be at least 1, not %d", o->num_threads);
    QB_REQUIRE(o->time_limit >= 0, "time_limit must be 0 or more, not %g", o->time_limit);
    QB_REQUIRE(o->read_timeout >= 0, "the timeout must be 0 or more, not %g", o->read_timeout);
    QB_REQUIRE(!isnan(o->target_energy), "target_energy is NaN");
    return QB_OK;
}
