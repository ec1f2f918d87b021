/* Each shape has a finder, which adds its readings with a strength (readings.h). The strongest wins, unless
 * it is weak or another as strong draws a different tree. A parent column that its values bear out cannot be
 * beaten, so in the commonest case no other finder runs. */
#include "shapes/guess/guess.h"

#include "shapes/guess/labels.h"
#include "shapes/guess/parents.h"
#include "shapes/guess/shapes.h"
#include "shapes/guess/ties.h"

/* Of equal readings that draw one tree the earlier is used, so those with the best ids come first. */
static const struct {
    Shape shape;
    Strength most;
    bool (*find)(Sample *sample, Readings *readings, Error *error);
} FINDERS[] = {
    {SHAPE_CODES, STRENGTH_CLEAR, find_codes},
    {SHAPE_PATHS, STRENGTH_LINKED, find_paths},
    {SHAPE_INDENTED, STRENGTH_LINKED, find_indented_lists},
    {SHAPE_LEVELS, STRENGTH_CLEAR, find_staircase},
    {SHAPE_LEVELS, STRENGTH_CLEAR, find_levels},
    {SHAPE_LINKS, STRENGTH_LINKED, find_plain_links},
    {SHAPE_LINKS, STRENGTH_LIKELY, find_lists_of_parts},
};

static Name *read_names(Arena *arena, const Table *table, Error *error) {
    Name *names = NEW(arena, Name, table->column_count, error);
    Buffer folded = buffer_make(arena);
    for (size_t i = 0; names && i < table->column_count; i++) {
        folded.length = 0;
        buffer_add_folded(&folded, text_of(table->columns[i].name));
        names[i] = name_read(buffer_string(&folded));
    }
    return buffer_check(&folded, error) ? names : NULL;
}

static void keep_shape(Readings *readings, Shape shape) {
    size_t kept = 0;
    for (size_t i = 0; i < readings->count; i++)
        if (shape == SHAPE_ANY || readings->items[i].shape == shape)
            readings->items[kept++] = readings->items[i];
        else
            reading_free(&readings->items[i]);
    readings->count = kept;
}

static bool has_linking_columns(const Readings *readings) {
    for (size_t i = 0; i < readings->count; i++)
        if (readings->items[i].shape <= SHAPE_LINKS && readings->items[i].strength > STRENGTH_WEAK)
            return true;
    return false;
}

static bool run_finders(Sample *sample, const Wishes *wishes, Readings *out, Error *error) {
    bool is_linked = out->count && out->items[0].strength >= STRENGTH_LINKED;
    for (size_t i = 0; i < COUNT_OF(FINDERS); i++) {
        bool is_beaten = is_linked || (out->count && out->items[0].strength > FINDERS[i].most);
        if ((wishes->shape != SHAPE_ANY && wishes->shape != FINDERS[i].shape) ||
            (is_beaten && !wishes->wants_all) ||
            (FINDERS[i].shape == SHAPE_LINKS && has_linking_columns(out)))
            continue;
        if (!sample_take(sample, error) || (sample->count && !FINDERS[i].find(sample, out, error)))
            return false;
        out->family_rows = sample->count;
    }
    /* Columns that link rows outrank a layout that says the same, and need no comparing with it. */
    for (size_t i = 1; is_linked && i < out->count; i++)
        if (out->items[i].shape > SHAPE_LINKS && out->items[i].strength == STRENGTH_LINKED)
            out->items[i].strength = STRENGTH_CLEAR;
    return true;
}

static bool find_readings(const Specimen *specimen, const Wishes *wishes, Readings *out, Pairs *pairs,
                          Error *error) {
    *out = (Readings){.arena = arena_make(&specimen->task->budget)};
    *pairs = (Pairs){0};
    /* The depths that `read` added are for the finder of indented lists alone. */
    Table table = *specimen->table;
    table.column_count -= specimen->indented != NULL;
    Specimen own = *specimen;
    own.table = &table;
    Name *names = read_names(&out->arena, &table, error);
    Sample sample = {&own, names, &out->arena};
    if (!names)
        return false;
    if (wishes->shape <= SHAPE_LINKS) {
        if (!find_pairs(&own, names, &wishes->roles, pairs, error) || !settle_ties(&own, pairs, error))
            return false;
        for (size_t i = 0; wishes->shape == SHAPE_LINKS && i < pairs->count; i++)
            pairs->roles[i].is_edge_list = true;
        pairs->are_suggestions &= wishes->shape != SHAPE_PARENT;
        if (!add_parent_readings(&sample, &wishes->roles, pairs, out, error))
            return false;
        keep_shape(out, wishes->shape);
    }
    bool names_a_column = wishes->roles.id != NO_COLUMN || wishes->roles.parent != NO_COLUMN;
    return names_a_column || run_finders(&sample, wishes, out, error);
}

