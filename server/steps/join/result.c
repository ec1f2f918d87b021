/* Fills a join's ports from its matches. It counts them first, so that a result past the row limit is
 * refused before it is built. Then it lists the left and the right row behind each row of the result. The
 * columns share their inputs' values through those two lists; only the key of a full join is copied. */
#include "steps/join/join.h"
#include "table/stack.h"

#include <assert.h>

typedef struct {
    bool *is_matched[JOIN_SIDES];
    size_t unmatched[JOIN_SIDES];
    uint64_t pairs;
    size_t repeated; /* left rows with several matches */
} MatchCounts;

static bool count_left(const Join *join, const Matches *matches, bool *is_found, MatchCounts *counts,
                       Error *error) {
    for (size_t row = 0; row < join->tables[LEFT]->row_count; row++) {
        size_t count = matches_of(matches, row).count;
        counts->is_matched[LEFT][row] = count > 0;
        counts->unmatched[LEFT] += count == 0;
        counts->pairs += count;
        counts->repeated += count > 1;
        if (is_found && count)
            is_found[matches->groups[row]] = true;
        if (!task_tick(join->run->task, row, error))
            return false;
    }
    return true;
}

static bool mark_right(Task *task, const uint32_t *rows, size_t first, size_t end, bool *is_matched,
                       Error *error) {
    for (size_t i = first; i < end; i++) {
        is_matched[rows[i]] = true;
        if (!task_tick(task, i, error))
            return false;
    }
    return true;
}

static bool count_right(const Join *join, const Matches *matches, const bool *is_found, MatchCounts *counts,
                        Error *error) {
    Task *task = join->run->task;
    Members members = matches->members;
    bool *is_matched = counts->is_matched[RIGHT];
    if (!is_found &&
        !mark_right(task, members.rows, 0, members.starts[matches->group_count], is_matched, error))
        return false;
    for (size_t group = 0; is_found && group < matches->group_count; group++) {
        if (is_found[group] && !mark_right(task, members.rows, members.starts[group],
                                           members.starts[group + 1], is_matched, error))
            return false;
    }
    for (size_t row = 0; row < join->tables[RIGHT]->row_count; row++)
        counts->unmatched[RIGHT] += !is_matched[row];
    return true;
}

static bool count_matches(const Join *join, const Matches *matches, MatchCounts *counts, Error *error) {
    Arena *scratch = join->run->scratch;
    bool *is_found = NULL; /* by group, where left rows share groups */
    *counts = (MatchCounts){.is_matched[RIGHT] = matches->is_right_matched, .pairs = matches->unlisted};
    if (matches->groups && !(is_found = NEW(scratch, bool, matches->group_count, error)))
        return false;
    for (int side = LEFT; side < JOIN_SIDES; side++)
        if (!counts->is_matched[side] &&
            !(counts->is_matched[side] = NEW(scratch, bool, join->tables[side]->row_count, error)))
            return false;
    return count_left(join, matches, is_found, counts, error) &&
           count_right(join, matches, is_found, counts, error);
}

/* The rows of each side that make up the result. */
typedef struct {
    uint32_t *rows[JOIN_SIDES]; /* the left's is NULL when it is just the left rows in order */
    size_t count;
    size_t with_left; /* how many come before the unmatched right rows */
} Pairs;

static inline void add_pair(Pairs *pairs, size_t left, uint32_t right) {
    if (pairs->rows[LEFT])
        pairs->rows[LEFT][pairs->count] = (uint32_t)left;
    pairs->rows[RIGHT][pairs->count++] = right;
}

