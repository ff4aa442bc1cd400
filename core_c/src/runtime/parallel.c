#include "runtime/parallel.h"

#include <sched.h>
#include <time.h>

static const double POLL_SECONDS = 0.05;
#ifdef QB_SANITIZED
static const double NANOSECONDS_A_THREAD = 1; /* so that small tests start threads */
#else
static const double NANOSECONDS_A_THREAD = 1e5;
#endif

double qb_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void qb_watch_start(qb_watch *watch, const qb_options *options) {
    watch->poll = options->poll;
    watch->context = options->poll_context;
    watch->caller = pthread_self();
    watch->next_poll = qb_now() + POLL_SECONDS;
    atomic_init(&watch->interrupted, false);
}

bool qb_interrupted(qb_watch *watch, double now) {
    if (atomic_load(&watch->interrupted))
        return true;
    if (!watch->poll || !pthread_equal(pthread_self(), watch->caller) || now < watch->next_poll)
        return false;
    watch->next_poll = now + POLL_SECONDS;
    if (watch->poll(watch->context))
        atomic_store(&watch->interrupted, true);
    return atomic_load(&watch->interrupted);
}

int qb_threads_for(int32_t requested, int64_t num_tasks, double work) {
    double useful = fmin((double)num_tasks, work / NANOSECONDS_A_THREAD);
    return (int)fmax(1, fmin(useful, QB_MIN(requested, QB_MAX_THREADS)));
}

typedef struct team {
    qb_task *task;
    void *context;
    int64_t num_tasks;
    atomic_llong next;
    atomic_int running;
} team;

typedef struct member {
    team *team;
    int number;
    pthread_t thread;
    int64_t index;
    qb_status status;
    qb_error error;
} member;

static void *work(void *argument) {
    member *self = argument;
    team *team = self->team;
    while ((self->index = atomic_fetch_add(&team->next, 1)) < team->num_tasks) {
        self->status = team->task(team->context, self->index, self->number, &self->error);
        if (self->status != QB_OK) {
            atomic_store(&team->next, team->num_tasks);
            break;
        }
    }
    atomic_fetch_sub(&team->running, 1);
    return NULL;
}

/* A short wait spins, because waking from sleep costs more than most tasks. A long one sleeps, and
 * keeps polling on behalf of the others. */
static void await(team *team, qb_watch *watch) {
    double start = qb_now();
    while (atomic_load(&team->running) > 0) {
        double now = qb_now();
        if (watch)
            qb_interrupted(watch, now);
        if (now - start < 1e-3)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
}

qb_status qb_parallel(int num_threads, int64_t num_tasks, qb_task *task, void *context,
                      qb_watch *watch, qb_error *error) {
    if (num_threads == 1) {
        for (int64_t index = 0; index < num_tasks; index++)
            QB_TRY(task(context, index, 0, error));
        return QB_OK;
    }
    QB_SCRATCH(scratch);
    member *members = QB_NEW(&scratch, member, num_threads);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    team team = {.task = task, .context = context, .num_tasks = num_tasks};
    atomic_init(&team.next, 0);
    atomic_init(&team.running, num_threads);
    for (int i = 0; i < num_threads; i++)
        members[i] = (member){.team = &team, .number = i};

    /* If the system refuses a thread, those that did start do all the work. */
    int started = 1;
    while (started < num_threads &&
           !pthread_create(&members[started].thread, NULL, work, &members[started]))
        started++;
    atomic_fetch_sub(&team.running, num_threads - started);
    work(&members[0]);
    await(&team, watch);

    member *failed = NULL;
    for (int i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(members[i].thread, NULL);
        if (members[i].status != QB_OK && (!failed || members[i].index < failed->index))
            failed = &members[i];
    }
    return failed ? QB_FAIL(error, failed->status, "%s", failed->error.message) : QB_OK;
}
