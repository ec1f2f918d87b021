/* A body is one or more parts: each part of a multipart form, or else the whole of it as one. A part is a
 * file, the spec or a form field. Files go to the database as they arrive, unless the route wants them in
 * memory. A body that has no file name is held until its end, when its first byte tells a spec from a form.
 */
#include "api/http/body.h"

#include "api/http/query.h"
#include "api/http/reply.h"
#include "api/http/turns.h"
#include "base/limits.h"

#include <inttypes.h>
#include <strings.h>

enum {
    MAX_FILE_PARTS = 100,
    MAX_FORM_FIELDS = 1000,
    MAX_WORKFLOW_BYTES = 256 * 1024 * 1024,
    MULTIPART_FRAMING_BYTES = 1024 * 1024, /* allowed for boundaries and the parts' headers */
};

#define RAW_FILE_HINT "To send a file as the whole body, add ?filename= with its name."

uint64_t body_declared_length(const Request *request) {
    int64_t length;
    return text_to_integer(text_of(request_header(request, "Content-Length")), &length) ? (uint64_t)length
                                                                                        : 0;
}

static bool has_media_type(const Request *request, const char *media_type) {
    const char *header = request_header(request, "Content-Type");
    return header && strncasecmp(header, media_type, strlen(media_type)) == 0;
}

/* ---- Limits ---- */

static uint64_t most_file_bytes(const RequestBody *body) {
    uint64_t most = settings_upload_bytes(service_settings(body->request->service));
    return body->kind == BODY_WORKFLOW && most > MAX_WORKFLOW_BYTES ? MAX_WORKFLOW_BYTES : most;
}

static bool refuse_file_size(const RequestBody *body, Error *error) {
    error_set(error, ERROR_UPLOAD_TOO_LARGE, "a request may bring at most %" PRIu64 " MB of files",
              most_file_bytes(body) >> 20);
    if (body->kind == BODY_WORKFLOW)
        error_hint(error, "Send the workflow and its macros without their data files.");
    else
        error_hint(error, "Compress the file with gzip, or have the operator raise ESPALIER_MAX_UPLOAD_MB.");
    return false;
}

static bool refuse_spec_size(Error *error) {
    error_set(error, ERROR_SPEC_TOO_LARGE, "a spec or a form may have at most %d MB", MAX_SPEC_BYTES >> 20);
    error_hint(error, "Send long lists of rows as a file. " RAW_FILE_HINT);
    return false;
}

static bool check_body_size(const RequestBody *body, uint64_t size, Error *error) {
    if (size <= body->most_received)
        return true;
    return body->part == PART_SPEC_OR_FORM ? refuse_spec_size(error) : refuse_file_size(body, error);
}

/* ---- Parts ---- */

static void begin_content(RequestBody *body) {
    body->content = buffer_make(body->kind == BODY_WORKFLOW ? &body->request->arena : &body->texts);
    body->part_size = 0;
}

static bool add_field(RequestBody *body, RequestField field, Error *error) {
    Request *request = body->request;
    if (request->form_count == MAX_FORM_FIELDS)
        return FAIL(error, ERROR_TOO_MANY_PARTS, "a form may have at most %d fields", MAX_FORM_FIELDS);
    if (text_valid_length(field.value) != field.value.length)
        return FAIL(error, ERROR_MALFORMED_REQUEST, "the field \"%.*s\" is not UTF-8 text",
                    TEXT_ARG(text_of(field.name)));
    if (!RESERVE(&request->arena, request->form, body->form_capacity, request->form_count + 1, error))
        return false;
    request->form[request->form_count++] = field;
    return true;
}

static bool check_file_name(const RequestBody *body, const char *part, Error *error) {
    const Request *request = body->request;
    if (body->file_parts == MAX_FILE_PARTS) {
        error_set(error, ERROR_TOO_MANY_PARTS, "a request may bring at most %d files", MAX_FILE_PARTS);
        error_hint(error, "A job can also read files that were stored with POST /v1/uploads.");
        return false;
    }
    for (size_t i = 0; i < request->file_count && body->kind != BODY_WORKFLOW; i++)
        if (strcmp(request->files[i].part, part) == 0)
            return FAIL(error, ERROR_MALFORMED_REQUEST, "two file parts are called \"%.*s\"",
                        TEXT_ARG(text_of(part)));
    return true;
}

static bool begin_file(RequestBody *body, const char *part, const char *filename, Error *error) {
    Request *request = body->request;
    if (!check_file_name(body, part, error) ||
        !RESERVE(&request->arena, request->files, body->file_capacity, request->file_count + 1, error))
        return false;
    RequestFile *file = &request->files[request->file_count++];
    *file = (RequestFile){.part = part};
    body->file_parts++;
    body->part = PART_FILE;
    if (filename && *filename) {
        file->filename = arena_string(&request->arena, text_of(filename), error);
        if (!file->filename)
            return false;
    }
    if (body->kind == BODY_WORKFLOW)
        return true;
    file->upload = upload_start(service_pool(request->service), file->filename, most_file_bytes(body), error);
    return file->upload != NULL;
}

