/* Nodes are stored depth-first, so while they are read in order, a node's ancestors are the last nodes that
 * were seen at each smaller depth. A chunk of pairs is made in three steps:
 *
 * 1. Read the nodes from the bookmark on.
 * 2. Read the first one's ancestors, which lie before the bookmark.
 * 3. For each node, give a pair with each ancestor, from the top down.
 *
 * The bookmark's key is a node's position, and its offset the depth of that node's next ancestor. A dated
 * forest is read in the same way by its versions, each of which gives only the pairs that begin with it. */
#include "store/results/read/closure.h"
#include "store/pg/copy.h"
#include "store/results/layout/sql.h"

/* These follow a select list over the node `n`. $1 is a position, and $2 the number of nodes. */
static const char NODES_FROM[] = " FROM @placed n WHERE ordinal >= $1::bigint ORDER BY n.ordinal LIMIT $2";

/* The ancestors of the node at $1 that a chunk of $3 pairs can need: the next $3 from the depth $2, for this
 * node, and the $3 nearest the top, for those after it. */
static const char ANCESTORS_OF[] =
    " FROM @table d, (VALUES (0, least($2::bigint, $3::bigint)), ($2, $2 + $3)) w(low, high),"
    " LATERAL (SELECT * FROM @table WHERE @lineage = ANY (d.ancestors) AND depth >= w.low"
    " AND depth < least(w.high, d.depth) AND ordinal < d.ordinal AND last >= d.ordinal OFFSET 0) n"
    " WHERE d.ordinal = $1::bigint";

/* All ancestors of the version at $1, which are few. */
static const char VERSIONS_ABOVE[] =
    " FROM (WITH RECURSIVE up AS (SELECT parent FROM @versions WHERE ordinal = $1::bigint UNION ALL"
    " SELECT (SELECT parent FROM @versions WHERE ordinal = up.parent) FROM up WHERE up.parent IS NOT NULL)"
    " SELECT * FROM up) up, LATERAL (SELECT * FROM @versions WHERE ordinal = up.parent OFFSET 0) n";

/* The first fields that are read of a node; a version has all four. Those that the closure shows follow. */
enum { READ_DEPTH, READ_POSITION, READ_ANCESTORS, READ_ENDS, READ_OF_VERSION };

enum { CHUNK_ID_BYTES = 4 * 1024 * 1024, MOST_ROWS = 8 * BATCH_ROWS, ARRAY_HEAD = 20 };

typedef struct {
    const StoredTree *tree;
    const StoredTable *table;
    Table fields;
    size_t *field_of; /* by column of the closure that is a node's */
    const char *nodes_sql;
    const char *ancestors_sql;
} ClosureListing;

/* A chunk's rows, as selections from `nodes`: the first `node_count` that were read, then the ancestors. */
typedef struct {
    size_t most;
    size_t count;
    Table nodes;
    size_t node_count;
    uint32_t *by_depth;
    uint32_t *ancestors;
    uint32_t *descendants;
    int64_t *distances;
    Column ends;
} PairChunk;

/* Text is not copied again, since both parts live in the chunk's arena. */
static bool append_rows(Arena *arena, Table *table, const Table *more, Error *error) {
    size_t count = table->row_count + more->row_count;
    for (size_t c = 0; c < table->column_count; c++) {
        Column *column = &table->columns[c], both = {column->name, column->type};
        size_t size = type_size(column->type);
        if (!column_allocate(arena, &both, count, error))
            return false;
        memcpy(mempcpy(both.values, column->values, table->row_count * size), more->columns[c].values,
               more->row_count * size);
        memcpy(mempcpy(both.nulls, column->nulls, table->row_count), more->columns[c].nulls, more->row_count);
        *column = both;
    }
    table->row_count = count;
    return true;
}

/* Takes the result, which may be NULL. */
static bool decode_nodes(const ClosureListing *closure, DbResult *result, Arena *arena, Table *out,
                         Error *error) {
    bool ok = result && stored_decode(result, &closure->fields, arena, out, error);
    db_free(result);
    return ok;
}

