/* A forest's closure has a row for each node and each of its ancestors, but it follows from one row for each
 * node: its place in depth-first order, the end of its subtree, and an array of its ancestors. Writing to
 * PostgreSQL is most of a job's time, so that one row is all that is written.
 *
 * In a deep forest those arrays would grow with the square of the depth. So the nodes are grouped into
 * chains, in which each node is the child of the one before, and an array lists only the first node of each
 * chain on the way down. A node's ancestors are then the nodes of those chains whose subtrees hold it. */
#include "store/results/write/tree.h"

#include <assert.h>

enum { OWN_LAST, OWN_DEPTH, OWN_LISTED, OWN_ANCESTORS, OWN_CHAIN };

static const OwnColumn NODE_COLUMNS[] = {
    [OWN_LAST] = {"last", SQL_INTEGER},     [OWN_DEPTH] = {"depth", SQL_INTEGER},
    [OWN_LISTED] = {"listed", SQL_INTEGER}, [OWN_ANCESTORS] = {"ancestors", SQL_INTEGER_ARRAY},
    [OWN_CHAIN] = {"chain", SQL_INTEGER},
};

enum {
    MAX_DEPTH_WITHOUT_CHAINS = 64,
    FIRST_CHAIN_BREAK = 32,
    MAX_LINEAGE = MAX_DEPTH_WITHOUT_CHAINS + 1, /* one way down has under 32 breaks by size, 27 by depth */
    ELEMENT_BYTES = 8,
};

typedef struct {
    const Hierarchy *hierarchy;
    const StoredTree *tree;
    const uint32_t *nodes; /* by position */
    size_t own_count;
} TreeRows;