static bool hold(RequestBody *body, Text bytes, Error *error) {
    if (!budget_charge(body->shared, bytes.length, error))
        return FAIL(error, ERROR_BUSY, "the server is receiving as many large requests as it can hold");
    body->held += bytes.length;
    buffer_add(&body->content, bytes);
    return buffer_check(&body->content, error);
}

static bool add_to_part(void *context, Text bytes, Error *error) {
    RequestBody *body = context;
    body->part_size += bytes.length;
    if (body->part != PART_FILE) {
        body->text_bytes += bytes.length;
        return body->text_bytes <= MAX_SPEC_BYTES ? hold(body, bytes, error) : refuse_spec_size(error);
    }
    body->file_bytes += bytes.length;
    if (body->file_bytes > most_file_bytes(body))
        return refuse_file_size(body, error);
    UploadWriter *upload = body->request->files[body->request->file_count - 1].upload;
    if (!upload)
        return hold(body, bytes, error);
    return service_check_room(body->request->service, error) && upload_write(upload, bytes, error);
}

static bool refuse_raw_body(Error *error) {
    error_set(error, ERROR_UNSUPPORTED_MEDIA_TYPE, "the body is neither a JSON spec nor a form");
    error_hint(error, "With curl, put @ before a spec's path: -d @spec.json. " RAW_FILE_HINT);
    return false;
}

static bool split_form(RequestBody *body, char *bytes, size_t length, Error *error) {
    for (size_t i = 0; i < length; i++)
        if (bytes[i] == '+')
            bytes[i] = ' ';
    Text rest = text_trim((Text){bytes, length}), pair, name, value;
    while (text_next_piece(&rest, TEXT("&"), &pair)) {
        size_t equals = text_find(pair, TEXT("="));
        if (!pair.length)
            continue;
        /* curl calls any body a form, so this is how a file sent by mistake shows. */
        if (equals == SIZE_MAX || memchr(pair.bytes, '\n', equals) || memchr(pair.bytes, '\0', pair.length))
            return refuse_raw_body(error);
        if (!percent_decode(&body->request->arena, text_slice(pair, 0, equals), &name, error) ||
            !percent_decode(&body->request->arena, text_slice(pair, equals + 1, pair.length), &value,
                            error) ||
            !add_field(body, (RequestField){name.bytes, value}, error))
            return false;
    }
    return true;
}

static Text without_byte_order_mark(Text text) {
    return text_starts_with(text, TEXT("\xEF\xBB\xBF")) ? text_slice(text, 3, text.length) : text;
}

/* Windows PowerShell's redirection writes it. */
static bool is_utf16_json(Text text) {
    return text_starts_with(text, TEXT("\xFF\xFE{"));
}

static bool take_spec(RequestBody *body, Text content, Error *error) {
    body->request->spec = without_byte_order_mark(content);
    if (!is_utf16_json(content))
        return true;
    error_set(error, ERROR_MALFORMED_JSON, "the spec is in UTF-16");
    error_hint(error, "Save it as UTF-8.");
    return false;
}

static bool end_spec_or_form(RequestBody *body, Text content, Error *error) {
    Text start = text_trim(without_byte_order_mark(content));
    if (!start.length)
        return true;
    if (start.bytes[0] == '{' || is_utf16_json(content) || has_media_type(body->request, MEDIA_JSON))
        return take_spec(body, content, error);
    if (has_media_type(body->request, "application/x-www-form-urlencoded"))
        return split_form(body, body->content.bytes, content.length, error);
    return refuse_raw_body(error);
}

static bool end_part(RequestBody *body, Error *error) {
    static const char PADDING[FILE_PADDING] = {0};
    if (body->part == PART_NONE)
        return true;
    Request *request = body->request;
    buffer_add(&body->content, (Text){PADDING, sizeof PADDING});
    if (!buffer_check(&body->content, error))
        return false;
    Text content = {body->content.bytes, body->content.length - sizeof PADDING};
    if (body->part == PART_SPEC_OR_FORM)
        return end_spec_or_form(body, content, error);
    if (body->part == PART_FIELD)
        return add_field(body, (RequestField){body->part_name, content}, error);
    if (body->part == PART_SPEC)
        return take_spec(body, content, error);
    RequestFile *file = &request->files[request->file_count - 1];
    /* This is how a form sends a file field that was left blank. */
    if (body->multipart && !file->filename && !body->part_size) {
        upload_close(file->upload, false);
        request->file_count--;
        return true;
    }
    file->content = content;
    return !file->upload || upload_finish(file->upload, &file->receipt, error);
}

/* ---- Multipart ---- */

