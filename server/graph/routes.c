#include "graph/routes.h"

/* Sums stop here, which is past any limit and leaves room to add to them. */
#define COUNTLESS (UINT64_C(1) << 62)

bool route_start(RouteWalk *route, Arena *arena, const Graph *graph, uint32_t max_depth, Error *error) {
    *route = (RouteWalk){.graph = graph,
                         .max_depth = max_depth,
                         .nodes = NEW(arena, uint32_t, graph->node_count, error),
                         .next_edges = NEW(arena, uint32_t, graph->node_count, error),
                         .is_on_route = NEW(arena, bool, graph->node_count, error)};
    return route->nodes && route->next_edges && route->is_on_route;
}

static uint64_t add_counts(uint64_t a, uint64_t b) {
    return a + b < COUNTLESS ? a + b : COUNTLESS;
}

static bool is_past_limit(const RouteCounts *counts) {
    return counts->limit && counts->grown + counts->refused > counts->limit;
}

/* Counts routes in one pass: those that arrive at a node go on along each of its edges. That cannot follow an
 * edge to a lower number, nor tell which routes have met the depth limit, so it skips such edges and clears
 * `is_all`. The count is then a lower bound. */
static bool count_forward(Task *task, Arena *arena, const Graph *graph, RouteCounts *counts, bool *is_all,
                          Error *error) {
    uint64_t *arriving = NEW(arena, uint64_t, graph->node_count, error);
    uint32_t *longest = NEW(arena, uint32_t, graph->node_count, error);
    double *sizes = NEW(arena, double, graph->node_count, error); /* of the arriving routes */
    if (!arriving || !longest || !sizes)
        return false;
    for (uint32_t i = 0; i < counts->origin_count; i++) {
        arriving[counts->origins[i]] = 1;
        sizes[counts->origins[i]] = counts->node_sizes[counts->origins[i]];
    }
    *is_all = true;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!task_tick(task, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; arriving[node] && edge < graph->starts[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            if (!edge_is_open(graph, edge))
                continue;
            if (target < node || longest[node] == counts->max_depth) {
                *is_all = false;
                continue;
            }
            arriving[target] = add_counts(arriving[target], arriving[node]);
            counts->grown = add_counts(counts->grown, arriving[node]);
            double size = sizes[node] + (double)arriving[node] * counts->node_sizes[target];
            sizes[target] += size;
            counts->least_size += size;
            if (longest[target] <= longest[node])
                longest[target] = longest[node] + 1;
        }
    }
    return true;
}

static bool count_by_walking(Task *task, Arena *arena, const Graph *graph, RouteCounts *counts,
                             Error *error) {
    RouteWalk route;
    if (!route_start(&route, arena, graph, counts->max_depth, error))
        return false;
    counts->grown = 0;
    size_t turn = 0;
    for (uint32_t i = 0; i < counts->origin_count && !is_past_limit(counts); i++) {
        route_push(&route, counts->origins[i]);
        while (route.length && !is_past_limit(counts)) {
            if (!task_tick(task, turn++, error))
                return false;
            RouteMove move = route_move(&route);
            counts->grown += move == ROUTE_GREW;
            counts->refused += move == ROUTE_REFUSED;
            counts->was_stopped |= move == ROUTE_STOPPED;
        }
    }
    return true;
}

bool routes_count(Task *task, Arena *arena, const Graph *graph, RouteCounts *counts, Error *error) {
    Arena scratch = arena_make(arena->budget);
    bool is_all;
    bool ok = count_forward(task, &scratch, graph, counts, &is_all, error) &&
              (is_all || is_past_limit(counts) || count_by_walking(task, &scratch, graph, counts, error));
    arena_free(&scratch);
    return ok;
}
