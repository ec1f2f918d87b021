/* What jobs have put on Trinos, which have no transactions to take it back. */
#pragma once

#include "store/pg/db.h"
#include "store/records/job_ref.h"
#include "table/target.h"

/* Notes that the attempt may have tables there, which are to be swept once it has ended. */
MUST_USE bool engine_attempt_note(Db *db, const JobRef *job, const char *connection, Error *error);

/* Some attempts with tables to drop, of one job or (NULL) of any. Each row has the job's id, the attempt, the
 * connection, whether its outputs stay, and when it was noted. */
MUST_USE DbResult *engine_attempts_due(Db *db, const char *connection, const char *job_id, Error *error);

/* For one of those rows. One that has been noted again meanwhile stays due. */
MUST_USE bool engine_attempt_swept(Db *db, const DbResult *due, size_t row, Error *error);

typedef struct {
    const char *job_id;
    const char *output;
    const char *target; /* with its server */
    TargetMode mode;
} EngineWrite;

/* No row, or one with the id and the path of an earlier attempt's statement, and whether it is done. */
MUST_USE DbResult *engine_write_find(Db *db, EngineWrite write, Error *error);

/* Shuts other jobs out of the target until the transaction ends. */
MUST_USE bool engine_write_lock(Db *db, EngineWrite write, Error *error);
/* Fails with `superseded`. */
MUST_USE bool engine_write_check_order(Db *db, EngineWrite write, Error *error);

/* Fails with `worker_lost` unless this is still the job's attempt. */
MUST_USE bool engine_write_begin(Db *db, EngineWrite write, int attempt, const char *statement_id,
                                 const char *path, Error *error);
MUST_USE bool engine_write_end(Db *db, EngineWrite write, Error *error);