bool guess_readings(const Specimen *specimen, const Wishes *wishes, Readings *out, Error *error) {
    Pairs pairs;
    return find_readings(specimen, wishes, out, &pairs, error);
}

static bool refuse_both(Readings *readings, const ShapeReading *rival, Error *error) {
    const ShapeReading *best = readings->items;
    Buffer hint = buffer_make(&readings->arena);
    if (best->shape != rival->shape)
        buffer_format(&hint, "Set \"shape\" to \"%s\" or \"%s\". ", SHAPE_NAMES[best->shape],
                      SHAPE_NAMES[rival->shape]);
    buffer_add_string(&hint, "For the first, use ");
    reading_write_choice(best, &hint);
    buffer_add_string(&hint, ". For the second, use ");
    reading_write_choice(rival, &hint);
    if (!buffer_check(&hint, error))
        return false;
    error_set(error, ERROR_AMBIGUOUS_HIERARCHY, "the table draws two different hierarchies: %s; but also %s",
              best->evidence, rival->evidence);
    if (hint.length + 1 < sizeof error->hint)
        error_hint(error, "%s.", buffer_string(&hint));
    else
        error_hint(error, "The file's preview lists both under \"readings\", with their steps.");
    return false;
}

bool guess_winner(const Specimen *specimen, const Wishes *wishes, Readings *out, Error *error) {
    Pairs pairs;
    if (!find_readings(specimen, wishes, out, &pairs, error))
        return false;
    const ShapeReading *best = out->items;
    bool is_asked_for = wishes->shape != SHAPE_ANY || wishes->roles.parent != NO_COLUMN ||
                        (wishes->expects_orphans && best->shape <= SHAPE_LINKS);
    if (out->count && (best->strength > STRENGTH_WEAK || is_asked_for))
        return !readings_rival(out) || refuse_both(out, readings_rival(out), error);
    if (wishes->shape > SHAPE_LINKS) {
        error_set(error, ERROR_AMBIGUOUS_COLUMNS, "no columns of the table have the shape \"%s\"",
                  SHAPE_NAMES[wishes->shape]);
        error_hint(error, "Leave \"shape\" out, or name the columns in a spec with a \"nest\" step.");
        return false;
    }
    Table table = *specimen->table;
    table.column_count -= specimen->indented != NULL;
    refuse_pairs(&table, &pairs, error);
    if (out->count)
        error_hint(error, "%s Or set \"shape\" to \"%s\" for a doubtful reading: %s.", error->hint,
                   SHAPE_NAMES[best->shape], best->evidence);
    return false;
}

/* Adds to the hint of `error`, unless the table has no clear reading. */
static void hint_at_reading(const Specimen *specimen, Error *error) {
    Wishes wishes = no_wishes();
    Readings readings;
    Error failure = {0};
    if (guess_winner(specimen, &wishes, &readings, &failure)) {
        Buffer hint = buffer_make(&readings.arena);
        buffer_format(&hint, "%s Or, since %s, use ", error->hint, readings.items[0].evidence);
        reading_write_choice(readings.items, &hint);
        if (!hint.failed && hint.length + 1 < sizeof error->hint)
            error_hint(error, "%s.", buffer_string(&hint));
    }
    readings_free(&readings);
}

static bool guess_pair(const Specimen *specimen, Name *names, Roles *roles, Error *error) {
    Pairs pairs;
    if (!find_pairs(specimen, names, roles, &pairs, error) || !settle_ties(specimen, &pairs, error))
        return false;
    if (pairs.count == 1 && !pairs.are_suggestions) {
        *roles = pairs.roles[0];
        return true;
    }
    refuse_pairs(specimen->table, &pairs, error);
    hint_at_reading(specimen, error);
    return false;
}

bool guess_roles(const Specimen *specimen, Roles *roles, Error *error) {
    Arena scratch = arena_make(&specimen->task->budget);
    Name *names = read_names(&scratch, specimen->table, error);
    Sample sample = {specimen, names, &scratch};
    bool ok = names != NULL;
    if (ok && (roles->id == NO_COLUMN || roles->parent == NO_COLUMN))
        ok = guess_pair(specimen, names, roles, error);
    ok = ok && guess_labels(&sample, roles, error);
    arena_free(&scratch);
    return ok;
}
