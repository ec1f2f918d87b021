/* Users' tables on a Trino. */
#pragma once

#include "table/source.h"
#include "trino/client.h"

typedef struct {
    const char *catalog;
    const char *schema;
    const char *table;
    const char *sql;   /* all three, quoted */
    const char *label; /* all three, for messages */
} TrinoName;

/* From "table", "schema.table" or "catalog.schema.table", where a part may be in double quotes. */
MUST_USE bool trino_name(const TrinoAddress *address, const char *written, Arena *arena, TrinoName *out,
                         Error *error);

/* One of the tables that Iceberg keeps beside each, such as "snapshots", as SQL. */
const char *trino_side_table(const TrinoName *name, const char *side, Arena *arena, Error *error);

/* As `describe_table` in Sources. */
MUST_USE bool trino_describe(Trino *trino, const char *table, Arena *arena, Table *out, Error *error);

/* As `read_table`. The rows come sorted by their columns from left to right. */
MUST_USE bool trino_read(Trino *trino, const TableQuery *query, Arena *arena, Table *out, Error *error);

/* As source_list_tables, for the connection's catalog. */
json_t *trino_list_tables(const TrinoAddress *address, Task *task, const char *cursor, size_t limit,
                          Error *error);

/* A job's output, in a table of its own. */
typedef struct {
    const char *connection;
    const char *query; /* for all its rows */
    const char *order; /* what follows ORDER BY, for pages that agree with one another */
    bool is_sorted;    /* a `sort` step asked for that order */
    uint64_t rows;
    const char *const *sql_names; /* these two are only for the job's reply */
    const char *relation;
} TrinoOutput;
