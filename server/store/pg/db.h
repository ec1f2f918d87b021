/* The one wrapper around libpq. Every connection speaks UTF-8, UTC and ISO dates, prints floats exactly, and
 * is used by one thread at a time.
 *
 * A failed statement leaves its SQLSTATE in `error->sqlstate` and one of our codes: `database_unavailable`,
 * `disk_full` or `busy` for what may pass, else `internal`. Postgres's own words go to the log, never into
 * the Error; callers that work on users' tables word their own error from db_diagnosis. */
#pragma once

#include "base/buffer.h"
#include "base/task.h"

enum { UUID_SIZE = 37 };

typedef struct Db Db;
typedef struct pg_result DbResult;

/* `url` is a URL or a libpq connection string. `task` (may be NULL) is tied as by db_set_task. */
MUST_USE Db *db_open(const char *url, Task *task, Error *error);

/* The same for a connection that lasts for one transaction, which the statement `begin` starts. It sets
 * nothing beyond that transaction, so it works through any pooler. */
MUST_USE Db *db_open_transaction(const char *url, const char *begin, Task *task, Error *error);

/* Fails when a pooler would spread the transactions of a connection from db_open over several sessions. */
MUST_USE bool db_check_sessions(const char *url, Error *error);

void db_close(Db *db); /* takes NULL */

/* While tied to a task (NULL unties), every wait polls task_check and cancels the statement when it fails.
 * A stopped task starts no new statement, except through db_rollback. */
void db_set_task(Db *db, Task *task);

/* A statement that takes longer is cancelled, with `query_timeout`, or with `database_unavailable` if the
 * cancel goes unanswered too. 0 means no limit. */
void db_set_timeout(Db *db, double seconds);
double db_timeout(const Db *db);

/* No statement or transaction is open. */
bool db_is_at_rest(const Db *db);

/* The same, and the server has not hung up, which takes a system call to tell. */
bool db_is_idle(Db *db);

bool db_server_is_utf8(const Db *db);

/* The application_name of all this process's connections, which no other daemon has. */
const char *db_process_name(void);

bool db_server_is_ready(const char *url);

/* Whether libpq reads `url`, and would take no part of its password for something that it may quote. */
bool db_url_is_valid(const char *url);

/* Whether `text` seems to hold a URL or a password, and so must not be repeated. */
bool db_url_is_in(const char *text);

/* {server: "host:port", database}, with libpq's defaults filled in. Of several hosts the first is taken, and
 * a Unix socket counts as localhost. */
json_t *db_url_locate(const char *url);

/* Writes `url` as a connection string that is safe on a command line: its password goes to PGPASSWORD. */
MUST_USE bool db_export_url(const char *url, Buffer *out);

/* ---- Parameters ---- */

typedef enum { DB_NULL, DB_STRING, DB_TEXT, DB_BYTES, DB_INTEGER } DbParameterKind;

typedef struct {
    DbParameterKind kind;
    Text text;
    int64_t integer;
} DbParameter;

typedef struct {
    const DbParameter *items;
    size_t count;
} DbParameters;

enum { DB_MAX_PARAMETERS = 32 };

/* db_run(db, "… $1 … $2", DB_WITH(db_string(id), db_integer(attempt)), error) */
#define DB_WITH(...) \
    ((DbParameters){(DbParameter[]){__VA_ARGS__}, sizeof((DbParameter[]){__VA_ARGS__}) / sizeof(DbParameter)})
#define DB_NONE ((DbParameters){0})

/* Takes the type that the statement implies. NULL is SQL's null. */
static inline DbParameter db_string(const char *string) {
    return (DbParameter){.kind = string ? DB_STRING : DB_NULL, .text = {.bytes = string}};
}

/* Of type text, so cast it where another is wanted: $1::json. */
static inline DbParameter db_text(Text text) {
    return (DbParameter){.kind = DB_TEXT, .text = text};
}

/* Of type bytea. */
static inline DbParameter db_bytes(Text bytes) {
    return (DbParameter){.kind = DB_BYTES, .text = bytes};
}

/* These two take the type that the statement implies. */
static inline DbParameter db_integer(int64_t value) {
    return (DbParameter){.kind = DB_INTEGER, .integer = value};
}

static inline DbParameter db_boolean(bool value) {
    return db_string(value ? "t" : "f");
}

enum { DB_REAL_SIZE = 32 };
DbParameter db_format_real(double value, char digits[DB_REAL_SIZE]);
#define DB_REAL(value) db_format_real(value, (char[DB_REAL_SIZE]){0})

/* ---- Statements. With DB_NONE, db_run and db_query take several, and give the last one's result. ---- */

MUST_USE bool db_run(Db *db, const char *sql, DbParameters parameters, Error *error);

