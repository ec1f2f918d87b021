/* A worker claims a job, runs one attempt at it, and sleeps when the queue has nothing for it. An attempt
 * that succeeds ends its job by itself. For one that fails, the worker decides:
 *
 *   - after a fault that may pass, or when the daemon stops, the job goes back to the queue;
 *   - after a fault in the data, the job fails, and what its steps found wrong is stored with it;
 *   - after any other, it just fails. */
#include "jobs/service_internal.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "jobs/attempt/attempt.h"

#include <assert.h>
#include <math.h>
#include <sodium.h>

enum { MAX_FAULTS = 5, BOOKKEEPING_SECONDS = 30 };

/* ---- What other threads ask of workers ---- */

void workers_wake_one(Service *service) {
    pthread_mutex_lock(&service->monitor.lock);
    service->wakeups += service->wakeups < service->worker_count;
    pthread_cond_signal(&service->monitor.changed);
    pthread_mutex_unlock(&service->monitor.lock);
}

void workers_stop_job(Service *service, const char *job_id, int attempt, ErrorCode reason) {
    pthread_mutex_lock(&service->monitor.lock);
    for (Worker *worker = service->workers; worker < service->workers + service->worker_count; worker++) {
        if (worker->task && (!job_id || strcmp(worker->job.id, job_id) == 0) &&
            (!attempt || worker->job.attempt == attempt))
            task_stop(worker->task, reason);
    }
    pthread_mutex_unlock(&service->monitor.lock);
}

json_t *worker_observe(Worker *worker, JobRef *job) {
    pthread_mutex_lock(&worker->service->monitor.lock);
    json_t *progress = worker->task ? progress_to_json(task_progress(worker->task)) : NULL;
    *job = worker->job;
    pthread_mutex_unlock(&worker->service->monitor.lock);
    return progress;
}

/* ---- After a failure ---- */

/* Doubles with each fault, and is spread so that jobs which failed together do not return together. */
static double back_off_seconds(const Settings *settings, int faults) {
    return ldexp(settings->retry_seconds, faults) * (0.75 + randombytes_uniform(500) / 1000.0);
}

static bool is_retried(const Claim *claim, const Error *failure) {
    return failure->code == ERROR_SHUTTING_DOWN ||
           (db_error_may_pass(failure) && claim->faults + 1 < MAX_FAULTS);
}

static bool try_to_record(Service *service, Attempt *attempt, const Claim *claim, const Error *failure,
                          Error *error) {
    Db *db = pool_take(service->worker_pool, NULL, error);
    if (!db)
        return false;
    db_set_timeout(db, BOOKKEEPING_SECONDS);
    bool is_fault = failure->code != ERROR_SHUTTING_DOWN;
    double delay = is_fault ? back_off_seconds(service->settings, claim->faults) : 0;
    bool ok = is_retried(claim, failure) ? queue_release(db, &claim->job, delay, is_fault, error)
                                         : attempt_abandon(attempt, db, failure, error);
    pool_give(service->worker_pool, db);
    return ok;
}

/* Keeps trying while the database is away. If it gives up, the lease runs out and the job is rescued. */
static void record_failure(Service *service, Attempt *attempt, const Claim *claim, Error *failure) {
    Error error = {0};
    while (!try_to_record(service, attempt, claim, failure, &error)) {
        if (error.code == ERROR_CANCELLED) {
            *failure = error;
        } else if ((db_error_may_pass(&error) || error.code == ERROR_QUERY_TIMEOUT) &&
                   !service->is_stopping) {
            clock_sleep(service->tick_seconds);
        } else {
            log_write(LOG_WARNING, "attempt %d ended without a record: %s", claim->job.attempt, error.detail);
            service->wants_stray_search = true;
            return;
        }
    }
    JobState ended = failure->code == ERROR_CANCELLED ? JOB_CANCELLED : JOB_FAILED;
    service_note_outcome(service, is_retried(claim, failure) ? JOB_QUEUED : ended, failure);
}

