/* The life of a request and its reply. libmicrohttpd calls exchange_advance several times:
 *
 * 1. Once for the headers. The request is routed and its caller is checked.
 * 2. Once for each piece of the body, which is sorted into the spec, fields and files as it comes.
 * 3. Once at the body's end. The route's handler runs, and its reply is queued.
 *
 * A reply can be queued only in step 1, which closes the connection, or in step 3. So most refusals are kept
 * until the body has been read and thrown away. exchange_end logs the request, however it ended. */
#include "api/http/exchange.h"

#include "api/http/access.h"
#include "api/http/body.h"
#include "api/http/query.h"
#include "api/http/reply.h"
#include "api/http/site.h"
#include "api/http/turns.h"
#include "base/clock.h"
#include "base/json_memory.h"

#include <stdlib.h>
#include <strings.h>

enum {
    MAX_REQUEST_ID_BYTES = 64,
    MAX_DISCARDED_BYTES = 64 * 1024 * 1024,
    HEAVY_SPEC_BYTES = 1024 * 1024, /* parsed, it takes many times as much */
    STATUS_CLIENT_LEFT = 499,       /* only logged and counted, as nginx does */
};

typedef struct {
    Request request;
    RequestBody body;
    Reply reply;
    Client *client;
    char id[MAX_REQUEST_ID_BYTES + 1];
    char method[16];
    char path[256]; /* its start, for the log */
    double began;
    const HttpRoute *route; /* NULL when none matched */
    uint64_t discarded;     /* bytes of the body that came after a refusal */
    Error error;            /* a refusal that waits for the body's end, or why a stream broke off */
} Exchange;

static const HttpRoute PREFLIGHT = {"OPTIONS", "*", ACCESS_PUBLIC, handle_preflight};

/* A request line may have a whole URL, as is sent to a proxy. Gives its host, or nothing if it has just a
 * path. */
static Text host_in(const char *target) {
    size_t scheme = strcspn(target, ":");
    bool is_http = (scheme == 4 || scheme == 5) && strncasecmp(target, "https", scheme) == 0;
    if (!is_http || strncmp(target + scheme, "://", 3) != 0)
        return (Text){0};
    const char *host = target + scheme + 3;
    return (Text){host, strcspn(host, "/")};
}

static const char *path_in(const char *target) {
    Text host = host_in(target);
    if (!host.length)
        return target;
    return host.bytes[host.length] ? host.bytes + host.length : "/";
}

/* RFC 9112 has the host of such a URL count instead of the header. */
static bool choose_host(Request *request, const char *target, Error *error) {
    Text host = host_in(target);
    if (host.length && memchr(host.bytes, '@', host.length))
        return FAIL(error, ERROR_MALFORMED_REQUEST, "the request's URL cannot have a user or a password");
    request->host =
        host.length ? arena_string(&request->arena, host, error) : request_header(request, "Host");
    return request->host || !host.length;
}

static void choose_id(Exchange *exchange) {
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";
    const char *given = request_header(&exchange->request, "X-Request-Id");
    size_t length = given ? strspn(given, ALLOWED) : 0;
    if (length && length <= MAX_REQUEST_ID_BYTES && given[length] == '\0')
        memcpy(exchange->id, given, length);
    else
        uuid_generate(exchange->id);
    exchange->request.id = exchange->id;
    log_set_request(exchange->id);
}

static Exchange *exchange_create(Site *site, struct MHD_Connection *connection, const char *method,
                                 const char *path, const char *version) {
    Client *client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    Exchange *exchange = client ? calloc(1, sizeof *exchange) : NULL;
    if (!exchange)
        return NULL;
    exchange->client = client;
    exchange->began = clock_seconds();
    strncpy(exchange->method, method, sizeof exchange->method - 1);
    strncpy(exchange->path, path, sizeof exchange->path - 1);

    Request *request = &exchange->request;
    *request = (Request){.service = site->service,
                         .site = site,
                         .connection = connection,
                         .body = &exchange->body,
                         .reply = &exchange->reply};
    exchange->reply = (Reply){.is_head = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0,
                              .can_be_chunked = strcmp(version, MHD_HTTP_VERSION_1_0) != 0,
                              .stream_error = &exchange->error};
    Limits limits = settings_limits(service_settings(site->service));
    limits.seconds = 0; /* waits and downloads last as long as their clients do */
    json_memory_reset();
    task_init(&request->task, limits);
    request->arena = arena_make(&request->task.budget);
    choose_id(exchange);
    client_begin_request(client, &request->task);
    atomic_fetch_add(&site->active_requests, 1);
    return exchange;
}

