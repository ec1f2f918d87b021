/* Bound expressions as SQL that gives the daemon's values in either dialect. What cannot be given so is
 * refused, through sql_refuse. */
#pragma once

#include "sql/core/relation.h"
#include "steps/core/step.h"

/* For a submit: refuses what the text of a step's expressions already shows not to compile. */
MUST_USE bool sql_check_expressions(const Step *step, Dialect dialect, Error *error);

/* `sides` has, for each side of the expression's scope, its columns as the query in hand names them. */
SqlValue sql_expression(Sql *sql, const Expr *expr, const SqlRelation *sides);

/* The same for an expression over one side, which may call window functions. Its SQL belongs in a select list
 * that reads `input->from`. */
SqlValue sql_windowed(Sql *sql, const Expr *expr, const SqlRelation *input);

SqlValue sql_constant(Sql *sql, Value value);

/* As column_cast. */
SqlValue sql_cast(Sql *sql, SqlValue value, Type type);

/* As column_spelling, but null for a null: what ids and keys are compared by. */
const char *sql_spelling(Sql *sql, SqlValue value);

/* Widens values to `type`, and to one precision and scale, as a stack of columns is. Afterwards either all or
 * none of them have a `spelling`, and likewise `places`, so that a UNION or a CASE can choose among them. */
void sql_unify(Sql *sql, SqlValue *values, size_t count, Type type);

/* An expression with the type of `like` that fails its statement when it is evaluated. `detail` is SQL that
 * gives text. */
const char *sql_fail(Sql *sql, ErrorCode code, const char *detail, SqlValue like);