/* Values as text. Free the result with db_free. */
MUST_USE DbResult *db_query(Db *db, const char *sql, DbParameters parameters, Error *error);

/* Values in Postgres's binary formats. */
MUST_USE DbResult *db_query_binary(Db *db, const char *sql, DbParameters parameters, Error *error);

/* db_query_binary for one statement that is run often: the connection keeps it prepared. */
MUST_USE DbResult *db_query_prepared(Db *db, const char *sql, DbParameters parameters, Error *error);

/* For a query that gives one integer, which is 0 if it is null. */
MUST_USE bool db_query_integer(Db *db, const char *sql, DbParameters parameters, int64_t *out, Error *error);

/* Checks the buffer, then runs what it holds. */
MUST_USE bool db_run_buffer(Db *db, Buffer *sql, Error *error);

MUST_USE bool db_begin(Db *db, Error *error);

/* For a few quick statements that take locks: it waits for none for long, and is ended if we freeze. */
MUST_USE bool db_begin_brief(Db *db, Error *error);
MUST_USE bool db_commit(Db *db, Error *error);

/* Commits if the work was `ok`, and otherwise rolls back. True once it has committed. */
MUST_USE bool db_end(Db *db, bool ok, Error *error);

/* Ends any COPY, stream and transaction that is open. Safe in every state; keeps db_diagnosis. */
void db_rollback(Db *db);

/* ---- Results ---- */

void db_free(DbResult *result); /* takes NULL */
size_t db_row_count(const DbResult *result);
uint64_t db_affected(const DbResult *result);
bool db_is_null(const DbResult *result, size_t row, size_t column);

/* These last as long as the result. For a null they give empty text, NULL, 0 and false. */
Text db_get(const DbResult *result, size_t row, size_t column);
const char *db_get_string(const DbResult *result, size_t row, size_t column);
int64_t db_get_integer(const DbResult *result, size_t row, size_t column);
bool db_get_boolean(const DbResult *result, size_t row, size_t column);

/* The same for a result of one row, by the name of a column that it has. */
const char *db_field(const DbResult *result, const char *name);
bool db_flag(const DbResult *result, const char *name);

/* A json value with its exact numbers; JSON's null for a null. */
json_t *db_get_json(const DbResult *result, size_t row, size_t column, Error *error);

/* SQL for a timestamptz expression as RFC 3339 text. */
#define DB_RFC3339(expression) "to_char(" expression ", 'YYYY-MM-DD\"T\"HH24:MI:SS.US\"Z\"')"

/* ---- Streams. After a failure, or to stop early, call db_rollback. ---- */

/* One row at a time. `*row` is a result of one row that lasts until the next call, or NULL at the end. */
MUST_USE bool db_stream_start(Db *db, const char *sql, DbParameters parameters, bool is_binary, Error *error);
MUST_USE bool db_stream_next(Db *db, const DbResult **row, Error *error);

/* COPY … FROM STDIN. Pieces need not align with rows. `rows` may be NULL. */
MUST_USE bool db_copy_in_start(Db *db, const char *sql, Error *error);
MUST_USE bool db_copy_put(Db *db, Text bytes, Error *error);
MUST_USE bool db_copy_in_end(Db *db, uint64_t *rows, Error *error);

/* Waits a moment for one of up to DB_MAX_AWAITED connections to have room for more. Gives the first that has,
 * counting from `first`, or else that one. */
enum { DB_MAX_AWAITED = 4 };
size_t db_await_room(Db *const *dbs, size_t count, size_t first);

/* ---- Notifications, after a LISTEN ---- */

typedef void DbListener(void *context, const char *payload);

/* Waits until notifications arrive, `wake_descriptor` is readable or the time is up. */
MUST_USE bool db_await_notifications(Db *db, int wake_descriptor, double seconds, DbListener *listener,
                                     void *context, Error *error);

/* ---- Errors ---- */

/* What the server said of the last failure on this connection. Absent parts are "". */
typedef struct {
    const char *message;
    const char *detail;
    const char *context; /* for a COPY: its line and column */
    const char *table;
    const char *column;
} DbDiagnosis;

DbDiagnosis db_diagnosis(const Db *db);

/* Whether the SQLSTATE starts with `prefix`: a class ("23") or a whole state. */
bool db_state_is(const Error *error, const char *prefix);

/* Whether the same work may succeed later: a lost connection, a full disk, a deadlock, a lock timeout. */
bool db_error_may_pass(const Error *error);

/* ---- Building SQL ---- */

void sql_add_identifier(Buffer *sql, Text name);
void sql_add_literal(Buffer *sql, Text value);

bool is_uuid(Text text);
void uuid_generate(char id[UUID_SIZE]);
