/* The running daemon, as the HTTP side sees it. Safe on any thread. */
#pragma once

#include "jobs/settings.h"
#include "store/cluster/disk.h"
#include "store/records/job_records.h"
#include "store/records/uploads.h"
#include "store/records/usage.h"

typedef struct Service Service;

/* Connects to the database and migrates it. `disk` is NULL unless that is the private one. */
MUST_USE Service *service_start(const Settings *settings, const Disk *disk, Error *error);

/* Starts the workers and the threads that look after them. */
MUST_USE bool service_begin_work(Service *service, Error *error);

/* The most connections that one daemon holds to its own database, beside those for previews. */
size_t service_connection_count(const Settings *settings);

/* Takes no more jobs, gives running ones `drain_seconds` to end, and hands the rest back to the queue. Then
 * ends every service_wait. */
void service_drain(Service *service);

/* After service_drain, once no request is left. */
void service_stop(Service *service);

const Settings *service_settings(const Service *service);

/* For requests. Its connections come with the query timeout set. */
Pool *service_pool(const Service *service);

/* Whether jobs can be taken: fails with `shutting_down` or `database_unavailable`. */
MUST_USE bool service_check_ready(Service *service, Error *error);

/* Whether more may be stored: fails with `disk_full`. */
MUST_USE bool service_check_room(const Service *service, Error *error);

/* Stops the running jobs if not. Call it often, since they can write fast. */
void service_guard_disk(Service *service);

typedef struct {
    json_t *spec;                 /* from submission_to_spec */
    const char *idempotency_key;  /* may be NULL */
    const UploadReceipt *uploads; /* the files that came with the request, after upload_finish */
    size_t upload_count;
    int64_t spec_version; /* 0 unless the spec is a saved one */
} JobRequest;

/* Refuses a spec, from submission_to_spec, that names a connection or webhook which this daemon lacks. */
MUST_USE bool service_check_spec(Service *service, json_t *spec, Error *error);

/* Checks the uploads, connections and webhooks that the spec names, and queues the job durably. `*is_new` is
 * false when the key gave an earlier job; pass it to upload_close as `is_kept`. */
MUST_USE bool service_submit(Service *service, const JobRequest *request, JobRef *job, bool *is_new,
                             Error *error);

/* job_show, with progress that is up to the moment when the job runs here. */
json_t *service_show_job(Service *service, const char *id, Error *error);

/* job_cancel, which logs and counts a job that it ends. */
MUST_USE bool service_cancel(Service *service, const char *id, Error *error);

/* job_delete, which also drops the job's tables on Trinos. Those that it cannot drop now are swept later. */
MUST_USE bool service_delete(Service *service, Db *db, const char *id, Task *task, Error *error);

typedef struct {
    double seconds;                   /* may be INFINITY */
    bool (*is_abandoned)(void *user); /* optional; asked a few times a second */
    void *user;
} JobWait;

/* Waits, holding no connection, until the job has ended on any daemon, the time is up or the client has
 * gone; then gives what service_show_job does. It outlasts a restart of Postgres. When this daemon stops
 * first, an endless wait fails with `shutting_down`. */
json_t *service_wait(Service *service, const char *id, JobWait wait, Error *error);

/* Counts are this process's, since it started. */
typedef struct {
    bool has_queue; /* false while the database is away */
    QueueFigures queue;
    bool has_usage;
    UsageFigures usage;
    uint64_t submitted;
    uint64_t ended[JOB_STATE_COUNT];
    uint64_t retries;
    uint64_t rows_stored;
    uint64_t bytes_stored;
    double job_seconds;
    size_t workers;
    size_t busy_workers;
    size_t job_memory_bytes; /* charged to running jobs now */
    size_t waiting_requests;
    PoolFigures request_pool;
    PoolFigures worker_pool;
} ServiceFigures;

ServiceFigures service_figures(Service *service);
