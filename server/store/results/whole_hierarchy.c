/* An earlier job's hierarchy, read back whole for a `diff`.
 *
 * The nodes are stored depth-first, so each one's parent is the last node before it that is one level up. The
 * edges come from the private output if there is one, else from the table of links. In a forest without
 * weights they are those parents, and then the cut edges, which are all that its private output has. */
#include "store/results/layout/sql.h"
#include "store/results/read/deferred.h"
#include "store/results/read/listing.h"
#include "store/results/results.h"
#include "table/stored_hierarchy.h"

#include <assert.h>

typedef struct {
    Db *db;
    Arena *arena;
    const StoredJob *job;
    const StoredTree *tree;
    bool wants_all_columns;
    const uint32_t *nodes; /* by position */
} HierarchyReader;

/* Two of the store's own columns, which are read after the others. */
enum { OWN_COUNT = 2 };
static const char *const OWN_OF_NODES[OWN_COUNT] = {"depth::bigint", "listed::bigint"};
static const char *const OWN_OF_LINKS[OWN_COUNT] = {"parent::bigint", "child::bigint"};

/* ---- Tables ---- */

static bool fetch_chunks(const HierarchyReader *reader, const StoredTable *table, TableBuilder *builder,
                         Error *error) {
    const char *fetch =
        arena_format(reader->arena, error, "FETCH %zu FROM stored", stored_chunk_rows(table, 0));
    bool ok = fetch != NULL;
    while (ok && builder->table.row_count < table->rows) {
        Arena scratch = arena_make(reader->arena->budget);
        Table batch;
        DbResult *chunk = db_query_binary(reader->db, fetch, DB_NONE, error);
        ok = chunk &&
             (db_row_count(chunk) || FAIL(error, ERROR_INTERNAL, "some of the stored rows are missing"));
        ok = ok && stored_decode(chunk, &table->shape, &scratch, &batch, error);
        ok = ok && builder_append(builder, &batch, error);
        db_free(chunk);
        arena_free(&scratch);
    }
    return ok;
}

/* The result borrows nothing from the manifest. */
static bool read_table(const HierarchyReader *reader, const StoredTable *table, Table *out, Error *error) {
    Buffer sql = buffer_make(reader->arena);
    buffer_add_string(&sql, "BEGIN READ ONLY; DECLARE stored NO SCROLL CURSOR FOR SELECT ");
    stored_add_columns(&sql, table, "n");
    stored_add_sql(&sql, table, "n.ordinal FROM @table n ORDER BY n.ordinal");
    TableBuilder builder;
    if (!builder_start(&builder, reader->arena, &table->shape, error) ||
        !builder_reserve(&builder, table->rows, error))
        return false;
    bool ok = db_run_buffer(reader->db, &sql, error) && fetch_chunks(reader, table, &builder, error);
    db_rollback(reader->db);
    *out = builder.table;
    for (Column *column = out->columns; ok && column < out->columns + out->column_count; column++) {
        column->ambiguity = (Ambiguity){0};
        column->is_blank = !out->row_count || !memchr(column->nulls, false, out->row_count);
        column->name = arena_string(reader->arena, text_of(column->name), error);
        ok = column->name != NULL;
    }
    return ok;
}

/* `table` with only the columns that are wanted, and then the `own` ones. */
static bool choose_columns(const HierarchyReader *reader, const StoredTable *table, const char *const *own,
                           StoredTable *out, Error *error) {
    size_t most = table->shape.column_count + OWN_COUNT, count = 0;
    Column *columns = NEW(reader->arena, Column, most, error);
    ColumnRole *roles = NEW(reader->arena, ColumnRole, most, error);
    const char **sources = NEW(reader->arena, const char *, most, error);
    if (!columns || !roles || !sources)
        return false;
    for (size_t i = 0; i < table->shape.column_count; i++) {
        ColumnRole role = stored_role(table, i);
        bool is_first = table == &reader->tree->nodes && i <= NODES_LABEL;
        if (!reader->wants_all_columns && !is_first && role != HOLDS_BY)
            continue;
        columns[count] = table->shape.columns[i];
        roles[count] = role;
        sources[count++] = table->sources[i];
    }
    for (size_t i = 0; i < OWN_COUNT; i++) {
        columns[count] = (Column){own[i], TYPE_INTEGER};
        sources[count++] = own[i];
    }
    *out = (StoredTable){table->name, {columns, count}, roles, sources, table->rows, table->batch_bytes};
    return true;
}

/* Leaves `out` without columns when the job has no such output. */
static bool read_private(const HierarchyReader *reader, const char *name, Table *out, Error *error) {
    const Manifest *manifest = &reader->job->manifest;
    *out = (Table){0};
    for (size_t i = 0; name && i < manifest->output_count; i++)
        if (strcmp(manifest->outputs[i].name, name) == 0)
            return read_table(reader, &manifest->outputs[i].table, out, error);
    return name != NULL;
}

