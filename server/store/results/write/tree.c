/* A forest's closure has a row for each node and each of its ancestors, but it follows from one row for each
 * node: its place in depth-first order, the end of its subtree, and an array of its ancestors. Writing to
 * PostgreSQL is most of a job's time, so that one row is all that is written.
 *
 * In a deep forest those arrays would grow with the square of the depth. So the nodes are grouped into
 * chains, in which each node is the child of the one before, and an array lists only the first node of each
 * chain on the way down. A node's ancestors are then the nodes of those chains whose subtrees hold it. */
#include "store/results/write/tree.h"
#include "store/results/write/own_rows.h"

#include <assert.h>

enum { OWN_LAST, OWN_DEPTH, OWN_LISTED, OWN_ANCESTORS, OWN_CHAIN };

/* Those that every table of nodes has. `chain`, `part` and the parts of an id follow where they apply. */
static const OwnColumn NODE_COLUMNS[] = {
    [OWN_LAST] = {"last", SQL_INTEGER},
    [OWN_DEPTH] = {"depth", SQL_INTEGER},
    [OWN_LISTED] = {"listed", SQL_INTEGER},
    [OWN_ANCESTORS] = {"ancestors", SQL_INTEGER_ARRAY},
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
    const uint32_t *parts;
    OwnColumns own;
    size_t part_column;
    size_t first_id_column;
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
} TreeWalk;

/* A child that holds most of its parent's subtree continues the parent's chain. Chains also break at depths
 * 32, 64, 128…, so that a node's chains hold little more than twice as many nodes as it has ancestors. */
static bool continues_chain(const TreeWalk *walk, uint32_t depth, uint32_t size) {
    bool is_break = depth >= FIRST_CHAIN_BREAK && !(depth & (depth - 1));
    return walk->source->tree->has_chains && depth && !is_break && size > walk->descent[depth - 1].size / 2;
}

static bool fill_node_columns(void *context, const OwnBatch *batch, Error *error) {
    TreeWalk *walk = context;
    const TreeRows *source = walk->source;
    const Hierarchy *hierarchy = source->hierarchy;
    Column *columns = batch->columns;
    size_t first = batch->first, count = batch->count;
    for (size_t row = 0; row < count; row++) {
        uint32_t node = walk->source->nodes[first + row];
        columns[OWN_LAST].integers[row] = (int64_t)(first + row + hierarchy->sizes[node] - 1);
        columns[OWN_DEPTH].integers[row] = hierarchy->depths[node];
        columns[OWN_LISTED].integers[row] = hierarchy->positions[first + row];
        if (source->parts)
            columns[source->part_column].integers[row] = source->parts[node];
    }
    size_t longest = source->tree->has_chains ? MAX_LINEAGE : source->tree->max_depth + 1;
    char *next = arena_resize(batch->arena, NULL, count, ARRAY_HEAD_BYTES + longest * ELEMENT_BYTES, error);
    if (!next)
        return false;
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
    return own_fill_id_parts(batch, source->first_id_column, &hierarchy->id_parts, source->nodes + first,
                             error);
}

static bool produce_nodes(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    const TreeRows *source = state;
    TreeWalk walk = {.source = source, .descent = NEW(scratch, Descent, source->tree->max_depth + 1, error)};
    OwnRows rows = {source->own.items, source->own.count, &source->tree->nodes.shape,
                    source->nodes,     fill_node_columns, &walk};
    return walk.descent && own_rows_send(task, &rows, sink, error);
}

