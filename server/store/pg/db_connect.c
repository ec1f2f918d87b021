/* Opening and closing connections.
 *
 * A pooler such as PgBouncer may give each of a client's transactions to another server session. A setting
 * made for the session would then be lost to us, and left behind for someone else. So a connection to a
 * user's database is a single transaction, whose settings end with it. Espalier's own database is used in
 * many small statements and with LISTEN, so the daemon checks at its start that it gets whole sessions. */
#include "store/pg/db_internal.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"

#include <math.h>
#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONNECT_SECONDS = 5, REASONS_PER_SECOND = 16, SESSION_PROBES = 24, IDLE_MARGIN_SECONDS = 60 };

/* What the text of a value depends on, and what our SQL assumes. JIT compilation costs more than our look-ups
 * do, and cannot be cancelled. */
static const char *const SETTINGS[] = {"client_encoding = 'UTF8'",
                                       "TimeZone = 'UTC'",
                                       "DateStyle = 'ISO, YMD'",
                                       "IntervalStyle = 'postgres'",
                                       "extra_float_digits = 3",
                                       "bytea_output = hex",
                                       "standard_conforming_strings = on",
                                       "client_min_messages = error",
                                       "default_transaction_isolation = 'read committed'",
                                       "jit = off"};

static char process_name[32];

static void name_process(void) {
    snprintf(process_name, sizeof process_name, "espalier-%08x", randombytes_random());
}

const char *db_process_name(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_process);
    return process_name;
}

static void ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

/* Whether the log has yet to be given `reason` in this second. */
static bool is_news(const char *reason) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t logged[REASONS_PER_SECOND];
    static size_t count;
    static long long second;
    uint64_t hash = hash_text(text_of(reason));
    pthread_mutex_lock(&lock);
    long long now = (long long)clock_seconds();
    if (now != second)
        count = 0;
    second = now;
    bool is_new = count < REASONS_PER_SECOND;
    for (size_t i = 0; i < count; i++)
        is_new &= logged[i] != hash;
    if (is_new)
        logged[count++] = hash;
    pthread_mutex_unlock(&lock);
    return is_new;
}

/* The reason names a host and a role, so only the log has it: once a second, however many threads try. */
static bool fail_to_connect(const char *reason, Error *error) {
    if (is_news(reason))
        log_write(LOG_WARNING, "could not connect to a database: %.*s", (int)strcspn(reason, "\n"), reason);
    error_set(error, ERROR_DATABASE_UNAVAILABLE, "could not connect to the database");
    error_hint(error, "The daemon's log has the reason.");
    strcpy(error->sqlstate, "08001");
    return false;
}

/* Empty when it is not set. */
static Text option_of(const PQconninfoOption *options, const char *keyword) {
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (strcmp(option->keyword, keyword) == 0)
            return text_of(option->val);
    }
    return text_of(NULL);
}

/* libpq leaves connect_timeout to those who connect without blocking. */
static double seconds_to_connect(PGconn *connection) {
    PQconninfoOption *options = PQconninfo(connection);
    Text written = option_of(options, "connect_timeout");
    double seconds = written.length ? strtod(written.bytes, NULL) : 0;
    PQconninfoFree(options);
    return seconds > 0 ? seconds : CONNECT_SECONDS;
}

/* Each host has the whole timeout to itself. */
static bool await_connection(Db *db, Error *error) {
    uint64_t timed_host = 0;
    PostgresPollingStatusType status = PGRES_POLLING_WRITING;
    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED || PQstatus(db->connection) == CONNECTION_BAD)
            return fail_to_connect(PQerrorMessage(db->connection), error);
        uint64_t host =
            hash_text(text_of(PQhost(db->connection))) + hash_text(text_of(PQport(db->connection)));
        if (host != timed_host)
            db->deadline = clock_seconds() + db->timeout;
        timed_host = host;
        if (!db_poll(db, status == PGRES_POLLING_READING ? POLLIN : POLLOUT, error))
            return false;
        status = PQconnectPoll(db->connection);
    }
    return PQsetnonblocking(db->connection, 1) == 0 || db_fail(db, NULL, error);
}

