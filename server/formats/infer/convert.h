/* From a column's text to its values, once its type is settled. */
#pragma once

#include "formats/infer/survey.h"
#include "table/column.h"

/* A number of five whole digits, which is what a spreadsheet's date from 1927 on becomes without its format.
 */
bool read_date_serial(Text cell, double *serial);

/* Fills the block's rows of `column`, which has a type other than text. Only a declared type can fail. */
MUST_USE bool convert_cells(const Reading *reading, const Grid *grid, GridBlock block, const Verdict *verdict,
                            Column *column, Error *error);
