/* Storing an attempt's results takes three steps.
 *
 * 1. Plan: decide which tables there are. The `nodes` output and a forest's closure need none of their own,
 *    since the table of the hierarchy's nodes serves them. Most other closures need only a table of spans.
 * 2. Write: fill and index the tables, the largest first, on as many connections as can be spared. Each
 *    commits by itself, but nothing refers to it yet.
 * 3. Expose: in the job's final transaction, create the views and record the manifest.
 *
 * Small results skip step 2 and are written in step 3. So are the smallest tables of any job, which get no
 * relation of their own (write/small_table.c). Large tables that no view reads are only kept in pieces, for
 * their first reader to build (read/deferred.c). */
#include "store/results/results.h"
#include "base/parallel.h"
#include "store/results/layout/sql.h"
#include "store/results/write/findings.h"
#include "store/results/write/levels.h"
#include "store/results/write/small_table.h"
#include "store/results/write/spans.h"
#include "store/results/write/tree.h"
#include "store/results/write/versions.h"
#include "store/results/write/writers.h"
#include "table/stored_hierarchy.h"

#include <stdlib.h>

enum {
    SMALL_CELLS = 250000,         /* results up to this size are written in the final transaction */
    SCANNED_ROWS = 2048,          /* a table up to this size is paged without an index */
    TABLES_OF_A_TREE = 4,         /* at most */
    SPLIT_ROWS = 500000,          /* a larger output is written on several connections */
    SPLIT_INDEXED_ROWS = 2000000, /* the same for one in which a look-up then probes an index in each part */
    LARGE_ROWS = 100000,          /* from this size, a table may be deferred or filled together */
    MOST_DEFERRED_ROWS = 5000000, /* of a job, so that a look-up can build them before a proxy gives up */
};

typedef struct {
    const char *relation;
    const char *const *sql_names;
} OutputView;

struct Results {
    Task *task;
    Arena *arena;
    Pool *pool;
    ResultRequest request;
    const char *prefix; /* of every relation's name */
    Manifest manifest;
    OutputView *views; /* by output */
    TablePlan *tables; /* once planned: those with a relation, the largest first, then the small ones */
    size_t table_count;
    size_t relation_count;
    uint64_t *pair_counts; /* by tree: the rows of a dated one's compact closure */
    bool is_small;
};

/* ---- Planning ---- */

/* The name only says that there is such a table, until place_tables sets it. */
static TablePlan *add_table(Results *results, StoredTable *stored) {
    stored->name = "";
    return &results->tables[results->table_count++];
}

static TablePlan *plan_rows(Results *results, const Rows *rows, StoredTable *stored, Error *error) {
    TablePlan *plan = add_table(results, stored);
    stored->shape = rows->table;
    *plan = (TablePlan){.stored = stored, .rows = *rows, .has_ordinal = true, .sampled_columns = "ordinal"};
    return table_plan_lay_out(plan, results->arena, error) ? plan : NULL;
}

static void plan_paging(TablePlan *plan) {
    if (plan->has_ordinal && rows_count(&plan->rows) > SCANNED_ROWS)
        table_plan_add_index(plan, INDEX_RANGES, "ordinal");
}

static StoredTable closure_of(const ResultOutput *output) {
    return (StoredTable){.shape = output->rows->table, .roles = output->hierarchy->closure_roles};
}

/* Whether it is a closure that the tables of its hierarchy hold. */
static bool is_compact(const ResultOutput *output, const StoredTree *tree) {
    const Hierarchy *hierarchy = output->hierarchy;
    if (!output->is_closure)
        return false;
    if (!hierarchy->is_forest)
        return tree->spans.name != NULL;
    StoredTable closure = closure_of(output);
    return closure_follows_from_nodes(&closure) &&
           (!hierarchy->dating || tree->max_depth <= MAX_COMPACT_DATED_DEPTH);
}

static bool plan_parts(Results *results, TreeRequest *request, StoredTree *tree, Error *error) {
    Rows parts = {0};
    if (!node_columns_find_parts(request, &parts.table, error))
        return false;
    return !request->parts || plan_rows(results, &parts, &tree->parts, error);
}

