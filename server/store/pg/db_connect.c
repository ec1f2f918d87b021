/* Opening and closing connections. */
#include "store/pg/db_internal.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"

#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONNECT_SECONDS = 5, REASONS_PER_SECOND = 16 };

static const char SESSION_SETTINGS[] =
    "SET client_encoding = 'UTF8'; SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD';"
    "SET IntervalStyle = 'postgres'; SET extra_float_digits = 3; SET standard_conforming_strings = on;"
    "SET client_min_messages = error; SET default_transaction_isolation = 'read committed';"
    /* Compiling costs more than our look-ups do, and cannot be cancelled. */
    "SET jit = off";

static char process_name[32];

static void name_process(void) {
    snprintf(process_name, sizeof process_name, "espalier-%08x", randombytes_random());
}

const char *db_process_name(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_process);
    return process_name;
}

bool db_url_is_valid(const char *url) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_valid = options != NULL;
    PQconninfoFree(options);
    return is_valid;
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

/* libpq leaves connect_timeout to those who connect without blocking. */
static double seconds_to_connect(PGconn *connection) {
    PQconninfoOption *options = PQconninfo(connection);
    double seconds = 0;
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (option->val && strcmp(option->keyword, "connect_timeout") == 0)
            seconds = strtod(option->val, NULL);
    }
    PQconninfoFree(options);
    return seconds > 0 ? seconds : CONNECT_SECONDS;
}

static bool await_connection(Db *db, Error *error) {
    db->deadline = clock_seconds() + db->timeout;
    PostgresPollingStatusType status = PGRES_POLLING_WRITING;
    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED || PQstatus(db->connection) == CONNECTION_BAD)
            return fail_to_connect(PQerrorMessage(db->connection), error);
        if (!db_poll(db, status == PGRES_POLLING_READING ? POLLIN : POLLOUT, error))
            return false;
        status = PQconnectPoll(db->connection);
    }
    return PQsetnonblocking(db->connection, 1) == 0 || db_fail(db, NULL, error);
}

/* Lets the server notice, even within a long statement, that a killed daemon has gone. Not every version
 * and platform can. */
static bool ask_for_connection_checks(Db *db, Error *error) {
    return PQserverVersion(db->connection) < 140000 ||
           db_run(db, "SET client_connection_check_interval = 1000", DB_NONE, error) ||
           db_state_is(error, "22023");
}

Db *db_open(const char *url, Task *task, Error *error) {
    /* The URL overrides what comes before it, and is overridden by what comes after. */
    const char *const keys[] = {"keepalives_idle", "keepalives_interval", "keepalives_count",
                                "dbname",          "application_name",    NULL};
    const char *const values[] = {"15", "5", "3", url, db_process_name(), NULL};
    Db *db = calloc(1, sizeof *db);
    if (!db || !(db->connection = PQconnectStartParams(keys, values, 1))) {
        free(db);
        error_set(error, ERROR_BUSY, "could not allocate a connection");
        return NULL;
    }
    db->task = task;
    db->timeout = seconds_to_connect(db->connection);
    PQsetNoticeProcessor(db->connection, ignore_notice, NULL);
    if (await_connection(db, error) && db_run(db, SESSION_SETTINGS, DB_NONE, error) &&
        ask_for_connection_checks(db, error)) {
        db->timeout = 0;
        return db;
    }
    if (error->code == ERROR_QUERY_TIMEOUT) {
        char reason[256];
        snprintf(reason, sizeof reason, "the server at \"%s\", port %s did not answer",
                 PQhost(db->connection), PQport(db->connection));
        fail_to_connect(reason, error);
    }
    db_close(db);
    return NULL;
}

void db_close(Db *db) {
    if (!db)
        return;
    if (PQtransactionStatus(db->connection) == PQTRANS_ACTIVE)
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
    /* A server has nothing to say to an idle client but farewell. */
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

bool db_export_url(const char *url, Buffer *out) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool ok = options != NULL;
    for (const PQconninfoOption *option = options; ok && option->keyword; option++) {
        if (option->val && strcmp(option->keyword, "password") == 0)
            ok = setenv(option->envvar, option->val, 1) == 0;
        else if (option->val)
            db_add_option(out, option->keyword, option->val);
    }
    PQconninfoFree(options);
    return ok;
}

void db_add_option(Buffer *out, const char *keyword, const char *value) {
    buffer_format(out, "%s%s='", out->length ? " " : "", keyword);
    for (const char *at = value; *at; at++) {
        if (*at == '\'' || *at == '\\')
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, *at);
    }
    buffer_add_byte(out, '\'');
}
