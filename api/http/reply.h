/* Replies. Nothing is sent before the handler returns; if it fails, its reply and headers are dropped. */
#pragma once

#include "api/http/request.h"

#define MEDIA_JSON "application/json"
#define MEDIA_NDJSON "application/x-ndjson"
#define MEDIA_CSV "text/csv; charset=utf-8"
#define MEDIA_TEXT "text/plain; charset=utf-8"
#define MEDIA_XLSX "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

/* Takes the reference to `json`. NULL fails with `memory_limit`. */
MUST_USE bool reply_json(Request *request, int status, json_t *json, Error *error);

/* `body` is not copied: it is static, or in the request's arena. Always true. */
bool reply_bytes(Request *request, int status, const char *media_type, Text body);

/* 200 with a buffer of the request's arena, unless an append to it failed. */
MUST_USE bool reply_buffer(Request *request, const char *media_type, const Buffer *body, Error *error);

/* 204. Always true. */
bool reply_empty(Request *request);

/* For what stays the same as long as `version` and the query do. Gives the reply an ETag. If the client has
 * sent that in If-None-Match, replies 304 and returns true. */
bool reply_if_unchanged(Request *request, Text version);

/* A problem object that was made earlier, such as a job's error; in words, with format=text. Takes the
 * reference. */
MUST_USE bool reply_problem(Request *request, json_t *problem, Error *error);

/* A body that is made piece by piece, as fast as the client takes it. */
typedef struct {
    void *context;
    /* Appends the next piece to the empty `out`; sets `*is_last` with or after the last one. */
    bool (*next)(void *context, Buffer *out, bool *is_last, Error *error);
    /* Called once, however the request ends, before its arena is freed. May be NULL. */
    void (*close)(void *context);
} Stream;

/* 200. Pulls the first piece at once, so that a failure there is still an ordinary problem reply; a later
 * one cuts the connection. In HTTP/1.0 that would look like the body's end, so there all pieces are pulled
 * at once, into a temporary file. */
MUST_USE bool reply_stream(Request *request, const char *media_type, Stream stream, Error *error);

/* `name` is static; `value` is copied, and holds no user's text. */
void reply_header(Request *request, const char *name, const char *value);

/* Location: COLLECTION/ID */
void reply_location(Request *request, const char *collection, const char *id);

/* Has browsers save the reply as "stem.extension". `stem` may be any text of a user's. */
void reply_attachment(Request *request, const char *stem, const char *extension);

/* ---- For the server ---- */

enum { MAX_REPLY_HEADERS = 12 };

struct Reply {
    /* Set before the handler runs. */
    bool is_head;
    bool can_be_chunked;
    Error *stream_error; /* gets the reason when a stream breaks off */

    int status;
    const char *media_type;
    const char *problem_code;
    bool has_tag;
    bool is_heavy; /* it holds much memory until it has been sent, so its request keeps its turn */
    struct {
        const char *name, *value;
    } headers[MAX_REPLY_HEADERS];
    size_t header_count;
    struct MHD_Response *response;
    Arena arena; /* without a budget, so that running out of memory can be reported */

    Stream stream;
    Buffer piece;
    size_t piece_sent;
    bool is_last_piece;
};

/* Replaces whatever the handler had made with a problem. */
void reply_refuse(Request *request, const Error *error);

/* Hands the reply to libmicrohttpd. After false, all that is left is to close the connection. */
bool reply_send(Request *request);

void reply_free(Reply *reply);
