/* Bound expressions as SQL that gives the daemon's values in either dialect. What cannot be given so is
 * refused, through sql_refuse. */
#pragma once

#include "sql/expressions/values.h"
#include "steps/core/bind.h"

/* For a submit: refuses what the text of a step's expressions already shows not to compile. */
MUST_USE bool sql_check_expressions(const Step *step, Dialect dialect, Error *error);

/* `sides` has, for each side of the expression's scope, its columns as the query in hand names them. */
SqlValue sql_expression(Sql *sql, const Expr *expr, const SqlRelation *sides);

/* The same for a boolean or blank one, after WHERE or ON. The parts that cannot fail are left where the
 * planner can use them to skip rows, or to hash a join. */
const char *sql_condition(Sql *sql, const Expr *expr, const SqlRelation *sides);
