/* Plans the table of a graph's spans, as StoredTree describes it. */
#pragma once

#include "store/results/write/node_columns.h"

typedef struct SpanRows SpanRows;

/* For a hierarchy that is neither a forest nor dated, with its nodes by position. Leaves `*out` NULL if its
 * closure, of `pair_count` rows, is better kept as those. */
MUST_USE bool spans_weigh(const TreeRequest *request, const uint32_t *nodes, uint64_t pair_count,
                          const SpanRows **out, Error *error);

/* Plans `tree->spans`, whose name is set. */
MUST_USE bool spans_plan(const TreeRequest *request, const SpanRows *source, StoredTree *tree,
                         TablePlan *plan, Error *error);
