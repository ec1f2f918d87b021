/* Finds an indented list: its depths are the indentation that `read` measured, a column of numbers, or a
 * column of the levels' names. Such a list starts at the top and never steps down by two levels at once,
 * while it may come back up by any number. Read backwards, a statement with its totals below does the same.
 * Other columns of small numbers step down by two all the time, or never have two siblings. */
#include "graph/graph.h"
#include "shapes/code_tree.h"
#include "shapes/guess/shapes.h"

enum { MAX_DEPTHS = 64, MAX_LEVEL_NAMES = 12, DEEPEST = 1024, NO_DEPTH = UINT16_MAX };

typedef struct {
    const Sample *sample;
    size_t column;
    bool is_indent;
    bool has_level_names;
    uint16_t *depths; /* by row of the table: the rank of its depth among those that occur */
    size_t counts[MAX_DEPTHS];
    size_t depth_count;
    size_t filled;
} List;

/* How the depths change from row to row, in one direction. */
typedef struct {
    bool starts_at_top;
    size_t descents;
    size_t leaps; /* descents by more than one level */
    size_t returns;
    size_t siblings;
    size_t chances; /* rows after which a leap was possible */
} Walk;

static uint16_t number_at(const Column *column, size_t row) {
    char scratch[VALUE_TEXT_SIZE];
    Value value = column_value(column, row);
    int64_t depth = value.integer;
    if (value.is_null)
        return NO_DEPTH;
    if (value.type != TYPE_INTEGER && !depth_parse(column_spelling(column, row, scratch), &depth))
        return DEEPEST;
    return depth < 0 || depth > DEEPEST ? DEEPEST : (uint16_t)depth;
}

/* Levels are ranked by where their names first appear. */
static uint16_t name_at(const Column *column, size_t row, Text *names, size_t *count) {
    Value value = column_value(column, row);
    if (value.is_null)
        return NO_DEPTH;
    for (size_t i = 0; i < *count; i++)
        if (text_equal(names[i], value.text))
            return (uint16_t)i;
    if (*count == MAX_LEVEL_NAMES)
        return DEEPEST;
    names[*count] = value.text;
    return (uint16_t)(*count)++;
}

/* Leaves `depth_count` at 0 if the column cannot hold depths. */
static bool read_depths(List *list, Text *names, Error *error) {
    const Specimen *specimen = list->sample->specimen;
    const Column *column = &specimen->table->columns[list->column];
    size_t rows = specimen->table->row_count, name_count = 0, count = 0;
    uint16_t ranks[DEEPEST] = {0};
    if (!(list->depths = NEW(list->sample->arena, uint16_t, rows, error)))
        return false;
    for (size_t row = 0; row < rows; row++) {
        uint16_t depth =
            list->has_level_names ? name_at(column, row, names, &name_count) : number_at(column, row);
        list->depths[row] = depth;
        if (depth == DEEPEST)
            return true;
        if (depth != NO_DEPTH)
            ranks[depth] = 1;
        if (!task_tick(specimen->task, row, error))
            return false;
    }
    for (size_t depth = 0; depth < DEEPEST; depth++)
        ranks[depth] = ranks[depth] ? (uint16_t)count++ : 0;
    for (size_t row = 0; count <= MAX_DEPTHS && row < rows; row++)
        if (list->depths[row] != NO_DEPTH) {
            list->counts[list->depths[row] = ranks[list->depths[row]]]++;
            list->filled++;
        }
    list->depth_count = count <= MAX_DEPTHS ? count : 0;
    return true;
}

static Walk walk(const List *list, bool is_backwards) {
    size_t rows = list->sample->specimen->table->row_count, above = NO_DEPTH;
    Walk out = {0};
    for (size_t i = 0; i < rows; i++) {
        size_t depth = list->depths[is_backwards ? rows - 1 - i : i];
        if (depth == NO_DEPTH)
            continue;
        out.starts_at_top |= above == NO_DEPTH && depth == 0;
        out.descents += depth > above;
        out.leaps += depth > above + 1;
        out.returns += depth < above && above != NO_DEPTH;
        out.siblings += depth == above;
        out.chances += above + 2 < list->depth_count;
        above = depth;
    }
    return out;
}

