/* The ancestors that several nodes share. */
#pragma once

#include "store/results/read/graph.h"
#include "store/results/read/statements.h"

/* Those of the query's `ids`, each of which counts as its own ancestor. A distance is that to the furthest of
 * them. The nearest come first, and of two that tie, the one whose distances add up to less. */
MUST_USE bool stored_common_ancestors(const RowListing *listing, Db *db, const BrowseQuery *query,
                                      ReachedNodes *out, Error *error);
