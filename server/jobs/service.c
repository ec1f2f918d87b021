#include "jobs/service_internal.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/json_memory.h"
#include "base/parallel.h"
#include "store/records/migrations.h"
#include "webhooks/sender.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const double LONGEST_TICK_SECONDS = 0.5;
static const double LONGEST_POOL_WAIT_SECONDS = 10;
static const double PROBE_SECONDS = 2;
static const double WAITER_CHECK_SECONDS = 0.25;

/* ---- Starting and stopping ---- */

static size_t spare_connection_count(const Settings *settings) {
    return settings->workers ? (size_t)fmin(16, 2 + (double)parallel_core_count()) : 0;
}

/* With the express worker. */
static size_t worker_count(const Settings *settings) {
    return settings->workers ? (size_t)settings->workers + 1 : 0;
}

static bool has_engine(const Settings *settings) {
    for (size_t i = 0; i < settings->connections.count; i++)
        if (settings->connections.items[i].trino && settings->connections.items[i].is_writable)
            return true;
    return false;
}

size_t service_connection_count(const Settings *settings) {
    /* A worker may also read `default` as a source. Each of the service's own threads has one. */
    size_t threads = 2 + (settings->webhooks.count > 0) + has_engine(settings);
    return (size_t)settings->pool_size + 3 * worker_count(settings) + spare_connection_count(settings) +
           threads;
}

static bool create_pools(Service *service, Error *error) {
    const Settings *settings = service->settings;
    const char *url = settings->database_url;
    double timeout = settings->query_timeout_seconds;
    PoolOptions requests = {url, (size_t)settings->pool_size, fmin(timeout, LONGEST_POOL_WAIT_SECONDS),
                            timeout};
    return (service->request_pool = pool_create(requests, error)) &&
           (service->worker_pool = pool_create((PoolOptions){url, 2 * service->worker_count}, error)) &&
           (service->spare_pool = pool_create((PoolOptions){url, spare_connection_count(settings)}, error));
}

static bool connect_and_migrate(Service *service, Error *error) {
    if (!db_check_sessions(service->settings->database_url, error) || !create_pools(service, error))
        return false;
    Db *db = pool_take(service->request_pool, NULL, error);
    if (db)
        db_set_timeout(db, 0);
    bool ok = db && migrations_apply(db, error);
    pool_give(service->request_pool, db);
    return ok;
}

static bool thread_start(Thread *thread, void *(*function)(void *), void *argument, Error *error) {
    thread->is_started = pthread_create(&thread->id, NULL, function, argument) == 0;
    return thread->is_started || FAIL(error, ERROR_INTERNAL, "could not start a thread");
}

static void thread_join(Thread *thread) {
    if (thread->is_started)
        pthread_join(thread->id, NULL);
    thread->is_started = false;
}

static void *sender_main(void *context) {
    Service *service = context;
    const Settings *settings = service->settings;
    sender_run(&(SenderOptions){.webhooks = &settings->webhooks,
                                .connections = &settings->connections,
                                .database_url = settings->database_url,
                                .limits = settings_limits(settings),
                                .retry_seconds = settings->retry_seconds,
                                .tick_seconds = service->tick_seconds,
                                .lifetime = &service->lifetime,
                                .stop_descriptor = service->stop_descriptor});
    return NULL;
}

bool service_begin_work(Service *service, Error *error) {
    for (size_t i = 0; i < service->worker_count; i++)
        service->workers[i] = (Worker){service, .is_express = i + 1 == service->worker_count};
    bool ok = thread_start(&service->lease_renewer, lease_renewer_main, service, error) &&
              thread_start(&service->janitor, janitor_main, service, error);
    if (ok && has_engine(service->settings))
        ok = thread_start(&service->sweeper, sweeper_main, service, error);
    if (ok && service->settings->webhooks.count)
        ok = thread_start(&service->sender, sender_main, service, error);
    for (size_t i = 0; ok && i < service->worker_count; i++)
        ok = thread_start(&service->workers[i].thread, worker_main, &service->workers[i], error);
    return ok;
}

