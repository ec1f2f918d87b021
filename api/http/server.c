#include "api/http/server.h"

#include "api/http/exchange.h"
#include "api/http/listener.h"
#include "api/http/site.h"
#include "base/parallel.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* Past its own limit libmicrohttpd resets a client, so it gets a higher one, and these get a 503. */
    SPARE_CONNECTIONS = 256,
    CONNECTION_BYTES = 64 * 1024, /* for a request's line and headers, and then for buffers */
    MAX_HELD_BODY_BYTES = 512 * 1024 * 1024,
};

struct Server {
    Site site;
    Listener listener;
    struct MHD_Daemon *daemon;
    char *tls_key;
    char *tls_cert;
};

/* libmicrohttpd would decode the path before it is split, and cut values at %00. */
static size_t keep_escapes(void *context, struct MHD_Connection *connection, char *text) {
    (void)context;
    (void)connection;
    return strlen(text);
}

static void log_library(void *context, const char *format, va_list arguments) {
    (void)context;
    char message[256];
    vsnprintf(message, sizeof message, format, arguments);
    log_write(LOG_DEBUG, "libmicrohttpd: %.*s", (int)strcspn(message, "\n"), message);
}

static void track_connection(void *clients, struct MHD_Connection *connection, void **client,
                             enum MHD_ConnectionNotificationCode event) {
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *client = client_open(clients, socket);
    } else if (*client) {
        client_close(*client);
    }
}

static bool read_pem(const char *path, char **out, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, ERROR_INTERNAL, "could not open \"%s\": %s", path, strerror(errno));
    size_t capacity = 0;
    bool is_read = getdelim(out, &capacity, '\0', file) > 0;
    fclose(file);
    return is_read || FAIL(error, ERROR_INTERNAL, "could not read PEM text from \"%s\"", path);
}

static bool start_daemon(Server *server, const Settings *settings, Error *error) {
    struct MHD_OptionItem tls[] = {{MHD_OPTION_HTTPS_MEM_KEY, 0, server->tls_key},
                                   {MHD_OPTION_HTTPS_MEM_CERT, 0, server->tls_cert},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
                                   {MHD_OPTION_END}};
    struct MHD_OptionItem plain[] = {{MHD_OPTION_END}};
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_AUTO |
                     MHD_USE_ITC | MHD_USE_ERROR_LOG | (server->tls_key ? MHD_USE_TLS : 0);
    // clang-format off
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, &server->site,
        MHD_OPTION_EXTERNAL_LOGGER, log_library, NULL,
        MHD_OPTION_LISTEN_SOCKET, server->listener.socket,
        MHD_OPTION_NOTIFY_CONNECTION, track_connection, server->site.clients,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, &server->site,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)settings->max_connections + SPARE_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
        MHD_OPTION_ARRAY, server->tls_key ? tls : plain,
        MHD_OPTION_END);
    // clang-format on
    if (server->daemon)
        return true;
    error_set(error, ERROR_INTERNAL, "could not start the HTTP server");
    if (server->tls_key)
        error_hint(error, "Check that the TLS certificate and key are PEM files that belong together.");
    return false;
}

static bool start(Server *server, const Settings *settings, Error *error) {
    if (settings->tls_key && !(read_pem(settings->tls_key, &server->tls_key, error) &&
                               read_pem(settings->tls_cert, &server->tls_cert, error)))
        return false;
    ClientRules rules = {.most = (size_t)settings->max_connections,
                         .idle_seconds = (double)settings->idle_timeout_seconds,
                         .is_encrypted = server->tls_key != NULL};
    Site *site = &server->site;
    site->metrics = metrics_create(site->routes, error);
    site->clients = site->metrics ? clients_start(rules, error) : NULL;
    if (!site->clients || !listener_open(&server->listener, settings, error))
        return false;
    return start_daemon(server, settings, error);
}

/* Whatever costly requests do, half of the database connections are left for the others. A long read keeps
 * PostgreSQL busy as well as the daemon, so it counts as two cores. */
static void open_gates(Site *site, const Settings *settings) {
    size_t cores = parallel_core_count(),
           most = settings->pool_size < 4 ? 1 : (size_t)settings->pool_size / 4;
    size_t wanted[TURN_KIND_COUNT] = {[TURN_HEAVY] = cores, [TURN_LONG_READ] = (cores + 1) / 2};
    for (TurnKind kind = 0; kind < TURN_KIND_COUNT; kind++)
        gate_init(&site->gates[kind], wanted[kind] < most ? wanted[kind] : most);
}

Server *server_start(Service *service, HttpRoutes routes, Error *error) {
    Server *server = calloc(1, sizeof *server);
    if (!server) {
        error_set(error, ERROR_MEMORY_LIMIT, "could not allocate the HTTP server");
        return NULL;
    }
    server->site.service = service;
    server->site.routes = routes;
    server->site.bodies.limit = MAX_HELD_BODY_BYTES;
    open_gates(&server->site, service_settings(service));
    if (start(server, service_settings(service), error))
        return server;
    server_stop(server);
    return NULL;
}

unsigned server_port(const Server *server) {
    return server->listener.port;
}

void server_drain(Server *server) {
    atomic_store(&server->site.is_draining, true);
}

size_t server_active_requests(const Server *server) {
    return atomic_load(&server->site.active_requests);
}

void server_stop(Server *server) {
    if (server->daemon) {
        clients_stop_tasks(server->site.clients);
        MHD_stop_daemon(server->daemon);
    }
    clients_stop(server->site.clients);
    metrics_free(server->site.metrics);
    for (TurnKind kind = 0; kind < TURN_KIND_COUNT; kind++)
        gate_destroy(&server->site.gates[kind]);
    free(server->tls_key);
    free(server->tls_cert);
    free(server);
}
