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
} Roles;

/* A table whose roles are sought. */
typedef struct {
    Task *task;
    const Table *table;
    const Dictionary *root_values; /* parents that are known to mean "none" */
} Specimen;
