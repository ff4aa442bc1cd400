/* Draws numbers and arrays from the fuzzer's bytes. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t *input, *input_end;
static void *blocks[64];
static int num_blocks, most_threads = 3;

static int next_byte(void) {
    return input < input_end ? *input++ : 0;
}

static int up_to(int most) {
    return next_byte() % (most + 1);
}

/* Usually from 0 to `most`. */
static int32_t integer(int most) {
    static const int32_t odd[] = {-1, INT32_MIN, INT32_MAX, 1 << 24, 255, 256, 65536, -128};
    int byte = next_byte();
    return byte >= 252 ? odd[up_to(7)] : byte % (most + 1);
}

static double real(void) {
    static const double odd[] = {NAN, INFINITY, -INFINITY, 1e308, -1e308, 5e-324, 1e-30, 1e30};
    int byte = next_byte();
    return byte == 255 ? odd[up_to(7)] : (int8_t)byte / 16.0;
}

static int32_t threads(void) {
    return 1 + up_to(most_threads - 1);
}

/* Exactly this large, so that a sanitizer sees any overrun. */
static void *(*allocate)(size_t, size_t) = calloc;
#define ARRAY(type, count)                                                                         \
    ((type *)(blocks[num_blocks++] = allocate((size_t)(count) + ((count) == 0), sizeof(type))))
#define FILLED(type, name, count, value)                                                           \
    type *name = ARRAY(type, count);                                                               \
    for (int64_t k = 0; k < (count); k++)                                                          \
    name[k] = (type)(value)

#endif
