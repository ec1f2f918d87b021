#include "api/http/reply.h"
#include "api/text/reports.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

enum { STREAM_BLOCK_BYTES = 32 * 1024, MAX_STEM_BYTES = 120 };

static void set_response(Reply *reply, int status, const char *media_type, struct MHD_Response *response) {
    if (reply->response)
        MHD_destroy_response(reply->response);
    reply->status = status;
    reply->media_type = media_type;
    reply->response = response;
}

bool reply_bytes(Request *request, int status, const char *media_type, Text body) {
    set_response(request->reply, status, media_type,
                 MHD_create_response_from_buffer(body.length, (void *)body.bytes, MHD_RESPMEM_PERSISTENT));
    return true;
}

bool reply_empty(Request *request) {
    return reply_bytes(request, MHD_HTTP_NO_CONTENT, NULL, TEXT(""));
}

bool reply_buffer(Request *request, const char *media_type, const Buffer *body, Error *error) {
    return buffer_check(body, error) && reply_bytes(request, MHD_HTTP_OK, media_type, buffer_text(body));
}

static bool write_json(Request *request, Arena *arena, int status, const char *media_type, json_t *json,
                       Error *error) {
    if (!json)
        return FAIL(error, ERROR_MEMORY_LIMIT, "could not allocate the reply");
    Buffer body = buffer_make(arena);
    json_write(&body, json);
    buffer_add_byte(&body, '\n');
    json_decref(json);
    return buffer_check(&body, error) && reply_bytes(request, status, media_type, buffer_text(&body));
}

bool reply_json(Request *request, int status, json_t *json, Error *error) {
    return write_json(request, &request->arena, status, MEDIA_JSON, json, error);
}

static uint64_t add_to_tag(uint64_t tag, Text text) {
    return XXH3_64bits_withSeed(text.bytes, text.length, tag);
}

/* The tag is weak, since a workbook or a cursor made later may differ in bytes that mean nothing.
 * If-None-Match is "*" or a list of tags, and compares them whether or not they are weak (RFC 9110, 13.1.2).
 */
bool reply_if_unchanged(Request *request, Text version) {
    uint64_t hash = add_to_tag(add_to_tag(request->access, TEXT(ESPALIER_VERSION)), version);
    for (size_t i = 0; i < request->query_count; i++)
        hash = add_to_tag(add_to_tag(hash, text_of(request->query[i].name)), request->query[i].value);
    char tag[sizeof "W/\"\"" + 16];
    snprintf(tag, sizeof tag, "W/\"%016" PRIx64 "\"", hash);
    reply_header(request, "ETag", tag);
    request->reply->has_tag = true;
    const char *known = request_header(request, "If-None-Match");
    if (!known || (strcmp(known, "*") != 0 && !strstr(known, strchr(tag, '"'))))
        return false;
    return reply_bytes(request, MHD_HTTP_NOT_MODIFIED, NULL, TEXT(""));
}

bool reply_problem(Request *request, json_t *problem, Error *error) {
    Reply *reply = request->reply;
    int status = (int)json_integer_value(json_object_get(problem, "status"));
    if (status == MHD_HTTP_UNAUTHORIZED)
        reply_header(request, "WWW-Authenticate", "Bearer");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(request, "Retry-After", "2");
    reply->problem_code = arena_string(&reply->arena, text_of(json_string_at(problem, "code")), error);
    if (!problem || !request_wants_text(request))
        return write_json(request, &reply->arena, status, "application/problem+json", problem, error);
    Buffer words = buffer_make(&reply->arena);
    report_error(&words, problem);
    json_decref(problem);
    return buffer_check(&words, error) && reply_bytes(request, status, MEDIA_TEXT, buffer_text(&words));
}

void reply_refuse(Request *request, const Error *error) {
    Reply *reply = request->reply;
    reply->header_count = 0;
    reply->has_tag = false;
    Error ignored;
    if (!reply_problem(request, error_to_json(error), &ignored))
        set_response(reply, error_status(error->code), NULL, NULL);
}

/* libmicrohttpd's timeout ends a download that the client has stopped taking. Lifting it while we work keeps
 * our own time from counting. */
