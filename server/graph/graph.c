#include "graph/graph.h"

#include <assert.h>

/* How far ahead of a loop its scattered reads are prefetched. */
enum { LOOKAHEAD = 16 };

uint32_t *new_unset(Arena *arena, size_t count, Error *error) {
    uint32_t *items = arena_resize(arena, NULL, count, sizeof *items, error);
    if (items)
        memset(items, 0xFF, count * sizeof *items);
    return items;
}

/* A graph being filled. Node n's edges are counted in cursors[n + 2] and then placed at cursors[n + 1],
 * which leaves `cursors` holding the starts. */
typedef struct {
    uint32_t *cursors;
    uint32_t *targets;
    uint32_t *labels;
} Filling;

static bool open_filling(Arena *arena, uint32_t node_count, Filling *filling, Graph *out, Error *error) {
    uint32_t *cursors = filling->cursors;
    for (size_t node = 0; node < node_count; node++)
        cursors[node + 2] += cursors[node + 1];
    uint32_t edge_count = cursors[node_count + 1];
    filling->targets = NEW(arena, uint32_t, edge_count, error);
    filling->labels = filling->targets ? NEW(arena, uint32_t, edge_count, error) : NULL;
    *out = (Graph){node_count, edge_count, cursors, filling->targets, filling->labels, NULL};
    return filling->labels != NULL;
}

static void place_edge(Filling *filling, uint32_t source, uint32_t target, uint32_t label) {
    uint32_t edge = filling->cursors[source + 1]++;
    filling->targets[edge] = target;
    filling->labels[edge] = label;
}

/* A counting sort of the items by their source: one pass counts, and a second places. */
bool graph_build(Task *task, Arena *arena, uint32_t node_count, EdgeList list, Graph *out, Error *error) {
    Filling filling = {NEW(arena, uint32_t, (size_t)node_count + 2, error)};
    if (!filling.cursors)
        return false;
    for (size_t i = 0; i < list.count; i++) {
        if (!task_tick(task, i, error))
            return false;
        size_t item = list.order ? list.order[i] : i;
        if (list.sources[item] != NO_NODE && list.targets[item] != NO_NODE)
            filling.cursors[list.sources[item] + 2]++;
    }
    if (!open_filling(arena, node_count, &filling, out, error))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        if (!task_tick(task, i, error))
            return false;
        if (!list.order && i + LOOKAHEAD < list.count)
            __builtin_prefetch(&filling.cursors[(uint32_t)(list.sources[i + LOOKAHEAD] + 1)]);
        uint32_t item = list.order ? list.order[i] : (uint32_t)i;
        if (list.sources[item] != NO_NODE && list.targets[item] != NO_NODE)
            place_edge(&filling, list.sources[item], list.targets[item], item);
    }
    return true;
}

bool graph_reverse(Task *task, Arena *arena, const Graph *graph, Graph *out, Error *error) {
    uint32_t *sources = graph_sources(arena, graph, error);
    if (!sources)
        return false;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        if (!edge_is_open(graph, edge))
            sources[edge] = NO_NODE;
    EdgeList list = {.sources = graph->targets, .targets = sources, .count = graph->edge_count};
    bool ok = graph_build(task, arena, graph->node_count, list, out, error);
    arena_release(arena, sources);
    return ok;
}

bool graph_renumber(Task *task, Arena *arena, const Graph *graph, Renumbering chosen, Graph *out,
                    Error *error) {
    uint32_t count = chosen.count;
    uint32_t *starts = NEW(arena, uint32_t, (size_t)count + 1, error);
    uint32_t *targets = NEW(arena, uint32_t, graph->edge_count, error);
    uint32_t *labels = NEW(arena, uint32_t, graph->edge_count, error);
    bool *is_closed = graph->is_closed ? NEW(arena, bool, graph->edge_count, error) : NULL;
    if (!starts || !targets || !labels || (graph->is_closed && !is_closed))
        return false;
    uint32_t kept = 0;
    for (uint32_t number = 0; number < count; number++) {
        if (!task_tick(task, number, error))
            return false;
        uint32_t node = chosen.nodes[number];
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t target = chosen.numbers[graph->targets[edge]];
            if (target == NO_NODE)
                continue;
            if (is_closed)
                is_closed[kept] = graph->is_closed[edge];
            targets[kept] = target;
            labels[kept++] = graph->labels[edge];
        }
        starts[number + 1] = kept;
    }
    *out = (Graph){count, kept, starts, targets, labels, is_closed};
    return true;
}

