/* A forest's closure, generated from its table of nodes. */
#pragma once

#include "store/results/read/listing.h"

MUST_USE bool list_closure(RowListing *listing, const StoredTree *tree, const StoredTable *closure,
                           Error *error);
