/* The report on keys that repeat, and the option `expect`. */
#include "base/limits.h"
#include "steps/join/join.h"

#include <inttypes.h>

enum { TOP_COUNT = 5 };

typedef struct {
    uint32_t rows;
    uint32_t first_row;
} KeyCount;

typedef struct {
    size_t values;
    size_t rows;
    KeyCount top[TOP_COUNT]; /* the most repeated first, and of those the earliest */
} Repeats;

static void note_repeat(Repeats *repeats, KeyCount key_count) {
    repeats->values++;
    repeats->rows += key_count.rows;
    for (KeyCount *held = repeats->top; held < repeats->top + TOP_COUNT; held++) {
        if (key_count.rows > held->rows ||
            (key_count.rows == held->rows && key_count.first_row < held->first_row)) {
            KeyCount displaced = *held;
            *held = key_count;
            key_count = displaced;
        }
    }
}

typedef struct {
    const uint32_t *groups; /* of each row; NO_ROW for none */
    const uint32_t *rows;   /* NULL for all of the side's */
    size_t count;
} GroupedRows;

static bool count_groups(StepRun *run, GroupedRows grouped, size_t group_count, Repeats *repeats,
                         Error *error) {
    KeyCount *counts = NEW(run->scratch, KeyCount, group_count, error);
    if (!counts)
        return false;
    /* Backwards, so that the row written last is the first. */
    for (size_t i = grouped.count; i-- > 0;) {
        uint32_t group = grouped.groups[i];
        if (group != NO_ROW)
            counts[group] = (KeyCount){counts[group].rows + 1, grouped.rows ? grouped.rows[i] : (uint32_t)i};
        if (!task_tick(run->task, i, error))
            return false;
    }
    for (size_t group = 0; group < group_count; group++) {
        if (counts[group].rows > 1)
            note_repeat(repeats, counts[group]);
    }
    arena_release(run->scratch, counts);
    return true;
}

/* Left rows that found a right group are grouped already. This groups the others. */
static bool count_unfound(const Join *join, const KeyMatch *match, Arena *scratch, Repeats *repeats,
                          Error *error) {
    StepRun *run = join->run;
    size_t left_rows = join->tables[LEFT]->row_count, count = 0;
    for (size_t row = 0; row < left_rows; row++)
        count += match->found[row] == NO_ROW;
    uint32_t *rows = NEW(scratch, uint32_t, count, error);
    KeyColumns *keys = rows ? NEW(scratch, KeyColumns, match->key_count, error) : NULL;
    if (!keys)
        return false;
    for (size_t row = 0, listed = 0; listed < count; row++) {
        rows[listed] = (uint32_t)row;
        listed += match->found[row] == NO_ROW;
    }
    for (size_t key = 0; key < match->key_count; key++) {
        keys[key].nulls_match = join->nulls_match;
        if (!column_select(scratch, &match->keys[key].sought, rows, count, &keys[key].known, error))
            return false;
    }
    KeyMatch unfound = {keys, match->key_count, .known_rows = count};
    return keys_match(run->task, scratch, &unfound, error) &&
           count_groups(run, (GroupedRows){unfound.known.numbers, rows, count}, unfound.known.count, repeats,
                        error);
}

static bool count_repeats(const Join *join, const KeyMatch *match, Repeats repeats[JOIN_SIDES],
                          Error *error) {
    StepRun *run = join->run;
    size_t group_count = match->known.count;
    GroupedRows right = {match->known.numbers, NULL, join->tables[RIGHT]->row_count};
    GroupedRows left = {match->found, NULL, join->tables[LEFT]->row_count};
    if (!count_groups(run, right, group_count, &repeats[RIGHT], error) ||
        !count_groups(run, left, group_count, &repeats[LEFT], error))
        return false;
    Arena scratch = arena_make(&run->task->budget);
    bool ok = count_unfound(join, match, &scratch, &repeats[LEFT], error);
    arena_free(&scratch);
    return ok;
}

json_t *join_key_to_json(const Join *join, int side, size_t row) {
    json_t *values = json_array();
    for (size_t key = 0; key < join->key_count; key++) {
        const Column *column = join_key_column(join, key, side);
        Value value = column_value(column, row);
        char scratch[VALUE_TEXT_SIZE];
        if (!value.is_null && (column->spellings || column->type == TYPE_TEXT))
            value =
                (Value){TYPE_TEXT, .text = text_clip(column_spelling(column, row, scratch), MAX_ID_BYTES)};
        json_array_append_new(values, value_to_json(value));
    }
    return values;
}

static json_t *repeats_to_json(const Join *join, int side, const Repeats *repeats) {
    json_t *top = json_array();
    for (size_t i = 0; i < TOP_COUNT && i < repeats->values; i++)
        json_array_append_new(top, json_pack("{s:o, s:I}", "key",
                                             join_key_to_json(join, side, repeats->top[i].first_row), "rows",
                                             (json_int_t)repeats->top[i].rows));
    return json_pack("{s:I, s:I, s:o}", "values", (json_int_t)repeats->values, "rows",
                     (json_int_t)repeats->rows, "top", top);
}

