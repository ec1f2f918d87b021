/* Finding the row that names a table's columns, and the rows that only look like data. */
#pragma once

#include "formats/infer/sample.h"

#define NO_HEADER SIZE_MAX

/* The header's index among the grid's rows, or NO_HEADER. Delimited text's cells come untrimmed. */
size_t header_detect(const Grid *grid);

/* Tells the user of whatever is unusual in what header_detect found. True if the header is only presumed:
 * it is the first row, and the sample speaks neither for it nor against it. */
bool header_explain(const Reading *reading, const Grid *grid, size_t header);

/* For a presumed header, with a cell for each column of `body`: warns if a row there holds one of them, as
 * rows hold a parent's id but not a column's name. */
MUST_USE bool header_cross_check(const Reading *reading, const Text *header, RowOrigin origin,
                                 const Grid *body, Error *error);

/* The error for a `header_row` that holds nothing. */
bool header_fail_empty(const Reading *reading, Error *error);

/* Warns of units, totals, notes or another header in a grid that has its names. */
void warn_of_odd_rows(const Reading *reading, const Grid *grid);

/* Names the columns from the `names` option, then from `header` (a text for each column, or NULL), and
 * drops those with neither a name nor a value: all of them, or only the last ones. */
MUST_USE bool name_columns(const Reading *reading, Grid *grid, const Text *header, bool drops_all_empty,
                           Error *error);

/* A repeated name gets the first of _2, _3… that no other column has. */
MUST_USE bool rename_repeats(Grid *grid, Arena *scratch, Error *error);
