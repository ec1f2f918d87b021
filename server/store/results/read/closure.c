/* Nodes are stored depth-first, so while they are read in order, a node's ancestors are the last nodes that
 * were seen at each smaller depth. A chunk of pairs is made in three steps:
 *
 * 1. Read the nodes from the bookmark on.
 * 2. Read the first one's ancestors, which lie before the bookmark.
 * 3. For each node, give a pair with each ancestor, from the top down.
 *
 * The bookmark's key is a node's position, and its offset the depth of that node's next ancestor. */
#include "store/results/read/closure.h"
#include "store/results/layout/sql.h"

#include <assert.h>

/* $1 is a position, and $2 the number of nodes. */
static const char NODES_FROM[] =
    "SELECT @node_id, depth::bigint FROM @table WHERE ordinal >= $1::bigint ORDER BY ordinal LIMIT $2";

/* The ancestors of the node at $1 that a chunk of $3 pairs can need: the next $3 from the depth $2, for this
 * node, and the $3 nearest the top, for those after it. */
static const char ANCESTORS_OF[] =
    "SELECT a.@node_id, a.depth::bigint FROM @table d,"
    " (VALUES (0, least($2::bigint, $3::bigint)), ($2, $2 + $3)) w(low, high),"
    " LATERAL (SELECT @node_id, depth FROM @table WHERE @lineage = ANY (d.ancestors) AND depth >= w.low"
    " AND depth < least(w.high, d.depth) AND ordinal < d.ordinal AND last >= d.ordinal OFFSET 0) a"
    " WHERE d.ordinal = $1::bigint";

enum { READ_ID, READ_DEPTH }; /* the columns of both */

enum { CHUNK_ID_BYTES = 4 * 1024 * 1024, MOST_ROWS = 8 * BATCH_ROWS };

typedef struct {
    const StoredTree *tree;
    const StoredTable *table;
    const char *nodes_sql;
    const char *ancestors_sql;
} ClosureListing;

/* A chunk's rows. Its ids are selections from `ids`: the nodes that were read, then the first one's
 * ancestors. */
typedef struct {
    size_t most;
    size_t count;
    Table nodes;
    Text *ids;
    uint32_t *by_depth;
    uint32_t *ancestors;
    uint32_t *descendants;
    int64_t *distances;
} PairChunk;

static bool read_nodes(Db *db, const char *sql, DbParameters parameters, Arena *arena, Table *out,
                       Error *error) {
    Column columns[] = {{"node_id"}, {"depth", TYPE_INTEGER}};
    DbResult *result = db_query_binary(db, sql, parameters, error);
    bool ok = result && stored_decode(result, &(Table){columns, COUNT_OF(columns)}, arena, out, error);
    db_free(result);
    return ok;
}

static bool start_chunk(const RowListing *listing, Db *db, Arena *arena, PairChunk *chunk, Error *error) {
    const ClosureListing *closure = listing->state;
    const Bookmark *at = &listing->at;
    Table above;
    if (!read_nodes(db, closure->ancestors_sql,
                    DB_WITH(db_integer(at->key), db_integer(at->offset), db_integer(chunk->most)), arena,
                    &above, error))
        return false;
    size_t node_count = chunk->nodes.row_count;
    size_t deepest = chunk->nodes.columns[READ_DEPTH].integers[0] + node_count;
    chunk->ids = NEW(arena, Text, node_count + above.row_count, error);
    chunk->by_depth = NEW(arena, uint32_t, deepest + 1, error);
    chunk->ancestors = NEW(arena, uint32_t, chunk->most, error);
    chunk->descendants = NEW(arena, uint32_t, chunk->most, error);
    chunk->distances = NEW(arena, int64_t, chunk->most, error);
    if (!chunk->ids || !chunk->by_depth || !chunk->ancestors || !chunk->descendants || !chunk->distances)
        return false;
    memcpy(chunk->ids, chunk->nodes.columns[READ_ID].texts, node_count * sizeof(Text));
    memcpy(chunk->ids + node_count, above.columns[READ_ID].texts, above.row_count * sizeof(Text));
    for (size_t i = 0; i < above.row_count; i++)
        chunk->by_depth[above.columns[READ_DEPTH].integers[i]] = node_count + i;
    return true;
}