uint32_t *graph_sources(Arena *arena, const Graph *graph, Error *error) {
    uint32_t *sources = NEW(arena, uint32_t, graph->edge_count, error);
    for (uint32_t node = 0; sources && node < graph->node_count; node++)
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            sources[edge] = node;
    return sources;
}

uint32_t *graph_edges_by_label(Arena *arena, const Graph *graph, size_t label_count, Error *error) {
    uint32_t *edges = new_unset(arena, label_count, error);
    for (uint32_t edge = 0; edges && edge < graph->edge_count; edge++)
        if (edge_is_open(graph, edge))
            edges[graph->labels[edge]] = edge;
    return edges;
}

void graph_release(Arena *arena, Graph *graph) {
    arena_release(arena, graph->starts);
    arena_release(arena, graph->targets);
    arena_release(arena, graph->labels);
    *graph = (Graph){0};
}

bool search_start(BreadthSearch *search, Arena *arena, uint32_t node_count, Error *error) {
    *search = (BreadthSearch){new_unset(arena, node_count, error), NEW(arena, uint32_t, node_count, error)};
    return search->distances && search->found;
}

void search_clear(BreadthSearch *search) {
    for (uint32_t i = 0; i < search->count; i++)
        search->distances[search->found[i]] = NO_NODE;
    *search = (BreadthSearch){search->distances, search->found};
}

void search_release(BreadthSearch *search, Arena *arena) {
    arena_release(arena, search->distances);
    arena_release(arena, search->found);
    *search = (BreadthSearch){0};
}

bool search_spread(BreadthSearch *search, Task *task, const Graph *graph, uint32_t max_depth, Error *error) {
    uint32_t *distances = search->distances;
    uint32_t *found = search->found;
    uint32_t count = search->count;
    for (uint32_t next = search->spread_count; next < count; next++) {
        if (!task_tick(task, next, error))
            return false;
        if (next + 2 * LOOKAHEAD < count) {
            __builtin_prefetch(&graph->starts[found[next + 2 * LOOKAHEAD]]);
            __builtin_prefetch(&graph->targets[graph->starts[found[next + LOOKAHEAD]]]);
        }
        uint32_t node = found[next];
        uint32_t distance = distances[node];
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            if (distances[target] != NO_NODE || !edge_is_open(graph, edge))
                continue;
            if (distance < max_depth) {
                distances[target] = distance + 1;
                found[count++] = target;
            } else {
                search->was_stopped = true;
            }
        }
    }
    search->count = search->spread_count = count;
    return true;
}

uint32_t *graph_longest_distances(Task *task, Arena *arena, const Graph *graph, Error *error) {
    uint32_t *distances = NEW(arena, uint32_t, graph->node_count, error);
    uint32_t *waiting = NEW(arena, uint32_t, graph->node_count, error);
    uint32_t *ready = NEW(arena, uint32_t, graph->node_count, error);
    if (!distances || !waiting || !ready)
        return NULL;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        waiting[graph->targets[edge]] += edge_is_open(graph, edge);
    uint32_t count = 0;
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (!waiting[node])
            ready[count++] = node;
    /* Nodes become ready in order of distance, so the last edge into one comes from the furthest. */
    for (uint32_t next = 0; next < count; next++) {
        if (!task_tick(task, next, error))
            return NULL;
        uint32_t node = ready[next];
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            if (edge_is_open(graph, edge) && --waiting[target] == 0) {
                distances[target] = distances[node] + 1;
                ready[count++] = target;
            }
        }
    }
    assert(count == graph->node_count); /* a node on a loop would never be ready */
    arena_release(arena, waiting);
    arena_release(arena, ready);
    return distances;
}
