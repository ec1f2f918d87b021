/* `sort_order` over time. One move shifts the position of a large share of all nodes, so each partition's
 * forest is simply numbered anew at every moment that changes it. */
#include "steps/expand/dated/history.h"
#include "steps/expand/time/tally.h"

typedef struct {
    const Expansion *expansion;
    Tally tally;
    const uint32_t *ranked; /* the versions by level, and then in sibling order */
    uint32_t *holding;      /* places in `ranked` */
    size_t holding_count;
    uint32_t *sizes; /* by timeline: of its subtree, and then the position of its next child */

    /* For the tops that have only an implied row, unless `order_by` tells them apart. */
    Members naming_rows; /* by implied row: the rows that name it as their parent */
    Column first_rows;   /* by place: the first of those that holds */
} Numbering;

static bool is_implied(const Numbering *numbering, uint32_t place) {
    const Expansion *expansion = numbering->expansion;
    return expansion->node_rows[numbering->ranked[place]] >= expansion->listed_row_count;
}

static void find_first_naming_row(Numbering *numbering, uint32_t place, Moment now, Moment *until) {
    const Expansion *expansion = numbering->expansion;
    const Members *naming = &numbering->naming_rows;
    size_t implied = expansion->node_rows[numbering->ranked[place]] - expansion->listed_row_count;
    for (uint32_t i = naming->starts[implied]; i < naming->starts[implied + 1]; i++) {
        Period period = {expansion->periods.froms[naming->rows[i]], expansion->periods.tos[naming->rows[i]]};
        Moment change = now < period.from ? period.from : period.to;
        if (now < change && change < *until)
            *until = change;
        if (period.from <= now && now < period.to) {
            numbering->first_rows.integers[place] = naming->rows[i];
            return;
        }
    }
}

/* Implied rows come in the order in which the rows of the moment first name them. They tie in all else, so
 * they are adjacent. */
static bool order_implied_tops(Numbering *numbering, Moment now, Moment *until, Error *error) {
    uint32_t *holding = numbering->holding;
    size_t first = 0, end;
    if (!numbering->naming_rows.starts)
        return true;
    while (first < numbering->holding_count && !is_implied(numbering, holding[first]))
        first++;
    for (end = first; end < numbering->holding_count && is_implied(numbering, holding[end]); end++)
        find_first_naming_row(numbering, holding[end], now, until);
    return order_rows(numbering->tally.task, &(SortKey){&numbering->first_rows}, 1, holding + first,
                      end - first, error);
}

static bool list_naming_rows(Numbering *numbering, Error *error) {
    const Expansion *expansion = numbering->expansion;
    const ExpandSettings *settings = &expansion->settings;
    size_t listed = expansion->listed_row_count;
    bool is_needed = expansion->implied_parents != NULL;
    for (size_t i = 0; i < settings->id_parts.count; i++)
        is_needed &= !lists_column(&settings->order.columns, settings->id_parts.items[i].column);
    numbering->first_rows.type = TYPE_INTEGER;
    return !is_needed ||
           (column_allocate(&numbering->tally.scratch, &numbering->first_rows, expansion->graph.node_count,
                            error) &&
            keys_members(numbering->tally.task, &numbering->tally.scratch, expansion->implied_parents, listed,
                         expansion->rows.row_count - listed, &numbering->naming_rows, error));
}

static bool number_forest(Numbering *numbering, Moment now, Moment *until, Error *error) {
    const Expansion *expansion = numbering->expansion;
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
    if (!order_numbers(numbering->tally.task, holding, count, error) ||
        !order_implied_tops(numbering, now, until, error))
        return false;
    for (size_t i = count; i-- > 0;) {
        uint32_t node = numbering->ranked[holding[i]];
        if (parents[node] != NO_NODE)
            sizes[keys[parents[node]]] += sizes[keys[node]];
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t node = numbering->ranked[holding[i]];
        uint32_t *next = parents[node] == NO_NODE ? &next_top : &sizes[keys[parents[node]]];
        uint32_t position = *tally_touch(&numbering->tally, keys[node]) = *next;
        *next += sizes[keys[node]];
        sizes[keys[node]] = position + 1;
    }
    return tally_read(&numbering->tally, now, error);
}

/* `places` are those of one partition's versions, in the order of time. */
static bool number_partition(Numbering *numbering, const uint32_t *places, size_t count, Error *error) {
    const Expansion *expansion = numbering->expansion;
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
    const Expansion *expansion = numbering->expansion;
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
    const Expansion *expansion = numbering->expansion;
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
    if (!list_naming_rows(numbering, error))
        return false;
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
    Numbering numbering = {expansion};
    bool ok = tally_start(&numbering.tally, task, expansion->timelines.count, error) &&
              number_partitions(&numbering, error);
    return tally_finish(&numbering.tally, ok, arena, out, error);
}
