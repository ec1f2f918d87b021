/* Finds level columns in which each label is written once: a staircase with one cell to a row, or a pivot
 * table whose empty cells repeat the row above. Only which cells are empty matters. From a sparse first
 * column, each next one joins if some row starts in it, until every row has started. No row may then start
 * further right than the row above it ended. */
#include "shapes/guess/shapes.h"
#include "shapes/ids.h"

enum { MAX_STAIRS = 32 };

typedef struct {
    const Sample *sample;
    size_t keys[MAX_STAIRS];
    size_t labels[MAX_STAIRS];
    size_t count;
    size_t started; /* sampled rows that have a cell in them */
    bool has_labels;
} Stairs;

static bool is_filled(const Stairs *stairs, size_t column, size_t row) {
    return stairs->sample->columns[column].cells[row].length > 0;
}

static bool have_same_gaps(const Stairs *stairs, size_t a, size_t b) {
    for (size_t row = 0; row < stairs->sample->count; row++)
        if (is_filled(stairs, a, row) != is_filled(stairs, b, row))
            return false;
    return true;
}

static size_t count_starts(const Stairs *stairs, size_t column) {
    size_t starts = 0;
    for (size_t row = 0; row < stairs->sample->count; row++) {
        bool is_start = is_filled(stairs, column, row);
        for (size_t i = 0; is_start && i < stairs->count; i++)
            is_start = !is_filled(stairs, stairs->keys[i], row);
        starts += is_start;
    }
    return starts;
}

static bool may_be_stair(const Sample *sample, size_t index) {
    const SampledColumn *column = &sample->columns[index];
    unsigned meanings = sample->names[index].meanings;
    bool has_label = index + 1 < sample->width && sample->columns[index + 1].type == TYPE_TEXT;
    return column->type == TYPE_TEXT || (column->holds_codes && type_is_number(column->type) &&
                                         (has_label || meanings & (NAME_KEY | NAME_LEVEL)));
}

static void climb(Stairs *stairs, size_t first) {
    const Sample *sample = stairs->sample;
    for (size_t column = first; column < sample->width && stairs->count < MAX_STAIRS; column++) {
        size_t last = stairs->count - 1;
        if (stairs->count && stairs->labels[last] == stairs->keys[last] &&
            sample->columns[stairs->keys[last]].holds_codes && !sample->columns[column].holds_codes &&
            sample->columns[column].type == TYPE_TEXT && have_same_gaps(stairs, stairs->keys[last], column)) {
            stairs->labels[last] = column;
            stairs->has_labels = true;
            continue;
        }
        size_t starts = may_be_stair(sample, column) ? count_starts(stairs, column) : 0;
        if (!starts)
            return;
        stairs->keys[stairs->count] = stairs->labels[stairs->count] = column;
        stairs->count++;
        stairs->started += starts;
    }
}

typedef struct {
    size_t leaps;  /* rows that start too far right */
    size_t holes;  /* other rows, which leave out a level between two of their cells */
    size_t single; /* rows with one cell */
    size_t childless_tops;
    size_t crowded_tops; /* right below another */
    bool has_totals;
} Descent;

static Descent descend(const Stairs *stairs) {
    const Sample *sample = stairs->sample;
    Descent out = {0};
    size_t end_above = 0;
    for (size_t row = 0; row < sample->count; row++) {
        size_t first = 0, end = 0, cells = 0;
        for (size_t i = 0; i < stairs->count; i++) {
            Text subject;
            if (!is_filled(stairs, stairs->keys[i], row))
                continue;
            first = cells++ ? first : i;
            end = i + 1;
            out.has_totals |= looks_like_total(sample->columns[stairs->keys[i]].cells[row], &subject);
        }
        if (!cells)
            continue;
        bool follows = !row || sample->rows[row] == sample->rows[row - 1] + 1;
        bool leaps = follows && first > end_above;
        out.crowded_tops += first == 0 && row && is_filled(stairs, stairs->keys[0], row - 1);
        out.leaps += leaps;
        out.holes += !leaps && cells < end - first;
        out.single += cells == 1;
        out.childless_tops += first == 0 && end_above == 1;
        end_above = end;
    }
    return out;
}

/* Whether the column to the left is a further stair, whose first label was taken for the table's title. */
static bool lacks_first_top(const Stairs *stairs) {
    const Sample *sample = stairs->sample;
    size_t left = stairs->keys[0] - 1;
    if (!stairs->keys[0] || !may_be_stair(sample, left) || !sample->columns[left].values.filled)
        return false;
    return count_starts(stairs, left) == sample->columns[left].values.filled;
}

static bool add_stairs(const Stairs *stairs, Readings *readings, Error *error) {
    const Sample *sample = stairs->sample;
    Descent descent = descend(stairs);
    /* One branch may do without a level, however short the table is. */
    size_t faults = descent.leaps + (descent.holes > 1 ? descent.holes : 0);
    if (faults * 10 > stairs->started)
        return true;
    json_t *levels = json_array(), *names = json_array();
    for (size_t i = 0; i < stairs->count; i++) {
        json_array_append_new(levels, json_string(sample->columns[stairs->keys[i]].name));
        if (stairs->has_labels)
            json_array_append_new(names, json_string(sample->columns[stairs->labels[i]].name));
    }
    /* A staircase of codes has one column of titles beside it. */
    size_t title = sample_find_label(sample, stairs->keys[stairs->count - 1]);
    if (!stairs->has_labels && descent.single == stairs->started &&
        sample->columns[stairs->keys[1]].holds_codes && title != NO_COLUMN &&
        (title < stairs->keys[0] || title > stairs->keys[stairs->count - 1]))
        json_array_append_new(names, json_string(sample->columns[title].name));
    json_t *options =
        json_pack("{s:o, s:b, s:b}", "levels", levels, "fill_down", true, "skip_totals", descent.has_totals);
    if (json_array_size(names))
        json_object_set(options, "names", names);
    else
        json_set_string(options, "ids", "path");
    json_decref(names);
    /* Two columns may just be a sparse one beside a full one. */
    Strength strength = stairs->count > 2 || descent.single == stairs->started ? STRENGTH_CLEAR
                        : stairs->keys[0] == 0                                 ? STRENGTH_LIKELY
                                                                               : STRENGTH_WEAK;
    /* A full column with notes under the table is sparse too, but its gaps are all in one place. */
    bool is_crowded = descent.crowded_tops * 4 > sample->columns[stairs->keys[0]].values.filled * 3;
    if (is_crowded || descent.childless_tops * 4 > stairs->started || lacks_first_top(stairs))
        strength = STRENGTH_WEAK;
    ShapeReading reading = {SHAPE_LEVELS, strength, .steps = steps_with_nest(options)};
    return readings_add(
        readings, reading, error,
        "the %zu columns from \"%s\" to \"%s\" form a staircase, with each label written once", stairs->count,
        sample->columns[stairs->keys[0]].name, sample->columns[stairs->keys[stairs->count - 1]].name);
}

bool find_staircase(Sample *sample, Readings *readings, Error *error) {
    for (size_t first = 0; first + 1 < sample->width; first++) {
        Numbering tops = sample->columns[first].values;
        if (tops.numbers[0] == NO_ROW || tops.filled * 3 > sample->count * 2 ||
            tops.distinct * 5 < tops.filled * 4)
            continue;
        Stairs stairs = {sample};
        climb(&stairs, first);
        if (stairs.count > 1 && stairs.started * 10 >= sample->count * 9)
            return add_stairs(&stairs, readings, error);
    }
    return true;
}
