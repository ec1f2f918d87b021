/* A breadth-first search finds the nodes and their shortest distances. Nothing is cleared between searches: a
 * node's entry in `places` counts only if the list of found nodes agrees with it.
 *
 * Measures over routes take a second pass over the found nodes, in topological order. The routes to a node
 * are those to each node before it, extended by one edge, so counts and sums of products add up without any
 * route being listed. */
#include "graph/reach.h"

#include <assert.h>

static bool has_measures(const ReachSearch *reach) {
    return reach->measures.longest || reach->measures.routes || reach->measures.weights;
}

bool reach_start(ReachSearch *reach, Task *task, Arena *arena, const Graph *graph, RouteMeasures measures,
                 Error *error) {
    size_t count = graph->node_count;
    *reach = (ReachSearch){.task = task, .graph = graph, .measures = measures};
    size_t measured = has_measures(reach) ? count : 0;
    reach->places = NEW(arena, uint32_t, count, error);
    reach->nodes = NEW(arena, uint32_t, count, error);
    reach->distances = NEW(arena, uint32_t, count, error);
    reach->waiting = NEW(arena, uint32_t, measured, error);
    reach->ready = NEW(arena, uint32_t, measured, error);
    reach->longest = NEW(arena, uint32_t, measured, error);
    reach->routes = NEW(arena, int64_t, measures.routes ? count : 0, error);
    reach->weights = NEW(arena, Decimal, measures.weights ? count : 0, error);
    return reach->places && reach->nodes && reach->distances && reach->waiting && reach->ready &&
           reach->longest && reach->routes && reach->weights;
}

static bool find_nodes(ReachSearch *reach, uint32_t origin, Error *error) {
    const Graph *graph = reach->graph;
    uint32_t *places = reach->places;
    uint32_t *nodes = reach->nodes;
    uint32_t count = 1;
    places[origin] = 0;
    nodes[0] = origin;
    for (uint32_t place = 0; place < count; place++) {
        uint32_t node = nodes[place];
        if (!graph_tick(reach->task, &reach->work, graph, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            if (places[target] < count && nodes[places[target]] == target)
                continue;
            places[target] = count;
            nodes[count] = target;
            reach->distances[count++] = reach->distances[place] + 1;
        }
    }
    reach->count = count;
    return true;
}

/* Extends all routes that end at the place `from` by `edge`, to the place `to`. */
static bool extend_routes(ReachSearch *reach, uint32_t from, uint32_t edge, uint32_t to) {
    if (reach->measures.routes &&
        __builtin_add_overflow(reach->routes[to], reach->routes[from], &reach->routes[to])) {
        reach->routes_overflowed = true;
        return false;
    }
    if (!reach->measures.weights)
        return true;
    Decimal weight = reach->measures.weights[reach->graph->labels[edge]];
    Decimal *sum = &reach->weights[to];
    if (!decimal_multiply_rounded(reach->weights[from], weight, DECIMAL_MAX_DIGITS, &weight))
        return false;
    if (sum->units) {
        if (!decimal_add(*sum, weight, &weight))
            return false;
        weight = decimal_normalize(weight);
    }
    *sum = weight;
    return true;
}

/* A node's measures are final once every edge into it from the found nodes has been followed. */
static bool measure_routes(ReachSearch *reach, Error *error) {
    const Graph *graph = reach->graph;
    for (uint32_t place = 0; place < reach->count; place++) {
        uint32_t node = reach->nodes[place];
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            reach->waiting[reach->places[graph->targets[edge]]]++;
        if (reach->measures.routes)
            reach->routes[place] = place == 0;
        if (reach->measures.weights)
            reach->weights[place] = decimal_from_integer(place == 0);
    }
    assert(reach->waiting[0] == 0); /* there is no loop */
    for (uint32_t next = 0, count = 1; next < count; next++) {
        uint32_t from = reach->ready[next];
        uint32_t node = reach->nodes[from];
        if (!graph_tick(reach->task, &reach->work, graph, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t to = reach->places[graph->targets[edge]];
            if (!extend_routes(reach, from, edge, to)) {
                reach->failed_edge = edge;
                return FAIL(error, ERROR_OVERFLOW, "a measure over routes is out of range");
            }
            if (--reach->waiting[to] == 0) {
                reach->longest[to] = reach->longest[from] + 1;
                reach->ready[count++] = to;
            }
        }
    }
    return true;
}

bool reach_from(ReachSearch *reach, uint32_t origin, Error *error) {
    return find_nodes(reach, origin, error) && (!has_measures(reach) || measure_routes(reach, error));
}
