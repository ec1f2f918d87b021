/* JSON: an object for each row. Columns come in order of first appearance; a list or an object inside a row
 * is kept as its JSON text. */
#pragma once

#include "formats/grid/grid.h"

bool starts_as_json(Text text);

/* Settles an unknown format as JSON or NDJSON. A list's rows are numbered from 1, and NDJSON's by their line.
 */
MUST_USE bool read_json_text(Reading *reading, Text text, Grid *out, Error *error);

/* The same for a list that is already parsed. */
MUST_USE bool read_json_rows(Reading *reading, const json_t *rows, Grid *out, Error *error);