/* Empty once the list is used up. */
static Text take_listed(Text *list) {
    Text item = text_of(NULL);
    if (list->length && text_next_piece(list, TEXT(","), &item) && !list->bytes)
        list->length = 0;
    return item;
}

/* libpq cannot be told to give up on a host, but it passes over one whose port is 0. This writes the list of
 * ports with that for the host that the connection is at. False if no host is left to try. */
static bool strike_host(PGconn *connection, Buffer *ports) {
    PQconninfoOption *options = PQconninfo(connection);
    Text hosts = option_of(options, "host"), addresses = option_of(options, "hostaddr");
    Text listed_ports = option_of(options, "port");
    bool is_struck = false, has_other = false;
    bool shares_port = !listed_ports.length || !memchr(listed_ports.bytes, ',', listed_ports.length);
    for (size_t i = 0; hosts.length || addresses.length; i++) {
        Text host = take_listed(&hosts), address = take_listed(&addresses);
        Text port = shares_port ? listed_ports : take_listed(&listed_ports);
        bool is_current = text_is(host.length ? host : address, PQhost(connection)) &&
                          (port.length == 0 || text_is(port, PQport(connection)));
        buffer_add_string(ports, i ? "," : "");
        buffer_add(ports, is_current ? TEXT("0") : port);
        is_struck |= is_current;
        has_other |= !is_current && !text_is(port, "0");
    }
    PQconninfoFree(options);
    return is_struck && has_other;
}

static bool send_settings(Db *db, const char *begin, bool checks_client, Error *error) {
    const char *set = begin ? "SET LOCAL" : "SET";
    Arena arena = arena_make(NULL);
    Buffer sql = buffer_make(&arena);
    buffer_add_string(&sql, begin ? begin : "");
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        buffer_format(&sql, "; %s %s", set, SETTINGS[i]);
    /* Sent when connecting, it would stay on a pooler's session, whose next client could be evicted for us.
     */
    buffer_format(&sql, "; %s application_name = '%s'", set, db_process_name());
    /* A job's transaction is idle while its other steps run. The limit still ends that of a frozen daemon. */
    if (begin && db->task && db->task->limits.seconds > 0)
        buffer_format(&sql, "; SET LOCAL idle_in_transaction_session_timeout = %.0f",
                      fmin((db->task->limits.seconds + IDLE_MARGIN_SECONDS) * 1000, INT32_MAX));
    if (checks_client)
        buffer_format(&sql, "; %s client_connection_check_interval = 1000", set);
    bool ok = db_run_buffer(db, &sql, error);
    arena_free(&arena);
    return ok;
}

/* A server that checks on its client notices, even within a long statement, that a killed daemon has gone.
 * Versions before 14 lack the setting, and some platforms refuse it. */
static bool configure(Db *db, const char *begin, Error *error) {
    if (send_settings(db, begin, PQserverVersion(db->connection) >= 140000, error))
        return true;
    if (!db_state_is(error, "22023"))
        return false;
    db_rollback(db);
    return send_settings(db, begin, false, error);
}

/* Closes a connection that could not be made ready. Always NULL. */
static Db *give_up_opening(Db *db, Error *error) {
    if (error->code == ERROR_QUERY_TIMEOUT) {
        char reason[256];
        snprintf(reason, sizeof reason, "the server at \"%s\", port %s did not answer",
                 PQhost(db->connection), PQport(db->connection));
        fail_to_connect(reason, error);
    }
    db_close(db);
    return NULL;
}

/* `ports` (may be NULL) takes the place of the URL's. */
static Db *start_connecting(const char *url, const char *ports, Task *task, Error *error) {
    /* The URL overrides what comes before it. */
    const char *const keys[] = {
        "keepalives_idle", "keepalives_interval", "keepalives_count", "dbname", "port", NULL};
    const char *const values[] = {"15", "5", "3", url, ports, NULL};
    Db *db = calloc(1, sizeof *db);
    if (!db || !(db->connection = PQconnectStartParams(keys, values, 1))) {
        free(db);
        error_set(error, ERROR_BUSY, "could not allocate a connection");
        return NULL;
    }
    db->task = task;
    db->timeout = seconds_to_connect(db->connection);
    PQsetNoticeProcessor(db->connection, ignore_notice, NULL);
    return db;
}