static Strength weigh_indent(const List *list, Walk steps) {
    /* A few stray spaces are no list. */
    if ((list->filled - list->counts[0]) * 4 < list->filled || !steps.descents)
        return STRENGTH_WEAK;
    return steps.starts_at_top || list->depth_count > 2 ? STRENGTH_CLEAR : STRENGTH_WEAK;
}

static Strength weigh_column(const List *list, Walk steps) {
    const Name *name = &list->sample->names[list->column];
    size_t upper = list->filled - list->counts[list->depth_count - 1];
    bool is_named = name->meanings & NAME_DEPTH;
    bool is_sorted = !steps.returns && upper > list->depth_count - 1;
    bool upper_rows_have_children = steps.descents * 5 >= upper * 2;
    if (!steps.starts_at_top || is_sorted || steps.leaps * (is_named ? 10 : 50) > steps.descents ||
        list->filled * 10 < list->sample->specimen->table->row_count * 9 ||
        list->counts[0] * 2 > list->filled)
        return STRENGTH_WEAK;
    if (is_named && list->depth_count == 2)
        return upper_rows_have_children && steps.descents * 5 >= upper * 4 ? STRENGTH_LIKELY : STRENGTH_WEAK;
    if (is_named)
        return steps.descents * 10 >= upper && !steps.leaps ? STRENGTH_LINKED
               : upper_rows_have_children                   ? STRENGTH_CLEAR
                                                            : STRENGTH_WEAK;
    bool fans_out = steps.siblings * 5 >= list->filled && list->counts[0] < list->counts[1];
    bool names_kinds =
        strstr(name->whole, "type") || strstr(name->whole, "kind") || strstr(name->whole, "rank");
    bool is_beyond_chance = list->depth_count > 2 && steps.chances >= (names_kinds ? 2 : 8);
    return fans_out && is_beyond_chance && upper_rows_have_children ? STRENGTH_LIKELY : STRENGTH_WEAK;
}

static bool find_families(const List *list, bool is_backwards, Numbering *out, Error *error) {
    const Sample *sample = list->sample;
    size_t rows = sample->specimen->table->row_count, done = 0;
    uint32_t *parents = new_unset(sample->arena, sample->count, error);
    uint32_t trail[MAX_DEPTHS];
    size_t length = 0;
    for (size_t i = 0; parents && done < sample->count; i++) {
        uint32_t row = (uint32_t)(is_backwards ? rows - 1 - i : i);
        size_t next = is_backwards ? sample->count - 1 - done : done;
        bool is_node = list->depths[row] != NO_DEPTH;
        while (is_node && length && list->depths[trail[length - 1]] >= list->depths[row])
            length--;
        if (sample->rows[next] == row) {
            parents[next] = is_node && length ? trail[length - 1] : NO_ROW;
            done++;
        }
        if (is_node)
            trail[length++] = row;
    }
    return parents && sample_number_pairs(sample, parents, parents, out, error);
}

static bool fills_list(const List *list, size_t index) {
    const Sample *sample = list->sample;
    for (size_t i = 0; i < sample->count; i++)
        if ((list->depths[sample->rows[i]] == NO_DEPTH) != !sample->columns[index].cells[i].length)
            return false;
    return index != list->column;
}

/* The column that tells a row from its siblings: one of codes if there is one, since names repeat. */
static size_t find_key(const List *list, size_t label) {
    const Sample *sample = list->sample;
    for (size_t i = 0; i < sample->width; i++) {
        const SampledColumn *column = &sample->columns[i];
        bool is_key = column->type == TYPE_TEXT || (sample->names[i].meanings & NAME_KEY) || i + 1 == label;
        if (column->holds_codes && is_key && column->values.distinct * 2 > column->values.filled &&
            fills_list(list, i))
            return i;
    }
    if (label != NO_COLUMN && fills_list(list, label))
        return label;
    for (size_t i = 0; i < sample->width; i++)
        if (sample->columns[i].type == TYPE_TEXT && sample->columns[i].values.distinct * 4 > sample->count &&
            fills_list(list, i))
            return i;
    return NO_COLUMN;
}

