/* A forest's closure has a row for each node and each of its ancestors, but follows from one row for each
 * node. Writing to PostgreSQL is most of a job's time, so that one row is all that is written. */
#include "store/results/write/tree.h"
#include "store/pg/copy.h"

enum { OWN_LAST, OWN_DEPTH, OWN_LISTED, OWN_ANCESTORS, OWN_CHAIN };

enum {
    MAX_DEPTH_WITHOUT_CHAINS = 64,
    FIRST_CHAIN_BREAK = 32,
    MAX_LINEAGE = MAX_DEPTH_WITHOUT_CHAINS + 1, /* chains break under 32 times by size and 27 by depth */
    ELEMENT_BYTES = 8,
};

typedef struct {
    const Hierarchy *hierarchy;
    const StoredTree *tree;
    const uint32_t *nodes; /* by position */
    size_t own_count;
} TreeRows;

/* The way from a top down to the latest node. */
typedef struct {
    uint32_t size;
    uint32_t lineage_length;
} Descent;

typedef struct {
    const TreeRows *source;
    Descent *descent; /* by depth */
    uint32_t lineage[MAX_LINEAGE];
    char elements[MAX_LINEAGE][ELEMENT_BYTES]; /* the same, encoded */
    Column *columns;
    char *arrays;
} TreeWalk;

/* A child that holds most of its parent's subtree continues the parent's chain. Chains also break at depths
 * 32, 64, 128…, so that a node's chains hold little more than twice as many nodes as it has ancestors. */
static bool continues_chain(const TreeWalk *walk, uint32_t depth, uint32_t size) {
    bool is_break = depth >= FIRST_CHAIN_BREAK && !(depth & (depth - 1));
    return walk->source->tree->has_chains && depth && !is_break && size > walk->descent[depth - 1].size / 2;
}

static void fill_own_columns(TreeWalk *walk, size_t first, size_t count) {
    const Hierarchy *hierarchy = walk->source->hierarchy;
    Column *columns = walk->columns;
    for (size_t row = 0; row < count; row++) {
        uint32_t node = walk->source->nodes[first + row];
        columns[OWN_LAST].integers[row] = (int64_t)(first + row + hierarchy->sizes[node] - 1);
        columns[OWN_DEPTH].integers[row] = hierarchy->depths[node];
        columns[OWN_LISTED].integers[row] = hierarchy->positions[first + row];
    }
    char *next = walk->arrays;
    for (size_t row = 0; row < count; row++) {
        uint32_t position = first + row, depth = columns[OWN_DEPTH].integers[row];
        uint32_t size = columns[OWN_LAST].integers[row] - position + 1;
        uint32_t length = depth ? walk->descent[depth - 1].lineage_length : 0;
        if (!continues_chain(walk, depth, size)) {
            walk->lineage[length] = position;
            copy_put_32(copy_put_32(walk->elements[length++], sizeof position), position);
        }
        walk->descent[depth] = (Descent){size, length};
        char *end = mempcpy(array_put_head(next, OID_INT4, length), walk->elements, length * ELEMENT_BYTES);
        columns[OWN_ANCESTORS].texts[row] = (Text){next, end - next};
        next = end;
        if (walk->source->tree->has_chains)
            columns[OWN_CHAIN].integers[row] = walk->lineage[length - 1];
    }
}

static bool allocate_own_columns(Arena *arena, Column *columns, size_t count, size_t rows, Error *error) {
    for (size_t i = 0; i < count; i++) {
        columns[i].values = arena_alloc(arena, rows, type_size(columns[i].type), error);
        if (!columns[i].values)
            return false;
    }
    return true;
}