static bool start_chunk(const RowListing *listing, Db *db, Arena *arena, PairChunk *chunk, Error *error) {
    const ClosureListing *closure = listing->state;
    const Bookmark *at = &listing->at;
    bool is_dated = tree_is_dated(closure->tree);
    DbParameter values[] = {db_integer(at->key), db_integer(at->offset), db_integer(chunk->most)};
    DbParameters parameters = {values, is_dated ? 1 : COUNT_OF(values)};
    Table above;
    chunk->node_count = chunk->nodes.row_count;
    if (!decode_nodes(closure, db_query_binary(db, closure->ancestors_sql, parameters, error), arena, &above,
                      error) ||
        !append_rows(arena, &chunk->nodes, &above, error))
        return false;
    const int64_t *depths = chunk->nodes.columns[READ_DEPTH].integers;
    chunk->by_depth = NEW(arena, uint32_t, depths[0] + chunk->node_count + 1, error);
    chunk->ancestors = NEW(arena, uint32_t, chunk->most, error);
    chunk->descendants = NEW(arena, uint32_t, chunk->most, error);
    chunk->distances = NEW(arena, int64_t, chunk->most, error);
    if (!chunk->by_depth || !chunk->ancestors || !chunk->descendants || !chunk->distances)
        return false;
    for (size_t node = chunk->node_count; node < chunk->nodes.row_count; node++)
        chunk->by_depth[depths[node]] = node;
    chunk->ends = (Column){.type = closure->tree->instant_type};
    return !is_dated || column_allocate(arena, &chunk->ends, chunk->most, error);
}

/* False when the chunk is full. */
static bool add_pair(PairChunk *chunk, uint32_t node, int64_t depth, int64_t ancestor_depth) {
    if (chunk->count == chunk->most)
        return false;
    chunk->ancestors[chunk->count] = chunk->by_depth[ancestor_depth];
    chunk->descendants[chunk->count] = node;
    chunk->distances[chunk->count++] = depth - ancestor_depth;
    return true;
}

static Text elements_of(const PairChunk *chunk, size_t field, uint32_t node) {
    Text array = chunk->nodes.columns[field].texts[node];
    return text_slice(array, ARRAY_HEAD, array.length);
}

/* Goes on from the ancestor at the depth `*offset`. False when the chunk is full. */
static bool add_pairs_of_version(PairChunk *chunk, uint32_t node, int64_t depth, int64_t *offset) {
    const int64_t *positions = chunk->nodes.columns[READ_POSITION].integers;
    Text ancestors = elements_of(chunk, READ_ANCESTORS, node), ends = elements_of(chunk, READ_ENDS, node);
    for (int64_t level = 0; ancestors.length;) {
        int64_t position = copy_take_element(&ancestors, TYPE_INTEGER).integer;
        Value end = copy_take_element(&ends, chunk->ends.type);
        while (level < depth && positions[chunk->by_depth[level]] != position)
            level++;
        if (level < *offset)
            continue;
        *offset = level;
        if (!add_pair(chunk, node, depth, level))
            return false;
        column_set(&chunk->ends, chunk->count - 1, end);
    }
    return true;
}

static void fill_chunk(PairChunk *chunk, const StoredTree *tree, Bookmark *at) {
    for (size_t node = 0; node < chunk->node_count; node++) {
        int64_t depth = chunk->nodes.columns[READ_DEPTH].integers[node];
        chunk->by_depth[depth] = node;
        if (tree_is_dated(tree)) {
            if (!add_pairs_of_version(chunk, node, depth, &at->offset))
                return;
        } else {
            for (; at->offset < depth + tree->include_self; at->offset++)
                if (!add_pair(chunk, node, depth, at->offset))
                    return;
        }
        at->key++;
        at->offset = 0;
    }
}

static bool fill_with_one(Arena *arena, Column *column, size_t rows, Error *error) {
    Value one = {.type = TYPE_INTEGER, .integer = 1};
    if (!column_allocate(arena, column, 1, error) || !value_cast(one, column->type, &one, error))
        return false;
    column_set(column, 0, one);
    column->selection = NEW(arena, uint32_t, rows, error);
    return column->selection;
}

static bool present_chunk(const PairChunk *chunk, const ClosureListing *closure, Arena *arena, Table *out,
                          Error *error) {
    const Table *shape = &closure->table->shape;
    *out = (Table){NEW(arena, Column, shape->column_count, error), shape->column_count, chunk->count};
    if (!out->columns)
        return false;
    for (size_t c = 0; c < shape->column_count; c++) {
        Column *column = &out->columns[c];
        PairSource source = closure_source(closure->table, c);
        *column = (Column){.type = shape->columns[c].type};
        if (source == PAIR_ANCESTOR || source == PAIR_DESCENDANT) {
            *column = chunk->nodes.columns[closure->field_of[c]];
            column->selection = source == PAIR_ANCESTOR ? chunk->ancestors : chunk->descendants;
        } else if (source == PAIR_DISTANCE) {
            column->integers = chunk->distances;
        } else if (source == PAIR_END) {
            *column = chunk->ends;
        } else if (!fill_with_one(arena, column, chunk->count, error)) {
            return false;
        }
        column->name = shape->columns[c].name;
    }
    return true;
}

