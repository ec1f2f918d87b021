/* Specs that are kept under a name, each with all of its earlier versions. A miss is `not_found`. */
#pragma once

#include "store/pg/db.h"

enum { NEWEST_VERSION = 0 };

/* Adds a version, unless the newest has just this text. `*is_new` says that the name was free. */
MUST_USE bool spec_save(Db *db, const char *name, Text spec, int64_t *version, bool *is_new, Error *error);

/* {name, version, created_at, saved_at, spec} */
json_t *spec_show(Db *db, const char *name, int64_t version, Error *error);

/* {specs, next_cursor}: the newest version of each, without its `spec`. `cursor` may be NULL. */
json_t *spec_list(Db *db, size_t limit, const char *cursor, Error *error);

/* {versions, next_cursor}: the same for each version of one spec, newest first. */
json_t *spec_list_versions(Db *db, const char *name, size_t limit, const char *cursor, Error *error);

/* With all its versions. Its jobs stay. */
MUST_USE bool spec_delete(Db *db, const char *name, Error *error);
