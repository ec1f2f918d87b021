/* The thread that tidies up after every daemon. Each chore is safe to do twice and at the same time, and is
 * done in small batches, so that a lost job never waits long to be rescued. */
#include "jobs/service_internal.h"

#include "base/clock.h"
#include "store/records/housekeeping.h"
#include "store/records/notices.h"

#include <math.h>

enum { SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 86400, LEASES_PER_ROUND = 20, STATEMENT_SECONDS = 120 };

/* After the database was away, living daemons need a moment to renew their leases. */
static const double LONGEST_GRACE_SECONDS = 3;
static const double RECLAIM_INTERVAL_SECONDS = 2;

typedef struct {
    Service *service;
    Db *db;
    Retention retention;
    double next_round;
    double next_reclaim;
    bool expires_jobs;        /* a round of retention takes the jobs first, a batch at a time */
    int64_t expired_sequence; /* of the last job that it has looked at */
    bool expires_uploads;     /* and then the uploads */
} Janitor;

/* A frozen daemon keeps its locks, on our tables and on targets, until its transactions are ended. */
static bool evict(Janitor *janitor, const char *daemon, Error *error) {
    if (strcmp(daemon, db_process_name()) == 0)
        return true;
    const Connections *connections = &janitor->service->settings->connections;
    for (const Connection *other = connections->items; other < connections->items + connections->count;
         other++) {
        if (other->is_default || !other->is_writable || other->trino)
            continue;
        Db *db = connection_open(other, "BEGIN", &janitor->service->lifetime, error);
        if (db)
            db_set_timeout(db, LONGEST_GRACE_SECONDS);
        if (!db || !queue_evict_daemon(db, daemon, error))
            log_write(LOG_WARNING, "could not end the transactions of %s on connection \"%s\"", daemon,
                      other->name);
        db_close(db);
    }
    return queue_evict_daemon(janitor->db, daemon, error);
}

static void list_held_jobs(Service *service, Buffer *ids) {
    for (size_t i = 0; i < service->worker_count; i++) {
        JobRef job;
        json_t *progress = worker_observe(&service->workers[i], &job);
        if (progress)
            buffer_format(ids, "%s%s", ids->length ? "," : "", job.id);
        json_decref(progress);
    }
}

static bool requeue_lapsed_jobs(Janitor *janitor, Error *error) {
    Arena arena = arena_make(NULL);
    Buffer held = buffer_make(&arena);
    list_held_jobs(janitor->service, &held);
    DbResult *rescued = queue_rescue(janitor->db, buffer_string(&held), error);
    arena_free(&arena);
    if (!rescued)
        return false;
    for (size_t row = 0; row < db_row_count(rescued); row++) {
        JobRef job = job_ref_at(rescued, row);
        Error lost = {0};
        error_set(&lost, ERROR_WORKER_LOST, "the lease of attempt %d ran out", job.attempt);
        log_set_job(job.id);
        service_note_outcome(janitor->service, job.state, &lost);
        log_set_job(NULL);
    }
    db_free(rescued);
    return true;
}

static bool rescue(Janitor *janitor, Error *error) {
    DbResult *daemons = queue_lapsed_daemons(janitor->db, error);
    bool ok = daemons != NULL;
    for (size_t row = 0; ok && row < db_row_count(daemons); row++)
        ok = evict(janitor, db_get_string(daemons, row, 0), error);
    ok = ok && (db_row_count(daemons) == 0 || requeue_lapsed_jobs(janitor, error));
    db_free(daemons);
    return ok;
}

/* Takes `jobs`. One that is locked, or that someone else has dealt with, does not hold up the rest. */
static bool for_each_job(Janitor *janitor, DbResult *jobs, bool (*chore)(Db *, const char *, Error *)) {
    bool is_complete = jobs != NULL;
    for (size_t row = 0; jobs && row < db_row_count(jobs); row++) {
        Error error = {0};
        is_complete &= chore(janitor->db, db_get_string(jobs, row, 0), &error);
    }
    db_free(jobs);
    return is_complete;
}

