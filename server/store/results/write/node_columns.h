/* Which of the columns of a hierarchy's `nodes` are stored, and how. */
#pragma once

#include "store/results/write/table.h"

typedef struct {
    Task *task;
    Arena *arena;
    const Hierarchy *hierarchy;
    /* Whether the job has the `nodes` port as an output. Browsing shows what is stored to any reader, so
     * without that the input's columns are left out, and so is a label that the spec did not name. */
    bool keeps_input;
    const uint32_t *parts; /* by row of `nodes`: the number of its hierarchy. NULL without `by` */
} TreeRequest;

/* Gives `out` the columns that may be stored. Where the label may not, the id stands in for it. */
MUST_USE bool node_columns_choose(const TreeRequest *request, StoredTable *out, Error *error);

/* table_plan_lay_out for `tree->nodes`, less the columns that follow from others. */
MUST_USE bool node_columns_lay_out(const TreeRequest *request, StoredTree *tree, TablePlan *plan,
                                   Error *error);

MUST_USE bool node_columns_of_role(Arena *arena, const Hierarchy *hierarchy, ColumnRole role, Table *out,
                                   Error *error);

/* With `by`: sets the request's `parts`, and gives `parts` the values of each hierarchy. */
MUST_USE bool node_columns_find_parts(TreeRequest *request, Table *parts, Error *error);
