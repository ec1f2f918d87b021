/* A worker claims a job, runs one attempt at it, and sleeps when the queue has nothing for it. An attempt
 * that succeeds ends its job by itself. For one that fails, the worker decides:
 *
 *   - after a fault that may pass, when the daemon stops, or to make way for others (fairness.c), the job
 *     goes back to the queue;
 *   - after a fault in the data, the job fails, and what its steps found wrong is stored with it;
 *   - after any other, it just fails. */
#include "jobs/service_internal.h"

#include "base/clock.h"
#include "base/parallel.h"

#include <assert.h>
#include <math.h>
#include <sodium.h>

enum { MAX_FAULTS = 5, BOOKKEEPING_SECONDS = 30 };

/* ---- What other threads ask of workers ---- */

static void wake_workers(Service *service, bool wakes_ordinary) {
    pthread_mutex_lock(&service->monitor.lock);
    service->wakeups += wakes_ordinary && service->wakeups < service->worker_count;
    service->express_wakeups = 1;
    pthread_cond_broadcast(&service->monitor.changed);
    pthread_mutex_unlock(&service->monitor.lock);
}

void workers_wake_one(Service *service) {
    wake_workers(service, true);
}

void workers_stop_job(Service *service, const char *job_id, int attempt, ErrorCode reason) {
    pthread_mutex_lock(&service->monitor.lock);
    for (Worker *worker = service->workers; worker < service->workers + service->worker_count; worker++) {
        if (worker->attempt && (!job_id || strcmp(worker->job.id, job_id) == 0) &&
            (!attempt || worker->job.attempt == attempt))
            task_stop(&worker->attempt->task, reason);
    }
    pthread_mutex_unlock(&service->monitor.lock);
}

json_t *worker_observe(Worker *worker, JobRef *job) {
    pthread_mutex_lock(&worker->service->monitor.lock);
    json_t *progress = worker->attempt ? attempt_progress(worker->attempt) : NULL;
    *job = worker->job;
    pthread_mutex_unlock(&worker->service->monitor.lock);
    return progress;
}

/* ---- After a failure ---- */

/* Doubles with each fault, and is spread so that jobs which failed together do not return together. */
static double back_off_seconds(const Settings *settings, int faults) {
    return ldexp(settings->retry_seconds, faults) * (0.75 + randombytes_uniform(500) / 1000.0);
}

/* What becomes of a job whose attempt has failed. */
typedef struct {
    bool is_queued_again;
    Release release;
} Verdict;

static Verdict judge_failure(const Worker *worker, const Claim *claim, Error *failure) {
    double delay;
    if (is_set_aside(worker, claim, failure, &delay) || failure->code == ERROR_SHUTTING_DOWN)
        return (Verdict){true, {delay}};
    if (db_error_may_pass(failure) && claim->faults + 1 < MAX_FAULTS)
        return (Verdict){true,
                         {back_off_seconds(worker->service->settings, claim->faults), .is_fault = true}};
    return (Verdict){false};
}

/* A job that was set aside at a lock goes on showing which. */
static bool queue_again(Attempt *attempt, Db *db, Release release, Error *error) {
    bool shows_lock = !release.is_fault && release.delay_seconds > 0;
    json_t *progress = shows_lock ? attempt_progress(attempt) : NULL;
    release.progress = progress;
    bool ok = queue_release(db, &attempt->job, release, error);
    json_decref(progress);
    return ok;
}

static bool try_to_record(const Worker *worker, Verdict verdict, const Error *failure, Error *error) {
    Pool *pool = worker->service->worker_pool;
    Db *db = pool_take(pool, NULL, error);
    if (!db)
        return false;
    db_set_timeout(db, BOOKKEEPING_SECONDS);
    bool ok = verdict.is_queued_again ? queue_again(worker->attempt, db, verdict.release, error)
                                      : attempt_abandon(worker->attempt, db, failure, error);
    pool_give(pool, db);
    return ok;
}

/* Keeps trying while the database is away. If it gives up, the lease runs out and the job is rescued. */
static void record_failure(const Worker *worker, Verdict verdict, Error *failure) {
    Service *service = worker->service;
    Error error = {0};
    while (!try_to_record(worker, verdict, failure, &error)) {
        if (error.code == ERROR_CANCELLED) {
            *failure = error;
            verdict.is_queued_again = false;
        } else if ((db_error_may_pass(&error) || error.code == ERROR_QUERY_TIMEOUT) &&
                   !service->is_stopping) {
            clock_sleep(service->tick_seconds);
        } else {
            log_write(LOG_WARNING, "attempt %d ended without a record: %s", worker->job.attempt,
                      error.detail);
            service->wants_stray_search = true;
            return;
        }
    }
    JobState ended = failure->code == ERROR_CANCELLED ? JOB_CANCELLED : JOB_FAILED;
    service_note_outcome(service, verdict.is_queued_again ? JOB_QUEUED : ended, failure);
}