/* `db` is given back. */
static void settle_failure(Service *service, Attempt *attempt, const Claim *claim, Db *db, Error *failure) {
    db_rollback(db);
    Error error = {0};
    bool is_over_data = error_status(failure->code) == error_status(ERROR_INVALID_VALUE);
    bool is_recorded = is_over_data && attempt_fail_with_findings(attempt, db, failure, &error);
    pool_give(service->worker_pool, db);
    if (is_recorded) {
        service_note_outcome(service, JOB_FAILED, failure);
        return;
    }
    /* The next attempt fails in the same way, and may be able to store why. */
    if (db_error_may_pass(&error) || error.code == ERROR_SHUTTING_DOWN)
        *failure = error;
    record_failure(service, attempt, claim, failure);
}

/* ---- The loop ---- */

static bool runs_last_attempt(Service *service) {
    bool is_found = false;
    pthread_mutex_lock(&service->monitor.lock);
    for (size_t i = 0; i < service->worker_count; i++)
        is_found |= service->workers[i].task && service->workers[i].is_last_attempt;
    pthread_mutex_unlock(&service->monitor.lock);
    return is_found;
}

static void take_job(Worker *worker, Attempt *attempt, const Claim *claim) {
    Service *service = worker->service;
    *attempt =
        (Attempt){claim->job, &service->settings->connections, service->worker_pool, service->spare_pool};
    attempt_init(attempt, settings_limits(service->settings));
    pthread_mutex_lock(&service->monitor.lock);
    assert(!worker->task);
    worker->task = &attempt->task;
    worker->job = claim->job;
    worker->is_last_attempt = claim->is_last_attempt;
    if (service->is_stopping)
        task_stop(worker->task, ERROR_SHUTTING_DOWN);
    pthread_mutex_unlock(&service->monitor.lock);
}

static void leave_job(Worker *worker, Attempt *attempt, double seconds) {
    Service *service = worker->service;
    pthread_mutex_lock(&service->monitor.lock);
    worker->task = NULL;
    service->counters.job_seconds += seconds;
    service->counters.rows_stored += attempt->rows_stored;
    service->counters.bytes_stored += attempt->task.stored_bytes;
    pthread_mutex_unlock(&service->monitor.lock);
    attempt_destroy(attempt);
}

/* A job that brings its daemon down takes its neighbours with it. So that they do not use up their attempts
 * too, a daemon runs only one job at a time that is on its last. */
static bool claim_job(Worker *worker, Db *db, Attempt *attempt, Claim *claim) {
    Service *service = worker->service;
    Error error = {0};
    db_set_timeout(db, BOOKKEEPING_SECONDS);
    pthread_mutex_lock(&service->claiming);
    bool has_job =
        !service->is_draining &&
        queue_claim(db, service->settings->lease_seconds, !runs_last_attempt(service), claim, &error) &&
        claim->row;
    if (has_job)
        take_job(worker, attempt, claim);
    pthread_mutex_unlock(&service->claiming);
    db_set_timeout(db, 0);
    return has_job;
}

/* False when there was no job to run. */
static bool run_next_job(Worker *worker) {
    Service *service = worker->service;
    Error error = {0};
    Attempt attempt;
    Claim claim;
    Db *db = pool_take(service->worker_pool, NULL, &error);
    if (!db || !claim_job(worker, db, &attempt, &claim)) {
        pool_give(service->worker_pool, db);
        return false;
    }
    double started = clock_seconds();
    log_set_job(claim.job.id);
    log_fields(LOG_INFO, "job started", &(LogField){"attempt", .number = claim.job.attempt}, 1);
    parallel_occupy_core();
    db_set_task(db, &attempt.task);
    if (attempt_run(&attempt, db, claim.spec, &error)) {
        pool_give(service->worker_pool, db);
        service_note_outcome(service, JOB_SUCCEEDED, NULL);
        if (attempt.plan.keep_runs)
            service->wants_expiry = true;
    } else {
        settle_failure(service, &attempt, &claim, db, &error);
    }
    parallel_release_core();
    leave_job(worker, &attempt, clock_seconds() - started);
    db_free(claim.row);
    log_set_job(NULL);
    return true;
}

static bool await_wakeup(Service *service) {
    pthread_mutex_lock(&service->monitor.lock);
    while (!service->wakeups && !service->is_draining)
        pthread_cond_wait(&service->monitor.changed, &service->monitor.lock);
    service->wakeups -= service->wakeups > 0;
    pthread_mutex_unlock(&service->monitor.lock);
    return !service->is_draining;
}

void *worker_main(void *context) {
    Worker *worker = context;
    do {
        while (run_next_job(worker)) {
        }
    } while (await_wakeup(worker->service));
    return NULL;
}
