/* A view can take the nodes' arrays apart by joining them to a list of levels. Unlike unnest, that lets a
 * look-up by ancestor read just one element of each array, and parallel workers share a scan. The list is a
 * table, because the planner can then tell from its statistics how many pairs there are. */
#include "store/results/write/levels.h"
#include "store/results/write/own_rows.h"

enum { FEWEST_NODES = 10000 }; /* a smaller forest's view is quick either way */

enum { OWN_DEPTH, OWN_LEVEL, OWN_ELEMENT, OWN_DISTANCE, OWN_COUNT };

static const OwnColumn LEVEL_COLUMNS[] = {[OWN_DEPTH] = {"depth", SQL_INTEGER},
                                          [OWN_LEVEL] = {"level", SQL_INTEGER},
                                          [OWN_ELEMENT] = {"element", SQL_INTEGER},
                                          [OWN_DISTANCE] = {"distance", SQL_BIGINT}};

static uint64_t count_levels(const StoredTree *tree) {
    uint64_t most = tree->max_depth + tree->include_self;
    return most * (most + 1) / 2;
}

/* One batch holds them all, since a forest without chains is shallow. */
static bool fill_level_columns(void *context, const OwnBatch *batch, Error *error) {
    (void)error;
    const StoredTree *tree = *(const StoredTree **)context;
    size_t row = 0;
    for (int64_t depth = 0; depth <= (int64_t)tree->max_depth; depth++)
        for (int64_t level = 0; level < depth + tree->include_self; level++, row++) {
            batch->columns[OWN_DEPTH].integers[row] = depth;
            batch->columns[OWN_LEVEL].integers[row] = level;
            batch->columns[OWN_ELEMENT].integers[row] = level + 1;
            batch->columns[OWN_DISTANCE].integers[row] = depth - level;
        }
    return true;
}

static bool produce_levels(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)scratch;
    const StoredTree *tree = state;
    Table shape = {.row_count = count_levels(tree)};
    OwnRows rows = {LEVEL_COLUMNS, OWN_COUNT, &shape, NULL, fill_level_columns, &tree};
    return own_rows_send(task, &rows, sink, error);
}

bool levels_are_worthwhile(const TreeRequest *request, const StoredTree *tree) {
    return request->hierarchy->is_forest && !tree->has_chains &&
           request->hierarchy->nodes.row_count >= FEWEST_NODES;
}

/* PostgreSQL copies an array with a short header each time that it reads an element, and PLAIN keeps the long
 * one.
 *
 * A join to many facts is quickest when it takes the nodes in their stored order, since neighbours share
 * their ancestors and those stay in the processor's cache. The planner knows nothing of caches, and for a
 * unique id it takes the facts' order instead. So it is told that each id is there twice. */
static void suit_nodes(TablePlan *nodes, bool has_parts) {
    nodes->alterations = has_parts
                             ? "ALTER ancestors SET STORAGE PLAIN"
                             : "ALTER ancestors SET STORAGE PLAIN, ALTER @node_id SET (n_distinct = -0.5)";
    if (!has_parts)
        nodes->indexes[0].kind = INDEX_OF_DISTINCT;
}

bool levels_plan(const TreeRequest *request, StoredTree *tree, TablePlan *nodes, TablePlan *plan,
                 Error *error) {
    suit_nodes(nodes, request->parts);
    *plan =
        (TablePlan){.stored = &tree->levels,
                    .rows = {.produce = produce_levels, .state = tree, .produced_count = count_levels(tree)},
                    .own_columns = LEVEL_COLUMNS,
                    .own_count = OWN_COUNT,
                    .sampled_columns = "depth, level",
                    .is_always_sampled = true};
    return table_plan_lay_out(plan, request->arena, error);
}
