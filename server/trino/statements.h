/* Running whole statements, and getting their rows as tables. */
#pragma once

#include "table/rows.h"
#include "trino/client.h"

/* For a statement that gives no rows. trino_written_rows then has what it wrote. */
MUST_USE bool trino_run(Trino *trino, const char *statement, Error *error);

/* Sends a query's rows to `sink`, page by page, with the columns of `shape`. */
MUST_USE bool trino_send(Trino *trino, const char *query, const Table *shape, RowSink sink, Error *error);

/* All rows of a query, within the task's limits, with the types that Trino gives them. */
MUST_USE bool trino_query(Trino *trino, const char *query, Arena *arena, Table *out, Error *error);
