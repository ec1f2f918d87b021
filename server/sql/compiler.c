#include "sql/compiler.h"

#include "sql/expressions/expressions.h"

#include <stdio.h>

extern const StepCompiler READ_COMPILER, FILTER_COMPILER, SELECT_COMPILER, JOIN_COMPILER, UNION_COMPILER,
    SUMMARIZE_COMPILER, DISTINCT_COMPILER, SORT_COMPILER, SPLIT_COMPILER, UNPIVOT_COMPILER, CHECK_COMPILER,
    EXPAND_COMPILER, ROLLUP_COMPILER;

static const StepCompiler *const COMPILERS[] = {
    &READ_COMPILER,      &FILTER_COMPILER,   &SELECT_COMPILER, &JOIN_COMPILER,  &UNION_COMPILER,
    &SUMMARIZE_COMPILER, &DISTINCT_COMPILER, &SORT_COMPILER,   &SPLIT_COMPILER, &UNPIVOT_COMPILER,
    &CHECK_COMPILER,     &EXPAND_COMPILER,   &ROLLUP_COMPILER,
};

static const StepCompiler *find_compiler(const Step *step) {
    for (size_t i = 0; i < COUNT_OF(COMPILERS); i++)
        if (strcmp(COMPILERS[i]->op, step->type->op) == 0)
            return COMPILERS[i];
    return NULL;
}

bool sql_check_step(const Step *step, Dialect dialect, Error *error) {
    const StepCompiler *compiler = find_compiler(step);
    if (compiler)
        return (!compiler->check || compiler->check(step, dialect, error)) &&
               sql_check_expressions(step, dialect, error);
    char what[64];
    snprintf(what, sizeof what, "the op \"%s\"", step->type->op);
    return sql_refuse_option(step, "op", dialect, what, error);
}

/* A port that has a producer shows no rows, so the sample can stand in their place. */
bool sql_prepare_step(const Step *step, const StepContext *context, Error *error) {
    enum { SAMPLE_ROWS = 10000 };
    Sql *sql = context->sources->compiler;
    const StepCompiler *compiler = find_compiler(step);
    if (!compiler->guesses || !step->inputs->step->is_compiled)
        return true;
    const StepRun *source = &context->runs[step->inputs->step->index];
    Table *input = &source->ports[step->inputs->port].rows.table, sample;
    Guessing guessing = compiler->guesses(step, input);
    if (guessing == GUESSES_NOTHING)
        return true;
    const SqlRelation *whole = sql_port(sql, source, step->inputs->port, error);
    if (!whole)
        return false;
    SqlRelation some = sql_order_by_columns(sql, whole);
    some.from = sql_define(sql, "SELECT * FROM %s LIMIT %d", whole->from, SAMPLE_ROWS + 1);
    Rows rows = {*input};
    if (!sql_offer_rows(sql, &some, &rows, error) ||
        !rows_collect(sql->task, sql->arena, &rows, SAMPLE_ROWS + 1, &sample, error))
        return false;
    if (guessing == GUESSES_FROM_ALL && sample.row_count > SAMPLE_ROWS) {
        sql_refuse_option(step, NULL, sql->dialect, "guessing columns from more than 10,000 rows", error);
        error_hint(error, "Name the columns.");
        return false;
    }
    for (size_t i = 0; i < input->column_count; i++) {
        input->columns[i].values = sample.columns[i].values;
        input->columns[i].nulls = sample.columns[i].nulls;
    }
    input->row_count = sample.row_count;
    return true;
}

static bool offer_port(Sql *sql, StepRun *run, size_t port, Error *error) {
    const SqlRelation *relation = sql_port(sql, run, port, error);
    return relation && sql_offer_rows(sql, relation, &run->ports[port].rows, error);
}

bool sql_compile_step(StepRun *run, Error *error) {
    Sql *sql = run->context->sources->compiler;
    error_clear(&sql->verdict);
    json_decref(sql->statements);
    sql->statements = sql->shows_sql ? json_array() : NULL;
    sql->op = run->step->type->op;
    if (!find_compiler(run->step)->compile(sql, run, error) || !sql_check(sql, error))
        return false;
    for (size_t i = 0; run->step->is_compiled && i < run->step->port_count; i++)
        if (run->ports[i].is_wanted && !offer_port(sql, run, i, error))
            return false;
    return true;
}

bool sql_report_step(const StepRun *run, size_t port, json_t *report, Error *error) {
    Sql *sql = run->context->sources->compiler;
    const SqlRelation *relation = sql_port(sql, run, port, error);
    const Table *shape = &run->ports[port].rows.table;
    const char **names = relation ? NEW(sql->arena, const char *, shape->column_count, error) : NULL;
    if (!names)
        return false;
    for (size_t i = 0; i < shape->column_count; i++)
        names[i] = shape->columns[i].name;
    json_object_set_new(report, "sql", json_string(sql_rows_query(sql, relation, names)));
    if (json_array_size(sql->statements))
        json_object_set(report, "statements", sql->statements);
    return sql_check(sql, error);
}

bool sql_judge_step(const StepRun *run, Error *error) {
    const Sql *sql = run->context->sources->compiler;
    if (sql->verdict.code)
        *error = sql->verdict;
    return !sql->verdict.code;
}