static bool add_list(const List *list, const Text *names, bool is_backwards, Strength strength,
                     Readings *readings, Error *error) {
    const Sample *sample = list->sample;
    const Column *columns = sample->specimen->table->columns;
    size_t label = list->is_indent ? table_find(sample->specimen->table, sample->specimen->indented)
                                   : sample_find_label(sample, NO_COLUMN);
    size_t key = list->is_indent ? label : find_key(list, label);
    Numbering families;
    if (key == NO_COLUMN)
        return true;
    if (!find_families(list, is_backwards, &families, error))
        return false;
    json_t *options = json_pack("{s:s, s:s, s:b}", "label", columns[key].name, "depth",
                                columns[list->column].name, "parents_below", is_backwards);
    if (label != key && label != NO_COLUMN)
        json_object_set_new(options, "names", json_pack("[s]", columns[label].name));
    else
        json_set_string(options, "ids", "path");
    if (list->has_level_names)
        json_object_set_new(options, "depth_names", json_array());
    for (size_t i = 0; list->has_level_names && i < list->depth_count; i++)
        json_array_append_new(json_object_get(options, "depth_names"), json_from_text(names[i]));
    ShapeReading reading = {SHAPE_INDENTED,
                            strength,
                            NULL,
                            steps_with_nest(options),
                            list->is_indent ? json_pack("{s:s}", "indent", columns[label].name) : NULL,
                            families.numbers};
    return readings_add(readings, reading, error, "\"%s\" %s %zu depths, with each parent %s its children",
                        columns[list->is_indent ? key : list->column].name,
                        list->is_indent ? "is indented to" : "steps through", list->depth_count,
                        is_backwards ? "below" : "above");
}

static bool try_list(List list, Readings *readings, Error *error) {
    Text names[MAX_LEVEL_NAMES];
    if (!read_depths(&list, names, error))
        return false;
    if (list.depth_count < 2)
        return true;
    Walk down = walk(&list, false), up = walk(&list, true);
    bool is_backwards = !list.has_level_names && up.starts_at_top &&
                        (down.starts_at_top ? up.leaps * 3 < down.leaps : up.leaps <= down.leaps);
    Strength strength = (list.is_indent ? weigh_indent : weigh_column)(&list, is_backwards ? up : down);
    bool is_named = list.is_indent || (list.sample->names[list.column].meanings & NAME_DEPTH);
    if (!is_named && (strength == STRENGTH_WEAK || is_backwards))
        return true;
    return add_list(&list, names, is_backwards, strength, readings, error);
}

/* Whether the sample already shows the leaps that rule a column out, which saves reading all of it. */
static bool leaps_often(const Sample *sample, const SampledColumn *column) {
    const uint32_t *ranks = column->values.numbers;
    size_t leaps = 0, changes = 0;
    for (size_t i = 1; i < sample->count; i++) {
        bool is_step =
            sample->rows[i] == sample->rows[i - 1] + 1 && ranks[i] != NO_ROW && ranks[i - 1] != NO_ROW;
        changes += is_step && ranks[i] > ranks[i - 1];
        leaps += is_step && ranks[i] > ranks[i - 1] + 1;
    }
    return leaps * 10 > changes || !changes;
}

bool find_indented_lists(Sample *sample, Readings *readings, Error *error) {
    const Specimen *specimen = sample->specimen;
    if (specimen->indented && !try_list((List){sample, specimen->table->column_count, true}, readings, error))
        return false;
    for (size_t i = 0; i < sample->width; i++) {
        const SampledColumn *column = &sample->columns[i];
        int64_t depth;
        bool has_names = column->type == TYPE_TEXT && !depth_parse(column->cells[0], &depth);
        bool is_named = sample->names[i].meanings & NAME_DEPTH;
        if (column->values.distinct < 2 ||
            column->values.distinct > (has_names ? MAX_LEVEL_NAMES : MAX_DEPTHS) ||
            (column->type != TYPE_TEXT && !type_is_number(column->type)) ||
            (!is_named && leaps_often(sample, column)))
            continue;
        if (!try_list((List){sample, i, .has_level_names = has_names}, readings, error))
            return false;
    }
    return true;
}