static bool plan_dated(Results *results, const TreeRequest *request, const uint32_t *versions,
                       StoredTree *tree, Error *error) {
    uint64_t *pair_count = NULL;
    for (size_t i = 0; i < results->request.output_count; i++) {
        const ResultOutput *output = &results->request.outputs[i];
        if (output->hierarchy == request->hierarchy && is_compact(output, tree))
            pair_count = &results->pair_counts[tree - results->manifest.trees];
    }
    return versions_plan_rows(request, tree, add_table(results, &tree->nodes), error) &&
           versions_plan(request, versions, tree, add_table(results, &tree->versions), pair_count, error);
}

/* The hierarchy's closure, if that is an output which need not be a table. */
static const ResultOutput *closure_for_view(const Results *results, const Hierarchy *hierarchy) {
    const ResultOutput *wanted = NULL;
    for (size_t i = 0; i < results->request.output_count; i++) {
        const ResultOutput *output = &results->request.outputs[i];
        if (output->hierarchy == hierarchy && output->is_closure && !output->as_table)
            wanted = output;
    }
    return wanted;
}

static bool plan_nodes(Results *results, const TreeRequest *request, const uint32_t *nodes, StoredTree *tree,
                       Error *error) {
    TablePlan *plan = add_table(results, &tree->nodes);
    if (!tree_plan_nodes(request, nodes, tree, plan, error))
        return false;
    const ResultOutput *closure = closure_for_view(results, request->hierarchy);
    if (!closure || !is_compact(closure, tree) || !levels_are_worthwhile(request, tree))
        return true;
    return levels_plan(request, tree, plan, add_table(results, &tree->levels), error);
}

/* For a hierarchy that is no forest: spans, if an output would be a view over them, and they are few. */
static bool plan_spans(Results *results, const TreeRequest *request, const uint32_t *nodes, StoredTree *tree,
                       Error *error) {
    const ResultOutput *wanted = closure_for_view(results, request->hierarchy);
    if (!wanted || request->hierarchy->dating || tree->has_chains)
        return true;
    StoredTable closure = closure_of(wanted);
    const SpanRows *spans = NULL;
    if (closure_follows_from_spans(&closure) &&
        !spans_weigh(request, nodes, rows_count(wanted->rows), &spans, error))
        return false;
    return !spans || spans_plan(request, spans, tree, add_table(results, &tree->spans), error);
}

static bool plan_tree(Results *results, const ResultStep *step, Error *error) {
    StoredTree *tree = &results->manifest.trees[results->manifest.tree_count++];
    tree->step = step->step;
    TreeRequest request = {results->task, results->arena, step->hierarchy};
    for (size_t i = 0; i < results->request.output_count; i++) {
        const ResultOutput *output = &results->request.outputs[i];
        request.keeps_input |= output->is_nodes && output->hierarchy == step->hierarchy;
    }
    const uint32_t *by_position = tree_describe(&request, tree, error);
    if (!by_position || !plan_parts(results, &request, tree, error))
        return false;
    bool ok = step->hierarchy->dating ? plan_dated(results, &request, by_position, tree, error)
                                      : plan_nodes(results, &request, by_position, tree, error);
    if (!ok)
        return false;
    if (step->hierarchy->is_forest)
        return true;
    return tree_plan_links(&request, tree, add_table(results, &tree->links), error) &&
           plan_spans(results, &request, by_position, tree, error);
}

static size_t tree_of(const ResultRequest *request, const Hierarchy *hierarchy) {
    size_t tree = 0;
    for (size_t i = 0; i < request->step_count && request->steps[i].hierarchy != hierarchy; i++)
        tree += request->steps[i].hierarchy != NULL;
    return tree;
}

