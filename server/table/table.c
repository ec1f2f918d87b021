#include "table/table.h"

enum { NAMES_IN_HINT = 12 };

static bool names_match_loosely(const char *a, const char *b) {
    return text_equal_folded(text_trim(text_of(a)), text_trim(text_of(b)));
}

static size_t count_loose_matches(const Table *table, const char *name, size_t *last) {
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (names_match_loosely(table->columns[i].name, name)) {
            *last = i;
            count++;
        }
    return count;
}

size_t table_find(const Table *table, const char *name) {
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return i;
    size_t match = NO_COLUMN;
    return count_loose_matches(table, name, &match) == 1 ? match : NO_COLUMN;
}

static void hint_all_names(const Table *table, Error *error) {
    error_hint(error, "%s", table->column_count ? "The columns are" : "The table has no columns");
    for (size_t i = 0; i < table->column_count && i < NAMES_IN_HINT; i++)
        error_hint(error, "%s%s \"%.*s\"", error->hint, i ? "," : "",
                   TEXT_ARG(text_of(table->columns[i].name)));
    error_hint(error, "%s%s.", error->hint, table->column_count > NAMES_IN_HINT ? " and more" : "");
}

void table_report_miss(const Table *table, const char *name, const char *pointer, Error *misses) {
    Error miss = {0};
    size_t match;
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < table->column_count; i++)
        nearest_offer(&nearest, table->columns[i].name);
    bool is_ambiguous = count_loose_matches(table, name, &match) > 1;
    error_set(&miss, ERROR_UNKNOWN_COLUMN, "column \"%.*s\" %s", TEXT_ARG(text_of(name)),
              is_ambiguous ? "matches several that differ only in letter case" : "does not exist");
    if (!error_hint_nearest(&miss, &nearest))
        hint_all_names(table, &miss);
    for (const Omission *omission = table->omissions; omission; omission = omission->next)
        if (names_match_loosely(omission->name, name))
            error_hint(&miss, "%s", omission->hint);
    if (pointer)
        error_point(&miss, "%s", pointer);
    error_gather(misses, &miss);
}

void table_locate(Task *task, const Table *table, size_t row, const char *column, Error *error) {
    error_locate(error, task_locate(task, table_origin(table, row), column));
}

uint64_t table_row_number(Task *task, const Table *table, size_t row) {
    uint64_t number = task_locate(task, table_origin(table, row), NULL).row;
    return number ? number : row + 1;
}

bool columns_select(Arena *arena, Column *const *columns, size_t column_count, const uint32_t *rows,
                    size_t count, Error *error) {
    const uint32_t **before = NEW(arena, const uint32_t *, column_count, error);
    bool ok = before != NULL;
    for (size_t i = 0; ok && i < column_count; i++) {
        before[i] = columns[i]->selection;
        size_t twin = 0;
        while (before[twin] != before[i])
            twin++;
        if (twin < i)
            columns[i]->selection = columns[twin]->selection;
        else
            ok = column_select(arena, columns[i], rows, count, columns[i], error);
    }
    arena_release(arena, before);
    return ok;
}

/* A copy of `table` whose columns can be changed. */
static bool copy_columns(Arena *arena, const Table *table, size_t row_count, Table *out, Error *error) {
    Column *columns = NEW(arena, Column, table->column_count, error);
    if (!columns)
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = table->columns[i];
    *out = *table;
    out->origins.type = TYPE_INTEGER;
    out->columns = columns;
    out->row_count = row_count;
    return true;
}

bool table_select(Arena *arena, const Table *table, const uint32_t *rows, size_t count, Table *out,
                  Error *error) {
    Column **columns = NEW(arena, Column *, table->column_count + 1, error);
    if (!columns || !copy_columns(arena, table, count, out, error))
        return false;
    size_t listed = 0;
    for (; listed < out->column_count; listed++)
        columns[listed] = &out->columns[listed];
    if (out->origins.integers)
        columns[listed++] = &out->origins;
    bool ok = columns_select(arena, columns, listed, rows, count, error);
    arena_release(arena, columns);
    return ok;
}

bool table_slice(Arena *arena, const Table *table, size_t first, size_t count, Table *out, Error *error) {
    if (!copy_columns(arena, table, count, out, error))
        return false;
    for (size_t i = 0; i < out->column_count; i++)
        column_skip(&out->columns[i], first);
    column_skip(&out->origins, first);
    return true;
}

json_t *table_columns_json(const Table *table) {
    json_t *list = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        json_array_append_new(list, json_pack("{s:o, s:s}", "name", json_from_text(text_of(column->name)),
                                              "type", TYPE_NAMES[column->type]));
    }
    return list;
}

/* As JSON, rows take many times their size in a table, where columns may even share their text. */
static size_t size_as_json(const Table *table, size_t rows) {
    enum { BYTES_PER_VALUE = 160 };
    size_t bytes = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        bytes += rows * (BYTES_PER_VALUE + 2 * strlen(column->name));
        for (size_t row = 0; column->type == TYPE_TEXT && row < rows; row++)
            bytes += column_is_null(column, row) ? 0 : 2 * column_value(column, row).text.length;
    }
    return bytes;
}

json_t *table_rows_json(Arena *arena, const Table *table, size_t most, Error *error) {
    size_t rows = table->row_count < most ? table->row_count : most;
    if (!arena_charge(arena, size_as_json(table, rows), error))
        return NULL;
    json_t *list = json_array();
    for (size_t row = 0; row < rows; row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < table->column_count; i++)
            json_object_set_new(object, table->columns[i].name,
                                value_to_json(column_value(&table->columns[i], row)));
        json_array_append_new(list, object);
    }
    return list;
}
