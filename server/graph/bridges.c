/* A search from each kept node goes through skipped nodes, and stops at kept ones. So that the search of
 * reach.h can do that, each kept node is split in two: its own number, where edges end, and that plus the
 * number of nodes, where they start.
 *
 * Many kept nodes may stand above one long chain or ladder of skipped ones, and each would walk it. So first,
 * from the bottom up, edges are led past every skipped node that has only a few ways on. */
#include "graph/bridges.h"

#include "graph/reach.h"

/* More would copy too much into each link of a chain that has a kept node at every link. */
enum { FEW_WAYS = 8 };

/* The edges as they are led past those nodes. A node's are adjacent, and no two of them have one target. */
typedef struct {
    Arena *arena;
    size_t count;
    size_t capacity;
    uint32_t *sources;
    uint32_t *targets;
    uint32_t *labels;
    Decimal *weights; /* NULL without weights */

    /* By node. */
    uint32_t *ends;   /* where its own end. They start at the end of the next node's */
    uint32_t *latest; /* one more than the last that leads to it */
} Shortcuts;

static bool make_room(Shortcuts *shortcuts, bool has_weights, Error *error) {
    Arena *arena = shortcuts->arena;
    size_t wanted = shortcuts->count + FEW_WAYS;
    size_t sources = shortcuts->capacity, targets = sources, weights = sources;
    if (wanted >= NO_NODE)
        return budget_refuse(arena->budget, error);
    return RESERVE(arena, shortcuts->sources, sources, wanted, error) &&
           RESERVE(arena, shortcuts->targets, targets, wanted, error) &&
           (!has_weights || RESERVE(arena, shortcuts->weights, weights, wanted, error)) &&
           RESERVE(arena, shortcuts->labels, shortcuts->capacity, wanted, error);
}

/* False on overflow. */
static bool add_way(const Bridges *bridges, Shortcuts *shortcuts, uint32_t node, Bridge way) {
    uint32_t *latest = &shortcuts->latest[way.child];
    if (*latest > shortcuts->ends[node + 1]) {
        uint32_t same = *latest - 1;
        shortcuts->labels[same] = way.label < shortcuts->labels[same] ? way.label : shortcuts->labels[same];
        return !shortcuts->weights ||
               decimal_add(shortcuts->weights[same], way.weight, &shortcuts->weights[same]);
    }
    size_t place = shortcuts->count++;
    *latest = (uint32_t)shortcuts->count;
    shortcuts->sources[place] = bridges->is_skipped[node] ? node : bridges->graph->node_count + node;
    shortcuts->targets[place] = way.child;
    shortcuts->labels[place] = way.label;
    if (shortcuts->weights)
        shortcuts->weights[place] = way.weight;
    return true;
}

/* False on overflow. */
static bool lead_edge(const Bridges *bridges, Shortcuts *shortcuts, uint32_t node, uint32_t edge) {
    uint32_t target = bridges->graph->targets[edge];
    Decimal weight = bridges->weights ? bridges->weights[edge] : (Decimal){0};
    uint32_t first = shortcuts->ends[target + 1], end = shortcuts->ends[target];
    if (!bridges->is_skipped[target] || target <= node || end - first > FEW_WAYS)
        return add_way(bridges, shortcuts, node, (Bridge){target, bridges->graph->labels[edge], weight});
    for (uint32_t i = first; i < end; i++) {
        Bridge way = {shortcuts->targets[i], shortcuts->labels[i]};
        if (shortcuts->weights &&
            !decimal_multiply_rounded(weight, shortcuts->weights[i], DECIMAL_MAX_DIGITS, &way.weight))
            return false;
        if (!add_way(bridges, shortcuts, node, way))
            return false;
    }
    return true;
}

static bool take_shortcuts(Task *task, Arena *scratch, Bridges *bridges, Shortcuts *out, Error *error) {
    const Graph *graph = bridges->graph;
    *out = (Shortcuts){scratch, .ends = NEW(scratch, uint32_t, (size_t)graph->node_count + 1, error),
                       .latest = NEW(scratch, uint32_t, graph->node_count, error)};
    if (!out->ends || !out->latest || !make_room(out, bridges->weights, error))
        return false;
    size_t work = 0;
    for (uint32_t node = graph->node_count; node-- > 0;) {
        if (!graph_tick(task, &work, graph, node, error))
            return false;
        bridges->failed_node = node;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            if (!make_room(out, bridges->weights, error))
                return false;
            if (!lead_edge(bridges, out, node, edge))
                return FAIL(error, ERROR_OVERFLOW, "the weight of a bridge is out of range");
        }
        out->ends[node] = (uint32_t)out->count;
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
    EdgeList edges = {shortcuts.sources, shortcuts.targets, NULL, (uint32_t)shortcuts.count};
    RouteMeasures measures = {.weights = shortcuts.weights};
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
