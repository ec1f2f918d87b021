/* Counts over time. At each moment, the versions that begin add one to the counts of their parents or
 * ancestors, and those that cease take one away. */
#include "steps/expand/dated/history.h"

#include "steps/expand/time/tally.h"
#include "table/order.h"

static void count_turning(Tally *tally, const Members *turning, Moment now, const uint32_t *owners,
                          uint32_t change) {
    for (uint32_t i = turning->starts[now]; i < turning->starts[now + 1]; i++)
        if (owners[turning->rows[i]] != NO_ROW)
            *tally_touch(tally, owners[turning->rows[i]]) += change;
}

static bool count_rows(Tally *tally, const Expansion *expansion, const uint32_t *owners, Error *error) {
    Turns turns;
    if (!calendar_turns(tally->task, &tally->scratch, &expansion->calendar, expansion->periods,
                        expansion->rows.row_count, &turns, error))
        return false;
    for (Moment now = 0; now < expansion->calendar.last; now++) {
        count_turning(tally, &turns.beginning, now, owners, 1);
        count_turning(tally, &turns.ceasing, now, owners, -1U);
        if (!tally_read(tally, now, error))
            return false;
    }
    return true;
}

bool history_of_rows(Task *task, Arena *arena, const Expansion *expansion, const uint32_t *owners,
                     size_t owner_count, History *out, Error *error) {
    Tally tally;
    bool ok = tally_start(&tally, task, owner_count, error) && count_rows(&tally, expansion, owners, error);
    return tally_finish(&tally, ok, arena, out, error);
}

/* Versions that begin or cease at one moment, and what each adds to the counts of those above it. */
typedef struct {
    const uint32_t *nodes;
    uint32_t count;
    uint32_t change;
} Turn;

typedef struct {
    const Expansion *expansion;
    Tally tally;
    Graph upward;        /* made only if the forest's parents do not tell all */
    BreadthSearch above; /* for descendants */
    uint32_t *changes;   /* by version: in a forest, what is on its way up */
} NodeCount;

typedef bool TurnCounter(NodeCount *count, const Turn turns[2], Error *error);

static bool count_in_parents(NodeCount *count, const Turn turns[2], Error *error) {
    const Expansion *expansion = count->expansion;
    const uint32_t *keys = expansion->timelines.keys;
    const Graph *upward = &count->upward;
    for (const Turn *turn = turns; turn < turns + 2; turn++) {
        for (uint32_t i = 0; i < turn->count; i++) {
            uint32_t node = turn->nodes[i];
            if (!task_tick(count->tally.task, count->tally.work++, error))
                return false;
            if (upward->starts)
                for (uint32_t edge = upward->starts[node]; edge < upward->starts[node + 1]; edge++)
                    *tally_touch(&count->tally, keys[upward->targets[edge]]) += turn->change;
            else if (expansion->forest.parents[node] != NO_NODE)
                *tally_touch(&count->tally, keys[expansion->forest.parents[node]]) += turn->change;
        }
    }
    return true;
}

static bool count_in_graph_ancestors(NodeCount *count, const Turn turns[2], Error *error) {
    Tally *tally = &count->tally;
    for (const Turn *turn = turns; turn < turns + 2; turn++) {
        for (uint32_t i = 0; i < turn->count; i++) {
            search_clear(&count->above);
            search_seed(&count->above, turn->nodes[i]);
            if (!search_spread(&count->above, tally->task, &count->upward, ANY_DEPTH, error))
                return false;
            for (uint32_t place = 1; place < count->above.count; place++) {
                *tally_touch(tally, count->expansion->timelines.keys[count->above.found[place]]) +=
                    turn->change;
                if (!task_tick(tally->task, tally->work++, error))
                    return false;
            }
        }
    }
    return true;
}

/* The changes are added up on their way, so a moment visits each ancestor once however much changes below. */
static bool count_in_forest_ancestors(NodeCount *count, const Turn turns[2], Error *error) {
    Tally *tally = &count->tally;
    const uint32_t *parents = count->expansion->forest.parents;
    BreadthSearch *above = &count->above;
    search_clear(above);
    for (const Turn *turn = turns; turn < turns + 2; turn++) {
        for (uint32_t i = 0; i < turn->count; i++) {
            uint32_t node = parents[turn->nodes[i]];
            if (node != NO_NODE)
                count->changes[node] += turn->change;
            for (; node != NO_NODE && !search_has(above, node); node = parents[node])
                search_seed(above, node);
        }
    }
    if (!order_numbers(tally->task, above->found, above->count, error))
        return false;
    for (uint32_t i = above->count; i-- > 0;) {
        uint32_t node = above->found[i];
        *tally_touch(tally, count->expansion->timelines.keys[node]) += count->changes[node];
        if (parents[node] != NO_NODE)
            count->changes[parents[node]] += count->changes[node];
        count->changes[node] = 0;
    }
    return true;
}

static Turn turn_at(const Members *turning, Moment now, uint32_t change) {
    return (Turn){turning->rows + turning->starts[now], turning->starts[now + 1] - turning->starts[now],
                  change};
}

static bool count_versions(NodeCount *count, const Graph *graph, TurnCounter *counter, Error *error) {
    Tally *tally = &count->tally;
    const Expansion *expansion = count->expansion;
    Turns turns;
    if ((!expansion->is_forest &&
         !graph_reverse(tally->task, &tally->scratch, graph, &count->upward, error)) ||
        !calendar_turns(tally->task, &tally->scratch, &expansion->calendar, expansion->timelines.periods,
                        graph->node_count, &turns, error))
        return false;
    for (Moment now = 0; now < expansion->calendar.last; now++) {
        Turn both[] = {turn_at(&turns.beginning, now, 1), turn_at(&turns.ceasing, now, -1U)};
        if (!counter(count, both, error) || !tally_read(tally, now, error))
            return false;
    }
    return true;
}

bool history_of_children(Task *task, Arena *arena, const Expansion *expansion, History *out, Error *error) {
    NodeCount count = {expansion};
    bool ok = tally_start(&count.tally, task, expansion->timelines.count, error) &&
              count_versions(&count, &expansion->graph, count_in_parents, error);
    return tally_finish(&count.tally, ok, arena, out, error);
}

bool history_of_descendants(Task *task, Arena *arena, const Expansion *expansion, History *out,
                            Error *error) {
    NodeCount count = {expansion};
    uint32_t versions = expansion->graph.node_count;
    bool ok = tally_start(&count.tally, task, expansion->timelines.count, error) &&
              search_start(&count.above, &count.tally.scratch, versions, error);
    count.changes = ok ? NEW(&count.tally.scratch, uint32_t, versions, error) : NULL;
    ok = count.changes &&
         count_versions(&count, &expansion->followed,
                        expansion->is_forest ? count_in_forest_ancestors : count_in_graph_ancestors, error);
    return tally_finish(&count.tally, ok, arena, out, error);
}
