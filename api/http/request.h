/* A request as its handler sees it: routed, allowed, and with its whole body received. */
#pragma once

#include "base/json.h"
#include "base/task.h"
#include "jobs/service.h"

enum { MAX_PATH_PARAMETERS = 2 };

/* What a route asks of its caller, and what a caller has. Each level includes those before it. */
typedef enum { ACCESS_PUBLIC, ACCESS_READ, ACCESS_FULL } AccessLevel;

/* Costly work, of which only a few requests do each kind at once. */
typedef enum {
    TURN_HEAVY,     /* takes much memory, until the handler has returned; see HttpRoute.is_heavy */
    TURN_LONG_READ, /* goes through many stored rows; never held while a client is waited for */
    TURN_KIND_COUNT
} TurnKind;

typedef struct Site Site;
typedef struct RequestBody RequestBody;
typedef struct Reply Reply;

/* A query parameter or a form field: decoded, valid UTF-8, with a NUL after the value. */
typedef struct {
    const char *name;
    Text value;
} RequestField;

/* A file part of a multipart body. A raw body is the part "file", named by `?filename=`. */
typedef struct {
    const char *part;
    const char *filename; /* may be NULL */
    Text content;         /* on routes that keep files in memory; FILE_PADDING zero bytes follow */
    UploadWriter *upload; /* on routes that store them; see body_settle */
    UploadReceipt receipt;
} RequestFile;

/* Everything here lasts until the reply has been sent in full, a streamed one too. */
typedef struct {
    Service *service;
    const char *id;
    const char *host;   /* that the client asked for; may be NULL */
    AccessLevel access; /* the caller's */
    Task task;          /* caps the request's memory; stopped when the server stops or the client leaves */
    Arena arena;        /* charged to the task */
    const char *path[MAX_PATH_PARAMETERS]; /* the route's {parameters}, in order, decoded */
    RequestField *query;
    size_t query_count;
    RequestField *form;
    size_t form_count;
    RequestFile *files;
    size_t file_count;
    Text spec; /* the JSON body or the part `spec` */

    /* Handlers use these through the functions of their modules. */
    Site *site;
    RequestBody *body;
    Reply *reply;
    struct MHD_Connection *connection;
    Db *db;
    bool has_turn[TURN_KIND_COUNT];
} Request;

/* Makes one reply_* call and returns true, or returns false and `error` is sent as a problem. */
typedef bool Handler(Request *request, Error *error);

/* NULL when absent. */
const char *request_header(const Request *request, const char *name);

/* Whether the query has format=text. It may be asked before the query has been decoded. */
bool request_wants_text(const Request *request);

/* A pooled connection, the same one on each call. It goes back when the handler returns, and again after
 * each piece of a streamed reply, so that a slow client holds none. */
Db *request_database(Request *request, Error *error);
void request_release_database(Request *request);

/* Whether the client has closed its connection, which shows after about a second. */
bool request_is_abandoned(const Request *request);
