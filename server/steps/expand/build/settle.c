/* Keeps the reached nodes, and numbers them in load order: by their longest distance from a top, then by row.
 * Every parent then comes before its children, so later work can go up or down the hierarchy in one plain
 * loop over the numbers. */
#include "steps/expand/build/stages.h"

#include <assert.h>

/* How the build's numbers for nodes become the expansion's. */
typedef struct {
    const uint32_t *load_levels; /* by old number */
    uint32_t *node_rows;         /* by old number */
    uint32_t *numbers;           /* by old number: the new one, or NO_NODE for a node that is not reached */
    uint32_t *nodes;             /* by new number: the old one */
    uint32_t count;
} LoadOrder;

static uint32_t count_open_edges(const Graph *graph) {
    uint32_t count = graph->edge_count;
    for (uint32_t edge = 0; graph->is_closed && edge < graph->edge_count; edge++)
        count -= graph->is_closed[edge];
    return count;
}

/* A node shows the earliest row whose parent is one level up. Going backwards leaves just that one. */
static bool choose_node_rows(const Build *build, LoadOrder *order, Error *error) {
    const uint32_t *levels = build->levels.distances;
    uint32_t *node_rows = order->node_rows = new_unset(build->scratch, build->node_count, error);
    if (!node_rows)
        return false;
    for (uint32_t row = (uint32_t)build->expansion->rows.row_count; row-- > 0;) {
        if (!task_tick(build->task, row, error))
            return false;
        uint32_t node = build->row_nodes[row];
        uint32_t parent = build->row_parents[row];
        if (node == NO_NODE || levels[node] == NO_NODE)
            continue;
        if (levels[node] == 0)
            node_rows[node] = build->own_rows[node];
        else if (parent != NO_NODE && (!build->repeats_ids || levels[parent] == levels[node] - 1))
            node_rows[node] = row;
    }
    return true;
}

/* A counting sort by load level, of the nodes in the order of their rows. */
static bool number_nodes(const Build *build, LoadOrder *order, Error *error) {
    Arena *scratch = build->scratch;
    uint32_t *next = NEW(scratch, uint32_t, (size_t)order->count + 1, error);
    order->numbers = new_unset(scratch, build->node_count, error);
    order->nodes = NEW(scratch, uint32_t, order->count, error);
    if (!next || !order->numbers || !order->nodes)
        return false;
    for (uint32_t node = 0; node < build->node_count; node++)
        if (search_has(&build->levels, node))
            next[order->load_levels[node] + 1]++;
    for (uint32_t level = 1; level < order->count && next[level]; level++)
        next[level] += next[level - 1];
    for (uint32_t row = 0; row < build->expansion->rows.row_count; row++) {
        if (!task_tick(build->task, row, error))
            return false;
        uint32_t node = build->row_nodes[row];
        if (node != NO_NODE && order->node_rows[node] == row) {
            uint32_t number = next[order->load_levels[node]]++;
            order->numbers[node] = number;
            order->nodes[number] = node;
        }
    }
    arena_release(scratch, next);
    return true;
}

static uint32_t *renumber(const Build *build, const LoadOrder *order, const uint32_t *values, Error *error) {
    uint32_t *out = task_check(build->task, error) ? NEW(build->arena, uint32_t, order->count, error) : NULL;
    for (uint32_t number = 0; out && number < order->count; number++)
        out[number] = values[order->nodes[number]];
    return out;
}

static bool settle_nodes(const Build *build, const LoadOrder *order, Error *error) {
    Expansion *expansion = build->expansion;
    const uint32_t *levels = build->levels.distances;
    expansion->levels = renumber(build, order, levels, error);
    expansion->node_rows = renumber(build, order, order->node_rows, error);
    expansion->load_levels =
        order->load_levels == levels ? expansion->levels : renumber(build, order, order->load_levels, error);
    expansion->own_rows =
        build->repeats_ids ? renumber(build, order, build->own_rows, error) : expansion->node_rows;
    Text *ids = NEW(build->arena, Text, order->count, error);
    uint32_t *parents = NEW(build->arena, uint32_t, order->count, error);
    if (!expansion->levels || !expansion->node_rows || !expansion->load_levels || !expansion->own_rows ||
        !ids || !parents)
        return false;
    for (uint32_t number = 0; number < order->count; number++) {
        if (!task_tick(build->task, number, error))
            return false;
        ids[number] = build->ids.texts[order->nodes[number]];
        parents[number] = expansion->levels[number]
                              ? order->numbers[build->row_parents[expansion->node_rows[number]]]
                              : NO_NODE;
        assert(parents[number] == NO_NODE || parents[number] < number);
    }
    expansion->ids = (Column){.type = TYPE_TEXT, .texts = ids};
    expansion->forest.parents = parents;
    expansion->max_level = order->count ? levels[build->levels.found[order->count - 1]] : 0;
    return true;
}

