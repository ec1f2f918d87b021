/* Each history is one sweep through time, which keeps every owner's number as it stands, and takes a reading
 * of those that a moment has changed. */
#include "steps/expand/dated/history.h"

#include "table/order.h"

typedef struct {
    Task *task;
    Arena scratch;
    const Expansion *expansion;
    size_t owner_count;
    size_t work;

    /* By owner. */
    uint32_t *values;
    uint32_t *last_read;
    bool *is_touched;
    uint32_t *touched;
    size_t touched_count;

    /* In the order that they were taken. */
    Reading *readings;
    uint32_t *owners;
    size_t count;
    size_t capacity;
} Tally;

static bool tally_start(Tally *tally, Task *task, const Expansion *expansion, size_t owner_count,
                        Error *error) {
    *tally = (Tally){task, arena_make(&task->budget), expansion, owner_count};
    tally->values = NEW(&tally->scratch, uint32_t, owner_count, error);
    tally->last_read = NEW(&tally->scratch, uint32_t, owner_count, error);
    tally->is_touched = NEW(&tally->scratch, bool, owner_count, error);
    tally->touched = NEW(&tally->scratch, uint32_t, owner_count, error);
    return tally->values && tally->last_read && tally->is_touched && tally->touched;
}

/* The owner's number, to be changed. It may pass below 0 and wrap on its way. */
static uint32_t *touch(Tally *tally, uint32_t owner) {
    if (!tally->is_touched[owner])
        tally->touched[tally->touched_count++] = owner;
    tally->is_touched[owner] = true;
    return &tally->values[owner];
}

static bool take_readings(Tally *tally, Moment now, Error *error) {
    size_t capacity = tally->capacity, most = tally->count + tally->touched_count;
    if (!RESERVE(&tally->scratch, tally->readings, capacity, most, error) ||
        !RESERVE(&tally->scratch, tally->owners, tally->capacity, most, error))
        return false;
    for (size_t i = 0; i < tally->touched_count; i++) {
        uint32_t owner = tally->touched[i];
        tally->is_touched[owner] = false;
        if (tally->values[owner] == tally->last_read[owner])
            continue;
        tally->last_read[owner] = tally->values[owner];
        tally->readings[tally->count] = (Reading){now, tally->values[owner]};
        tally->owners[tally->count++] = owner;
    }
    bool is_large = tally->touched_count > BATCH_ROWS;
    tally->touched_count = 0;
    if (tally->count >= NO_ROW / 2)
        return budget_refuse(&tally->task->budget, error);
    return is_large ? task_check(tally->task, error) : task_tick(tally->task, tally->work++, error);
}

/* Frees the tally, whether or not all has gone well. */
static bool tally_finish(Tally *tally, bool ok, Arena *arena, History *out, Error *error) {
    Members by_owner;
    ok = ok &&
         keys_members(tally->task, arena, tally->owners, tally->count, tally->owner_count, &by_owner, error);
    Reading *readings = ok ? NEW(arena, Reading, tally->count, error) : NULL;
    if (readings) {
        for (size_t i = 0; i < tally->count; i++)
            readings[i] = tally->readings[by_owner.rows[i]];
        arena_release(arena, by_owner.rows);
        *out = (History){by_owner.starts, readings};
    }
    arena_free(&tally->scratch);
    return readings != NULL;
}

static void count_turning(Tally *tally, const Members *turning, Moment now, const uint32_t *owners,
                          uint32_t change) {
    for (uint32_t i = turning->starts[now]; i < turning->starts[now + 1]; i++)
        if (owners[turning->rows[i]] != NO_ROW)
            *touch(tally, owners[turning->rows[i]]) += change;
}

static bool count_rows(Tally *tally, const uint32_t *owners, Error *error) {
    const Expansion *expansion = tally->expansion;
    Turns turns;
    if (!calendar_turns(tally->task, &tally->scratch, &expansion->calendar, expansion->periods,
                        expansion->rows.row_count, &turns, error))
        return false;
    for (Moment now = 0; now < expansion->calendar.last; now++) {
        count_turning(tally, &turns.beginning, now, owners, 1);
        count_turning(tally, &turns.ceasing, now, owners, -1U);
        if (!take_readings(tally, now, error))
            return false;
    }
    return true;
}

bool history_of_rows(Task *task, Arena *arena, const Expansion *expansion, const uint32_t *owners,
                     size_t owner_count, History *out, Error *error) {
    Tally tally;
    bool ok = tally_start(&tally, task, expansion, owner_count, error) && count_rows(&tally, owners, error);
    return tally_finish(&tally, ok, arena, out, error);
}

