/* Checks the detector's arguments, and lays rectangles over integral images. */
#include "kernels/kernels.h"

qb_status qb_check_view(const qb_image *image, const qb_view *view, qb_error *error) {
    QB_REQUIRE(image && view && image->pixels, "a required pointer is NULL");
    QB_REQUIRE(image->height > 0 && image->width > 0, "the image is empty");
    QB_REQUIRE(view->tile >= 2 && view->tile <= 8, "a tile must be 2 to 8 pixels wide");
    QB_REQUIRE(view->rows > 0 && view->columns > 0, "the view is empty");
    QB_REQUIRE(view->scale >= 1e-3 && view->scale <= 1e4, "the scale must be 0.001 to 10,000");
    QB_REQUIRE(fabs(view->top) < 1e9 && fabs(view->left) < 1e9, "the view is far from the image");
    double resampled = (double)view->rows * view->columns * view->tile * view->tile;
    double pixels = fmax((double)image->height * image->width, resampled);
    if (pixels > QB_MAX_PIXELS)
        return QB_FAIL(error, QB_TOO_LARGE, "at scale %g there are %.0f pixels; the limit is %d",
                       view->scale, pixels, QB_MAX_PIXELS);
    return QB_OK;
}

qb_status qb_check_window(int32_t rows, int32_t columns, qb_error *error) {
    QB_REQUIRE(rows > 0 && columns > 0 && (int64_t)rows * columns <= QB_MAX_TILES,
               "a window must have 1 to %d tiles", QB_MAX_TILES);
    return QB_OK;
}

static bool fits(int64_t start, int64_t size, int64_t count, int64_t room) {
    return start >= 0 && size > 0 && count > 0 && start + size * count <= room;
}

qb_status qb_check_rectangles(int32_t rows, int32_t columns, int64_t count,
                              const qb_rectangle *rectangles, qb_error *error) {
    QB_REQUIRE(count >= 0 && (rectangles || !count), "the rectangles are missing");
    for (const qb_rectangle *r = rectangles; count--; r++) {
        QB_REQUIRE(fits(r->top, r->height, r->rows, rows) &&
                       fits(r->left, r->width, r->columns, columns) &&
                       r->rows * r->columns <= QB_MAX_CELLS,
                   "a rectangle does not fit the window, or has more than %d cells", QB_MAX_CELLS);
        QB_REQUIRE(r->step > 0, "a rectangle's step must be positive");
        for (int k = 0; k < QB_TERMS; k++)
            QB_REQUIRE(r->weights[k] >= -127 && r->weights[k] <= 127, "a weight is past 127");
    }
    return QB_OK;
}

void qb_make_probe(const qb_rectangle *r, qb_strides strides, qb_probe *probe) {
    *probe = (qb_probe){.down = r->height * strides.row,
                        .across = r->width * strides.column,
                        .low = r->low,
                        .per_step = 1.0f / (float)r->step};
    for (int k = 0; k < r->rows * r->columns * QB_CHANNELS; k++) {
        int cell = k / QB_CHANNELS;
        probe->corners[probe->count] = k % QB_CHANNELS * strides.channel + r->top * strides.row +
                                       r->left * strides.column + cell / r->columns * probe->down +
                                       cell % r->columns * probe->across;
        probe->weights[probe->count] = r->weights[k];
        probe->count += r->weights[k] != 0;
    }
    for (int bin = 0; bin < QB_BINS; bin++)
        probe->votes[bin] = (float)r->votes[bin];
}

qb_status qb_channels(const qb_image *image, const qb_view *view, uint8_t *channels,
                      qb_error *error) {
    QB_TRY(qb_check_view(image, view, error));
    QB_REQUIRE(channels, "a required pointer is NULL");
    const qb_kernels *kernels;
    QB_TRY(qb_dispatch(&kernels, error));
    return kernels->channels(image, view, 0, view->rows, channels) ? QB_OK
                                                                   : QB_OUT_OF_MEMORY(error);
}
