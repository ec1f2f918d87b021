/* Turns pairs of an id and a parent column into readings. A pair's names and overlap give its strength. What
 * is left to settle is the parents that are no ids as they stand: words for "none", lists of several, and
 * cells such as "1000 - Assets". Those are rare in some files, so the whole parent column is scanned for
 * them, and what each could mean is looked up among the ids in one pass. */
#include "shapes/guess/parents.h"

#include "shapes/guess/labels.h"
#include "shapes/guess/links.h"
#include "shapes/guess/reused_ids.h"
#include "shapes/ids.h"

enum { MAX_ODD_CELLS = 128, MAX_MARKERS = 8, MAX_ID_COLUMNS = 4, LONGEST_MARKER = 10 };

/* A way to get ids out of a cell. */
typedef struct {
    const char *separator;
    int piece;           /* 1 for the first, -1 for the last, 0 for all of them */
    const char *bracket; /* the other of a pair, which is left on the piece */
    bool is_path;        /* the parent's whole path, which ends in its id */
    bool is_quoted;      /* a list as programs print it: ['a', 'b'] or {a,b} */
} Cut;

static const Cut CUTS[] = {{";"},
                           {","},
                           {"|"},
                           {"\n"},
                           {" - ", 1},
                           {" - ", -1},
                           {"(", -1, ")"},
                           {"[", -1, "]"},
                           {"]", 1, "["},
                           {")", 1, "("},
                           {":", -1, .is_path = true},
                           {":", 1},
                           {" ", 1},
                           {" "},
                           {",", .is_quoted = true},
                           {">", -1, .is_path = true},
                           {"/", -1, .is_path = true},
                           {"\\", -1, .is_path = true}};

static const char QUOTES[] = "[]{}'\" ";

/* What the parent column holds beside plain ids. */
typedef struct {
    Lookup ids;
    Text markers[MAX_MARKERS];
    size_t marker_count;
    Text cells[MAX_ODD_CELLS]; /* that some cut would change */
    size_t cell_count;
    bool has_empty;
    size_t top_rows; /* that are empty or hold a marker */
} OddParents;

static bool next_id(const Cut *cut, Text *rest, Text *id) {
    Text separator = text_of(cut->separator);
    if (!text_next_piece(rest, separator, id))
        return false;
    for (Text later; cut->piece && text_next_piece(rest, separator, &later);)
        *id = cut->piece < 0 ? later : *id;
    id->length -= cut->bracket && text_ends_with(*id, text_of(cut->bracket));
    if (cut->bracket && text_starts_with(*id, text_of(cut->bracket)))
        *id = text_slice(*id, 1, id->length);
    while (cut->is_quoted && id->length && strchr(QUOTES, id->bytes[0]))
        *id = text_slice(*id, 1, id->length);
    while (cut->is_quoted && id->length && strchr(QUOTES, id->bytes[id->length - 1]))
        id->length--;
    *id = text_trim(*id);
    return true;
}

static bool note_marker(OddParents *odd, Text value, Error *error) {
    for (size_t i = 0; i < odd->marker_count; i++)
        if (text_equal(odd->markers[i], value))
            return true;
    if (odd->marker_count == MAX_MARKERS)
        return true;
    if (!arena_keep(odd->ids.wanted.arena, &value, error))
        return false;
    odd->markers[odd->marker_count++] = value;
    return lookup_want(&odd->ids, value, error) &&
           lookup_want(&odd->ids, without_zero_fraction(value), error);
}

/* Cells with a list's separator are kept first, since a few of them may be among many with spaces. */
static bool note_cell(OddParents *odd, Text value, Error *error) {
    bool has_list_mark = false, has_mark = false;
    for (size_t i = 0; i < value.length; i++) {
        char byte = value.bytes[i];
        has_list_mark |= byte == ';' || byte == ',' || byte == '|' || byte == '\n' || byte == ':' ||
                         byte == '/' || byte == '>' || byte == '\\';
        has_mark |= byte == ' ' || byte == '(' || byte == '[' || byte == '{';
    }
    if (!(has_list_mark || (has_mark && odd->cell_count < MAX_ODD_CELLS / 2)) ||
        dictionary_find(&odd->ids.wanted, value) != NO_ROW)
        return true;
    odd->cells[odd->cell_count++] = value;
    for (const Cut *cut = CUTS; cut < CUTS + COUNT_OF(CUTS); cut++)
        for (Text rest = value, id; next_id(cut, &rest, &id);)
            if (!lookup_want(&odd->ids, id, error))
                return false;
    return lookup_want(&odd->ids, value, error);
}

