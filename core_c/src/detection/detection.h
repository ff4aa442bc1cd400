/* What the detector shares with its kernels. */
#ifndef QB_DETECTION_H
#define QB_DETECTION_H

#include "qboost_detection.h"
#include "runtime/support.h"

#define QB_TERMS (QB_MAX_CELLS * QB_CHANNELS)

/* Steps through integral images, whose sums may wrap round. Neighbouring windows are adjacent. */
typedef struct qb_strides {
    int64_t channel, row, column;
} qb_strides;

/* A rectangle, as offsets into integral images. */
typedef struct qb_probe {
    int32_t count; /* of terms, each one cell of one channel */
    int64_t down, across;
    int64_t corners[QB_TERMS];
    int32_t weights[QB_TERMS];
    int32_t low;
    float per_step;
    float votes[QB_BINS];
} qb_probe;

struct qb_windows {
    qb_arena memory;
    int64_t count, padded;
    int32_t rows, columns;
    qb_strides strides;
    uint32_t *integrals;
};

qb_status qb_check_view(const qb_image *image, const qb_view *view, qb_error *error);
qb_status qb_check_window(int32_t rows, int32_t columns, qb_error *error);
qb_status qb_check_rectangles(int32_t rows, int32_t columns, int64_t count,
                              const qb_rectangle *rectangles, qb_error *error);

void qb_make_probe(const qb_rectangle *rectangle, qb_strides strides, qb_probe *probe);

/* Sorts the boxes, and keeps those that no better one overlaps too much. */
qb_status qb_suppress(qb_box *boxes, int64_t *count, double overlap, qb_error *error);

#endif
