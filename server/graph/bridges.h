/* Takes some nodes out of a graph. A bridge joins two of the other nodes wherever an edge did, or a route
 * with only skipped nodes between its ends. */
#pragma once

#include "graph/graph.h"
#include "table/values/decimal.h"

typedef struct {
    uint32_t child;
    uint32_t label; /* the lowest among the last edges of its routes */
    Decimal weight; /* the sum over its routes of the product along each */
} Bridge;

typedef struct {
    const Graph *graph;     /* its closed edges count too. Most edges should lead to higher numbers */
    const Decimal *weights; /* by edge, or NULL. With them, no loop may be all of skipped nodes */
    const bool *is_skipped; /* by node */

    /* The bridges from node n are those from starts[n] up to starts[n + 1]. */
    uint32_t *starts;
    Bridge *items;
    Decimal *returns;     /* by node, with weights: what a bridge from it to itself would weigh */
    uint32_t failed_node; /* after an `overflow`, which is left to the caller to word: the node above it */
} Bridges;

MUST_USE bool bridges_draw(Task *task, Arena *arena, Bridges *bridges, Error *error);
