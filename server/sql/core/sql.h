/* Writing SQL, and running it on the engine.
 *
 * A compiler builds its text from many small pieces, so these functions do not fail one by one. The first
 * failure is remembered, whatever is made after it is harmless, and nothing is run once there has been one.
 *
 * Each query that is defined gets a name, such as join_4, by which later ones read it. A statement then
 * starts with a WITH clause of just the definitions that it needs. */
#pragma once

#include "base/limits.h"
#include "trino/statements.h"

typedef enum { DIALECT_TRINO, DIALECT_POSTGRES } Dialect;

typedef struct {
    const char *name;
    const char *query;
} SqlDefinition;

/* One attempt's compiler. */
typedef struct Sql {
    Dialect dialect;
    Task *task;
    Arena *arena;
    Trino *trino;       /* NULL for a live view, for which nothing is run */
    const char *prefix; /* of the names of the tables that this attempt makes */
    bool shows_sql;     /* in a dry run */
    Error failure;
    Error verdict; /* what the current step found, which fails the job once the step is reported */

    const char *op;     /* of the current step */
    json_t *statements; /* those that it has run, if they are shown; else NULL */
    SqlDefinition *definitions;
    size_t definition_count;
    size_t definition_capacity;
    const char **scratch; /* the tables that were made; NULL for one that has been dropped */
    size_t scratch_count;
    size_t scratch_capacity;
    const struct SqlRelation **ports[MAX_STEPS]; /* by step and port */
} Sql;

/* False if anything has failed so far. */
MUST_USE bool sql_check(const Sql *sql, Error *error);

/* Remembers an `unsupported_on_engine`, whose detail is the words and then "cannot run on the engine" or the
 * like. Gives "NULL". */
const char *sql_refuse(Sql *sql, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);

/* The same error, for a check that has no Sql. */
void sql_set_refusal(Dialect dialect, const char *what, Error *error);

/* ---- Text ---- */

/* Zeroed memory, or NULL after a failure. */
#define SQL_NEW(sql, Type, count) ((Type *)sql_allocate(sql, count, sizeof(Type)))
void *sql_allocate(Sql *sql, size_t count, size_t size);

const char *sql_format(Sql *sql, const char *format, ...) PRINTF_LIKE(2, 3);

/* `pattern`, with `text` in the place of each @. */
const char *sql_fill(Sql *sql, const char *pattern, const char *text);

/* The text of a buffer that was made on `sql->arena`. */
const char *sql_finish(Sql *sql, Buffer *buffer);

/* Adds an item to a list, after `separator` unless it is the first. */
void sql_list(Buffer *list, const char *separator, const char *format, ...) PRINTF_LIKE(3, 4);

/* The only ways for a user's text to enter a statement. */
const char *sql_string(Sql *sql, Text text);
const char *sql_identifier(Sql *sql, const char *name);

/* ---- Queries ---- */

/* Gives the query's name. */
const char *sql_define(Sql *sql, const char *format, ...) PRINTF_LIKE(2, 3);

/* The query, after the definitions that it needs. */
const char *sql_whole(Sql *sql, const char *query);

/* ---- On the engine ---- */

MUST_USE bool sql_run(Sql *sql, const char *statement, Error *error);

/* The rows of a small query, in `sql->arena`. */
MUST_USE bool sql_ask(Sql *sql, const char *query, Table *out, Error *error);

typedef struct {
    const char *name;
    uint64_t rows;
} SqlTable;

/* Keeps a query's rows in a scratch table, which lasts until the attempt ends or it is dropped. */
MUST_USE bool sql_create(Sql *sql, const char *query, SqlTable *out, Error *error);
MUST_USE bool sql_insert(Sql *sql, const char *query, SqlTable *table, Error *error);
MUST_USE bool sql_drop(Sql *sql, const char *table, Error *error);
