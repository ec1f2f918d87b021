/* Statements, streams and COPY. The socket never blocks: every wait is a poll that watches the task and the
 * clock, and a wait that gives up cancels the statement before it returns. */
#include "store/pg/db_internal.h"

#include "base/clock.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { POLL_MILLISECONDS = 50, COPY_PIECE_BYTES = 64 * 1024, BYTEA_OID = 17, TEXT_OID = 25 };
enum { CANCEL_TRIES = 3, ROLLBACK_SECONDS = 5 };
static const double CANCEL_SECONDS = 0.25;
static const double FIRST_LOOK_SECONDS = 0.5, LONGEST_LOOK_INTERVAL_SECONDS = 5;

void db_set_task(Db *db, Task *task) {
    db->task = task;
    db->watch.wait = NULL;
}

void db_set_timeout(Db *db, double seconds) {
    db->timeout = seconds;
}

double db_timeout(const Db *db) {
    return db->timeout;
}

static bool may_go_on(Db *db, Error *error) {
    if (db->task && !task_check(db->task, error))
        return false;
    if (db->deadline > 0 && clock_seconds() > db->deadline)
        return FAIL(error, ERROR_QUERY_TIMEOUT, "the database did not answer within %g seconds", db->timeout);
    return true;
}

bool db_poll(Db *db, short events, Error *error) {
    struct pollfd socket = {.fd = PQsocket(db->connection), .events = events};
    if (socket.fd < 0)
        return db_fail(db, NULL, error);
    double silent_since = clock_seconds(), next_look = FIRST_LOOK_SECONDS;
    while (may_go_on(db, error)) {
        if (poll(&socket, 1, POLL_MILLISECONDS) > 0) {
            if (next_look > FIRST_LOOK_SECONDS)
                db_forget_lock(db);
            return true;
        }
        double silence = clock_seconds() - silent_since;
        if (db->watch.wait && silence >= next_look)
            next_look = db_look_for_lock(db, silent_since)
                            ? silence + fmin(silence, LONGEST_LOOK_INTERVAL_SECONDS)
                            : INFINITY;
    }
    return false;
}

/* ---- Giving up on a statement ---- */

static void *send_cancel(void *cancel) {
    char reason[256];
    PQcancel(cancel, reason, sizeof reason);
    PQfreeCancel(cancel);
    return NULL;
}

/* PQcancel waits for the server without a limit, so it gets a thread that can be left behind. */
static bool request_cancel(Db *db) {
    PGcancel *cancel = PQgetCancel(db->connection);
    pthread_t thread;
    if (!cancel || pthread_create(&thread, NULL, send_cancel, cancel) != 0) {
        PQfreeCancel(cancel);
        return false;
    }
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    if (pthread_timedjoin_np(thread, NULL, &limit) == 0)
        return true;
    pthread_detach(thread);
    return false;
}

/* Throws away what has arrived. True once the statement is over. */
static bool discard_input(PGconn *connection) {
    while (!PQisBusy(connection)) {
        PGresult *result = PQgetResult(connection);
        if (!result)
            return true;
        ExecStatusType status = PQresultStatus(result);
        PQclear(result);
        if (status == PGRES_COPY_IN && PQputCopyEnd(connection, "abandoned") != 1)
            return false;
    }
    return false;
}

static bool await_end(Db *db, double seconds) {
    double deadline = clock_seconds() + seconds;
    while (PQconsumeInput(db->connection)) {
        if (discard_input(db->connection))
            return true;
        if (clock_seconds() > deadline)
            break;
        bool has_output = PQflush(db->connection) == 1;
        struct pollfd socket = {.fd = PQsocket(db->connection),
                                .events = POLLIN | (has_output ? POLLOUT : 0)};
        poll(&socket, 1, POLL_MILLISECONDS);
    }
    return false;
}

/* A cancel that arrives between two statements is lost, so it is tried again. */
static void abandon_statement(Db *db) {
    if (db->is_broken || PQtransactionStatus(db->connection) != PQTRANS_ACTIVE || await_end(db, 0))
        return;
    for (int tries = 0; tries < CANCEL_TRIES && request_cancel(db); tries++) {
        if (await_end(db, CANCEL_SECONDS))
            return;
    }
    db->is_broken = true;
}

