#include "api/http/query.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <sodium.h>
#include <stdlib.h>

enum { CURSOR_BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

bool percent_decode(Arena *arena, Text escaped, Text *out, Error *error) {
    char *copy = arena_string(arena, escaped, error);
    if (!copy)
        return false;
    *out = (Text){copy, MHD_http_unescape(copy)};
    if (text_valid_length(*out) == out->length)
        return true;
    error_set(error, ERROR_MALFORMED_REQUEST, "\"%.*s\" does not decode to text", TEXT_ARG(escaped));
    error_hint(error, "Percent-encode the UTF-8 bytes of the text, which cannot hold a NUL.");
    return false;
}

static enum MHD_Result collect_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                         const char *value) {
    (void)kind;
    Request *request = context;
    if (*name || value)
        request->query[request->query_count++] = (RequestField){name, text_of(value)};
    return MHD_YES;
}

bool query_decode(Request *request, const Text parameters[MAX_PATH_PARAMETERS], Error *error) {
    Text decoded;
    for (size_t i = 0; i < MAX_PATH_PARAMETERS && parameters[i].length; i++) {
        if (!percent_decode(&request->arena, parameters[i], &decoded, error))
            return false;
        request->path[i] = decoded.bytes;
    }
    struct MHD_Connection *connection = request->connection;
    int count = MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    request->query = NEW(&request->arena, RequestField, (size_t)count, error);
    if (!request->query)
        return false;
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, collect_parameter, request);
    for (size_t i = 0; i < request->query_count; i++) {
        RequestField *field = &request->query[i];
        if (!percent_decode(&request->arena, text_of(field->name), &decoded, error) ||
            !percent_decode(&request->arena, field->value, &field->value, error))
            return false;
        field->name = decoded.bytes;
    }
    return true;
}

