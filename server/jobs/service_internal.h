/* The daemon's threads, and what they share.
 *
 *   workers        claim jobs and run them, one at a time; the last is the express worker of fairness.c
 *   lease renewer  renews this daemon's leases, and tells workers and waiters of every change in the queue
 *   janitor        rescues the jobs of lost daemons, and removes leftovers and expired jobs
 *   sweeper        drops old tables on Trinos, if the daemon has any
 *   sender         posts notices, if the daemon has any webhook
 *
 * Notifications only make things prompt: whatever one would have told is also polled for at each tick. */
#pragma once

#include "jobs/attempt/attempt.h"
#include "jobs/service.h"
#include "jobs/waiters.h"
#include "store/records/queue.h"

typedef struct {
    pthread_t id;
    bool is_started;
} Thread;

typedef struct {
    Service *service;
    Thread thread;
    bool is_express;
    Attempt *attempt; /* NULL while it is idle. This and the rest are guarded by the service's monitor */
    JobRef job;
    double started;
    bool is_last_attempt;
} Worker;

struct Service {
    const Settings *settings;
    const Disk *disk; /* NULL unless the database is the private one */
    double tick_seconds;
    Pool *request_pool;
    Pool *worker_pool; /* two for each worker, so none ever waits */
    Pool *spare_pool;  /* lent to large jobs, to work on several connections */
    Waiters waiters;
    Thread lease_renewer;
    Thread janitor;
    Thread sweeper;
    Thread sender;
    Task lifetime;       /* of those four threads, which end when it is stopped */
    int stop_descriptor; /* becomes readable then, to wake them */
    atomic_bool is_draining;
    atomic_bool is_stopping; /* the time to drain is up */
    atomic_bool is_drained;
    atomic_bool wants_stray_search; /* for tables that no job owns */
    atomic_bool wants_expiry;       /* a job with `keep_runs` has succeeded */
    pthread_mutex_t claiming; /* one claim at a time, so that each sees whether a last attempt is running */

    Monitor monitor; /* guards the rest; signalled for idle workers */
    size_t wakeups;
    size_t express_wakeups;
    ServiceFigures counters;
    size_t worker_count;
    Worker workers[];
};

/* The first takes a Worker, and the others the Service. */
void *worker_main(void *context);
void *lease_renewer_main(void *context);
void *janitor_main(void *context);
void *sweeper_main(void *context);

/* Has one idle worker, and the express worker, look at the queue. */
void workers_wake_one(Service *service);

/* Stops the attempt of a job that runs here. An `attempt` of 0 is any, and a NULL `job_id` is every job. */
void workers_stop_job(Service *service, const char *job_id, int attempt, ErrorCode reason);

/* The job that a worker is running, and its progress; NULL when it is idle. */
json_t *worker_observe(Worker *worker, JobRef *job);

/* fairness.c. The first may sleep for a moment. */
bool express_is_needed(Service *service);
Limits express_limits(Limits usual);
MUST_USE bool free_a_stuck_worker(Service *service, Db *db, Error *error);

/* Whether the worker's attempt ended only to make way for other jobs. It may reword the failure. */
bool is_set_aside(const Worker *worker, const Claim *claim, Error *failure, double *delay_seconds);

/* False once the service's own threads should end. */
bool service_pause(Service *service, double seconds);

/* Logs and counts a job that this daemon has ended or queued again. `why` may be NULL. */
void service_note_outcome(Service *service, JobState state, const Error *why);
