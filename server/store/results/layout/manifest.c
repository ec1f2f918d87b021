/* Manifests to and from JSON. */
#include "store/results/layout/manifest.h"
#include "base/json.h"

#include <assert.h>

enum { MAX_ODD_CELL_BYTES = 100 };

const char *const COLUMN_ROLE_NAMES[COLUMN_ROLE_COUNT] = {
    [HOLDS_DATA] = "data",
    [HOLDS_NODE_ID] = "node_id",
    [HOLDS_PARENT_ID] = "parent_id",
    [HOLDS_ROOT_ID] = "root_id",
    [HOLDS_LABEL] = "label",
    [HOLDS_IS_LEAF] = "is_leaf",
    [HOLDS_CHILD_COUNT] = "child_count",
    [HOLDS_STRUCTURE] = "structure",
    [HOLDS_LABELS] = "labels",
    [HOLDS_INPUT] = "input",
    [HOLDS_ANCESTOR_ID] = "ancestor_id",
    [HOLDS_DESCENDANT_ID] = "descendant_id",
    [HOLDS_DISTANCE] = "distance",
    [HOLDS_MAX_DISTANCE] = "max_distance",
    [HOLDS_ROUTES] = "routes",
    [HOLDS_WEIGHT] = "weight",
    [HOLDS_ANCESTOR_PART] = "ancestor_part",
    [HOLDS_DESCENDANT_PART] = "descendant_part",
    [HOLDS_BY] = "by",
    [HOLDS_VALID_FROM] = "valid_from",
    [HOLDS_VALID_TO] = "valid_to",
    [HOLDS_PROBLEM_KIND] = "problem_kind",
    [HOLDS_CYCLE_ENTRY] = "cycle_entry",
};

static const char *const KIND_NAMES[STORED_KIND_COUNT] = {[STORED_ROWS] = "rows",
                                                          [STORED_NODES] = "nodes",
                                                          [STORED_CLOSURE] = "closure",
                                                          [STORED_ON_ENGINE] = "engine",
                                                          [STORED_LIVE] = "live"};

static const char AMBIGUITY_HINT[] =
    "Settle it with \"decimal_mark\", \"date_order\" or \"null_values\" in the "
    "job that read the file, or declare it as text in \"types\".";

size_t stored_column(const StoredTable *table, ColumnRole role) {
    size_t column = 0;
    while (column < table->shape.column_count && stored_role(table, column) != role)
        column++;
    assert(column < table->shape.column_count);
    return column;
}

/* ---- Writing ---- */

/* The cell that shows a text column to be ambiguous, which a later job must know too. */
static json_t *odd_cell_to_json(const Column *column, AmbiguityLevel level) {
    Ambiguity ambiguity = column_ambiguity(column);
    return ambiguity.level == level ? json_from_text(text_clip(ambiguity.cell->value, MAX_ODD_CELL_BYTES))
                                    : json_null();
}

static json_t *table_to_json(const StoredTable *table) {
    json_t *columns = json_array();
    for (size_t i = 0; i < table->shape.column_count; i++) {
        const Column *column = &table->shape.columns[i];
        const char *source = table->sources ? table->sources[i] : NULL;
        bool is_code = column->is_spelled && column->type == TYPE_DECIMAL; /* its scale tells 1.10 from 1.1 */
        json_t *entry = json_pack("{s:s,s:s,s:s,s:s?,s:b,s:o,s:o}", "name", column->name, "type",
                                  TYPE_NAMES[column->type], "role", COLUMN_ROLE_NAMES[stored_role(table, i)],
                                  "source", source, "is_code", is_code, "ambiguous_value",
                                  odd_cell_to_json(column, AMBIGUITY_OF_VALUE), "stray_value",
                                  odd_cell_to_json(column, AMBIGUITY_OF_ORDER));
        if (json_array_append_new(columns, entry)) {
            json_decref(columns);
            return NULL;
        }
    }
    return json_pack("{s:s?,s:o,s:I,s:I}", "name", table->name, "columns", columns, "rows",
                     (json_int_t)table->rows, "batch_bytes", (json_int_t)table->batch_bytes);
}

