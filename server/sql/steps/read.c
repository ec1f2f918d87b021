/* `read` of a table on the connection that runs the SQL. */
#include "sql/core/step.h"
#include "sql/expressions/expressions.h"
#include "steps/read/load.h"

#include <inttypes.h>

/* All of the table's columns, with the declared types. */
static SqlRelation declare_types(Sql *sql, const BoundRead *read, const Table *schema) {
    SqlRelation typed = sql_draft(sql, schema->column_count);
    for (size_t i = 0; i < typed.column_count; i++) {
        const ColumnInSql *column = &schema->catalog->columns[i];
        SqlValue value = {column->sql, schema->columns[i].type, .precision = column->precision,
                          .scale = column->scale};
        typed.columns[i] = sql_cast_column(sql, value, &schema->columns[i], read->typed.columns[i].type);
    }
    return typed;
}

static bool compile_read(Sql *sql, StepRun *run, Error *error) {
    const BoundRead *read = run->bound->details;
    const Catalog *catalog = run->source->schema.catalog;
    sql->case_collation = catalog->case_collation;
    SqlRelation typed = declare_types(sql, read, &run->source->schema),
                draft = sql_draft(sql, read->kept_count);
    uint32_t source;
    if (!sql_blame(sql, run->step, error, "types") || !task_add_source(run->task, NULL, NULL, &source, error))
        return false;
    for (size_t i = 0; i < draft.column_count; i++)
        draft.columns[i] = typed.columns[read->kept[i]];
    for (size_t i = 0; i < catalog->primary_key_count; i++)
        sql_add_key(sql, &draft, (SqlKey){sql_identifier(sql, catalog->primary_key[i])});
    draft.is_order_total = draft.order_count > 0;
    if (sql->trino)
        draft.origin = sql_format(sql, "CAST(%" PRId64 " AS bigint)", row_origin(source, 0));
    draft.is_cheap = catalog->is_snapshot;
    if (catalog->is_counted && !read->where)
        draft.rows = catalog->row_count;
    const char *where = read->where ? sql_condition(sql, read->where, &typed) : NULL;
    SqlRelation rows =
        sql_select(sql, &draft, "FROM %s%s%s", catalog->from, where ? " WHERE " : "", where ? where : "");
    rows.sole_origin = row_origin(source, 0);
    return sql_blame(sql, run->step, error, "where") && sql_give(sql, run, 0, rows, error);
}

const StepCompiler READ_COMPILER = {"read", .compile = compile_read};
