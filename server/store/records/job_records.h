/* Jobs as callers see them: finding, showing, listing, cancelling and deleting. */
#pragma once

#include "store/records/job_ref.h"

/* `reference` is an id, a name (its newest succeeded job that is no dry run), `name@previous` (the
 * one before that) or `name@latest` (its newest job that is no dry run). A miss is `not_found`. */
MUST_USE bool job_resolve(Db *db, const char *reference, JobRef *out, Error *error);

/* The job object, with exact numbers (base/json.h). Its `error` is a problem object with `job_id`. */
json_t *job_show(Db *db, const char *id, Error *error);

typedef struct {
    const char *state; /* these three may be NULL */
    const char *name;
    const char *cursor;
    size_t limit;
} JobFilter;

/* {jobs, next_cursor}, newest first. Listed jobs leave out `spec` and `steps`, which can be large. Fails
 * with `invalid_parameter` over the state, and with `invalid_cursor`. */
json_t *job_list(Db *db, JobFilter filter, Error *error);

/* Ends a queued job at once, and marks a running one. Cancelling twice is fine. Fails with `wrong_state`
 * when the job has succeeded or failed, or has begun to commit its targets. */
MUST_USE bool job_cancel(Db *db, const char *id, bool *was_queued, Error *error);

/* With its results, and the files that came with it unless another job reads them. Fails with `wrong_state`
 * while it runs, and `in_use` while a view reads them or an unfinished job needs them. */
MUST_USE bool job_delete(Db *db, const char *id, Error *error);

/* As in plan/trace.h. Fails with `wrong_state` when the job has none. */
json_t *job_lineage(Db *db, const char *id, Error *error);

typedef struct {
    uint64_t queued;
    uint64_t running;
    double oldest_queued_seconds;
} QueueFigures;

MUST_USE bool job_queue_figures(Db *db, QueueFigures *out, Error *error);
