/* A cascade over a dated hierarchy: at each instant, its result is that of the hierarchy of that instant.
 *
 * The versions of the hierarchy are not fine enough for that. A parent's budget may change with nothing else,
 * and its children get no new version. So each version is divided into pieces, wherever a column that the
 * expressions read changes, or what a parent hands down. A change that is not read, or that leaves the result
 * as it was, goes no further, so the work follows the size of the result. */
#include "steps/cascade/cascade.h"
#include "steps/expand/ports/ports.h"

typedef struct {
    uint32_t first;
    uint32_t end;
} Range;

struct CascadePeriods {
    /* The rows of `nodes`, which lists each timeline's in the order of time. */
    Range *rows;          /* by timeline */
    const Moment *froms;  /* by row */
    Moment *steady_until; /* by row: when a column that is read next changes */

    /* The pieces at which something changes for the children, with the moments when they begin. */
    Range *changes_of; /* by head: its own and its echoes', in the order of time */
    uint32_t *changes;
    Moment *change_froms;
    size_t change_count;
    size_t change_capacity;
    size_t from_capacity;
};

static bool show_the_same(const Table *nodes, const InputColumns *columns, uint32_t row, uint32_t other_row) {
    for (size_t i = 0; row != other_row && i < columns->count; i++)
        if (!keys_equal(&nodes->columns[columns->items[i].column], row, other_row))
            return false;
    return true;
}

static bool index_rows(const Cascade *cascade, CascadePeriods *periods, Error *error) {
    const Table *nodes = cascade->nodes;
    const CascadeSettings *settings = cascade->settings;
    const uint32_t *keys = expand_hierarchy(cascade->run->inputs[0].run)->dating->row_keys;
    /* The last two columns are the period, as selections by moment. */
    const Moment *tos = nodes->columns[nodes->column_count - 1].selection;
    periods->froms = nodes->columns[nodes->column_count - 2].selection;
    for (uint32_t row = (uint32_t)nodes->row_count; row-- > 0;) {
        Range *range = &periods->rows[keys[row]];
        bool is_last = !range->end;
        *range = (Range){row, is_last ? row + 1 : range->end};
        bool stays = !is_last && show_the_same(nodes, &settings->own_columns, row, row + 1) &&
                     show_the_same(nodes, &settings->parent_columns, row, row + 1);
        periods->steady_until[row] = stays ? periods->steady_until[row + 1] : tos[row];
        if (!task_tick(cascade->run->task, row, error))
            return false;
    }
    return true;
}

/* A head and its echoes have the same parents and so one load level, on which this keeps them together. */
const uint32_t *cascade_start_periods(Cascade *cascade, Error *error) {
    StepRun *run = cascade->run;
    const Expansion *expansion = cascade->expansion;
    uint32_t count = expansion->graph.node_count;
    CascadePeriods *periods = cascade->periods = NEW(run->scratch, CascadePeriods, 1, error);
    if (!periods)
        return NULL;
    periods->rows = NEW(run->scratch, Range, expansion->timelines.count, error);
    periods->steady_until = NEW(run->scratch, Moment, cascade->nodes->row_count, error);
    periods->changes_of = NEW(run->scratch, Range, count, error);
    if (!periods->rows || !periods->steady_until || !periods->changes_of ||
        !index_rows(cascade, periods, error))
        return NULL;
    Members by_level;
    bool ok = regroup(run->task, run->scratch, expansion->timelines.versions.rows, count,
                      expansion->load_levels, count, &by_level, error);
    return ok ? by_level.rows : NULL;
}

/* The last place in the range that begins no later than `now`. */
static uint32_t find_holding(const Moment *froms, Range range, Moment now) {
    while (range.end - range.first > 1) {
        uint32_t middle = range.first + (range.end - range.first) / 2;
        *(froms[middle] <= now ? &range.first : &range.end) = middle;
    }
    return range.first;
}

uint32_t cascade_shown_row(const Cascade *cascade, uint32_t version, Period *period) {
    const CascadePeriods *periods = cascade->periods;
    Range rows = periods->rows[cascade->expansion->timelines.keys[version]];
    uint32_t row = find_holding(periods->froms, rows, period->from);
    if (periods->steady_until[row] < period->to)
        period->to = periods->steady_until[row];
    return row;
}

