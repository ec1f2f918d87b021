/* Turns the draft into the expansion: keeps the reached nodes, and numbers them in load order. */
#include "steps/expand/build/stages.h"

/* By the draft's numbers, but for `nodes`. */
typedef struct {
    const uint32_t *load_levels;
    uint32_t *node_rows;
    uint32_t *numbers; /* in load order, or NO_NODE */
    uint32_t *nodes;   /* the reverse */
    uint32_t count;
} Numbering;

static uint32_t count_open_edges(const Graph *graph) {
    uint32_t count = graph->edge_count;
    for (uint32_t edge = 0; graph->is_closed && edge < graph->edge_count; edge++)
        count -= graph->is_closed[edge];
    return count;
}

static bool choose_node_rows(const Draft *draft, Numbering *numbering, Error *error) {
    const uint32_t *levels = draft->levels.distances;
    uint32_t *node_rows = numbering->node_rows = new_unset(draft->step->scratch, draft->node_count, error);
    if (!node_rows)
        return false;
    for (uint32_t row = (uint32_t)draft->expansion->rows.row_count; row-- > 0;) {
        if (!task_tick(draft->step->task, row, error))
            return false;
        uint32_t node = draft->row_nodes[row];
        uint32_t parent = draft->row_parents[row];
        if (node == NO_NODE || levels[node] == NO_NODE)
            continue;
        if (levels[node] == 0)
            node_rows[node] = draft->own_rows[node];
        else if (parent != NO_NODE && (!draft->repeats_ids || levels[parent] == levels[node] - 1))
            node_rows[node] = row;
    }
    return true;
}

/* A counting sort by load level, of the nodes in the order of their rows. */
static bool number_nodes(const Draft *draft, Numbering *numbering, Error *error) {
    Arena *scratch = draft->step->scratch;
    uint32_t *next = NEW(scratch, uint32_t, (size_t)numbering->count + 1, error);
    numbering->numbers = new_unset(scratch, draft->node_count, error);
    numbering->nodes = NEW(scratch, uint32_t, numbering->count, error);
    if (!next || !numbering->numbers || !numbering->nodes)
        return false;
    for (uint32_t node = 0; node < draft->node_count; node++)
        if (search_has(&draft->levels, node))
            next[numbering->load_levels[node] + 1]++;
    for (uint32_t level = 1; level < numbering->count && next[level]; level++)
        next[level] += next[level - 1];
    for (uint32_t row = 0; row < draft->expansion->rows.row_count; row++) {
        if (!task_tick(draft->step->task, row, error))
            return false;
        uint32_t node = draft->row_nodes[row];
        if (node != NO_NODE && numbering->node_rows[node] == row) {
            uint32_t number = next[numbering->load_levels[node]]++;
            numbering->numbers[node] = number;
            numbering->nodes[number] = node;
        }
    }
    arena_release(scratch, next);
    return true;
}

static uint32_t *renumber(const Draft *draft, const Numbering *numbering, const uint32_t *values,
                          Error *error) {
    Step *step = draft->step;
    uint32_t *out =
        task_check(step->task, error) ? NEW(step->arena, uint32_t, numbering->count, error) : NULL;
    for (uint32_t number = 0; out && number < numbering->count; number++)
        out[number] = values[numbering->nodes[number]];
    return out;
}

static bool settle_nodes(const Draft *draft, const Numbering *numbering, Error *error) {
    Expansion *expansion = draft->expansion;
    const uint32_t *levels = draft->levels.distances;
    expansion->levels = renumber(draft, numbering, levels, error);
    expansion->node_rows = renumber(draft, numbering, numbering->node_rows, error);
    expansion->load_levels = numbering->load_levels == levels
                                 ? expansion->levels
                                 : renumber(draft, numbering, numbering->load_levels, error);
    expansion->own_rows =
        draft->repeats_ids ? renumber(draft, numbering, draft->own_rows, error) : expansion->node_rows;
    Text *ids = NEW(draft->step->arena, Text, numbering->count, error);
    uint32_t *parents = NEW(draft->step->arena, uint32_t, numbering->count, error);
    if (!expansion->levels || !expansion->node_rows || !expansion->load_levels || !expansion->own_rows ||
        !ids || !parents)
        return false;
    for (uint32_t number = 0; number < numbering->count; number++) {
        if (!task_tick(draft->step->task, number, error))
            return false;
        ids[number] = draft->ids.texts[numbering->nodes[number]];
        parents[number] = expansion->levels[number]
                              ? numbering->numbers[draft->row_parents[expansion->node_rows[number]]]
                              : NO_NODE;
    }
    expansion->ids = (Column){.type = TYPE_TEXT, .texts = ids};
    expansion->forest.parents = parents;
    expansion->max_level = levels[draft->levels.found[numbering->count - 1]];
    return true;
}

