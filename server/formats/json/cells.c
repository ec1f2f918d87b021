#include "formats/json/cells.h"

#include "base/limits.h"

bool json_cells_start(JsonCells *cells, Reading *reading, Grid *out, Error *error) {
    *out = (Grid){.arena = reading->arena};
    *cells = (JsonCells){.reading = reading, .grid = out, .scratch = arena_make(reading->arena->budget)};
    cells->value = buffer_make(&cells->scratch);
    return task_add_source(reading->task, reading->file, NULL, &cells->source, error) &&
           dictionary_start(&cells->keys, &cells->scratch, 16, error);
}

bool json_cells_text(JsonCells *cells, const json_t *json, Text *out, Error *error) {
    if (json_is_string(json)) {
        *out = cells->reading->options.trims ? trim_cell(json_to_text(json)) : json_to_text(json);
        return true;
    }
    cells->value.length = 0;
    json_write(&cells->value, json);
    *out = buffer_text(&cells->value);
    return buffer_check(&cells->value, error);
}

static bool put_value(JsonCells *cells, Text key, const json_t *json, Error *error) {
    Grid *grid = cells->grid;
    uint32_t column = dictionary_find(&cells->keys, key);
    if (column == NO_ROW) {
        if (cells->keys.count == MAX_COLUMNS)
            return fail_column_limit(error);
        if (!arena_keep(&cells->scratch, &key, error) || !dictionary_add(&cells->keys, key, &column, error) ||
            !grid_widen(grid, column + 1, error))
            return false;
    }
    if (json_is_null(json))
        return true;
    Text text;
    if (!json_cells_text(cells, json, &text, error))
        return false;
    if (text.length == 0)
        text = TEXT("");
    else if (!arena_keep(grid->arena, &text, error))
        return false;
    return grid_put(grid, grid->row_count - 1, column, text, !json_is_string(json) && !is_nested(json),
                    error);
}

bool json_cells_put(JsonCells *cells, const char *key, const json_t *json, Error *error) {
    if (put_value(cells, text_of(key), json, error))
        return true;
    error_locate(error,
                 (Location){.row = row_number(cells->grid, cells->grid->row_count - 1), .column = key});
    return false;
}
