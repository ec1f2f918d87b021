/* A file that is one object can be, in the order in which they are tried:
 * 1. a wrapper around the list of records, such as {"count": 2, "items": […]};
 * 2. a table by columns, such as {"id": ["A", "B"], "parent": [null, "A"]};
 * 3. one record, which is usually the top of a tree;
 * 4. a tree whose keys are its nodes' names, which keyed.c rewrites as records. */
#include "formats/json/document.h"

#include "base/json_memory.h"

#include <strings.h>

static bool is_one_of(const char *key, const char *const *names) {
    while (*names && strcasecmp(key, *names) != 0)
        names++;
    return *names != NULL;
}

static bool lists_records(const json_t *json) {
    return is_record(json_array_get(json, 0));
}

static bool is_named(const JsonOptions *options, json_t *object) {
    Identity identity = identify(options, object);
    return (identity.id_key && identity.is_id_sure) || (identity.label_key && identity.is_label_sure);
}

/* Whether the list under `list_key` holds the children of `object`, which is then a record like them. */
static bool is_top_node(const JsonOptions *options, json_t *object, const char *list_key) {
    const json_t *list = json_object_get(object, list_key);
    bool recurs = false;
    for (size_t i = 0; i < json_array_size(list); i++)
        recurs |= json_object_get(json_array_get(list, i), list_key) != NULL;
    if (recurs || key_meaning(list_key) == KEY_CHILDREN)
        return count_shared_keys(object, list) > 0 || is_named(options, object);
    return resembles_items(object, list);
}

/* The key of the only list of objects; else NULL. */
static const char *find_only_list(json_t *object) {
    const char *found = NULL;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (lists_records(value) && found)
            return NULL;
        found = lists_records(value) ? key : found;
    }
    return found;
}

/* Goes into objects that hold nothing but another, as OData's {"d": {"results": […]}} does. */
static json_t *innermost(json_t *object) {
    while (json_object_size(object) == 1 && is_record(first_member(object)))
        object = first_member(object);
    return object;
}

/* The key of an object that holds all the data, as in {"version": 2, "tree": {…}}; else NULL. */
static const char *find_envelope(json_t *object) {
    static const char *const NAMES[] = {"data", "result", "response", "payload", "tree", "hierarchy", NULL};
    const char *found = NULL;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (is_record(value) && is_one_of(key, NAMES))
            found = key;
        else if (is_nested(value) && key_meaning(key) != KEY_DETAIL)
            return NULL;
    }
    return found;
}

/* Whether a member of a wrapper points to another page, or counts more rows than the `count` that are here.
 */
static bool tells_of_more(const char *key, const json_t *value, size_t count) {
    static const char *const LINKS[] = {
        "next",       "__next",          "next_page",      "nextPage",        "next_url",
        "nextLink",   "@odata.nextLink", "nextRecordsUrl", "next_cursor",     "nextCursor",
        "next_token", "nextToken",       "nextPageToken",  "next_page_token", "has_more",
        "hasMore",    "hasNextPage",     "has_next",       "previous",        "prev",
        NULL};
    static const char *const COUNTS[] = {
        "count",         "total",      "total_count",   "totalCount",   "totalSize", "totalResults",
        "total_results", "totalItems", "totalElements", "@odata.count", NULL};
    if (is_one_of(key, COUNTS))
        return json_integer_value(value) > (json_int_t)count;
    return is_one_of(key, LINKS) && (json_is_true(value) || json_string_length(value) || is_record(value) ||
                                     json_integer_value(value) > 0);
}

/* The key that does so, in the wrapper or in an object of it such as "meta"; else NULL. */
static const char *find_sign_of_page(json_t *wrapper, size_t count) {
    const char *key, *inner_key;
    json_t *value, *inner;
    json_object_foreach (wrapper, key, value) {
        if (tells_of_more(key, value, count))
            return key;
        json_object_foreach (value, inner_key, inner) {
            if (tells_of_more(inner_key, inner, count))
                return inner_key;
        }
    }
    return NULL;
}

static bool holds_more_records(const json_t *list) {
    const char *key;
    json_t *value;
    for (size_t i = 0; i < json_array_size(list); i++)
        json_object_foreach (json_array_get(list, i), key, value) {
            if (lists_records(value) && key_meaning(key) == KEY_CHILDREN)
                return true;
        }
    return false;
}

static void warn_of_wrapper(const Reading *reading, json_t *wrapper, const char *key) {
    if (json_object_size(wrapper) > 1)
        task_warn(reading->task, (Warning){.code = "wrapped_rows", .location.file = reading->file},
                  "the rows were read from \"%.*s\", and the rest of the file was skipped",
                  TEXT_ARG(text_of(key)));
}

static json_t *unwrap(const Reading *reading, json_t *document, json_t *wrapper, const char *key,
                      Error *error) {
    json_t *list = json_object_get(wrapper, key);
    /* A total may count the records' children too. */
    size_t count = holds_more_records(list) ? INT64_MAX : json_array_size(list);
    const char *sign = find_sign_of_page(wrapper, count);
    if (sign || (sign = find_sign_of_page(document, count))) {
        error_set(error, ERROR_AMBIGUOUS_FILE,
                  "the file seems to be one page of a longer list: \"%.*s\" tells of more than its %zu rows",
                  TEXT_ARG(text_of(sign)), json_array_size(list));
        error_hint(error,
                   "Join the pages into one list. To read just these rows, set \"rows_key\" to \"%.*s\".",
                   TEXT_ARG(text_of(key)));
        return NULL;
    }
    warn_of_wrapper(reading, wrapper, key);
    return json_incref(list);
}