/* ---- Nodes ---- */

static bool find_parents(HierarchyReader *reader, const Column own[OWN_COUNT], size_t count,
                         uint32_t *positions, StoredHierarchy *out, Error *error) {
    const int64_t *depths = own[0].integers, *listed = own[1].integers;
    uint32_t *nodes = NEW(reader->arena, uint32_t, count, error);
    uint32_t *parents = NEW(reader->arena, uint32_t, count, error);
    uint32_t *last_at_depth = NEW(reader->arena, uint32_t, reader->tree->max_depth + 1, error);
    if (!nodes || !parents || !last_at_depth)
        return false;
    for (size_t node = 0; node < count; node++) {
        positions[node] = (uint32_t)listed[node];
        nodes[positions[node]] = (uint32_t)node;
    }
    for (size_t position = 0; position < count; position++) {
        int64_t depth = depths[position];
        parents[nodes[position]] = depth ? last_at_depth[depth - 1] : NO_ROW;
        last_at_depth[depth] = nodes[position];
    }
    reader->nodes = nodes;
    out->parents = parents;
    return true;
}

/* A private label takes the place of the id that stood in for it. The other columns are added. */
static bool add_private_columns(const HierarchyReader *reader, StoredHierarchy *out, Error *error) {
    Table kept, *nodes = &out->nodes;
    if (!read_private(reader, arena_format(reader->arena, error, PRIVATE_NODES, reader->tree->step), &kept,
                      error))
        return false;
    size_t most = nodes->column_count + kept.column_count;
    Column *columns = NEW(reader->arena, Column, most, error);
    ColumnRole *roles = NEW(reader->arena, ColumnRole, most, error);
    if (!columns || !roles)
        return false;
    nodes->columns = memcpy(columns, nodes->columns, nodes->column_count * sizeof *columns);
    out->roles = memcpy(roles, out->roles, nodes->column_count * sizeof *roles);
    for (size_t i = 0; i < kept.column_count; i++) {
        bool is_label = strcmp(kept.columns[i].name, columns[NODES_LABEL].name) == 0;
        size_t place = is_label ? NODES_LABEL : nodes->column_count++;
        columns[place] = kept.columns[i];
        roles[place] = is_label ? HOLDS_LABEL : HOLDS_INPUT;
        out->has_labels |= is_label;
    }
    return true;
}

static bool read_nodes(HierarchyReader *reader, StoredHierarchy *out, Error *error) {
    const StoredTable *stored = &reader->tree->nodes;
    StoredTable chosen;
    Table by_position;
    if (!choose_columns(reader, stored, OWN_OF_NODES, &chosen, error) ||
        !read_table(reader, &chosen, &by_position, error))
        return false;
    by_position.column_count -= OWN_COUNT;
    size_t count = by_position.row_count;
    uint32_t *positions = NEW(reader->arena, uint32_t, count, error);
    if (!positions ||
        !find_parents(reader, by_position.columns + by_position.column_count, count, positions, out, error))
        return false;
    out->roles = chosen.roles;
    out->has_labels = strcmp(stored->sources[NODES_LABEL], stored->sources[NODES_ID]) != 0;
    return table_select(reader->arena, &by_position, positions, count, &out->nodes, error) &&
           add_private_columns(reader, out, error);
}

/* ---- Edges ---- */

/* `ends` are a column of parents and one of children. `numbers` turns them into nodes, unless it is NULL. */
static bool take_edges(Arena *arena, const Column ends[2], size_t count, const uint32_t *numbers,
                       StoredHierarchy *out, Error *error) {
    uint32_t *nodes = NEW(arena, uint32_t, 2 * count, error);
    if (!nodes)
        return false;
    for (size_t end = 0; end < 2; end++)
        for (size_t edge = 0; edge < count; edge++)
            nodes[end * count + edge] =
                numbers ? numbers[ends[end].integers[edge]] : (uint32_t)ends[end].integers[edge];
    out->edge_count = count;
    out->edge_parents = nodes;
    out->edge_children = nodes + count;
    return true;
}

static bool read_links(const HierarchyReader *reader, StoredHierarchy *out, Error *error) {
    StoredTable chosen;
    Table *links = &out->edge_inputs;
    if (!choose_columns(reader, &reader->tree->links, OWN_OF_LINKS, &chosen, error) ||
        !read_table(reader, &chosen, links, error))
        return false;
    links->column_count -= OWN_COUNT;
    return take_edges(reader->arena, links->columns + links->column_count, links->row_count, reader->nodes,
                      out, error);
}

