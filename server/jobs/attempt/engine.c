#include "jobs/attempt/engine.h"

#include "base/log.h"
#include "jobs/attempt/engine_tables.h"
#include "sql/core/step.h"
#include "store/pg/copy.h"
#include "store/records/engines.h"
#include "trino/leftovers.h"

#include <string.h>

enum { TIDY_SECONDS = 30 };

/* On the attempt's second connection, since the note must last whatever becomes of the first one's
 * transaction. */
static bool note_attempt(Attempt *attempt, const char *connection, Task *task, Error *error) {
    Db *second = pool_take(attempt->pool, task, error);
    bool ok = second && engine_attempt_note(second, &attempt->job, connection, error);
    pool_give(attempt->pool, second);
    return ok;
}

Sql *engine_open(Attempt *attempt, const char *connection, Error *error) {
    Arena *arena = &attempt->arena;
    const Connection *found = connections_find(attempt->connections, connection, error);
    if (found && !found->trino)
        error_set(error, ERROR_UNKNOWN_CONNECTION, "connection \"%s\" is no longer a Trino", connection);
    if (!found || !found->trino)
        return NULL;
    if (!attempt->engines && !(attempt->engines = NEW(arena, Sql *, attempt->connections->count, error)))
        return NULL;
    Sql **kept = &attempt->engines[found - attempt->connections->items];
    if (*kept)
        return *kept;

    const char *prefix = engine_tables_prefix(arena, attempt->job.id, attempt->job.attempt, error);
    Sql *sql = prefix ? NEW(arena, Sql, 1, error) : NULL;
    if (!sql || !note_attempt(attempt, connection, &attempt->task, error))
        return NULL;
    *sql = (Sql){DIALECT_TRINO, &attempt->task,
                 arena,         trino_open(found->trino, prefix, &attempt->task, error),
                 prefix,        .most_rows = (uint64_t)attempt->plan.max_rows,
                 .op = "target"};
    return *kept = sql->trino ? sql : NULL;
}

bool engine_choose_compiler(Attempt *attempt, SourceReader *tables, Error *error) {
    const Plan *plan = &attempt->plan;
    if (!plan->engine && !plan->has_live_view)
        return true;
    Sql *sql = plan->engine ? engine_open(attempt, plan->engine, error) : NEW(&attempt->arena, Sql, 1, error);
    if (!sql)
        return false;
    if (!plan->engine) {
        *sql = (Sql){DIALECT_POSTGRES, &attempt->task, &attempt->arena};
        source_reader_serve_views(tables);
    }
    sql->shows_sql = plan->is_dry_run;
    attempt->compiler = sql;
    return true;
}

bool engine_store_outputs(Attempt *attempt, ResultOutput *outputs, Error *error) {
    const Plan *plan = &attempt->plan;
    TrinoOutput *tables = NEW(&attempt->arena, TrinoOutput, plan->output_count, error);
    attempt->rows_on_engine = NEW(&attempt->arena, SqlRelation, plan->output_count, error);
    if (!tables || !attempt->rows_on_engine)
        return false;
    for (size_t i = 0; i < plan->output_count; i++) {
        const Output *output = &plan->outputs[i];
        if (!sql_store_output(attempt->compiler, &attempt->run.steps[output->step->index], output->port, i,
                              &tables[i], &attempt->rows_on_engine[i], error)) {
            error_prefix(error, "in the output \"%s\", ", output->name);
            pointer_extend(error->pointer, sizeof error->pointer, "/outputs", output->name);
            return false;
        }
        outputs[i].on_engine = &tables[i];
        outputs[i].is_closure = false;
    }
    return true;
}

const char *engine_live_relation(Attempt *attempt, const Output *output, Error *error) {
    Sql *sql = attempt->compiler;
    const SqlRelation *rows = sql_port(sql, &attempt->run.steps[output->step->index], output->port, error);
    const char **names =
        rows ? sql_column_names(&attempt->arena, &output_rows(&attempt->run, output)->table, error) : NULL;
    const char *relation = names ? sql_format(sql, "(%s) AS live", sql_rows_query(sql, rows, names)) : NULL;
    return relation && sql_check(sql, error) ? relation : NULL;
}

static void drop_scratch(const Sql *sql, Task *task) {
    Error error = {0};
    char scratch[128];
    snprintf(scratch, sizeof scratch, "%s" SCRATCH_MARK, sql->prefix);
    Trino *trino = trino_open(trino_address(sql->trino), sql->prefix, task, &error);
    if (!trino || !trino_drop_tables(trino, scratch, &error))
        log_write(LOG_WARNING, "could not drop scratch tables yet: %s", error.detail);
    trino_close(trino);
}

/* The job has ended by now, so nobody waits for this. What a stopped attempt leaves, the sweeper drops. One
 * that has lost its lease may have made tables after it was swept, so it is noted once more. */
static void close_engine(Attempt *attempt, Sql *sql) {
    const char *connection = trino_address(sql->trino)->name;
    Task task;
    Error error = {0};
    task_init(&task, (Limits){.seconds = TIDY_SECONDS});
    Error stop = {0};
    trino_cancel(sql->trino);
    if (!note_attempt(attempt, connection, &task, &error))
        log_write(LOG_WARNING, "could not note the tables on connection \"%s\": %s", connection,
                  error.detail);
    if (sql->table_count && task_check(&attempt->task, &stop))
        drop_scratch(sql, &task);
    trino_close(sql->trino);
    task_destroy(&task);
}

void engine_close(Attempt *attempt) {
    for (size_t i = 0; attempt->engines && i < attempt->connections->count; i++)
        if (attempt->engines[i])
            close_engine(attempt, attempt->engines[i]);
    if (attempt->compiler)
        json_decref(attempt->compiler->statements);
}
