/* A test program defines run_tests, which runs once on each instruction set. */
#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qboost.h"

static qb_error error;

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s (last error: %s)\n", __FILE__, __LINE__,            \
                    #condition, error.message);                                                    \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define OK(function, ...) CHECK(function(__VA_ARGS__, &error) == QB_OK)
#define REFUSED(words, function, ...)                                                              \
    CHECK(function(__VA_ARGS__, &error) != QB_OK && strstr(error.message, words))
#define CLOSE(a, b) CHECK(fabs((a) - (b)) <= 1e-9 * (1 + fabs((double)(b))))

static uint64_t random_state;

static inline int below(int bound) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (int)((random_state >> 33) % (uint64_t)bound);
}

static inline double coefficient(void) {
    return (below(2001) - 1000) / 997.0;
}

static void run_tests(void);

int main(void) {
    for (int index = 0; qb_isa_available(index); index++) {
        const char *name;
        setenv("QBOOST_ISA", qb_isa_available(index), 1);
        OK(qb_isa, &name);
        CHECK(!strcmp(name, qb_isa_available(index)));
        random_state = 1;
        run_tests();
        printf("%s: ok\n", name);
    }
    return 0;
}

#endif
