/* Functions and operators as SQL. */
#pragma once

#include "expr/node.h"
#include "sql/core/relation.h"

/* `operands` has the SQL of the node's. */
SqlValue sql_call(Sql *sql, const Node *node, SqlValue *operands, bool is_rounded);

/* For a call that is parsed or bound: what about it does not compile, whatever the types; or NULL. */
const char *call_obstacle(const Node *node, Dialect dialect, Arena *scratch);
