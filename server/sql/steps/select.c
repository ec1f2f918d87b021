#include "sql/core/step.h"
#include "sql/expressions/values.h"
#include "sql/expressions/windows.h"
#include "steps/reshape/bound.h"

static SqlValue compute_entry(Totals *windows, const StepRun *run, const SqlRelation *input,
                              const Entry *entry) {
    Column schema = entry->value ? expr_schema(entry->value) : run->inputs->table->columns[entry->source];
    SqlValue value =
        entry->value ? sql_windowed(windows, entry->value, input) : input->columns[entry->source];
    schema.name = schema.name ? schema.name : entry->name;
    return entry->has_type ? sql_cast_column(windows->sql, value, &schema, entry->type) : value;
}

static bool compile_select(Sql *sql, StepRun *run, Error *error) {
    const Select *select = run->bound->details;
    const SqlRelation *input = sql_input(sql, run, 0, error);
    if (!input)
        return false;
    Totals windows = totals_start(sql, NULL);
    SqlRelation draft = *input, port = sql_draft_port(sql, run, 0, input);
    draft.columns = port.columns;
    draft.column_count = port.column_count;
    for (size_t i = 0; i < select->count && i < draft.column_count; i++) {
        draft.columns[i] = compute_entry(&windows, run, input, &select->entries[i]);
        if (!sql_blame(sql, run->step, error, "columns/%zu", select->entries[i].index))
            return false;
    }
    draft.is_cheap &= !windows.count;
    const char *from = sql_extend(sql, *input, "%s", sql_finish(sql, &windows.list)).from;
    return sql_give(sql, run, 0, sql_select(sql, &draft, "FROM %s", from), error);
}

const StepCompiler SELECT_COMPILER = {"select", .compile = compile_select};
