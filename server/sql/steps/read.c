/* `read` of a table on the connection that runs the SQL. */
#include "sql/core/step.h"
#include "steps/read/load.h"

#include <inttypes.h>

static bool compile_read(Sql *sql, StepRun *run, Error *error) {
    const BoundRead *read = run->bound->details;
    const Table *schema = &run->source->schema;
    SqlRelation draft = sql_draft(sql, read->kept_count);
    uint32_t source;
    if (!task_add_source(run->task, NULL, NULL, &source, error))
        return false;
    for (size_t i = 0; i < draft.column_count; i++) {
        const ColumnInSql *column = &schema->catalog->columns[read->kept[i]];
        draft.columns[i] = (SqlValue){column->sql, schema->columns[read->kept[i]].type,
                                      .precision = column->precision, .scale = column->scale};
    }
    draft.origin = sql_format(sql, "CAST(%" PRId64 " AS bigint)", row_origin(source, 0));
    draft.is_cheap = true;
    return sql_give(sql, run, 0, sql_select(sql, &draft, "FROM %s", schema->catalog->from), error);
}

const StepCompiler READ_COMPILER = {"read", .compile = compile_read};
