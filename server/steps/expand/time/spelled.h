/* Bounds that were not read as dates, because of a "NULL" among them, days and months that could be either
 * way round, or a form such as 2024-Q1. They cannot date a hierarchy as they are. They still show that the
 * table is a dated one, which must not be merged into one graph. */
#pragma once

#include "table/table.h"

/* Replaces the two columns of `pair` with a best guess at their order in time. `is_readable` is false, and
 * the columns of no use, unless most cells are dates or most are periods. */
MUST_USE bool bounds_from_spellings(Task *task, Arena *arena, Table *pair, bool *is_readable, Error *error);
