/* Running whole statements, and getting their rows as tables. */
#pragma once

#include "table/rows.h"
#include "trino/client.h"

/* For a statement that gives no rows. trino_written_rows then has what it wrote. */
MUST_USE bool trino_run(Trino *trino, const char *statement, Error *error);

/* The rest of that, after trino_start. */
MUST_USE bool trino_finish(Trino *trino, Error *error);

/* Some of the rows that trino_next gave, with the columns of `shape`. The table borrows their text. */
MUST_USE bool trino_decode(const json_t *rows, size_t first, size_t count, const Table *shape, Arena *arena,
                           Table *out, Error *error);

/* Sends a query's rows to `sink`, page by page, with the columns of `shape`. */
MUST_USE bool trino_send(Trino *trino, const char *query, const Table *shape, RowSink sink, Error *error);

/* All rows of a query, within the task's limits, with the types that Trino gives them. */
MUST_USE bool trino_query(Trino *trino, const char *query, Arena *arena, Table *out, Error *error);
