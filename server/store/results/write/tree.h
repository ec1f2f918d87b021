/* The tables of a hierarchy, as StoredTree describes them. */
#pragma once

#include "store/results/write/table.h"

/* Plans `tree->nodes`, whose name is set, and fills in the rest of `tree`. */
MUST_USE bool tree_plan_nodes(Task *task, Arena *arena, const Hierarchy *hierarchy, StoredTree *tree,
                              TablePlan *plan, Error *error);

/* The same for `tree->links`. */
MUST_USE bool tree_plan_links(Task *task, Arena *arena, const Hierarchy *hierarchy, StoredTree *tree,
                              TablePlan *plan, Error *error);

/* Whether a closure of this shape can be generated from the hierarchy's nodes alone. */
bool tree_gives_closure(const Hierarchy *hierarchy, const Table *closure);

/* A generated closure's columns past the two ids are each the distance, but for this one, which is 1. */
bool closure_column_is_routes(const Column *column);

/* Adds the query that gives the closure. */
void tree_add_closure_query(Buffer *sql, const StoredTree *tree, const Table *closure);
