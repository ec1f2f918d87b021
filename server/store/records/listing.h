/* Showing and paging the bookkeeping's own rows, which SQL gives as JSON. */
#pragma once

#include "store/pg/db.h"

/* The one JSON value that `sql` selects for the id in $1. A miss is `not_found`, naming the `noun`. */
json_t *listing_show(Db *db, const char *sql, const char *noun, const char *id, Error *error);

/* Always false. */
bool listing_fail_missing(const char *noun, const char *id, Error *error);

/* Fails with `in_use` if `sql` selects the id of an unfinished job that needs `what`, whose id is in $1. */
MUST_USE bool listing_check_unneeded(Db *db, const char *sql, const char *id, const char *what, Error *error);

/* The sequence number that a page starts below. `cursor` may be NULL. */
MUST_USE bool listing_parse_cursor(const char *cursor, int64_t *before, Error *error);

/* {plural, next_cursor} from a query for `limit` + 1 rows of (JSON, sequence). A page that grows very large
 * ends early. */
json_t *listing_page(Db *db, const char *sql, DbParameters parameters, const char *plural, size_t limit,
                     Error *error);
