/* Trino has no marker that commits with the rows. But it gives a statement its id before the statement
 * starts. So the id is noted first, and an attempt that finds such a note asks what became of that statement.
 */
#include "jobs/attempt/engine_targets.h"

#include "jobs/attempt/engine.h"
#include "sql/core/step.h"
#include "sql/core/upload.h"
#include "store/records/engines.h"
#include "trino/leftovers.h"
#include "trino/statements.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Output *output;
    Sql *sql;
    EngineTarget table;
    EngineWrite note;
    bool was_published; /* by an earlier attempt */
    const char *statement;
} PlannedWrite;

struct EngineTargets {
    Attempt *attempt;
    PlannedWrite *writes; /* by name, so that two jobs never wait for each other in a circle */
    size_t count;
};

bool is_engine_target(const Attempt *attempt, const Output *output) {
    Error ignored = {0};
    const Connection *connection =
        output->target ? connections_find(attempt->connections, output->target->connection, &ignored) : NULL;
    return connection && connection->trino && connection->is_writable;
}

size_t engine_targets_count(const EngineTargets *targets) {
    return targets->count;
}

static bool blame(const PlannedWrite *write, Error *error) {
    return target_blame(write->output->target, write->output->name, write->table.name.label, error);
}

static bool name_target(Attempt *attempt, PlannedWrite *write, Error *error) {
    const Target *target = write->output->target;
    if (!(write->sql = engine_open(attempt, target->connection, error)))
        return false;
    const TrinoAddress *address = trino_address(write->sql->trino);
    if (!trino_name(address, target->table, &attempt->arena, &write->table.name, error))
        return false;
    if (text_starts_with(text_of(write->table.name.table), TEXT("espalier_r_")))
        return FAIL(error, ERROR_PERMISSION_DENIED, "names that start with espalier_r_ are Espalier's own");
    const char *name =
        sql_format(write->sql, "%s:%s/%s", address->host, address->port, write->table.name.sql);
    write->note = (EngineWrite){attempt->job.id, write->output->name, name, target->mode};
    return sql_check(write->sql, error);
}

static bool consult_note(PlannedWrite *write, Db *db, Error *error) {
    DbResult *note = engine_write_find(db, write->note, error);
    WriteOutcome outcome = note && db_row_count(note) ? WRITE_COMMITTED : WRITE_LEFT_NOTHING;
    bool ok = note && (!db_row_count(note) || db_get_boolean(note, 0, 2) ||
                       trino_settle_write(write->sql->trino, &write->table.name, db_get_string(note, 0, 0),
                                          db_get_string(note, 0, 1), &outcome, error));
    db_free(note);
    write->was_published = outcome == WRITE_COMMITTED;
    if (!ok || outcome != WRITE_UNKNOWN || write->note.mode == TARGET_REPLACE)
        return ok;
    error_set(error, ERROR_TARGET_FAILED,
              "an earlier attempt began to write it, and Trino cannot say whether it did");
    error_hint(error, "Look at the table before you run the job again.");
    return false;
}

static bool find_rows(Attempt *attempt, PlannedWrite *write, Error *error) {
    const Output *output = write->output;
    if (write->sql != attempt->compiler)
        return sql_upload(write->sql, output_rows(&attempt->run, output), &write->table.rows, error);
    const SqlRelation *rows =
        attempt->rows_on_engine
            ? &attempt->rows_on_engine[output - attempt->plan.outputs]
            : sql_port(write->sql, &attempt->run.steps[output->step->index], output->port, error);
    if (rows)
        write->table.rows = *rows;
    return rows;
}

static bool plan_write(Attempt *attempt, PlannedWrite *write, Db *db, Error *error) {
    bool is_real = !attempt->plan.is_dry_run;
    if (is_real && !(engine_write_lock(db, write->note, error) && consult_note(write, db, error)))
        return false;
    if (!find_rows(attempt, write, error))
        return false;
    return write->was_published || ((!is_real || engine_write_check_order(db, write->note, error)) &&
                                    (write->statement = sql_plan_target(write->sql, &write->table, error)));
}

static int compare_targets(const void *a, const void *b) {
    return strcmp(((const PlannedWrite *)a)->note.target, ((const PlannedWrite *)b)->note.target);
}

static bool plan_writes(EngineTargets *targets, Db *db, Error *error) {
    qsort(targets->writes, targets->count, sizeof *targets->writes, compare_targets);
    for (PlannedWrite *write = targets->writes; write < targets->writes + targets->count; write++) {
        bool is_repeated = write > targets->writes && compare_targets(write - 1, write) == 0;
        if (is_repeated ? !target_refuse_shared(write[-1].output->name, error)
                        : !plan_write(targets->attempt, write, db, error))
            return blame(write, error);
    }
    return true;
}

EngineTargets *engine_targets_plan(Attempt *attempt, Db *db, const Type *const *types, Error *error) {
    const Plan *plan = &attempt->plan;
    EngineTargets *targets = NEW(&attempt->arena, EngineTargets, 1, error);
    if (!targets || !(targets->writes = NEW(&attempt->arena, PlannedWrite, plan->output_count, error)))
        return NULL;
    targets->attempt = attempt;
    for (size_t i = 0; i < plan->output_count; i++) {
        const Output *output = &plan->outputs[i];
        if (!is_engine_target(attempt, output))
            continue;
        PlannedWrite *write = &targets->writes[targets->count++];
        *write = (PlannedWrite){output,
                                .table = {output->target, .shape = &output_rows(&attempt->run, output)->table,
                                          .types = types[i]}};
        if (!name_target(attempt, write, error) && !blame(write, error))
            return NULL;
    }
    return plan_writes(targets, db, error) ? targets : NULL;
}

static bool run_write(const PlannedWrite *write, Db *second, int attempt, Error *error) {
    Trino *trino = write->sql->trino;
    return sql_check(write->sql, error) && trino_start(trino, write->statement, error) &&
           engine_write_begin(second, write->note, attempt, trino_statement_id(trino),
                              trino_statement_path(trino), error) &&
           trino_finish(trino, error);
}

static bool create_schema(const PlannedWrite *write, Error *error) {
    Sql *sql = write->sql;
    Table nothing;
    return sql_ask(sql, &nothing, error, "CREATE SCHEMA IF NOT EXISTS %s.%s",
                   sql_identifier(sql, write->table.name.catalog),
                   sql_identifier(sql, write->table.name.schema));
}

bool engine_targets_write(EngineTargets *targets, Db *second, Error *error) {
    for (const PlannedWrite *write = targets->writes; write < targets->writes + targets->count; write++)
        if (write->table.lacks_schema && !create_schema(write, error))
            return blame(write, error);
    for (const PlannedWrite *write = targets->writes; write < targets->writes + targets->count; write++) {
        if (!write->was_published && !run_write(write, second, targets->attempt->job.attempt, error))
            return blame(write, error);
        if (!engine_write_end(second, write->note, error))
            return false;
    }
    return true;
}

void engine_targets_report(const EngineTargets *targets, json_t *outputs) {
    for (const PlannedWrite *write = targets->writes; write < targets->writes + targets->count; write++)
        json_object_set_new(
            json_object_get(outputs, write->output->name), "published",
            target_report(write->output->target, write->table.name.label, write->table.rows.rows));
}
