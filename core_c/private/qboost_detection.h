/* The steps that the Python detector trains and scans with.
 * This header is not installed. It follows the rules of qboost.h. */
#ifndef QB_DETECTION_API_H
#define QB_DETECTION_API_H

#include "qboost.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Detection -------------------------------------------------------------------------------
 * An image is resampled and cut into square tiles. Each tile has eight channels, all relative to
 * the contrast around it: brightness, gradient magnitude, and six gradient orientations. */

#define QB_CHANNELS 8
#define QB_MAX_PIXELS 400000000 /* in an image, also after resampling */
#define QB_MAX_TILES 1024       /* in a window */
#define QB_MAX_CELLS 4
#define QB_BINS 16

typedef struct qb_image {
    int32_t height, width;
    const float *pixels; /* from 0 to 255. The edges continue outward for ever */
} qb_image;

/* A grid of tiles, whose corner is at (top, left) in the image. */
typedef struct qb_view {
    double top, left;
    double scale; /* pixels of the image for each resampled pixel */
    int32_t tile; /* its side, in resampled pixels: 2 to 8 */
    int32_t rows, columns;
} qb_view;

/* Writes channels, QB_CHANNELS x rows x columns. */
qb_status qb_channels(const qb_image *image, const qb_view *view, uint8_t *channels,
                      qb_error *error);

/* A weak learner. A rectangle of the window is cut into rows x columns cells, each of height x
 * width tiles. The weighted sum of their channels falls in the bin (sum - low) / step. */
typedef struct qb_rectangle {
    int32_t top, left, height, width, rows, columns;
    int32_t weights[QB_MAX_CELLS * QB_CHANNELS]; /* cells x channels, from -127 to 127 */
    int32_t low, step;
    int32_t votes[QB_BINS];
} qb_rectangle;

/* The integral images of training windows. */
typedef struct qb_windows qb_windows;

/* From channels, count x QB_CHANNELS x rows x columns. */
qb_status qb_windows_create(int64_t count, int32_t rows, int32_t columns, const uint8_t *channels,
                            qb_windows **windows, qb_error *error);
void qb_windows_free(qb_windows *windows);

/* Fits rectangles to windows whose `masses` are signed by their class. It sets `low` and `step`,
 * and gives Fisher's discriminant to any whose weights are all zero. It writes each one's shares of
 * the masses by bin to histograms (count x QB_BINS x 2: positive, negative). */
qb_status qb_fit_rectangles(const qb_windows *windows, const float *masses, int32_t count,
                            qb_rectangle *rectangles, int32_t num_threads, float *histograms,
                            qb_error *error);

/* Writes the bin of each window, count x windows. */
qb_status qb_bin_rectangles(const qb_windows *windows, int32_t count,
                            const qb_rectangle *rectangles, int32_t num_threads, uint8_t *bins,
                            qb_error *error);

/* A window passes if its votes add up to the threshold, and scores scale * (total - threshold). */
typedef struct qb_stage {
    int32_t count; /* of rectangles, which follow those of the stage before */
    int32_t threshold;
    float scale;
} qb_stage;

typedef struct qb_cascade {
    int32_t rows, columns; /* of the window, in tiles */
    int32_t num_stages;
    const qb_stage *stages;
    const qb_rectangle *rectangles;
} qb_cascade;

typedef struct qb_box {
    double top, left, height, width, score;
} qb_box;

typedef struct qb_scan {
    int32_t num_views;
    const qb_view *views; /* the levels of a pyramid; a window moves a tile at a time */
    double threshold;     /* the least score, summed over the stages */
    double overlap; /* a box goes if a better one shares more than this of the smaller's area */
} qb_scan;

/* Finds the windows that pass every stage, best first. Free them with qb_boxes_free. Of the
 * options, it reads num_threads and poll. */
qb_status qb_detect(const qb_cascade *cascade, const qb_image *image, const qb_scan *scan,
                    const qb_options *options, qb_box **boxes, int64_t *count, qb_error *error);
void qb_boxes_free(qb_box *boxes);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