const uint32_t *tree_describe(const TreeRequest *request, StoredTree *tree, Error *error) {
    const Hierarchy *hierarchy = request->hierarchy;
    size_t count = hierarchy->dating ? hierarchy->dating->version_count : hierarchy->nodes.row_count;
    uint32_t *nodes = NEW(request->arena, uint32_t, count, error);
    if (!nodes || !node_columns_choose(request, &tree->nodes, error))
        return NULL;
    for (size_t node = 0; node < count; node++) {
        if (!task_tick(request->task, node, error))
            return NULL;
        nodes[hierarchy->positions[node]] = node;
        tree->tops += hierarchy->depths[node] == 0;
        if (hierarchy->depths[node] > tree->max_depth)
            tree->max_depth = hierarchy->depths[node];
    }
    const Column *ids = &tree->nodes.shape.columns[stored_column(&tree->nodes, HOLDS_NODE_ID)];
    for (size_t row = 0; row < hierarchy->nodes.row_count; row++)
        if (ids->texts[column_slot(ids, row)].length > tree->longest_id)
            tree->longest_id = ids->texts[column_slot(ids, row)].length;
    tree->has_chains = !hierarchy->dating && tree->max_depth > MAX_DEPTH_WITHOUT_CHAINS;
    tree->include_self = hierarchy->include_self;
    tree->keeps_loops = hierarchy->keeps_loops;
    tree->is_edge_list = hierarchy->is_edge_list;
    return nodes;
}

bool tree_plan_nodes(const TreeRequest *request, const uint32_t *nodes, StoredTree *tree, TablePlan *plan,
                     Error *error) {
    const Hierarchy *hierarchy = request->hierarchy;
    TreeRows *source = NEW(request->arena, TreeRows, 1, error);
    if (!source)
        return false;
    *source = (TreeRows){hierarchy, tree, nodes, request->parts};
    OwnColumns *own = &source->own;
    if (!own_columns_start(request->arena, NODE_COLUMNS, COUNT_OF(NODE_COLUMNS),
                           2 + hierarchy->id_parts.column_count, own, error))
        return false;
    if (tree->has_chains)
        own_columns_add(own, (OwnColumn){"chain", SQL_INTEGER});
    if (request->parts)
        source->part_column = own_columns_add(own, (OwnColumn){"part", SQL_INTEGER});
    source->first_id_column = own->count;
    if (!own_columns_add_id_parts(request->arena, own, &hierarchy->id_parts, error))
        return false;

    *plan = (TablePlan){
        .stored = &tree->nodes,
        .rows = {.produce = produce_nodes, .state = source, .produced_count = hierarchy->nodes.row_count},
        .own_columns = own->items,
        .own_count = own->count,
        .has_ordinal = true,
        .sampled_columns = arena_format(request->arena, error, "ordinal, depth, @node_id%s%s",
                                        tree->has_chains ? ", chain" : "", request->parts ? ", part" : "")};
    table_plan_add_index(plan, INDEX_UNIQUE,
                         request->parts ? "@node_id text_pattern_ops, part" : "@node_id text_pattern_ops");
    table_plan_add_index(plan, INDEX_UNIQUE, "ordinal");
    if (tree->has_chains)
        table_plan_add_index(plan, INDEX_UNIQUE, "chain, depth");
    if (request->parts)
        table_plan_add_index(plan, INDEX_OF_TOPS, "part, ordinal");
    return plan->sampled_columns && node_columns_lay_out(request, tree, plan, error);
}

/* ---- The table of links ---- */

enum { OWN_PARENT, OWN_CHILD, OWN_IS_CUT, LINK_OWN_COUNT };

static const OwnColumn LINK_COLUMNS[] = {[OWN_PARENT] = {"parent", SQL_INTEGER},
                                         [OWN_CHILD] = {"child", SQL_INTEGER},
                                         [OWN_IS_CUT] = {"is_cut", SQL_BOOLEAN}};

static bool fill_link_columns(void *context, const OwnBatch *batch, Error *error) {
    (void)error;
    const Hierarchy *hierarchy = ((const TreeRows *)context)->hierarchy;
    const Links *links = &hierarchy->links;
    for (size_t row = 0, link = batch->first; row < batch->count; row++, link++) {
        batch->columns[OWN_PARENT].integers[row] = hierarchy->positions[links->parents[link]];
        batch->columns[OWN_CHILD].integers[row] = hierarchy->positions[links->children[link]];
        batch->columns[OWN_IS_CUT].integers[row] = links->is_cut[link];
    }
    return true;
}

static bool produce_links(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)scratch;
    TreeRows source = *(const TreeRows *)state;
    OwnRows rows = {LINK_COLUMNS, LINK_OWN_COUNT,    &source.tree->links.shape,
                    NULL,         fill_link_columns, &source};
    return own_rows_send(task, &rows, sink, error);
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
