#include "sql/compiler.h"

#include <stdio.h>

extern const StepCompiler READ_COMPILER;

static const StepCompiler *const COMPILERS[] = {
    &READ_COMPILER,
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
        return !compiler->check || compiler->check(step, dialect, error);
    char what[64];
    snprintf(what, sizeof what, "the op \"%s\"", step->type->op);
    return sql_refuse_option(step, "op", dialect, what, error);
}

typedef struct {
    const TrinoAddress *address;
    const char *source;
    const char *query;
    const Table *shape;
} PortQuery;

/* A producer may run on any thread, so it has a session of its own. */
static bool fetch_rows(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)scratch;
    const PortQuery *port = state;
    Trino *trino = trino_open(port->address, port->source, task, error);
    bool ok = trino && trino_send(trino, port->query, port->shape, sink, error);
    trino_close(trino);
    return ok;
}

static bool offer_rows(Sql *sql, StepRun *run, size_t port, Error *error) {
    const SqlRelation *relation = sql_port(sql, run, port, error);
    PortQuery *query = relation ? NEW(sql->arena, PortQuery, 1, error) : NULL;
    if (!query)
        return false;
    Rows *rows = &run->ports[port].rows;
    *query = (PortQuery){trino_address(sql->trino), sql->prefix, sql_rows_query(sql, relation), &rows->table};
    *rows = (Rows){rows->table, fetch_rows, query, relation->rows};
    return sql_check(sql, error);
}

bool sql_compile_step(StepRun *run, Error *error) {
    Sql *sql = run->context->sources->compiler;
    if (!sql)
        return FAIL(error, ERROR_UNKNOWN_CONNECTION, "there is no engine to run the step on");
    error_clear(&sql->verdict);
    json_decref(sql->statements);
    sql->statements = sql->shows_sql ? json_array() : NULL;
    sql->op = run->step->type->op;
    if (!find_compiler(run->step)->compile(sql, run, error) || !sql_check(sql, error))
        return false;
    for (size_t i = 0; sql->trino && i < run->step->port_count; i++)
        if (run->ports[i].is_wanted && !offer_rows(sql, run, i, error))
            return false;
    return true;
}

bool sql_report_step(const StepRun *run, size_t port, json_t *report, Error *error) {
    Sql *sql = run->context->sources->compiler;
    const SqlRelation *relation = sql_port(sql, run, port, error);
    if (!relation)
        return false;
    json_object_set_new(report, "sql", json_string(sql_rows_query(sql, relation)));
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
