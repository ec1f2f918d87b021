/* Plans the two tables of a dated hierarchy, as StoredTree describes them. */
#pragma once

#include "store/results/write/node_columns.h"

/* The deepest dated forest whose closure is compact: a version's pairs are the bits of one word. */
enum { MAX_COMPACT_DATED_DEPTH = 63 };

/* Plans `tree->nodes`, whose name is set. */
MUST_USE bool versions_plan_rows(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error);

/* Plans `tree->versions`, from those by position. Unless `pair_count` is NULL the table holds a forest's
 * closure too, whose rows are counted. */
MUST_USE bool versions_plan(const TreeRequest *request, const uint32_t *versions, StoredTree *tree,
                            TablePlan *plan, uint64_t *pair_count, Error *error);
