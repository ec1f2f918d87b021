#include "store/records/saved_specs.h"

#include "store/records/listing.h"

#include <inttypes.h>

// clang-format off
#define SPEC_JSON(details)                                                                          \
    "json_build_object('name', name, 'version', version, 'created_at', " DB_RFC3339("created_at") "," \
    " 'saved_at', " DB_RFC3339("saved_at") details ")"
#define FROM_VERSIONS " FROM espalier.specs JOIN espalier.spec_versions USING (name)"

/* The update changes nothing, but locks the row, so that two saves take their numbers in turn. Jobs outlive
 * their spec, so a name that is used again goes on from the last version that they record. */
static const char LOCK_NAME[] =
    "INSERT INTO espalier.specs AS present (name, newest)"
    " SELECT $1, coalesce(max(spec_version), 0) FROM espalier.jobs WHERE name = $1"
    " ON CONFLICT (name) DO UPDATE SET newest = present.newest";

static const char ADD_VERSION[] =
    "WITH last AS (SELECT version, spec::text = $2 AS is_same" FROM_VERSIONS
    "  WHERE name = $1 AND version = newest),"
    " raised AS (UPDATE espalier.specs SET newest = newest + 1"
    "  WHERE name = $1 AND NOT EXISTS (SELECT FROM last WHERE is_same) RETURNING newest),"
    " added AS (INSERT INTO espalier.spec_versions (name, version, spec) SELECT $1, newest, $2::json FROM raised)"
    " SELECT coalesce((SELECT newest FROM raised), (SELECT version FROM last)), NOT EXISTS (SELECT FROM last)";

static const char SHOW_SPEC[] =
    "SELECT " SPEC_JSON(", 'spec', spec") ", newest, version FROM espalier.specs"
    " LEFT JOIN (SELECT name AS owner, version, saved_at, spec FROM espalier.spec_versions) AS kept"
    "  ON owner = name AND version = coalesce(nullif($2::bigint, 0), newest) WHERE name = $1";

static const char LIST_SPECS[] =
    "SELECT " SPEC_JSON("") ", sequence" FROM_VERSIONS
    " WHERE version = newest AND sequence < $1 ORDER BY sequence DESC LIMIT $2";

static const char LIST_VERSIONS[] =
    "SELECT " SPEC_JSON("") ", version" FROM_VERSIONS
    " WHERE version < $1::bigint AND name = $3 ORDER BY version DESC LIMIT $2";
// clang-format on

bool spec_save(Db *db, const char *name, Text spec, int64_t *version, bool *is_new, Error *error) {
    DbResult *saved = NULL;
    if (db_begin_brief(db, error) && db_run(db, LOCK_NAME, DB_WITH(db_string(name)), error))
        saved = db_query(db, ADD_VERSION, DB_WITH(db_string(name), db_text(spec)), error);
    bool ok = saved != NULL;
    if (ok) {
        *version = db_get_integer(saved, 0, 0);
        *is_new = db_get_boolean(saved, 0, 1);
    }
    db_free(saved);
    return db_end(db, ok, error);
}

json_t *spec_show(Db *db, const char *name, int64_t version, Error *error) {
    DbResult *found = db_query(db, SHOW_SPEC, DB_WITH(db_string(name), db_integer(version)), error);
    if (!found)
        return NULL;
    json_t *spec = NULL;
    if (db_row_count(found) == 0) {
        listing_fail_missing("spec", name, error);
    } else if (db_is_null(found, 0, 2)) {
        error_set(error, ERROR_NOT_FOUND, "spec \"%s\" has no version %" PRId64, name, version);
        error_hint(error, "Its newest is %s.", db_get_string(found, 0, 1));
    } else {
        spec = db_get_json(found, 0, 0, error);
    }
    db_free(found);
    return spec;
}

json_t *spec_list(Db *db, size_t limit, const char *cursor, Error *error) {
    int64_t before;
    if (!listing_parse_cursor(cursor, &before, error))
        return NULL;
    return listing_page(db, LIST_SPECS, DB_WITH(db_integer(before), db_integer((int64_t)limit + 1)), "specs",
                        limit, error);
}

/* Runs `sql`, which concerns one row if the spec exists. */
static bool require_spec(Db *db, const char *sql, const char *name, Error *error) {
    DbResult *result = db_query(db, sql, DB_WITH(db_string(name)), error);
    bool ok = result && (db_affected(result) || listing_fail_missing("spec", name, error));
    db_free(result);
    return ok;
}

json_t *spec_list_versions(Db *db, const char *name, size_t limit, const char *cursor, Error *error) {
    int64_t before;
    if (!listing_parse_cursor(cursor, &before, error) ||
        !require_spec(db, "SELECT FROM espalier.specs WHERE name = $1", name, error))
        return NULL;
    return listing_page(db, LIST_VERSIONS,
                        DB_WITH(db_integer(before), db_integer((int64_t)limit + 1), db_string(name)),
                        "versions", limit, error);
}

bool spec_delete(Db *db, const char *name, Error *error) {
    return require_spec(db, "DELETE FROM espalier.specs WHERE name = $1", name, error);
}
