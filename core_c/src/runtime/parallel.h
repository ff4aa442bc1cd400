/* Threads that live for one call, and the signals that stop their work. */
#ifndef QB_PARALLEL_H
#define QB_PARALLEL_H

#include <pthread.h>
#include <stdatomic.h>

#include "runtime/support.h"

#define QB_MAX_THREADS 256

double qb_now(void);

/* Asks the caller, on the caller's own thread, whether to give up. */
typedef struct qb_watch {
    int (*poll)(void *context);
    void *context;
    pthread_t caller;
    double next_poll;
    atomic_bool interrupted;
} qb_watch;

void qb_watch_start(qb_watch *watch, const qb_options *options);
bool qb_interrupted(qb_watch *watch, double now);

/* Worker numbers are below the number of threads, and select a thread's own scratch space. */
typedef qb_status qb_task(void *context, int64_t index, int worker, qb_error *error);

/* How many threads are worth starting for this many tasks and about `work` nanoseconds in all. */
int qb_threads_for(int32_t requested, int64_t num_tasks, double work);

/* Runs tasks 0 to num_tasks - 1, in rising order of start. A failure skips the tasks not yet
 * started, and the lowest failed task is reported. `watch` may be NULL. */
qb_status qb_parallel(int num_threads, int64_t num_tasks, qb_task *task, void *context,
                      qb_watch *watch, qb_error *error);

#endif