static bool may_be_marker(const Column *column, size_t row) {
    Value value = column_value(column, row);
    if (value.type != TYPE_TEXT)
        return value.type != TYPE_INTEGER || value.integer <= 0;
    /* No marker ends in a digit but 0 and -1, and most ids do. */
    return value.text.length && value.text.length <= LONGEST_MARKER &&
           (value.text.length <= strlen("0.0") ||
            !strchr("0123456789", value.text.bytes[value.text.length - 1]));
}

static bool scan_parents(const Sample *sample, const Roles *roles, OddParents *odd, Error *error) {
    const Table *table = sample->specimen->table;
    const Column *column = &table->columns[roles->parent];
    *odd = (OddParents){0};
    if (!lookup_start(&odd->ids, sample->arena, error))
        return false;
    for (size_t row = 0; row < table->row_count; row++) {
        char scratch[VALUE_TEXT_SIZE];
        if (!task_tick(sample->specimen->task, row, error))
            return false;
        if (column_is_null(&table->columns[roles->id], row))
            continue;
        if (column_is_null(column, row)) {
            odd->has_empty = true;
            odd->top_rows++;
            continue;
        }
        Text value = may_be_marker(column, row) ? column_spelling(column, row, scratch) : TEXT("");
        /* In a list of links, a top is just a parent that is no child, and may well be called 0 or "root". */
        bool is_marker =
            value.length && (looks_like_marked_root(value) ||
                             (roles->is_edge_list ? looks_like_null : looks_like_root_marker)(value));
        odd->top_rows += is_marker;
        if (is_marker && !note_marker(odd, value, error))
            return false;
        if (!is_marker && column->type == TYPE_TEXT && odd->cell_count < MAX_ODD_CELLS &&
            !note_cell(odd, column_value(column, row).text, error))
            return false;
    }
    return lookup_search(&odd->ids, sample->specimen, roles->id, NULL, error);
}

/* The cut that leaves ids in most of the cells that are none, and spoils no cell that is one. */
static const Cut *choose_cut(const OddParents *odd) {
    const Cut *best = NULL;
    size_t best_mended = 0;
    for (const Cut *cut = CUTS; cut < CUTS + COUNT_OF(CUTS); cut++) {
        size_t mended = 0, unmended = 0, spoiled = 0;
        for (const Text *cell = odd->cells; cell < odd->cells + odd->cell_count; cell++) {
            bool is_cut = cut->is_quoted ? strchr("[{", cell->bytes[0]) != NULL
                                         : text_find(*cell, text_of(cut->separator)) != SIZE_MAX,
                 gives_ids = is_cut;
            for (Text rest = *cell, id; next_id(cut, &rest, &id);)
                gives_ids &= id.length ? lookup_has(&odd->ids, id) : !cut->piece;
            if (lookup_has(&odd->ids, *cell))
                spoiled += is_cut;
            else
                ++*(gives_ids ? &mended : &unmended);
        }
        /* "A B" is a list if both are ids, and its first piece alone would lose a parent. */
        bool is_better =
            mended > best_mended || (best && mended == best_mended && best->piece && !cut->piece);
        if (!spoiled && mended > unmended && is_better) {
            best = cut;
            best_mended = mended;
        }
    }
    return best;
}

static json_t *step_taking_piece(const Cut *cut, const char *column) {
    if (cut->bracket)
        return step_replacing(column,
                              expression_around("trim(replace(split_part(", column, ", '%s', %d), '%s', ''))",
                                                cut->separator, cut->piece, cut->bracket));
    return step_replacing(
        column, expression_around("trim(split_part(", column, ", '%s', %d))", cut->separator, cut->piece));
}

