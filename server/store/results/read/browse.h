/* Listings of a hierarchy's nodes, for front-ends. */
#pragma once

#include "store/results/read/listing.h"
#include "store/results/read/statements.h"

#define TRAIL_COLUMN "trail" /* text that holds JSON */

/* The first chunk fails with `unknown_node` when there is no such node. */
MUST_USE bool list_nodes(RowListing *listing, BrowseQuery query, Error *error);

/* Gives the column of `shape` that has this name, if any, a free one that starts with "input_". */
MUST_USE bool shape_free_name(Arena *arena, Table *shape, const char *name, Error *error);