/* Versions that begin or cease at one moment, and what each adds to the counts of those above it. */
typedef struct {
    const uint32_t *nodes;
    uint32_t count;
    uint32_t change;
} Turn;

typedef struct {
    Tally tally;
    Graph upward;        /* made only if the forest's parents do not tell all */
    BreadthSearch above; /* for descendants */
    uint32_t *changes;   /* by version: in a forest, what is on its way up */
} NodeCount;

typedef bool TurnCounter(NodeCount *count, const Turn turns[2], Error *error);

static bool count_in_parents(NodeCount *count, const Turn turns[2], Error *error) {
    const Expansion *expansion = count->tally.expansion;
    const uint32_t *keys = expansion->timelines.keys;
    const Graph *upward = &count->upward;
    for (const Turn *turn = turns; turn < turns + 2; turn++) {
        for (uint32_t i = 0; i < turn->count; i++) {
            uint32_t node = turn->nodes[i];
            if (!task_tick(count->tally.task, count->tally.work++, error))
                return false;
            if (upward->starts)
                for (uint32_t edge = upward->starts[node]; edge < upward->starts[node + 1]; edge++)
                    *touch(&count->tally, keys[upward->targets[edge]]) += turn->change;
            else if (expansion->forest.parents[node] != NO_NODE)
                *touch(&count->tally, keys[expansion->forest.parents[node]]) += turn->change;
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
                *touch(tally, tally->expansion->timelines.keys[count->above.found[place]]) += turn->change;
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
    const uint32_t *parents = tally->expansion->forest.parents;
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
        *touch(tally, tally->expansion->timelines.keys[node]) += count->changes[node];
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
    const Expansion *expansion = tally->expansion;
    Turns turns;
    if ((!expansion->is_forest &&
         !graph_reverse(tally->task, &tally->scratch, graph, &count->upward, error)) ||
        !calendar_turns(tally->task, &tally->scratch, &expansion->calendar, expansion->timelines.periods,
                        graph->node_count, &turns, error))
        return false;
    for (Moment now = 0; now < expansion->calendar.last; now++) {
        Turn both[] = {turn_at(&turns.beginning, now, 1), turn_at(&turns.ceasing, now, -1U)};
        if (!counter(count, both, error) || !take_readings(tally, now, error))
            return false;
    }
    return true;
}

bool history_of_children(Task *task, Arena *arena, const Expansion *expansion, History *out, Error *error) {
    NodeCount count = {0};
    bool ok = tally_start(&count.tally, task, expansion, expansion->timelines.count, error) &&
              count_versions(&count, &expansion->graph, count_in_parents, error);
    return tally_finish(&count.tally, ok, arena, out, error);
}

bool history_of_descendants(Task *task, Arena *arena, const Expansion *expansion, History *out,
                            Error *error) {
    NodeCount count = {0};
    uint32_t versions = expansion->graph.node_count;
    bool ok = tally_start(&count.tally, task, expansion, expansion->timelines.count, error) &&
              search_start(&count.above, &count.tally.scratch, versions, error);
    count.changes = ok ? NEW(&count.tally.scratch, uint32_t, versions, error) : NULL;
    ok = count.changes &&
         count_versions(&count, &expansion->followed,
                        expansion->is_forest ? count_in_forest_ancestors : count_in_graph_ancestors, error);
    return tally_finish(&count.tally, ok, arena, out, error);
}

/* One move shifts the position of a large share of all nodes, so each partition's forest is simply numbered
 * anew at every moment that changes it. */
typedef struct {
    Tally tally;
    const uint32_t *ranked; /* the versions by level, and then in sibling order */
    uint32_t *holding;      /* places in `ranked` */
    size_t holding_count;
    uint32_t *sizes; /* by timeline: of its subtree, and then the position of its next child */
} Numbering;

static bool number_forest(Numbering *numbering, Moment now, Moment *until, Error *error) {
    const Expansion *expansion = numbering->tally.expansion;
    const uint32_t *keys = expansion->timelines.keys, *parents = expansion->forest.parents;
    uint32_t *holding = numbering->holding, *sizes = numbering->sizes, next_top = 1;
    size_t count = 0;
    for (size_t i = 0; i < numbering->holding_count; i++) {
        uint32_t node = numbering->ranked[holding[i]];
        Moment to = expansion->timelines.periods.tos[node];
        if (to <= now)
            continue;
        *until = to < *until ? to : *until;
        holding[count++] = holding[i];
        sizes[keys[node]] = 1;
    }
    numbering->holding_count = count;
    if (!order_numbers(numbering->tally.task, holding, count, error))
        return false;
    for (size_t i = count; i-- > 0;) {
        uint32_t node = numbering->ranked[holding[i]];
        if (parents[node] != NO_NODE)
            sizes[keys[parents[node]]] += sizes[keys[node]];
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t node = numbering->ranked[holding[i]];
        uint32_t *next = parents[node] == NO_NODE ? &next_top : &sizes[keys[parents[node]]];
        uint32_t position = *touch(&numbering->tally, keys[node]) = *next;
        *next += sizes[keys[node]];
        sizes[keys[node]] = position + 1;
    }
    return take_readings(&numbering->tally, now, error);
}

/* `places` are those of one partition's versions, in the order of time. */
static bool number_partition(Numbering *numbering, const uint32_t *places, size_t count, Error *error) {
    const Expansion *expansion = numbering->tally.expansion;
    const Moment *froms = expansion->timelines.periods.froms;
    size_t next = 0;
    numbering->holding_count = 0;
    for (Moment now = 0, until; now < expansion->calendar.last; now = until) {
        for (; next < count && froms[numbering->ranked[places[next]]] == now; next++)
            numbering->holding[numbering->holding_count++] = places[next];
        until = next < count ? froms[numbering->ranked[places[next]]] : expansion->calendar.last;
        if (!number_forest(numbering, now, &until, error))
            return false;
    }
    return true;
}

static bool rank_versions(Numbering *numbering, Error *error) {
    const Expansion *expansion = numbering->tally.expansion;
    Task *task = numbering->tally.task;
    Arena *scratch = &numbering->tally.scratch;
    uint32_t count = expansion->graph.node_count;
    size_t rows = expansion->rows.row_count;
    const uint32_t *order =
        sort_keys_order(&expansion->settings.order, task, scratch, &expansion->rows, error);
    uint32_t *nodes = order ? new_unset(scratch, rows, error) : NULL;
    uint32_t *siblings = nodes ? NEW(scratch, uint32_t, count, error) : NULL;
    if (!siblings)
        return false;
    for (uint32_t node = 0; node < count; node++)
        nodes[expansion->node_rows[node]] = node;
    for (size_t i = 0, listed = 0; i < rows; i++)
        if (nodes[order[i]] != NO_NODE)
            siblings[listed++] = nodes[order[i]];
    Members by_level = {0};
    bool ok = regroup(task, scratch, siblings, count, expansion->levels, expansion->max_level + 1, &by_level,
                      error);
    numbering->ranked = by_level.rows;
    return ok;
}

static bool number_partitions(Numbering *numbering, Error *error) {
    const Expansion *expansion = numbering->tally.expansion;
    Arena *scratch = &numbering->tally.scratch;
    uint32_t count = expansion->graph.node_count;
    uint32_t *partitions = NEW(scratch, uint32_t, count, error);
    Moment *froms = NEW(scratch, Moment, count, error);
    numbering->holding = NEW(scratch, uint32_t, count, error);
    numbering->sizes = NEW(scratch, uint32_t, expansion->timelines.count, error);
    if (!partitions || !froms || !numbering->holding || !numbering->sizes || !rank_versions(numbering, error))
        return false;
    for (uint32_t place = 0; place < count; place++) {
        partitions[place] = node_partition(expansion, numbering->ranked[place]);
        froms[place] = expansion->timelines.periods.froms[numbering->ranked[place]];
    }
    Members lines;
    Owned places = {partitions, expansion->partitions.count, froms, count};
    if (!calendar_line_up(numbering->tally.task, scratch, &expansion->calendar, places, &lines, error))
        return false;
    for (size_t i = 0; i < expansion->partitions.count; i++)
        if (!number_partition(numbering, lines.rows + lines.starts[i], lines.starts[i + 1] - lines.starts[i],
                              error))
            return false;
    return true;
}

bool history_of_sort_order(Task *task, Arena *arena, const Expansion *expansion, History *out, Error *error) {
    Numbering numbering = {0};
    bool ok = tally_start(&numbering.tally, task, expansion, expansion->timelines.count, error) &&
              number_partitions(&numbering, error);
    return tally_finish(&numbering.tally, ok, arena, out, error);
}