/* In each column, a cell for each row: a list, or an object keyed by the rows' numbers as pandas writes it.
 */
static bool is_table_by_columns(json_t *object) {
    json_t *first = first_member(object);
    size_t rows = json_array_size(first) + json_object_size(first);
    bool has_field = false;
    const char *key;
    json_t *column;
    json_object_foreach (object, key, column) {
        json_t *cell = is_record(column) ? json_object_get(column, "0") : json_array_get(column, 0);
        if (!cell || is_nested(cell) || json_typeof(column) != json_typeof(first) ||
            json_array_size(column) + json_object_size(column) != rows)
            return false;
        has_field |= is_field_key(key);
    }
    return has_field && json_object_size(object) > 1;
}

static json_t *transpose(Task *task, json_t *object, Error *error) {
    json_t *records = json_array();
    json_t *first = first_member(object);
    void *place = json_object_iter(first);
    for (size_t row = 0; place || row < json_array_size(first); row++) {
        json_t *record = json_object();
        const char *key;
        json_t *column;
        json_object_foreach (object, key, column) {
            json_object_set(record, key,
                            place ? json_object_get(column, json_object_iter_key(place))
                                  : json_array_get(column, row));
        }
        json_array_append_new(records, record);
        place = json_object_iter_next(first, place);
        if (!task_check(task, error)) {
            json_decref(records);
            return NULL;
        }
    }
    return records;
}

static bool have_same_fields(const JsonOptions *options, json_t *a, json_t *b) {
    Identity first = identify(options, a);
    Identity second = identify(options, b);
    return text_equal(text_of(first.id_key), text_of(second.id_key)) &&
           text_equal(text_of(first.label_key), text_of(second.label_key));
}

/* {"nodes": […], "links": […]} holds two tables, whereas {"Fruit": […], "Bread": […]} is two branches. */
static bool refuse_several_tables(const JsonOptions *options, json_t *object, Error *error) {
    const char *first_key = NULL;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (!lists_records(value))
            continue;
        first_key = first_key ? first_key : key;
        json_t *first = json_array_get(json_object_get(object, first_key), 0);
        json_t *own = json_array_get(value, 0);
        Identity identity = identify(options, own);
        /* Tables of their own each have ids, or other fields. */
        bool may_be_table = key[0] >= 'a' && key[0] <= 'z' && identity.id_key;
        if (own == first || (have_same_fields(options, first, own) && !may_be_table))
            continue;
        error_set(error, ERROR_AMBIGUOUS_FILE,
                  "the file holds several lists of rows, such as \"%.*s\" and \"%.*s\"",
                  TEXT_ARG(text_of(first_key)), TEXT_ARG(text_of(key)));
        error_hint(
            error,
            "Set \"rows_key\" to the one to read. If the keys are the names of nodes, set it to \"*\".");
        return false;
    }
    return true;
}

static bool has_children_key(json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (is_nested(value) && strcasecmp(key, "children") == 0)
            return true;
    }
    return false;
}

static json_t *find_stated(const Reading *reading, json_t *document, Error *error) {
    const JsonOptions *options = &reading->options.json;
    if (strcmp(options->rows_key, "*") == 0)
        return records_from_keyed(reading, document, error);
    json_t *found = json_object_get(document, options->rows_key);
    const char *key;
    json_t *value;
    json_object_foreach (document, key, value) {
        found = found ? found : json_object_get(value, options->rows_key);
    }
    found = found ? found : json_object_get(innermost(document), options->rows_key);
    if (json_is_array(found))
        return json_incref(found);
    if (is_record(found))
        return is_named(options, found) ? json_pack("[O]", found) : records_from_keyed(reading, found, error);
    error_set(error, ERROR_MALFORMED_FILE, "the file has no list or object under \"%.*s\"",
              TEXT_ARG(text_of(options->rows_key)));
    error_hint(error, "Check \"rows_key\", or leave it out to have the rows found.");
    return NULL;
}

static json_t *find_unstated(const Reading *reading, json_t *document, Error *error) {
    const JsonOptions *options = &reading->options.json;
    json_t *object = document;
    for (const char *key; !options->keeps_nesting && (key = find_envelope(object));) {
        warn_of_wrapper(reading, object, key);
        object = json_object_get(object, key);
    }
    json_t *wrapper = innermost(object);
    const char *list_key = find_only_list(wrapper);
    json_t *list = json_object_get(wrapper, list_key);
    if (!options->keeps_nesting && lists_names(list))
        return records_from_keyed(reading, object, error);
    if (list_key && !is_top_node(options, wrapper, list_key))
        return unwrap(reading, document, wrapper, list_key, error);
    if (options->keeps_nesting || is_named(options, object) || has_children_key(object) ||
        (list_key && wrapper == object))
        return json_pack("[O]", object);
    if (is_table_by_columns(object))
        return transpose(reading->task, object, error);
    return refuse_several_tables(options, object, error) ? records_from_keyed(reading, object, error) : NULL;
}

json_t *find_records(const Reading *reading, json_t *document, Error *error) {
    json_t *records =
        (reading->options.json.rows_key ? find_stated : find_unstated)(reading, document, error);
    if (error->code == ERROR_NONE && json_memory_check(error))
        return records;
    json_decref(records);
    return NULL;
}