static bool produce_nodes(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const TreeRows *source = state;
    const Table *nodes = &source->hierarchy->nodes;
    size_t most = nodes->row_count < BATCH_ROWS ? nodes->row_count : BATCH_ROWS;
    size_t longest = source->tree->has_chains ? MAX_LINEAGE : source->tree->max_depth + 1;
    Table batch = {.column_count = source->own_count + nodes->column_count};
    TreeWalk walk = {.source = source,
                     .descent = NEW(scratch, Descent, source->tree->max_depth + 1, error),
                     .columns = batch.columns = NEW(scratch, Column, batch.column_count, error),
                     .arrays = arena_alloc(scratch, most, ARRAY_HEAD_BYTES + longest * ELEMENT_BYTES, error)};
    if (!walk.descent || !walk.columns || !walk.arrays)
        return false;
    for (size_t i = 0; i < source->own_count; i++)
        walk.columns[i].type = i == OWN_ANCESTORS ? TYPE_RAW : TYPE_INT4;
    bool ok = allocate_own_columns(scratch, walk.columns, source->own_count, most, error);
    Table columns_only = {nodes->columns, nodes->column_count, nodes->row_count};
    for (size_t first = 0; ok && first < nodes->row_count; first += most) {
        Arena selections = arena_make(&task->budget);
        Table selected;
        batch.row_count = nodes->row_count - first < most ? nodes->row_count - first : most;
        fill_own_columns(&walk, first, batch.row_count);
        ok = table_select(&selections, &columns_only, source->nodes + first, batch.row_count, &selected,
                          error);
        if (ok) {
            memcpy(walk.columns + source->own_count, selected.columns, nodes->column_count * sizeof(Column));
            ok = sink.put(sink.context, &batch, error);
        }
        arena_free(&selections);
    }
    return ok;
}

/* ---- Columns that need not be stored ---- */

enum { COMPARED_ROWS = 64 };

/* A null has no length that text could have. The bytes are on their way to the cache when it returns. */
static void gather_texts(const Column *column, size_t first, size_t count, Text *out) {
    static const Text NULL_TEXT = {"", SIZE_MAX};
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = column_slot(column, first + i);
        out[i] = slot_is_null(column, slot) ? NULL_TEXT : column->texts[slot];
        __builtin_prefetch(out[i].bytes);
    }
}

static bool texts_are_same(const Column *a, const Column *b, size_t rows) {
    if (a->type != TYPE_TEXT || b->type != TYPE_TEXT)
        return false;
    if (a->texts == b->texts && a->selection == b->selection && a->nulls == b->nulls)
        return true;
    for (size_t first = 0; first < rows; first += COMPARED_ROWS) {
        size_t count = rows - first < COMPARED_ROWS ? rows - first : COMPARED_ROWS;
        Text left[COMPARED_ROWS], right[COMPARED_ROWS];
        gather_texts(a, first, count, left);
        gather_texts(b, first, count, right);
        for (size_t i = 0; i < count; i++)
            if (left[i].length != right[i].length ||
                (left[i].bytes != right[i].bytes && !text_equal(left[i], right[i])))
                return false;
    }
    return true;
}

static bool holds_depths(const Column *column, const Hierarchy *hierarchy) {
    if (column->type != TYPE_INTEGER)
        return false;
    for (size_t row = 0; row < hierarchy->nodes.row_count; row++) {
        uint32_t slot = column_slot(column, row);
        if (slot_is_null(column, slot) || column->integers[slot] != hierarchy->depths[row])
            return false;
    }
    return true;
}

/* The input's own id, parent and name columns usually repeat ours, and the levels the depth. */
static bool share_columns(Task *task, const Hierarchy *hierarchy, const char **sources, Error *error) {
    static const struct {
        size_t column;
        const char *source;
    } MODELS[] = {{NODES_ID, "c0"}, {NODES_PARENT_ID, "c1"}, {NODES_LABEL, "c3"}};
    const Table *nodes = &hierarchy->nodes;
    for (size_t i = NODES_LABEL; i < nodes->column_count; i++) {
        if (!task_check(task, error))
            return false;
        if (holds_depths(&nodes->columns[i], hierarchy))
            sources[i] = "depth::bigint";
        for (size_t m = 0; m < COUNT_OF(MODELS) && !sources[i]; m++) {
            size_t model = MODELS[m].column;
            if (model < i && !sources[model] &&
                texts_are_same(&nodes->columns[i], &nodes->columns[model], nodes->row_count))
                sources[i] = MODELS[m].source;
        }
    }
    return true;
}

