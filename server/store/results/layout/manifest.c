/* Manifests to and from JSON. */
#include "store/results/layout/manifest.h"
#include "base/json.h"

enum { MAX_DOUBT_BYTES = 100 };

static const char DOUBT_HINT[] = "Settle it with \"decimal_mark\", \"date_order\" or \"null_values\" in the "
                                 "job that read the file, or declare it as text in \"types\".";

/* The cell that shows a text column to be ambiguous, which a later job must know too. */
static json_t *doubt_to_json(const Doubt *doubt) {
    return doubt_is_ambiguous(doubt) ? json_from_text(text_clip(doubt->value, MAX_DOUBT_BYTES)) : json_null();
}

static json_t *table_to_json(const StoredTable *table) {
    json_t *columns = json_array();
    for (size_t i = 0; i < table->shape.column_count; i++) {
        const Column *column = &table->shape.columns[i];
        const char *source = table->sources ? table->sources[i] : NULL;
        bool is_code = column->is_spelled && column->type == TYPE_DECIMAL; /* its scale tells 1.10 from 1.1 */
        if (json_array_append_new(columns, json_pack("[s,s,s?,b,o]", column->name, TYPE_NAMES[column->type],
                                                     source, is_code, doubt_to_json(column->doubt)))) {
            json_decref(columns);
            return NULL;
        }
    }
    return json_pack("{s:s?,s:o,s:I,s:I}", "name", table->name, "columns", columns, "rows",
                     (json_int_t)table->rows, "batch_bytes", (json_int_t)table->batch_bytes);
}

static json_t *tree_to_json(const StoredTree *tree) {
    return json_pack("{s:s,s:o,s:o,s:b,s:b,s:b,s:I,s:I,s:I,s:I}", "step", tree->step, "nodes",
                     table_to_json(&tree->nodes), "links", table_to_json(&tree->links), "has_chains",
                     tree->has_chains, "include_self", tree->include_self, "keeps_loops", tree->keeps_loops,
                     "tops", (json_int_t)tree->tops, "max_depth", (json_int_t)tree->max_depth, "longest_id",
                     (json_int_t)tree->longest_id, "first_carried_column",
                     (json_int_t)tree->first_carried_column);
}

static json_t *output_to_json(const StoredOutput *output) {
    return json_pack("{s:s,s:i,s:I,s:o}", "name", output->name, "kind", output->kind, "tree",
                     (json_int_t)output->tree, "table", table_to_json(&output->table));
}

bool manifest_write(Buffer *out, const Manifest *manifest, Error *error) {
    json_t *json = json_pack("{s:[],s:[],s:o,s:o,s:O}", "outputs", "trees", "problems",
                             table_to_json(&manifest->problems), "cycles", table_to_json(&manifest->cycles),
                             "counts", manifest->counts);
    bool ok = json;
    for (size_t i = 0; ok && i < manifest->output_count; i++)
        ok = !json_array_append_new(json_object_get(json, "outputs"), output_to_json(&manifest->outputs[i]));
    for (size_t i = 0; ok && i < manifest->tree_count; i++)
        ok = !json_array_append_new(json_object_get(json, "trees"), tree_to_json(&manifest->trees[i]));
    if (ok)
        json_write(out, json);
    json_decref(json);
    return ok ? buffer_check(out, error) : FAIL(error, ERROR_MEMORY_LIMIT, "could not describe the results");
}

static uint64_t count_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static bool flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static bool read_doubt(Arena *arena, const json_t *value, Column *column, Error *error) {
    if (!json_is_string(value))
        return true;
    Doubt *doubt = NEW(arena, Doubt, 1, error);
    if (doubt)
        *doubt = (Doubt){json_to_text(value), .hint = DOUBT_HINT, .is_ambiguous = true};
    column->doubt = doubt;
    return doubt;
}

static bool read_table(Arena *arena, const json_t *object, const char *key, StoredTable *out, Error *error) {
    const json_t *json = json_object_get(object, key);
    const json_t *columns = json_object_get(json, "columns");
    size_t count = json_array_size(columns);
    *out = (StoredTable){.name = json_string_at(json, "name"),
                         .shape = {NEW(arena, Column, count, error), count},
                         .sources = NEW(arena, const char *, count, error),
                         .rows = count_at(json, "rows"),
                         .batch_bytes = count_at(json, "batch_bytes")};
    if (!out->shape.columns || !out->sources)
        return false;
    for (size_t i = 0; i < count; i++) {
        Column *column = &out->shape.columns[i];
        const json_t *entry = json_array_get(columns, i);
        const char *type = json_string_value(json_array_get(entry, 1));
        column->is_spelled = json_is_true(json_array_get(entry, 3));
        column->name = json_string_value(json_array_get(entry, 0));
        out->sources[i] = json_string_value(json_array_get(entry, 2));
        if (!column->name || !type || !type_from_name(type, &column->type))
            return FAIL(error, ERROR_INTERNAL, "the record of the job's results is damaged");
        if (!read_doubt(arena, json_array_get(entry, 4), column, error))
            return false;
    }
    return true;
}

static bool read_tree(Arena *arena, const json_t *json, StoredTree *out, Error *error) {
    *out = (StoredTree){.step = json_string_at(json, "step"),
                        .has_chains = flag_at(json, "has_chains"),
                        .include_self = flag_at(json, "include_self"),
                        .keeps_loops = flag_at(json, "keeps_loops"),
                        .tops = count_at(json, "tops"),
                        .max_depth = count_at(json, "max_depth"),
                        .longest_id = count_at(json, "longest_id"),
                        .first_carried_column = count_at(json, "first_carried_column")};
    return read_table(arena, json, "nodes", &out->nodes, error) &&
           read_table(arena, json, "links", &out->links, error);
}

static bool read_output(Arena *arena, const json_t *json, StoredOutput *out, Error *error) {
    *out = (StoredOutput){json_string_at(json, "name"), count_at(json, "kind"), count_at(json, "tree")};
    return read_table(arena, json, "table", &out->table, error);
}

bool manifest_read(Arena *arena, json_t *json, Manifest *out, Error *error) {
    const json_t *outputs = json_object_get(json, "outputs");
    const json_t *trees = json_object_get(json, "trees");
    *out = (Manifest){.outputs = NEW(arena, StoredOutput, json_array_size(outputs), error),
                      .output_count = json_array_size(outputs),
                      .trees = NEW(arena, StoredTree, json_array_size(trees), error),
                      .tree_count = json_array_size(trees),
                      .counts = json_object_get(json, "counts")};
    bool ok = out->outputs && out->trees && read_table(arena, json, "problems", &out->problems, error) &&
              read_table(arena, json, "cycles", &out->cycles, error);
    for (size_t i = 0; ok && i < out->output_count; i++)
        ok = read_output(arena, json_array_get(outputs, i), &out->outputs[i], error);
    for (size_t i = 0; ok && i < out->tree_count; i++)
        ok = read_tree(arena, json_array_get(trees, i), &out->trees[i], error);
    return ok;
}

void stored_add_column(Buffer *sql, const StoredTable *table, size_t column, const char *alias) {
    if (table->sources[column][0] != '(') {
        buffer_add_string(sql, alias);
        buffer_add_byte(sql, '.');
    }
    buffer_add_string(sql, table->sources[column]);
    buffer_add_byte(sql, ',');
}

void stored_add_columns(Buffer *sql, const StoredTable *table, const char *alias) {
    for (size_t i = 0; i < table->shape.column_count; i++)
        stored_add_column(sql, table, i, alias);
}