/* `db` is given back. */
static void settle_failure(const Worker *worker, const Claim *claim, Db *db, Error *failure) {
    Service *service = worker->service;
    db_rollback(db);
    if (failure->code == ERROR_DISK_FULL && atomic_load(&worker->attempt->task.stop) == ERROR_DISK_FULL)
        disk_fail_full(service->disk, failure);
    Verdict verdict = judge_failure(worker, claim, failure);
    Error error = {0};
    bool is_over_data =
        !verdict.is_queued_again && error_status(failure->code) == error_status(ERROR_INVALID_VALUE);
    bool is_recorded = is_over_data && attempt_fail_with_findings(worker->attempt, db, failure, &error);
    pool_give(service->worker_pool, db);
    if (is_recorded) {
        service_note_outcome(service, JOB_FAILED, failure);
        return;
    }
    /* The next attempt fails in the same way, and may be able to store why. */
    if (error.code != ERROR_NONE && failure->code != ERROR_TIME_LIMIT) {
        verdict = judge_failure(worker, claim, &error);
        if (verdict.is_queued_again)
            *failure = error;
    }
    record_failure(worker, verdict, failure);
}

/* ---- The loop ---- */

static bool runs_last_attempt(Service *service) {
    bool is_found = false;
    pthread_mutex_lock(&service->monitor.lock);
    for (size_t i = 0; i < service->worker_count; i++)
        is_found |= service->workers[i].attempt && service->workers[i].is_last_attempt;
    pthread_mutex_unlock(&service->monitor.lock);
    return is_found;
}

static void take_job(Worker *worker, Attempt *attempt, const Claim *claim) {
    Service *service = worker->service;
    *attempt =
        (Attempt){claim->job, &service->settings->connections, service->worker_pool, service->spare_pool};
    Limits limits = settings_limits(service->settings);
    attempt_init(attempt, worker->is_express ? express_limits(limits) : limits);
    pthread_mutex_lock(&service->monitor.lock);
    assert(!worker->attempt);
    worker->attempt = attempt;
    worker->started = clock_seconds();
    worker->job = claim->job;
    worker->is_last_attempt = claim->is_last_attempt;
    if (service->is_stopping)
        task_stop(&attempt->task, ERROR_SHUTTING_DOWN);
    pthread_mutex_unlock(&service->monitor.lock);
}

static void leave_job(Worker *worker, Attempt *attempt) {
    Service *service = worker->service;
    pthread_mutex_lock(&service->monitor.lock);
    worker->attempt = NULL;
    service->counters.job_seconds += clock_seconds() - worker->started;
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
    ClaimRequest request = {service->settings->lease_seconds, !runs_last_attempt(service),
                            worker->is_express};
    bool has_job = !service->is_draining && queue_claim(db, request, claim, &error) && claim->row;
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
    if (!service_check_room(service, &error) || (worker->is_express && !express_is_needed(service)))
        return false;
    Db *db = pool_take(service->worker_pool, NULL, &error);
    if (!db || !claim_job(worker, db, &attempt, &claim)) {
        pool_give(service->worker_pool, db);
        return false;
    }
    log_set_job(claim.job.id);
    log_fields(LOG_INFO, "job started", &(LogField){"attempt", .number = claim.job.attempt}, 1);
    /* This may have been the last free worker. */
    if (!worker->is_express)
        wake_workers(service, false);
    parallel_occupy_core();
    db_set_task(db, &attempt.task);
    if (attempt_run(&attempt, db, claim.spec, &error)) {
        pool_give(service->worker_pool, db);
        service_note_outcome(service, JOB_SUCCEEDED, NULL);
        if (attempt.plan.keep_runs)
            service->wants_expiry = true;
    } else {
        settle_failure(worker, &claim, db, &error);
    }
    parallel_release_core();
    leave_job(worker, &attempt);
    db_free(claim.row);
    log_set_job(NULL);
    return true;
}

static bool await_wakeup(const Worker *worker) {
    Service *service = worker->service;
    size_t *wakeups = worker->is_express ? &service->express_wakeups : &service->wakeups;
    pthread_mutex_lock(&service->monitor.lock);
    while (!*wakeups && !service->is_draining)
        pthread_cond_wait(&service->monitor.changed, &service->monitor.lock);
    *wakeups -= *wakeups > 0;
    pthread_mutex_unlock(&service->monitor.lock);
    return !service->is_draining;
}

void *worker_main(void *context) {
    Worker *worker = context;
    do {
        while (run_next_job(worker)) {
        }
    } while (await_wakeup(worker));
    return NULL;
}
