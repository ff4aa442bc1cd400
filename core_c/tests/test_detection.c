#include "check.h"
#include "qboost_detection.h"

enum {
    HEIGHT = 61,
    WIDTH = 203,
    TILES = 4
};

static float pixels[HEIGHT * WIDTH];

/* Votes for a window whose gradients are stronger than its fit's middle bin. */
static qb_rectangle busy_rectangle(const qb_image *image) {
    uint8_t channels[2 * QB_CHANNELS * TILES * TILES], bins[2];
    qb_view on = {20, 100, 1, 4, TILES, TILES}, off = {20, 20, 1, 4, TILES, TILES};
    OK(qb_channels, image, &on, channels);
    OK(qb_channels, image, &off, channels + sizeof channels / 2);
    qb_windows *windows;
    OK(qb_windows_create, 2, TILES, TILES, channels, &windows);
    qb_rectangle rectangle = {0, 0, TILES, TILES, 1, 1, .weights = {0, 1}, .step = 1};
    float masses[] = {1, -1}, histogram[2 * QB_BINS];
    OK(qb_fit_rectangles, windows, masses, 1, &rectangle, 2, histogram);
    OK(qb_bin_rectangles, windows, 1, &rectangle, 2, bins);
    CHECK(bins[0] > bins[1] && histogram[2 * bins[0]] == 0.5 && histogram[2 * bins[1] + 1] == 0.5);
    for (int bin = 0; bin < QB_BINS; bin++)
        rectangle.votes[bin] = bin - bins[0];
    qb_windows_free(windows);
    return rectangle;
}

static void run_tests(void) {
    for (int row = 20; row < 36; row++)
        for (int column = 100; column < 116; column++)
            pixels[row * WIDTH + column] = 200 * ((row / 2 + column / 2) % 2);
    qb_image image = {HEIGHT, WIDTH, pixels};
    qb_rectangle rectangle = busy_rectangle(&image);
    qb_stage stage = {1, 0, 1};
    qb_cascade cascade = {TILES, TILES, 1, &stage, &rectangle};
    qb_view views[] = {{-4, -4, 1, 4, 17, 53}, {-9, -9, 2.3, 4, 9, 25}};
    qb_scan scan = {2, views, -INFINITY, 0.3};
    qb_options options;
    qb_options_defaults(&options, QB_TABU);
    options.num_threads = 2;
    qb_box *boxes;
    int64_t count;
    OK(qb_detect, &cascade, &image, &scan, &options, &boxes, &count);
    CHECK(count == 1 && fabs(boxes[0].top - 20) <= 4 && fabs(boxes[0].left - 100) <= 4);
    qb_boxes_free(boxes);

    views[1].scale = NAN;
    REFUSED("scale", qb_detect, &cascade, &image, &scan, &options, &boxes, &count);
    views[1].scale = 2;
    rectangle.left = 1;
    REFUSED("rectangle", qb_detect, &cascade, &image, &scan, &options, &boxes, &count);
}
