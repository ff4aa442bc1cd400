/* The heuristics once more, with 64-bit fields. */
#define WIDE

#include "kernels/anneal.c"
#include "kernels/chain.c"
#include "kernels/landscape.c"
#include "kernels/path_integral.c"
#include "kernels/tabu.c"
#include "kernels/temperatures.c"
