/* Resamples an image a row at a time, with a triangular filter that also smooths a little. */
#ifndef QB_RESAMPLE_H
#define QB_RESAMPLE_H

#include "kernels/simd.h"

/* Past this many source pixels for a vector, loads beat permutes. */
enum {
    MOST_PERMUTED = 8 * LANES
};

typedef struct resampler {
    const qb_image *image;
    double scale, radius;
    int32_t width, taps;
    int32_t first, span; /* the columns of the image that are read */
    int32_t *sources;    /* taps x width, from `first` */
    float *weights;      /* taps x width */
    float *line;         /* span, and slack for two vectors */
} resampler;

INLINE int32_t clamped(double place, int32_t size) {
    return (int32_t)QB_MAX(0, QB_MIN(place, size - 1));
}

/* The taps of the output pixel centred on `centre`, written `stride` apart. */
INLINE void find_taps(const resampler *r, double centre, int32_t size, int64_t stride,
                      int32_t *sources, float *weights) {
    double start = floor(centre - 0.5 - r->radius) + 1;
    float total = 0;
    for (int64_t t = 0; t < r->taps; t++) {
        sources[t * stride] = clamped(start + (double)t, size);
        total += weights[t * stride] =
            (float)QB_MAX(0, r->radius - fabs(start + (double)t + 0.5 - centre));
    }
    for (int64_t t = 0; t < r->taps; t++)
        weights[t * stride] /= total;
}

/* `width` is a multiple of QB_PAD. Output pixel x is centred on left + (x + shift) * scale. */
static bool begin_resampling(qb_arena *arena, const qb_image *image, const qb_view *view,
                             double shift, int32_t width, resampler *r) {
    double radius = 1.5 * QB_MAX(1, view->scale);
    int32_t taps = (int32_t)ceil(2 * radius);
    /* The last column of each table is for the vertical pass. */
    int64_t size = (int64_t)taps * (width + 1);
    *r = (resampler){image,
                     view->scale,
                     radius,
                     width,
                     taps,
                     .sources = QB_NEW(arena, int32_t, size),
                     .weights = QB_NEW(arena, float, size)};
    if (arena->failed)
        return false;
    for (int32_t x = 0; x < width; x++)
        find_taps(r, view->left + (x + shift) * view->scale, image->width, width, r->sources + x,
                  r->weights + x);
    r->first = r->sources[0];
    r->span = r->sources[(int64_t)taps * width - 1] - r->first + 1;
    for (int64_t k = 0; k < (int64_t)taps * width; k++)
        r->sources[k] -= r->first;
    r->line = QB_ZEROS(arena, float, r->span + 2 * QB_PAD);
    return !arena->failed;
}

INLINE void blend_rows(const resampler *r, double centre) {
    int32_t *rows = r->sources + (int64_t)r->taps * r->width;
    float *weights = r->weights + (int64_t)r->taps * r->width, *restrict line = r->line;
    find_taps(r, centre, r->image->height, 1, rows, weights);
    const float *pixels = r->image->pixels + r->first;
    int64_t width = r->image->width, x = 0;
    for (; x + 4 * LANES <= r->span; x += 4 * LANES) {
        vf32 sums[4] = {{0}};
        for (int32_t t = 0; t < r->taps; t++)
            UNROLLED for (int v = 0; v < 4; v++) sums[v] +=
                weights[t] * ((const vf32 *)(pixels + rows[t] * width + x))[v];
        memcpy(line + x, sums, sizeof sums);
    }
    memset(line + x, 0, (size_t)(r->span - x) * sizeof *line);
    for (int32_t t = 0; t < r->taps; t++)
        for (int64_t k = x; k < r->span; k++)
            line[k] += weights[t] * pixels[rows[t] * width + k];
}

INLINE vf32 blend_columns(const resampler *r, int32_t x, int32_t base, int32_t size) {
    vf32 sum = {0};
    for (int64_t at = x; at < (int64_t)r->taps * r->width; at += r->width) {
        vi32 sources = *(const vi32 *)(r->sources + at);
        vf32 values = {0};
        if (size <= MOST_PERMUTED)
            values = look_up(r->line + base, size, sources - base);
        else
            for (int lane = 0; lane < LANES; lane++)
                values[lane] = r->line[sources[lane]];
        sum += values * *(const vf32 *)(r->weights + at);
    }
    return sum;
}

INLINE void resample_row(const resampler *r, double centre, float *row) {
    blend_rows(r, centre);
    const int32_t *last = r->sources + (int64_t)(r->taps - 1) * r->width + LANES - 1;
    for (int32_t x = 0; x < r->width; x += LANES) {
        int32_t base = r->sources[x], size = last[x] - base + 1;
        *(vf32 *)(row + x) = size <= 2 * LANES ? blend_columns(r, x, base, 2 * LANES)
                                               : blend_columns(r, x, base, size);
    }
}

#endif
