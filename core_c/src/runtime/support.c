#include "runtime/support.h"

#include <stdarg.h>
#include <stdio.h>

const char *qb_version(void) {
    return QB_VERSION;
}

void qb_explain(qb_error *error, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

/* Each block starts with a pointer to the one before it. */
static void *take(qb_arena *arena, int64_t count, size_t size, bool zeroed) {
    const size_t header = sizeof(void *) + QB_ALIGN;
    void **block = NULL;
    if (!arena->failed && count >= 0 && (uint64_t)count <= (PTRDIFF_MAX - header) / size) {
        size_t bytes = (size_t)count * size + header;
        block = zeroed ? calloc(1, bytes) : malloc(bytes);
    }
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    *block = arena->blocks;
    arena->blocks = block;
    char *start = (char *)(block + 1);
    return start + (-(uintptr_t)start & (QB_ALIGN - 1));
}

void *qb_take(qb_arena *arena, int64_t count, size_t size) {
    return take(arena, count, size, false);
}

void *qb_take_zeros(qb_arena *arena, int64_t count, size_t size) {
    return take(arena, count, size, true);
}

void qb_release(qb_arena *arena) {
    /* The arena may live in one of its own blocks. */
    void **block = arena->blocks;
    *arena = (qb_arena){0};
    while (block) {
        void **previous = *block;
        free(block);
        block = previous;
    }
}
