/* The engine's tables in PostgreSQL's binary formats, both ways. */
#pragma once

#include "store/pg/db.h"
#include "table/rows.h"

#include <endian.h>

#define COPY_HEADER TEXT("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0")
#define COPY_TRAILER TEXT("\377\377")

/* The types that COPY can fill. A table's columns have the first seven; the rest are for the store's own. */
typedef enum {
    SQL_TEXT,
    SQL_BIGINT,
    SQL_NUMERIC,
    SQL_FLOAT8,
    SQL_BOOLEAN,
    SQL_DATE,
    SQL_TIMESTAMP,
    SQL_INTEGER,       /* from a column's `integers` */
    SQL_INTEGER_ARRAY, /* these two from its `texts`, each of which is an array in binary format */
    SQL_TEXT_ARRAY,
} SqlType;

SqlType sql_type_of(Type type);
const char *sql_type_spelling(SqlType type);

/* "text", "bigint", "numeric"…: what a binary COPY of the type must go into. */
const char *sql_type_name(Type type);

/* A name for each column that PostgreSQL takes as it is, once quoted: the user's own where that is allowed,
 * else one that is cut to 63 bytes, or has a suffix. No two are the same. */
const char **sql_column_names(Arena *arena, const Table *shape, Error *error);

/* Adds each row of `batch` to `out` as a tuple of a binary COPY. */
MUST_USE bool copy_encode(Buffer *out, const Table *batch, Error *error);

enum { COPY_MAX_CONNECTIONS = DB_MAX_AWAITED };

/* A running `COPY … FROM STDIN (FORMAT binary)`. After a failure, roll the transactions back. */
typedef struct {
    Task *task;
    Db *dbs[COPY_MAX_CONNECTIONS];
    size_t db_count;
    Buffer pending; /* whole rows */
    Buffer piece;
    uint32_t sendings;
    uint64_t rows;
    uint64_t largest_batch_bytes;

    /* Set these after copy_start. */
    const SqlType *types; /* by column; without it the columns' own types decide */
    bool is_in_pieces;    /* the statement fills a table of PIECE_COLUMNS */
} Copy;

MUST_USE bool copy_start(Copy *copy, Db *db, Task *task, Arena *arena, const char *sql, Error *error);

/* Starts a COPY on one more connection. Rows then go to whichever has room for them. */
MUST_USE bool copy_share(Copy *copy, Db *db, const char *sql, Error *error);

/* Counts towards the task's progress and its storage limit. */
MUST_USE bool copy_add(Copy *copy, const Table *batch, Error *error);
MUST_USE bool copy_finish(Copy *copy, Error *error);

/* A piece is some rows of a COPY, compressed so that they can be kept and copied in later. */
#define PIECE_COLUMNS "number integer, bytes bytea"

/* Adds a tuple with those columns. `rows` are one or more whole tuples. */
void piece_add_tuple(Buffer *out, uint32_t number, Buffer *rows);

/* Adds the tuples that the piece was made from. */
MUST_USE bool piece_restore(Buffer *out, Text piece, Error *error);

/* A value in the binary format of sql_type_name(type). Text is borrowed. False for one that the engine cannot
 * hold: NaN as a decimal, more than 38 digits, a year past 9999. */
bool copy_decode(Text bytes, Type type, Value *out);

/* A signed big-endian integer of up to 8 bytes. */
int64_t copy_decode_integer(Text bytes);

/* Takes the next one off the elements of a binary array of integers, dates or timestamps. */
Value copy_take_element(Text *rest, Type type);

static inline char *copy_put_32(char *out, uint32_t value) {
    value = htobe32(value);
    return mempcpy(out, &value, sizeof value);
}
