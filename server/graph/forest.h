/* Numbers a forest depth-first, so that every subtree is a run of numbers. Since parents come before
 * children, no walk is needed: a pass upward adds up the sizes of the subtrees, and a pass downward puts each
 * child after its parent and its earlier siblings' subtrees. */
#pragma once

#include "graph/graph.h"

/* A forest drawn on some of a graph's edges. Every parent has a lower number than its children. */
typedef struct {
    const uint32_t *parents; /* by node; NO_NODE for a top */
    const uint32_t *tops;    /* in order */
    uint32_t top_count;

    /* Set by forest_number, by node. */
    uint32_t *sizes;     /* of its subtree, itself included */
    uint32_t *positions; /* from 0, with siblings in the order of the graph's edges */
} Forest;

MUST_USE bool forest_number(Task *task, Arena *arena, const Graph *graph, Forest *forest, Error *error);

/* The node at each position. */
MUST_USE uint32_t *forest_order(Arena *arena, const Forest *forest, uint32_t node_count, Error *error);
