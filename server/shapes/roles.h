/* Which columns of a table draw a hierarchy. */
#pragma once

#include "table/dictionary.h"
#include "table/table.h"

/* A column that is not known is NO_COLUMN. */
typedef struct {
    size_t id; /* or the child, in a list of edges */
    size_t parent;
    size_t label;
    bool is_edge_list;
    size_t parent_label; /* in a list of edges, what names the parent's end */
} Roles;

/* A table whose roles are sought. */
typedef struct {
    Task *task;
    const Table *table;
    const json_t *root_values; /* a list of the parents that are known to mean "none"; may be NULL */
    const char *indented; /* if not NULL, the last column holds the depths that this one was indented to */
    bool is_file;         /* so a reading may ask for options that only files have */
} Specimen;