/* The connection's timeout is still the time allowed for connecting. */
static Db *connect_to(const char *url, Task *task, Error *error) {
    Arena arena = arena_make(NULL);
    Db *db = start_connecting(url, NULL, task, error);
    while (db && !await_connection(db, error)) {
        Buffer ports = buffer_make(&arena);
        bool goes_on = error->code == ERROR_QUERY_TIMEOUT && strike_host(db->connection, &ports);
        const char *remaining = buffer_string(&ports);
        db = give_up_opening(db, error);
        if (goes_on && !ports.failed) {
            error_clear(error);
            db = start_connecting(url, remaining, task, error);
        }
    }
    arena_free(&arena);
    return db;
}

Db *db_open_transaction(const char *url, const char *begin, Task *task, Error *error) {
    Db *db = connect_to(url, task, error);
    if (!db)
        return NULL;
    if (!configure(db, begin, error))
        return give_up_opening(db, error);
    db->timeout = 0;
    return db;
}

Db *db_open(const char *url, Task *task, Error *error) {
    return db_open_transaction(url, NULL, task, error);
}

/* Two clients ask in turn which server process serves them, the first one twice in a row. A pooler that
 * prefers the session that was used last gives both the same process, and one that rotates its sessions gives
 * the first client two. */
static bool compare_sessions(Db *first, Db *second, Error *error) {
    int64_t first_process = 0;
    for (int probe = 0; probe < SESSION_PROBES; probe++) {
        Db *asking = probe % 3 == 2 ? second : first;
        int64_t process;
        if (!db_query_integer(asking, "SELECT pg_catalog.pg_backend_pid()", DB_NONE, &process, error))
            return false;
        if (probe == 0)
            first_process = process;
        if ((process == first_process) != (asking == first)) {
            error_set(
                error, ERROR_INVALID_PARAMETER,
                "--database-url leads to a pooler in transaction mode, which loses LISTEN, settings and "
                "prepared statements");
            error_hint(error, "Connect directly, or give this database pool_mode=session in PgBouncer. "
                              "Sources and targets may use either mode.");
            return false;
        }
    }
    return true;
}

bool db_check_sessions(const char *url, Error *error) {
    Db *first = connect_to(url, NULL, error);
    Db *second = first ? connect_to(url, NULL, error) : NULL;
    bool ok = second && compare_sessions(first, second, error);
    db_close(first);
    db_close(second);
    return ok;
}

void db_close(Db *db) {
    if (!db)
        return;
    /* A pooler cannot use a session again that its client left in a transaction. */
    db_rollback(db);
    for (size_t i = 0; i < PREPARED_STATEMENTS; i++)
        free(db->prepared[i].sql);
    PQclear(db->failure);
    PQclear(db->stream_row);
    PQfinish(db->connection);
    free(db);
}

bool db_is_at_rest(const Db *db) {
    return !db->is_broken && PQtransactionStatus(db->connection) == PQTRANS_IDLE;
}

bool db_is_idle(Db *db) {
    /* A server sends an idle client nothing, unless it is closing the connection. */
    struct pollfd socket = {.fd = PQsocket(db->connection), .events = POLLIN};
    return db_is_at_rest(db) && poll(&socket, 1, 0) == 0;
}

bool db_server_is_utf8(const Db *db) {
    return text_is(text_of(PQparameterStatus(db->connection, "server_encoding")), "UTF8");
}

bool db_server_is_ready(const char *url) {
    const char *const keys[] = {"connect_timeout", "dbname", NULL};
    const char *const values[] = {"2", url, NULL};
    return PQpingParams(keys, values, 1) == PQPING_OK;
}
