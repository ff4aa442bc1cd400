/* A queue of numbered events, each of which is in it at most once. */
#ifndef QB_EVENTS_H
#define QB_EVENTS_H

#include "runtime/support.h"

/* Of two events at one time, the one of lower rank comes first. */
typedef struct qb_event {
    int64_t time, rank;
    int32_t id;
} qb_event;

/* A binary heap from index 1. An id's position is 0 while it is absent. */
typedef struct qb_events {
    qb_event *heap;
    int32_t *positions, count;
} qb_events;

static inline qb_events qb_new_events(qb_arena *arena, int32_t num_ids) {
    return (qb_events){QB_NEW(arena, qb_event, num_ids + 1), QB_ZEROS(arena, int32_t, num_ids), 0};
}

static inline bool qb_sooner(qb_event a, qb_event b) {
    return a.time != b.time ? a.time < b.time : a.rank < b.rank;
}

/* Fills a hole in the heap with the event, which rises or sinks to where it belongs. */
static inline void qb_sift(qb_events *queue, int32_t hole, qb_event event) {
    qb_event *heap = queue->heap;
    for (;;) {
        int32_t other = hole / 2;
        if (!other || !qb_sooner(event, heap[other])) {
            other = 2 * hole;
            other += other < queue->count && qb_sooner(heap[other + 1], heap[other]);
            if (other > queue->count || !qb_sooner(heap[other], event))
                break;
        }
        heap[hole] = heap[other];
        queue->positions[heap[hole].id] = hole;
        hole = other;
    }
    heap[hole] = event;
    queue->positions[event.id] = hole;
}

/* Adds the event, or replaces the one with its id. */
static inline void qb_put_event(qb_events *queue, qb_event event) {
    int32_t position = queue->positions[event.id];
    qb_sift(queue, position ? position : ++queue->count, event);
}

static inline qb_event qb_next_event(qb_events *queue) {
    qb_event first = queue->heap[1];
    if (--queue->count)
        qb_sift(queue, 1, queue->heap[queue->count + 1]);
    queue->positions[first.id] = 0;
    return first;
}

static inline void qb_clear_events(qb_events *queue) {
    for (; queue->count; queue->count--)
        queue->positions[queue->heap[queue->count].id] = 0;
}

#endif
