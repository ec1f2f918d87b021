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

/* As `describe_table` in Sources. */
MUST_USE bool trino_describe(Trino *trino, const char *table, Arena *arena, Table *out, Error *error);