Service *service_start(const Settings *settings, const Disk *disk, Error *error) {
    Service *service = calloc(1, sizeof *service + worker_count(settings) * sizeof(Worker));
    if (!service) {
        error_set(error, ERROR_MEMORY_LIMIT, "could not allocate the service");
        return NULL;
    }
    service->settings = settings;
    service->tick_seconds = fmin(LONGEST_TICK_SECONDS, settings->lease_seconds / 4);
    service->disk = disk;
    service->worker_count = worker_count(settings);
    service->stop_descriptor = eventfd(0, EFD_CLOEXEC);
    task_init(&service->lifetime, (Limits){0});
    monitor_init(&service->monitor);
    pthread_mutex_init(&service->claiming, NULL);
    pthread_mutex_init(&service->waiters.lock, NULL);
    if (connect_and_migrate(service, error))
        return service;
    service_stop(service);
    return NULL;
}

static size_t count_busy_workers(Service *service, size_t *memory_bytes) {
    size_t count = 0;
    *memory_bytes = 0;
    pthread_mutex_lock(&service->monitor.lock);
    for (const Worker *worker = service->workers; worker < service->workers + service->worker_count;
         worker++) {
        count += worker->attempt != NULL;
        *memory_bytes += worker->attempt ? atomic_load(&worker->attempt->task.budget.used) : 0;
    }
    pthread_mutex_unlock(&service->monitor.lock);
    return count;
}

void service_drain(Service *service) {
    pthread_mutex_lock(&service->monitor.lock);
    service->is_draining = true;
    pthread_cond_broadcast(&service->monitor.changed);
    pthread_mutex_unlock(&service->monitor.lock);

    double deadline = clock_seconds() + service->settings->drain_seconds;
    size_t memory_bytes;
    while (count_busy_workers(service, &memory_bytes) && clock_seconds() < deadline)
        clock_sleep(0.01);
    service->is_stopping = true;
    workers_stop_job(service, NULL, 0, ERROR_SHUTTING_DOWN);
    for (size_t i = 0; i < service->worker_count; i++)
        thread_join(&service->workers[i].thread);
    service->is_drained = true;
    waiters_wake(&service->waiters, NULL);
}

void service_stop(Service *service) {
    task_stop(&service->lifetime, ERROR_SHUTTING_DOWN);
    eventfd_write(service->stop_descriptor, 1);
    thread_join(&service->lease_renewer);
    thread_join(&service->janitor);
    thread_join(&service->sweeper);
    thread_join(&service->sender);
    pool_destroy(service->request_pool);
    pool_destroy(service->worker_pool);
    pool_destroy(service->spare_pool);
    close(service->stop_descriptor);
    task_destroy(&service->lifetime);
    monitor_destroy(&service->monitor);
    pthread_mutex_destroy(&service->claiming);
    pthread_mutex_destroy(&service->waiters.lock);
    free(service);
}

bool service_pause(Service *service, double seconds) {
    struct pollfd stop = {.fd = service->stop_descriptor, .events = POLLIN};
    poll(&stop, 1, (int)(seconds * 1000));
    json_memory_reset();
    return atomic_load(&service->lifetime.stop) == ERROR_NONE;
}

/* ---- Serving requests ---- */

const Settings *service_settings(const Service *service) {
    return service->settings;
}

Pool *service_pool(const Service *service) {
    return service->request_pool;
}

static bool fail_shutting_down(Error *error) {
    return FAIL(error, ERROR_SHUTTING_DOWN, "the daemon is shutting down");
}

bool service_check_ready(Service *service, Error *error) {
    if (service->is_draining)
        return fail_shutting_down(error);
    Db *db = pool_take(service->request_pool, NULL, error);
    if (db)
        db_set_timeout(db, PROBE_SECONDS);
    bool ok = db && db_run(db, "", DB_NONE, error);
    pool_give(service->request_pool, db);
    if (!ok && error->code == ERROR_QUERY_TIMEOUT)
        error->code = ERROR_DATABASE_UNAVAILABLE;
    return ok;
}

bool service_check_room(const Service *service, Error *error) {
    return disk_check_room(service->disk, error);
}

void service_guard_disk(Service *service) {
    Error error = {0};
    if (!service_check_room(service, &error))
        workers_stop_job(service, NULL, 0, ERROR_DISK_FULL);
}

static bool is_in_state(const json_t *job, JobState state) {
    return text_is(text_of(json_string_at(job, "state")), JOB_STATE_NAMES[state]);
}

static void add_live_progress(Service *service, json_t *job) {
    for (size_t i = 0; i < service->worker_count; i++) {
        JobRef running;
        json_t *progress = worker_observe(&service->workers[i], &running);
        if (progress && text_is(text_of(json_string_at(job, "id")), running.id))
            json_object_set(job, "progress", progress);
        json_decref(progress);
    }
}