/* Always false. When not even a cancel is answered, the server is at fault and not the statement. */
static bool give_up(Db *db, Error *error) {
    abandon_statement(db);
    if (db->is_broken && error->code == ERROR_QUERY_TIMEOUT)
        error->code = ERROR_DATABASE_UNAVAILABLE;
    return false;
}

/* ---- Sending and receiving ---- */

static bool receive_more(Db *db, short events, Error *error) {
    if (!db_poll(db, events, error))
        return give_up(db, error);
    return PQconsumeInput(db->connection) || db_fail(db, NULL, error);
}

static bool flush(Db *db, Error *error) {
    int status;
    while ((status = PQflush(db->connection)) == 1) {
        if (!receive_more(db, POLLIN | POLLOUT, error))
            return false;
    }
    db->unflushed_bytes = 0;
    return status == 0 || db_fail(db, NULL, error);
}

typedef struct {
    int count;
    Oid types[DB_MAX_PARAMETERS];
    const char *values[DB_MAX_PARAMETERS];
    int lengths[DB_MAX_PARAMETERS];
    int formats[DB_MAX_PARAMETERS];
    char digits[DB_MAX_PARAMETERS][24];
} LibpqParameters;

static void bind_parameters(DbParameters parameters, LibpqParameters *out) {
    assert(parameters.count <= DB_MAX_PARAMETERS);
    *out = (LibpqParameters){.count = (int)parameters.count};
    for (size_t i = 0; i < parameters.count; i++) {
        const DbParameter *parameter = &parameters.items[i];
        if (parameter->kind == DB_INTEGER) {
            snprintf(out->digits[i], sizeof out->digits[i], "%" PRId64, parameter->integer);
            out->values[i] = out->digits[i];
        } else if (parameter->kind == DB_STRING) {
            out->values[i] = parameter->text.bytes;
        } else if (parameter->kind != DB_NULL) {
            out->types[i] = parameter->kind == DB_TEXT ? TEXT_OID : BYTEA_OID;
            out->values[i] = parameter->text.bytes ? parameter->text.bytes : "";
            out->lengths[i] = (int)parameter->text.length;
            out->formats[i] = 1;
        }
    }
}

static bool start_statement(Db *db, Error *error) {
    db->deadline = db->timeout > 0 ? clock_seconds() + db->timeout : 0;
    return may_go_on(db, error) && (!db->is_broken || db_fail(db, NULL, error));
}

static bool send_statement(Db *db, const char *sql, DbParameters parameters, bool is_binary, Error *error) {
    LibpqParameters bound;
    bind_parameters(parameters, &bound);
    if (!start_statement(db, error))
        return false;
    bool is_sent = bound.count || is_binary
                       ? PQsendQueryParams(db->connection, sql, bound.count, bound.types, bound.values,
                                           bound.lengths, bound.formats, is_binary)
                       : PQsendQuery(db->connection, sql);
    return is_sent || db_fail(db, NULL, error);
}

static bool next_result(Db *db, PGresult **result, Error *error) {
    while (PQisBusy(db->connection)) {
        if (!receive_more(db, POLLIN, error))
            return false;
    }
    *result = PQgetResult(db->connection);
    return true;
}

/* Reads to the end of the statements, or to the start of a COPY. Takes `last`, a result already read. */
static PGresult *last_result(Db *db, PGresult *last, Error *error) {
    for (;;) {
        PGresult *result;
        if (!next_result(db, &result, error)) {
            PQclear(last);
            return NULL;
        }
        if (!result)
            break;
        PQclear(last);
        last = result;
        if (PQresultStatus(last) == PGRES_COPY_IN)
            return last;
    }
    if (PQresultStatus(last) != PGRES_FATAL_ERROR && PQresultStatus(last) != PGRES_BAD_RESPONSE)
        return last;
    db_fail(db, last, error);
    return NULL;
}

static PGresult *execute(Db *db, const char *sql, DbParameters parameters, bool is_binary, Error *error) {
    if (!send_statement(db, sql, parameters, is_binary, error) || !flush(db, error))
        return NULL;
    return last_result(db, NULL, error);
}

DbResult *db_query(Db *db, const char *sql, DbParameters parameters, Error *error) {
    return execute(db, sql, parameters, false, error);
}

