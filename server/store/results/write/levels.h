/* Plans the table of a forest's levels, as StoredTree describes it. */
#pragma once

#include "store/results/write/node_columns.h"

/* For an undated hierarchy whose closure is a view. */
bool levels_are_worthwhile(const TreeRequest *request, const StoredTree *tree);

/* Plans `tree->levels`, and suits the plan of the nodes to the view that joins them. */
MUST_USE bool levels_plan(const TreeRequest *request, StoredTree *tree, TablePlan *nodes, TablePlan *plan,
                          Error *error);
