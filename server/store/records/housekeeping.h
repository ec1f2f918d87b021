/* Removing what dead attempts left, and jobs that have been kept for long enough. */
#pragma once

#include "store/pg/db.h"

/* Each of these gives one row for each job, starting with its id. */

/* Some jobs that had an attempt end without cleaning up. */
MUST_USE DbResult *housekeeping_marked_jobs(Db *db, Error *error);

/* The jobs, deleted ones too, that have a table which neither a result nor a running attempt owns. It reads
 * the whole catalog, and finds what a worker wrote after its lease had ended. */
MUST_USE DbResult *housekeeping_jobs_with_strays(Db *db, Error *error);

/* How long jobs are kept after they have ended. */
typedef struct {
    double job_seconds; /* 0 is for ever */
    double dry_run_seconds;
} Retention;

/* Some jobs after `sequence` that are too old, or past their name's `keep_runs`. They come in order, each
 * with its sequence as well. */
MUST_USE DbResult *housekeeping_expired_jobs(Db *db, Retention retention, int64_t sequence, Error *error);

/* Drops the relations of all of a job's attempts but the one that is running or has ended it. */
MUST_USE bool housekeeping_sweep(Db *db, const char *job_id, Error *error);

/* Gives the room of deleted uploads and of the write-ahead log back to the file system. Needs a superuser. */
MUST_USE bool housekeeping_reclaim(Db *db, uint64_t free_bytes, Error *error);
