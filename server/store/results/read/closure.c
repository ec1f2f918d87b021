/* A forest's closure, generated from its nodes. They come depth-first, so a node's ancestors are the latest
 * node at each smaller depth. The bookmark is a node's position, and the depth of its next ancestor. */
#include "store/results/read/listing.h"
#include "store/results/write/tree.h"

enum { CHUNK_ID_BYTES = 4 * 1024 * 1024, MOST_ROWS = 8 * BATCH_ROWS };

typedef struct {
    const StoredTree *tree;
    const char *nodes_sql;
    const char *ancestors_sql;
} Closure;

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
} Chunk;

static bool read_nodes(Db *db, const char *sql, DbParameters parameters, Arena *arena, Table *out,
                       Error *error) {
    Column columns[] = {{"node_id"}, {"depth", TYPE_INTEGER}};
    DbResult *result = db_query_binary(db, sql, parameters, error);
    bool ok = result && stored_decode(result, &(Table){columns, COUNT_OF(columns)}, arena, out, error);
    db_free(result);
    return ok;
}

/* The chunk can reach only the first node's ancestors from the bookmark on, and those nearest the top. */
static bool start_chunk(const Listing *listing, Db *db, Arena *arena, Chunk *chunk, Error *error) {
    const Closure *closure = listing->state;
    const Bookmark *at = &listing->at;
    Table above;
    if (!read_nodes(db, closure->ancestors_sql,
                    DB_WITH(db_integer(at->key), db_integer(at->offset), db_integer(chunk->most)), arena,
                    &above, error))
        return false;
    size_t node_count = chunk->nodes.row_count;
    size_t deepest = chunk->nodes.columns[1].integers[0] + node_count;
    chunk->ids = NEW(arena, Text, node_count + above.row_count, error);
    chunk->by_depth = NEW(arena, uint32_t, deepest + 1, error);
    chunk->ancestors = NEW(arena, uint32_t, chunk->most, error);
    chunk->descendants = NEW(arena, uint32_t, chunk->most, error);
    chunk->distances = NEW(arena, int64_t, chunk->most, error);
    if (!chunk->ids || !chunk->by_depth || !chunk->ancestors || !chunk->descendants || !chunk->distances)
        return false;
    memcpy(chunk->ids, chunk->nodes.columns[0].texts, node_count * sizeof(Text));
    memcpy(chunk->ids + node_count, above.columns[0].texts, above.row_count * sizeof(Text));
    for (size_t i = 0; i < above.row_count; i++)
        chunk->by_depth[above.columns[1].integers[i]] = node_count + i;
    return true;
}

static void fill_chunk(Chunk *chunk, bool include_self, Bookmark *at) {
    for (size_t node = 0; node < chunk->nodes.row_count; node++) {
        int64_t depth = chunk->nodes.columns[1].integers[node];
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

static bool present_chunk(const Chunk *chunk, const Table *shape, Arena *arena, Table *out, Error *error) {
    *out = (Table){NEW(arena, Column, shape->column_count, error), shape->column_count, chunk->count};
    if (!out->columns)
        return false;
    for (size_t c = 0; c < shape->column_count; c++) {
        Column *column = &out->columns[c];
        *column = (Column){shape->columns[c].name, shape->columns[c].type};
        if (c < 2) {
            column->texts = chunk->ids;
            column->selection = c ? chunk->descendants : chunk->ancestors;
        } else if (!closure_column_is_routes(column)) {
            column->integers = chunk->distances;
        } else {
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

static bool fetch_closure(Listing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const Closure *closure = listing->state;
    const StoredTree *tree = closure->tree;
    Chunk chunk = {.most = most};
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
    return !chunk.count || present_chunk(&chunk, &listing->shape, arena, out, error);
}

bool list_closure(Listing *listing, Arena *arena, const StoredTree *tree, Error *error) {
    Closure *closure = NEW(arena, Closure, 1, error);
    if (!closure)
        return false;
    const char *table = tree->nodes.name;
    closure->tree = tree;
    closure->nodes_sql = arena_format(arena, error,
                                      "SELECT c0, depth::bigint FROM %s WHERE ordinal >= $1::bigint"
                                      " ORDER BY ordinal LIMIT $2",
                                      table);
    closure->ancestors_sql = arena_format(
        arena, error,
        "SELECT a.c0, a.depth::bigint FROM %s d,"
        " (VALUES (0, least($2::bigint, $3::bigint)), ($2, $2 + $3)) w(low, high),"
        " LATERAL (SELECT c0, depth FROM %s WHERE %s = ANY (d.ancestors) AND depth >= w.low"
        " AND depth < least(w.high, d.depth) AND ordinal < d.ordinal AND last >= d.ordinal OFFSET 0) a"
        " WHERE d.ordinal = $1::bigint",
        table, table, tree->has_chains ? "chain" : "ordinal");
    size_t rows = CHUNK_ID_BYTES / (2 * tree->longest_id + 1);
    listing->chunk_rows = rows < MOST_ROWS ? rows : MOST_ROWS;
    listing->fetch = fetch_closure;
    listing->state = closure;
    return closure->nodes_sql && closure->ancestors_sql;
}
