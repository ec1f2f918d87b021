/* jansson cannot keep a number's digits, and Debian 12 has no maintained C parser that can. So before jansson
 * sees the text, one pass over it replaces each number that is not a 64-bit integer by a marker object,
 * {"\u0001": "1.50"}. That pass also estimates the memory that the values will take, so that a text which is
 * too large is refused before it is parsed. The writer turns markers back into bare numbers.
 *
 * Of the other parsers there, json-c 0.16 clamps an integer to 64 bits and drops a repeated key, and yajl
 * 2.1.0 turns half a surrogate pair into a question mark, all without a word. */
#include "base/json.h"

#include "base/json_memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define EXACT_KEY "\x01"

/* About what jansson holds for a value and for an object. */
enum { BYTES_PER_VALUE = 96, BYTES_PER_OBJECT = 256 };

static size_t skip_digits(Text text, size_t at) {
    while (at < text.length && isdigit((unsigned char)text.bytes[at]))
        at++;
    return at;
}

static bool has_at(Text text, size_t at, const char *choices) {
    return at < text.length && text.bytes[at] && strchr(choices, text.bytes[at]);
}

/* Where the JSON number that starts at `start` ends; `start` when there is none. */
static size_t number_end(Text text, size_t start) {
    size_t digits = start + has_at(text, start, "-");
    size_t end = has_at(text, digits, "0") ? digits + 1 : skip_digits(text, digits);
    if (end == digits)
        return start;
    if (has_at(text, end, ".") && skip_digits(text, end + 1) > end + 1)
        end = skip_digits(text, end + 1);
    size_t exponent = end + 1 + has_at(text, end + 1, "+-");
    if (has_at(text, end, "eE") && skip_digits(text, exponent) > exponent)
        end = skip_digits(text, exponent);
    return end;
}

static size_t string_end(Text text, size_t opening_quote) {
    size_t at = opening_quote + 1;
    while (at < text.length && text.bytes[at] != '"')
        at += text.bytes[at] == '\\' ? 2 : 1;
    return at + 1;
}

/* Copies `text` to `marked` with a marker for each number that jansson would change; leaves `marked` empty
 * if there is none. With `stops_early`, cuts `text` off where its first object or list closes, and
 * writes null for NaN, as files need. Returns an
 * estimate of the parsed size. */
static size_t mark_numbers(Text *whole, bool stops_early, Buffer *marked) {
    Text text = *whole;
    size_t parsed_size = 0;
    size_t copied = 0;
    size_t depth = 0;
    for (size_t at = 0, end; at < text.length; at = end) {
        char byte = text.bytes[at];
        end = byte == '"' ? string_end(text, at) : at + 1;
        parsed_size += byte == ',' || byte == '[' ? BYTES_PER_VALUE : byte == '{' ? BYTES_PER_OBJECT : 0;
        depth += byte == '{' || byte == '[';
        if ((byte == '}' || byte == ']') && --depth == 0 && stops_early)
            text.length = end;
        if (byte == 'N' && stops_early && text_starts_with(text_slice(text, at, text.length), TEXT("NaN"))) {
            buffer_add(marked, text_slice(text, copied, at));
            buffer_add_string(marked, "null");
            copied = end = at + strlen("NaN");
        }
        if ((byte != '-' && !isdigit((unsigned char)byte)) || number_end(text, at) == at)
            continue;
        end = number_end(text, at);
        int64_t integer;
        if (text_to_integer(text_slice(text, at, end), &integer))
            continue;
        buffer_add(marked, text_slice(text, copied, at));
        buffer_add_string(marked, "{\"\\u0001\":\"");
        buffer_add(marked, text_slice(text, at, end));
        buffer_add_string(marked, "\"}");
        parsed_size += BYTES_PER_OBJECT + BYTES_PER_VALUE;
        copied = end;
    }
    if (copied)
        buffer_add(marked, text_slice(text, copied, text.length));
    *whole = text;
    return parsed_size + text.length;
}