/* A node on the way from a top down to the one that was written last. */
typedef struct {
    uint32_t size;           /* of its subtree */
    uint32_t lineage_length; /* of its `ancestors` */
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
            assert(length < MAX_LINEAGE);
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

static bool allocate_own_columns(Arena *arena, const OwnColumn *own, Column *columns, size_t count,
                                 size_t rows, Error *error) {
    for (size_t i = 0; i < count; i++) {
        size_t size = own[i].type == SQL_INTEGER_ARRAY ? sizeof(Text) : sizeof(int64_t);
        columns[i].values = arena_alloc(arena, rows, size, error);
        if (!columns[i].values)
            return false;
    }
    return true;
}

static bool produce_nodes(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const TreeRows *source = state;
    const Table *nodes = &source->tree->nodes.shape;
    size_t most = nodes->row_count < BATCH_ROWS ? nodes->row_count : BATCH_ROWS;
    size_t longest = source->tree->has_chains ? MAX_LINEAGE : source->tree->max_depth + 1;
    Table batch = {.column_count = source->own_count + nodes->column_count};
    TreeWalk walk = {.source = source,
                     .descent = NEW(scratch, Descent, source->tree->max_depth + 1, error),
                     .columns = batch.columns = NEW(scratch, Column, batch.column_count, error),
                     .arrays = arena_alloc(scratch, most, ARRAY_HEAD_BYTES + longest * ELEMENT_BYTES, error)};
    if (!walk.descent || !walk.columns || !walk.arrays)
        return false;
    bool ok = allocate_own_columns(scratch, NODE_COLUMNS, walk.columns, source->own_count, most, error);
    for (size_t first = 0; ok && first < nodes->row_count; first += most) {
        Arena selections = arena_make(&task->budget);
        Table selected;
        batch.row_count = nodes->row_count - first < most ? nodes->row_count - first : most;
        fill_own_columns(&walk, first, batch.row_count);
        ok = table_select(&selections, nodes, source->nodes + first, batch.row_count, &selected, error);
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

/* Gives a null a length that no text has. Prefetches the bytes, so that their cache misses overlap. */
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

/* An earlier id, parent or label column that is stored and has the same text as `column`; else NO_COLUMN. */
static size_t find_original(const StoredTable *nodes, size_t column) {
    const Table *shape = &nodes->shape;
    for (size_t i = 0; i < column; i++) {
        ColumnRole role = nodes->roles[i];
        bool is_candidate = role == HOLDS_NODE_ID || role == HOLDS_PARENT_ID || role == HOLDS_LABEL;
        if (is_candidate && !nodes->sources[i] &&
            texts_are_same(&shape->columns[column], &shape->columns[i], shape->row_count))
            return i;
    }
    return NO_COLUMN;
}

static const char *constant_source(Arena *arena, Text text, Error *error) {
    Buffer sql = buffer_make(arena);
    buffer_add_byte(&sql, '(');
    sql_add_literal(&sql, text);
    buffer_add_string(&sql, "::text)");
    const char *source = buffer_string(&sql);
    return buffer_check(&sql, error) ? source : NULL;
}

/* Each stored field costs PostgreSQL about as much as any other, however small it is. So a column is not
 * stored if it follows from another: the input's own id, parent and name usually repeat ours, and the levels
 * the depth. */
static bool lay_out_nodes(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error) {
    static const char *const LATER = ""; /* the source of a column whose original has no place yet */
    StoredTable *nodes = &tree->nodes;
    size_t count = nodes->shape.column_count;
    const char **sources = nodes->sources = NEW(request->arena, const char *, count, error);
    size_t *originals = NEW(request->arena, size_t, count, error);
    if (!sources || !originals)
        return false;
    for (size_t i = 0; i < count; i++) {
        const Column *column = &nodes->shape.columns[i];
        ColumnRole role = nodes->roles[i];
        if (!task_check(request->task, error))
            return false;
        if (role == HOLDS_NODE_ID || role == HOLDS_PARENT_ID || (role == HOLDS_ROOT_ID && tree->tops != 1))
            continue;
        if (role == HOLDS_ROOT_ID) {
            sources[i] = constant_source(request->arena, column_value(column, 0).text, error);
            if (!sources[i])
                return false;
        } else if (holds_depths(column, request->hierarchy)) {
            sources[i] = "depth::bigint";
        } else {
            originals[i] =
                role == HOLDS_IS_LEAF ? stored_column(nodes, HOLDS_CHILD_COUNT) : find_original(nodes, i);
            sources[i] = originals[i] == NO_COLUMN ? NULL : LATER;
        }
    }
    if (!table_plan_lay_out(plan, request->arena, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (sources[i] == LATER)
            sources[i] = arena_format(request->arena, error, "%s%s", sources[originals[i]],
                                      nodes->roles[i] == HOLDS_IS_LEAF ? " = 0" : "");
        if (!sources[i])
            return false;
    }
    return true;
}

/* ---- The table of nodes ---- */

/* Gives `out` the columns that may be stored. Where the label may not, the id stands in for it. */
static bool choose_columns(const TreeRequest *request, StoredTable *out, Error *error) {
    const Hierarchy *hierarchy = request->hierarchy;
    const StoredTable all = {.shape = hierarchy->nodes, .roles = hierarchy->node_roles};
    Column *columns = NEW(request->arena, Column, all.shape.column_count, error);
    ColumnRole *roles = NEW(request->arena, ColumnRole, all.shape.column_count, error);
    if (!columns || !roles)
        return false;
    bool keeps_labels = request->keeps_input || !hierarchy->is_label_guessed;
    size_t count = 0;
    for (size_t i = 0; i < all.shape.column_count; i++) {
        ColumnRole role = all.roles[i];
        if (((role == HOLDS_INPUT || role == HOLDS_DATA) && !request->keeps_input) ||
            (role == HOLDS_LABELS && !keeps_labels))
            continue;
        columns[count] =
            all.shape.columns[role == HOLDS_LABEL && !keeps_labels ? stored_column(&all, HOLDS_NODE_ID) : i];
        columns[count].name = all.shape.columns[i].name;
        roles[count++] = role;
    }
    out->shape = (Table){columns, count, all.shape.row_count};
    out->roles = roles;
    return true;
}

bool tree_plan_nodes(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error) {
    const Hierarchy *hierarchy = request->hierarchy;
    size_t count = hierarchy->nodes.row_count;
    TreeRows *source = NEW(request->arena, TreeRows, 1, error);
    uint32_t *nodes = NEW(request->arena, uint32_t, count, error);
    if (!source || !nodes || !choose_columns(request, &tree->nodes, error))
        return false;
    const Column *ids = &tree->nodes.shape.columns[stored_column(&tree->nodes, HOLDS_NODE_ID)];
    for (size_t node = 0; node < count; node++) {
        if (!task_tick(request->task, node, error))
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
    tree->is_edge_list = hierarchy->is_edge_list;

    *source = (TreeRows){hierarchy, tree, nodes, tree->has_chains ? COUNT_OF(NODE_COLUMNS) : OWN_CHAIN};
    *plan = (TablePlan){.stored = &tree->nodes,
                        .rows = {.produce = produce_nodes, .state = source, .produced_count = count},
                        .own_columns = NODE_COLUMNS,
                        .own_count = source->own_count,
                        .has_ordinal = true,
                        .sampled_columns = tree->has_chains ? "ordinal, depth, @node_id, chain"
                                                            : "ordinal, depth, @node_id"};
    table_plan_add_index(plan, INDEX_UNIQUE, "@node_id text_pattern_ops");
    table_plan_add_index(plan, INDEX_UNIQUE, "ordinal");
    if (tree->has_chains)
        table_plan_add_index(plan, INDEX_UNIQUE, "chain, depth");
    return lay_out_nodes(request, tree, plan, error);
}

/* ---- The table of links ---- */

enum { OWN_PARENT, OWN_CHILD, OWN_IS_CUT, LINK_OWN_COUNT };

static const OwnColumn LINK_COLUMNS[] = {[OWN_PARENT] = {"parent", SQL_INTEGER},
                                         [OWN_CHILD] = {"child", SQL_INTEGER},
                                         [OWN_IS_CUT] = {"is_cut", SQL_BOOLEAN}};

static bool produce_links(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)task;
    const TreeRows *source = state;
    const Hierarchy *hierarchy = source->hierarchy;
    const Links *links = &hierarchy->links;
    const Table *inputs = &source->tree->links.shape;
    Table batch = {.column_count = LINK_OWN_COUNT + inputs->column_count};
    Column *columns = batch.columns = NEW(scratch, Column, batch.column_count, error);
    if (!columns || !allocate_own_columns(scratch, LINK_COLUMNS, columns, LINK_OWN_COUNT, BATCH_ROWS, error))
        return false;
    for (size_t first = 0; first < links->count; first += BATCH_ROWS) {
        batch.row_count = links->count - first < BATCH_ROWS ? links->count - first : BATCH_ROWS;
        for (size_t row = 0; row < batch.row_count; row++) {
            columns[OWN_PARENT].integers[row] = hierarchy->positions[links->parents[first + row]];
            columns[OWN_CHILD].integers[row] = hierarchy->positions[links->children[first + row]];
            columns[OWN_IS_CUT].integers[row] = links->is_cut[first + row];
        }
        Table carried;
        if (!table_slice(scratch, inputs, first, batch.row_count, &carried, error))
            return false;
        memcpy(columns + LINK_OWN_COUNT, carried.columns, carried.column_count * sizeof(Column));
        arena_release(scratch, carried.columns);
        if (!sink.put(sink.context, &batch, error))
            return false;
    }
    return true;
}

bool tree_plan_links(const TreeRequest *request, StoredTree *tree, TablePlan *plan, Error *error) {
    const Links *links = &request->hierarchy->links;
    size_t count = request->keeps_input ? links->carried.column_count : 0;
    TreeRows *source = NEW(request->arena, TreeRows, 1, error);
    ColumnRole *roles = NEW(request->arena, ColumnRole, count, error);
    if (!source || !roles)
        return false;
    *source = (TreeRows){request->hierarchy, tree};
    for (size_t i = 0; i < count; i++)
        roles[i] = HOLDS_INPUT;
    tree->links.shape = (Table){links->carried.columns, count, links->count};
    tree->links.roles = roles;
    *plan = (TablePlan){.stored = &tree->links,
                        .rows = {.produce = produce_links, .state = source, .produced_count = links->count},
                        .own_columns = LINK_COLUMNS,
                        .own_count = LINK_OWN_COUNT,
                        .has_ordinal = true,
                        .sampled_columns = "ordinal, parent, is_cut"};
    table_plan_add_index(plan, INDEX_BTREE, "parent, ordinal");
    return table_plan_lay_out(plan, request->arena, error);
}