static void sweep(Janitor *janitor) {
    Error error = {0};
    Service *service = janitor->service;
    for_each_job(janitor, housekeeping_marked_jobs(janitor->db, &error), housekeeping_sweep);
    if (atomic_exchange(&service->wants_stray_search, false) &&
        !for_each_job(janitor, housekeeping_jobs_with_strays(janitor->db, &error), housekeeping_sweep))
        service->wants_stray_search = true;
}

static bool expire_job(Db *db, const char *id, Error *error) {
    if (!job_delete(db, id, error))
        return false;
    log_set_job(id);
    log_write(LOG_INFO, "job expired");
    log_set_job(NULL);
    return true;
}

static void expire(Janitor *janitor) {
    Error error = {0};
    if (!janitor->expires_jobs)
        janitor->expires_jobs = atomic_exchange(&janitor->service->wants_expiry, false);
    if (janitor->expires_jobs) {
        DbResult *jobs =
            housekeeping_expired_jobs(janitor->db, janitor->retention, janitor->expired_sequence, &error);
        janitor->expires_jobs = jobs && db_row_count(jobs);
        janitor->expired_sequence =
            janitor->expires_jobs ? db_get_integer(jobs, db_row_count(jobs) - 1, 1) : 0;
        for_each_job(janitor, jobs, expire_job);
    }
    if (!janitor->expires_jobs && janitor->expires_uploads) {
        bool has_more;
        janitor->expires_uploads =
            uploads_sweep(janitor->db, janitor->retention.job_seconds, &has_more, &error) && has_more;
    }
}

/* What has been deleted would otherwise keep the disk full until PostgreSQL got round to it. */
static void reclaim_room(Janitor *janitor) {
    Error error = {0};
    Service *service = janitor->service;
    if (clock_seconds() < janitor->next_reclaim || service_check_room(service, &error))
        return;
    if (!housekeeping_reclaim(janitor->db, disk_free_bytes(service->disk), &error))
        log_write(LOG_WARNING, "could not reclaim disk space: %s", error.detail);
    janitor->next_reclaim = clock_seconds() + RECLAIM_INTERVAL_SECONDS;
}

static bool begin_round(Janitor *janitor, Error *error) {
    double interval = LEASES_PER_ROUND * janitor->service->settings->lease_seconds;
    interval = fmin(interval, janitor->retention.dry_run_seconds / 2);
    if (janitor->retention.job_seconds > 0)
        interval = fmin(interval, janitor->retention.job_seconds / 2);
    janitor->next_round = clock_seconds() + interval;
    janitor->service->wants_stray_search = true;
    janitor->expires_jobs = janitor->expires_uploads = true;
    return notices_give_up(janitor->db, error);
}

/* Returns when the connection fails or the service stops. */
static void tidy(Janitor *janitor, Error *error) {
    Service *service = janitor->service;
    double rescues_from = clock_seconds() + fmin(service->settings->lease_seconds, LONGEST_GRACE_SECONDS);
    db_set_timeout(janitor->db, STATEMENT_SECONDS);
    do {
        if (clock_seconds() >= rescues_from && !rescue(janitor, error))
            return;
        if (clock_seconds() >= janitor->next_round && !janitor->expires_uploads &&
            !begin_round(janitor, error))
            return;
        sweep(janitor);
        expire(janitor);
        reclaim_room(janitor);
    } while (service_pause(service,
                           janitor->expires_jobs || janitor->expires_uploads ? 0 : service->tick_seconds) &&
             db_is_idle(janitor->db));
}

void *janitor_main(void *context) {
    Service *service = context;
    Janitor janitor = {.service = service,
                       .retention = {service->settings->retain_days * SECONDS_PER_DAY,
                                     service->settings->retain_dry_run_hours * SECONDS_PER_HOUR}};
    do {
        Error error = {0};
        janitor.db = db_open(service->settings->database_url, &service->lifetime, &error);
        if (janitor.db)
            tidy(&janitor, &error);
        db_close(janitor.db);
    } while (service_pause(service, service->tick_seconds));
    return NULL;
}
