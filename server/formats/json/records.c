/* Reads JSON in which each row is an object: a list of them, one on each line, or a list inside a wrapper
 * such as {"count": 2, "items": […]}. A parsed value takes many times the room of its text, so the objects of
 * a list or of lines are parsed one at a time, and their values copied into the grid. Only a file that is a
 * single object is parsed whole, since it must be looked into to find its rows. */
#include "formats/json/records.h"

#include "base/limits.h"
#include "formats/bytes/decode.h"
#include "formats/infer/infer.h"
#include "table/dictionary.h"

#include <inttypes.h>

typedef struct {
    Reading *reading;
    Grid *grid;
    uint32_t source;
    Arena scratch;
    Dictionary keys;
    Buffer value;
    bool has_nested_rows;
} RecordReader;

static bool is_record(const json_t *json) {
    return json_is_object(json) && !json_is_exact(json);
}

static void warn_of_nested_rows(RecordReader *records, Text key) {
    Task *task = records->reading->task;
    records->has_nested_rows = true;
    task_warn(task,
              (Warning){"nested_rows", "Send one flat list, in which each object names its parent.",
                        task_locate(task, records->grid->origins[records->grid->row_count - 1], key.bytes)},
              "\"%.*s\" holds a list of objects, which was kept as text and not read as rows", TEXT_ARG(key));
}

static bool add_cell(RecordReader *records, Text key, const json_t *json, Error *error) {
    Grid *grid = records->grid;
    if (!records->has_nested_rows && is_record(json_array_get(json, 0)))
        warn_of_nested_rows(records, key);
    uint32_t column = dictionary_find(&records->keys, key);
    if (column == NO_ROW) {
        if (records->keys.count == MAX_COLUMNS)
            return fail_column_limit(error);
        if (!arena_keep(&records->scratch, &key, error) ||
            !dictionary_add(&records->keys, key, &column, error) || !grid_widen(grid, column + 1, error))
            return false;
    }
    if (json_is_null(json))
        return true;
    Text text;
    if (json_is_string(json)) {
        text = records->reading->options.trims ? trim_cell(json_to_text(json)) : json_to_text(json);
    } else {
        records->value.length = 0;
        json_write(&records->value, json);
        if (!buffer_check(&records->value, error))
            return false;
        text = buffer_text(&records->value);
    }
    if (text.length == 0)
        text = TEXT("");
    else if (!arena_keep(grid->arena, &text, error))
        return false;
    bool is_native = json_is_number(json) || json_is_exact(json) || json_is_boolean(json);
    return grid_put(grid, grid->row_count - 1, column, text, is_native, error);
}

static bool fail_not_record(uint64_t number, Error *error) {
    error_set(error, ERROR_MALFORMED_FILE, "row %" PRIu64 " is not a JSON object", number);
    error_hint(error, "Write each row as an object: [{\"id\": \"B\", \"parent\": \"A\"}].");
    error_locate(error, (Location){.row = number});
    return false;
}

static bool add_record(RecordReader *records, const json_t *record, uint64_t number, Error *error) {
    const FileOptions *options = &records->reading->options;
    if (number < options->first_row || is_past_last_row(options, number))
        return task_check(records->reading->task, error);
    if (!is_record(record))
        return fail_not_record(number, error);
    if (!task_check(records->reading->task, error) ||
        !grid_add_row(records->grid, row_origin(records->source, (uint32_t)number), error))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)record, key, value) {
        if (!add_cell(records, text_of(key), value, error)) {
            error_locate(error, (Location){.row = number, .column = key});
            return false;
        }
    }
    return true;
}

static bool add_records(RecordReader *records, const json_t *list, Error *error) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_record(records, json_array_get(list, i), i + 1, error))
            return false;
    return true;
}

static size_t skip_space(Text text, size_t at) {
    while (at < text.length && strchr(" \t\r\n", text.bytes[at]))
        at++;
    return at;
}

static bool has_byte(Text text, size_t at, char byte) {
    return at < text.length && text.bytes[at] == byte;
}

static bool fail_syntax(uint64_t line, const char *fault, Error *error) {
    error_set(error, ERROR_MALFORMED_FILE, "the JSON on line %" PRIu64 " is not valid: %s", line, fault);
    error_hint(error,
               "Send a list of objects, or one object on each line, without comments or trailing commas.");
    error_locate(error, (Location){.row = line});
    return false;
}

static uint64_t line_at(Text text, size_t at) {
    return count_line_ends(text_slice(text, 0, at)) + 1;
}

/* Parses the object at `*at`, and moves on to what follows it. */
static json_t *take_object(RecordReader *records, Text text, size_t *at, Error *error) {
    size_t start = *at;
    if (!has_byte(text, start, '{')) {
        fail_syntax(line_at(text, start),
                    start < text.length ? "an object was expected" : "the file ends too soon", error);
        return NULL;
    }
    Text object = text_slice(text, start, text.length);
    json_t *json = json_parse_first(&object, records->scratch.budget, error);
    if (!json && error->code == ERROR_MALFORMED_JSON) {
        const char *colon = strstr(error->detail, ": "); /* the line before it counts within this record */
        fail_syntax(line_at(text, start) + (error->row ? error->row - 1 : 0),
                    colon ? colon + 2 : error->detail, error);
    }
    *at = skip_space(text, start + object.length);
    return json;
}

