/* JSON: an object for each row, or a hierarchy that is flattened to `node_id`, `parent_id` and `label`. Other
 * keys become columns in order of first appearance; a list or an object there is kept as its JSON text. */
#pragma once

#include "formats/json/stream.h"

/* Settles an unknown format as JSON or NDJSON. A list's rows are numbered from 1, and NDJSON's by their line.
 */
MUST_USE bool read_json_text(Reading *reading, Text text, Grid *out, Error *error);

/* The same for a list that is already parsed, which is never flattened. */
MUST_USE bool read_json_rows(Reading *reading, const json_t *rows, Grid *out, Error *error);