static bool keep_row_nodes(const Build *build, const LoadOrder *order, Error *error) {
    size_t rows = build->expansion->rows.row_count;
    uint32_t *nodes = new_unset(build->arena, rows, error);
    for (size_t row = 0; nodes && row < rows; row++)
        if (build->row_nodes[row] != NO_NODE)
            nodes[row] = order->numbers[build->row_nodes[row]];
    build->expansion->row_nodes = nodes;
    return nodes != NULL;
}

static bool keep_excluded_ids(const Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    Text *ids = NEW(build->arena, Text, build->node_count - build->levels.count, error);
    uint32_t *rows = NEW(build->arena, uint32_t, build->node_count - build->levels.count, error);
    if (!ids || !rows)
        return false;
    for (uint32_t node = 0; node < build->node_count; node++) {
        if (search_has(&build->levels, node) || (build->marks[node] & MARK_SKIPPED) ||
            (!build->settings->start && (build->marks[node] & MARK_LOST)))
            continue;
        rows[expansion->excluded_count] = build->own_rows[node];
        ids[expansion->excluded_count++] = build->ids.texts[node];
    }
    expansion->excluded_ids = (Column){.type = TYPE_TEXT, .texts = ids};
    expansion->excluded_rows = rows;
    return true;
}

/* The nodes with `mark`, in the sibling order of their own rows. */
static uint32_t *list_marked(const Build *build, const LoadOrder *order, uint16_t mark, uint32_t count,
                             Error *error) {
    uint32_t *list = NEW(build->arena, uint32_t, count, error);
    for (uint32_t i = 0, listed = 0; list && listed < count; i++) {
        uint32_t row = build->sibling_order ? build->sibling_order[i] : i;
        uint32_t node = build->row_nodes[row];
        if (node != NO_NODE && (build->marks[node] & mark) && build->own_rows[node] == row)
            list[listed++] = order->numbers[node];
    }
    return list;
}

static bool settle_edges(const Build *build, const LoadOrder *order, Error *error) {
    Expansion *expansion = build->expansion;
    Graph *graph = &expansion->graph;
    if (!graph_renumber(build->task, build->arena, &build->graph,
                        (Renumbering){order->nodes, order->numbers, order->count}, graph, error))
        return false;
    if (count_open_edges(graph) == graph->edge_count) {
        arena_release(build->arena, graph->is_closed);
        graph->is_closed = NULL;
    }
    expansion->followed = *graph;
    if (build->settings->keeps_loops && graph->is_closed) {
        expansion->followed.is_closed = NULL;
        if (!loops_find(build->task, build->arena, &expansion->followed, &expansion->loops, error))
            return false;
    }
    expansion->is_forest = count_open_edges(&expansion->followed) == order->count - build->top_count;
    return true;
}

bool build_settle(Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    LoadOrder order = {.load_levels = build->levels.distances, .count = build->levels.count};
    /* In a forest, the longest distance is the shortest. */
    if (count_open_edges(&build->graph) > order.count - build->top_count)
        order.load_levels = graph_longest_distances(build->task, build->scratch, &build->graph, error);
    if (!order.load_levels || !choose_node_rows(build, &order, error))
        return false;
    if (!number_nodes(build, &order, error))
        return false;
    if (!settle_edges(build, &order, error))
        return false;
    graph_release(build->scratch, &build->graph);
    if ((build->repeats_ids && !keep_row_nodes(build, &order, error)) || !keep_excluded_ids(build, error))
        return false;
    expansion->start_count = build->start_count;
    expansion->starts = list_marked(build, &order, MARK_START, build->start_count, error);
    expansion->forest.top_count = build->top_count;
    expansion->forest.tops = list_marked(build, &order, MARK_TOP, build->top_count, error);
    return expansion->starts && expansion->forest.tops && settle_nodes(build, &order, error);
}

const uint32_t *build_settled_row_nodes(const Build *build, Error *error) {
    const Expansion *expansion = build->expansion;
    if (expansion->row_nodes)
        return expansion->row_nodes;
    uint32_t *nodes = new_unset(build->scratch, expansion->rows.row_count, error);
    for (uint32_t node = 0; nodes && node < expansion->graph.node_count; node++)
        nodes[expansion->node_rows[node]] = node;
    return nodes;
}
