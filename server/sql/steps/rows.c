/* The steps that keep, drop or reorder whole rows: `filter`, `distinct` and `sort`. */
#include "sql/core/step.h"
#include "sql/expressions/expressions.h"
#include "steps/core/option.h"
#include "steps/core/sort_keys.h"

#include <inttypes.h>

/* Both ports must see the same rows. */
static const SqlRelation *input_to_divide(Sql *sql, const StepRun *run, Error *error) {
    return (run->ports[0].is_wanted && run->ports[1].is_wanted ? sql_settled_input : sql_input)(sql, run, 0,
                                                                                                error);
}

static bool divide(Sql *sql, const StepRun *run, const SqlRelation *rows, const char *is_kept, Error *error) {
    SqlRelation draft = *rows;
    draft.rows = ROW_COUNT_UNKNOWN;
    return sql_give(sql, run, 0, sql_select(sql, &draft, "FROM %s WHERE %s", rows->from, is_kept), error) &&
           sql_give(sql, run, 1,
                    sql_select(sql, &draft, "FROM %s WHERE NOT coalesce(%s, false)", rows->from, is_kept),
                    error);
}

static bool compile_filter(Sql *sql, StepRun *run, Error *error) {
    const SqlRelation *input = input_to_divide(sql, run, error);
    const char *condition = input ? sql_condition(sql, run->bound->details, input) : NULL;
    return input && sql_blame(sql, run->step, error, "condition") &&
           divide(sql, run, input, condition, error);
}

const StepCompiler FILTER_COMPILER = {"filter", .compile = compile_filter};

static bool compile_distinct(Sql *sql, StepRun *run, Error *error) {
    const InputColumns *by = run->bound->details;
    const SqlRelation *input = input_to_divide(sql, run, error);
    if (!input)
        return false;
    Buffer keys = buffer_make(sql->arena);
    for (const InputColumn *key = by->items; key < by->items + by->count; key++)
        sql_list(&keys, ", ", "%s",
                 sql_group_key(sql, input->columns[key->column], &run->inputs->table->columns[key->column]));
    SqlRelation numbered = sql_extend(sql, *input, "row_number() OVER (PARTITION BY %s ORDER BY %s) AS nth",
                                      sql_finish(sql, &keys), sql_total_order(sql, input));
    numbered.is_cheap = false;
    return divide(sql, run, &numbered, "nth = 1", error);
}

const StepCompiler DISTINCT_COMPILER = {"distinct", .compile = compile_distinct};

static bool compile_sort(Sql *sql, StepRun *run, Error *error) {
    const SqlRelation *input = sql_input(sql, run, 0, error);
    if (!input)
        return false;
    SqlRelation sorted = sql_sorted(sql, input, run->bound->details);
    int64_t offset = option_count(run->spec, "offset", 0), limit = option_count(run->spec, "limit", -1);
    if (offset || limit >= 0) {
        sorted.from = sql_define(sql, "SELECT * FROM %s ORDER BY %s OFFSET %" PRId64 "%s", input->from,
                                 sql_total_order(sql, &sorted), offset,
                                 limit < 0 ? "" : sql_format(sql, " LIMIT %" PRId64, limit));
        sorted.rows = ROW_COUNT_UNKNOWN;
        sorted.is_cheap = false;
    }
    return sql_give(sql, run, 0, sorted, error);
}

const StepCompiler SORT_COMPILER = {"sort", .compile = compile_sort};