static bool read_list(RecordReader *records, Text text, size_t at, Error *error) {
    FileFormat *format = &records->reading->options.format;
    *format = *format == FORMAT_UNKNOWN ? FORMAT_JSON : *format;
    at = skip_space(text, at + 1);
    for (uint64_t number = 1; number > 1 || !has_byte(text, at, ']'); number++) {
        json_t *record = take_object(records, text, &at, error);
        bool ok = record && add_record(records, record, number, error);
        json_decref(record);
        if (!ok)
            return false;
        if (!has_byte(text, at, ','))
            break;
        at = skip_space(text, at + 1);
    }
    if (!has_byte(text, at, ']'))
        return fail_syntax(line_at(text, at), "a comma or a closing bracket was expected", error);
    at = skip_space(text, at + 1);
    return at == text.length || fail_syntax(line_at(text, at), "text follows the list", error);
}

/* Whether the list under `list_key` holds the children of `object`, which is then a row like them. */
static bool is_top_node(json_t *object, const char *list_key) {
    const json_t *child = json_array_get(json_object_get(object, list_key), 0);
    size_t shared = 0;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        shared += json_object_get(child, key) != NULL;
    }
    return shared > 0 &&
           (strcmp(list_key, "children") == 0 || (shared > 1 && shared + 1 == json_object_size(object)));
}

/* The key of the only list of objects in a wrapper such as {"count": 2, "items": […]}. A list whose objects
 * have that key again holds a node's children, so what holds it is no wrapper. */
static const char *find_wrapped_list(json_t *wrapper) {
    const char *found = NULL;
    const char *key;
    json_t *value;
    json_object_foreach (wrapper, key, value) {
        if (!is_record(json_array_get(value, 0)))
            continue;
        for (size_t i = 0; i < json_array_size(value); i++)
            if (found || json_object_get(json_array_get(value, i), key))
                return NULL;
        found = key;
    }
    return found && !is_top_node(wrapper, found) ? found : NULL;
}

/* Goes into objects that hold nothing but another, as OData's {"d": {"results": […]}} does. */
static json_t *innermost(json_t *object) {
    while (json_object_size(object) == 1 && is_record(json_object_iter_value(json_object_iter(object))))
        object = json_object_iter_value(json_object_iter(object));
    return object;
}

/* An object that is the whole file either wraps the list of rows or is the only row. */
static bool add_lone_object(RecordReader *records, json_t *object, uint64_t line, Error *error) {
    const Reading *reading = records->reading;
    json_t *wrapper = innermost(object);
    const char *key = find_wrapped_list(wrapper);
    if (!key) {
        task_warn(reading->task,
                  (Warning){"one_object",
                            "For several rows, send a list with an object for each.",
                            {.file = reading->file}},
                  "the file is one JSON object, which was read as one row");
        return add_record(records, object, line, error);
    }
    if (json_object_size(wrapper) > 1)
        task_warn(reading->task, (Warning){.code = "wrapped_rows", .location.file = reading->file},
                  "the rows were read from \"%.*s\", and the rest of the file was skipped",
                  TEXT_ARG(text_of(key)));
    return add_records(records, json_object_get(wrapper, key), error);
}

static bool read_objects(RecordReader *records, Text text, size_t at, Error *error) {
    FileFormat *format = &records->reading->options.format;
    for (uint64_t line = line_at(text, at); at < text.length;) {
        size_t start = at;
        json_t *record = take_object(records, text, &at, error);
        if (!record)
            return false;
        if (*format == FORMAT_UNKNOWN)
            *format = at == text.length ? FORMAT_JSON : FORMAT_NDJSON;
        bool is_alone = *format == FORMAT_JSON && at == text.length && records->grid->row_count == 0;
        bool ok = is_alone ? add_lone_object(records, record, line, error)
                           : add_record(records, record, line, error);
        json_decref(record);
        if (!ok)
            return false;
        line += count_line_ends(text_slice(text, start, at));
    }
    return true;
}

bool starts_as_json(Text text) {
    size_t start = skip_space(text, 0);
    size_t next = skip_space(text, start + 1);
    if (has_byte(text, start, '['))
        return next < text.length && strchr("{[]", text.bytes[next]);
    return has_byte(text, start, '{') && has_byte(text, next, '"');
}

static bool start_records(RecordReader *records, Reading *reading, Grid *out, Error *error) {
    *out = (Grid){.arena = reading->arena};
    *records = (RecordReader){.reading = reading, .grid = out, .scratch = arena_make(reading->arena->budget)};
    records->value = buffer_make(&records->scratch);
    return task_add_source(reading->task, reading->file, NULL, &records->source, error) &&
           dictionary_start(&records->keys, &records->scratch, 16, error);
}

static bool finish_records(RecordReader *records, bool ok, Error *error) {
    ok = ok && grid_settle(records->grid, error) &&
         name_columns(records->reading, records->grid, records->keys.texts, false, error);
    arena_free(&records->scratch);
    return ok;
}

bool read_json_text(Reading *reading, Text text, Grid *out, Error *error) {
    RecordReader records;
    size_t start = skip_space(text, 0);
    bool ok = start_records(&records, reading, out, error) &&
              (has_byte(text, start, '[') ? read_list : read_objects)(&records, text, start, error);
    if (ok && out->column_count == 0)
        ok = FAIL(error, ERROR_EMPTY_FILE, "the file has no rows");
    return finish_records(&records, ok, error);
}

bool read_json_rows(Reading *reading, const json_t *rows, Grid *out, Error *error) {
    RecordReader records;
    bool ok = start_records(&records, reading, out, error) && add_records(&records, rows, error);
    return finish_records(&records, ok, error);
}