static bool begin_part(void *context, const char *name, const char *filename, Error *error) {
    RequestBody *body = context;
    Request *request = body->request;
    if (!end_part(body, error))
        return false;
    begin_content(body);
    body->part_name = name;
    bool is_main_file = strcmp(name, "file") == 0;
    if (body->kind == BODY_JOB && strcmp(name, "spec") == 0) {
        body->part = PART_SPEC;
        return !request->spec.bytes || FAIL(error, ERROR_MALFORMED_REQUEST, "two parts are called \"spec\"");
    }
    if (body->kind == BODY_UPLOAD && !is_main_file) {
        error_set(error, ERROR_UNKNOWN_PARAMETER, "there is no part \"%.*s\"", TEXT_ARG(text_of(name)));
        error_hint(error, "Send the file as the part \"file\".");
        return false;
    }
    if (filename) {
        const char *renamed = is_main_file ? query_text(request, "filename") : NULL;
        return begin_file(body, body->part_name, renamed ? renamed : filename, error);
    }
    if (body->kind == BODY_JOB && !is_main_file) {
        body->part = PART_FIELD;
        return true;
    }
    error_set(error, ERROR_MALFORMED_REQUEST, "the part \"%.*s\" has no filename", TEXT_ARG(text_of(name)));
    error_hint(error, "With curl, put @ before the path: -F file=@org.csv.");
    return false;
}

/* ---- The whole body ---- */

static bool add_unpacked(void *context, Text bytes, Error *error) {
    RequestBody *body = context;
    body->unpacked += bytes.length;
    if (!check_body_size(body, body->unpacked, error))
        return false;
    return body->multipart ? multipart_add(body->multipart, bytes, error) : add_to_part(body, bytes, error);
}

static bool choose_decoding(RequestBody *body, Error *error) {
    Text coding = text_trim(text_of(request_header(body->request, "Content-Encoding")));
    if (!coding.length || text_equal_folded(coding, TEXT("identity")))
        return true;
    if (text_equal_folded(coding, TEXT("gzip")) || text_equal_folded(coding, TEXT("x-gzip"))) {
        body->inflater = inflater_start(&body->texts, (ByteSink){body, add_unpacked}, error);
        return body->inflater != NULL;
    }
    error_set(error, ERROR_UNSUPPORTED_MEDIA_TYPE, "the Content-Encoding \"%.*s\" is not supported",
              TEXT_ARG(coding));
    error_hint(error, "Send the body as it is, or in gzip.");
    return false;
}

bool body_begin(RequestBody *body, Request *request, BodyKind kind, Budget *shared, Error *error) {
    *body = (RequestBody){
        .request = request, .kind = kind, .shared = shared, .texts = arena_make(&request->task.budget)};
    begin_content(body);
    if (kind == BODY_IGNORED)
        return true;
    if (!choose_decoding(body, error))
        return false;
    const char *filename = query_text(request, "filename");
    bool is_multipart = has_media_type(request, "multipart/form-data");
    body->most_received = most_file_bytes(body);
    if (is_multipart) {
        body->most_received += MULTIPART_FRAMING_BYTES + (kind == BODY_JOB ? MAX_SPEC_BYTES : 0);
    } else if (kind == BODY_JOB && !filename) {
        body->part = PART_SPEC_OR_FORM;
        body->most_received = MAX_SPEC_BYTES;
    }
    if (!check_body_size(body, body_declared_length(request), error))
        return false;
    if (!is_multipart)
        return body->part == PART_SPEC_OR_FORM || begin_file(body, "file", filename, error);
    PartSink sink = {body, begin_part, add_to_part};
    body->multipart = multipart_start(&request->arena, request_header(request, "Content-Type"), sink, error);
    return body->multipart;
}

bool body_add(RequestBody *body, Text piece, Error *error) {
    body->received += piece.length;
    if (body->kind == BODY_IGNORED)
        return body->received <= MULTIPART_FRAMING_BYTES ||
               FAIL(error, ERROR_MALFORMED_REQUEST, "this route takes no body");
    if (!check_body_size(body, body->received, error))
        return false;
    return body->inflater ? inflater_add(body->inflater, piece, error) : add_unpacked(body, piece, error);
}

bool body_finish(RequestBody *body, Error *error) {
    if (body->inflater && !inflater_finish(body->inflater, error))
        return false;
    return (!body->multipart || multipart_finish(body->multipart, error)) && end_part(body, error);
}

void body_settle(RequestBody *body, bool keeps_files) {
    if (!body->request)
        return;
    for (size_t i = 0; i < body->request->file_count; i++) {
        RequestFile *file = &body->request->files[i];
        upload_close(file->upload, keeps_files);
        file->upload = NULL;
    }
    arena_free(&body->texts);
    budget_refund(body->shared, body->held);
    body->held = 0;
    if (!body->request->reply->is_heavy)
        request_end_turn(body->request, TURN_HEAVY);
}
