/* Brightness and gradients by tile, divided by the contrast around the tile. */
#include "kernels/resample.h"

enum {
    BRIGHTNESS,
    MAGNITUDE,
    ORIENTED,
    ORIENTATIONS = 6
};
enum {
    HALO = 2,
    AROUND = 2 * HALO + 1
}; /* in tiles */

/* A gradient this faint, in grey levels over two pixels, is taken for noise. */
static const float FAINT = 2;
static const float COSINE = 0.8660254f; /* of the angle between orientations */

INLINE vf32 absolute(vf32 a) {
    return (vf32)((vi32)a & INT32_MAX);
}

INLINE vf32 root(vf32 a) {
#ifdef X86
    return X86(sqrt_ps)(a);
#else
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = sqrtf(a[lane]);
    return a;
#endif
}

/* Adds up the channels of `tile` rows of pixels. A gradient counts toward the one or two
 * orientations nearest to it, which needs no arctangent. */
INLINE void add_down(float *const *rows, int tile, int32_t width, float *sums) {
    for (int32_t x = 0; x < width; x += LANES) {
        vf32 own[QB_CHANNELS] = {{0}};
        for (int y = 0; y < tile; y++) {
            vf32 dx = *(vf32 *)(rows[y + 1] + x + 2) - *(vf32 *)(rows[y + 1] + x);
            vf32 dy = *(vf32 *)(rows[y + 2] + x + 1) - *(vf32 *)(rows[y] + x + 1);
            vf32 size = root(dx * dx + dy * dy), least = COSINE * size;
            vf32 along[ORIENTATIONS] = {dx, COSINE * dx + 0.5f * dy, 0.5f * dx + COSINE * dy,
                                        dy, COSINE * dy - 0.5f * dx, 0.5f * dy - COSINE * dx};
            own[BRIGHTNESS] += *(vf32 *)(rows[y + 1] + x + 1);
            own[MAGNITUDE] += size;
            UNROLLED for (int k = 0; k < ORIENTATIONS; k++) own[ORIENTED + k] -=
                least_floats(least - absolute(along[k]), (vf32){0});
        }
        UNROLLED for (int c = 0; c < QB_CHANNELS; c++) * (vf32 *)(sums + (int64_t)c * width + x) =
            own[c];
    }
}

INLINE void add_across(const float *restrict sums, int tile, int64_t count, float *restrict tiles) {
    for (int64_t k = 0; k < count; k++) {
        float sum = sums[k * tile];
        for (int x = 1; x < tile; x++)
            sum += sums[k * tile + x];
        tiles[k] = sum;
    }
}

/* The mean over the tiles around each one, from a ring of rows that are `stride` apart. */
INLINE void surround(const float *ring, int64_t stride, int32_t oldest, int32_t columns,
                     float *restrict down, float *restrict means) {
    const float *rows[AROUND];
    for (int y = 0; y < AROUND; y++)
        rows[y] = ring + (oldest + y) % AROUND * stride;
    for (int32_t k = 0; k < columns + 2 * HALO; k++)
        down[k] = rows[0][k] + rows[1][k] + rows[2][k] + rows[3][k] + rows[4][k];
    for (int32_t k = 0; k < columns; k++)
        means[k] = (down[k] + down[k + 1] + down[k + 2] + down[k + 3] + down[k + 4]) *
                   (1.0f / (AROUND * AROUND));
}

/* Whole vectors of bytes, of which the caller keeps `columns`. */
INLINE void quantise(const float *restrict values, const float *restrict means,
                     const float *restrict gains, int channel, int32_t count,
                     uint8_t *restrict bytes) {
    float gain = channel == MAGNITUDE ? 8000 : 8000 / (1 - COSINE);
    for (int32_t k = 0; k < count; k++) {
        float level = channel == BRIGHTNESS ? 128 + 32 * (values[k] - means[k]) * gains[k]
                                            : sqrtf(gain * values[k] * gains[k]);
        bytes[k] = (uint8_t)(int32_t)(level > 0 ? QB_MIN(level, 255) : 0);
    }
}

bool KERNEL(channels)(const qb_image *image, const qb_view *view, int32_t first, int32_t count,
                      uint8_t *channels) {
    int tile = view->tile;
    int32_t columns = view->columns, whole = (int32_t)qb_round_up(columns, QB_ALIGN);
    int32_t across = (int32_t)qb_round_up(columns + 2 * HALO, QB_PAD), width = across * tile;
    int64_t layer = (int64_t)QB_CHANNELS * across;
    QB_SCRATCH(scratch);
    resampler r;
    float *rows[10];
    for (int y = 0; y < tile + 2; y++)
        rows[y] = QB_NEW(&scratch, float, width + QB_PAD);
    float *sums = QB_NEW(&scratch, float, layer *tile);
    float *ring = QB_ZEROS(&scratch, float, AROUND *layer + 2 * QB_ALIGN);
    float *down = QB_NEW(&scratch, float, whole + 2 * HALO);
    float *means = QB_NEW(&scratch, float, whole), *gains = QB_NEW(&scratch, float, whole);
    uint8_t *bytes = QB_NEW(&scratch, uint8_t, whole);
    if (!begin_resampling(&scratch, image, view, -HALO * tile - 0.5, width + QB_PAD, &r))
        return false;

    for (int32_t row = 0; row < count + 2 * HALO; row++) {
        for (int y = 0; y < 2 && row; y++) {
            float *spare = rows[y];
            rows[y] = rows[tile + y];
            rows[tile + y] = spare;
        }
        for (int y = row ? 2 : 0; y < tile + 2; y++)
            resample_row(&r,
                         view->top + ((double)(first + row - HALO) * tile + y - 0.5) * view->scale,
                         rows[y]);
        add_down(rows, tile, width, sums);
        float *tiles = ring + row % AROUND * layer;
        tile == 4 ? add_across(sums, 4, layer, tiles) : add_across(sums, tile, layer, tiles);
        if (row < 2 * HALO)
            continue;
        int32_t done = row - 2 * HALO;
        surround(ring + BRIGHTNESS * across, layer, done, whole, down, means);
        surround(ring + MAGNITUDE * across, layer, done, whole, down, gains);
        for (int32_t k = 0; k < whole; k++)
            gains[k] = 1 / (gains[k] + FAINT * (float)(tile * tile));
        const float *middle = ring + (done + HALO) % AROUND * layer + HALO;
        UNROLLED for (int c = 0; c < QB_CHANNELS; c++) {
            quantise(middle + (int64_t)c * across, means, gains, c, whole, bytes);
            memcpy(channels + ((int64_t)c * count + done) * columns, bytes, columns);
        }
    }
    return true;
}
