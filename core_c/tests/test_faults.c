/* Seeded fuzzing; and, where malloc can be replaced, the same with each allocation failing. */
#include "check.h"
#include "fuzz.h"

static uint8_t bytes[1500];

/* Odd values, which are the highest bytes, are rare in half the inputs so that calls get far. */
static void draw_input(void) {
    int bound = below(2) ? 256 : 252;
    for (size_t k = 0; k < sizeof bytes; k++)
        bytes[k] = (uint8_t)below(below(20) ? bound : 256);
}

#if defined(__GLIBC__) && !defined(QB_SANITIZED)
extern void *__libc_realloc(void *, size_t);
extern void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), __libc_free(void *);

/* The allocation that takes this to zero fails. */
static _Atomic long countdown = -1, live;

static void *counted(void *block) {
    live += block != NULL;
    return block;
}

void *malloc(size_t size) {
    return --countdown ? counted(__libc_malloc(size)) : NULL;
}

static void *unfailing(size_t count, size_t size) {
    return counted(__libc_calloc(count, size));
}

void *calloc(size_t count, size_t size) {
    return --countdown ? unfailing(count, size) : NULL;
}

void *realloc(void *block, size_t size) {
    if (!block)
        return malloc(size);
    return --countdown ? __libc_realloc(block, size) : NULL;
}

void free(void *block) {
    live -= block != NULL;
    __libc_free(block);
}

static void fail_each_allocation(void) {
    allocate = unfailing, most_threads = 1;
    long failures = 0;
    for (int trial = 0; trial < 450; trial++) {
        draw_input();
        for (long fatal = 1, failed = 1; failed && fatal < 200; fatal++) {
            long before = live;
            countdown = fatal;
            LLVMFuzzerTestOneInput(bytes, sizeof bytes);
            failures += failed = countdown <= 0;
            countdown = -1;
            CHECK(live == before);
        }
    }
    CHECK(failures > 1000);
    most_threads = 3;
}
#else
static void fail_each_allocation(void) {}
#endif

static void run_tests(void) {
    for (int trial = 0; trial < 9000; trial++) {
        draw_input();
        LLVMFuzzerTestOneInput(bytes, sizeof bytes);
    }
    fail_each_allocation();
}