static bool check_room(const Exchange *exchange, Error *error) {
    if (client_is_surplus(exchange->client)) {
        error_set(error, ERROR_BUSY, "the server has as many connections as it takes");
        error_hint(error, "Try again, or have the operator raise ESPALIER_MAX_CONNECTIONS.");
        return false;
    }
    if (atomic_load(&exchange->request.site->is_draining) && !exchange->route->outlasts_drain)
        return FAIL(error, ERROR_SHUTTING_DOWN, "the server is shutting down");
    return true;
}

/* Every check that the headers allow. */
static bool admit(Exchange *exchange, const char *method, const char *target, Error *error) {
    Request *request = &exchange->request;
    const char *path = path_in(target);
    if (!choose_host(request, target, error) || !access_check_site(request, error))
        return false;
    Text parameters[MAX_PATH_PARAMETERS] = {0};
    const HttpRoute *route = access_is_preflight(request, method)
                                 ? &PREFLIGHT
                                 : route_find(request->site->routes, method, path, parameters, error);
    exchange->route = route;
    if (!route || !check_room(exchange, error))
        return false;
    if (!access_check_token(request, route->access, error))
        return false;
    if (!query_decode(request, parameters, error))
        return false;
    if (route->check && !route->check(request, error))
        return false;
    return body_begin(&exchange->body, request, route->body, &request->site->bodies, error);
}

static bool run_handler(Exchange *exchange, Error *error) {
    Request *request = &exchange->request;
    if (!body_finish(&exchange->body, error))
        return false;
    const HttpRoute *route = exchange->route;
    bool is_heavy = route->is_heavy || (route->is_heavy_if && route->is_heavy_if(request)) ||
                    request->spec.length > HEAVY_SPEC_BYTES;
    return (!is_heavy || request_take_turn(request, TURN_HEAVY, error)) && route->handle(request, error);
}

static void refuse(Exchange *exchange, const char *path) {
    Request *request = &exchange->request;
    if (exchange->error.code == ERROR_NONE)
        error_set(&exchange->error, ERROR_INTERNAL, "the request failed without a reason");
    /* Only a look-up can ask for too much. A change that timed out met a lock or a stall, which may pass. */
    if (exchange->error.code == ERROR_QUERY_TIMEOUT && strcmp(exchange->route->method, "GET") != 0)
        exchange->error.code = ERROR_BUSY;
    reply_refuse(request, &exchange->error);
    if (exchange->error.code == ERROR_METHOD_NOT_ALLOWED) {
        Buffer methods = buffer_make(&exchange->reply.arena);
        route_list_methods(request->site->routes, path, &methods);
        reply_header(request, "Allow", buffer_string(&methods));
    }
}

static enum MHD_Result answer(Exchange *exchange, const char *path, bool is_done) {
    Request *request = &exchange->request;
    request_release_database(request);
    /* Before the reply, so that a client never sees what a refused request had stored. */
    body_settle(&exchange->body, false);
    if (request_is_abandoned(request)) {
        exchange->reply.status = STATUS_CLIENT_LEFT;
        return MHD_NO;
    }
    is_done &= json_memory_check(&exchange->error);
    json_memory_reset();
    if (is_done)
        exchange->error.code = ERROR_NONE;
    else
        refuse(exchange, path);
    access_add_cors_headers(request);
    if (client_is_surplus(exchange->client) || atomic_load(&exchange->request.site->is_draining))
        reply_header(request, "Connection", "close");
    return reply_send(request) ? MHD_YES : MHD_NO;
}

