/* The listing of an output that is a table on a Trino. */
#pragma once

#include "store/results/read/listing.h"

MUST_USE bool list_engine_output(RowListing *listing, const StoredOutput *output, Error *error);
