/* A request and its reply as the server sees them. Handlers use request.h and reply.h instead. */
#pragma once

#include "api/http/body.h"
#include "api/http/clients.h"
#include "api/http/metrics.h"
#include "api/http/reply.h"

#include <microhttpd.h>
#include <semaphore.h>

/* What all of a server's exchanges share. */
typedef struct {
    Service *service;
    Clients *clients;
    RequestMetrics *metrics;
    Budget bodies;     /* bytes of request bodies that are held in memory */
    sem_t heavy_slots; /* see Route.is_heavy */
    atomic_bool is_draining;
    atomic_size_t active_requests;
} Site;

enum { MAX_REPLY_HEADERS = 12, MAX_REQUEST_ID_BYTES = 64 };

typedef struct {
    int status;
    const char *media_type;
    const char *problem_code;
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
} Reply;

typedef struct {
    Request request; /* first, for exchange_of */
    Site *site;
    struct MHD_Connection *connection;
    Client *client;
    char id[MAX_REQUEST_ID_BYTES + 1];
    char method[16];
    char path[256]; /* its start, for the log */
    double began;
    const Route *route; /* NULL when none matched */
    Body body;
    uint64_t discarded; /* bytes of the body that came after a refusal */
    Db *db;
    bool has_heavy_slot; /* until the body is settled */
    Reply reply;
    Error error; /* a refusal that waits for the body's end, or why a stream broke off */
} Exchange;

static inline Exchange *exchange_of(const Request *request) {
    return (Exchange *)request;
}

/* libmicrohttpd's callbacks, with the Site as their context. */
enum MHD_Result exchange_advance(void *site, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes, size_t *length,
                                 void **state);
void exchange_end(void *site, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode reason);

/* Decodes the path's parameters and the query. */
MUST_USE bool request_decode(Request *request, const Text parameters[MAX_PATH_PARAMETERS], Error *error);

/* A copy without its percent escapes. Refuses what is not UTF-8. */
MUST_USE bool request_unescape(Request *request, Text escaped, Text *out, Error *error);

/* Replaces whatever the handler had made with a problem. */
void reply_refuse(Request *request, const Error *error);

/* Hands the reply to libmicrohttpd. */
enum MHD_Result reply_send(Request *request);

void reply_free(Reply *reply);
