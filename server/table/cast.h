/* Whole columns from one type to another. */
#pragma once

#include "table/table.h"

/* Casts `column`, which has `table`'s rows, as value_cast does, and names the first row that fails. To text,
 * a value keeps its spelling; a blank column takes any type. The result's schema is column_schema_as's. A
 * file's ambiguous text is refused. `out` may be `column`. */
MUST_USE bool column_cast(Task *task, Arena *arena, const Table *table, const Column *column, Type type,
                          Column *out, Error *error);

/* For a reader: gives a column of detected type the cells that it was read from, which it borrows. If a cast
 * would take one for another number, as it would the 1.200 of 1200, the spelling is ambiguous. */
MUST_USE bool column_set_spellings(Task *task, Arena *arena, const Table *table, Column *column,
                                   const Text *cells, Error *error);

/* For text that was cut or built from `source`'s, and has `table`'s rows. If the source is ambiguous and some
 * cell still reads two ways, so is the column. */
MUST_USE bool column_inherit_ambiguity(Task *task, Arena *arena, const Table *table, Column *column,
                                       const Column *source, Error *error);

/* Sets the error for a column that is used as `wanted` but is not: `type_mismatch`, naming the first cell
 * at fault when it is a file's text. */
void column_refuse_type(Task *task, const Table *table, const Column *column, Type wanted, Error *error);

/* Refuses ambiguous text, whose order by bytes would pass for that of its numbers or dates. */
MUST_USE bool column_check_order(Task *task, const Column *column, Error *error);
