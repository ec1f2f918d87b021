/* What crosses a connection: results, failures, and the quoting of names and values. */
#include "store/pg/db_internal.h"

#include "base/json.h"
#include "base/log.h"

#include <assert.h>
#include <ctype.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

DbParameter db_format_real(double value, char digits[DB_REAL_SIZE]) {
    snprintf(digits, DB_REAL_SIZE, "%.17g", value);
    return db_string(digits);
}

void db_free(DbResult *result) {
    PQclear(result);
}

size_t db_row_count(const DbResult *result) {
    return (size_t)PQntuples(result);
}

uint64_t db_affected(const DbResult *result) {
    return strtoull(PQcmdTuples((PGresult *)result), NULL, 10);
}

bool db_is_null(const DbResult *result, size_t row, size_t column) {
    return PQgetisnull(result, (int)row, (int)column);
}

Text db_get(const DbResult *result, size_t row, size_t column) {
    return (Text){PQgetvalue(result, (int)row, (int)column),
                  (size_t)PQgetlength(result, (int)row, (int)column)};
}

const char *db_get_string(const DbResult *result, size_t row, size_t column) {
    return db_is_null(result, row, column) ? NULL : db_get(result, row, column).bytes;
}

int64_t db_get_integer(const DbResult *result, size_t row, size_t column) {
    return strtoll(db_get(result, row, column).bytes, NULL, 10);
}

bool db_get_boolean(const DbResult *result, size_t row, size_t column) {
    return text_is(db_get(result, row, column), "t");
}

const char *db_field(const DbResult *result, const char *name) {
    int column = PQfnumber(result, name);
    assert(column >= 0 && PQntuples(result) == 1);
    return db_get_string(result, 0, (size_t)column);
}

bool db_flag(const DbResult *result, const char *name) {
    return text_is(text_of(db_field(result, name)), "t");
}

json_t *db_get_json(const DbResult *result, size_t row, size_t column, Error *error) {
    return db_is_null(result, row, column) ? json_null()
                                           : json_parse(db_get(result, row, column), NULL, error);
}

/* ---- Failures ---- */

typedef struct {
    const char *prefix;
    ErrorCode code;
    const char *detail;
} StateMeaning;

static const StateMeaning STATE_MEANINGS[] = {
    {"08", ERROR_DATABASE_UNAVAILABLE, "the connection to the database was lost"},
    {"57P", ERROR_DATABASE_UNAVAILABLE, "the database is shutting down or starting up"},
    {"25P03", ERROR_DATABASE_UNAVAILABLE, "the database ended an idle transaction"},
    {"25006", ERROR_DATABASE_UNAVAILABLE, "the database is read-only"},
    {"58", ERROR_DATABASE_UNAVAILABLE, "the database could not use its files"},
    {"53100", ERROR_DISK_FULL, "the database has no disk space left"},
    {"53", ERROR_BUSY, "the database is out of memory, locks or connections"},
    {"40", ERROR_BUSY, "the database gave way to another transaction"},
    {"55P03", ERROR_BUSY, "a table is locked by another session"},
    {"57014", ERROR_QUERY_TIMEOUT, "the database cancelled a statement"},
    {"", ERROR_INTERNAL, "the database refused a statement"},
};

static const char *failure_field(const Db *db, int field) {
    const char *value = PQresultErrorField(db->failure, field);
    return value ? value : "";
}

DbDiagnosis db_diagnosis(const Db *db) {
    return (DbDiagnosis){
        .message = failure_field(db, PG_DIAG_MESSAGE_PRIMARY),
        .detail = failure_field(db, PG_DIAG_MESSAGE_DETAIL),
        .context = failure_field(db, PG_DIAG_CONTEXT),
        .table = failure_field(db, PG_DIAG_TABLE_NAME),
        .column = failure_field(db, PG_DIAG_COLUMN_NAME),
    };
}

static void log_failure(const Db *db, const Error *error) {
    /* These classes are about a caller's data, and quote it. */
    bool quotes_values = db_state_is(error, "22") || db_state_is(error, "23") || db_state_is(error, "P0");
    const char *message =
        *db_diagnosis(db).message ? db_diagnosis(db).message : PQerrorMessage(db->connection);
    bool is_routine = quotes_values || db_state_is(error, "55P03") || db_state_is(error, "2BP01");
    log_write(is_routine ? LOG_DEBUG : LOG_WARNING, "a statement failed with SQLSTATE %s: %.*s",
              error->sqlstate, quotes_values ? 0 : (int)strcspn(message, "\n"), message);
}

bool db_fail(Db *db, PGresult *result, Error *error) {
    PQclear(db->failure);
    db->failure = result;
    const char *state = failure_field(db, PG_DIAG_SQLSTATE);
    if (db->is_broken || PQstatus(db->connection) == CONNECTION_BAD)
        state = "08006";
    const StateMeaning *meaning = STATE_MEANINGS;
    while (!text_starts_with(text_of(state), text_of(meaning->prefix)))
        meaning++;
    error_set(error, meaning->code, "%s", meaning->detail);
    snprintf(error->sqlstate, sizeof error->sqlstate, "%s", state);
    if (meaning->code == ERROR_DISK_FULL)
        error_hint(error,
                   "Delete jobs or uploads that are no longer needed, or give the database more room.");
    log_failure(db, error);
    return false;
}

bool db_state_is(const Error *error, const char *prefix) {
    return text_starts_with(text_of(error->sqlstate), text_of(prefix));
}

bool db_error_may_pass(const Error *error) {
    return error->code == ERROR_DATABASE_UNAVAILABLE || error->code == ERROR_DISK_FULL ||
           error->code == ERROR_BUSY;
}

/* ---- Building SQL ---- */

static void add_quoted(Buffer *sql, Text text, char quote, bool doubles_backslashes) {
    buffer_add_byte(sql, quote);
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if (byte == quote || (byte == '\\' && doubles_backslashes))
            buffer_add_byte(sql, byte);
        /* A NUL would cut the statement short. This byte is never UTF-8, so the server refuses it. */
        buffer_add_byte(sql, byte ? byte : '\xFF');
    }
    buffer_add_byte(sql, quote);
}

void sql_add_identifier(Buffer *sql, Text name) {
    add_quoted(sql, name, '"', false);
}

void sql_add_literal(Buffer *sql, Text value) {
    /* The E form means the same whatever standard_conforming_strings has become. */
    bool has_backslash = value.length && memchr(value.bytes, '\\', value.length);
    if (has_backslash)
        buffer_add_string(sql, " E");
    add_quoted(sql, value, '\'', has_backslash);
}

static bool is_dash_position(size_t at) {
    return at == 8 || at == 13 || at == 18 || at == 23;
}

bool is_uuid(Text text) {
    if (text.length != UUID_SIZE - 1)
        return false;
    for (size_t at = 0; at < text.length; at++) {
        if (is_dash_position(at) ? text.bytes[at] != '-' : !isxdigit((unsigned char)text.bytes[at]))
            return false;
    }
    return true;
}

void uuid_generate(char id[UUID_SIZE]) {
    unsigned char random[UUID_SIZE];
    randombytes_buf(random, sizeof random);
    random[14] = 4;                     /* the version */
    random[19] = 8 | (random[19] & 3u); /* the variant */
    for (size_t at = 0; at < UUID_SIZE - 1; at++)
        id[at] = is_dash_position(at) ? '-' : "0123456789abcdef"[random[at] & 15];
    id[UUID_SIZE - 1] = '\0';
}
