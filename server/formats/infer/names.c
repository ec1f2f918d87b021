/* Gives every column a name of its own. */
#include "base/limits.h"
#include "formats/bytes/decode.h"
#include "formats/infer/infer.h"
#include "table/dictionary.h"

static bool has_content(const Grid *grid, size_t column) {
    const Text *cells = grid->columns[column].cells;
    for (size_t row = 0; cells && row < grid->row_count; row++)
        if (cells[row].length)
            return true;
    return grid->columns[column].unsaved_formula != 0;
}

static bool is_used(const Grid *grid, const Text *header, size_t column) {
    return (header && trim_cell(header[column]).length) || has_content(grid, column);
}

bool rename_repeats(Grid *grid, Arena *scratch, Error *error) {
    Dictionary taken;
    uint32_t *numbers = NEW(scratch, uint32_t, grid->column_count, error);
    uint32_t *uses = numbers ? NEW(scratch, uint32_t, grid->column_count, error) : NULL;
    if (!uses || !dictionary_start(&taken, scratch, grid->column_count, error))
        return false;
    for (size_t i = 0; i < grid->column_count; i++)
        if (!dictionary_add(&taken, text_of(grid->columns[i].name), &numbers[i], error))
            return false;
    for (size_t i = 0; i < grid->column_count; i++) {
        uint32_t *use = &uses[numbers[i]];
        if (*use == 0) {
            *use = 1;
            continue;
        }
        const char *name;
        do {
            if (!(name = arena_format(grid->arena, error, "%s_%u", grid->columns[i].name, ++*use)))
                return false;
        } while (dictionary_find(&taken, text_of(name)) != NO_ROW);
        grid->columns[i].name = name;
    }
    return true;
}

static const char *make_name(Arena *arena, Buffer *scratch, Text name, size_t position, Error *error) {
    if (name.length == 0)
        return arena_format(arena, error, "column_%zu", position + 1);
    return normalize_text(arena, scratch, &name, error) ? arena_string(arena, name, error) : NULL;
}

static bool keep_named(const FileOptions *options, Grid *grid, const Text *header, bool drops_all_empty,
                       Buffer *scratch, Error *error) {
    size_t first = 0;
    size_t end = grid->column_count;
    while (drops_all_empty && first < end && !is_used(grid, header, first))
        first++;
    if (first + options->name_count > end) {
        error_set(error, ERROR_INVALID_SPEC, "\"names\" has %zu entries, but the table has only %zu columns",
                  options->name_count, end - first);
        error_hint(error, "Check \"names\", and \"delimiter\" if the file is delimited text.");
        return false;
    }
    while (end > first + options->name_count && !is_used(grid, header, end - 1))
        end--;
    size_t kept = 0;
    for (size_t i = 0; i < grid->column_count; i++) {
        GridColumn column = grid->columns[i];
        bool is_named = i >= first && i - first < options->name_count;
        if (i < first || i >= end || (drops_all_empty && !is_named && !is_used(grid, header, i))) {
            grid_release_column(grid, &column);
            continue;
        }
        if (kept == MAX_COLUMNS)
            return fail_column_limit(error);
        Text name = trim_cell(is_named ? options->names[i - first] : header ? header[i] : TEXT(""));
        if (!(column.name = make_name(grid->arena, scratch, name, i - first, error)))
            return false;
        column.heading = header ? trim_cell(header[i]) : (Text){0};
        grid->columns[kept++] = column;
    }
    grid->column_count = kept;
    return true;
}

bool name_columns(const Reading *reading, Grid *grid, const Text *header, bool drops_all_empty,
                  Error *error) {
    Arena scratch = arena_make(grid->arena->budget);
    Buffer room = buffer_make(&scratch);
    bool ok = keep_named(&reading->options, grid, header, drops_all_empty, &room, error) &&
              rename_repeats(grid, &scratch, error);
    arena_free(&scratch);
    return ok;
}