json_t *service_show_job(Service *service, const char *id, Error *error) {
    Db *db = pool_take(service->request_pool, NULL, error);
    json_t *job = db ? job_show(db, id, error) : NULL;
    pool_give(service->request_pool, db);
    /* A timeout on one row means that the database is busy. As a 422 it would pass for the job's own error.
     */
    if (!job && error->code == ERROR_QUERY_TIMEOUT)
        error->code = ERROR_BUSY;
    if (job && is_in_state(job, JOB_RUNNING))
        add_live_progress(service, job);
    return job;
}

bool service_cancel(Service *service, const char *id, Error *error) {
    bool was_queued = false;
    Db *db = pool_take(service->request_pool, NULL, error);
    bool ok = db && job_cancel(db, id, &was_queued, error);
    pool_give(service->request_pool, db);
    if (was_queued)
        service_note_outcome(service, JOB_CANCELLED, NULL);
    return ok;
}

/* False when there is no more reason to wait. */
static bool await_news(Service *service, Waiter *waiter, JobWait wait, double deadline) {
    while (!service->is_drained && clock_seconds() < deadline) {
        if (waiter_sleep(waiter, fmin(deadline, clock_seconds() + WAITER_CHECK_SECONDS)))
            return true;
        if (wait.is_abandoned && wait.is_abandoned(wait.user))
            break;
    }
    return false;
}

static bool is_unfinished(const json_t *job) {
    return is_in_state(job, JOB_QUEUED) || is_in_state(job, JOB_RUNNING);
}

json_t *service_wait(Service *service, const char *id, JobWait wait, Error *error) {
    double deadline = clock_seconds() + wait.seconds;
    Waiter waiter;
    waiters_add(&service->waiters, &waiter, id);
    json_t *job = service_show_job(service, id, error);
    for (bool goes_on = true; goes_on && (job ? is_unfinished(job) : db_error_may_pass(error));) {
        goes_on = await_news(service, &waiter, wait, deadline);
        json_t *newer = service_show_job(service, id, error);
        /* While the database is away, what was seen last is the best answer. */
        if (newer || !db_error_may_pass(error)) {
            json_decref(job);
            job = newer;
        }
    }
    waiters_remove(&service->waiters, &waiter);
    if (!job || !is_unfinished(job) || !isinf(wait.seconds))
        return job;
    json_decref(job);
    fail_shutting_down(error);
    error_hint(error, "The job goes on. Wait for it again at /v1/jobs/%s?wait=end.", id);
    return NULL;
}

/* ---- Figures ---- */

void service_note_outcome(Service *service, JobState state, const Error *why) {
    pthread_mutex_lock(&service->monitor.lock);
    if (job_has_ended(state))
        service->counters.ended[state]++;
    else
        service->counters.retries++;
    pthread_mutex_unlock(&service->monitor.lock);

    /* Other errors quote the caller's data. */
    bool is_ours = why && error_status(why->code) >= 500;
    LogField fields[] = {{"state", JOB_STATE_NAMES[state]},
                         {"code", why ? error_name(why->code) : NULL},
                         {"detail", why ? why->detail : NULL}};
    log_fields(is_ours ? LOG_WARNING : LOG_INFO, job_has_ended(state) ? "job ended" : "job handed back",
               fields, 1 + (why != NULL) + is_ours);
}

ServiceFigures service_figures(Service *service) {
    pthread_mutex_lock(&service->monitor.lock);
    ServiceFigures figures = service->counters;
    pthread_mutex_unlock(&service->monitor.lock);
    figures.workers = (size_t)service->settings->workers;
    figures.busy_workers = count_busy_workers(service, &figures.job_memory_bytes);
    figures.waiting_requests = waiters_count(&service->waiters);
    figures.request_pool = pool_figures(service->request_pool);
    figures.worker_pool = pool_figures(service->worker_pool);
    PoolFigures spare = pool_figures(service->spare_pool);
    figures.worker_pool.size += spare.size;
    figures.worker_pool.open += spare.open;
    figures.worker_pool.in_use += spare.in_use;

    /* The other figures matter most when the database is slow, so they do not wait long for these. */
    Error error = {0};
    Task probe;
    task_init(&probe, (Limits){.seconds = PROBE_SECONDS});
    Db *db = pool_take(service->request_pool, &probe, &error);
    figures.has_queue = db && job_queue_figures(db, &figures.queue, &error);
    figures.has_usage = figures.has_queue && usage_figures(db, &figures.usage, &error);
    pool_give(service->request_pool, db);
    task_destroy(&probe);
    return figures;
}