/* Each stored field costs PostgreSQL about as much as any other, however small it is. */
static bool derive_columns(Arena *arena, const Hierarchy *hierarchy, StoredTree *tree, Error *error) {
    const char **sources = tree->nodes.sources;
    sources[NODES_IS_LEAF] =
        arena_format(arena, error, "%s = 0", sources[NODES_CHILD_COUNT] ? sources[NODES_CHILD_COUNT] : "c7");
    if (!sources[NODES_IS_LEAF] || tree->tops != 1)
        return sources[NODES_IS_LEAF];
    Buffer root = buffer_make(arena);
    buffer_add_byte(&root, '(');
    sql_add_literal(&root, column_value(&hierarchy->nodes.columns[NODES_ROOT_ID], 0).text);
    buffer_add_string(&root, "::text)");
    sources[NODES_ROOT_ID] = buffer_string(&root);
    return buffer_check(&root, error);
}

bool tree_plan_nodes(Task *task, Arena *arena, const Hierarchy *hierarchy, StoredTree *tree, TablePlan *plan,
                     Error *error) {
    size_t count = hierarchy->nodes.row_count;
    const Column *ids = &hierarchy->nodes.columns[NODES_ID];
    TreeRows *source = NEW(arena, TreeRows, 1, error);
    uint32_t *nodes = NEW(arena, uint32_t, count, error);
    tree->nodes.shape = hierarchy->nodes;
    tree->nodes.sources = NEW(arena, const char *, hierarchy->nodes.column_count, error);
    if (!source || !nodes || !tree->nodes.sources ||
        !share_columns(task, hierarchy, tree->nodes.sources, error))
        return false;
    for (size_t node = 0; node < count; node++) {
        if (!task_tick(task, node, error))
            return false;
        nodes[hierarchy->positions[node]] = node;
        tree->tops += hierarchy->depths[node] == 0;
        if (hierarchy->depths[node] > tree->max_depth)
            tree->max_depth = hierarchy->depths[node];
        if (ids->texts[column_slot(ids, node)].length > tree->longest_id)
            tree->longest_id = ids->texts[column_slot(ids, node)].length;
    }
    tree->has_chains = tree->max_depth > MAX_DEPTH_WITHOUT_CHAINS;
    tree->include_self = hierarchy->include_self;
    tree->keeps_loops = hierarchy->keeps_loops;
    for (size_t i = 0; i < hierarchy->nodes.column_count; i++)
        tree->first_carried_column += hierarchy->node_roles[i] != HOLDS_INPUT;

    *source = (TreeRows){hierarchy, tree, nodes, OWN_CHAIN + tree->has_chains};
    *plan = (TablePlan){
        .stored = &tree->nodes,
        .rows = {.produce = produce_nodes, .state = source, .produced_count = count},
        .own_columns = tree->has_chains
                           ? "last integer,depth integer,listed integer,ancestors integer[],chain integer,"
                           : "last integer,depth integer,listed integer,ancestors integer[],",
        .own_count = source->own_count,
        .has_ordinal = true,
        .sampled_columns = tree->has_chains ? "ordinal,depth,c0,chain" : "ordinal,depth,c0"};
    table_plan_add_index(plan, INDEX_UNIQUE, "c0 text_pattern_ops");
    table_plan_add_index(plan, INDEX_UNIQUE, "ordinal");
    if (tree->has_chains)
        table_plan_add_index(plan, INDEX_UNIQUE, "chain, depth");
    return derive_columns(arena, hierarchy, tree, error) && table_plan_lay_out(plan, arena, error);
}

