#include "sql/core/step.h"

#include "sql/core/upload.h"

#include <assert.h>
#include <stdio.h>

bool sql_refuse_option(const Step *step, const char *option, Dialect dialect, const char *what,
                       Error *error) {
    sql_set_refusal(dialect, what, error);
    step_point(step, option, error);
    return false;
}

bool sql_keep(Sql *sql, const Step *step, size_t port, SqlRelation relation, Error *error) {
    if (!sql->ports[step->index])
        sql->ports[step->index] = SQL_NEW(sql, const SqlRelation *, step->port_count);
    SqlRelation *kept = SQL_NEW(sql, SqlRelation, 1);
    if (!kept || !sql->ports[step->index])
        return sql_check(sql, error);
    *kept = relation;
    sql->ports[step->index][port] = kept;
    return true;
}

const SqlRelation *sql_port(Sql *sql, const StepRun *run, size_t port, Error *error) {
    size_t index = run->step->index;
    if (!sql->ports[index] || !sql->ports[index][port]) {
        assert(!run->step->is_compiled);
        SqlRelation sent;
        if (!sql_upload(sql, &run->ports[port].rows, &sent, error) ||
            !sql_keep(sql, run->step, port, sent, error)) {
            error_prefix(error, "in \"%s\", ", run->step->name);
            return NULL;
        }
    }
    return sql->ports[index][port];
}

const SqlRelation *sql_settled_input(Sql *sql, const StepRun *run, size_t input, Error *error) {
    const SqlRelation *relation = sql_input(sql, run, input, error);
    if (!relation || relation->is_cheap || !sql->trino)
        return relation;
    const StepInput *from = &run->step->inputs[input];
    SqlRelation stored = *relation;
    if (!sql_store(sql, &stored, error) || !sql_keep(sql, from->step, from->port, stored, error))
        return NULL;
    return sql_input(sql, run, input, error);
}

bool sql_give(Sql *sql, const StepRun *run, size_t port, SqlRelation relation, Error *error) {
    Table *table = &run->ports[port].rows.table;
    if (!sql_check(sql, error))
        return false;
    assert(relation.column_count == table->column_count);
    for (size_t i = 0; run->step->is_compiled && i < table->column_count; i++)
        table->columns[i].type = relation.columns[i].type;
    return sql_keep(sql, run->step, port, relation, error);
}

const InputColumn *passed_column(const BoundPort *port, size_t column) {
    return port->derivations[column].action ? NULL : port->derivations[column].origins.items;
}

SqlRelation sql_draft_port(Sql *sql, const StepRun *run, size_t port, const SqlRelation *inputs) {
    const BoundPort *bound = &run->bound->ports[port];
    SqlRelation draft = sql_draft(sql, bound->schema.column_count);
    for (size_t i = 0; i < draft.column_count; i++) {
        const InputColumn *from = passed_column(bound, i);
        bool is_there = from && from->column < inputs[from->input].column_count;
        draft.columns[i] = is_there ? inputs[from->input].columns[from->column]
                                    : (SqlValue){"NULL", bound->schema.columns[i].type};
    }
    return draft;
}

SqlRelation sql_sorted(Sql *sql, const SqlRelation *relation, const SortKeys *keys) {
    SqlRelation sorted = *relation;
    sorted.order_count = 0;
    for (size_t i = 0; i < keys->columns.count && !sql->failure.code; i++) {
        SqlKey key = sql_key(relation->columns[keys->columns.items[i].column]);
        key.is_descending = keys->items[i].is_descending;
        key.nulls_first = keys->items[i].nulls_first;
        key.is_asked = true;
        sql_add_key(sql, &sorted, key);
    }
    for (size_t i = 0; i < relation->order_count; i++)
        sql_add_key(sql, &sorted, relation->order[i]);
    return sorted;
}

bool sql_blame(Sql *sql, const Step *step, Error *error, const char *format, ...) {
    char option[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(option, sizeof option, format, arguments);
    va_end(arguments);
    if (sql->failure.code && !sql->failure.pointer[0])
        step_point(step, option, &sql->failure);
    return sql_check(sql, error);
}

const char *sql_origin_step(Sql *sql, const char *origin) {
    Buffer cases = buffer_make(sql->arena);
    const char *step;
    for (uint32_t source = 1; (step = task_source(sql->task, row_origin(source, 0)).step); source++)
        buffer_format(&cases, " WHEN %u THEN %s", source, sql_string(sql, text_of(step)));
    return sql_format(sql, "CAST(CASE %s / 4294967296 WHEN 0 THEN NULL%s END AS varchar)", origin,
                      sql_finish(sql, &cases));
}

const char *sql_origin_row(Sql *sql, const char *origin) {
    return sql_format(sql, "nullif(%s %% 4294967296, 0)", origin);
}