/* What only some hierarchies have is left out of the others, which are then as a migration leaves them. */
static json_t *tree_to_json(const StoredTree *tree) {
    json_t *json =
        json_pack("{s:s,s:o,s:o,s:b,s:b,s:b,s:b,s:I,s:I,s:I}", "step", tree->step, "nodes",
                  table_to_json(&tree->nodes), "links", table_to_json(&tree->links), "has_chains",
                  tree->has_chains, "include_self", tree->include_self, "keeps_loops", tree->keeps_loops,
                  "is_edge_list", tree->is_edge_list, "tops", (json_int_t)tree->tops, "max_depth",
                  (json_int_t)tree->max_depth, "longest_id", (json_int_t)tree->longest_id);
    if (tree->spans.name)
        json_object_set_new(json, "spans", table_to_json(&tree->spans));
    if (tree->levels.name)
        json_object_set_new(json, "levels", table_to_json(&tree->levels));
    if (tree->parts.name)
        json_object_set_new(json, "parts", table_to_json(&tree->parts));
    if (tree_is_dated(tree)) {
        json_object_set_new(json, "versions", table_to_json(&tree->versions));
        json_set_string(json, "instant_type", TYPE_NAMES[tree->instant_type]);
        json_object_set_new(json, "year_size", json_integer(tree->year_size));
    }
    return json;
}

static json_t *output_to_json(const StoredOutput *output) {
    json_t *json = json_pack("{s:s,s:s,s:I,s:o}", "name", output->name, "kind", KIND_NAMES[output->kind],
                             "tree", (json_int_t)output->tree, "table", table_to_json(&output->table));
    const TrinoOutput *table = &output->on_engine;
    if (output->kind == STORED_ON_ENGINE)
        json_object_update_new(json,
                               json_pack("{s:s,s:s,s:s,s:b}", "connection", table->connection, "query",
                                         table->query, "order", table->order, "is_sorted", table->is_sorted));
    return json;
}

static json_t *deferred_to_json(const DeferredTable *table) {
    return json_pack("{s:s,s:s,s:s,s:s,s:s?}", "relation", table->relation, "pieces", table->pieces,
                     "creation", table->creation, "finish", table->finish, "step", table->step);
}

bool manifest_write(Buffer *out, const Manifest *manifest, Error *error) {
    json_t *json = json_pack("{s:i,s:[],s:[],s:o,s:o,s:O}", "layout", LAYOUT_VERSION, "outputs", "trees",
                             "problems", table_to_json(&manifest->problems), "cycles",
                             table_to_json(&manifest->cycles), "counts", manifest->counts);
    bool ok = json;
    for (size_t i = 0; ok && i < manifest->output_count; i++)
        ok = !json_array_append_new(json_object_get(json, "outputs"), output_to_json(&manifest->outputs[i]));
    for (size_t i = 0; ok && i < manifest->tree_count; i++)
        ok = !json_array_append_new(json_object_get(json, "trees"), tree_to_json(&manifest->trees[i]));
    ok = ok && (!manifest->deferred_count || !json_object_set_new(json, "deferred", json_array()));
    for (size_t i = 0; ok && i < manifest->deferred_count; i++)
        ok = !json_array_append_new(json_object_get(json, "deferred"),
                                    deferred_to_json(&manifest->deferred[i]));
    if (ok)
        json_write(out, json);
    json_decref(json);
    return ok ? buffer_check(out, error) : FAIL(error, ERROR_MEMORY_LIMIT, "could not describe the results");
}

/* ---- Reading ---- */

static bool refuse_damaged(Error *error) {
    return FAIL(error, ERROR_INTERNAL, "the record of the job's results is damaged");
}

/* The index among `names` of the string under `key`, or `count` when it is none of them. */
static size_t choice_at(const json_t *object, const char *key, const char *const *names, size_t count) {
    Text name = text_of(json_string_at(object, key));
    size_t index = 0;
    while (index < count && !text_is(name, names[index]))
        index++;
    return index;
}

static uint64_t count_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static bool flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static bool read_ambiguity(Arena *arena, const json_t *entry, Column *column, Error *error) {
    bool is_stray = json_is_string(json_object_get(entry, "stray_value"));
    const json_t *value = json_object_get(entry, is_stray ? "stray_value" : "ambiguous_value");
    if (!json_is_string(value))
        return true;
    OddCell cell = {json_to_text(value), .hint = AMBIGUITY_HINT};
    return ambiguity_make(arena, is_stray ? AMBIGUITY_OF_ORDER : AMBIGUITY_OF_VALUE, cell, &column->ambiguity,
                          error);
}