static bool multiplies_rows(const Join *join, int side) {
    return join->type == JOIN_FULL || side == (join->type == JOIN_RIGHT ? LEFT : RIGHT);
}

bool join_report_repeats(const Join *join, int side, RepeatedKeys repeats, Error *error) {
    StepRun *run = join->run;
    /* A condition may leave one match among rows that share a key, so `expect` waits for the matches. */
    bool is_reported = join_expects_one(join, side) ? !join_narrows_keys(join) : multiplies_rows(join, side);
    /* An order is there to choose among right rows with one key. */
    is_reported &= side == LEFT || join->order.columns.count == 0;
    if (!is_reported)
        return true;
    Location location = task_locate(run->task, repeats.origin, join_key_column(join, 0, side)->name);
    Buffer detail = buffer_make(run->scratch);
    buffer_format(&detail, "%" PRIu64 " %s on the %s, in %" PRIu64 " rows; %s has %" PRIu64, repeats.values,
                  repeats.values == 1 ? "key repeats" : "keys repeat", run->step->inputs[side].option,
                  repeats.rows, repeats.commonest, repeats.commonest_rows);
    if (!buffer_check(&detail, error))
        return false;
    if (join_expects_one(join, side)) {
        error_set(error, ERROR_REPEATED_KEYS, "the join is not %s: %s", option_text(run->spec, "expect", ""),
                  buffer_string(&detail));
        error_hint(error, "Add a key column, or drop the repeats with a distinct step.");
        error_locate(error, location);
        step_point(run->step, "expect", error);
        return false;
    }
    const char *hint =
        join->type == JOIN_LOOKUP
            ? "A lookup needs a row's matches to be equal, or \"pick\" to choose among them."
            : "A row comes out once for each match. If that is not meant, add a key column, or drop "
              "the repeats with a distinct step.";
    task_warn(run->task, (Warning){error_name(ERROR_REPEATED_KEYS), hint, location}, "%s",
              buffer_string(&detail));
    return true;
}

static bool report_side(const Join *join, int side, const Repeats *repeats, Error *error) {
    if (!repeats->values)
        return true;
    KeyCount most = repeats->top[0];
    Buffer key = buffer_make(join->run->scratch);
    join_add_key_text(join, side, most.first_row, &key);
    RepeatedKeys worded = {repeats->values, repeats->rows, buffer_string(&key), most.rows,
                           table_origin(join->tables[side], most.first_row)};
    return buffer_check(&key, error) && join_report_repeats(join, side, worded, error);
}

bool join_check_repeats(const Join *join, const KeyMatch *match, Error *error) {
    Repeats repeats[JOIN_SIDES] = {0};
    if (join->key_count && !count_repeats(join, match, repeats, error))
        return false;
    json_object_set_new(join->run->summary, "repeated_keys",
                        json_pack("{s:o, s:o}", "left", repeats_to_json(join, LEFT, &repeats[LEFT]), "right",
                                  repeats_to_json(join, RIGHT, &repeats[RIGHT])));
    return report_side(join, LEFT, &repeats[LEFT], error) && report_side(join, RIGHT, &repeats[RIGHT], error);
}

static bool refuse_matches(const Join *join, int side, size_t row, const uint32_t others[2], Error *error) {
    StepRun *run = join->run;
    error_set(error, ERROR_REPEATED_KEYS,
              "the join is not %s: a row of \"%s\" matches rows %" PRIu64 " and %" PRIu64 " of \"%s\"",
              option_text(run->spec, "expect", ""), run->step->inputs[side].step->name,
              table_row_number(run->task, join->tables[!side], others[0]),
              table_row_number(run->task, join->tables[!side], others[1]),
              run->step->inputs[!side].step->name);
    error_hint(
        error,
        "Add a key or tighten the condition. BETWEEN includes both ends, so ranges that touch overlap.");
    table_locate(run->task, join->tables[side], row, NULL, error);
    step_point(run->step, "expect", error);
    return false;
}

bool join_check_matches(const Join *join, const Matches *matches, Error *error) {
    if (!join_narrows_keys(join) || join->expectation == EXPECT_NOTHING)
        return true;
    uint32_t *matched_by = NEW(join->run->scratch, uint32_t, join->tables[RIGHT]->row_count, error);
    if (!matched_by)
        return false;
    memset(matched_by, 0xFF, join->tables[RIGHT]->row_count * sizeof *matched_by);
    for (uint32_t row = 0; row < join->tables[LEFT]->row_count; row++) {
        Span span = matches_of(matches, row);
        const uint32_t *rights = matches->members.rows + span.first;
        if (span.count > 1 && join_expects_one(join, RIGHT))
            return refuse_matches(join, LEFT, row, rights, error);
        for (size_t i = 0; i < span.count && join_expects_one(join, LEFT); i++) {
            if (matched_by[rights[i]] != NO_ROW)
                return refuse_matches(join, RIGHT, rights[i], (uint32_t[]){matched_by[rights[i]], row},
                                      error);
            matched_by[rights[i]] = row;
        }
        if (!task_tick(join->run->task, row, error))
            return false;
    }
    return true;
}
