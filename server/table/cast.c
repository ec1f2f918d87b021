#include "table/cast.h"

#include <assert.h>

static Value cast_source(const Column *column, size_t row, Type type, char scratch[VALUE_TEXT_SIZE]) {
    Value value = column_value(column, row);
    /* A file's 20240304 was only taken for an integer, and is as good a date. */
    if (column->is_spelled && !value.is_null && !type_can_cast(column->type, type))
        return (Value){.type = TYPE_TEXT, .text = column_spelling(column, row, scratch)};
    return value;
}

static bool cast_rows(Task *task, const Table *table, const Column *column, Column *cast, Error *error) {
    char scratch[VALUE_TEXT_SIZE];
    for (size_t row = 0; row < table->row_count; row++) {
        Value value;
        if (!task_tick(task, row, error))
            return false;
        if (!value_cast(cast_source(column, row, cast->type, scratch), cast->type, &value, error)) {
            const OddCell *odd = column_ambiguity(column).cell;
            if (odd && odd->hint)
                error_hint(error, "%s", odd->hint);
            table_locate(task, table, row, column->name, error);
            return false;
        }
        column_set(cast, row, value);
    }
    return true;
}

bool column_cast(Task *task, Arena *arena, const Table *table, const Column *column, Type type, Column *out,
                 Error *error) {
    Column cast = column_schema_as(column, type);
    if (column->type == type) {
        cast.values = column->values;
        cast.nulls = column->nulls;
        cast.selection = column->selection;
    } else if (type == TYPE_TEXT) {
        if (!column_spell(arena, column, table->row_count, &cast, error))
            return false;
    } else if (column_ambiguity(column).level == AMBIGUITY_OF_VALUE ||
               (!column->is_blank && !column->is_spelled && !type_can_cast(column->type, type))) {
        column_refuse_type(task, table, column, type, error);
        return false;
    } else if (!column_allocate(arena, &cast, table->row_count, error) ||
               !cast_rows(task, table, column, &cast, error)) {
        return false;
    }
    *out = cast;
    return true;
}

static bool spelling_misleads(Text spelling, Value value) {
    /* Only a point that could mark thousands does, so most spellings need no parsing. */
    const char *point = memchr(spelling.bytes, '.', spelling.length);
    if (!point || spelling.bytes + spelling.length - point <= 3)
        return false;
    if (value.type == TYPE_INTEGER)
        value = (Value){TYPE_DECIMAL, .decimal = decimal_from_integer(value.integer)};
    Value cast;
    return value.type == TYPE_DECIMAL && value_parse(spelling, TYPE_DECIMAL, &cast) &&
           value_compare(cast, value) != 0;
}

bool column_set_spellings(Task *task, Arena *arena, const Table *table, Column *column, const Text *cells,
                          Error *error) {
    static const char HINT[] = "The column was read as a number, with points between thousands. Use it as it "
                               "is: a text function, or text beside it, gives its spelling instead.";
    column->spellings = cells;
    for (size_t row = 0; type_is_number(column->type) && row < table->row_count; row++) {
        if (!column_is_null(column, row) && spelling_misleads(cells[row], column_value(column, row)))
            return ambiguity_make(arena, AMBIGUITY_OF_VALUE,
                                  (OddCell){cells[row], table_origin(table, row), HINT}, &column->ambiguity,
                                  error);
        if (!task_tick(task, row, error))
            return false;
    }
    return true;
}

bool column_inherit_ambiguity(Task *task, Arena *arena, const Table *table, Column *column,
                              const Column *source, Error *error) {
    Ambiguity inherited = source->ambiguity;
    for (size_t row = 0; inherited.level == AMBIGUITY_OF_VALUE && row < table->row_count; row++) {
        Value cell = column_value(column, row);
        if (!cell.is_null && text_reads_two_ways(cell.text))
            return ambiguity_make(arena, inherited.level,
                                  (OddCell){cell.text, table_origin(table, row), inherited.cell->hint},
                                  &column->ambiguity, error);
        if (!task_tick(task, row, error))
            return false;
    }
    return true;
}

/* A schema has no rows to search, and a table is searched no further than a moment's work allows. */
static bool find_odd_cell(const Table *table, const Column *column, Type wanted, OddCell *odd) {
    enum { MOST_ROWS = 1000000 };
    if (column->ambiguity.cell) {
        *odd = *column->ambiguity.cell;
        return true;
    }
    Type widest = type_is_number(wanted) ? TYPE_FLOAT : wanted;
    for (size_t row = 0; column->values && row < table->row_count && row < MOST_ROWS; row++) {
        Value cell = column_value(column, row), parsed;
        if (!cell.is_null && !value_parse(cell.text, widest, &parsed)) {
            *odd = (OddCell){cell.text, table_origin(table, row), NULL};
            return true;
        }
    }
    return false;
}

void column_refuse_type(Task *task, const Table *table, const Column *column, Type wanted, Error *error) {
    static const char *const NOUNS[TYPE_COUNT] = {"text",      "a number", "a number",   "a number",
                                                  "a boolean", "a date",   "a timestamp"};
    const char *name = column->name ? column->name : "value";
    OddCell odd = {0};
    if (column->type == TYPE_TEXT && find_odd_cell(table, column, wanted, &odd))
        error_set(error, ERROR_TYPE_MISMATCH,
                  "column \"%s\" is used as %s, but is text because of the value \"%.*s\"", name,
                  NOUNS[wanted], TEXT_ARG(odd.value));
    else
        error_set(error, ERROR_TYPE_MISMATCH, "column \"%s\" is used as %s, but its type is %s", name,
                  NOUNS[wanted], TYPE_NAMES[column->type]);
    error_locate(error, task_locate(task, odd.origin, name));
    if (odd.hint)
        error_hint(error, "%s", odd.hint);
    else if (odd.value.bytes)
        error_hint(error, "Correct the value, or list it in the read step's \"null_values\".");
    else if (type_can_cast(column->type, wanted) ||
             (column->is_spelled && column->type == TYPE_INTEGER && wanted == TYPE_DATE))
        error_hint(error, "Declare its type in the read step's \"types\", or cast it with ::%s.",
                   TYPE_NAMES[wanted == TYPE_INTEGER ? TYPE_DECIMAL : wanted]);
}

bool column_check_order(Task *task, const Column *column, Error *error) {
    Ambiguity ambiguity = column_ambiguity(column);
    if (ambiguity.level == AMBIGUITY_NONE)
        return true;
    assert(ambiguity.cell && ambiguity.cell->hint);
    const char *name = column->name ? column->name : "value";
    error_set(error, ERROR_TYPE_MISMATCH,
              "column \"%s\" is ordered by its values, but is text because of the value \"%.*s\"", name,
              TEXT_ARG(ambiguity.cell->value));
    error_locate(error, task_locate(task, ambiguity.cell->origin, name));
    error_hint(error, "%s%s", ambiguity.cell->hint,
               ambiguity.level == AMBIGUITY_OF_ORDER
                   ? " A column that \"types\" declares as text is ordered by its bytes."
                   : "");
    return false;
}
