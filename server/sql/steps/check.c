/* `check`. One statement counts the rows that break each rule. Only if there are any does a second list them.
 */
#include "steps/rows/check.h"

#include "sql/core/step.h"
#include "sql/expressions/expressions.h"

#include <inttypes.h>

static bool check_options(const Step *step, Dialect dialect, Error *error) {
    if (dialect == DIALECT_TRINO)
        return true;
    sql_refuse_option(step, "op", dialect, "a check", error);
    error_hint(error, "Let the view read the check's input. The check then holds when the job runs.");
    return false;
}

/* The numbers of the rules that each row breaks, from 1. */
static const char *list_broken(Sql *sql, const StepRun *run, const SqlRelation *input, const char **names,
                               Error *error) {
    const Rules *rules = run->bound->details;
    const char **tests = SQL_NEW(sql, const char *, rules->count);
    for (size_t i = 0; tests && i < rules->count; i++) {
        names[i] = sql_text(sql, rules->items[i].name);
        tests[i] =
            sql_format(sql, "IF(%s, NULL, %zu)", sql_condition(sql, rules->items[i].condition, input), i + 1);
        if (!sql_blame(sql, run->step, error, "rules/%zu/condition", i))
            return NULL;
    }
    return tests ? sql_array(sql, tests, rules->count) : "NULL";
}

static SqlRelation list_failures(Sql *sql, const StepRun *run, const SqlRelation *input, const char *broken,
                                 const char *names) {
    SqlRelation draft = sql_draft_port(sql, run, PORT_FAILURES, input);
    const char *made[FAILURE_COLUMN_COUNT] = {sql_format(sql, "%s[rule]", names),
                                              sql_origin_step(sql, sql_origin(input)),
                                              sql_origin_row(sql, sql_origin(input))};
    for (size_t i = 0; draft.column_count && i < FAILURE_COLUMN_COUNT; i++)
        draft.columns[i].sql = made[i];
    sql_add_key(sql, &draft, (SqlKey){"rule"});
    for (size_t i = 0; i < input->order_count; i++)
        sql_add_key(sql, &draft, input->order[i]);
    draft.is_order_total = input->is_order_total;
    draft.origin = input->origin;
    return sql_select(sql, &draft, "FROM %s CROSS JOIN UNNEST(%s) AS broken(rule) WHERE rule IS NOT NULL",
                      input->from, broken);
}

/* With no row number to give, the first row is shown by the values that the rule reads. */
static bool word_first_row(Sql *sql, const StepRun *run, const SqlRelation *failures, size_t index,
                           Buffer *out, RowOrigin *origin, Error *error) {
    enum { VALUES_SHOWN = 3, BYTES_SHOWN = 40 };
    size_t count;
    const ColumnUse *uses =
        expr_columns(((const Rules *)run->bound->details)->items[index].condition, &count);
    count = count < VALUES_SHOWN ? count : VALUES_SHOWN;
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < count; i++) {
        SqlValue value = failures->columns[FAILURE_COLUMN_COUNT + uses[i].column];
        buffer_format(&list, "%s, ", value.spelling ? value.spelling : value.sql);
    }
    Table first;
    if (!sql_ask(sql, &first, error, "SELECT %s%s AS first_origin FROM %s WHERE %s = %zu ORDER BY %s LIMIT 1",
                 sql_finish(sql, &list), sql_origin(failures), failures->from, failures->order->sql,
                 index + 1, sql_total_order(sql, failures)))
        return false;
    *origin = answer_number(&first, 0, "first_origin");
    buffer_format(out, origin_row(*origin) ? ", such as row %u" : ", such as one", origin_row(*origin));
    for (size_t i = 0; i < count; i++) {
        char scratch[VALUE_TEXT_SIZE];
        Text text = text_clip(column_spelling(&first.columns[i], 0, scratch), BYTES_SHOWN);
        buffer_format(out, column_is_null(&first.columns[i], 0) ? "%s%s is null" : "%s%s is \"%.*s\"",
                      i ? ", " : " in which ", run->inputs->table->columns[uses[i].column].name,
                      TEXT_ARG(text));
    }
    return true;
}

static bool report_rule(Sql *sql, const StepRun *run, const SqlRelation *failures, size_t index,
                        int64_t broken, uint64_t rows, Error *error) {
    const Rule *rule = &((const Rules *)run->bound->details)->items[index];
    Buffer detail = buffer_make(sql->arena);
    RowOrigin origin;
    buffer_format(&detail, "the rule \"%.*s\" is broken by %" PRId64 " of %" PRIu64 " rows",
                  TEXT_ARG(text_of(rule->name)), broken, rows);
    if (!word_first_row(sql, run, failures, index, &detail, &origin, error))
        return false;
    check_report_broken(run, index, sql_finish(sql, &detail), task_locate(run->task, origin, NULL),
                        &sql->verdict);
    return true;
}

static bool compile_check(Sql *sql, StepRun *run, Error *error) {
    const Rules *rules = run->bound->details;
    const char **names = SQL_NEW(sql, const char *, rules->count);
    if (!names)
        return sql_check(sql, error);
    const SqlRelation *input = sql_settled_input(sql, run, 0, error);
    const char *broken = input ? list_broken(sql, run, input, names, error) : NULL;
    if (!broken)
        return false;
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < rules->count; i++)
        buffer_format(&list, ", count(broken[%zu])", i + 1);
    Table counts;
    if (!sql_ask(sql, &counts, error, "SELECT count(*) AS total%s FROM (SELECT %s AS broken FROM %s)",
                 sql_finish(sql, &list), broken, input->from))
        return false;
    SqlRelation result = *input,
                failures = list_failures(sql, run, input, broken, sql_array(sql, names, rules->count));
    json_object_set_new(run->summary, "failures", json_object());
    result.rows = (uint64_t)answer_number(&counts, 0, "total");
    failures.rows = 0;
    for (size_t i = 0; i < rules->count; i++)
        failures.rows += (uint64_t)column_value(&counts.columns[i + 1], 0).integer;
    if (!failures.rows)
        failures.from = sql_where(sql, failures, "false").from;
    else if (!sql_check(sql, error) || !sql_store(sql, &failures, error))
        return false;
    for (size_t i = 0; i < rules->count; i++) {
        int64_t count = column_value(&counts.columns[i + 1], 0).integer;
        json_object_set_new(json_object_get(run->summary, "failures"), rules->items[i].name,
                            json_integer(count));
        if (count && !report_rule(sql, run, &failures, i, count, result.rows, error))
            return false;
    }
    /* A failed job's failures go to the daemon's own database, and so stop at its limit. */
    uint64_t most = run->task->limits.rows;
    if (sql->verdict.code && most && failures.rows > most) {
        failures.from = sql_define(sql, "SELECT * FROM %s ORDER BY %s LIMIT %" PRIu64, failures.from,
                                   sql_total_order(sql, &failures), most);
        failures.rows = most;
    }
    return sql_give(sql, run, PORT_RESULT, result, error) &&
           sql_give(sql, run, PORT_FAILURES, failures, error);
}

const StepCompiler CHECK_COMPILER = {"check", check_options, .compile = compile_check};
