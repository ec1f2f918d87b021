/* The port `nodes` of a dated hierarchy. Most of its columns stay the same throughout a version. Those that
 * look downward or sideways do not, and come from histories. So each node's versions are taken in turn and
 * divided wherever such a number changes, and a piece that differs in nothing from the one before just
 * extends it. */
#include "steps/expand/dated/history.h"
#include "steps/expand/stamps/stamps.h"

#include <assert.h>

enum { CHILD_COUNT, SORT_ORDER, DESCENDANT_COUNT, COUNTERS };

typedef struct {
    size_t column; /* NO_COLUMN if it was not asked for */
    History history;
    uint32_t *values; /* by piece */
} Counter;

typedef struct {
    StepRun *run;
    const Expansion *expansion;
    Table steady; /* by version: the columns that no counter fills */
    Counter counters[COUNTERS];

    /* By piece. */
    uint32_t *versions;
    uint32_t *keys;
    Periods periods;
    size_t count;
} NodePieces;

static bool find_histories(NodePieces *pieces, const Table *nodes, Error *error) {
    static const char *const NAMES[COUNTERS] = {"child_count", "sort_order", "descendant_count"};
    static NodeHistory *const FINDERS[COUNTERS] = {NULL, history_of_sort_order, history_of_descendants};
    StepRun *run = pieces->run;
    pieces->counters[CHILD_COUNT] = (Counter){NODES_CHILD_COUNT, pieces->expansion->timelines.children};
    for (size_t i = SORT_ORDER; i < COUNTERS; i++) {
        Counter *counter = &pieces->counters[i];
        counter->column = option_lists(run->spec, "add", NAMES[i]) ? table_find(nodes, NAMES[i]) : NO_COLUMN;
        if (counter->column != NO_COLUMN &&
            !FINDERS[i](run->task, run->scratch, pieces->expansion, &counter->history, error))
            return false;
    }
    return true;
}

static bool is_steady(const NodePieces *pieces, const Table *nodes, size_t column) {
    for (size_t i = 0; i < COUNTERS; i++)
        if (pieces->counters[i].column == column)
            return false;
    return column != NODES_IS_LEAF && column < nodes->column_count - 2;
}

/* There is at most a piece for each version and each reading. */
static bool make_room(NodePieces *pieces, Error *error) {
    Arena *arena = pieces->run->arena;
    uint64_t most = pieces->expansion->graph.node_count;
    for (const Counter *counter = pieces->counters; counter < pieces->counters + COUNTERS; counter++)
        most +=
            counter->column == NO_COLUMN ? 0 : counter->history.starts[pieces->expansion->timelines.count];
    if (most >= NO_ROW)
        return budget_refuse(arena->budget, error);
    for (Counter *counter = pieces->counters; counter < pieces->counters + COUNTERS; counter++)
        if (counter->column != NO_COLUMN && !(counter->values = NEW(arena, uint32_t, most, error)))
            return false;
    pieces->versions = NEW(arena, uint32_t, most, error);
    pieces->keys = NEW(arena, uint32_t, most, error);
    pieces->periods = (Periods){NEW(arena, Moment, most, error), NEW(arena, Moment, most, error)};
    return pieces->versions && pieces->keys && pieces->periods.froms && pieces->periods.tos;
}

static bool show_the_same(const NodePieces *pieces, uint32_t version, uint32_t other) {
    const Table *steady = &pieces->steady;
    if (version == other)
        return true;
    if (pieces->expansion->load_levels[version] != pieces->expansion->load_levels[other])
        return false;
    for (const Column *column = steady->columns + NODES_PARENT_ID;
         column < steady->columns + steady->column_count; column++)
        if (column_slot(column, version) != column_slot(column, other) && !keys_equal(column, version, other))
            return false;
    return true;
}

/* Adds the piece that begins at `from`, and gives its end. */
static Moment add_piece(NodePieces *pieces, uint32_t key, uint32_t version, Moment from) {
    size_t at = pieces->count;
    Moment to = pieces->expansion->timelines.periods.tos[version];
    bool is_same = at && pieces->keys[at - 1] == key && pieces->periods.tos[at - 1] == from;
    for (Counter *counter = pieces->counters; counter < pieces->counters + COUNTERS; counter++) {
        if (counter->column == NO_COLUMN)
            continue;
        assert(counter->values);
        counter->values[at] = history_at(&counter->history, key, from, &to);
        is_same = is_same && counter->values[at] == counter->values[at - 1];
    }
    if (!is_same || !show_the_same(pieces, pieces->versions[at - 1], version)) {
        pieces->versions[at] = version;
        pieces->keys[at] = key;
        pieces->periods.froms[pieces->count++] = from;
    }
    return pieces->periods.tos[pieces->count - 1] = to;
}

static bool list_pieces(NodePieces *pieces, Error *error) {
    const Timelines *timelines = &pieces->expansion->timelines;
    size_t work = 0;
    for (uint32_t key = 0; key < timelines->count; key++) {
        for (uint32_t i = timelines->versions.starts[key]; i < timelines->versions.starts[key + 1]; i++) {
            uint32_t version = timelines->versions.rows[i];
            for (Moment now = timelines->periods.froms[version]; now < timelines->periods.tos[version];) {
                now = add_piece(pieces, key, version, now);
                if (!task_tick(pieces->run->task, work++, error))
                    return false;
            }
        }
    }
    return true;
}

static bool fill_pieces(const NodePieces *pieces, Table *nodes, Error *error) {
    Arena *arena = pieces->run->arena;
    Table selected;
    if (!table_select(arena, &pieces->steady, pieces->versions, pieces->count, &selected, error))
        return false;
    nodes->row_count = pieces->count;
    nodes->origins = selected.origins;
    for (size_t i = 0; i < nodes->column_count; i++)
        if (is_steady(pieces, nodes, i))
            nodes->columns[i] = *selected.columns++;
    take_periods(&pieces->expansion->calendar, pieces->periods, nodes->columns + nodes->column_count - 2);
    for (const Counter *counter = pieces->counters; counter < pieces->counters + COUNTERS; counter++)
        if (counter->column != NO_COLUMN && !column_take_numbers(arena, &nodes->columns[counter->column],
                                                                 counter->values, pieces->count, 0, error))
            return false;
    return column_take_numbers(arena, &nodes->columns[NODES_IS_LEAF], pieces->counters[CHILD_COUNT].values,
                               pieces->count, 0, error);
}

bool date_nodes(StepRun *run, const Expansion *expansion, Table *nodes, Dating *dating, Error *error) {
    NodePieces pieces = {run, expansion, *nodes};
    pieces.steady.columns = NEW(run->scratch, Column, nodes->column_count, error);
    pieces.steady.column_count = 0;
    if (!pieces.steady.columns || !find_histories(&pieces, nodes, error) || !make_room(&pieces, error))
        return false;
    for (size_t i = 0; i < nodes->column_count; i++)
        if (is_steady(&pieces, nodes, i))
            pieces.steady.columns[pieces.steady.column_count++] = nodes->columns[i];
    dating->row_keys = pieces.keys;
    return list_pieces(&pieces, error) && fill_pieces(&pieces, nodes, error);
}
