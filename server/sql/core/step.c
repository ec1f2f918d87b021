#include "sql/core/step.h"

#include "sql/core/upload.h"

#include <assert.h>

bool sql_refuse_option(const Step *step, const char *option, Dialect dialect, const char *what,
                       Error *error) {
    sql_set_refusal(dialect, what, error);
    step_point(step, option, error);
    return false;
}

static bool keep(Sql *sql, const Step *step, size_t port, SqlRelation relation, Error *error) {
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
            !keep(sql, run->step, port, sent, error)) {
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
    if (!sql_store(sql, &stored, error) || !keep(sql, from->step, from->port, stored, error))
        return NULL;
    return sql_input(sql, run, input, error);
}

bool sql_give(Sql *sql, const StepRun *run, size_t port, SqlRelation relation, Error *error) {
    Table *table = &run->ports[port].rows.table;
    if (!sql_check(sql, error))
        return false;
    assert(relation.column_count == table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i].type = relation.columns[i].type;
    return keep(sql, run->step, port, relation, error);
}
