#include "trino/leftovers.h"

#include "trino/statements.h"
#include "trino/types.h"

static bool ask(Trino *trino, Buffer *sql, Table *out, Error *error) {
    bool ok = buffer_check(sql, error) && trino_query(trino, buffer_string(sql), sql->arena, out, error);
    sql->length = 0;
    return ok;
}

/* One that has ended by now cannot be killed, which is as good. */
bool trino_kill_statements(Trino *trino, const char *source, bool *was_running, Error *error) {
    Arena arena = arena_make(&trino_task(trino)->budget);
    Buffer sql = buffer_make(&arena);
    Table running = {0}, nothing;
    buffer_format(&sql,
                  "SELECT query_id FROM system.runtime.queries"
                  " WHERE source = '%s' AND state NOT IN ('FINISHED', 'FAILED')",
                  source);
    bool ok = ask(trino, &sql, &running, error);
    for (size_t row = 0; ok && row < running.row_count; row++) {
        Error ignored = {0};
        buffer_add_string(&sql,
                          "CALL system.runtime.kill_query(message => 'Its job has ended', query_id => ");
        trino_add_string(&sql, column_value(running.columns, row).text);
        buffer_add_byte(&sql, ')');
        ok = ask(trino, &sql, &nothing, &ignored) || task_check(trino_task(trino), error);
    }
    *was_running = running.row_count > 0;
    arena_free(&arena);
    return ok;
}

static void add_own_schema(Buffer *sql, const Trino *trino) {
    trino_add_identifier(sql, text_of(trino_address(trino)->catalog));
    buffer_add_byte(sql, '.');
    trino_add_identifier(sql, text_of(trino_address(trino)->schema));
}

bool trino_drop_tables(Trino *trino, const char *prefix, Error *error) {
    Arena arena = arena_make(&trino_task(trino)->budget);
    Buffer sql = buffer_make(&arena);
    Table tables = {0}, nothing;
    buffer_add_string(&sql, "SHOW TABLES FROM ");
    add_own_schema(&sql, trino);
    buffer_format(&sql, " LIKE '%s%%'", prefix);
    bool ok = ask(trino, &sql, &tables, error) || strcmp(trino_error_name(trino), "SCHEMA_NOT_FOUND") == 0;
    for (size_t row = 0; ok && row < tables.row_count; row++) {
        Text name = column_value(tables.columns, row).text;
        if (!text_starts_with(name, text_of(prefix))) /* to LIKE, an underscore is any character */
            continue;
        buffer_add_string(&sql, "DROP TABLE IF EXISTS ");
        add_own_schema(&sql, trino);
        buffer_add_byte(&sql, '.');
        trino_add_identifier(&sql, name);
        ok = ask(trino, &sql, &nothing, error);
    }
    arena_free(&arena);
    return ok;
}

/* Iceberg notes the statement's id in the snapshot that it commits. Of other tables, only Trino's own list of
 * recent statements can tell, and not if one was stopped from outside: it may have been committing then. */
static bool find_outcome(Trino *trino, const TrinoName *table, const char *id, Buffer *sql, WriteOutcome *out,
                         Error *error) {
    const char *snapshots = trino_side_table(table, "snapshots", sql->arena, error);
    Table found;
    if (!snapshots)
        return false;
    buffer_format(sql, "SELECT 1 FROM %s WHERE element_at(summary, 'trino_query_id') = ", snapshots);
    trino_add_string(sql, text_of(id));
    if (ask(trino, sql, &found, error)) {
        *out = found.row_count ? WRITE_COMMITTED : WRITE_LEFT_NOTHING;
        return true;
    }
    if (error->code == ERROR_DATABASE_UNAVAILABLE)
        return false;
    buffer_format(sql, "SELECT 1 FROM %s LIMIT 0", table->sql);
    if (!ask(trino, sql, &found, error)) {
        *out = WRITE_LEFT_NOTHING;
        return error->code == ERROR_UNKNOWN_TABLE;
    }
    buffer_add_string(
        sql,
        "SELECT state = 'FINISHED' FROM system.runtime.queries WHERE (state = 'FINISHED' OR state = 'FAILED'"
        " AND error_type <> 'USER_ERROR') AND query_id = ");
    trino_add_string(sql, text_of(id));
    if (!ask(trino, sql, &found, error))
        return false;
    *out = !found.row_count             ? WRITE_UNKNOWN
           : found.columns->integers[0] ? WRITE_COMMITTED
                                        : WRITE_LEFT_NOTHING;
    return true;
}

/* A commit that has begun goes on in spite of the cancel, and is given time to end. */
bool trino_settle_write(Trino *trino, const TrinoName *table, const char *id, const char *path,
                        WriteOutcome *out, Error *error) {
    enum { COMMIT_SECONDS = 5 };
    Arena arena = arena_make(&trino_task(trino)->budget);
    Buffer sql = buffer_make(&arena);
    bool ok = find_outcome(trino, table, id, &sql, out, error);
    if (ok && *out != WRITE_COMMITTED) {
        trino_cancel_path(trino, path);
        ok = trino_pause(trino, COMMIT_SECONDS, error) && find_outcome(trino, table, id, &sql, out, error);
    }
    if (ok)
        error_clear(error);
    arena_free(&arena);
    return ok;
}
