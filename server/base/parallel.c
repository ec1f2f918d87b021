/* There is no pool of threads. A call starts helpers of its own, and joins them before it returns. The caller
 * and its helpers each take the next part from one counter, until the parts run out or one fails.
 *
 * So that jobs do not crowd each other, the process counts its busy cores: one for each worker that has a
 * job, and one for each helper that computes. parallel_run starts a helper only if a core is idle. */
#include "base/parallel.h"

#include "base/json_memory.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

enum { MAX_HELPERS = 31 };

static atomic_size_t busy_cores;

typedef struct {
    PartFunction *function;
    void *context;
    size_t count;
    atomic_size_t next;
    bool borrows_cores;
    atomic_bool has_lost_json;
    pthread_mutex_t lock; /* guards the rest */
    size_t failed_part;
    Error *error;
} Parts;

size_t parallel_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

void parallel_occupy_core(void) {
    atomic_fetch_add(&busy_cores, 1);
}

void parallel_release_core(void) {
    assert(atomic_load(&busy_cores) > 0);
    atomic_fetch_sub(&busy_cores, 1);
}

/* The caller's own core counts as busy even when it is no worker. */
static bool borrow_core(size_t already_borrowed) {
    size_t cores = parallel_core_count();
    size_t busy = atomic_load(&busy_cores);
    while (busy < cores && already_borrowed + 1 < cores)
        if (atomic_compare_exchange_weak(&busy_cores, &busy, busy + 1))
            return true;
    return false;
}

static void work(Parts *parts) {
    Error error;
    error_clear(&error);
    for (size_t part; (part = atomic_fetch_add(&parts->next, 1)) < parts->count;) {
        if (parts->function(parts->context, part, &error))
            continue;
        atomic_store(&parts->next, parts->count);
        pthread_mutex_lock(&parts->lock);
        if (part < parts->failed_part) {
            parts->failed_part = part;
            *parts->error = error;
        }
        pthread_mutex_unlock(&parts->lock);
    }
}

static void *help(void *argument) {
    Parts *parts = argument;
    work(parts);
    if (parts->borrows_cores)
        parallel_release_core();
    if (json_memory_failed())
        parts->has_lost_json = true;
    return NULL;
}

static bool run_parts(Parts *parts, size_t threads) {
    pthread_t helpers[MAX_HELPERS];
    size_t started = 0;
    parts->failed_part = SIZE_MAX;
    pthread_mutex_init(&parts->lock, NULL);
    size_t wanted = MIN(MIN(threads, parts->count), MAX_HELPERS + 1); /* with this thread */
    while (started + 1 < wanted) {
        if (parts->borrows_cores && !borrow_core(started))
            break;
        if (pthread_create(&helpers[started], NULL, help, parts) != 0) {
            if (parts->borrows_cores)
                parallel_release_core();
            break;
        }
        started++;
    }
    work(parts);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (parts->has_lost_json)
        json_memory_note_failure();
    pthread_mutex_destroy(&parts->lock);
    return parts->failed_part == SIZE_MAX;
}

bool parallel_run(size_t count, PartFunction *function, void *context, Error *error) {
    Parts parts = {function, context, count, .borrows_cores = true, .error = error};
    return run_parts(&parts, count);
}

bool parallel_wait(size_t count, size_t threads, PartFunction *function, void *context, Error *error) {
    Parts parts = {function, context, count, .error = error};
    return run_parts(&parts, threads);
}
