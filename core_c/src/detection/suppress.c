/* Greedy non-maximum suppression. */
#include "detection/detection.h"

static int by_rank(const void *first, const void *second) {
    const qb_box *a = first, *b = second;
    double keys[] = {b->score - a->score, a->top - b->top, a->left - b->left, a->width - b->width};
    for (int k = 0; k < 4; k++)
        if (keys[k])
            return keys[k] < 0 ? -1 : 1;
    return 0;
}

typedef struct place {
    double top;
    int64_t rank;
} place;

static int by_top(const void *first, const void *second) {
    const place *a = first, *b = second;
    return (a->top > b->top) - (a->top < b->top);
}

static double shared_length(double start, double length, double other, double other_length) {
    return QB_MAX(0, QB_MIN(start + length, other + other_length) - QB_MAX(start, other));
}

static bool clash(const qb_box *a, const qb_box *b, double overlap) {
    double shared = shared_length(a->top, a->height, b->top, b->height) *
                    shared_length(a->left, a->width, b->left, b->width);
    return shared > overlap * QB_MIN(a->height * a->width, b->height * b->width);
}

qb_status qb_suppress(qb_box *boxes, int64_t *count, double overlap, qb_error *error) {
    int64_t total = *count;
    if (total)
        qsort(boxes, (size_t)total, sizeof *boxes, by_rank);
    if (overlap >= 1 || !total)
        return QB_OK;
    QB_SCRATCH(scratch);
    place *places = QB_NEW(&scratch, place, total);
    int64_t *where = QB_NEW(&scratch, int64_t, total);
    bool *gone = QB_ZEROS(&scratch, bool, total);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    double tallest = 0;
    for (int64_t k = 0; k < total; k++) {
        places[k] = (place){boxes[k].top, k};
        tallest = QB_MAX(tallest, boxes[k].height);
    }
    qsort(places, (size_t)total, sizeof *places, by_top);
    for (int64_t k = 0; k < total; k++)
        where[places[k].rank] = k;

    /* Each box that stays looks only at those level with it. */
    *count = 0;
    for (int64_t k = 0; k < total; k++) {
        if (gone[k])
            continue;
        qb_box box = boxes[k];
        int64_t at = where[k];
        while (at > 0 && places[at - 1].top > box.top - tallest)
            at--;
        for (; at < total && places[at].top < box.top + box.height; at++) {
            int64_t other = places[at].rank;
            if (other > k && !gone[other])
                gone[other] = clash(&box, &boxes[other], overlap);
        }
        boxes[(*count)++] = box;
    }
    return QB_OK;
}