static bool plan_output(Results *results, size_t index, Error *error) {
    const ResultOutput *output = &results->request.outputs[index];
    const Table *shape = &output->rows->table;
    OutputView *view = &results->views[index];
    view->relation = arena_format(results->arena, error, VIEW_SCHEMA ".%s_%zu", results->prefix, index);
    view->sql_names = sql_column_names(results->arena, shape, error);
    if (!view->relation || !view->sql_names)
        return false;

    StoredOutput *stored = &results->manifest.outputs[index];
    *stored =
        (StoredOutput){.name = output->name, .table = {.shape = *shape, .rows = rows_count(output->rows)}};
    if (output->on_engine) {
        *view = (OutputView){output->on_engine->relation, output->on_engine->sql_names};
        stored->kind = STORED_ON_ENGINE;
        stored->on_engine = *output->on_engine;
        stored->table.rows = output->on_engine->rows;
        return true;
    }
    if (output->is_live) {
        view->relation = NULL;
        stored->kind = STORED_LIVE;
        stored->table.rows = 0;
        return true;
    }
    size_t tree = tree_of(&results->request, output->hierarchy);
    if (output->is_nodes) {
        stored->table.roles = output->hierarchy->node_roles;
        stored->kind = STORED_NODES;
    } else if (output->is_closure) {
        stored->table.roles = output->hierarchy->closure_roles;
        if (is_compact(output, &results->manifest.trees[tree]))
            stored->kind = STORED_CLOSURE;
    }
    if (stored->kind != STORED_ROWS)
        stored->tree = tree;
    if (stored->kind == STORED_CLOSURE && output->hierarchy->dating)
        stored->table.rows = results->pair_counts[tree];
    if (stored->kind == STORED_NODES || (stored->kind == STORED_CLOSURE && !output->as_table))
        return true;

    if (stored->table.rows != ROW_COUNT_UNKNOWN &&
        !task_allow_rows(results->task, stored->table.rows, "the output", error))
        return false;
    TablePlan *plan = plan_rows(results, output->rows, &stored->table, error);
    if (!plan)
        return false;
    plan->has_ordinal = stored->kind == STORED_ROWS;
    bool is_indexed = output->is_closure && output->is_indexed;
    if (stored->table.rows != ROW_COUNT_UNKNOWN &&
        stored->table.rows > (is_indexed ? SPLIT_INDEXED_ROWS : SPLIT_ROWS))
        plan->filling = FILL_IN_PARTS;
    if (output->is_closure)
        plan->sampled_columns =
            plan->has_ordinal ? "ordinal, @ancestor_id, @descendant_id" : "@ancestor_id, @descendant_id";
    if (is_indexed) {
        table_plan_add_index(plan, INDEX_BTREE, "@ancestor_id text_pattern_ops");
        table_plan_add_index(plan, INDEX_BTREE, "@descendant_id text_pattern_ops");
    }
    plan_paging(plan);
    return true;
}

static bool plan_findings(Results *results, bool is_cycles, Error *error) {
    const ResultRequest *request = &results->request;
    const Rows **parts = NEW(results->arena, const Rows *, request->step_count, error);
    for (size_t i = 0; parts && i < request->step_count; i++)
        parts[i] = is_cycles ? &request->steps[i].findings->cycles : &request->steps[i].findings->problems;
    Rows rows;
    if (!parts || !findings_combine(results->arena, parts, request->step_count, &rows, error))
        return false;
    StoredTable *stored = is_cycles ? &results->manifest.cycles : &results->manifest.problems;
    if (rows.table.column_count > PROBLEMS_FIXED_COLUMNS)
        stored->shape = rows.table; /* even with no rows, since a reader knows only the fixed columns */
    if (!rows.produced_count)
        return true;
    ColumnRole *roles = NEW(results->arena, ColumnRole, rows.table.column_count, error);
    TablePlan *plan = roles ? plan_rows(results, &rows, stored, error) : NULL;
    if (!plan)
        return false;
    roles[0] = is_cycles ? HOLDS_CYCLE_ENTRY : HOLDS_PROBLEM_KIND; /* as Findings promises */
    stored->roles = roles;
    if (!is_cycles && rows.produced_count > SCANNED_ROWS) {
        table_plan_add_index(plan, INDEX_BTREE, "@problem_kind text_pattern_ops, ordinal");
        plan->sampled_columns = "ordinal, @problem_kind";
    }
    plan_paging(plan);
    return true;
}

