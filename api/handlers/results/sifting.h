/* `where`, `sort` and `columns`: choosing from a listing's rows as they are read. */
#pragma once

#include "api/http/request.h"
#include "store/results/read/listing.h"

/* Makes a listing from list_output give what the request asks for. It will be read for at most `wanted` rows.
 */
MUST_USE bool sift_listing(const Request *request, RowListing *listing, int64_t wanted, Error *error);
