/* A multipart body (RFC 7578, and RFC 2046 section 5.1) looks like this:
 *
 *   a preamble, which is ignored
 *   --BOUNDARY
 *   Content-Disposition: form-data; name="file"; filename="org.csv"
 *
 *   the part's content, up to the line end before the next boundary
 *   --BOUNDARY--
 *   an epilogue, which is ignored
 *
 * Each piece is added to the pending bytes, from which the reader takes as much as it can be sure of. Content
 * is passed on at once, but for a tail that may be the start of a boundary.
 *
 * libmicrohttpd has such a reader too, but it refuses unquoted names, as .NET writes them, and an epilogue.
 */
#include "api/http/multipart.h"

#include <microhttpd.h>
#include <sodium.h>
#include <strings.h>

enum { MAX_BOUNDARY_BYTES = 1024, MAX_HEADER_BYTES = 64 * 1024 };

typedef enum { IN_CONTENT, AFTER_BOUNDARY, IN_HEADERS, IN_EPILOGUE } MultipartState;

struct Multipart {
    Arena *arena;
    PartSink sink;
    MultipartState state;
    Text boundary; /* with "\r\n--" before it */
    bool has_crlf; /* a body that was put together by hand may end its lines with a bare "\n" */
    bool has_part;
    size_t ignored; /* how many of the next bytes of content belong to no part */
    Buffer pending;
};

static bool refuse(Error *error) {
    error_set(error, ERROR_MALFORMED_REQUEST, "the multipart body is cut short or malformed");
    error_hint(error, "The Content-Type must give the boundary, each part needs a name, and the closing "
                      "boundary must follow the last part.");
    return false;
}

static Text after(Text text, size_t count) {
    return text_slice(text, count, text.length);
}

static bool starts_caseless(Text text, const char *prefix) {
    return text.length >= strlen(prefix) && strncasecmp(text.bytes, prefix, strlen(prefix)) == 0;
}

/* ---- Headers ---- */

/* The value of a header, with any lines that continue it. Each of `headers` follows a "\n", as does their
 * end. */
static Text find_header(Text headers, const char *name_and_colon) {
    Text line;
    while (text_next_piece(&headers, TEXT("\n"), &line)) {
        if (!starts_caseless(line, name_and_colon))
            continue;
        for (Text more; text_next_piece(&headers, TEXT("\n"), &more) && more.length &&
                        (more.bytes[0] == ' ' || more.bytes[0] == '\t');)
            line.length += 1 + more.length;
        return text_trim(after(line, strlen(name_and_colon)));
    }
    return TEXT("");
}

/* Moves a parameter's value out of `rest`, which is left at the semicolon after it. Some writers put a
 * backslash before a quote and some send Windows paths as they are, so a backslash is special only there. */
static void take_value(Text *rest, Buffer *value) {
    bool is_quoted = text_starts_with(*rest, TEXT("\""));
    size_t at = is_quoted;
    for (; at < rest->length && rest->bytes[at] != (is_quoted ? '"' : ';'); at++) {
        Text next = after(*rest, at);
        bool is_escape = text_starts_with(next, TEXT("\\\"")) && next.length > 2 && next.bytes[2] != ';';
        at += is_escape;
        buffer_add_byte(value, rest->bytes[at]);
    }
    while (!is_quoted && value->length && strchr(" \t\r\n", value->bytes[value->length - 1]))
        value->length--;
    *rest = after(*rest, at);
}

/* Finds `wanted` in a header such as `form-data; name=a; filename="b"`. Leaves `*out` alone if it is not
 * there. */