/* ---- Edges ---- */

enum { OWN_PARENT, OWN_CHILD, OWN_IS_CUT, LINK_OWN_COUNT };

static bool produce_links(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)task;
    const Hierarchy *hierarchy = state;
    const Links *links = &hierarchy->links;
    Table batch = {.column_count = LINK_OWN_COUNT + links->carried.column_count};
    Column *columns = batch.columns = NEW(scratch, Column, batch.column_count, error);
    if (!columns)
        return false;
    columns[OWN_PARENT].type = columns[OWN_CHILD].type = TYPE_INT4;
    columns[OWN_IS_CUT].type = TYPE_BOOLEAN;
    if (!allocate_own_columns(scratch, columns, LINK_OWN_COUNT, BATCH_ROWS, error))
        return false;
    for (size_t first = 0; first < links->count; first += BATCH_ROWS) {
        batch.row_count = links->count - first < BATCH_ROWS ? links->count - first : BATCH_ROWS;
        for (size_t row = 0; row < batch.row_count; row++) {
            columns[OWN_PARENT].integers[row] = hierarchy->positions[links->parents[first + row]];
            columns[OWN_CHILD].integers[row] = hierarchy->positions[links->children[first + row]];
            columns[OWN_IS_CUT].integers[row] = links->is_cut[first + row];
        }
        Table carried;
        if (!table_slice(scratch, &links->carried, first, batch.row_count, &carried, error))
            return false;
        memcpy(columns + LINK_OWN_COUNT, carried.columns, carried.column_count * sizeof(Column));
        arena_release(scratch, carried.columns);
        if (!sink.put(sink.context, &batch, error))
            return false;
    }
    return true;
}

bool tree_plan_links(Task *task, Arena *arena, const Hierarchy *hierarchy, StoredTree *tree, TablePlan *plan,
                     Error *error) {
    tree->links.shape = hierarchy->links.carried;
    *plan = (TablePlan){
        .stored = &tree->links,
        .rows = {.produce = produce_links, .state = hierarchy, .produced_count = hierarchy->links.count},
        .own_columns = "parent integer,child integer,is_cut boolean,",
        .own_count = LINK_OWN_COUNT,
        .has_ordinal = true,
        .sampled_columns = "ordinal,parent,is_cut"};
    table_plan_add_index(plan, INDEX_BTREE, "parent, ordinal");
    return task_check(task, error) && table_plan_lay_out(plan, arena, error);
}

/* ---- The closure ---- */

bool closure_column_is_routes(const Column *column) {
    return text_is(text_of(column->name), "routes");
}

bool tree_gives_closure(const Hierarchy *hierarchy, const Table *closure) {
    return hierarchy->is_forest && table_find(closure, "weight") == NO_COLUMN;
}

/* The join states each pair twice. A look-up by descendant follows its array to the ancestors; one by
 * ancestor reads the range of its subtree; a scan joins on the arrays by hash. In a select list, unnest
 * needs no store for its rows. */
void tree_add_closure_query(Buffer *sql, const StoredTree *tree, const Table *closure) {
    buffer_add_string(sql, "SELECT a.c0, d.c0");
    for (size_t i = 2; i < closure->column_count; i++)
        buffer_format(sql, ", (%s)::%s",
                      closure_column_is_routes(&closure->columns[i]) ? "1" : "d.depth - a.depth",
                      sql_type_name(closure->columns[i].type));
    buffer_format(sql,
                  " FROM %s d CROSS JOIN LATERAL (SELECT unnest(d.ancestors)) u(link) JOIN %s a ON %s"
                  " AND d.ordinal %s a.ordinal AND d.ordinal <= a.last",
                  tree->nodes.name, tree->nodes.name,
                  tree->has_chains ? "a.chain = u.link AND a.depth <= d.depth" : "a.ordinal = u.link",
                  tree->include_self ? ">=" : ">");
}
