/* Ways to turn a problem into an easier one with the same ground states. */
#ifndef QB_PRESOLVE_H
#define QB_PRESOLVE_H

#include "problems/problem.h"
#include "qboost_presolve.h"

/* A view of the problem, of either vartype, with its overwhelming coefficients cut down. Each local
 * minimum keeps its energy. NULL if the arena fails. */
const qb_problem *qb_clip(qb_arena *arena, const qb_problem *problem);

qb_status qb_reduce_nothing(const qb_problem *ising, qb_reduction *reduction, qb_error *error);

#define QB_REDUCTION(name) __attribute__((cleanup(qb_release_reduction))) qb_reduction name = {0}

/* Labels connected components from 0, and returns their number. With `keys`, only neighbours whose
 * keys are equal are connected. */
int32_t qb_label_components(const qb_problem *problem, const uint32_t *keys, int32_t *labels);

#endif