static bool find_parameter(Arena *arena, Text header, const char *wanted, char **out, Error *error) {
    Buffer value = buffer_make(arena);
    bool is_found = false;
    for (size_t at; !is_found && (at = text_find(header, TEXT(";"))) != SIZE_MAX;) {
        header = after(header, at + 1);
        size_t length = 0;
        while (length < header.length && header.bytes[length] != '=' && header.bytes[length] != ';')
            length++;
        if (length == header.length || header.bytes[length] == ';')
            continue;
        Text name = text_trim(text_slice(header, 0, length));
        is_found = name.length == strlen(wanted) && starts_caseless(name, wanted);
        header = text_trim(after(header, length + 1));
        value.length = 0;
        take_value(&header, &value);
    }
    bool ok = buffer_check(&value, error) &&
              (!is_found || (*out = arena_string(arena, buffer_text(&value), error)) != NULL);
    arena_release(arena, value.bytes);
    return ok;
}

/* .NET writes a name that is not ASCII as "=?utf-8?B?…?=" (RFC 2047). Any other is given back as it is. */
static char *decode_word(Arena *arena, char *word, Error *error) {
    const size_t head = strlen("=?utf-8?B?"), tail = strlen("?=");
    Text text = text_of(word);
    if (text.length < head + tail || !starts_caseless(text, "=?utf-8?B?") ||
        !text_ends_with(text, TEXT("?=")))
        return word;
    char *decoded = NEW(arena, char, text.length, error);
    bool is_base64 = decoded && sodium_base642bin((unsigned char *)decoded, text.length, word + head,
                                                  text.length - head - tail, NULL, NULL, NULL,
                                                  sodium_base64_VARIANT_ORIGINAL) == 0;
    return !decoded || is_base64 ? decoded : word;
}

/* `filename*=UTF-8'en'…` is percent-encoded (RFC 8187), and wins over `filename`. */
static bool find_filename(Arena *arena, Text disposition, char **out, Error *error) {
    char *extended = NULL;
    if (!find_parameter(arena, disposition, "filename", out, error) ||
        !find_parameter(arena, disposition, "filename*", &extended, error))
        return false;
    char *charset_end = extended ? strchr(extended, '\'') : NULL;
    char *language_end = charset_end ? strchr(charset_end + 1, '\'') : NULL;
    if (language_end && (!*out || starts_caseless(text_of(extended), "utf-8'"))) {
        *out = language_end + 1;
        MHD_http_unescape(*out);
        return true;
    }
    return !*out || (*out = decode_word(arena, *out, error)) != NULL;
}

/* Otherwise base64 would be stored as if it were the file. */
static bool check_encoding(Text headers, const char *name, Error *error) {
    Text encoding = find_header(headers, "Content-Transfer-Encoding:");
    if (!starts_caseless(encoding, "base64") && !starts_caseless(encoding, "quoted-printable"))
        return true;
    error_set(error, ERROR_MALFORMED_REQUEST, "the part \"%.*s\" has a Content-Transfer-Encoding",
              TEXT_ARG(text_of(name)));
    error_hint(error, "Send its bytes as they are.");
    return false;
}

static bool begin_part(Multipart *multipart, Text headers, Error *error) {
    Arena *arena = multipart->arena;
    Text disposition = find_header(headers, "Content-Disposition:");
    char *name = NULL, *filename = NULL;
    if (!find_parameter(arena, disposition, "name", &name, error) ||
        !find_filename(arena, disposition, &filename, error))
        return false;
    if (name && !(name = decode_word(arena, name, error)))
        return false;
    if (!name || text_valid_length(text_of(name)) != strlen(name))
        return refuse(error);
    multipart->has_part = true;
    return check_encoding(headers, name, error) &&
           multipart->sink.begin_part(multipart->sink.context, name, filename, error);
}

/* ---- The states. Each takes what it can from `rest`, and stays the state when it needs more. ---- */

