/* Picks the kernels for this processor. */
#include "kernels/kernels.h"

extern const qb_kernels qb_kernels_baseline, qb_kernels_avx2, qb_kernels_avx512;

static const qb_kernels *available(int index) {
#ifdef __x86_64__
    if (index == 1 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return &qb_kernels_avx2;
    if (index == 2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &qb_kernels_avx512;
#endif
    return index == 0 ? &qb_kernels_baseline : NULL;
}

qb_status qb_dispatch(const qb_kernels **kernels, qb_error *error) {
    const char *forced = getenv("QBOOST_ISA");
    *kernels = NULL;
    for (int i = 0; available(i); i++)
        if (!forced || !*forced || !strcmp(forced, available(i)->name))
            *kernels = available(i);
    QB_REQUIRE(*kernels, "QBOOST_ISA=%s names no instruction set that this processor has", forced);
    return QB_OK;
}

qb_status qb_isa(const char **name, qb_error *error) {
    const qb_kernels *kernels;
    QB_TRY(qb_dispatch(&kernels, error));
    *name = kernels->name;
    return QB_OK;
}

const char *qb_isa_available(int32_t index) {
    return available(index) ? available(index)->name : NULL;
}