static bool keep_row_nodes(const Draft *draft, const Numbering *numbering, Error *error) {
    size_t rows = draft->expansion->rows.row_count;
    uint32_t *nodes = new_unset(draft->step->arena, rows, error);
    for (size_t row = 0; nodes && row < rows; row++)
        if (draft->row_nodes[row] != NO_NODE)
            nodes[row] = numbering->numbers[draft->row_nodes[row]];
    draft->expansion->row_nodes = nodes;
    return nodes != NULL;
}

static bool keep_excluded_ids(const Draft *draft, Error *error) {
    Expansion *expansion = draft->expansion;
    Text *ids = NEW(draft->step->arena, Text, draft->node_count - draft->levels.count, error);
    for (uint32_t node = 0; ids && node < draft->node_count; node++)
        if (!search_has(&draft->levels, node) &&
            (expansion->options.start || !(draft->marks[node] & MARK_LOST)))
            ids[expansion->excluded_count++] = draft->ids.texts[node];
    expansion->excluded_ids = (Column){.type = TYPE_TEXT, .texts = ids};
    return ids != NULL;
}

/* The nodes with `mark`, in the sibling order of their own rows. */
static uint32_t *list_marked(const Draft *draft, const Numbering *numbering, uint16_t mark, uint32_t count,
                             Error *error) {
    uint32_t *list = NEW(draft->step->arena, uint32_t, count, error);
    for (uint32_t i = 0, listed = 0; list && listed < count; i++) {
        uint32_t row = draft->sibling_order ? draft->sibling_order[i] : i;
        uint32_t node = draft->row_nodes[row];
        if (node != NO_NODE && (draft->marks[node] & mark) && draft->own_rows[node] == row)
            list[listed++] = numbering->numbers[node];
    }
    return list;
}

static bool settle_edges(const Draft *draft, const Numbering *numbering, Error *error) {
    Step *step = draft->step;
    Expansion *expansion = draft->expansion;
    Graph *graph = &expansion->graph;
    if (!graph_renumber(step->task, step->arena, &draft->graph, numbering->nodes, numbering->count,
                        numbering->numbers, graph, error))
        return false;
    if (count_open_edges(graph) == graph->edge_count) {
        arena_release(step->arena, graph->is_closed);
        graph->is_closed = NULL;
    }
    expansion->followed = *graph;
    if (expansion->options.keeps_loops && graph->is_closed) {
        expansion->followed.is_closed = NULL;
        if (!loops_find(step->task, step->arena, &expansion->followed, &expansion->loops, error))
            return false;
    }
    expansion->is_forest = count_open_edges(&expansion->followed) == numbering->count - draft->top_count;
    return true;
}

bool draft_settle(Draft *draft, Error *error) {
    Step *step = draft->step;
    Expansion *expansion = draft->expansion;
    Numbering numbering = {.load_levels = draft->levels.distances, .count = draft->levels.count};
    if (count_open_edges(&draft->graph) > numbering.count - draft->top_count)
        numbering.load_levels = graph_longest_distances(step->task, step->scratch, &draft->graph, error);
    if (!numbering.load_levels || !choose_node_rows(draft, &numbering, error) ||
        !number_nodes(draft, &numbering, error) || !settle_edges(draft, &numbering, error))
        return false;
    graph_release(step->scratch, &draft->graph);
    if ((draft->repeats_ids && !keep_row_nodes(draft, &numbering, error)) || !keep_excluded_ids(draft, error))
        return false;
    expansion->start_count = draft->start_count;
    expansion->starts = list_marked(draft, &numbering, MARK_START, draft->start_count, error);
    expansion->forest.top_count = draft->top_count;
    expansion->forest.tops = list_marked(draft, &numbering, MARK_TOP, draft->top_count, error);
    return expansion->starts && expansion->forest.tops && settle_nodes(draft, &numbering, error);
}