static void fill_chunk(PairChunk *chunk, bool include_self, Bookmark *at) {
    for (size_t node = 0; node < chunk->nodes.row_count; node++) {
        int64_t depth = chunk->nodes.columns[READ_DEPTH].integers[node];
        chunk->by_depth[depth] = node;
        for (; at->offset < depth + include_self; at->offset++) {
            if (chunk->count == chunk->most)
                return;
            chunk->ancestors[chunk->count] = chunk->by_depth[at->offset];
            chunk->descendants[chunk->count] = node;
            chunk->distances[chunk->count++] = depth - at->offset;
        }
        at->key++;
        at->offset = 0;
    }
}

static bool present_chunk(const PairChunk *chunk, const StoredTable *closure, Arena *arena, Table *out,
                          Error *error) {
    const Table *shape = &closure->shape;
    *out = (Table){NEW(arena, Column, shape->column_count, error), shape->column_count, chunk->count};
    if (!out->columns)
        return false;
    for (size_t c = 0; c < shape->column_count; c++) {
        Column *column = &out->columns[c];
        *column = (Column){shape->columns[c].name, shape->columns[c].type};
        ColumnRole role = closure->roles[c];
        if (role == HOLDS_ANCESTOR_ID || role == HOLDS_DESCENDANT_ID) {
            column->texts = chunk->ids;
            column->selection = role == HOLDS_DESCENDANT_ID ? chunk->descendants : chunk->ancestors;
        } else if (role == HOLDS_DISTANCE || role == HOLDS_MAX_DISTANCE) {
            column->integers = chunk->distances;
        } else {
            assert(role == HOLDS_ROUTES);
            if (!column_allocate(arena, column, 1, error))
                return false;
            column->selection = NEW(arena, uint32_t, chunk->count, error);
            Value one = {.type = TYPE_INTEGER, .integer = 1};
            if (!column->selection || !value_cast(one, column->type, &one, error))
                return false;
            column_set(column, 0, one);
        }
    }
    return true;
}

static bool fetch_closure(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const ClosureListing *closure = listing->state;
    const StoredTree *tree = closure->tree;
    PairChunk chunk = {.most = most};
    double nodes_per_row = (double)tree->nodes.rows / (double)listing->at.total;
    int64_t wanted = 2 + (int64_t)((double)most * (nodes_per_row < 1 ? nodes_per_row : 1));
    /* Without the rows at distance 0 a top gives none, and there may be a million tops in a row. */
    for (; !chunk.count; wanted = MOST_ROWS) {
        arena_free(arena);
        if (!read_nodes(db, closure->nodes_sql, DB_WITH(db_integer(listing->at.key), db_integer(wanted)),
                        arena, &chunk.nodes, error))
            return false;
        if (!chunk.nodes.row_count)
            break;
        if (!start_chunk(listing, db, arena, &chunk, error))
            return false;
        fill_chunk(&chunk, tree->include_self, &listing->at);
    }
    return !chunk.count || present_chunk(&chunk, closure->table, arena, out, error);
}

bool list_closure(RowListing *listing, const StoredTree *tree, const StoredTable *closure, Error *error) {
    ClosureListing *state = NEW(listing->arena, ClosureListing, 1, error);
    if (!state)
        return false;
    *state = (ClosureListing){tree, closure, tree_sql(listing->arena, tree, NODES_FROM, error),
                              tree_sql(listing->arena, tree, ANCESTORS_OF, error)};
    size_t rows = CHUNK_ID_BYTES / (2 * tree->longest_id + 1);
    listing->shape = closure->shape;
    listing->at = (Bookmark){.total = (int64_t)closure->rows};
    listing->chunk_rows = rows < MOST_ROWS ? rows : MOST_ROWS;
    listing->fetch = fetch_closure;
    listing->state = state;
    return state->nodes_sql && state->ancestors_sql;
}
