/* Looks for keys that would match but for letter case, outer spaces or the way that a value is written.
 * Where a find is only a warning, it looks at a bounded number of rows. */
#include "steps/join/join.h"
#include "table/dictionary.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_LEFT_KEYS = 1000, MOST_LEFT_ROWS = 20000, MOST_RIGHT_KEYS = 100000 };

/* False for a key with a null, which spelling cannot mend. */
static bool loosen_key(const Join *join, int side, size_t row, Buffer *out) {
    out->length = 0;
    for (size_t key = 0; key < join->key_count; key++) {
        Value value = column_value(join_key_column(join, key, side), row);
        char scratch[VALUE_TEXT_SIZE], digits[DECIMAL_TEXT_SIZE];
        Text text = text_trim(value_format(value, scratch));
        Decimal number;
        if (value.is_null)
            return false;
        if (decimal_parse(text, &number))
            buffer_add(out, (Text){digits, decimal_format(decimal_normalize(number), digits)});
        else
            buffer_add_folded(out, text);
        buffer_add_byte(out, '\0');
    }
    return true;
}

typedef struct {
    Dictionary keys; /* loosened */
    uint32_t *rows;  /* by key: the first left row that has it */
    size_t capacity;
} Unfound;

static bool list_unfound(const Join *join, const KeyMatch *match, Buffer *loose, Unfound *out, Error *error) {
    Arena *scratch = join->run->scratch;
    if (!dictionary_start(&out->keys, scratch, MOST_LEFT_KEYS, error))
        return false;
    for (size_t row = 0, seen = 0; row < join->tables[LEFT]->row_count; row++) {
        if (!join->refuses_near_misses && (seen == MOST_LEFT_ROWS || out->keys.count == MOST_LEFT_KEYS))
            break;
        if (!task_tick(join->run->task, row, error))
            return false;
        if (match->found[row] != NO_ROW || !loosen_key(join, LEFT, row, loose))
            continue;
        Text key = buffer_text(loose);
        uint32_t number;
        seen++;
        if (dictionary_find(&out->keys, key) != NO_ROW)
            continue;
        if (!arena_keep(scratch, &key, error) || !dictionary_add(&out->keys, key, &number, error))
            return false;
        if (!RESERVE(scratch, out->rows, out->capacity, out->keys.count, error))
            return false;
        out->rows[number] = (uint32_t)row;
    }
    return true;
}

static bool compares_text(const KeyMatch *match) {
    for (size_t key = 0; key < match->key_count; key++) {
        if (match->keys[key].known.type == TYPE_TEXT)
            return true;
    }
    return false;
}

/* Leaves `rows` as they are when there is none. */
static bool find_near_miss(const Join *join, const KeyMatch *match, uint32_t rows[JOIN_SIDES], Error *error) {
    Buffer loose = buffer_make(join->run->scratch);
    Unfound unfound = {0};
    if (!list_unfound(join, match, &loose, &unfound, error))
        return false;
    size_t most = join->refuses_near_misses ? SIZE_MAX : MOST_RIGHT_KEYS;
    for (size_t group = 0; unfound.keys.count && group < match->known.count && group < most; group++) {
        uint32_t row = match->known.first_rows[group];
        uint32_t number = loosen_key(join, RIGHT, row, &loose)
                              ? dictionary_find(&unfound.keys, buffer_text(&loose))
                              : NO_ROW;
        if (number != NO_ROW && unfound.rows[number] < rows[LEFT]) {
            rows[LEFT] = unfound.rows[number];
            rows[RIGHT] = row;
        }
        if (!task_tick(join->run->task, group, error))
            return false;
    }
    return buffer_check(&loose, error);
}

static void hint_no_matches(const Join *join, const KeyMatch *match, Buffer *hint) {
    for (int side = LEFT; side < JOIN_SIDES; side++) {
        if (join->tables[side]->row_count == 0) {
            buffer_format(hint, "The %s input has no rows.", join->run->step->inputs[side].option);
            return;
        }
    }
    if (join_finds_any_key(join, match)) {
        buffer_add_string(hint, "The condition is not true for any pair of rows.");
        return;
    }
    buffer_add_string(hint, "Check the keys: the first is ");
    join_add_key_text(join, LEFT, 0, hint);
    buffer_add_string(hint, " on the left and ");
    join_add_key_text(join, RIGHT, 0, hint);
    buffer_add_string(hint, " on the right.");
}

bool join_report_no_matches(const Join *join, const char *hint) {
    const StepInput *inputs = join->run->step->inputs;
    task_warn(join->run->task, (Warning){"no_matches", hint}, "no row of \"%s\" matches a row of \"%s\"",
              inputs[LEFT].step->name, inputs[RIGHT].step->name);
    return true;
}

bool join_report_near_miss(const Join *join, NearMiss miss, bool has_matches, Error *error) {
    const StepRun *run = join->run;
    const char *left = run->step->inputs[LEFT].step->name, *right = run->step->inputs[RIGHT].step->name;
    Buffer hint = buffer_make(run->scratch);
    buffer_format(&hint,
                  "%s on the left is not %s on the right, since keys are compared as they are spelled. To "
                  "match them, declare "
                  "both columns' type in the read steps' \"types\", or clean them with a select step.",
                  miss.keys[LEFT], miss.keys[RIGHT]);
    Warning warning = {has_matches ? "near_misses" : "no_matches", buffer_string(&hint),
                       task_locate(run->task, miss.origin, join_key_column(join, 0, LEFT)->name)};
    if (!join->refuses_near_misses) {
        task_warn(run->task, warning, "%s \"%s\" %s a row of \"%s\"", has_matches ? "a row of" : "no row of",
                  left, has_matches ? "only just fails to match" : "matches", right);
        return buffer_check(&hint, error);
    }
    char row[32];
    snprintf(row, sizeof row, miss.right_row ? "row %" PRIu64 : "a row", miss.right_row);
    error_set(error, ERROR_INVALID_VALUE, "a key of \"%s\" only just fails to match %s of \"%s\"", left, row,
              right);
    error_hint(error, "%s If they are different keys, set \"on_near_miss\" to \"ignore\".", warning.hint);
    error_locate(error, warning.location);
    step_point(run->step, "on_near_miss", error);
    return false;
}

bool join_report_misses(const Join *join, const KeyMatch *match, bool has_matches, Error *error) {
    StepRun *run = join->run;
    uint32_t rows[JOIN_SIDES] = {NO_ROW, NO_ROW};
    Buffer words[JOIN_SIDES] = {buffer_make(run->scratch), buffer_make(run->scratch)};
    if (compares_text(match) && !find_near_miss(join, match, rows, error))
        return false;
    if (rows[LEFT] == NO_ROW && has_matches)
        return true;
    if (rows[LEFT] == NO_ROW) {
        hint_no_matches(join, match, words);
        return join_report_no_matches(join, buffer_string(words)) && buffer_check(words, error);
    }
    NearMiss miss = {.origin = table_origin(join->tables[LEFT], rows[LEFT]),
                     table_row_number(run->task, join->tables[RIGHT], rows[RIGHT])};
    for (int side = LEFT; side < JOIN_SIDES; side++) {
        join_add_key_text(join, side, rows[side], &words[side]);
        miss.keys[side] = buffer_string(&words[side]);
        if (!buffer_check(&words[side], error))
            return false;
    }
    return join_report_near_miss(join, miss, has_matches, error);
}
