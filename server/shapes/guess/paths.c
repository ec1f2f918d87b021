/* Finds a column of paths. Each usual separator is tried from both ends. The best sign is that a path without
 * its last label is another row's path. Where only leaves are listed, the separator must be one that people
 * use for little else, and the paths must share their starts. Lists of tags do both, and are told apart by
 * their labels, which turn up in any position. */
#include "shapes/code_tree.h"
#include "shapes/guess/shapes.h"

#include <ctype.h>

enum { PROBES = 256, MAX_SEARCHES = 6 };

typedef struct {
    const char *text;
    bool is_telling; /* even if only leaves are listed */
} Separator;

/* Of two that cut the same cells, the earlier is used. */
static const Separator SEPARATORS[] = {
    {"->", true},   {"=>", true}, {">>", true}, {" > ", true}, {">", true}, {"→", true}, {"»", true},
    {"›", true},    {"::", true}, {"\\", true}, {" / ", true}, {"/", true}, {"|", true}, {":", true},
    {" -- ", true}, {" - "},      {";"},        {","},         {"."},       {"_"},       {"-"}};

typedef struct {
    Sample *sample;
    size_t column;
    const Text *cells; /* without the ids in front */
    bool has_ids;
    const Separator *separator;
    bool is_leaf_first;

    Numbering parents; /* of the sampled paths */
    size_t cut;        /* the paths that have a parent */
    size_t probed;
    size_t listed; /* the probed parents that have a row */
} Paths;

/* Without the separators that some paths start or end with. */
static Text bare_path(Text path) {
    size_t start = 0, end = path.length;
    while (start < end && strchr(" /\\|:>", path.bytes[start]))
        start++;
    while (end > start && strchr(" /\\|:>;.", path.bytes[end - 1]))
        end--;
    return text_slice(path, start, end);
}

/* "166 - Apparel > Shoes" without its number. A cell that has none is returned whole. */
static Text without_id(Text cell) {
    size_t digits = 0;
    while (digits < cell.length && isdigit((unsigned char)cell.bytes[digits]))
        digits++;
    Text rest = text_slice(cell, digits, cell.length);
    if (!digits || !rest.length || !strchr(" \t:", rest.bytes[0]))
        return cell;
    while (rest.length && strchr(" \t:-", rest.bytes[0]))
        rest = text_slice(rest, 1, rest.length);
    return rest;
}

static Text bare_path_without_id(Text cell) {
    return bare_path(without_id(cell));
}

static Text parent_path(const Paths *paths, Text cell) {
    Text path = bare_path(cell), separator = text_of(paths->separator->text), rest = path, piece;
    size_t last = 0;
    while (text_next_piece(&rest, separator, &piece) && rest.bytes) {
        if (text_ends_with(piece, TEXT("\\")) && separator.bytes[0] != '\\')
            continue;
        if (paths->is_leaf_first)
            return bare_path(rest);
        last = path.length - rest.length - separator.length;
    }
    return bare_path(text_slice(path, 0, last));
}

/* Dates, times, fractions and outline numbers have separators too, and addresses do. */
static bool may_be_path(Text cell, Text separator) {
    bool has_letter = false;
    for (size_t i = 0; i < cell.length && !has_letter; i++)
        has_letter = isalpha((unsigned char)cell.bytes[i]) || (cell.bytes[i] & 0x80);
    /* The points of "1.2 Design" are in its number. */
    if (separator.bytes[0] == '.' && cell.length && isdigit((unsigned char)cell.bytes[0]))
        return false;
    if (separator.bytes[0] == '-' && code_is_lettered_range(cell))
        return false;
    return (has_letter || !strchr(".-,:", separator.bytes[0])) &&
           text_find(bare_path(cell), separator) != SIZE_MAX;
}

static size_t count_cut(const Paths *paths, Text separator) {
    size_t count = 0;
    for (size_t i = 0; i < paths->sample->count; i += paths->sample->count / PROBES + 1)
        count += may_be_path(paths->cells[i], separator);
    return count;
}

static bool find_parents(Paths *paths, Error *error) {
    const Sample *sample = paths->sample;
    Text *parents = NEW(sample->arena, Text, sample->count, error);
    for (size_t i = 0; parents && i < sample->count; i++)
        parents[i] = parent_path(paths, paths->cells[i]);
    bool ok = parents && sample_number_texts(sample, parents, &paths->parents, error);
    arena_release(sample->arena, parents);
    paths->cut = paths->parents.filled;
    return ok;
}

static bool count_listed_parents(Paths *paths, Error *error) {
    const Sample *sample = paths->sample;
    size_t stride = sample->count / PROBES + 1;
    Lookup lookup;
    if (!lookup_start(&lookup, sample->arena, error))
        return false;
    for (size_t i = 0; i < sample->count; i += stride)
        if (paths->parents.numbers[i] != NO_ROW &&
            !lookup_want(&lookup, parent_path(paths, paths->cells[i]), error))
            return false;
    if (!lookup_search(&lookup, sample->specimen, paths->column,
                       paths->has_ids ? bare_path_without_id : bare_path, error))
        return false;
    paths->probed = lookup.wanted.count;
    for (size_t i = 0; i < paths->probed; i++)
        paths->listed += lookup.is_found[i];
    return true;
}