static enum MHD_Result take_headers(Exchange *exchange, const char *method, const char *target) {
    const Request *request = &exchange->request;
    if (!admit(exchange, method, target, &exchange->error) &&
        (request_header(request, "Expect") || body_declared_length(request) > MAX_DISCARDED_BYTES))
        return answer(exchange, path_in(target), false);
    client_await_body(exchange->client, 0);
    return MHD_YES;
}

static enum MHD_Result take_piece(Exchange *exchange, Text piece) {
    if (exchange->error.code != ERROR_NONE)
        exchange->discarded += piece.length;
    else if (!body_add(&exchange->body, piece, &exchange->error))
        body_settle(&exchange->body, false);
    if (exchange->discarded > MAX_DISCARDED_BYTES) {
        exchange->reply.status = error_status(exchange->error.code);
        client_cut_off(exchange->client, &exchange->error);
        return MHD_NO;
    }
    client_await_body(exchange->client, piece.length);
    return MHD_YES;
}

enum MHD_Result exchange_advance(void *site, struct MHD_Connection *connection, const char *target,
                                 const char *method, const char *version, const char *bytes, size_t *length,
                                 void **state) {
    Exchange *exchange = *state;
    const char *path = path_in(target);
    if (!exchange) {
        *state = exchange = exchange_create(site, connection, method, path, version);
        return exchange ? take_headers(exchange, method, target) : MHD_NO;
    }
    if (!client_arrived(exchange->client))
        return MHD_NO;
    if (*length) {
        Text piece = {bytes, *length};
        *length = 0;
        return take_piece(exchange, piece);
    }
    Error *error = &exchange->error;
    return answer(exchange, path, error->code == ERROR_NONE && run_handler(exchange, error));
}

typedef struct {
    int status;
    const char *code; /* may be NULL */
} RequestOutcome;

static RequestOutcome outcome_of(Exchange *exchange, bool is_sent) {
    const Reply *reply = &exchange->reply;
    if (!client_arrived(exchange->client))
        return (RequestOutcome){error_status(ERROR_SLOW_CLIENT), error_name(ERROR_SLOW_CLIENT)};
    if (!reply->status || reply->status == STATUS_CLIENT_LEFT)
        return (RequestOutcome){STATUS_CLIENT_LEFT};
    if (exchange->error.code)
        return (RequestOutcome){reply->status, error_name(exchange->error.code)};
    return (RequestOutcome){reply->status, is_sent ? reply->problem_code : "cut_short"};
}

/* The query is left out, since it holds users' values. */
static void record(Exchange *exchange, RequestOutcome outcome) {
    double seconds = clock_seconds() - exchange->began;
    metrics_count(exchange->request.site->metrics, exchange->route == &PREFLIGHT ? NULL : exchange->route,
                  outcome.status, seconds);
    LogField fields[] = {{"method", exchange->method},
                         {"path", exchange->path},
                         {"status", .number = outcome.status},
                         {"ms", .number = (double)(int64_t)(seconds * 1e5) / 100},
                         {"code", outcome.code},
                         {"detail", exchange->error.detail}};
    bool is_our_fault = outcome.code && exchange->error.code == ERROR_INTERNAL;
    log_fields(is_our_fault ? LOG_ERROR : LOG_INFO, "request", fields,
               4 + (outcome.code != NULL) + is_our_fault);
}

void exchange_end(void *site, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode reason) {
    Exchange *exchange = *state;
    if (!exchange)
        return;
    *state = NULL;
    Request *request = &exchange->request;
    record(exchange, outcome_of(exchange, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK));
    client_end_request(exchange->client);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    reply_free(&exchange->reply);
    request_release_database(request);
    body_settle(&exchange->body, false);
    request_end_turn(request, TURN_HEAVY);
    arena_free(&request->arena);
    task_destroy(&request->task);
    free(exchange);
    log_set_request(NULL);
    log_set_job(NULL);
    atomic_fetch_sub(&((Site *)site)->active_requests, 1);
}