static bool read_content(Multipart *multipart, Text *rest, Error *error) {
    Text boundary = after(multipart->boundary, !multipart->has_crlf);
    size_t found = text_find(*rest, boundary);
    size_t length = found != SIZE_MAX                ? found
                    : rest->length < boundary.length ? 0
                                                     : rest->length - boundary.length + 1;
    size_t ignored = multipart->ignored < length ? multipart->ignored : length;
    Text content = text_slice(*rest, ignored, length);
    multipart->ignored -= ignored;
    *rest = after(*rest, found == SIZE_MAX ? length : length + boundary.length);
    if (found != SIZE_MAX)
        multipart->state = AFTER_BOUNDARY;
    return !content.length || multipart->sink.add_to_part(multipart->sink.context, content, error);
}

/* A boundary is followed by two dashes if it is the last, and else by nothing but spaces. */
static bool read_boundary_line(Multipart *multipart, Text *rest, Error *error) {
    if (text_starts_with(*rest, TEXT("--"))) {
        multipart->state = IN_EPILOGUE;
        return true;
    }
    size_t end = text_find(*rest, TEXT("\n"));
    if (end == SIZE_MAX)
        return true;
    Text line = text_slice(*rest, 0, end);
    if (text_trim(line).length)
        return refuse(error);
    multipart->has_crlf = text_ends_with(line, TEXT("\r"));
    multipart->state = IN_HEADERS;
    *rest = after(*rest, end);
    return true;
}

/* The empty line after the headers is left in `rest`. In a part with no content it may be the very line end
 * that the next boundary starts with. */
static bool read_headers(Multipart *multipart, Text *rest, Error *error) {
    size_t end = text_find(*rest, multipart->has_crlf ? TEXT("\n\r\n") : TEXT("\n\n"));
    if (end == SIZE_MAX)
        return true;
    if (end > MAX_HEADER_BYTES)
        return refuse(error);
    Text headers = text_slice(*rest, 0, end + 1);
    *rest = after(*rest, end + 1);
    multipart->ignored = 1 + multipart->has_crlf;
    multipart->state = IN_CONTENT;
    return begin_part(multipart, headers, error);
}

Multipart *multipart_start(Arena *arena, const char *content_type, PartSink sink, Error *error) {
    Multipart *multipart = NEW(arena, Multipart, 1, error);
    char *boundary = NULL;
    if (!multipart || !find_parameter(arena, text_of(content_type), "boundary", &boundary, error))
        return NULL;
    if (!boundary || !*boundary || strlen(boundary) > MAX_BOUNDARY_BYTES) {
        refuse(error);
        return NULL;
    }
    /* The preamble is read as content that is all ignored. The first boundary needs no line end before it. */
    *multipart = (Multipart){.arena = arena,
                             .sink = sink,
                             .state = IN_CONTENT,
                             .boundary = text_of(arena_format(arena, error, "\r\n--%s", boundary)),
                             .ignored = SIZE_MAX,
                             .pending = buffer_make(arena)};
    buffer_add_byte(&multipart->pending, '\n');
    return multipart->boundary.bytes ? multipart : NULL;
}

bool multipart_add(Multipart *multipart, Text piece, Error *error) {
    static bool (*const READERS[])(Multipart *, Text *, Error *) = {
        [IN_CONTENT] = read_content, [AFTER_BOUNDARY] = read_boundary_line, [IN_HEADERS] = read_headers};
    Buffer *pending = &multipart->pending;
    buffer_add(pending, piece);
    if (!buffer_check(pending, error))
        return false;
    Text rest = buffer_text(pending);
    for (MultipartState last = IN_EPILOGUE; multipart->state != last && multipart->state != IN_EPILOGUE;) {
        last = multipart->state;
        if (!READERS[last](multipart, &rest, error))
            return false;
    }
    pending->length = multipart->state == IN_EPILOGUE ? 0 : rest.length;
    memmove(pending->bytes, rest.bytes, pending->length);
    return pending->length <= MAX_HEADER_BYTES || refuse(error);
}

bool multipart_finish(const Multipart *multipart, Error *error) {
    return (multipart->state == IN_EPILOGUE && multipart->has_part) || refuse(error);
}
