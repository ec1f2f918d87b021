/* The routes from a node that repeat no node: listed depth-first, or counted. */
#pragma once

#include "graph/graph.h"

typedef struct {
    const Graph *graph;
    uint32_t max_depth;
    uint32_t length;      /* of the route so far, in nodes; 0 once all are listed */
    uint32_t *nodes;      /* by depth */
    uint32_t *next_edges; /* by depth */
    bool *is_on_route;    /* by node */
    uint32_t edge;        /* the one that was last tried */
} RouteWalk;

typedef enum {
    ROUTE_IDLE,    /* it stepped back, or passed over a closed edge */
    ROUTE_GREW,    /* along `edge` */
    ROUTE_REFUSED, /* `edge` leads to a node that is on the route */
    ROUTE_STOPPED, /* only the depth limit kept it from growing */
} RouteMove;

MUST_USE bool route_start(RouteWalk *route, Arena *arena, const Graph *graph, uint32_t max_depth,
                          Error *error);

/* Adds a node. With a length of 0, this begins the routes from it. */
static inline void route_push(RouteWalk *route, uint32_t node) {
    route->nodes[route->length] = node;
    route->next_edges[route->length++] = route->graph->starts[node];
    route->is_on_route[node] = true;
}

/* One small move. The edges out of a node may be opened or closed just after the route has grown to it. */
static inline RouteMove route_move(RouteWalk *route) {
    const Graph *graph = route->graph;
    uint32_t depth = route->length - 1;
    uint32_t node = route->nodes[depth];
    uint32_t end = graph->starts[node + 1];
    if (route->next_edges[depth] == end) {
        route->is_on_route[node] = false;
        route->length--;
        return ROUTE_IDLE;
    }
    route->edge = route->next_edges[depth]++;
    if (!edge_is_open(graph, route->edge))
        return ROUTE_IDLE;
    bool repeats = route->is_on_route[graph->targets[route->edge]];
    if (depth == route->max_depth) {
        if (repeats)
            return ROUTE_IDLE;
        route->next_edges[depth] = end;
        return ROUTE_STOPPED;
    }
    if (repeats)
        return ROUTE_REFUSED;
    route_push(route, graph->targets[route->edge]);
    return ROUTE_GREW;
}

typedef struct {
    const uint32_t *origins;
    uint32_t origin_count;
    uint32_t max_depth;
    uint64_t limit; /* counting stops once `grown + refused` passes it; 0 means none */
    const uint32_t *node_sizes;

    uint64_t grown; /* routes of one edge or more */
    uint64_t refused;
    double least_size; /* of the grown routes together, where a route's is the sum of its nodes' */
    bool was_stopped;
} RouteCounts;

/* Linear where all open edges lead to higher numbers and the depth limit cuts nothing short. Otherwise it
 * walks the routes, unless those along such edges are too many already. */
MUST_USE bool routes_count(Task *task, Arena *arena, const Graph *graph, RouteCounts *counts, Error *error);