static bool fetch_closure(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const ClosureListing *closure = listing->state;
    const StoredTree *tree = closure->tree;
    PairChunk chunk = {.most = most};
    uint64_t node_count = tree_is_dated(tree) ? tree->versions.rows : tree->nodes.rows;
    double nodes_per_row = (double)node_count / (double)closure->table->rows;
    int64_t wanted = 2 + (int64_t)((double)most * (nodes_per_row < 1 ? nodes_per_row : 1));
    /* Without the rows at distance 0 a top gives none, and there may be a million tops in a row. */
    for (; !chunk.count; wanted = MOST_ROWS) {
        arena_free(arena);
        DbResult *result = db_query_binary(db, closure->nodes_sql,
                                           DB_WITH(db_integer(listing->at.key), db_integer(wanted)), error);
        if (!decode_nodes(closure, result, arena, &chunk.nodes, error))
            return false;
        if (!chunk.nodes.row_count)
            break;
        if (!start_chunk(listing, db, arena, &chunk, error))
            return false;
        fill_chunk(&chunk, tree, &listing->at);
    }
    return !chunk.count || present_chunk(&chunk, closure, arena, out, error);
}

/* Settles what is read of each node, and writes that as a select list. The id, which the closure shows of
 * both ends, is read once. */
static bool choose_fields(ClosureListing *closure, Buffer *sql, Error *error) {
    const StoredTable *table = closure->table;
    size_t count = table->shape.column_count;
    Table *fields = &closure->fields;
    *fields = (Table){NEW(sql->arena, Column, READ_OF_VERSION + count, error), 1};
    closure->field_of = NEW(sql->arena, size_t, count, error);
    if (!fields->columns || !closure->field_of)
        return false;
    buffer_add_string(sql, "SELECT n.depth::bigint");
    fields->columns[READ_DEPTH] = (Column){"depth", TYPE_INTEGER};
    if (tree_is_dated(closure->tree)) {
        buffer_add_string(sql, ", n.ordinal::bigint, n.ancestors, n.ends");
        fields->columns[READ_POSITION] = (Column){"ordinal", TYPE_INTEGER};
        fields->column_count = READ_OF_VERSION; /* the arrays come as the bytes of texts */
    }
    for (size_t c = 0; c < count; c++) {
        PairSource source = closure_source(table, c);
        if ((source != PAIR_ANCESTOR && source != PAIR_DESCENDANT) || table->roles[c] == HOLDS_ANCESTOR_ID)
            continue;
        closure->field_of[c] = fields->column_count;
        fields->columns[fields->column_count++] = table->shape.columns[c];
        buffer_add_string(sql, ", n.");
        closure_add_field(sql, closure->tree, table, c);
    }
    closure->field_of[stored_column(table, HOLDS_ANCESTOR_ID)] =
        closure->field_of[stored_column(table, HOLDS_DESCENDANT_ID)];
    return true;
}

static const char *write_statement(const StoredTree *tree, Buffer *select_list, const char *rest,
                                   Error *error) {
    size_t length = select_list->length;
    tree_add_sql(select_list, tree, rest);
    const char *sql = buffer_check(select_list, error)
                          ? arena_string(select_list->arena, buffer_text(select_list), error)
                          : NULL;
    select_list->length = length;
    return sql;
}

bool list_closure(RowListing *listing, const StoredTree *tree, const StoredTable *closure, Error *error) {
    ClosureListing *state = NEW(listing->arena, ClosureListing, 1, error);
    if (!state)
        return false;
    *state = (ClosureListing){tree, closure};
    Buffer sql = buffer_make(listing->arena);
    if (!choose_fields(state, &sql, error))
        return false;
    state->nodes_sql = write_statement(tree, &sql, NODES_FROM, error);
    state->ancestors_sql =
        write_statement(tree, &sql, tree_is_dated(tree) ? VERSIONS_ABOVE : ANCESTORS_OF, error);
    size_t rows = CHUNK_ID_BYTES / (2 * tree->longest_id + 1);
    listing->shape = closure->shape;
    listing->at = (Bookmark){.total = (int64_t)closure->rows};
    listing->chunk_rows = rows < MOST_ROWS ? rows : MOST_ROWS;
    listing->fetch = fetch_closure;
    listing->state = state;
    return state->nodes_sql && state->ancestors_sql;
}