static bool read_table(Arena *arena, const json_t *object, const char *key, StoredTable *out, Error *error) {
    const json_t *json = json_object_get(object, key);
    const json_t *columns = json_object_get(json, "columns");
    size_t count = json_array_size(columns);
    ColumnRole *roles = NEW(arena, ColumnRole, count, error);
    *out = (StoredTable){.name = json_string_at(json, "name"),
                         .shape = {NEW(arena, Column, count, error), count},
                         .roles = roles,
                         .sources = NEW(arena, const char *, count, error),
                         .rows = count_at(json, "rows"),
                         .batch_bytes = count_at(json, "batch_bytes")};
    if (!roles || !out->shape.columns || !out->sources)
        return false;
    for (size_t i = 0; i < count; i++) {
        Column *column = &out->shape.columns[i];
        const json_t *entry = json_array_get(columns, i);
        column->name = json_string_at(entry, "name");
        column->type = choice_at(entry, "type", TYPE_NAMES, TYPE_COUNT);
        column->is_spelled = flag_at(entry, "is_code");
        roles[i] = choice_at(entry, "role", COLUMN_ROLE_NAMES, COLUMN_ROLE_COUNT);
        out->sources[i] = json_string_at(entry, "source");
        if (!column->name || column->type == TYPE_COUNT || roles[i] == COLUMN_ROLE_COUNT)
            return refuse_damaged(error);
        if (!read_ambiguity(arena, entry, column, error))
            return false;
    }
    return true;
}

static bool read_tree(Arena *arena, const json_t *json, StoredTree *out, Error *error) {
    *out = (StoredTree){.step = json_string_at(json, "step"),
                        .instant_type = choice_at(json, "instant_type", TYPE_NAMES, TYPE_COUNT),
                        .year_size = json_integer_value(json_object_get(json, "year_size")),
                        .has_chains = flag_at(json, "has_chains"),
                        .include_self = flag_at(json, "include_self"),
                        .keeps_loops = flag_at(json, "keeps_loops"),
                        .is_edge_list = flag_at(json, "is_edge_list"),
                        .tops = count_at(json, "tops"),
                        .max_depth = count_at(json, "max_depth"),
                        .longest_id = count_at(json, "longest_id")};
    return read_table(arena, json, "nodes", &out->nodes, error) &&
           read_table(arena, json, "links", &out->links, error) &&
           read_table(arena, json, "spans", &out->spans, error) &&
           read_table(arena, json, "levels", &out->levels, error) &&
           read_table(arena, json, "parts", &out->parts, error) &&
           read_table(arena, json, "versions", &out->versions, error);
}

static bool read_output(Arena *arena, const json_t *json, StoredOutput *out, Error *error) {
    *out = (StoredOutput){json_string_at(json, "name"),
                          choice_at(json, "kind", KIND_NAMES, STORED_KIND_COUNT), count_at(json, "tree")};
    out->on_engine = (TrinoOutput){json_string_at(json, "connection"), json_string_at(json, "query"),
                                   json_string_at(json, "order"), flag_at(json, "is_sorted")};
    if (out->kind == STORED_KIND_COUNT)
        return refuse_damaged(error);
    return read_table(arena, json, "table", &out->table, error);
}

static bool read_deferred(Arena *arena, const json_t *list, Manifest *out, Error *error) {
    out->deferred_count = json_array_size(list);
    out->deferred = NEW(arena, DeferredTable, out->deferred_count, error);
    for (size_t i = 0; out->deferred && i < out->deferred_count; i++) {
        const json_t *json = json_array_get(list, i);
        DeferredTable *table = &out->deferred[i];
        *table = (DeferredTable){json_string_at(json, "relation"), json_string_at(json, "pieces"),
                                 json_string_at(json, "creation"), json_string_at(json, "finish"),
                                 json_string_at(json, "step")};
        if (!table->relation || !table->pieces || !table->creation || !table->finish)
            return refuse_damaged(error);
    }
    return out->deferred;
}

bool manifest_read(Arena *arena, json_t *json, Manifest *out, Error *error) {
    if (count_at(json, "layout") != LAYOUT_VERSION)
        return refuse_damaged(error);
    const json_t *outputs = json_object_get(json, "outputs");
    const json_t *trees = json_object_get(json, "trees");
    *out = (Manifest){.outputs = NEW(arena, StoredOutput, json_array_size(outputs), error),
                      .output_count = json_array_size(outputs),
                      .trees = NEW(arena, StoredTree, json_array_size(trees), error),
                      .tree_count = json_array_size(trees),
                      .counts = json_object_get(json, "counts")};
    if (!out->outputs || !out->trees)
        return false;
    for (size_t i = 0; i < out->output_count; i++)
        if (!read_output(arena, json_array_get(outputs, i), &out->outputs[i], error))
            return false;
    for (size_t i = 0; i < out->tree_count; i++)
        if (!read_tree(arena, json_array_get(trees, i), &out->trees[i], error))
            return false;
    return read_deferred(arena, json_object_get(json, "deferred"), out, error) &&
           read_table(arena, json, "problems", &out->problems, error) &&
           read_table(arena, json, "cycles", &out->cycles, error);
}
