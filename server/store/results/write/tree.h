/* Plans the tables of a hierarchy, as StoredTree describes them. */
#pragma once

#include "store/results/write/table.h"

typedef struct {
    Task *task;
    Arena *arena;
    const Hierarchy *hierarchy;
    /* Whether the job has the `nodes` port as an output. Browsing shows what is stored to any reader, so
     * without that the input's columns are left out, and so is a label that the spec did not name. */
    bool keeps_input;
} TreeRequest;

/* Plans `tree->nodes`, whose name is set, and fills in the rest of `tree`. */
MUST_USE bool tree_plan_nodes(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error);

/* The same for `tree->links`. */
MUST_USE bool tree_plan_links(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error);
