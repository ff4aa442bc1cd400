/* The loops of the Python samplers that are no method of qb_solve.
 * This header is not installed. It follows the rules of qboost.h. Of the options, these functions
 * read only the number of threads, the poll function and, for rotors, the seed. */
#ifndef QB_SAMPLING_API_H
#define QB_SAMPLING_API_H

#include "qboost.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Takes each state to a local minimum, in place, always by the flip that lowers the energy most.
 * Of equal flips it takes the first. Writes each state's number of flips. */
qb_status qb_steepest_descent(const qb_problem *problem, const qb_options *options,
                              int64_t num_states, int8_t *states, int64_t *num_steps,
                              qb_error *error);

/* Writes states, and their energies under terms with no offset, from a word for each variable and
 * each 64 states. Bit s of words[k][i] is set if variable i is 1 in state 64 k + s. */
qb_status qb_unpack_states(qb_vartype vartype, int32_t n, const double *linear, int64_t num_terms,
                           const int32_t *rows, const int32_t *columns, const double *values,
                           int64_t num_states, const uint64_t *words, int8_t *states,
                           double *energies, qb_error *error);

/* ---- Rotors ----------------------------------------------------------------------------------
 * Spin-vector Monte Carlo (Shin, Smith, Smolin and Vazirani, 2014). A byte a is the angle
 * t = 2 pi a / 256, and step k of the schedule samples
 * exp(-betas[k] E(cos t) + drivers[k] sum_i transverse[i] |sin t_i|). */

typedef enum qb_rotor_move {
    QB_ROTOR_UNIFORM = 0, /* to any angle */
    QB_ROTOR_NEARBY = 1,  /* by up to pi drivers[k] / betas[k] */
    QB_ROTOR_FLIP = 2,    /* by pi */
    QB_ROTOR_GIBBS = 3    /* by pi, accepted by the heat-bath rule; the others use Metropolis's */
} qb_rotor_move;

typedef struct qb_rotor_schedule {
    int64_t num_steps, sweeps_per_step;
    const double *betas, *drivers; /* num_steps each. A beta may be infinite */
    const double *transverse;      /* n */
    qb_rotor_move move;
    int32_t random_order;
    /* Unless this is 0, the angles are copied after the first step of each whole interval. */
    int64_t snapshot_interval;
} qb_rotor_schedule;

/* Anneals num_reads x n angles of a spin problem in place. Row r draws from the stream
 * (seed, first_read + r). Writes each E(cos t), and num_reads x (num_steps / snapshot_interval) x n
 * snapshots. */
qb_status qb_anneal_rotors(const qb_problem *problem, const qb_rotor_schedule *schedule,
                           const qb_options *options, int64_t first_read, int64_t num_reads,
                           uint8_t *angles, double *energies, uint8_t *snapshots, qb_error *error);

/* ---- Matching -------------------------------------------------------------------------------- */

/* Marks the edges of a perfect matching of least weight, or fails if there is none. `ends` is
 * num_edges x 2. No weight may be negative, and each is rounded to 2^-57 of their sum. */
qb_status qb_perfect_matching(int32_t num_vertices, int32_t num_edges, const int32_t *ends,
                              const double *weights, const qb_options *options, uint8_t *matched,
                              qb_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
