/* Reading a chunk as one text for each column, which is quicker than as rows. */
#pragma once

#include "store/pg/db.h"
#include "table/table.h"

bool joined_suits(const Table *shape, size_t rows);

/* A statement with the same parameters as `rows_sql`, whose columns are those of `shape`. */
MUST_USE const char *joined_sql(Arena *arena, const Table *shape, const char *rows_sql, Error *error);

/* Fills `out`, which has that shape and room for the rows that are expected. Leaves `*is_whole` false if
 * they cannot be told apart, or are not that many. They must then be read as rows. */
MUST_USE bool joined_decode(const DbResult *result, Arena *arena, Table *out, bool *is_whole, Error *error);