DbResult *db_query_binary(Db *db, const char *sql, DbParameters parameters, Error *error) {
    return execute(db, sql, parameters, true, error);
}

static bool discard(PGresult *result) {
    bool is_present = result != NULL;
    PQclear(result);
    return is_present;
}

bool db_run(Db *db, const char *sql, DbParameters parameters, Error *error) {
    return discard(db_query(db, sql, parameters, error));
}

bool db_query_integer(Db *db, const char *sql, DbParameters parameters, int64_t *out, Error *error) {
    PGresult *result = db_query(db, sql, parameters, error);
    *out = result ? db_get_integer(result, 0, 0) : 0;
    return discard(result);
}

bool db_run_buffer(Db *db, Buffer *sql, Error *error) {
    const char *text = buffer_string(sql);
    return buffer_check(sql, error) && db_run(db, text, DB_NONE, error);
}

/* ---- Prepared statements ---- */

static PGresult *await_result(Db *db, bool is_sent, Error *error) {
    return (is_sent || db_fail(db, NULL, error)) && flush(db, error) ? last_result(db, NULL, error) : NULL;
}

static bool prepare(Db *db, Prepared *slot, const char *sql, const LibpqParameters *bound, Error *error) {
    if (slot->sql) {
        char deallocate[64];
        snprintf(deallocate, sizeof deallocate, "DEALLOCATE \"%s\"", slot->name);
        free(slot->sql);
        slot->sql = NULL;
        if (!db_run(db, deallocate, DB_NONE, error))
            return false;
    }
    /* No connection anywhere has used this name, so whatever session the server or a pooler runs it in, it
     * cannot mean another statement. */
    uuid_generate(slot->name);
    memcpy(slot->types, bound->types, sizeof slot->types);
    if (!start_statement(db, error))
        return false;
    bool is_sent = PQsendPrepare(db->connection, slot->name, sql, bound->count, bound->types);
    if (!discard(await_result(db, is_sent, error)))
        return false;
    slot->sql = strdup(sql);
    return true;
}

static Prepared *find_or_prepare(Db *db, const char *sql, const LibpqParameters *bound, Error *error) {
    Prepared *stalest = db->prepared;
    for (Prepared *slot = db->prepared; slot < db->prepared + PREPARED_STATEMENTS; slot++) {
        if (slot->sql && strcmp(slot->sql, sql) == 0 &&
            memcmp(slot->types, bound->types, sizeof slot->types) == 0)
            return slot;
        if (slot->last_use < stalest->last_use)
            stalest = slot;
    }
    return prepare(db, stalest, sql, bound, error) ? stalest : NULL;
}

DbResult *db_query_prepared(Db *db, const char *sql, DbParameters parameters, Error *error) {
    LibpqParameters bound;
    bind_parameters(parameters, &bound);
    Prepared *statement = find_or_prepare(db, sql, &bound, error);
    if (!statement || !start_statement(db, error))
        return NULL;
    statement->last_use = ++db->prepared_uses;
    bool is_sent = PQsendQueryPrepared(db->connection, statement->name, bound.count, bound.values,
                                       bound.lengths, bound.formats, 1);
    return await_result(db, is_sent, error);
}

/* ---- Transactions ---- */

bool db_begin(Db *db, Error *error) {
    return db_run(db, "BEGIN", DB_NONE, error);
}

bool db_begin_brief(Db *db, Error *error) {
    return db_run(
        db, "BEGIN; SET LOCAL lock_timeout = '1s'; SET LOCAL idle_in_transaction_session_timeout = '10s'",
        DB_NONE, error);
}

/* Ending a transaction is never cancelled for a task, since its outcome would then be unknown. */
static bool end_transaction(Db *db, const char *sql, double timeout, Error *error) {
    Task *task = db->task;
    double usual_timeout = db->timeout;
    db->task = NULL;
    db->watch.wait = NULL;
    db->timeout = timeout;
    bool ok = db_run(db, sql, DB_NONE, error);
    db->task = task;
    db->timeout = usual_timeout;
    return ok;
}

bool db_commit(Db *db, Error *error) {
    if (db->task && !task_check(db->task, error))
        return false;
    /* Postgres would roll this back and call that success. */
    if (PQtransactionStatus(db->connection) == PQTRANS_INERROR)
        return FAIL(error, ERROR_INTERNAL, "cannot commit a transaction that has failed");
    return end_transaction(db, "COMMIT", db->timeout, error);
}