static json_t *step_unquoting(const char *column) {
    return step_replacing(column,
                          expression_around("regexp_replace(", column, ", '[\\[\\]{}''\"]', '', 'g')"));
}

/* The steps that leave one id in each cell of the column. `cut` may be NULL. */
static json_t *cut_to_steps(const Cut *cut, const char *column) {
    json_t *steps = json_array();
    if (cut && cut->is_quoted)
        json_array_append_new(steps, step_unquoting(column));
    if (cut && cut->piece)
        json_array_append_new(steps, step_taking_piece(cut, column));
    else if (cut)
        json_array_append_new(steps, json_pack("{s:s, s:s, s:s}", "op", "split", "column", column,
                                               "separator", cut->separator));
    return steps;
}

static json_t *list_markers(const OddParents *odd) {
    json_t *markers = json_array();
    for (size_t i = 0; i < odd->marker_count; i++)
        if (!lookup_has(&odd->ids, odd->markers[i]) &&
            !lookup_has(&odd->ids, without_zero_fraction(odd->markers[i])))
            json_array_append_new(markers, json_from_text(odd->markers[i]));
    return markers;
}

/* Names may repeat under different parents, so each node goes by its whole path. */
static bool add_parent_paths(const Sample *sample, const Roles *roles, const Cut *cut, Strength strength,
                             Readings *readings, Error *error) {
    const Column *columns = sample->specimen->table->columns;
    const char *id = columns[roles->id].name, *parent = columns[roles->parent].name;
    json_t *last = expression_around("", id, "%s", "");
    json_t *path = last ? expression_around("coalesce(", parent, " || '%s', '') || %s", cut->separator,
                                            json_string_value(last))
                        : NULL;
    json_decref(last);
    json_t *steps = steps_with_nest(
        json_pack("{s:s, s:s, s:s}", "path", parent, "separator", cut->separator, "ids", "path"));
    json_array_insert_new(steps, 0, step_replacing(parent, path));
    return readings_add(readings, (ShapeReading){SHAPE_PARENT, strength, .steps = steps}, error,
                        "\"%s\" holds the path to the parent of \"%s\"", parent, id);
}

static bool add_reading(Sample *sample, Roles roles, const OddParents *odd, ShapeReading reading,
                        Readings *readings, Error *error) {
    const Table *table = sample->specimen->table;
    const char *id = table->columns[roles.id].name, *parent = table->columns[roles.parent].name;
    const Cut *cut = choose_cut(odd);
    if (cut && cut->is_path && !roles.is_edge_list && table->columns[roles.id].type == TYPE_TEXT)
        return add_parent_paths(sample, &roles, cut, reading.strength, readings, error);
    json_t *parting = NULL;
    if (!guess_labels(sample, &roles, error) ||
        (!cut && !odd->marker_count && !step_parting_reused_ids(sample, &roles, &parting, error)))
        return false;
    reading.shape = roles.is_edge_list ? SHAPE_LINKS : SHAPE_PARENT;
    json_t *expand = roles_to_step(table, &roles), *markers = list_markers(odd);
    if (json_array_size(markers))
        json_object_set(expand, "root_values", markers);
    json_decref(markers);
    reading.steps = parting ? json_pack("[o]", parting) : cut_to_steps(cut, parent);
    json_array_append_new(reading.steps, expand);
    if (cut)
        return readings_add(readings, reading, error,
                            "the cells of \"%s\", cut at \"%s\", give ids of \"%s\"", parent, cut->separator,
                            id);
    return readings_add(readings, reading, error, "\"%s\" %s \"%s\"", parent, reading.evidence, id);
}

static bool weigh_links(Sample *sample, Roles roles, Overlap overlap, const OddParents *odd,
                        Readings *readings, Error *error) {
    bool is_named = sample->names[roles.parent].meanings & NAME_PARENT;
    ShapeReading reading = {.strength = is_named ? STRENGTH_STATED : STRENGTH_LIKELY,
                            .evidence = "holds the parents, some of which are children in"};
    if (!overlap.found && !choose_cut(odd))
        reading = (ShapeReading){.strength = STRENGTH_PLAUSIBLE, .evidence = "is named as the parent of"};
    if (!overlap.named && sample->specimen->table->row_count > 2)
        reading =
            (ShapeReading){.strength = STRENGTH_WEAK, .evidence = "is empty, but named as the parent of"};
    if (odd->has_empty && !sample_take(sample, error))
        return false;
    if (odd->has_empty && is_written_once(sample, roles.parent, roles.id))
        return add_filled_links(sample, roles, reading.strength, readings, error);
    return add_reading(sample, roles, odd, reading, readings, error);
}

