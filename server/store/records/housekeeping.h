/* Removing what dead attempts left, and jobs that have been kept for long enough. */
#pragma once

#include "store/pg/db.h"

/* Each of these gives one row for each job, starting with its id. */

/* Some jobs that had an attempt end without cleaning up. */
MUST_USE DbResult *housekeeping_marked_jobs(Db *db, Error *error);

/* The jobs, deleted ones too, that have a table which neither a result nor a running attempt owns. It reads
 * the whole catalog, and finds what a worker wrote after its lease had ended. */
MUST_USE DbResult *housekeeping_jobs_with_strays(Db *db, Error *error);

/* Some jobs after `sequence` that may be expired, in order, each with its sequence as well. */
MUST_USE DbResult *housekeeping_expired_jobs(Db *db, double retain_seconds, int64_t sequence, Error *error);

/* Drops the relations of all of a job's attempts but the one that is running or has ended it. */
MUST_USE bool housekeeping_sweep(Db *db, const char *job_id, Error *error);
