/* What must be worked out from a grid's cells, whatever kind of file they came from: which row is the header,
 * which rows are not data, and each column's name and type. Readers call these in that order. */
#pragma once

#include "formats/grid/grid.h"
#include "table/table.h"

#define NO_HEADER SIZE_MAX

enum { SAMPLE_ROWS = 100 }; /* as many as header_detect looks at */

/* The header's index among the grid's rows, or NO_HEADER. Delimited text's cells come untrimmed. */
size_t header_detect(const Grid *grid);

/* Warns of whatever is unusual in what header_detect found, or fails if the first row may as well be data or
 * a title. The header is only presumed if it is the first row, and the sample speaks neither for nor against
 * it. */
MUST_USE bool header_explain(const Reading *reading, const Grid *grid, size_t header, bool *is_presumed,
                             Error *error);

/* For a presumed header, with a cell for each column of `body`: warns or fails if a row there holds one of
 * them, as rows hold a parent's id but not a column's name. */
MUST_USE bool header_cross_check(const Reading *reading, const Text *header, RowOrigin origin,
                                 const Grid *body, Error *error);

/* The error for a `header_row` that holds nothing. */
bool header_fail_empty(const Reading *reading, Error *error);

/* Takes units, totals, notes and repeated headers out of a grid that has its names, or fails where it cannot
 * tell them from data. */
MUST_USE bool settle_odd_rows(const Reading *reading, Grid *grid, Error *error);

/* The first of the grid's columns whose first rows, from `first` on, are indented like a list; else
 * NO_COLUMN.
 */
size_t find_indented_column(const Grid *grid, size_t first);

/* For a grid with names and untrimmed cells: measures the indented column, if the options ask for one and it
 * is there, into the grid's `depths`. Then trims every cell. */
MUST_USE bool measure_indents(const Reading *reading, Grid *grid, Error *error);

/* Once odd rows are gone: makes a last column of the `depths`, if there are any. */
MUST_USE bool add_depth_column(Grid *grid, Error *error);

/* The column called `name` or, if that is NULL, the first in which nearly all of the first rows have words.
 */
size_t find_label_column(const Grid *grid, const char *name);

/* Names the columns from the `names` option, then from `header` (a text for each column, or NULL), and
 * drops those with neither a name nor a value: all of them, or only the last ones. */
MUST_USE bool name_columns(const Reading *reading, Grid *grid, const Text *header, bool drops_all_empty,
                           Error *error);

/* A repeated name gets the first of _2, _3… that no other column has. */
MUST_USE bool rename_repeats(Grid *grid, Arena *scratch, Error *error);

/* What people and programs put where a value is missing: "n/a", "NULL", "#DIV/0!". */
bool is_filler(Text cell);

/* Whether a number in the column of this name is an amount, rather than an id or a code. */
bool is_amount(Text cell, Text column_name);

/* Uses up `grid`, whose columns have names. A column that is marked unused comes out blank. */
MUST_USE bool type_columns(Reading *reading, Grid *grid, Table *out, Error *error);
