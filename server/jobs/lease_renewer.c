/* A daemon holds each job that it runs on a short lease, and other daemons take over a job whose lease has
 * ended. This thread renews those leases at every tick, and learns from the answer whether a job was
 * cancelled or lost. Between ticks it listens for the queue's notifications. It has a connection of its own,
 * and runs only quick statements that wait for no lock, so that leases are renewed however busy the rest is.
 */
#include "jobs/service_internal.h"

#include "base/clock.h"

#include <math.h>

static void hear(void *context, const char *payload) {
    Service *service = context;
    const char *space = strchr(payload, ' ');
    if (!space)
        return;
    Text event = {payload, (size_t)(space - payload)};
    if (text_is(event, JOB_STATE_NAMES[JOB_QUEUED]))
        workers_wake_one(service);
    else if (text_is(event, "cancelling"))
        workers_stop_job(service, space + 1, 0, ERROR_CANCELLED);
    else
        waiters_wake(&service->waiters, space + 1);
}

static bool renew_leases(Service *service, Db *db, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < service->worker_count; i++) {
        JobRef job;
        ErrorCode stop = ERROR_NONE;
        json_t *progress = worker_observe(&service->workers[i], &job);
        ok = !progress || queue_renew(db, &job, service->settings->lease_seconds, progress, &stop, error);
        json_decref(progress);
        if (stop != ERROR_NONE)
            workers_stop_job(service, job.id, job.attempt, stop);
    }
    return ok;
}

static bool poll_for_waiters(Service *service, Db *db, Error *error) {
    Arena arena = arena_make(NULL);
    Buffer ids = buffer_make(&arena);
    waiters_list(&service->waiters, &ids);
    DbResult *ended = ids.length ? queue_ended_among(db, buffer_string(&ids), error) : NULL;
    bool ok = ended || !ids.length;
    for (size_t row = 0; ended && row < db_row_count(ended); row++)
        waiters_wake(&service->waiters, db_get_string(ended, row, 0));
    db_free(ended);
    arena_free(&arena);
    return ok;
}

/* Returns when the connection fails or the service stops. */
static void keep_watch(Service *service, Db *db, Error *error) {
    db_set_timeout(db, fmax(service->settings->lease_seconds / 2, 5));
    bool ok = db_run(db, "LISTEN " QUEUE_CHANNEL, DB_NONE, error);
    for (double next_tick = 0; ok && task_check(&service->lifetime, error);) {
        if (clock_seconds() >= next_tick) {
            next_tick = clock_seconds() + service->tick_seconds;
            workers_wake_one(service);
            ok = renew_leases(service, db, error) && poll_for_waiters(service, db, error) &&
                 free_a_stuck_worker(service, db, error);
        }
        ok = ok && db_await_notifications(db, service->stop_descriptor, next_tick - clock_seconds(), hear,
                                          service, error);
    }
}

void *lease_renewer_main(void *context) {
    Service *service = context;
    do {
        Error error = {0};
        Db *db = db_open(service->settings->database_url, &service->lifetime, &error);
        if (db)
            keep_watch(service, db, &error);
        db_close(db);
    } while (service_pause(service, service->tick_seconds));
    return NULL;
}
