/* Columns of one length, and where each row came from. */
#pragma once

#include "table/column.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    const char *column;
    const char *referenced_column;
} KeyPair;

typedef struct {
    const char *referenced_table; /* as in Catalog.qualified_name */
    const KeyPair *pairs;
    size_t pair_count;
} ForeignKey;

/* How SQL on a table's own connection reads one of its columns. */
typedef struct {
    const char *sql; /* gives the values that the daemon would read */
    int precision;   /* of a decimal in Trino */
    int scale;
} ColumnInSql;

/* What a database says of a table: the facts that join keys are guessed from, and how SQL reads it. */
typedef struct {
    const char *qualified_name; /* "connection:schema.table" */
    const char *const *primary_key;
    size_t primary_key_count;
    const ForeignKey *foreign_keys;
    size_t foreign_key_count;
    const char *from;
    const ColumnInSql *columns; /* as the table was described */
    bool is_snapshot;           /* `from` gives the same rows each time */
    bool is_counted;            /* then it may know how many they are: */
    uint64_t row_count;
    const char *case_collation; /* in PostgreSQL: one that knows the letter case of every script, or NULL */
} Catalog;

/* A column that a step left out on purpose, and what to tell whoever asks for it. */
typedef struct Omission {
    const char *name;
    const char *hint;
    const struct Omission *next;
} Omission;

typedef struct {
    Column *columns;
    size_t column_count;
    size_t row_count;
    Column origins;         /* integers that are RowOrigins; all zero bytes when rows have no source */
    const char *name;       /* of the table, sheet or file (no extension) that was read; may be NULL */
    const Catalog *catalog; /* may be NULL */
    const Omission *omissions;
} Table;

static inline RowOrigin table_origin(const Table *table, size_t row) {
    const Column *origins = &table->origins;
    return !origins->integers || column_is_null(origins, row) ? 0
                                                              : origins->integers[column_slot(origins, row)];
}

/* The column with just this name, else the only one that matches without case and outer spaces. */
size_t table_find(const Table *table, const char *name);

/* Gathers an `unknown_column` for `name`, with the nearest name, into `misses`. `pointer` may be NULL. */
void table_report_miss(const Table *table, const char *name, const char *pointer, Error *misses);

/* Adds the file, sheet and number of `row` to `error`. `column` may be NULL. */
void table_locate(Task *task, const Table *table, size_t row, const char *column, Error *error);

/* The number that a message gives `row`: that in its file, or else its place in the table. */
uint64_t table_row_number(Task *task, const Table *table, size_t row);

/* Applies one list of rows to many columns, working out each distinct selection once. Borrows `rows`. */
MUST_USE bool columns_select(Arena *arena, Column *const *columns, size_t column_count, const uint32_t *rows,
                             size_t count, Error *error);

/* The listed rows of `table`, with their origins; NO_ROW gives nulls. Borrows `rows`. */
MUST_USE bool table_select(Arena *arena, const Table *table, const uint32_t *rows, size_t count, Table *out,
                           Error *error);

/* `count` rows from `first`, copying no values. */
MUST_USE bool table_slice(Arena *arena, const Table *table, size_t first, size_t count, Table *out,
                          Error *error);

/* [{name, type}]. */
json_t *table_columns_json(const Table *table);
/* The first `most` rows as [{column: value}], charged to `arena`. */
MUST_USE json_t *table_rows_json(Arena *arena, const Table *table, size_t most, Error *error);
