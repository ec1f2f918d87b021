/* A lookup gives each left row once, so where a row has several matches it must make one of them. The option
 * `pick` says how. Without it the matches must be equal in every column that they add. Left rows with one key
 * share a group of matches, and each group is looked at once. */
#include "steps/aggregate/aggregate.h"
#include "steps/join/join.h"
#include "table/cast.h"

#include <inttypes.h>

static bool refuse_difference(const Join *join, size_t row, const Column *column, const uint32_t rights[2],
                              Error *error) {
    StepRun *run = join->run;
    const Table *right = join->tables[RIGHT];
    char scratch[2][VALUE_TEXT_SIZE];
    Text first = column_spelling(column, rights[0], scratch[0]);
    Text second = column_spelling(column, rights[1], scratch[1]);
    error_set(error, ERROR_SEVERAL_MATCHES,
              "a row of \"%s\" matches rows %" PRIu64 " and %" PRIu64
              " of \"%s\", whose \"%s\" is \"%.*s\" and \"%.*s\"",
              run->step->inputs[LEFT].step->name, table_row_number(run->task, right, rights[0]),
              table_row_number(run->task, right, rights[1]), run->step->inputs[RIGHT].step->name,
              column->name, TEXT_ARG(first), TEXT_ARG(second));
    error_hint(error, "Add a key, a condition or an \"order_by\" that leaves one match, or set \"pick\" to "
                      "\"first\" or \"lowest\".");
    table_locate(run->task, join->tables[LEFT], row, NULL, error);
    step_point(run->step, "pick", error);
    return false;
}

static bool check_equal(const Join *join, size_t row, const uint32_t *rights, size_t count, Error *error) {
    const Table *right = join->tables[RIGHT];
    for (size_t i = 1; i < count; i++) {
        for (const Column *column = right->columns; column < right->columns + right->column_count; column++)
            if (!keys_equal(column, rights[0], rights[i]))
                return refuse_difference(join, row, column, (uint32_t[]){rights[0], rights[i]}, error);
        if (!task_tick(join->run->task, i, error))
            return false;
    }
    return true;
}

/* Of equal values, the earliest row's. */
static size_t find_lowest(const Column *column, const RowMatches *matches) {
    size_t lowest = 0;
    Value held = column_value(column, matches->rights[0]);
    for (size_t i = 1; i < matches->count; i++) {
        Value value = column_value(column, matches->rights[i]);
        int order = value.is_null ? 1 : held.is_null ? -1 : value_compare(value, held);
        if (order < 0 || (order == 0 && matches->rights[i] < matches->rights[lowest])) {
            lowest = i;
            held = value;
        }
    }
    return lowest;
}

bool join_keep_for_lookup(const Join *join, RowMatches *matches, Error *error) {
    const Table *right = join->tables[RIGHT];
    if (join->pick == PICK_IF_EQUAL)
        return check_equal(join, matches->left, matches->rights, matches->count, error);
    for (size_t i = 0; join->pick == PICK_LOWEST && i < right->column_count; i++) {
        keep_match(matches, find_lowest(&right->columns[i], matches));
        if (matches->count > BATCH_ROWS && !task_check(join->run->task, error))
            return false;
    }
    return true;
}

/* Gives each left row one whole right row, or NO_ROW. */
static uint32_t *choose_rows(const Join *join, const Matches *matches, Error *error) {
    StepRun *run = join->run;
    size_t left_rows = join->tables[LEFT]->row_count;
    uint32_t *chosen = NEW(run->arena, uint32_t, left_rows, error);
    bool *is_checked = chosen ? NEW(run->scratch, bool, matches->group_count, error) : NULL;
    if (!is_checked)
        return NULL;
    for (size_t row = 0; row < left_rows; row++) {
        Span span = matches_of(matches, row);
        const uint32_t *rights = matches->members.rows + span.first;
        size_t group = matches->groups ? matches->groups[row] : row;
        chosen[row] = span.count ? rights[0] : NO_ROW;
        if (join->pick == PICK_IF_EQUAL && span.count > 1 && !is_checked[group]) {
            is_checked[group] = true;
            if (!check_equal(join, row, rights, span.count, error))
                return NULL;
        }
        if (!task_tick(run->task, row, error))
            return NULL;
    }
    return chosen;
}

/* Replaces a whole right column with its lowest value among each left row's matches. */
static bool take_lowest(const Join *join, const Matches *matches, const uint32_t *member_groups,
                        Column *column, Error *error) {
    StepRun *run = join->run;
    if (!column_check_order(run->task, column, error))
        return false;
    Measure lowest = {.name = column->name, .aggregate = AGGREGATE_MIN, .values = *column};
    Accumulator *accumulator = accumulator_start(run, &lowest, matches->group_count, error);
    size_t member_count = matches->members.starts[matches->group_count];
    if (!accumulator ||
        !accumulator_add(accumulator, matches->members.rows, member_groups, member_count, error))
        return false;
    if (!accumulator_finish(accumulator, column, error))
        return false;
    /* A finished `min` has a selection, so this copies `groups` and does not borrow it. */
    return !matches->groups ||
           column_select(run->arena, column, matches->groups, join->tables[LEFT]->row_count, column, error);
}

static bool fill_lowest(const Join *join, const Matches *matches, Port *port, Error *error) {
    StepRun *run = join->run;
    const Table *left = join->tables[LEFT];
    const uint32_t *starts = matches->members.starts;
    uint32_t *member_groups = NEW(run->scratch, uint32_t, starts[matches->group_count], error);
    Column origins = port->rows.table.origins;
    if (!member_groups || !port_fill(run, port, RIGHT, NULL, left->row_count, error))
        return false;
    port->rows.table.origins = origins;
    for (uint32_t group = 0; group < matches->group_count; group++)
        for (size_t i = starts[group]; i < starts[group + 1]; i++)
            member_groups[i] = group;
    for (size_t i = left->column_count; i < port->rows.table.column_count; i++)
        if (!take_lowest(join, matches, member_groups, &port->rows.table.columns[i], error))
            return false;
    return true;
}

bool join_fill_lookup(const Join *join, const Matches *matches, Error *error) {
    StepRun *run = join->run;
    Port *port = &run->ports[PORT_RESULT];
    size_t left_rows = join->tables[LEFT]->row_count;
    if (!port_fill(run, port, LEFT, NULL, left_rows, error))
        return false;
    if (join->pick == PICK_LOWEST)
        return fill_lowest(join, matches, port, error);
    const uint32_t *chosen = choose_rows(join, matches, error);
    return chosen && port_fill(run, port, RIGHT, chosen, left_rows, error);
}
