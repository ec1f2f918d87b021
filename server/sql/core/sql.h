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
    Trino *trino;               /* NULL for a live view, for which nothing is run */
    const char *prefix;         /* of the names of the tables that this attempt makes */
    bool shows_sql;             /* in a dry run */
    uint64_t most_rows;         /* of an output; 0 for no limit */
    const char *case_collation; /* in PostgreSQL: see Catalog */
    Error failure;
    Error verdict; /* what the current step found, which fails the job once the step is reported */

    const char *op;     /* of the current step */
    json_t *statements; /* those that it has run, if they are shown; else NULL */
    SqlDefinition *definitions;
    size_t definition_count;
    size_t definition_capacity;
    size_t table_count;
    size_t variable_count;
    const struct SqlRelation **ports[MAX_STEPS]; /* by step and port */
    struct SqlHierarchy *hierarchies[MAX_STEPS]; /* by `expand` step */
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
const char *sql_format_list(Sql *sql, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* `pattern`, with `text` in the place of each @. */
const char *sql_fill(Sql *sql, const char *pattern, const char *text);

/* A pattern with operands in the place of @1 to @9. One that is long and used more than once is worked out
 * once, so the text does not double at each level of an expression. A pattern never holds a user's text. */
#define SQL_APPLY(sql, pattern, ...) sql_apply(sql, pattern, (const char *const[]){__VA_ARGS__, NULL})
const char *sql_apply(Sql *sql, const char *pattern, const char *const *operands);

static inline const char *sql_either(const Sql *sql, const char *in_trino, const char *in_postgres) {
    return sql->dialect == DIALECT_TRINO ? in_trino : in_postgres;
}

/* How a statement fails over a row. `detail` is SQL that gives text; `hint` may be NULL. */
typedef struct {
    ErrorCode code;
    const char *detail;
    const char *hint;
} SqlFault;

/* `value`, unless `condition` is true, in which case the statement fails. */
const char *sql_unless(Sql *sql, const char *condition, SqlFault fault, const char *value);

/* A condition that is tested where it stands, and never moved to rows that an earlier step drops. */
const char *sql_pinned(Sql *sql, const char *condition);

const char *sql_array(Sql *sql, const char *const *items, size_t count);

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

/* The rows of a small query, in `sql->arena`. */
MUST_USE bool sql_ask(Sql *sql, Table *out, Error *error, const char *format, ...) PRINTF_LIKE(4, 5);

/* A cell of such an answer, by its column's name. Null is 0, or empty. */
Value answer_value(const Table *answer, size_t row, const char *name);

static inline int64_t answer_number(const Table *answer, size_t row, const char *name) {
    return answer_value(answer, row, name).integer;
}

static inline Text answer_text(const Table *answer, size_t row, const char *name) {
    return answer_value(answer, row, name).text;
}

typedef struct {
    const char *name;
    uint64_t rows;
} SqlTable;

/* What follows the attempt's prefix in a table's name. */
#define SCRATCH_MARK "s"
#define OUTPUT_MARK "o"

/* Keeps a query's rows in a scratch table, which lasts until the attempt ends. */
MUST_USE bool sql_create(Sql *sql, SqlTable *out, Error *error, const char *format, ...) PRINTF_LIKE(4, 5);

/* The same for the table that `table` names. `start` is "CREATE TABLE @ AS" or "INSERT INTO @". */
MUST_USE bool sql_write(Sql *sql, const char *start, const char *query, SqlTable *table, Error *error);

/* A table of the connection's own schema, as SQL. */
const char *sql_own_table(Sql *sql, const char *name);
