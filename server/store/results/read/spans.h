/* A graph's closure, generated from its nodes and spans. */
#pragma once

#include "store/results/read/listing.h"

MUST_USE bool list_spanned_closure(RowListing *listing, const StoredTree *tree, const StoredTable *closure,
                                   Error *error);
