/* Reads a file of any kind. What it is comes from its bytes, not from its name. The headers below add
 * type_columns, and read_json_rows for rows that are already parsed. */
#pragma once

#include "formats/infer/infer.h"
#include "formats/json/records.h"
#include "table/source.h"

/* In the order of FileFormat, then NULL. */
extern const char *const FORMAT_NAMES[];

/* Gives a grid with named columns, for type_columns. `file` is a block of the reading's arena, and is used
 * up. */
MUST_USE bool read_file(Reading *reading, File *file, Grid *out, Error *error);
