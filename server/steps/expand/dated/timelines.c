#include "steps/expand/dated/dated.h"
#include "steps/expand/dated/history.h"

#include <assert.h>

/* The copies of a row are adjacent and in the order of time, so each run of equal ones makes one link. */
static bool link_timelines(const Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    const Timelines *timelines = &expansion->timelines;
    const Graph *graph = &expansion->graph;
    Arena *arena = build->arena, *scratch = build->scratch;
    const uint32_t *edges = graph_edges_by_label(scratch, graph, expansion->rows.row_count, error);
    const uint32_t *sources = graph_sources(scratch, graph, error);
    uint32_t *parents = NEW(scratch, uint32_t, graph->edge_count, error);
    uint32_t *children = NEW(scratch, uint32_t, graph->edge_count, error);
    Period *periods = NEW(arena, Period, graph->edge_count, error);
    Decimal *weights = expansion->weights ? NEW(arena, Decimal, graph->edge_count, error) : NULL;
    TimelineLinks *links = NEW(arena, TimelineLinks, 1, error);
    if (!edges || !sources || !parents || !children || !periods || (expansion->weights && !weights) || !links)
        return false;
    size_t count = 0;
    for (size_t row = 0; row < expansion->listed_row_count; row++) {
        uint32_t edge = edges[row];
        if (!task_tick(build->task, row, error))
            return false;
        if (edge == NO_NODE)
            continue;
        parents[count] = timelines->keys[sources[edge]];
        children[count] = timelines->keys[graph->targets[edge]];
        periods[count] = (Period){expansion->periods.froms[row], expansion->periods.tos[row]};
        if (weights)
            weights[count] = expansion->weights[edge];
        bool meets = count && parents[count - 1] == parents[count] &&
                     children[count - 1] == children[count] && periods[count - 1].to == periods[count].from;
        if (meets && (!weights || decimal_compare(weights[count - 1], weights[count]) == 0))
            periods[count - 1].to = periods[count].to;
        else
            count++;
    }
    Graph downward;
    *links = (TimelineLinks){.periods = periods, weights};
    expansion->timelines.links = links;
    if (!graph_build(build->task, arena, timelines->count, (EdgeList){children, parents, NULL, count},
                     &links->upward, error) ||
        !graph_build(build->task, scratch, timelines->count, (EdgeList){parents, children, NULL, count},
                     &downward, error))
        return false;
    links->depths = graph_longest_distances(build->task, arena, &downward, error);
    return links->depths != NULL;
}

/* They get their keys only now, so as to be in no timeline's versions. One may lie deeper than any node. */
static bool place_stand_ins(const Build *build, const uint32_t *numbers, uint32_t *keys, Error *error) {
    Expansion *expansion = build->expansion;
    expansion->max_level = 0;
    for (uint32_t node = 0; node < expansion->graph.node_count; node++) {
        if (keys[node] == NO_NODE)
            keys[node] = numbers[node_key(build, build->row_nodes[expansion->node_rows[node]])];
        else if (expansion->levels[node] > expansion->max_level)
            expansion->max_level = expansion->levels[node];
    }
    return link_timelines(build, error);
}

bool build_line_up_versions(const Build *build, Error *error) {
    Expansion *expansion = build->expansion;
    Timelines *timelines = &expansion->timelines;
    uint32_t count = expansion->graph.node_count;
    uint32_t *numbers = new_unset(build->scratch, build->keys.count, error);
    uint32_t *keys = NEW(build->arena, uint32_t, count, error);
    uint32_t *heads = NEW(build->arena, uint32_t, count, error);
    Periods periods = {NEW(build->arena, Moment, count, error), NEW(build->arena, Moment, count, error)};
    if (!numbers || !keys || !heads || !periods.froms || !periods.tos)
        return false;
    for (uint32_t node = 0; node < count; node++) {
        uint32_t version = build->row_nodes[expansion->node_rows[node]];
        uint32_t *number = &numbers[build->versions.keys[version]];
        if (!task_tick(build->task, node, error))
            return false;
        bool stands_in = is_stand_in(build, version);
        if (*number == NO_NODE && !stands_in)
            *number = timelines->count++;
        keys[node] = stands_in ? NO_NODE : *number;
        heads[node] = stands_in || build->versions.is_echo[version] ? NO_NODE : node;
        periods.froms[node] = build->versions.periods.froms[version];
        periods.tos[node] = build->versions.periods.tos[version];
    }
    *timelines = (Timelines){timelines->count, keys, heads, periods};
    Owned versions = {keys, timelines->count, periods.froms, count};
    if (!calendar_line_up(build->task, build->arena, &expansion->calendar, versions, &timelines->versions,
                          error))
        return false;
    assert(timelines->versions.starts && timelines->versions.rows);
    /* An echo is reached just when its head is, so it never comes first. */
    const uint32_t *order = timelines->versions.rows;
    for (uint32_t i = 1; i < timelines->versions.starts[timelines->count]; i++)
        if (heads[order[i]] == NO_NODE)
            heads[order[i]] = heads[order[i - 1]];
    if (build->versions.is_stand_in && !place_stand_ins(build, numbers, keys, error))
        return false;
    return history_of_children(build->task, build->arena, expansion, &timelines->children, error);
}

bool build_date_cycles(const Build *build, Error *error) {
    CycleReport *report = &build->expansion->cycles;
    return !build->entries_above ||
           history_of_rows(build->task, build->arena, build->expansion, build->entries_above, report->count,
                           &report->below_by_time, error);
}