/* Whether most of the first labels are also found further along. */
static bool holds_tags(const Paths *paths, bool *out, Error *error) {
    const Sample *sample = paths->sample;
    Dictionary labels[2]; /* the first of each cell, and the others */
    if (!dictionary_start(&labels[0], sample->arena, 0, error) ||
        !dictionary_start(&labels[1], sample->arena, 0, error))
        return false;
    for (size_t i = 0; i < sample->count; i += sample->count / (4 * PROBES) + 1) {
        Text rest = bare_path(paths->cells[i]), piece, first = {0};
        for (size_t place = 0; text_next_piece(&rest, text_of(paths->separator->text), &piece); place++) {
            uint32_t number;
            bool is_top = paths->is_leaf_first ? !rest.bytes : place == 0;
            first = place ? first : text_trim(piece);
            if ((is_top || !place || !text_equal(text_trim(piece), first)) &&
                !dictionary_add(&labels[!is_top], text_trim(piece), &number, error))
                return false;
        }
    }
    size_t both = 0;
    for (size_t i = 0; i < labels[0].count; i++)
        both += dictionary_find(&labels[1], labels[0].texts[i]) != NO_ROW;
    *out = both > 1 && both * 2 > labels[0].count && both * 5 > labels[1].count;
    return true;
}

static bool is_address(Text cell) {
    return text_find(cell, TEXT("://")) != SIZE_MAX || text_find(cell, TEXT("@")) != SIZE_MAX;
}

/* Whether the table is about this column, and does not just note a picture's path beside each thing. */
static bool leads_table(const Sample *sample, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (sample->columns[i].type == TYPE_TEXT && !sample->columns[i].holds_codes &&
            is_nearly_distinct(sample->columns[i].values))
            return text_is(text_of(sample->names[index].whole), "path") ||
                   (sample->names[index].meanings & NAME_LEVEL);
    return true;
}

/* For paths whose parents have no rows. */
static Strength weigh_leaves(const Paths *paths) {
    const Sample *sample = paths->sample;
    const SampledColumn *column = &sample->columns[paths->column];
    const char *separator = paths->separator->text;
    Text first = {0};
    size_t deep = 0;
    for (size_t i = 0; i < sample->count; i++) {
        first = first.length || paths->parents.numbers[i] == NO_ROW ? first : paths->cells[i];
        deep += parent_path(paths, parent_path(paths, paths->cells[i])).length > 0;
    }
    bool is_directory_name =
        paths->is_leaf_first && *separator == ',' && text_find(first, TEXT("=")) != SIZE_MAX;
    bool is_named = strstr(sample->names[paths->column].whole, "path") || sample->width == 1;
    bool is_deep = deep * 3 >= sample->count;
    bool is_arrow = strchr(separator, '>') || (*separator & 0x80);
    if (paths->parents.distinct * 4 > column->values.distinct * 3 || paths->cut * 2 < sample->count ||
        is_address(first) || (column->holds_codes && !is_named))
        return STRENGTH_WEAK;
    /* Dates and times. */
    if (first.length && isdigit((unsigned char)first.bytes[0]) && strchr("/:", *separator) &&
        !strstr(sample->names[paths->column].whole, "path"))
        return STRENGTH_WEAK;
    if (is_directory_name)
        return STRENGTH_CLEAR;
    if (paths->is_leaf_first || !(paths->separator->is_telling || (is_named && is_deep)))
        return STRENGTH_WEAK;
    if (!is_arrow && !leads_table(sample, paths->column))
        return STRENGTH_WEAK;
    if (!is_nearly_distinct(column->values))
        return is_arrow || (is_named && is_deep) ? STRENGTH_PLAUSIBLE : STRENGTH_WEAK;
    if (is_arrow || is_named)
        return STRENGTH_LIKELY;
    return paths->parents.distinct > 1 && (is_deep || sample->width <= 3) ? STRENGTH_PLAUSIBLE
                                                                          : STRENGTH_WEAK;
}

static bool weigh(Paths *paths, Strength *out, Error *error) {
    Numbering values = paths->sample->columns[paths->column].values;
    bool are_tags;
    if (!count_listed_parents(paths, error) || !holds_tags(paths, &are_tags, error))
        return false;
    bool is_closed = paths->listed * 10 >= paths->probed * 7 &&
                     (paths->listed > 1 || (paths->listed && paths->sample->width <= 2));
    if (are_tags)
        *out = STRENGTH_WEAK;
    else if (is_closed && values.distinct * 2 > values.filled)
        *out = paths->cut * 2 >= values.filled ? STRENGTH_LINKED : STRENGTH_LIKELY;
    else
        *out = weigh_leaves(paths);
    return true;
}