/* What a relation will hold. A small table comes after even an empty one. */
static double cells_of(const TablePlan *plan) {
    if (plan->json.length)
        return -1;
    return (double)rows_count(&plan->rows) * (double)(plan->has_ordinal + plan->own_count + plan->kept_count);
}

static int largest_first(const void *a, const void *b) {
    return (cells_of(a) < cells_of(b)) - (cells_of(a) > cells_of(b));
}

/* The hierarchy whose look-ups read the table, or NULL. */
static const StoredTree *tree_holding(const Manifest *manifest, const StoredTable *table) {
    for (const StoredTree *tree = manifest->trees; tree < manifest->trees + manifest->tree_count; tree++)
        if (table == &tree->nodes || table == &tree->versions || table == &tree->links)
            return tree;
    return NULL;
}

/* Whether only look-ups and later diffs read it. `tree` is as tree_holding gives it. */
static bool has_no_view(const Manifest *manifest, const StoredTable *table, const StoredTree *tree) {
    for (const StoredOutput *output = manifest->outputs; output < manifest->outputs + manifest->output_count;
         output++) {
        if (table == &output->table)
            return output_is_private(output->name);
        if (output_needs_tree(output) && &manifest->trees[output->tree] == tree && !output->table.name)
            return false;
    }
    return tree != NULL;
}

/* Rows that are filled in together cost more in all, since they are not frozen. That pays only for a table
 * which would otherwise be written while the other connections stand idle. */
static void choose_fillings(Results *results, double all_cells) {
    uint64_t deferred_rows = 0;
    for (TablePlan *plan = results->tables; plan < results->tables + results->relation_count; plan++) {
        const StoredTree *tree = tree_holding(&results->manifest, plan->stored);
        uint64_t rows = rows_count(&plan->rows);
        if (rows < LARGE_ROWS)
            continue;
        if (has_no_view(&results->manifest, plan->stored, tree) && !results->request.will_be_compared &&
            deferred_rows + rows <= MOST_DEFERRED_ROWS) {
            plan->filling = FILL_LATER;
            deferred_rows += rows;
        } else if (tree && 3 * cells_of(plan) > 2 * all_cells && !results->request.has_view_target) {
            plan->filling = FILL_TOGETHER;
        }
    }
}

/* A transaction that began before a target's view was replaced reads the new view. It sees the rows behind
 * that only if they were written frozen, which takes a new relation. */
static bool place_tables(Results *results, Error *error) {
    const ResultRequest *request = &results->request;
    double cells = 0;
    for (size_t i = 0; i < results->table_count; i++) {
        TablePlan *plan = &results->tables[i];
        plan->number = i;
        if (!request->has_view_target &&
            !small_table_plan(plan, request->job_id, results->task, results->arena, error))
            return false;
        if (plan->json.length)
            continue;
        if (!table_plan_name(plan, results->prefix, results->arena, error))
            return false;
        results->relation_count++;
        cells += cells_of(plan);
    }
    qsort(results->tables, results->table_count, sizeof *results->tables, largest_first);
    results->is_small = cells <= SMALL_CELLS;
    if (!results->is_small)
        choose_fillings(results, cells);
    return true;
}

static bool plan_results(Results *results, Error *error) {
    const ResultRequest *request = &results->request;
    Arena *arena = results->arena;
    char prefix[PREFIX_SIZE];
    stored_job_prefix(request->job_id, prefix);
    results->prefix = arena_format(arena, error, "%s%d", prefix, request->attempt);
    results->manifest = (Manifest){.outputs = NEW(arena, StoredOutput, request->output_count, error),
                                   .output_count = request->output_count,
                                   .trees = NEW(arena, StoredTree, request->step_count, error)};
    results->views = NEW(arena, OutputView, request->output_count, error);
    results->tables =
        NEW(arena, TablePlan, request->output_count + TABLES_OF_A_TREE * request->step_count + 2, error);
    results->pair_counts = NEW(arena, uint64_t, request->step_count, error);
    if (!results->prefix || !results->pair_counts || !results->manifest.outputs || !results->manifest.trees ||
        !results->views || !results->tables)
        return false;
    for (size_t i = 0; i < request->step_count; i++)
        if (request->steps[i].hierarchy && !plan_tree(results, &request->steps[i], error))
            return false;
    for (size_t i = 0; i < request->output_count; i++)
        if (!plan_output(results, i, error))
            return false;
    return plan_findings(results, false, error) && plan_findings(results, true, error) &&
           place_tables(results, error);
}

