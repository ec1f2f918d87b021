#include "steps/expand/dated/dated.h"
#include "steps/expand/dated/history.h"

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
        if (*number == NO_NODE)
            *number = timelines->count++;
        keys[node] = *number;
        heads[node] = build->versions.is_echo[version] ? NO_NODE : node;
        periods.froms[node] = build->versions.periods.froms[version];
        periods.tos[node] = build->versions.periods.tos[version];
    }
    *timelines = (Timelines){timelines->count, keys, heads, periods};
    Owned versions = {keys, timelines->count, periods.froms, count};
    if (!calendar_line_up(build->task, build->arena, &expansion->calendar, versions, &timelines->versions,
                          error))
        return false;
    /* An echo is reached just when its head is, so it never comes first. */
    const uint32_t *order = timelines->versions.rows;
    for (uint32_t i = 1; i < count; i++)
        if (heads[order[i]] == NO_NODE)
            heads[order[i]] = heads[order[i - 1]];
    return history_of_children(build->task, build->arena, expansion, &timelines->children, error);
}

bool build_date_cycles(const Build *build, Error *error) {
    CycleReport *report = &build->expansion->cycles;
    return !build->entries_above ||
           history_of_rows(build->task, build->arena, build->expansion, build->entries_above, report->count,
                           &report->below_by_time, error);
}
