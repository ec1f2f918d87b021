#include "sql/core/step.h"
#include "sql/expressions/values.h"
#include "steps/union/layout.h"

/* Gives each input's draft its part of one column. */
static void stack_column(Sql *sql, const StepRun *run, size_t column, const SqlRelation *const *inputs,
                         SqlValue *parts, SqlRelation *drafts) {
    const UnionLayout *layout = run->bound->details;
    size_t count = run->step->input_count;
    for (size_t input = 0; input < count; input++) {
        size_t source = column < layout->count ? layout->slots[column].sources[input] : NO_COLUMN;
        Type type = run->bound->ports->schema.columns[column].type;
        if (column == layout->count)
            parts[input] = (SqlValue){sql_text(sql, union_input_name(run->step, input)), TYPE_TEXT};
        else if (source == NO_COLUMN)
            parts[input] = sql_null(sql, type);
        else
            parts[input] = sql_widen(sql, inputs[input]->columns[source],
                                     &run->inputs[input].table->columns[source], type);
    }
    sql_unify(sql, parts, count);
    for (size_t input = 0; input < count; input++)
        drafts[input].columns[column] = parts[input];
}

/* The inputs' keys differ in number and type, so each input's order becomes one number. */
static void stack_orders(Sql *sql, const SqlRelation *const *inputs, size_t count, SqlRelation *drafts) {
    bool is_sorted = false, is_total = true;
    for (size_t input = 0; input < count; input++) {
        is_sorted |= sql_is_sorted(inputs[input]);
        is_total &= sql_order_lasts(sql, inputs[input]);
    }
    for (size_t input = 0; input < count; input++) {
        const char *place =
            sql_order_lasts(sql, inputs[input]) ? sql_place(sql, inputs[input]) : "CAST(0 AS bigint)";
        sql_add_key(sql, &drafts[input], (SqlKey){sql_format(sql, "(%zu)", input), .is_asked = is_sorted});
        sql_add_key(sql, &drafts[input], (SqlKey){sql_format(sql, "(%s)", place), .is_asked = is_sorted});
        drafts[input].is_order_total = is_total;
        drafts[input].origin = sql->trino ? sql_origin(inputs[input]) : NULL;
    }
}

static bool compile_union(Sql *sql, StepRun *run, Error *error) {
    size_t count = run->step->input_count, width = run->bound->ports->schema.column_count;
    const SqlRelation **inputs = SQL_NEW(sql, const SqlRelation *, count);
    SqlRelation *drafts = SQL_NEW(sql, SqlRelation, count), stacked = {0};
    SqlValue *parts = SQL_NEW(sql, SqlValue, count);
    if (!inputs || !drafts || !parts)
        return sql_check(sql, error);
    bool is_cheap = true;
    for (size_t input = 0; input < count; input++) {
        drafts[input] = sql_draft(sql, width);
        if (!sql_check(sql, error) || !(inputs[input] = sql_input(sql, run, input, error)))
            return false;
        is_cheap &= inputs[input]->is_cheap && !sql_is_sorted(inputs[input]);
    }
    for (size_t column = 0; column < width; column++)
        stack_column(sql, run, column, inputs, parts, drafts);
    stack_orders(sql, inputs, count, drafts);
    Buffer query = buffer_make(sql->arena);
    for (size_t input = 0; input < count; input++) {
        Buffer list = buffer_make(sql->arena);
        stacked = sql_add_select_list(sql, &drafts[input], &list);
        sql_list(&query, " UNION ALL ", "SELECT %s FROM %s", sql_finish(sql, &list), inputs[input]->from);
    }
    stacked.from = sql_define(sql, "%s", sql_finish(sql, &query));
    stacked.is_cheap = is_cheap;
    return sql_give(sql, run, 0, stacked, error);
}

const StepCompiler UNION_COMPILER = {"union", .compile = compile_union};
