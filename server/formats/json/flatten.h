/* Writes related records as a table of links. */
#pragma once

#include "formats/json/relations.h"

/* Gives the cells' grid the columns `node_id`, `parent_id`, `label` if any node has one, and the other keys.
 */
MUST_USE bool flatten_records(const RecordSource *source, const Relations *relations, JsonCells *cells,
                              Error *error);
