/* The queue: every change of a job's state.
 *
 *   queued -> running -> succeeded, failed or cancelled
 *     ^---------'  handed back, set aside, retried after a passing fault, or rescued when its lease has ended
 *
 * A claim starts a new attempt. All that a worker does afterwards is guarded by the attempt's number, so a
 * worker that has lost its lease changes nothing. */
#pragma once

#include "store/records/job_ref.h"

/* Its payloads are "EVENT ID", where the event is a state other than running, or "cancelling". */
#define QUEUE_CHANNEL "espalier_jobs"

enum { MAX_LOST_ATTEMPTS = 3 };

typedef struct {
    const char *name; /* may be NULL */
    bool is_dry_run;
    Text spec;
    const char *idempotency_key; /* may be NULL */
    const char *fingerprint;     /* what a repeat of the key must match */
    const char *uploads;         /* the ids that the spec names, separated by commas */
    const char *own_uploads;     /* the ids of the files that came with it, which are not visible yet */
    const char *read_jobs;       /* the jobs whose outputs it names by id, likewise */
    const char *order_keys;      /* names for what it changes, likewise */
    const char *waits_for;       /* it starts only once every earlier job with one of these keys has ended */
    const char *notify;          /* the webhooks to tell of it, separated by commas */
    int64_t spec_version;        /* 0 unless it runs a saved spec */
    int64_t keep_runs;           /* 0 keeps all */
    int64_t max_queued;
} NewJob;

/* An earlier job with the same key is given instead, unless it came to nothing.
 * Fails with `queue_full`, `unknown_upload` or `idempotency_mismatch`. */
MUST_USE bool queue_submit(Db *db, const NewJob *job, JobRef *out, bool *is_new, Error *error);

typedef struct {
    JobRef job;
    int faults;                 /* passing ones, so far */
    bool is_last_attempt;       /* all the others lost their daemon */
    double seconds_since_start; /* of its first attempt */
    DbResult *row;              /* NULL when nothing was claimed; free it with db_free */
    Text spec;
} Claim;

typedef struct {
    double lease_seconds;
    bool takes_last_attempts;
    bool takes_only_small;
} ClaimRequest;

/* Takes the oldest job that is due, and that waits for no other. */
MUST_USE bool queue_claim(Db *db, ClaimRequest request, Claim *out, Error *error);

/* Whether such a job has been left for want of a worker. */
MUST_USE bool queue_has_neglected_job(Db *db, bool *out, Error *error);

/* Extends the lease. `*stop` is ERROR_NONE, or why the attempt should end: `cancelled` or `worker_lost`. */
MUST_USE bool queue_renew(Db *db, const JobRef *job, double lease_seconds, const json_t *progress,
                          ErrorCode *stop, Error *error);

/* These four fail with `cancelled` or `worker_lost` when the attempt may not go on. */

/* Inside a transaction: locks the job's row. */
MUST_USE bool queue_lock(Db *db, const JobRef *job, Error *error);

/* Records that the job reads the job `id` where its spec says `reference`, which keeps that from being
 * deleted until this one has ended. */
MUST_USE bool queue_record_read(Db *db, const JobRef *job, const char *reference, const char *id,
                                Error *error);

/* From now on the job cannot be cancelled. */
MUST_USE bool queue_begin_commit(Db *db, const JobRef *job, Error *error);

/* Any of the JSON may be NULL. */
typedef struct {
    JobState state;
    const json_t *progress;
    const json_t *spec;
    const json_t *steps;
    const json_t *outputs;
    const json_t *problems;
    const json_t *warnings;
    const json_t *lineage;
    uint64_t cycles;
    const Error *failure; /* unless it succeeded */
    bool needs_sweep;     /* the attempt may have left relations */
} JobEnding;

MUST_USE bool queue_end(Db *db, const JobRef *job, const JobEnding *ending, Error *error);

typedef struct {
    double delay_seconds;
    bool is_fault;
    const json_t *progress; /* only for a job that was waiting for a lock */
} Release;

/* Puts a running job back. Fails as the four above do. */
MUST_USE bool queue_release(Db *db, const JobRef *job, Release release, Error *error);

/* A row with the job's new state; none when it is too late, or there is no such job. */
MUST_USE DbResult *queue_cancel(Db *db, const char *id, Error *error);

/* One row for each daemon that has let a lease end. */
MUST_USE DbResult *queue_lapsed_daemons(Db *db, Error *error);

/* Ends the transactions that `daemon` has open in any database, which a frozen one would hold for ever. */
MUST_USE bool queue_evict_daemon(Db *db, const char *daemon, Error *error);

/* Queues, fails or cancels the jobs whose lease has ended, but for those in `held` (ids, separated by
 * commas), which this daemon is about to renew. One row of JOB_REF_COLUMNS for each. */
MUST_USE DbResult *queue_rescue(Db *db, const char *held, Error *error);

/* One row for each of `ids` (separated by commas) that has ended or is gone. */
MUST_USE DbResult *queue_ended_among(Db *db, const char *ids, Error *error);