static void add_list(Buffer *out, const char *const *names) {
    for (size_t i = 0; names[i]; i++)
        buffer_format(out, "%s%s", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
}

static void hint_choices(const char *wanted, const char *const *choices, Error *error) {
    Nearest nearest = {.wanted = wanted};
    for (size_t i = 0; choices[i]; i++)
        nearest_offer(&nearest, choices[i]);
    if (error_hint_nearest(error, &nearest))
        return;
    Arena arena = arena_make(NULL);
    Buffer list = buffer_make(&arena);
    add_list(&list, choices);
    if (choices[0])
        error_hint(error, "Use %s.", buffer_string(&list));
    else
        error_hint(error, "This route takes none.");
    arena_free(&arena);
}

static int index_in(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

bool query_refuse_unknown(const Nearest *nearest, Error *error) {
    error_set(error, ERROR_UNKNOWN_PARAMETER, "there is no parameter \"%.*s\"",
              TEXT_ARG(text_of(nearest->wanted)));
    if (!error_hint_nearest(error, nearest))
        error_hint(error, "GET /openapi.yaml lists each route's parameters.");
    return false;
}

bool query_check_single(const Request *request, const RequestField *field, Error *error) {
    return query_text(request, field->name) == field->value.bytes ||
           FAIL(error, ERROR_INVALID_PARAMETER, "the parameter \"%s\" is given twice", field->name);
}

static const Text REPEATS = {"...", 3}, ANY_ENDING = {"COLUMN", 6};

static Text without_ending(Text text, Text ending) {
    return text_ends_with(text, ending) ? text_slice(text, 0, text.length - ending.length) : text;
}

static bool is_allowed_by(Text pattern, Text name) {
    if (text_ends_with(pattern, ANY_ENDING))
        return text_starts_with(name, without_ending(pattern, ANY_ENDING));
    return text_equal(name, without_ending(pattern, REPEATS));
}

static bool refuse_unlisted(const char *name, const char *const *patterns, Error *error) {
    Arena arena = arena_make(NULL);
    size_t count = 0;
    while (patterns[count])
        count++;
    const char **names = NEW(&arena, const char *, count + 1, error);
    for (size_t i = 0; names && i < count; i++)
        names[i] = arena_string(&arena, without_ending(text_of(patterns[i]), REPEATS), error);
    query_refuse_unknown(&(Nearest){.wanted = name}, error);
    if (names)
        hint_choices(name, names, error);
    arena_free(&arena);
    return false;
}

bool query_allow(const Request *request, const char *const *names, Error *error) {
    for (size_t i = 0; i < request->query_count; i++) {
        const RequestField *field = &request->query[i];
        const char *const *pattern = names;
        while (*pattern && !is_allowed_by(text_of(*pattern), text_of(field->name)))
            pattern++;
        if (!*pattern)
            return refuse_unlisted(field->name, names, error);
        if (!text_ends_with(text_of(*pattern), REPEATS) && !query_check_single(request, field, error))
            return false;
    }
    return true;
}

const char *query_text(const Request *request, const char *name) {
    for (size_t i = 0; i < request->query_count; i++)
        if (strcmp(request->query[i].name, name) == 0)
            return request->query[i].value.bytes;
    return NULL;
}

bool query_integer(const Request *request, const char *name, int64_t least, int64_t most, int64_t *out,
                   Error *error) {
    const char *value = query_text(request, name);
    if (!value || (text_to_integer(text_of(value), out) && *out >= least && *out <= most))
        return true;
    return FAIL(error, ERROR_INVALID_PARAMETER,
                "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ", not \"%.*s\"", name, least,
                most, TEXT_ARG(text_of(value)));
}

bool query_choice(const Request *request, const char *name, const char *const *choices, int *out,
                  Error *error) {
    const char *value = query_text(request, name);
    if (!value)
        return true;
    *out = index_in(choices, value);
    if (*out >= 0)
        return true;
    error_set(error, ERROR_INVALID_PARAMETER, "\"%s\" cannot be \"%.*s\"", name, TEXT_ARG(text_of(value)));
    hint_choices(value, choices, error);
    return false;
}

bool query_flag(const Request *request, const char *name, bool *out, Error *error) {
    static const char *const FLAGS[] = {"false", "true", NULL};
    int choice = -1;
    if (!query_choice(request, name, FLAGS, &choice, error))
        return false;
    if (choice >= 0)
        *out = choice;
    return true;
}

bool query_json_or_text(const Request *request, bool *is_text, Error *error) {
    static const char *const FORMATS[] = {"json", "text", NULL};
    int format = 0;
    *is_text = request_wants_text(request);
    return query_choice(request, "format", FORMATS, &format, error);
}

bool query_limit(const Request *request, int64_t *out, Error *error) {
    *out = DEFAULT_PAGE_ROWS;
    return query_integer(request, "limit", 1, MAX_PAGE_ROWS, out, error);
}

bool query_page(Request *request, PageQuery *out, Error *error) {
    out->cursor = NULL;
    Text encoded = text_of(query_text(request, "cursor"));
    if (!query_limit(request, &out->limit, error))
        return false;
    if (!encoded.length)
        return true;
    char *decoded = NEW(&request->arena, char, encoded.length + 1, error);
    if (!decoded)
        return false;
    size_t length;
    if (sodium_base642bin((unsigned char *)decoded, encoded.length, encoded.bytes, encoded.length, NULL,
                          &length, NULL, CURSOR_BASE64) != 0 ||
        text_valid_length((Text){decoded, length}) != length)
        return cursor_refuse(error);
    out->cursor = decoded;
    return true;
}

json_t *cursor_make(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *plain;
    int length = vasprintf(&plain, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    size_t size = sodium_base64_encoded_len((size_t)length, CURSOR_BASE64);
    char *encoded = malloc(size);
    if (encoded)
        sodium_bin2base64(encoded, size, (const unsigned char *)plain, (size_t)length, CURSOR_BASE64);
    json_t *cursor = json_string(encoded);
    free(encoded);
    free(plain);
    return cursor;
}

bool cursor_refuse(Error *error) {
    error_set(error, ERROR_INVALID_CURSOR, "the cursor does not belong to this list");
    error_hint(error, "Pass next_cursor from the page before, unchanged and with the same parameters.");
    return false;
}