/* ---- Writing ---- */

static bool write_index(void *plan, size_t index, Db *db, Error *error) {
    return table_plan_index(plan, index, db, error);
}

/* These commits do not wait for the disk. The job's final one does, which makes them durable too. */
static bool load_parts(Results *results, TablePlan *plan, Db *const *dbs, size_t count, Error *error) {
    if (plan->filling == FILL_TOGETHER && count == 1)
        plan->filling = FILL_ALONE;
    if (plan->filling == FILL_TOGETHER && !table_plan_create(plan, dbs[0], error))
        return false;
    for (size_t part = 0; part < count; part++)
        if (!db_run(dbs[part], "BEGIN; SET LOCAL synchronous_commit = off", DB_NONE, error))
            return false;
    if (!table_plan_load(plan, dbs, count, results->task, error))
        return false;
    for (size_t part = 1; part < count; part++)
        if (!db_commit(dbs[part], error))
            return false;
    return (plan->filling == FILL_LATER || table_plan_finish(plan, dbs[0], error)) &&
           db_commit(dbs[0], error);
}

static bool write_table(void *context, size_t table, Db *db, Error *error) {
    Results *results = context;
    TablePlan *plan = &results->tables[table];
    Db *dbs[MAX_TABLE_PARTS] = {db};
    size_t count = 1;
    bool is_shared = plan->filling == FILL_IN_PARTS || plan->filling == FILL_TOGETHER;
    while (is_shared && count < MAX_TABLE_PARTS && count < parallel_core_count() &&
           (dbs[count] = pool_try_take(results->pool, results->task)) != NULL)
        count++;
    bool ok = load_parts(results, plan, dbs, count, error);
    while (count > 1)
        pool_give(results->pool, dbs[--count]);
    if (!ok) {
        db_rollback(db);
        return false;
    }
    if (plan->filling == FILL_LATER)
        return true;
    if (table == 0 && plan->index_count) {
        uint64_t rows = task_progress(results->task).rows;
        task_begin_phase(results->task, NULL, "index", -1);
        task_add_rows(results->task, rows);
    }
    return writers_run((WriterConnections){db, results->pool, results->task}, table_plan_index_count(plan),
                       write_index, plan, error);
}

static bool list_deferred(Results *results, Error *error) {
    Manifest *manifest = &results->manifest;
    manifest->deferred = NEW(results->arena, DeferredTable, results->relation_count, error);
    if (!manifest->deferred)
        return false;
    for (const TablePlan *plan = results->tables; plan < results->tables + results->relation_count; plan++) {
        if (plan->filling != FILL_LATER)
            continue;
        DeferredTable *deferred = &manifest->deferred[manifest->deferred_count++];
        if (!table_plan_defer(plan, results->arena, deferred, error))
            return false;
        const StoredTree *tree = tree_holding(manifest, plan->stored);
        deferred->step = tree ? tree->step : NULL;
    }
    return true;
}

Results *results_write(Db *db, Pool *pool, Task *task, Arena *arena, const ResultRequest *request,
                       Error *error) {
    Results *results = NEW(arena, Results, 1, error);
    if (!results)
        return NULL;
    *results = (Results){.task = task, .arena = arena, .pool = pool, .request = *request};
    if (!plan_results(results, error))
        return NULL;
    if (results->is_small)
        return results;
    WriterConnections writers = {db, pool, task};
    if (!writers_run(writers, results->relation_count, write_table, results, error))
        return NULL;
    return list_deferred(results, error) ? results : NULL;
}

