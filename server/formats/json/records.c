/* Reads JSON in three stages, each with a module of its own:
 * 1. stream.c finds the records: a list of objects, an object on each line, or what document.c makes of a
 * file that is one object.
 * 2. If any record holds a list or an object, relations.c looks for keys that lead to children or parents.
 * 3. With such keys, flatten.c writes a row for each link. Without them, each record is a row. */
#include "formats/json/records.h"

#include "formats/infer/infer.h"
#include "formats/json/flatten.h"

static bool add_row(void *context, json_t *record, uint64_t number, Error *error) {
    JsonCells *cells = context;
    if (!grid_add_row(cells->grid, row_origin(cells->source, (uint32_t)number), error))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (record, key, value) {
        if (!json_cells_put(cells, key, value, error))
            return false;
    }
    return true;
}

static bool read_flat(const RecordSource *source, JsonCells *cells, Error *error) {
    return records_visit(source, add_row, cells, error) && grid_settle(cells->grid, error) &&
           name_columns(cells->reading, cells->grid, cells->keys.texts, false, error);
}

static bool read_records(RecordSource *source, JsonCells *cells, Error *error) {
    JsonOptions *options = &source->reading->options.json;
    Relations relations = {0};
    if (!records_open(source, error))
        return false;
    bool has_stated_keys = options->children_key_count || options->parents_key;
    bool may_relate = !options->keeps_nesting && (has_stated_keys || records_may_nest(source));
    if (may_relate && !find_relations(source, cells, &relations, error))
        return false;
    options->is_flattened = options->children_key_count || options->parents_key;
    if (options->is_flattened)
        return flatten_records(source, &relations, cells, error);
    if (!read_flat(source, cells, error))
        return false;
    return cells->grid->column_count || FAIL(error, ERROR_EMPTY_FILE, "the file has no rows");
}

bool read_json_text(Reading *reading, Text text, Grid *out, Error *error) {
    RecordSource source = {reading, text};
    JsonCells cells;
    bool ok = json_cells_start(&cells, reading, out, error) && read_records(&source, &cells, error);
    json_decref(source.list);
    arena_free(&cells.scratch);
    return ok;
}

bool read_json_rows(Reading *reading, const json_t *rows, Grid *out, Error *error) {
    RecordSource source = {reading, .list = (json_t *)rows};
    JsonCells cells;
    bool ok = json_cells_start(&cells, reading, out, error) && read_flat(&source, &cells, error);
    arena_free(&cells.scratch);
    return ok;
}
