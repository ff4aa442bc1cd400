#include "kernels/kernels.h"

#define QUOTE(target) #target
#define NAME_OF(target) QUOTE(target)
#define ENTRY(result, name, arguments) KERNEL(name),

const qb_kernels KERNEL(kernels) = {NAME_OF(QB_TARGET), QB_EACH_KERNEL(ENTRY)};