static bool write_small_tables(Results *results, Db *db, Error *error) {
    for (size_t i = 0; i < results->relation_count; i++) {
        TablePlan *plan = &results->tables[i];
        if (!table_plan_load(plan, &db, 1, results->task, error) || !table_plan_finish(plan, db, error))
            return false;
        for (size_t index = 0; index < plan->index_count; index++)
            if (!table_plan_index(plan, index, db, error))
                return false;
    }
    return true;
}

/* ---- Exposing ---- */

static bool has_view(const StoredOutput *output) {
    return (output->kind == STORED_ROWS || output_needs_tree(output)) && !output_is_private(output->name);
}

static void add_view(Buffer *sql, const Results *results, size_t index) {
    const StoredOutput *output = &results->manifest.outputs[index];
    const Table *shape = &output->table.shape;
    buffer_format(sql, "CREATE VIEW %s", results->views[index].relation);
    for (size_t i = 0; i < shape->column_count; i++) {
        buffer_add_string(sql, i ? "," : " (");
        sql_add_identifier(sql, text_of(results->views[index].sql_names[i]));
    }
    buffer_add_string(sql, shape->column_count ? ") AS " : " AS ");
    stored_add_view_query(sql, &results->manifest, output);
    buffer_add_byte(sql, ';');
}

static bool describe_results(Results *results, Buffer *out, Error *error) {
    const ResultRequest *request = &results->request;
    Manifest manifest = results->manifest;
    manifest.counts = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < request->step_count; i++) {
        const Findings *findings = request->steps[i].findings;
        json_t *counts = json_pack("{s:I,s:o}", "cycles", (json_int_t)rows_count(&findings->cycles),
                                   "problems", problem_counts_to_json(findings->problem_counts));
        ok = !json_object_set_new(manifest.counts, request->steps[i].step, counts) ||
             FAIL(error, ERROR_MEMORY_LIMIT, "could not describe the results");
    }
    ok = ok && manifest_write(out, &manifest, error);
    json_decref(manifest.counts);
    return ok;
}

bool results_expose(Results *results, Db *db, Error *error) {
    if (results->is_small && !write_small_tables(results, db, error))
        return false;
    Arena scratch = arena_make(&results->task->budget);
    Buffer manifest = buffer_make(&scratch), sql = buffer_make(&scratch);
    bool ok = describe_results(results, &manifest, error);
    for (size_t i = 0; i < results->manifest.output_count; i++)
        if (has_view(&results->manifest.outputs[i]))
            add_view(&sql, results, i);
    buffer_format(&sql, "INSERT INTO espalier.results VALUES ('%s', %d, ", results->request.job_id,
                  results->request.attempt);
    sql_add_literal(&sql, buffer_text(&manifest));
    buffer_add_byte(&sql, ')');
    ok = ok && db_run_buffer(db, &sql, error);
    for (size_t i = results->relation_count; ok && i < results->table_count; i++)
        ok = small_table_write(&results->tables[i], results->request.job_id, db, results->task, error);
    arena_free(&scratch);
    return ok;
}

const char *results_relation(const Results *results, size_t output) {
    return results->views[output].relation;
}

json_t *results_outputs_json(const Results *results) {
    json_t *outputs = json_object();
    for (size_t i = 0; i < results->manifest.output_count; i++) {
        const StoredOutput *output = &results->manifest.outputs[i];
        if (output_is_private(output->name))
            continue;
        const OutputView *view = &results->views[i];
        json_t *columns = table_columns_json(&output->table.shape);
        for (size_t c = 0; c < json_array_size(columns); c++)
            if (strcmp(view->sql_names[c], output->table.shape.columns[c].name) != 0)
                json_object_set_new(json_array_get(columns, c), "sql_name", json_string(view->sql_names[c]));
        json_t *rows =
            output->kind == STORED_LIVE ? json_null() : json_integer((json_int_t)output->table.rows);
        json_object_set_new(
            outputs, output->name,
            json_pack("{s:o,s:o,s:s?}", "rows", rows, "columns", columns, "relation", view->relation));
    }
    return outputs;
}