/* In our own words, since jansson's speak of its flags and tokens. */
static const char *describe_fault(const json_error_t *fault) {
    switch (json_error_code(fault)) {
    case json_error_stack_overflow:
        return "it is nested more than 2,048 levels deep";
    case json_error_invalid_utf8:
        return "it has bytes that are not UTF-8";
    case json_error_premature_end_of_input:
        return "it ends too soon";
    case json_error_end_of_input_expected:
        return "text follows its end";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "a string holds the character U+0000";
    case json_error_duplicate_key:
        return "an object has the same key twice";
    default:
        return "something is missing, misspelled or out of place";
    }
}

/* What the text holds just before the fault, from the last comma or bracket on. */
static Text text_before(Text text, size_t fault) {
    enum { MOST_BYTES = 40 };
    size_t end = fault < text.length ? fault : text.length;
    size_t start = end;
    while (start > 0 && end - start < MOST_BYTES && (start == end || !has_at(text, start, ",[{\n")))
        start--;
    while (start < end && (text.bytes[start] & 0xC0) == 0x80)
        start++;
    Text before = text_trim(text_slice(text, start, end));
    before.length = text_valid_length(before);
    return text_find(before, TEXT("\\u0001")) == SIZE_MAX ? before : TEXT("");
}

static json_t *load(Text text, Error *error) {
    json_error_t fault;
    json_t *json = json_loadb(text.length ? text.bytes : "", text.length,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (!json && json_memory_check(error)) {
        Text before = text_before(text, fault.position > 0 ? (size_t)fault.position : 0);
        error_set(error, ERROR_MALFORMED_JSON, "not valid JSON: %s%s%.*s", describe_fault(&fault),
                  before.length ? ", near " : "", TEXT_ARG(before));
        error_locate(error, (Location){.row = fault.line > 0 ? (uint64_t)fault.line : 1});
    }
    return json;
}

static json_t *parse(Text *text, bool stops_early, Budget *budget, Error *error) {
    Arena scratch = arena_make(budget);
    Buffer marked = buffer_make(&scratch);
    json_t *json = NULL;
    size_t parsed_size = mark_numbers(text, stops_early, &marked);
    if (buffer_check(&marked, error) && budget_charge(budget, parsed_size, error)) {
        json = load(marked.length ? buffer_text(&marked) : *text, error);
        budget_refund(budget, parsed_size);
    }
    arena_free(&scratch);
    return json;
}

json_t *json_parse(Text text, Budget *budget, Error *error) {
    return parse(&text, false, budget, error);
}

json_t *json_parse_first(Text *text, Budget *budget, Error *error) {
    return parse(text, true, budget, error);
}

json_t *json_exact(Text digits) {
    int64_t integer;
    if (text_to_integer(digits, &integer))
        return json_integer(integer);
    return json_pack("{s:s%}", EXACT_KEY, digits.bytes, digits.length);
}

Text json_exact_digits(const json_t *json) {
    return json_to_text(json_object_get(json, EXACT_KEY));
}

/* A caller can send the marker too, so its digits are checked before they are trusted. */
bool json_is_exact(const json_t *json) {
    if (json_object_size(json) != 1)
        return false;
    Text digits = json_exact_digits(json);
    return digits.length && number_end(digits, 0) == digits.length;
}

bool json_to_double(const json_t *json, double *out) {
    if (json_is_exact(json))
        *out = strtod(json_exact_digits(json).bytes, NULL);
    else if (json_is_number(json))
        *out = json_number_value(json);
    else
        return false;
    return true;
}

json_t *json_from_text(Text text) {
    if (text_valid_length(text) == text.length)
        return json_stringn_nocheck(text.length ? text.bytes : "", text.length);
    Arena scratch = arena_make(NULL);
    Buffer mended = buffer_make(&scratch);
    while (text.length) {
        size_t valid = text_valid_length(text);
        buffer_add(&mended, text_slice(text, 0, valid));
        if (valid < text.length)
            buffer_add_string(&mended, "\xEF\xBF\xBD");
        text = text_slice(text, valid + 1, text.length);
    }
    json_t *json = json_string(buffer_string(&mended));
    arena_free(&scratch);
    return json;
}

Text json_to_text(const json_t *json) {
    return (Text){json_string_value(json), json_string_length(json)};
}

const char *json_string_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

void json_set_string(json_t *object, const char *key, const char *string) {
    if (string && *string)
        json_object_set_new(object, key, json_from_text(text_of(string)));
}

void json_write_string(Buffer *out, Text text) {
    buffer_add_byte(out, '"');
    size_t written = 0;
    for (size_t at = 0; at < text.length; at++) {
        unsigned char byte = (unsigned char)text.bytes[at];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        buffer_add(out, text_slice(text, written, at));
        written = at + 1;
        if (byte == '\n' || byte == '\r' || byte == '\t')
            buffer_add_string(out, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
        else
            buffer_format(out, byte < ' ' ? "\\u%04x" : "\\%c", byte);
    }
    buffer_add(out, text_slice(text, written, text.length));
    buffer_add_byte(out, '"');
}

static void write_array(Buffer *out, const json_t *array) {
    buffer_add_byte(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i)
            buffer_add_byte(out, ',');
        json_write(out, json_array_get(array, i));
    }
    buffer_add_byte(out, ']');
}

static void write_object(Buffer *out, const json_t *object) {
    const char *separator = "";
    const char *key;
    json_t *member;
    buffer_add_byte(out, '{');
    json_object_foreach ((json_t *)object, key, member) {
        buffer_add_string(out, separator);
        json_write_string(out, text_of(key));
        buffer_add_byte(out, ':');
        json_write(out, member);
        separator = ",";
    }
    buffer_add_byte(out, '}');
}

/* Recurses no deeper than jansson parses: 2,048 levels. */
void json_write(Buffer *out, const json_t *json) {
    if (json_memory_failed())
        out->failed = true;
    else if (json_is_exact(json))
        buffer_add(out, json_exact_digits(json));
    else if (json_is_object(json))
        write_object(out, json);
    else if (json_is_array(json))
        write_array(out, json);
    else if (json_is_string(json))
        json_write_string(out, json_to_text(json));
    else if (json_is_integer(json))
        buffer_format(out, "%" JSON_INTEGER_FORMAT, json_integer_value(json));
    else if (json_is_real(json))
        buffer_format(out, "%.15g", json_real_value(json)); /* our own rounded figures; users' are exact */
    else
        buffer_add_string(out, json_is_true(json) ? "true" : json_is_false(json) ? "false" : "null");
}

/* ---- Errors ---- */

json_t *location_to_json(Location location) {
    json_t *json = json_object();
    json_set_string(json, "file", location.file);
    json_set_string(json, "sheet", location.sheet);
    if (location.row)
        json_object_set_new(json, "row", json_integer((json_int_t)location.row));
    json_set_string(json, "column", location.column);
    if (json_object_size(json))
        return json;
    json_decref(json);
    return NULL;
}

static json_t *item_to_json(const ErrorItem *item) {
    json_t *json = json_pack("{s:s}", "code", error_name(item->code));
    json_set_string(json, "detail", item->detail);
    json_set_string(json, "hint", item->hint);
    json_set_string(json, "pointer", item->pointer);
    return json;
}

json_t *error_to_json(const Error *error) {
    const char *title = error_title(error->code);
    json_t *json = json_pack("{s:i, s:s, s:s}", "status", error_status(error->code), "title", title, "code",
                             error_name(error->code));
    json_set_string(json, "detail", error->detail[0] ? error->detail : title);
    json_set_string(json, "hint", error->hint);
    json_set_string(json, "pointer", error->pointer);
    json_set_string(json, "step", error->step);
    json_t *location = location_to_json((Location){error->file, error->sheet, error->row, error->column});
    if (location)
        json_object_set_new(json, "location", location);
    if (error->item_count > 1) {
        json_t *items = json_array();
        for (size_t i = 0; i < error->item_count; i++)
            json_array_append_new(items, item_to_json(&error->items[i]));
        json_object_set_new(json, "errors", items);
    }
    return json;
}
