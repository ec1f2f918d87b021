#include "jobs/attempt/engine.h"

#include "store/results/layout/sql.h"

enum { CLEAN_UP_SECONDS = 60 };

Sql *engine_open(const Connection *connection, const JobRef *job, Task *task, Arena *arena, Error *error) {
    char job_prefix[PREFIX_SIZE];
    stored_job_prefix(job->id, job_prefix);
    const char *prefix = arena_format(arena, error, "espalier_%s%d_", job_prefix, job->attempt);
    Sql *sql = prefix ? NEW(arena, Sql, 1, error) : NULL;
    if (!sql)
        return NULL;
    *sql = (Sql){DIALECT_TRINO, task, arena, trino_open(connection->trino, prefix, task, error), prefix};
    return sql->trino ? sql : NULL;
}

void engine_close(Sql *sql) {
    if (!sql)
        return;
    Task task;
    Error error = {0};
    Arena arena = arena_make(NULL);
    task_init(&task, (Limits){.seconds = CLEAN_UP_SECONDS});
    Trino *trino = trino_open(trino_address(sql->trino), sql->prefix, &task, &error);
    trino_close(sql->trino);
    for (size_t i = 0; trino && i < sql->scratch_count; i++) {
        const char *statement =
            sql->scratch[i] ? arena_format(&arena, &error, "DROP TABLE IF EXISTS %s", sql->scratch[i]) : NULL;
        if (statement && !trino_run(trino, statement, &error))
            break;
    }
    trino_close(trino);
    task_destroy(&task);
    arena_free(&arena);
    json_decref(sql->statements);
}
