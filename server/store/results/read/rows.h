/* Listings of a job's outputs and findings. */
#pragma once

#include "store/results/read/listing.h"

MUST_USE bool list_output(RowListing *listing, const StoredOutput *output, Error *error);

/* `step` and `kind` may be NULL; an unknown one is `invalid_parameter`. A cycle is one text column, of JSON.
 */
MUST_USE bool list_cycles(RowListing *listing, const char *step, Error *error);
MUST_USE bool list_problems(RowListing *listing, const char *step, const char *kind, Error *error);

/* Whether the bookmark's key counts rows, and every chunk but the last is full. After the first chunk, copies
 * of such a listing may be read side by side. */
bool listing_is_numbered(const RowListing *listing);