static bool list_pairs(const Join *join, const Matches *matches, const MatchCounts *counts, Pairs *pairs,
                       Error *error) {
    StepRun *run = join->run;
    bool keeps_left = join_keeps_unmatched(join, LEFT), keeps_right = join_keeps_unmatched(join, RIGHT);
    size_t left_rows = join->tables[LEFT]->row_count;
    uint64_t with_left = counts->pairs + (keeps_left ? counts->unmatched[LEFT] : 0);
    uint64_t count = with_left + (keeps_right ? counts->unmatched[RIGHT] : 0);
    bool is_just_left = counts->repeated == 0 && with_left == left_rows && count == left_rows;
    *pairs = (Pairs){.with_left = with_left};
    if (!allow_table_rows(run, count, "the join", error) ||
        !(pairs->rows[RIGHT] = NEW(run->arena, uint32_t, count, error)) ||
        (!is_just_left && !(pairs->rows[LEFT] = NEW(run->arena, uint32_t, count, error))))
        return false;
    for (size_t row = 0; row < left_rows; row++) {
        Span span = matches_of(matches, row);
        for (size_t i = 0; i < span.count; i++) {
            if (!task_tick(run->task, pairs->count, error))
                return false;
            add_pair(pairs, row, matches->members.rows[span.first + i]);
        }
        if (span.count == 0 && keeps_left)
            add_pair(pairs, row, NO_ROW);
    }
    for (uint32_t row = 0; pairs->count < count; row++) {
        if (!counts->is_matched[RIGHT][row])
            add_pair(pairs, NO_ROW, row);
    }
    assert(pairs->count == count);
    return true;
}

/* The left column on the rows that have a left row, and then the right one. NULL gives nulls. */
static bool merge_sides(const Join *join, const Pairs *pairs, const Column *const sides[JOIN_SIDES],
                        Column *out, Error *error) {
    StepRun *run = join->run;
    Column selected[JOIN_SIDES];
    StackPart parts[JOIN_SIDES] = {{NULL, pairs->with_left}, {NULL, pairs->count - pairs->with_left}};
    const uint32_t *rows[JOIN_SIDES] = {pairs->rows[LEFT], pairs->rows[RIGHT] + pairs->with_left};
    for (int side = LEFT; side < JOIN_SIDES; side++) {
        parts[side].column = sides[side] && rows[side] ? &selected[side] : sides[side];
        if (sides[side] && rows[side] &&
            !column_select(run->scratch, sides[side], rows[side], parts[side].rows, &selected[side], error))
            return false;
    }
    return stack_columns(run->task, run->arena, parts, JOIN_SIDES, out, error);
}

static bool fill_result(const Join *join, const Matches *matches, const MatchCounts *counts, Error *error) {
    Port *port = &join->run->ports[PORT_RESULT];
    const Table *left = join->tables[LEFT], *right = join->tables[RIGHT];
    Table *result = &port->rows.table;
    Pairs pairs;
    if (!list_pairs(join, matches, counts, &pairs, error))
        return false;
    if (pairs.count > pairs.with_left && left->origins.integers) {
        const Column *origins[] = {&left->origins, right->origins.integers ? &right->origins : NULL};
        result->origins.type = TYPE_INTEGER;
        if (!merge_sides(join, &pairs, origins, &result->origins, error))
            return false;
    }
    for (size_t column = 0; join->type == JOIN_FULL && column < left->column_count; column++) {
        if (join->twins[column] == NO_COLUMN)
            continue;
        const Column *keys[] = {&left->columns[column], &right->columns[join->twins[column]]};
        if (!merge_sides(join, &pairs, keys, &result->columns[column], error))
            return false;
    }
    return port_fill(join->run, port, LEFT, pairs.rows[LEFT], pairs.count, error) &&
           port_fill(join->run, port, RIGHT, pairs.rows[RIGHT], pairs.count, error);
}

bool join_fill_ports(const Join *join, const Matches *matches, bool *has_matches, Error *error) {
    StepRun *run = join->run;
    MatchCounts counts;
    if (!count_matches(join, matches, &counts, error))
        return false;
    *has_matches = counts.pairs > 0;
    json_object_set_new(run->summary, "matches", json_integer((json_int_t)counts.pairs));
    for (size_t side = LEFT; side < JOIN_SIDES; side++) {
        Port *port = &run->ports[PORT_LEFT_UNMATCHED + side];
        json_object_set_new(run->summary, run->step->ports[PORT_LEFT_UNMATCHED + side].type->name,
                            json_integer((json_int_t)counts.unmatched[side]));
        if (!pass_marked(run, port, side, counts.is_matched[side], false, counts.unmatched[side], error))
            return false;
    }
    if (!run->ports[PORT_RESULT].is_wanted)
        return true;
    return join->type == JOIN_LOOKUP && counts.repeated ? join_fill_lookup(join, matches, error)
                                                        : fill_result(join, matches, &counts, error);
}
