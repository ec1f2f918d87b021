/* Reads `valid` and `as_of`: settles the kind of end, and finds when each row holds. */
#include "steps/expand/dated/dated.h"

#include <time.h>

/* The place in an id's line of the first row that starts at or after `instant`. */
static uint32_t find_start(const Bounds *bounds, const Members *lines, uint32_t node, int64_t instant) {
    uint32_t low = lines->starts[node], high = lines->starts[node + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (bounds_start(bounds, lines->rows[middle]) < instant)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool starts_at(const Bounds *bounds, const Members *lines, uint32_t node, uint32_t place,
                      int64_t instant) {
    return place < lines->starts[node + 1] && bounds_start(bounds, lines->rows[place]) == instant;
}

/* For each kind of end, the first row that speaks for it. */
typedef struct {
    uint32_t exclusive;
    uint32_t inclusive;
} EndEvidence;

static void weigh_end(const Bounds *bounds, const Members *lines, uint32_t node, uint32_t row,
                      EndEvidence *evidence) {
    int64_t start = bounds_start(bounds, row), end = bounds->tos.integers[row], after;
    if (end < start)
        return;
    uint32_t place = find_start(bounds, lines, node, end);
    /* A row that ends as it starts is empty or one day long. Beside another that starts then, it may be
     * either. */
    if (starts_at(bounds, lines, node, place + (end == start), end)) {
        if (end > start && evidence->exclusive == NO_ROW)
            evidence->exclusive = row;
    } else if (evidence->inclusive == NO_ROW && bounds_after(bounds, row, &after) &&
               starts_at(bounds, lines, node, find_start(bounds, lines, node, after), after)) {
        evidence->inclusive = row;
    }
}

static bool refuse_end(const Build *build, EndEvidence evidence, Error *error) {
    const Table *input = build->input;
    const char *name = input->columns[build->settings->valid.to].name;
    if (evidence.exclusive == NO_ROW) {
        error_set(error, ERROR_AMBIGUOUS_PERIODS,
                  "no row ends where its id's next begins, so nothing shows whether \"%.*s\" is inclusive",
                  TEXT_ARG(text_of(name)));
    } else {
        error_set(error, ERROR_AMBIGUOUS_PERIODS,
                  "row %llu ends just before its id's next begins, but row %llu ends as its next begins",
                  (unsigned long long)table_row_number(build->task, input, evidence.inclusive),
                  (unsigned long long)table_row_number(build->task, input, evidence.exclusive));
        table_locate(build->task, input, evidence.exclusive, name, error);
    }
    error_hint(
        error,
        "If a row still holds on the day that it ends, add \"valid\": {\"from\": \"%.*s\", \"to\": \"%.*s\", "
        "\"end\": \"inclusive\"}. If not, make that \"exclusive\".",
        TEXT_ARG(text_of(input->columns[build->settings->valid.from].name)), TEXT_ARG(text_of(name)));
    return blame_option(build->settings->step, "valid", error);
}

static bool guess_end(const Build *build, const Bounds *bounds, const Members *lines, bool *is_inclusive,
                      Error *error) {
    EndEvidence evidence = {NO_ROW, NO_ROW};
    for (uint32_t row = 0; row < bounds->count; row++) {
        if (!task_tick(build->task, row, error))
            return false;
        if (build->row_nodes[row] != NO_NODE && !column_is_null(&bounds->tos, row))
            weigh_end(bounds, lines, build->row_nodes[row], row, &evidence);
    }
    *is_inclusive = evidence.inclusive != NO_ROW;
    return *is_inclusive != (evidence.exclusive != NO_ROW) || refuse_end(build, evidence, error);
}

/* Rows of one id that start together hold together. */
static void end_at_next_rows(const Build *build, const Members *lines, Periods periods) {
    for (uint32_t node = 0; node < build->node_count; node++) {
        for (uint32_t place = lines->starts[node + 1]; place > lines->starts[node] + 1; place--) {
            uint32_t row = lines->rows[place - 2], next = lines->rows[place - 1];
            periods.tos[row] =
                periods.froms[row] == periods.froms[next] ? periods.tos[next] : periods.froms[next];
        }
    }
}

bool read_as_of(const ExpandSettings *settings, TimeScale scale, int64_t *out, Error *error) {
    enum { SECONDS_BEFORE_2000 = 946684800, MICROSECONDS = 1000000 };
    Text text = text_of(settings->valid.as_of);
    if (scale_parse(scale, text, ((int64_t)time(NULL) - SECONDS_BEFORE_2000) * MICROSECONDS, out))
        return true;
    error_set(error, ERROR_INVALID_VALUE, "\"as_of\" cannot be \"%.*s\"", TEXT_ARG(text));
    error_hint(error, "To go with the periods' bounds, give %s.", scale_example(scale));
    return blame_option(settings->step, "as_of", error);
}

static bool is_reversed(const Bounds *bounds, size_t row) {
    int64_t rest_of_day = bounds->ends_on_days ? MICROSECONDS_PER_DAY - 1 : 0;
    return !column_is_null(&bounds->tos, row) &&
           bounds->tos.integers[row] + rest_of_day < bounds_start(bounds, row);
}

/* A row that never holds gets the moments NO_ROW. */
static void void_rows(Build *build, const Bounds *bounds, Periods periods) {
    for (size_t row = 0; row < bounds->count; row++) {
        if (build->row_nodes[row] != NO_NODE && is_reversed(bounds, row))
            build->row_nodes[row] = build->row_parents[row] = NO_NODE;
        else if (periods.froms[row] >= periods.tos[row])
            periods.froms[row] = periods.tos[row] = NO_ROW;
    }
}

static bool replace_input(Build *build, const uint32_t *rows, size_t count, Error *error) {
    Table *table = NEW(build->scratch, Table, 1, error);
    if (!table || !table_select(build->arena, build->input, rows, count, table, error))
        return false;
    build->input = table;
    build->expansion->rows = *table;
    return true;
}

/* An invalid period is wrong whatever the instant, so its row stays to be reported. */
static bool keep_one_instant(Build *build, Periods periods, Error *error) {
    size_t count = 0;
    uint32_t *rows = NEW(build->arena, uint32_t, build->input->row_count, error);
    bool *is_void = NEW(build->scratch, bool, build->input->row_count, error);
    int64_t instant;
    if (!rows || !is_void || !read_as_of(build->settings, build->expansion->calendar.scale, &instant, error))
        return false;
    Moment now = calendar_moment(&build->expansion->calendar, instant);
    for (uint32_t row = 0; row < build->input->row_count; row++) {
        bool is_invalid = periods.froms[row] != NO_ROW && periods.froms[row] >= periods.tos[row];
        is_void[count] = build->row_nodes[row] == NO_NODE;
        if (is_invalid || (periods.froms[row] <= now && now < periods.tos[row]))
            rows[count++] = row;
    }
    build->is_void = is_void;
    arena_release(build->scratch, build->keys.slots);
    arena_release(build->scratch, build->keys.texts);
    return replace_input(build, rows, count, error) && build_identify(build, error);
}

static bool read_periods(Build *build, Arena *scratch, Periods periods, Error *error) {
    const Validity *valid = &build->settings->valid;
    bool has_ends = valid->to != NO_COLUMN, is_inclusive = valid->end == END_INCLUSIVE;
    Bounds bounds;
    Members lines = {0};
    if (!bounds_read(build->task, scratch, build->input, valid->from, valid->to, &bounds, error))
        return blame_option(build->settings->step, "valid", error);
    if ((!has_ends || valid->end == END_UNKNOWN) &&
        !bounds_line_up(build->task, scratch, &bounds, build->row_nodes, build->node_count, &lines, error))
        return false;
    if (has_ends && valid->end == END_UNKNOWN && !guess_end(build, &bounds, &lines, &is_inclusive, error))
        return false;
    if (!calendar_make(build->task, build->arena, &bounds, is_inclusive, &build->expansion->calendar, periods,
                       error))
        return false;
    if (!has_ends)
        end_at_next_rows(build, &lines, periods);
    void_rows(build, &bounds, periods);
    return true;
}

bool build_apply_periods(Build *build, Error *error) {
    size_t rows = build->input->row_count;
    Periods periods = {NEW(build->scratch, Moment, rows, error), NEW(build->scratch, Moment, rows, error)};
    Arena scratch = arena_make(&build->task->budget);
    bool ok = periods.froms && periods.tos && read_periods(build, &scratch, periods, error);
    arena_free(&scratch);
    if (!ok)
        return false;
    if (build->settings->valid.as_of)
        return keep_one_instant(build, periods, error);
    size_t copies;
    return build_cut_versions(build, periods, &copies, error) &&
           replace_input(build, build->expansion->sources, copies, error);
}
