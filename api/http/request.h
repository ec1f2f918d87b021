/* A request as its handler sees it: routed, allowed, and with its whole body received. */
#pragma once

#include "base/json.h"
#include "base/task.h"
#include "jobs/service.h"

enum { DEFAULT_PAGE_ROWS = 1000, MAX_PAGE_ROWS = 100000, MAX_PATH_PARAMETERS = 2 };

/* A query parameter or a form field: decoded, valid UTF-8, with a NUL after the value. */
typedef struct {
    const char *name;
    Text value;
} Field;

/* A file part of a multipart body. A raw body is the part "file", named by `?filename=`. */
typedef struct {
    const char *part;
    const char *filename; /* may be NULL */
    Text content;         /* on routes that keep files in memory; FILE_PADDING zero bytes follow */
    UploadWriter *upload; /* on routes that store them; see request_settle_body */
    UploadReceipt receipt;
} RequestFile;

/* Everything here lasts until the reply has been sent in full, a streamed one too. */
typedef struct {
    Service *service;
    const char *id;
    Task task;   /* caps the request's memory; stopped when the server stops or the client leaves */
    Arena arena; /* charged to the task */
    const char *path[MAX_PATH_PARAMETERS]; /* the route's {parameters}, in order, decoded */
    Field *query;
    size_t query_count;
    Field *form;
    size_t form_count;
    RequestFile *files;
    size_t file_count;
    Text spec; /* POST /v1/jobs: the JSON body or the part `spec` */
} Request;

/* Makes one reply_* call and returns true, or returns false and `error` is sent as a problem. */
typedef bool Handler(Request *request, Error *error);

/* Refuses a query parameter that is not in `names` (which ends with NULL), and one that is repeated. */
MUST_USE bool query_allow(const Request *request, const char *const *names, Error *error);
#define QUERY_ALLOW(request, error, ...) query_allow(request, (const char *const[]){__VA_ARGS__, NULL}, error)
#define QUERY_ALLOW_NONE(request, error) query_allow(request, (const char *const[]){NULL}, error)

/* The two halves of query_allow, for routes whose names are not a fixed list. */
bool query_refuse_unknown(const Nearest *nearest, Error *error);
MUST_USE bool query_check_single(const Request *request, const Field *field, Error *error);

/* NULL when absent. */
const char *query_text(const Request *request, const char *name);

/* These leave `*out` as it is when the parameter is absent. `choices` ends with NULL. */
MUST_USE bool query_integer(const Request *request, const char *name, int64_t least, int64_t most,
                            int64_t *out, Error *error);
MUST_USE bool query_flag(const Request *request, const char *name, bool *out, Error *error);
MUST_USE bool query_choice(const Request *request, const char *name, const char *const *choices, int *out,
                           Error *error);

/* `limit`, or its default. */
MUST_USE bool query_limit(const Request *request, int64_t *out, Error *error);

/* `limit` and `cursor`. A cursor is opaque to clients and holds any short text of the handler's. Clients
 * can forge one, so check what it holds and refuse the rest with cursor_refuse. */
typedef struct {
    int64_t limit;
    const char *cursor; /* decoded; NULL on the first page */
} PageQuery;

MUST_USE bool query_page(Request *request, PageQuery *out, Error *error);

/* The JSON string for `next_cursor`; it holds only letters, digits, - and _. */
json_t *cursor_make(const char *format, ...) PRINTF_LIKE(1, 2);

/* Fails with `invalid_cursor`. */
bool cursor_refuse(Error *error);

/* NULL when absent. */
const char *request_header(const Request *request, const char *name);

/* A pooled connection, the same one on each call. It goes back when the handler returns, and again after
 * each piece of a streamed reply, so that a slow client holds none. */
Db *request_database(Request *request, Error *error);
void request_release_database(Request *request);

/* Keeps or deletes the files that were stored, and frees the spec. Left alone, they are deleted. */
void request_settle_body(Request *request, bool keeps_files);

/* Names the job in the request's log line. */
void request_note_job(Request *request, const char *job_id);

/* Whether the client has closed its connection, which shows after about a second. */
bool request_is_abandoned(const Request *request);
