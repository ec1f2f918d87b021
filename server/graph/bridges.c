/* A search from each kept node goes through skipped nodes, and stops at kept ones. So that the search of
 * reach.h can do that, each kept node is split in two: its own number, where edges end, and that plus the
 * number of nodes, where they start.
 *
 * Many kept nodes may stand above one long chain of skipped ones, and each would walk it. So first, from the
 * bottom up, edges are led past every skipped node that has only one way on, and dropped if it has none. */
#include "graph/bridges.h"

#include "graph/reach.h"

/* The edges, by their numbers in the given graph, as they are led past those nodes. */
typedef struct {
    uint32_t *sources;
    uint32_t *targets; /* NO_NODE for one that is dropped */
    uint32_t *labels;
    Decimal *weights;
    /* By skipped node: its one way on, whose child is NO_NODE if it has none, and itself if it has more. */
    Bridge *ways_on;
} Shortcuts;

/* False on overflow. */
static bool lead_edge(const Bridges *bridges, Shortcuts *shortcuts, uint32_t node, uint32_t edge) {
    uint32_t target = bridges->graph->targets[edge];
    Bridge led = {target, bridges->graph->labels[edge],
                  bridges->weights ? bridges->weights[edge] : (Decimal){0}};
    Bridge way_on = shortcuts->ways_on[target];
    if (bridges->is_skipped[target] && target > node && way_on.child != target) {
        if (!decimal_multiply_rounded(led.weight, way_on.weight, DECIMAL_MAX_DIGITS, &way_on.weight))
            return false;
        led = way_on;
    }
    shortcuts->sources[edge] = bridges->is_skipped[node] ? node : bridges->graph->node_count + node;
    shortcuts->targets[edge] = led.child;
    shortcuts->labels[edge] = led.label;
    shortcuts->weights[edge] = led.weight;
    return true;
}

static Bridge find_way_on(const Graph *graph, const Shortcuts *shortcuts, uint32_t node) {
    Bridge way = {NO_NODE, UINT32_MAX};
    for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
        if (shortcuts->targets[edge] == NO_NODE)
            continue;
        if ((way.child != NO_NODE && way.child != shortcuts->targets[edge]) ||
            !decimal_add(way.weight, shortcuts->weights[edge], &way.weight))
            return (Bridge){node};
        way.child = shortcuts->targets[edge];
        way.label = shortcuts->labels[edge] < way.label ? shortcuts->labels[edge] : way.label;
    }
    return way;
}

static bool take_shortcuts(Task *task, Arena *scratch, Bridges *bridges, Shortcuts *out, Error *error) {
    const Graph *graph = bridges->graph;
    *out = (Shortcuts){
        NEW(scratch, uint32_t, graph->edge_count, error), NEW(scratch, uint32_t, graph->edge_count, error),
        NEW(scratch, uint32_t, graph->edge_count, error), NEW(scratch, Decimal, graph->edge_count, error),
        NEW(scratch, Bridge, graph->node_count, error)};
    if (!out->sources || !out->targets || !out->labels || !out->weights || !out->ways_on)
        return false;
    size_t work = 0;
    for (uint32_t node = graph->node_count; node-- > 0;) {
        if (!graph_tick(task, &work, graph, node, error))
            return false;
        bridges->failed_node = node;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            if (!lead_edge(bridges, out, node, edge))
                return FAIL(error, ERROR_OVERFLOW, "the weight of a bridge is out of range");
        if (bridges->is_skipped[node])
            out->ways_on[node] = find_way_on(graph, out, node);
    }
    return true;
}

/* Sets `labels`, by place, to the lowest label of an edge that the search took into each node. */
static void find_lowest_labels(const ReachSearch *reach, const Shortcuts *shortcuts, uint32_t *labels) {
    const Graph *graph = reach->graph;
    memset(labels, 0xFF, reach->count * sizeof *labels);
    for (uint32_t place = 0; place < reach->count; place++) {
        uint32_t node = reach->nodes[place];
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t label = shortcuts->labels[graph->labels[edge]];
            uint32_t *lowest = &labels[reach->places[graph->targets[edge]]];
            *lowest = label < *lowest ? label : *lowest;
        }
    }
}

static bool draw_all(Task *task, Arena *arena, Arena *scratch, Bridges *bridges, Error *error) {
    uint32_t node_count = bridges->graph->node_count;
    Shortcuts shortcuts;
    if (!take_shortcuts(task, scratch, bridges, &shortcuts, error))
        return false;
    Graph split;
    ReachSearch reach;
    EdgeList edges = {shortcuts.sources, shortcuts.targets, NULL, bridges->graph->edge_count};
    RouteMeasures measures = {.weights = bridges->weights ? shortcuts.weights : NULL};
    uint32_t *labels = NEW(scratch, uint32_t, (size_t)node_count + 1, error);
    bridges->starts = NEW(arena, uint32_t, (size_t)node_count + 1, error);
    if (!labels || !bridges->starts || !graph_build(task, scratch, 2 * node_count, edges, &split, error) ||
        !reach_start(&reach, task, scratch, &split, measures, error))
        return false;
    if (bridges->weights && !(bridges->returns = NEW(arena, Decimal, node_count, error)))
        return false;
    size_t count = 0, capacity = 0;
    for (uint32_t node = 0; node < node_count; node++) {
        bridges->failed_node = node;
        if (!reach_from(&reach, node_count + node, error) ||
            !RESERVE(arena, bridges->items, capacity, count + reach.count, error))
            return false;
        find_lowest_labels(&reach, &shortcuts, labels);
        for (uint32_t place = 1; place < reach.count; place++) {
            Bridge bridge = {reach.nodes[place], labels[place],
                             measures.weights ? reach.weights[place] : (Decimal){0}};
            if (bridge.child == node && measures.weights)
                bridges->returns[node] = bridge.weight;
            if (bridge.child != node && !bridges->is_skipped[bridge.child])
                bridges->items[count++] = bridge;
        }
        if (!task_allow_rows(task, count, "the list of edges", error))
            return false;
        if (count >= NO_NODE)
            return budget_refuse(&task->budget, error);
        bridges->starts[node + 1] = (uint32_t)count;
    }
    return true;
}

bool bridges_draw(Task *task, Arena *arena, Bridges *bridges, Error *error) {
    Arena scratch = arena_make(arena->budget);
    bool ok = draw_all(task, arena, &scratch, bridges, error);
    arena_free(&scratch);
    return ok;
}
