/* Plans the tables of a hierarchy, as StoredTree describes them. */
#pragma once

#include "store/results/write/node_columns.h"

/* Fills in what `tree` says of any hierarchy, with the columns of its `nodes`. Gives the nodes, or a dated
 * hierarchy's versions, by position. */
MUST_USE const uint32_t *tree_describe(const TreeRequest *request, StoredTree *tree, Error *error);

/* Plans `tree->nodes`, whose name is set, for a hierarchy that is not dated. */
MUST_USE bool tree_plan_nodes(const TreeRequest *request, const uint32_t *nodes, StoredTree *tree,
                              TablePlan *plan, Error *error);

/* Plans `tree->links`, for any that is no forest. */
MUST_USE bool tree_plan_links(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error);
