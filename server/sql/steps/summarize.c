#include "sql/core/step.h"
#include "sql/expressions/expressions.h"
#include "sql/steps/measures.h"
#include "steps/reshape/bound.h"

static bool compile_summarize(Sql *sql, StepRun *run, Error *error) {
    const Summary *summary = run->bound->details;
    const SqlRelation *input = sql_input(sql, run, 0, error);
    Measured rows;
    if (!input || !sql_measure_rows(sql, run, input, &summary->by, &summary->measures, &rows, error))
        return false;
    Totals totals = totals_start(sql, rows.order);
    SqlRelation draft = sql_draft(sql, summary->by.count + summary->measures.count);
    Buffer keys = buffer_make(sql->arena);
    for (size_t i = 0; i < draft.column_count; i++) {
        bool is_key = i < summary->by.count;
        Column schema = is_key ? run->inputs->table->columns[summary->by.items[i].column]
                               : measure_schema(&summary->measures.items[i - summary->by.count]);
        draft.columns[i] = is_key ? sql_group_by(&totals, rows.relation.columns[i], &schema, &keys)
                                  : sql_aggregate(&totals, &summary->measures.items[i - summary->by.count],
                                                  rows.relation.columns[i], &schema);
    }
    if (summary->by.count && sql_order_lasts(sql, input)) {
        sql_add_key(sql, &draft,
                    (SqlKey){totals_add(&totals, "min(place)"), .is_asked = sql_is_sorted(input)});
        draft.is_order_total = true;
    }
    draft.origin = rows.relation.origin ? totals_add(&totals, "min(%s)", rows.relation.origin) : NULL;
    draft.rows = summary->by.count ? ROW_COUNT_UNKNOWN : 1;
    const char *grouped =
        sql_define(sql, "SELECT %s FROM %s%s%s", sql_finish(sql, &totals.list), rows.relation.from,
                   keys.length ? " GROUP BY " : "", sql_finish(sql, &keys));
    return sql_blame(sql, run->step, error, "measures") &&
           sql_give(sql, run, 0, sql_select(sql, &draft, "FROM %s", grouped), error);
}

const StepCompiler SUMMARIZE_COMPILER = {"summarize", .compile = compile_summarize};