static bool weigh_nodes(Sample *sample, Roles roles, Overlap overlap, const OddParents *odd,
                        Readings *readings, Error *error) {
    bool is_named = sample->names[roles.parent].meanings & NAME_PARENT;
    bool has_top_rows = odd->has_empty || odd->marker_count;
    bool is_mostly_found = overlap.found && overlap.found * 2 >= overlap.named;
    bool is_tiny = sample->specimen->table->row_count <= 2;
    ShapeReading reading = {.strength = is_named ? STRENGTH_STATED : STRENGTH_LINKED,
                            .evidence = "names other rows by their"};
    /* Empty cells below a parent that has no row are that parent again, and no tops. */
    if (odd->has_empty && overlap.found < overlap.named && roles.parent < roles.id) {
        if (!sample_take(sample, error))
            return false;
        if (is_written_once(sample, roles.parent, roles.id)) {
            roles.is_edge_list = true;
            return add_filled_links(sample, roles, reading.strength, readings, error);
        }
    }
    /* One of several level columns also names other rows, but only as their group. */
    if (!is_named && !overlap.is_deep)
        reading.strength = has_top_rows || sample->specimen->table->columns[roles.parent].type == TYPE_TEXT
                               ? STRENGTH_PLAUSIBLE
                               : STRENGTH_WEAK;
    /* A column that links few rows gives way to any layout that draws them all. */
    if (odd->top_rows * 4 > sample->specimen->table->row_count * 3 && reading.strength > STRENGTH_PLAUSIBLE)
        reading.strength = STRENGTH_PLAUSIBLE;
    if (choose_cut(odd) || is_tiny || (is_mostly_found && (is_named || has_top_rows)))
        return add_reading(sample, roles, odd, reading, readings, error);
    /* With no row for a top, the parents that have no row are the tops. */
    roles.is_edge_list = !has_top_rows;
    if (!is_mostly_found && has_top_rows)
        reading =
            (ShapeReading){.strength = STRENGTH_WEAK, .evidence = "is named as a parent, but has few ids of"};
    else if (!is_mostly_found && is_named)
        reading = (ShapeReading){.strength = STRENGTH_PLAUSIBLE, .evidence = "is named as the parent of"};
    return add_reading(sample, roles, odd, reading, readings, error);
}

static bool add_pair(Sample *sample, const Pairs *pairs, size_t index, Readings *readings, Error *error) {
    Roles roles = pairs->roles[index];
    OddParents odd = {0};
    if (pairs->is_table_of_nodes) {
        ShapeReading reading = {.strength = STRENGTH_STATED, .evidence = "is named as the parent of"};
        return scan_parents(sample, &roles, &odd, error) &&
               add_reading(sample, roles, &odd, reading, readings, error);
    }
    return scan_parents(sample, &roles, &odd, error) &&
           (roles.is_edge_list ? weigh_links : weigh_nodes)(sample, roles, pairs->overlaps[index], &odd,
                                                            readings, error);
}

/* Whether the first of a column's cells hold both the code and the name of some other row. */
static bool quotes_other_rows(const Sample *sample, size_t parent, size_t id) {
    enum { PROBES = 8 };
    size_t label = sample_find_label(sample, id), probed = 0, found = 0;
    for (size_t i = 0; label != NO_COLUMN && label != parent && i < sample->count && probed < PROBES; i++) {
        Text cell = sample->columns[parent].cells[i];
        bool is_found = false;
        for (size_t other = 0; cell.length && !is_found && other < sample->count; other++) {
            Text code = sample->columns[id].cells[other], name = sample->columns[label].cells[other];
            is_found = other != i && code.length && name.length && code.length + name.length < cell.length &&
                       (text_starts_with(cell, code) || text_starts_with(cell, name)) &&
                       text_find(cell, code) != SIZE_MAX && text_find(cell, name) != SIZE_MAX;
        }
        probed += cell.length > 0;
        found += is_found;
        if (probed > found + PROBES / 2)
            break;
    }
    return found > 1 && found * 2 >= probed;
}