void db_rollback(Db *db) {
    abandon_statement(db);
    PGTransactionStatusType status = PQtransactionStatus(db->connection);
    if (db->is_broken || (status != PQTRANS_INTRANS && status != PQTRANS_INERROR))
        return;
    PGresult *failure = db->failure;
    db->failure = NULL;
    Error ignored;
    db->is_broken = !end_transaction(db, "ROLLBACK", ROLLBACK_SECONDS, &ignored);
    PQclear(db->failure);
    db->failure = failure;
}

bool db_end(Db *db, bool ok, Error *error) {
    ok = ok && db_commit(db, error);
    db_rollback(db);
    return ok;
}

/* ---- Streams ---- */

bool db_stream_start(Db *db, const char *sql, DbParameters parameters, bool is_binary, Error *error) {
    return send_statement(db, sql, parameters, is_binary, error) &&
           (PQsetSingleRowMode(db->connection) || db_fail(db, NULL, error)) && flush(db, error);
}

bool db_stream_next(Db *db, const DbResult **row, Error *error) {
    PQclear(db->stream_row);
    *row = db->stream_row = NULL;
    PGresult *result;
    if (!next_result(db, &result, error))
        return false;
    if (PQresultStatus(result) != PGRES_SINGLE_TUPLE)
        return !result || discard(last_result(db, result, error));
    *row = db->stream_row = result;
    return true;
}

bool db_copy_in_start(Db *db, const char *sql, Error *error) {
    return db_run(db, sql, DB_NONE, error);
}

bool db_copy_put(Db *db, Text bytes, Error *error) {
    /* Small pieces keep libpq's buffer small: it moves what is left of it after each partial write. */
    for (size_t at = 0; at < bytes.length; at += COPY_PIECE_BYTES) {
        size_t length = bytes.length - at < COPY_PIECE_BYTES ? bytes.length - at : COPY_PIECE_BYTES;
        if (PQputCopyData(db->connection, bytes.bytes + at, (int)length) != 1)
            return db_fail(db, NULL, error);
        db->unflushed_bytes += length;
        if (db->unflushed_bytes < COPY_PIECE_BYTES)
            continue;
        if (!may_go_on(db, error))
            return give_up(db, error);
        if (!flush(db, error))
            return false;
    }
    return true;
}

bool db_copy_in_end(Db *db, uint64_t *rows, Error *error) {
    PGresult *result = await_result(db, PQputCopyEnd(db->connection, NULL) == 1, error);
    if (result && rows)
        *rows = db_affected(result);
    return discard(result);
}

size_t db_await_room(Db *const *dbs, size_t count, size_t first) {
    struct pollfd sockets[DB_MAX_AWAITED];
    assert(count && count <= DB_MAX_AWAITED);
    for (size_t i = 0; i < count; i++)
        sockets[i] = (struct pollfd){.fd = PQsocket(dbs[(first + i) % count]->connection), .events = POLLOUT};
    if (count > 1 && poll(sockets, count, POLL_MILLISECONDS) > 0)
        for (size_t i = 0; i < count; i++)
            if (sockets[i].revents)
                return (first + i) % count;
    return first % count;
}

/* ---- Notifications ---- */

static bool deliver_notifications(Db *db, DbListener *listener, void *context) {
    bool has_any = false;
    for (PGnotify *notification; (notification = PQnotifies(db->connection)); has_any = true) {
        listener(context, notification->extra);
        PQfreemem(notification);
    }
    return has_any;
}

bool db_await_notifications(Db *db, int wake_descriptor, double seconds, DbListener *listener, void *context,
                            Error *error) {
    if (deliver_notifications(db, listener, context))
        return true;
    struct pollfd watched[] = {{.fd = PQsocket(db->connection), .events = POLLIN},
                               {.fd = wake_descriptor, .events = POLLIN}};
    poll(watched, COUNT_OF(watched), seconds > 0 ? (int)(seconds * 1000) + 1 : 0);
    if (!PQconsumeInput(db->connection))
        return db_fail(db, NULL, error);
    deliver_notifications(db, listener, context);
    return true;
}
