#include "jobs/attempt/engine_tables.h"

#include "base/log.h"
#include "sql/core/sql.h"
#include "store/records/engines.h"
#include "store/results/layout/sql.h"
#include "trino/leftovers.h"

const char *engine_tables_prefix(Arena *arena, const char *job_id, int attempt, Error *error) {
    char job_prefix[PREFIX_SIZE];
    stored_job_prefix(job_id, job_prefix);
    return arena_format(arena, error, "espalier_%s%d_", job_prefix, attempt);
}

/* A statement that has just been killed may still create its table, so then the attempt stays due. */
static bool sweep_attempt(Db *db, const TrinoAddress *address, const DbResult *due, size_t row, Task *task,
                          Error *error) {
    Arena arena = arena_make(NULL);
    const char *prefix =
        engine_tables_prefix(&arena, db_get_string(due, row, 0), (int)db_get_integer(due, row, 1), error);
    const char *doomed = prefix && db_get_boolean(due, row, 3)
                             ? arena_format(&arena, error, "%s" SCRATCH_MARK, prefix)
                             : prefix;
    Trino *trino = doomed ? trino_open(address, "espalier", task, error) : NULL;
    bool was_running;
    bool ok = trino && trino_kill_statements(trino, prefix, &was_running, error) &&
              trino_drop_tables(trino, doomed, error) &&
              (was_running || engine_attempt_swept(db, due, row, error));
    trino_close(trino);
    arena_free(&arena);
    return ok;
}

void engine_tables_sweep(Db *db, const Connections *connections, const char *job_id, Task *task) {
    for (const Connection *connection = connections->items;
         connection < connections->items + connections->count; connection++) {
        if (!connection->trino || !connection->is_writable)
            continue;
        Error error = {0};
        DbResult *due = engine_attempts_due(db, connection->name, job_id, &error);
        bool ok = due != NULL;
        for (size_t row = 0; ok && row < db_row_count(due); row++)
            ok = sweep_attempt(db, connection->trino, due, row, task, &error);
        if (!ok && error.code != ERROR_SHUTTING_DOWN)
            log_write(LOG_WARNING, "could not drop old tables on connection \"%s\": %s", connection->name,
                      error.detail);
        db_free(due);
    }
}