uint32_t cascade_parent_piece(const Cascade *cascade, uint32_t parent, Period *period) {
    const CascadePeriods *periods = cascade->periods;
    Range changes = periods->changes_of[parent];
    uint32_t change = find_holding(periods->change_froms, changes, period->from);
    if (change + 1 < changes.end && periods->change_froms[change + 1] < period->to)
        period->to = periods->change_froms[change + 1];
    return periods->changes[change];
}

static bool hands_down_the_same(const Cascade *cascade, size_t piece, size_t other) {
    return keys_equal(&cascade->results, piece, other) &&
           show_the_same(cascade->nodes, &cascade->settings->parent_columns, cascade->pieces[piece].shown,
                         cascade->pieces[other].shown);
}

bool cascade_hand_down(Cascade *cascade, size_t first, Error *error) {
    CascadePeriods *periods = cascade->periods;
    Arena *scratch = cascade->run->scratch;
    size_t most = periods->change_count + cascade->piece_count - first;
    if (!RESERVE(scratch, periods->changes, periods->change_capacity, most, error) ||
        !RESERVE(scratch, periods->change_froms, periods->from_capacity, most, error))
        return false;
    for (size_t piece = first; piece < cascade->piece_count; piece++) {
        Range *changes =
            &periods->changes_of[cascade->expansion->timelines.heads[cascade->pieces[piece].node]];
        if (!task_tick(cascade->run->task, piece, error))
            return false;
        if (!changes->end)
            changes->first = (uint32_t)periods->change_count;
        else if (hands_down_the_same(cascade, piece, piece - 1))
            continue;
        periods->changes[periods->change_count] = (uint32_t)piece;
        periods->change_froms[periods->change_count++] = cascade->pieces[piece].period.from;
        changes->end = (uint32_t)periods->change_count;
    }
    return true;
}

static bool line_up_pieces(const Cascade *cascade, Members *out, Error *error) {
    StepRun *run = cascade->run;
    const Timelines *timelines = &cascade->expansion->timelines;
    uint32_t *keys = NEW(run->scratch, uint32_t, cascade->piece_count, error);
    Moment *froms = NEW(run->scratch, Moment, cascade->piece_count, error);
    if (!keys || !froms)
        return false;
    for (size_t piece = 0; piece < cascade->piece_count; piece++) {
        keys[piece] = timelines->keys[cascade->pieces[piece].node];
        froms[piece] = cascade->pieces[piece].period.from;
    }
    Owned pieces = {keys, timelines->count, froms, cascade->piece_count};
    return calendar_line_up(run->task, run->scratch, &cascade->expansion->calendar, pieces, out, error);
}

bool cascade_fill_periods(const Cascade *cascade, Port *port, Error *error) {
    StepRun *run = cascade->run;
    size_t most = cascade->piece_count, count = 0;
    uint32_t *kept = NEW(run->arena, uint32_t, most, error), *shown = NEW(run->arena, uint32_t, most, error);
    Periods periods = {NEW(run->arena, Moment, most, error), NEW(run->arena, Moment, most, error)};
    Members timelines;
    if (!kept || !shown || !periods.froms || !periods.tos || !line_up_pieces(cascade, &timelines, error))
        return false;
    for (uint32_t key = 0; key < cascade->expansion->timelines.count; key++) {
        for (uint32_t i = timelines.starts[key]; i < timelines.starts[key + 1]; i++) {
            uint32_t piece = timelines.rows[i];
            Period period = cascade->pieces[piece].period;
            bool goes_on = i > timelines.starts[key] && periods.tos[count - 1] == period.from &&
                           keys_equal(&cascade->results, piece, kept[count - 1]);
            if (!goes_on) {
                kept[count] = piece;
                shown[count] = cascade->pieces[piece].shown;
                periods.froms[count++] = period.from;
            }
            periods.tos[count - 1] = period.to;
            if (!task_tick(run->task, i, error))
                return false;
        }
    }
    Table *table = &port->rows.table;
    column_take_slots(&table->columns[RESULT_VALUE], cascade->results, kept);
    column_take_slots(&table->columns[table->column_count - 2], cascade->expansion->calendar.starts,
                      periods.froms);
    column_take_slots(&table->columns[table->column_count - 1], cascade->expansion->calendar.ends,
                      periods.tos);
    return port_fill(run, port, 0, shown, count, error);
}