static bool list_forest_edges(const HierarchyReader *reader, const Table *cut, StoredHierarchy *out,
                              Error *error) {
    size_t count = out->nodes.row_count;
    uint32_t *parents = NEW(reader->arena, uint32_t, count + cut->row_count, error);
    uint32_t *children = NEW(reader->arena, uint32_t, count + cut->row_count, error);
    if (!parents || !children)
        return false;
    for (uint32_t node = 0; node < count; node++) {
        if (out->parents[node] != NO_ROW) {
            parents[out->edge_count] = out->parents[node];
            children[out->edge_count++] = node;
        }
    }
    assert(cut->columns || !cut->row_count);
    for (size_t row = 0; row < cut->row_count; row++) {
        parents[out->edge_count] = (uint32_t)cut->columns[PRIVATE_EDGE_PARENT].integers[row];
        children[out->edge_count++] = (uint32_t)cut->columns[PRIVATE_EDGE_CHILD].integers[row];
    }
    out->edge_parents = parents;
    out->edge_children = children;
    const json_t *counts = json_object_get(reader->job->manifest.counts, reader->tree->step);
    out->may_lack_cut_edges = !cut->column_count && json_integer_value(json_object_get(counts, "cycles")) > 0;
    return true;
}

/* The links and the private edges are in the same order, and at most one of them has the input's columns. */
static bool read_edges(const HierarchyReader *reader, StoredHierarchy *out, Error *error) {
    Table kept;
    if (!read_private(reader, arena_format(reader->arena, error, PRIVATE_EDGES, reader->tree->step), &kept,
                      error))
        return false;
    if (kept.column_count && kept.columns[PRIVATE_EDGE_WEIGHT].type == TYPE_DECIMAL)
        out->weights = &kept.columns[PRIVATE_EDGE_WEIGHT];
    if (reader->tree->links.name && kept.column_count <= PRIVATE_EDGE_COLUMNS)
        return read_links(reader, out, error);
    if (kept.column_count)
        out->edge_inputs = (Table){kept.columns + PRIVATE_EDGE_COLUMNS,
                                   kept.column_count - PRIVATE_EDGE_COLUMNS, kept.row_count};
    if (!reader->tree->links.name && !out->weights)
        return list_forest_edges(reader, &kept, out, error);
    return take_edges(reader->arena, kept.columns, kept.row_count, NULL, out, error);
}

/* ---- The hierarchy ---- */

static const StoredTree *choose_tree(const StoredJob *job, const HierarchyQuery *query, Error *error) {
    const Manifest *manifest = &job->manifest;
    for (size_t i = 0; i < manifest->tree_count; i++)
        if (strcmp(manifest->trees[i].step, query->step) == 0)
            return &manifest->trees[i];
    if (manifest->tree_count == 1 && !query->is_step_stated)
        return manifest->trees;
    error_set(error, ERROR_UNKNOWN_STEP, "job %s has no expand step \"%.*s\"", job->id,
              TEXT_ARG(text_of(query->step)));
    error_hint(error, "It stored no hierarchy.");
    for (size_t i = 0; i < manifest->tree_count; i++)
        error_hint(error, "%s \"%s\"%s", i ? error->hint : "Set \"step\" to one of", manifest->trees[i].step,
                   i + 1 < manifest->tree_count ? "," : ".");
    return NULL;
}

static bool check_undated(const StoredJob *job, const StoredTree *tree, Error *error) {
    for (size_t i = 0; i < tree->nodes.shape.column_count; i++) {
        if (stored_role(&tree->nodes, i) != HOLDS_VALID_FROM)
            continue;
        error_set(error, ERROR_INVALID_SPEC, "the hierarchy \"%s\" of job %s is dated", tree->step, job->id);
        error_hint(error,
                   "A diff needs the hierarchy of one instant, which an expand step with \"as_of\" gives.");
        return false;
    }
    return true;
}

bool results_read_hierarchy(Db *db, const HierarchyQuery *query, Arena *arena, StoredHierarchy *out,
                            Error *error) {
    *out = (StoredHierarchy){.is_found = true};
    StoredJob *job = stored_job_open(db, query->job, error);
    const StoredTree *tree = job ? choose_tree(job, query, error) : NULL;
    HierarchyReader reader = {db, arena, job, tree, query->wants_all_columns};
    bool ok =
        tree && check_undated(job, tree, error) && stored_job_build(job, NULL, db, arena->budget, error);
    ok = ok && read_nodes(&reader, out, error) && read_edges(&reader, out, error);
    stored_job_release(job);
    if (!ok && db_state_is(error, STATE_MISSING_TABLE))
        error_set(error, ERROR_UNKNOWN_JOB, "job %s has been deleted", query->job);
    return ok;
}
