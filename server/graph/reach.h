/* What one node reaches, for one node after another. Each search costs only what it finds, and what it
 * says of routes comes from counting them, never from listing them. */
#pragma once

#include "graph/graph.h"
#include "table/values/decimal.h"

/* Which measures over all routes are wanted. Each needs a graph with no loop. */
typedef struct {
    bool longest;
    bool routes;
    const Decimal *weights; /* by the graph's edge labels; NULL for none */
} RouteMeasures;

typedef struct {
    Task *task;
    const Graph *graph; /* with no closed edges */
    RouteMeasures measures;
    uint32_t *places; /* by node; meaningful only where `nodes` agrees */
    uint32_t *waiting;
    uint32_t *ready;
    size_t work;

    /* What was found, by place: the origin, then the rest by distance. */
    uint32_t count;
    uint32_t *nodes;
    uint32_t *distances;
    uint32_t *longest;
    int64_t *routes;
    Decimal *weights; /* the sum over routes of the product along each, to all the digits that fit */

    /* After an `overflow`, which is left to the caller to word: the edge that it happened on. */
    uint32_t failed_edge;
    bool routes_overflowed;
} ReachSearch;

MUST_USE bool reach_start(ReachSearch *reach, Task *task, Arena *arena, const Graph *graph,
                          RouteMeasures measures, Error *error);
MUST_USE bool reach_from(ReachSearch *reach, uint32_t origin, Error *error);
