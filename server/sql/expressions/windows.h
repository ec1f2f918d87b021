/* Expressions that may call window functions. */
#pragma once

#include "expr/expr.h"
#include "sql/expressions/aggregates.h"

/* The expression reads `input`. Its calls are added to `totals`, which a query over `input` must select
 * beside that one's columns. The value is for a select list over that query. */
SqlValue sql_windowed(Totals *totals, const Expr *expr, const SqlRelation *input);