static json_t *step_parting_ids(const Paths *paths) {
    const char *name = paths->sample->columns[paths->column].name;
    return step_parting(name, json_sprintf("%s_id", name), "\\D.*", "^\\d+[\\s:][\\s:-]*");
}

static bool add_paths(const Paths *paths, Strength strength, Readings *readings, Error *error) {
    const Sample *sample = paths->sample;
    const SampledColumn *column = &sample->columns[paths->column];
    json_t *options = json_pack("{s:s, s:s, s:b}", "path", column->name, "separator", paths->separator->text,
                                "leaf_first", paths->is_leaf_first);
    /* A path of ids, such as 1/4/7, needs another column to show. */
    size_t label = column->holds_codes ? sample_find_label(sample, paths->column) : NO_COLUMN;
    if (label != NO_COLUMN)
        json_object_set_new(options, "names", json_pack("[s]", sample->columns[label].name));
    else
        json_set_string(options, "ids", "path");
    ShapeReading reading = {SHAPE_PATHS, strength, .steps = steps_with_nest(options),
                            .families = paths->parents.numbers};
    if (paths->has_ids)
        json_array_insert_new(reading.steps, 0, step_parting_ids(paths));
    return readings_add(readings, reading, error,
                        "\"%s\" holds paths joined by \"%s\"%s, and %zu%% of their parents have a row",
                        column->name, paths->separator->text, paths->is_leaf_first ? " from the leaf up" : "",
                        paths->probed ? 100 * paths->listed / paths->probed : 0);
}

static bool strip_ids(Paths *paths, Error *error) {
    const Sample *sample = paths->sample;
    Text *paths_alone = NEW(sample->arena, Text, sample->count, error);
    Text *ids = paths_alone ? NEW(sample->arena, Text, sample->count, error) : NULL;
    for (size_t i = 0; ids && i < sample->count; i++) {
        Text cell = paths->cells[i];
        paths_alone[i] = without_id(cell);
        if (cell.length && paths_alone[i].length == cell.length)
            return true;
        ids[i] = text_slice(cell, 0, cell.length - paths_alone[i].length);
    }
    Numbering numbered;
    if (!ids || !sample_number_texts(sample, ids, &numbered, error))
        return false;
    paths->has_ids = is_nearly_distinct(numbered);
    paths->cells = paths->has_ids ? paths_alone : paths->cells;
    return true;
}

/* Paths share their tops, so of the two ends the one that gives fewer parents is the leaf. */
static bool choose_direction(Paths *paths, Error *error) {
    Paths turned = *paths;
    turned.is_leaf_first = true;
    if (!find_parents(paths, error) ||
        (strchr(",./", *paths->separator->text) && !find_parents(&turned, error)))
        return false;
    if (turned.cut && turned.parents.distinct * 4 <= paths->parents.distinct * 3)
        *paths = turned;
    return true;
}

static bool try_column(Sample *sample, size_t column, size_t *searches, Readings *readings, Error *error) {
    Paths plain = {sample, column, sample->columns[column].cells}, best = {0};
    Strength best_strength = STRENGTH_WEAK;
    size_t probes = (sample->count - 1) / (sample->count / PROBES + 1) + 1;
    if (!strip_ids(&plain, error))
        return false;
    for (const Separator *separator = SEPARATORS; separator < SEPARATORS + COUNT_OF(SEPARATORS);
         separator++) {
        Paths paths = plain;
        Strength strength;
        paths.separator = separator;
        if (count_cut(&paths, text_of(separator->text)) * 4 < probes)
            continue;
        if (!choose_direction(&paths, error))
            return false;
        bool has_siblings = paths.parents.distinct < paths.cut || sample->count < PROBES;
        if (!has_siblings || (best.sample && best_strength > STRENGTH_WEAK && paths.cut <= best.cut) ||
            (sample->count < sample->specimen->table->row_count && ++*searches > MAX_SEARCHES))
            continue;
        if (!weigh(&paths, &strength, error))
            return false;
        if (strength > best_strength ||
            (!best.sample && separator->is_telling && paths.cut * 2 >= sample->count)) {
            best = paths;
            best_strength = strength;
        }
    }
    return !best.sample || add_paths(&best, best_strength, readings, error);
}

bool find_paths(Sample *sample, Readings *readings, Error *error) {
    size_t searches = 0;
    for (size_t i = 0; i < sample->width; i++) {
        const SampledColumn *column = &sample->columns[i];
        if (column->type == TYPE_TEXT && !column->holds_json && column->values.distinct > 1 &&
            column->values.filled * 10 >= sample->count * 8 &&
            !try_column(sample, i, &searches, readings, error))
            return false;
    }
    return true;
}
