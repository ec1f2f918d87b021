/* Two rules keep one job from holding up the rest. Both work by setting a job aside: its attempt is stopped,
 * and it goes back to its place in the queue, which costs it no try.
 *
 * Small jobs. Beside its ordinary workers a daemon has an express worker, which works only while all of them
 * are taken up. It passes over jobs with large files. Whether any other job is small shows only when it runs,
 * so it gets one attempt with little time and memory, and is set aside if that is not enough. The ordinary
 * workers always take the oldest job, so large ones lose nothing by this.
 *
 * Locks. A job that waits for a lock keeps its worker for as long as no other job needs that. Otherwise it is
 * set aside once it has waited as long as it had worked, so that the work which is thrown away never costs
 * more than the waiting did. */
#include "jobs/service_internal.h"

#include "base/clock.h"

#include <math.h>

enum { EXPRESS_MEMORY_BYTES = 32 << 20 };
static const double EXPRESS_SECONDS = 2;

/* An ordinary worker that has only just begun may well be free in a moment. */
static const double TAKEN_UP_SECONDS = 0.05;

static const double LEAST_PATIENCE_SECONDS = 1, LONGEST_DELAY_SECONDS = 30;

/* When the last of the ordinary workers took its job; 0 if one is idle. The monitor is held. */
static double busy_since(const Service *service) {
    double latest = 0;
    for (const Worker *worker = service->workers; worker < service->workers + service->worker_count;
         worker++) {
        if (worker->is_express)
            continue;
        if (!worker->attempt)
            return 0;
        latest = fmax(latest, worker->started);
    }
    return latest;
}

bool express_is_needed(Service *service) {
    for (;;) {
        pthread_mutex_lock(&service->monitor.lock);
        double since = busy_since(service);
        pthread_mutex_unlock(&service->monitor.lock);
        double early = since + TAKEN_UP_SECONDS - clock_seconds();
        if (since == 0 || early <= 0)
            return since > 0;
        clock_sleep(early);
    }
}

Limits express_limits(Limits usual) {
    usual.memory_bytes =
        usual.memory_bytes < EXPRESS_MEMORY_BYTES ? usual.memory_bytes : EXPRESS_MEMORY_BYTES;
    usual.seconds = fmin(usual.seconds, EXPRESS_SECONDS);
    return usual;
}

/* The job that has outwaited its patience and would lose the least work, unless a worker is or will soon be
 * free. The monitor is held. */
static const Worker *find_stuck_worker(const Service *service) {
    if (busy_since(service) == 0)
        return NULL;
    const Worker *stuck = NULL;
    double least_worked = INFINITY;
    for (const Worker *worker = service->workers; worker < service->workers + service->worker_count;
         worker++) {
        if (worker->is_express)
            continue;
        if (atomic_load(&worker->attempt->task.stop) != ERROR_NONE)
            return NULL;
        double since = lock_wait_facts(&worker->attempt->lock_wait).since;
        double worked = since - worker->started;
        if (since > 0 && clock_seconds() - since >= fmax(worked, LEAST_PATIENCE_SECONDS) &&
            worked < least_worked) {
            stuck = worker;
            least_worked = worked;
        }
    }
    return stuck;
}

bool free_a_stuck_worker(Service *service, Db *db, Error *error) {
    pthread_mutex_lock(&service->monitor.lock);
    const Worker *stuck = find_stuck_worker(service);
    JobRef job = stuck ? stuck->job : (JobRef){0};
    pthread_mutex_unlock(&service->monitor.lock);
    bool is_wanted = false;
    if (stuck && !queue_has_neglected_job(db, &is_wanted, error))
        return false;
    if (is_wanted)
        workers_stop_job(service, job.id, job.attempt, ERROR_BUSY);
    return true;
}

bool is_set_aside(const Worker *worker, const Claim *claim, Error *failure, double *delay_seconds) {
    const Task *task = &worker->attempt->task;
    *delay_seconds = 0;
    if (worker->is_express)
        return failure->code == ERROR_MEMORY_LIMIT || failure->code == ERROR_TIME_LIMIT;
    if (failure->code != ERROR_BUSY || atomic_load(&task->stop) != ERROR_BUSY)
        return false;
    double seconds = clock_seconds() - worker->started;
    /* Each attempt has the whole time limit, so without this the job could wait for ever. */
    if (claim->seconds_since_start + seconds > task->limits.seconds) {
        error_set(failure, ERROR_TIME_LIMIT, "the job was held up by locks for more than its %g seconds",
                  task->limits.seconds);
        error_hint(failure, "Its progress names the table, and the sessions that hold it.");
        return false;
    }
    error_set(failure, ERROR_BUSY, "the job waits for a lock, and has given its worker to another");
    *delay_seconds = fmin(seconds * claim->job.attempt, LONGEST_DELAY_SECONDS);
    return true;
}
