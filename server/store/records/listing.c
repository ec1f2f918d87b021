#include "store/records/listing.h"

#include <inttypes.h>

enum { MAX_PAGE_BYTES = 8 * 1024 * 1024 };

bool listing_fail_missing(const char *noun, const char *id, Error *error) {
    error_set(error, ERROR_NOT_FOUND, "%s \"%.*s\" does not exist", noun, TEXT_ARG(text_of(id)));
    error_hint(error, "GET /v1/%ss lists them.", noun);
    return false;
}

json_t *listing_show(Db *db, const char *sql, const char *noun, const char *id, Error *error) {
    DbResult *result = NULL;
    if (is_uuid(text_of(id)) && !(result = db_query(db, sql, DB_WITH(db_string(id)), error)))
        return NULL;
    json_t *json = NULL;
    if (result && db_row_count(result))
        json = db_get_json(result, 0, 0, error);
    else
        listing_fail_missing(noun, id, error);
    db_free(result);
    return json;
}

bool listing_check_unneeded(Db *db, const char *sql, const char *id, const char *what, Error *error) {
    DbResult *users = db_query(db, sql, DB_WITH(db_string(id)), error);
    bool ok = users && db_row_count(users) == 0;
    if (users && !ok) {
        error_set(error, ERROR_IN_USE, "job %s still needs %s", db_get_string(users, 0, 0), what);
        error_hint(error, "Wait for the job to end, or cancel it.");
    }
    db_free(users);
    return ok;
}

bool listing_parse_cursor(const char *cursor, int64_t *before, Error *error) {
    *before = INT64_MAX;
    if (!cursor || !*cursor || (text_to_integer(text_of(cursor), before) && *before > 0))
        return true;
    error_set(error, ERROR_INVALID_CURSOR, "the cursor is not one that this list gave");
    error_hint(error, "Pass next_cursor unchanged, or leave the cursor out to start again.");
    return false;
}

static bool fill_page(Db *db, json_t *page, json_t *items, size_t limit, Error *error) {
    int64_t last_sequence = 0;
    for (size_t bytes = 0;;) {
        const DbResult *row;
        if (!db_stream_next(db, &row, error))
            return false;
        if (!row)
            return true;
        if (json_array_size(items) == limit || bytes > MAX_PAGE_BYTES) {
            json_object_set_new(page, "next_cursor", json_sprintf("%" PRId64, last_sequence));
            return true;
        }
        json_t *item = db_get_json(row, 0, 0, error);
        if (!item)
            return false;
        json_array_append_new(items, item);
        bytes += db_get(row, 0, 0).length;
        last_sequence = db_get_integer(row, 0, 1);
    }
}

json_t *listing_page(Db *db, const char *sql, DbParameters parameters, const char *plural, size_t limit,
                     Error *error) {
    json_t *page = json_pack("{s:[], s:n}", plural, "next_cursor");
    bool ok = db_stream_start(db, sql, parameters, false, error) &&
              fill_page(db, page, json_object_get(page, plural), limit, error);
    db_rollback(db);
    if (ok)
        return page;
    json_decref(page);
    return NULL;
}
