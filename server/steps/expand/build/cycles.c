/* Gathers what the cycle report needs while the nodes that are not reached are still at hand. */
#include "steps/expand/build/stages.h"
#include "table/keys.h"

/* Lists the nodes on loops in the report's order: sorted by id, then grouped by loop, so that the loops come
 * in the order of their first ids. */
static uint32_t *order_nodes(const Build *build, CycleReport *report, Error *error) {
    size_t count = build->problems->lists[PROBLEM_CYCLE].count;
    uint32_t *by_id = NEW(build->scratch, uint32_t, count, error);
    uint32_t *entries = NEW(build->scratch, uint32_t, count, error);
    uint32_t *loop_entries = new_unset(build->scratch, build->loops.count, error);
    if (!by_id || !entries || !loop_entries)
        return NULL;
    for (uint32_t node = 0, listed = 0; node < build->node_count; node++)
        if (loop_of(&build->loops, node) != NO_LOOP)
            by_id[listed++] = node;
    Column ids = {.type = TYPE_TEXT, .texts = build->ids.texts};
    if (!order_rows(build->task, &(SortKey){&ids}, 1, by_id, count, error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        uint32_t *entry = &loop_entries[loop_of(&build->loops, by_id[i])];
        if (*entry == NO_ROW)
            *entry = report->count++;
        entries[i] = *entry;
    }
    Members members;
    if (!keys_members(build->task, build->arena, entries, count, report->count, &members, error))
        return NULL;
    for (size_t i = 0; i < count; i++)
        entries[i] = by_id[members.rows[i]];
    arena_release(build->arena, members.rows);
    arena_release(build->scratch, by_id);
    arena_release(build->scratch, loop_entries);
    report->starts = members.starts;
    return entries;
}

/* Grouping the edges by child and then by parent leaves each parent's in the order of its children. */
static bool keep_inner_edges(const Build *build, CycleReport *report, const uint32_t *nodes, uint32_t count,
                             Arena *scratch, Error *error) {
    const Graph *graph = &build->graph;
    size_t rows = build->expansion->rows.row_count;
    uint32_t *numbers = NEW(scratch, uint32_t, build->node_count, error);
    uint32_t *parents = new_unset(scratch, rows, error);
    uint32_t *children = new_unset(scratch, rows, error);
    report->is_cut = NEW(build->arena, bool, rows, error);
    if (!numbers || !parents || !children || !report->is_cut)
        return false;
    for (uint32_t i = 0; i < count; i++)
        numbers[nodes[i]] = i;
    for (uint32_t node = 0; node < build->node_count; node++) {
        if (!task_tick(build->task, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t child = graph->targets[edge];
            uint32_t row = graph->labels[edge];
            if (!share_loop(&build->loops, node, child))
                continue;
            parents[row] = numbers[node];
            children[row] = numbers[child];
            report->is_cut[row] = !edge_is_open(graph, edge) && search_has(&build->levels, node) &&
                                  search_has(&build->levels, child);
        }
    }
    Graph by_child;
    return graph_build(build->task, scratch, count, (EdgeList){children, parents, NULL, rows}, &by_child,
                       error) &&
           graph_build(build->task, build->arena, count,
                       (EdgeList){parents, children, by_child.labels, by_child.edge_count}, &report->graph,
                       error);
}

/* One search goes on from loop to loop, so a node counts under the first loop that reaches it. */
static bool count_nodes_below(Build *build, CycleReport *report, const uint32_t *nodes, Error *error) {
    BreadthSearch below;
    uint32_t *row_entries = new_unset(build->scratch, build->expansion->rows.row_count, error);
    if (!row_entries || !search_start(&below, build->scratch, build->node_count, error))
        return false;
    for (uint32_t entry = 0; entry < report->count; entry++) {
        uint32_t counted = below.count;
        search_seed(&below, nodes[report->starts[entry]]);
        Graph all_open = build->graph;
        all_open.is_closed = NULL;
        if (!search_spread(&below, build->task, &all_open, ANY_DEPTH, error))
            return false;
        for (; counted < below.count; counted++) {
            uint32_t node = below.found[counted];
            if (search_has(&build->from_roots, node) || loop_of(&build->loops, node) != NO_LOOP)
                continue;
            report->nodes_below[entry]++;
            row_entries[build->own_rows[node]] = entry;
        }
    }
    build->entries_above = row_entries;
    return true;
}

bool build_report_cycles(Build *build, Error *error) {
    CycleReport *report = &build->expansion->cycles;
    if (!build->loops.count)
        return true;
    Arena *arena = build->arena;
    const uint32_t *nodes = order_nodes(build, report, error);
    if (!nodes)
        return false;
    uint32_t count = report->starts[report->count];
    report->ids = NEW(arena, Text, count, error);
    report->is_reachable = NEW(arena, bool, report->count, error);
    report->nodes_below = NEW(arena, uint32_t, report->count, error);
    if (!report->ids || !report->is_reachable || !report->nodes_below)
        return false;
    for (uint32_t i = 0; i < count; i++)
        report->ids[i] = build->ids.texts[nodes[i]];
    for (uint32_t entry = 0; entry < report->count; entry++)
        report->is_reachable[entry] = search_has(&build->from_roots, nodes[report->starts[entry]]);
    Arena scratch = arena_make(arena->budget);
    bool ok = keep_inner_edges(build, report, nodes, count, &scratch, error);
    arena_free(&scratch);
    return ok && (!build->problems->lists[PROBLEM_BELOW_CYCLE].count ||
                  count_nodes_below(build, report, nodes, error));
}
