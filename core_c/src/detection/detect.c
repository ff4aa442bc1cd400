/* Scans a pyramid. Its levels are cut into bands, which bounds memory and feeds the threads. */
#include "kernels/kernels.h"
#include "runtime/parallel.h"

enum {
    BAND = 128
}; /* rows of windows */

typedef struct band {
    const qb_view *view;
    int32_t first, rows;
    qb_box *boxes;
    int64_t count, room;
} band;

typedef struct job {
    const qb_kernels *kernels;
    const qb_cascade *cascade;
    int64_t num_rectangles;
    const qb_image *image;
    double threshold;
    band *bands;
    qb_watch watch;
} job;

/* The integral images must start as zeros. */
static void integrate(const uint8_t *channels, int32_t rows, int32_t columns, qb_strides s,
                      uint32_t *integrals) {
    for (int64_t row = 0; row < rows; row++) {
        uint32_t sums[QB_CHANNELS] = {0}, *above = integrals + row * s.row + 1;
        for (int64_t column = 0; column < columns; column++)
            for (int64_t c = 0; c < QB_CHANNELS; c++)
                above[c * s.channel + s.row + column] = sums[c] +=
                    channels[(c * rows + row) * columns + column];
        for (int64_t c = 0; c < QB_CHANNELS; c++, above += s.channel)
            for (int64_t column = 0; column < columns; column++)
                above[s.row + column] += above[column];
    }
}

static bool append(band *band, qb_box box) {
    if (band->count == band->room) {
        qb_box *grown = realloc(band->boxes, (size_t)(2 * band->room + 64) * sizeof box);
        if (!grown)
            return false;
        band->boxes = grown;
        band->room = 2 * band->room + 64;
    }
    band->boxes[band->count++] = box;
    return true;
}

static qb_status scan_band(void *context, int64_t index, int worker, qb_error *error) {
    (void)worker;
    job *job = context;
    if (qb_interrupted(&job->watch, qb_now()))
        return QB_FAIL(error, QB_INTERRUPTED, "interrupted");
    const qb_cascade *cascade = job->cascade;
    band *band = &job->bands[index];
    const qb_view *view = band->view;
    int32_t rows = band->rows + cascade->rows - 1, across = view->columns - cascade->columns + 1;
    int64_t width = view->columns + 1;
    qb_strides strides = {(rows + 1) * width, width, 1};

    QB_SCRATCH(scratch);
    uint8_t *channels = QB_NEW(&scratch, uint8_t, QB_CHANNELS *strides.channel);
    qb_probe *probes = QB_NEW(&scratch, qb_probe, job->num_rectangles);
    float *scores = QB_NEW(&scratch, float, across + QB_PAD);
    if (scratch.failed || !job->kernels->channels(job->image, view, band->first, rows, channels))
        return QB_OUT_OF_MEMORY(error);
    uint32_t *integrals = QB_ZEROS(&scratch, uint32_t, QB_CHANNELS *strides.channel + QB_PAD);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    integrate(channels, rows, view->columns, strides, integrals);
    for (int64_t k = 0; k < job->num_rectangles; k++)
        qb_make_probe(&cascade->rectangles[k], strides, &probes[k]);

    double step = view->scale * view->tile;
    for (int32_t row = 0; row < band->rows; row++) {
        job->kernels->scan(cascade, probes, integrals + row * width, across, scores);
        for (int32_t column = 0; column < across; column++)
            if (scores[column] >= job->threshold &&
                !append(band,
                        (qb_box){view->top + (band->first + row) * step, view->left + column * step,
                                 cascade->rows * step, cascade->columns * step, scores[column]}))
                return QB_OUT_OF_MEMORY(error);
    }
    return QB_OK;
}

static qb_status check_cascade(const qb_cascade *cascade, int64_t *count, qb_error *error) {
    QB_TRY(qb_check_window(cascade->rows, cascade->columns, error));
    QB_REQUIRE(cascade->num_stages >= 0 && (cascade->stages || !cascade->num_stages),
               "the stages are missing");
    for (int32_t k = 0; k < cascade->num_stages; k++) {
        qb_stage stage = cascade->stages[k];
        QB_REQUIRE(stage.count >= 0 && stage.scale >= 0 && stage.scale < 1e20f,
                   "stage %d has a bad count or scale", k);
        *count += stage.count;
    }
    return qb_check_rectangles(cascade->rows, cascade->columns, *count, cascade->rectangles, error);
}

/* Counts the bands, and writes them too if there is somewhere to. */
static int64_t cut_bands(const qb_cascade *cascade, const qb_scan *scan, band *bands) {
    int64_t count = 0;
    for (int32_t k = 0; k < scan->num_views; k++) {
        const qb_view *view = &scan->views[k];
        int32_t rows = view->columns < cascade->columns ? 0 : view->rows - cascade->rows + 1;
        int32_t each = rows > 0 ? (int32_t)qb_ceil_div(rows, qb_ceil_div(rows, BAND)) : 0;
        for (int32_t first = 0; first < rows; first += each, count++)
            if (bands)
                bands[count] = (band){view, first, QB_MIN(each, rows - first), NULL, 0, 0};
    }
    return count;
}

qb_status qb_detect(const qb_cascade *cascade, const qb_image *image, const qb_scan *scan,
                    const qb_options *options, qb_box **boxes, int64_t *count, qb_error *error) {
    QB_REQUIRE(cascade && image && scan && boxes && count, "a required pointer is NULL");
    QB_REQUIRE(scan->num_views >= 0 && (scan->views || !scan->num_views), "the views are missing");
    QB_REQUIRE(!isnan(scan->threshold) && scan->overlap >= 0, "a bad threshold or overlap");
    QB_TRY(qb_check_options(options, error));
    job job = {.cascade = cascade, .image = image, .threshold = fmax(scan->threshold, 0)};
    QB_TRY(check_cascade(cascade, &job.num_rectangles, error));
    double work = 0;
    for (int32_t k = 0; k < scan->num_views; k++) {
        QB_TRY(qb_check_view(image, &scan->views[k], error));
        work += 20.0 * scan->views[k].rows * scan->views[k].columns;
    }
    QB_TRY(qb_dispatch(&job.kernels, error));
    qb_watch_start(&job.watch, options);

    QB_SCRATCH(scratch);
    int64_t num_bands = cut_bands(cascade, scan, NULL);
    job.bands = QB_NEW(&scratch, band, num_bands);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    cut_bands(cascade, scan, job.bands);
    int threads = qb_threads_for(options->num_threads, num_bands, work);
    qb_status status = qb_parallel(threads, num_bands, scan_band, &job, &job.watch, error);

    band all = {0};
    for (int64_t b = 0; b < num_bands; b++) {
        for (int64_t k = 0; status == QB_OK && k < job.bands[b].count; k++)
            if (!append(&all, job.bands[b].boxes[k]))
                status = QB_OUT_OF_MEMORY(error);
        free(job.bands[b].boxes);
    }
    if (status == QB_OK)
        status = qb_suppress(all.boxes, &all.count, scan->overlap, error);
    if (status != QB_OK) {
        free(all.boxes);
        return status;
    }
    *boxes = all.boxes;
    *count = all.count;
    return QB_OK;
}

void qb_boxes_free(qb_box *boxes) {
    free(boxes);
}