static void time_client(Request *request, bool is_timed) {
    unsigned seconds = is_timed ? (unsigned)service_settings(request->service)->idle_timeout_seconds : 0;
    MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

/* Goes on until it has some bytes or the end, since libmicrohttpd spins on an empty piece. */
static bool pull_piece(Request *request, Error *error) {
    Reply *reply = request->reply;
    reply->piece.length = reply->piece_sent = 0;
    bool is_pulled = true;
    while (is_pulled && !reply->piece.length && !reply->is_last_piece)
        is_pulled = task_check(&request->task, error) &&
                    reply->stream.next(reply->stream.context, &reply->piece, &reply->is_last_piece, error) &&
                    buffer_check(&reply->piece, error);
    request_release_database(request);
    return is_pulled;
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room) {
    (void)position;
    Request *request = context;
    Reply *reply = request->reply;
    if (reply->piece_sent == reply->piece.length) {
        time_client(request, false);
        if (!pull_piece(request, reply->stream_error))
            return MHD_CONTENT_READER_END_WITH_ERROR;
        time_client(request, true);
    }
    size_t left = reply->piece.length - reply->piece_sent, length = left < room ? left : room;
    if (length == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(out, reply->piece.bytes + reply->piece_sent, length);
    reply->piece_sent += length;
    return (ssize_t)length;
}

static bool refuse_spool(Error *error) {
    error_hint(error,
               "Ask in HTTP/1.1, which needs no temporary file. In nginx, set \"proxy_http_version 1.1\".");
    return false;
}

static bool fail_spool(Error *error) {
    error_set(error, ERROR_DISK_FULL, "could not write the download to a temporary file: %s",
              strerror(errno));
    return refuse_spool(error);
}

/* Writes the piece that has been pulled, and all that follow. The file may be as large as a job's results. */
static bool spool(Request *request, FILE *file, Error *error) {
    Reply *reply = request->reply;
    for (;;) {
        if (!task_count_stored(&request->task, reply->piece.length, error)) {
            error_set(error, ERROR_STORAGE_LIMIT, "a download in HTTP/1.0 may have at most %" PRIu64 " MB",
                      request->task.limits.stored_bytes >> 20);
            return refuse_spool(error);
        }
        if (fwrite(reply->piece.bytes, 1, reply->piece.length, file) < reply->piece.length ||
            fflush(file) != 0)
            return fail_spool(error);
        if (reply->is_last_piece)
            return true;
        if (!pull_piece(request, error))
            return false;
    }
}

/* Sends the stream with a Content-Length, by which any client or proxy can tell a body that was cut short. */
static bool reply_spooled(Request *request, const char *media_type, Error *error) {
    FILE *file = tmpfile();
    if (!file)
        return fail_spool(error);
    bool ok = spool(request, file, error);
    int descriptor = ok ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    struct MHD_Response *response =
        descriptor < 0 ? NULL : MHD_create_response_from_fd64((uint64_t)ftello(file), descriptor);
    ok = ok && (response || fail_spool(error));
    if (ok)
        set_response(request->reply, MHD_HTTP_OK, media_type, response);
    else if (descriptor >= 0)
        close(descriptor);
    fclose(file);
    return ok;
}

bool reply_stream(Request *request, const char *media_type, Stream stream, Error *error) {
    Reply *reply = request->reply;
    reply->stream = stream;
    reply->piece = buffer_make(&request->arena);
    if (!pull_piece(request, error))
        return false;
    if (reply->is_last_piece)
        return reply_buffer(request, media_type, &reply->piece, error);
    if (!reply->can_be_chunked && !reply->is_head)
        return reply_spooled(request, media_type, error);
    set_response(
        reply, MHD_HTTP_OK, media_type,
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream, request, NULL));
    /* libmicrohttpd would send the closing chunk even to a HEAD, where it is taken for the next reply. */
    if (reply->response && reply->is_head)
        MHD_set_response_options(reply->response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return true;
}

void reply_header(Request *request, const char *name, const char *value) {
    Reply *reply = request->reply;
    Error ignored;
    const char *copy = arena_string(&reply->arena, text_of(value), &ignored);
    if (copy && reply->header_count < MAX_REPLY_HEADERS) {
        reply->headers[reply->header_count].name = name;
        reply->headers[reply->header_count++].value = copy;
    }
}

void reply_location(Request *request, const char *collection, const char *id) {
    Buffer location = buffer_make(&request->reply->arena);
    buffer_format(&location, "%s/%s", collection, id);
    reply_header(request, "Location", buffer_string(&location));
}

static bool is_plain_in_filename(unsigned char byte) {
    return byte < 0x80 && (isalnum(byte) || byte == '-' || byte == '_' || byte == '.');
}

/* RFC 6266: a name in safe ASCII, and for other scripts the real one, percent-encoded. */
void reply_attachment(Request *request, const char *stem, const char *extension) {
    Text name = text_clip(text_of(stem && *stem ? stem : "download"), MAX_STEM_BYTES);
    name.length = text_valid_length(name);
    Arena *arena = &request->reply->arena;
    Buffer value = buffer_make(arena), encoded = buffer_make(arena);
    buffer_add_string(&value, "attachment; filename=\"");
    for (size_t i = 0; i < name.length; i++) {
        unsigned char byte = (unsigned char)name.bytes[i];
        char safe = is_plain_in_filename(byte) && !(i == 0 && byte == '.') ? (char)byte : '_';
        buffer_add_byte(&value, safe);
        if (byte < 0x80)
            buffer_add_byte(&encoded, safe);
        else
            buffer_format(&encoded, "%%%02X", byte);
    }
    buffer_format(&value, ".%s\"", extension);
    if (encoded.length > name.length)
        buffer_format(&value, "; filename*=UTF-8''%s.%s", buffer_string(&encoded), extension);
    reply_header(request, "Content-Disposition", buffer_string(&value));
}

bool reply_send(Request *request) {
    Reply *reply = request->reply;
    struct MHD_Response *response = reply->response;
    if (!response)
        return false;
    if (reply->media_type)
        MHD_add_response_header(response, "Content-Type", reply->media_type);
    MHD_add_response_header(response, "X-Request-Id", request->id);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    /* What a job's name stands for changes, as do the console's files with each release. So what
     * may be kept must still be checked each time. */
    MHD_add_response_header(response, "Cache-Control", reply->has_tag ? "private, no-cache" : "no-store");
    for (size_t i = 0; i < reply->header_count; i++)
        MHD_add_response_header(response, reply->headers[i].name, reply->headers[i].value);
    time_client(request, true);
    return MHD_queue_response(request->connection, (unsigned)reply->status, response) == MHD_YES;
}

void reply_free(Reply *reply) {
    set_response(reply, 0, NULL, NULL);
    if (reply->stream.close)
        reply->stream.close(reply->stream.context);
    arena_free(&reply->arena);
}
