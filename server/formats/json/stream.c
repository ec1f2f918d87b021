/* A parsed value takes many times the room of its text, so the objects of a list or of lines are parsed one
 * at a time. Only a file that is a single object is parsed whole, since it must be looked into to find its
 * records. */
#include "formats/json/stream.h"

#include "formats/bytes/decode.h"
#include "formats/json/document.h"

#include <inttypes.h>

typedef struct {
    const Reading *reading;
    RecordFunction *visit;
    void *context;
} Visitor;

static bool fail_not_record(uint64_t number, Error *error) {
    error_set(error, ERROR_MALFORMED_FILE, "row %" PRIu64 " is not a JSON object", number);
    error_hint(error, "Write each row as an object: [{\"id\": \"B\", \"parent\": \"A\"}].");
    error_locate(error, (Location){.row = number});
    return false;
}

static bool offer(const Visitor *visitor, json_t *record, uint64_t number, Error *error) {
    const FileOptions *options = &visitor->reading->options;
    if (!task_check(visitor->reading->task, error))
        return false;
    if (number < options->first_row || is_past_last_row(options, number))
        return true;
    return is_record(record) ? visitor->visit(visitor->context, record, number, error)
                             : fail_not_record(number, error);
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

/* Rewrites the parser's error, whose line counts from `first_line`. */
static bool fail_parse(uint64_t first_line, Error *error) {
    const char *colon = strstr(error->detail, ": ");
    return fail_syntax(first_line + (error->row ? error->row - 1 : 0), colon ? colon + 2 : error->detail,
                       error);
}

static uint64_t line_at(Text text, size_t at) {
    return count_line_ends(text_slice(text, 0, at)) + 1;
}

/* Parses the object at `*at`, and moves on to what follows it. */
static json_t *take_object(const Reading *reading, Text text, size_t *at, Error *error) {
    size_t start = *at;
    if (!has_byte(text, start, '{')) {
        fail_syntax(line_at(text, start),
                    start < text.length ? "an object was expected" : "the file ends too soon", error);
        return NULL;
    }
    Text object = text_slice(text, start, text.length);
    json_t *json = json_parse_first(&object, reading->arena->budget, error);
    if (!json && error->code == ERROR_MALFORMED_JSON)
        fail_parse(line_at(text, start), error);
    *at = skip_space(text, start + object.length);
    return json;
}

static bool visit_list(const Visitor *visitor, Text text, size_t at, Error *error) {
    at = skip_space(text, at + 1);
    for (uint64_t number = 1; number > 1 || !has_byte(text, at, ']'); number++) {
        json_t *record = take_object(visitor->reading, text, &at, error);
        bool ok = record && offer(visitor, record, number, error);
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

static bool visit_lines(const Visitor *visitor, Text text, size_t at, Error *error) {
    for (uint64_t line = line_at(text, at); at < text.length;) {
        size_t start = at;
        json_t *record = take_object(visitor->reading, text, &at, error);
        bool ok = record && offer(visitor, record, line, error);
        json_decref(record);
        if (!ok)
            return false;
        line += count_line_ends(text_slice(text, start, at));
    }
    return true;
}

bool records_visit(const RecordSource *source, RecordFunction *visit, void *context, Error *error) {
    Visitor visitor = {source->reading, visit, context};
    if (!source->list) {
        size_t start = skip_space(source->text, 0);
        return (has_byte(source->text, start, '[') ? visit_list : visit_lines)(&visitor, source->text, start,
                                                                               error);
    }
    for (size_t i = 0; i < json_array_size(source->list); i++)
        if (!offer(&visitor, json_array_get(source->list, i), i + 1, error))
            return false;
    return true;
}

/* Whether the list at `at` is a tree whose keys are names, by its first two items. */
static bool starts_with_names(const Reading *reading, Text text, size_t at) {
    json_t *items = json_array();
    Error ignored = {0}; /* reading the list reports it */
    for (char before = '['; json_array_size(items) < 2 && has_byte(text, at, before); before = ',') {
        at = skip_space(text, at + 1);
        if (json_array_append_new(items, take_object(reading, text, &at, &ignored)) != 0)
            break;
    }
    bool are_names = lists_names(items);
    json_decref(items);
    return are_names;
}

static bool open_list(RecordSource *source, size_t at, Error *error) {
    const Reading *reading = source->reading;
    const JsonOptions *options = &reading->options.json;
    bool is_keyed = options->rows_key
                        ? strcmp(options->rows_key, "*") == 0
                        : !options->keeps_nesting && starts_with_names(reading, source->text, at);
    if (!is_keyed)
        return true;
    json_t *list = json_parse(source->text, reading->arena->budget, error);
    if (!list && error->code == ERROR_MALFORMED_JSON)
        return fail_parse(1, error);
    bool ok = list && (source->list = records_from_keyed(reading, list, error));
    json_decref(list);
    return ok;
}

bool records_open(RecordSource *source, Error *error) {
    FileFormat *format = &source->reading->options.format;
    Text text = source->text;
    size_t at = skip_space(text, 0);
    if (*format == FORMAT_NDJSON || !has_byte(text, at, '{')) {
        *format = *format == FORMAT_UNKNOWN ? FORMAT_JSON : *format;
        return !has_byte(text, at, '[') || open_list(source, at, error);
    }
    json_t *first = take_object(source->reading, text, &at, error);
    if (!first)
        return false;
    if (*format == FORMAT_UNKNOWN)
        *format = at == text.length ? FORMAT_JSON : FORMAT_NDJSON;
    bool ok = at < text.length || (source->list = find_records(source->reading, first, error));
    json_decref(first);
    return ok;
}

bool records_may_nest(const RecordSource *source) {
    Text text = source->text;
    size_t start = skip_space(text, 0);
    bool in_record = false;
    for (size_t at = start + has_byte(text, start, '['); at < text.length; at++) {
        char byte = text.bytes[at];
        if (byte == '"') {
            for (at++; at < text.length && text.bytes[at] != '"'; at++)
                at += text.bytes[at] == '\\';
        } else if (byte == '{' || byte == '[' || byte == '}') {
            if (in_record && byte != '}')
                return true;
            in_record = byte != '}';
        }
    }
    return false;
}

bool starts_as_json(Text text) {
    size_t start = skip_space(text, 0);
    Text first = text_slice(text, start, text.length);
    if (text_starts_with(first, TEXT("//")) ||
        text_starts_with(first, TEXT("```"))) /* then it fails as JSON */
        start = skip_space(text, start + text_find(first, TEXT("\n")) + 1);
    size_t next = skip_space(text, start + 1);
    /* Without this, JSON that starts with a comment or a plain value would pass for an indented list. */
    bool stands_alone = count_line_ends(text_slice(text, start, next < text.length ? next : start)) > 0;
    if (has_byte(text, start, '['))
        return stands_alone || (next < text.length && strchr("{[]\"", text.bytes[next]));
    return has_byte(text, start, '{') && (stands_alone || has_byte(text, next, '"'));
}