/* Whether the first of a column's cells each start with the id of some other row, as lists of parents do. */
static bool lists_other_rows(const Sample *sample, size_t parent, size_t id) {
    enum { PROBES = 8 };
    const SampledColumn *column = &sample->columns[parent];
    const Name *name = &sample->names[parent];
    bool lists_ancestors = strstr(name->whole, "ancest") || strstr(name->whole, "path");
    if (column->values.filled == sample->count || (name->meanings & NAME_SIDEWAYS) || lists_ancestors)
        return false;
    for (size_t i = 0, probed = 0; i < sample->count && probed < PROBES; i++) {
        Text cell = column->cells[i];
        bool is_found = !cell.length;
        for (size_t other = 0; !is_found && other < sample->count; other++) {
            Text code = sample->columns[id].cells[other];
            is_found = other != i && code.length && text_starts_with(cell, code) &&
                       (cell.length == code.length || strchr(";,| \n", cell.bytes[code.length]));
        }
        if (!is_found)
            return false;
        probed += cell.length > 0;
    }
    return true;
}

/* How strong a reading would be that cuts ids out of a column whose name says nothing. */
static Strength weigh_unnamed_cuts(const Sample *sample, size_t parent, size_t id) {
    if (is_nearly_distinct(sample->columns[parent].values))
        return STRENGTH_WEAK;
    if (sample->columns[id].holds_codes && quotes_other_rows(sample, parent, id))
        return STRENGTH_LINKED;
    return lists_other_rows(sample, parent, id) ? STRENGTH_CLEAR : STRENGTH_WEAK;
}

/* Where no parent is an id as it stands, each column that may hold them is tried against likely ids. */
static bool try_cuts(Sample *sample, Roles roles, bool is_named, Readings *readings, Error *error) {
    size_t tries = 0, given_id = roles.id;
    if (!sample_take(sample, error))
        return false;
    for (roles.id = 0; roles.id < sample->width && tries < MAX_ID_COLUMNS; roles.id++) {
        bool may_be_id = given_id == NO_COLUMN ? is_nearly_distinct(sample->columns[roles.id].values)
                                               : roles.id == given_id;
        if (!may_be_id || roles.id == roles.parent)
            continue;
        OddParents odd;
        tries++;
        Strength strength = is_named ? STRENGTH_STATED : weigh_unnamed_cuts(sample, roles.parent, roles.id);
        if (strength == STRENGTH_WEAK)
            continue;
        if (!scan_parents(sample, &roles, &odd, error))
            return false;
        if (choose_cut(&odd))
            return add_reading(sample, roles, &odd, (ShapeReading){.strength = strength}, readings, error);
    }
    return true;
}

bool add_parent_readings(Sample *sample, const Roles *given, const Pairs *pairs, Readings *readings,
                         Error *error) {
    const Table *table = sample->specimen->table;
    for (size_t i = 0; !pairs->are_suggestions && i < pairs->count; i++)
        if (!add_pair(sample, pairs, i, readings, error))
            return false;
    Roles roles = *given;
    for (roles.parent = 0; roles.parent < table->column_count && roles.parent < MAX_SAMPLED_COLUMNS;
         roles.parent++) {
        const Column *column = &table->columns[roles.parent];
        bool is_settled = readings->count && readings->items[0].strength >= STRENGTH_LINKED;
        bool is_named = given->parent == NO_COLUMN ? sample->names[roles.parent].meanings & NAME_PARENT
                                                   : roles.parent == given->parent;
        if (!is_settled && (is_named || given->parent == NO_COLUMN) && column->type == TYPE_TEXT &&
            !column->is_blank && !try_cuts(sample, roles, is_named, readings, error))
            return false;
    }
    return true;
}
