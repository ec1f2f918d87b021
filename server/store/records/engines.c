#include "store/records/engines.h"

bool engine_attempt_note(Db *db, const JobRef *job, const char *connection, Error *error) {
    return db_run(
        db,
        "INSERT INTO espalier.engine_attempts VALUES ($1, $2, $3) ON CONFLICT (job_id, attempt, connection)"
        " DO UPDATE SET is_swept = false, noted_at = excluded.noted_at",
        DB_WITH(db_string(job->id), db_integer(job->attempt), db_string(connection)), error);
}

DbResult *engine_attempts_due(Db *db, const char *connection, const char *job_id, Error *error) {
    return db_query(db,
                    "SELECT * FROM (SELECT job_id, noted.attempt, connection, coalesce(state = 'succeeded', "
                    "false) AS keeps_outputs, noted_at::text, is_swept"
                    " FROM espalier.engine_attempts AS noted LEFT JOIN espalier.jobs ON id = job_id AND "
                    "jobs.attempt = noted.attempt"
                    " WHERE state IS DISTINCT FROM 'running' AND connection = $2 AND job_id = coalesce($1, "
                    "job_id)) AS ended"
                    " WHERE NOT (is_swept AND keeps_outputs) ORDER BY random() LIMIT 50",
                    DB_WITH(db_string(job_id), db_string(connection)), error);
}

bool engine_attempt_swept(Db *db, const DbResult *due, size_t row, Error *error) {
#define THAT_ROW " WHERE (job_id, attempt, connection, noted_at) = ($1, $2, $3, $4)"
    return db_run(db,
                  db_get_boolean(due, row, 3) ? "UPDATE espalier.engine_attempts SET is_swept = true" THAT_ROW
                                              : "DELETE FROM espalier.engine_attempts" THAT_ROW,
                  DB_WITH(db_text(db_get(due, row, 0)), db_text(db_get(due, row, 1)),
                          db_text(db_get(due, row, 2)), db_text(db_get(due, row, 4))),
                  error);
}

DbResult *engine_write_find(Db *db, EngineWrite write, Error *error) {
    return db_query(db,
                    "SELECT statement_id, statement_path, is_done FROM espalier.engine_writes WHERE job_id = "
                    "$1 AND output = $2",
                    DB_WITH(db_string(write.job_id), db_string(write.output)), error);
}

bool engine_write_lock(Db *db, EngineWrite write, Error *error) {
    return db_run(db, "SELECT pg_advisory_xact_lock(hashtext('espalier.engine_target'), hashtext($1))",
                  DB_WITH(db_string(write.target)), error);
}

bool engine_write_check_order(Db *db, EngineWrite write, Error *error) {
    DbResult *later = db_query(
        db,
        "SELECT job_id, mode FROM espalier.engine_writes WHERE target = $1 AND is_done AND NOT (mode = "
        "'append' AND $2 = 'append')"
        " AND submitted_at > (SELECT created_at FROM espalier.jobs WHERE id = $3) LIMIT 1",
        DB_WITH(db_string(write.target), db_string(TARGET_MODE_NAMES[write.mode]), db_string(write.job_id)),
        error);
    bool ok = later && (!db_row_count(later) || target_refuse_superseded(db_get_string(later, 0, 0),
                                                                         db_get_string(later, 0, 1), error));
    db_free(later);
    return ok;
}

/* The share lock keeps the job from being given to another attempt until that one can see the note. */
bool engine_write_begin(Db *db, EngineWrite write, int attempt, const char *statement_id, const char *path,
                        Error *error) {
    int64_t noted;
    if (!db_query_integer(
            db,
            "WITH noted AS (INSERT INTO espalier.engine_writes SELECT id, $2, $3, created_at, $4, $5, $6 "
            "FROM espalier.jobs"
            " WHERE id = $1 AND attempt = $7 AND state = 'running' FOR SHARE ON CONFLICT (job_id, output)"
            " DO UPDATE SET statement_id = excluded.statement_id, statement_path = excluded.statement_path "
            "RETURNING 1) SELECT count(*) FROM noted",
            DB_WITH(db_string(write.job_id), db_string(write.output), db_string(write.target),
                    db_string(TARGET_MODE_NAMES[write.mode]), db_string(statement_id), db_string(path),
                    db_integer(attempt)),
            &noted, error))
        return false;
    return noted || FAIL(error, ERROR_WORKER_LOST, "attempt %d has lost its lease", attempt);
}

bool engine_write_end(Db *db, EngineWrite write, Error *error) {
    return db_run(db, "UPDATE espalier.engine_writes SET is_done = true WHERE job_id = $1 AND output = $2",
                  DB_WITH(db_string(write.job_id), db_string(write.output)), error);
}
