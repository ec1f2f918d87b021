/* A node's pairs are those of the spans that cover its position, the furthest ancestor first and then by the
 * ancestor's position. Two spans have the same order at every node that both cover. So a chunk of pairs is
 * made in three steps:
 *
 * 1. Read a run of nodes from the bookmark on, and the spans that cover any of them.
 * 2. Sort the spans by where they begin.
 * 3. At each node, merge those that begin there with those of the last node that go on, and give a pair for
 *    each.
 *
 * The bookmark's key is a node's position, and its offset the number of that node's pairs that are sent. */
#include "store/results/read/spans.h"
#include "store/results/layout/sql.h"

#include <stdlib.h>
#include <sys/param.h>

/* These follow a select list over `n`, and read for the positions from $1 up to $2. */
static const char NODES_WITHIN[] =
    "n.depth FROM @table n WHERE ordinal >= $1::bigint AND ordinal < $2::bigint ORDER BY ordinal";

/* A span's head is on the way down to the first of those nodes, or else among the others. Of the second kind
 * at most $3 are read. */
static const char SPANS_WITHIN[] =
    "n.head, n.first, n.last, n.depth, n.ancestor FROM (SELECT above.* FROM @table d,"
    " LATERAL (SELECT * FROM @spans s WHERE head = ANY (d.ancestors) AND last >= $1::bigint"
    " AND first < $2::bigint OFFSET 0) above WHERE d.ordinal = $1"
    " UNION ALL (SELECT * FROM @spans s WHERE head > $1 AND head < $2 ORDER BY head LIMIT $3)) n";

enum { READ_HEAD, READ_FIRST, READ_LAST, READ_DEPTH, READ_ANCESTOR };

enum { CHUNK_ID_BYTES = 4 * 1024 * 1024, MOST_ROWS = 8 * BATCH_ROWS, SPARE_SPANS = 64 };

/* What is read for one end of the pairs. */
typedef struct {
    const char *sql;
    Table shown; /* the closure's columns of that end */
} PairEnd;

typedef struct {
    const StoredTree *tree;
    const StoredTable *table;
    PairEnd ancestors;
    PairEnd descendants;
} SpanListing;

typedef struct {
    int64_t first;
    int64_t last;
    int64_t depth;
    int64_t ancestor;
    uint32_t row;
} ReadSpan;

/* A chunk's pairs, as selections from the rows that were read. */
typedef struct {
    int64_t start; /* the positions whose spans are all here */
    int64_t end;
    Table span_rows;
    ReadSpan *spans;
    Table node_rows;
    int64_t *depths; /* by row of those */

    size_t most;
    size_t count;
    uint32_t *ancestors;
    uint32_t *descendants;
    int64_t *distances;
} SpanChunk;

static bool is_listed_before(const ReadSpan *a, const ReadSpan *b) {
    return a->depth != b->depth ? a->depth < b->depth : a->ancestor < b->ancestor;
}

static int by_beginning(const void *left, const void *right) {
    const ReadSpan *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return is_listed_before(b, a) - is_listed_before(a, b);
}

/* If the limit left spans out, the chunk ends before the last head that was read. */
static bool read_spans(const PairEnd *end, Db *db, Arena *arena, SpanChunk *chunk, Error *error) {
    int64_t limit = (int64_t)chunk->most + SPARE_SPANS, within = 0, last_head = 0;
    DbParameters parameters = DB_WITH(db_integer(chunk->start), db_integer(chunk->end), db_integer(limit));
    DbResult *result = db_query_binary(db, end->sql, parameters, error);
    if (!result)
        return false;
    size_t count = db_row_count(result), shown = end->shown.column_count;
    ReadSpan *spans = chunk->spans = NEW(arena, ReadSpan, count, error);
    bool ok = spans && stored_decode(result, &end->shown, arena, &chunk->span_rows, error);
    for (size_t row = 0; ok && row < count; row++) {
        int64_t head = stored_integer(result, row, shown + READ_HEAD);
        int64_t first = stored_integer(result, row, shown + READ_FIRST);
        spans[row] = (ReadSpan){MAX(first, chunk->start), stored_integer(result, row, shown + READ_LAST),
                                stored_integer(result, row, shown + READ_DEPTH),
                                stored_integer(result, row, shown + READ_ANCESTOR), row};
        within += head > chunk->start;
        last_head = MAX(last_head, head);
    }
    db_free(result);
    if (within == limit)
        chunk->end = last_head;
    if (ok)
        qsort(spans, count, sizeof *spans, by_beginning);
    return ok;
}

static bool read_nodes(const PairEnd *end, Db *db, Arena *arena, SpanChunk *chunk, Error *error) {
    DbResult *result =
        db_query_binary(db, end->sql, DB_WITH(db_integer(chunk->start), db_integer(chunk->end)), error);
    if (!result)
        return false;
    chunk->depths = NEW(arena, int64_t, db_row_count(result), error);
    bool ok = chunk->depths && stored_decode(result, &end->shown, arena, &chunk->node_rows, error);
    for (size_t row = 0; ok && row < db_row_count(result); row++)
        chunk->depths[row] = stored_integer(result, row, end->shown.column_count);
    db_free(result);
    return ok;
}

/* The spans that cover a position, in the order of their pairs. */
typedef struct {
    const ReadSpan **spans;
    size_t count;
    const ReadSpan **spare;
    const ReadSpan *next; /* the first that has not begun */
    const ReadSpan *end;
} Cover;

static void move_cover(Cover *cover, int64_t position) {
    const ReadSpan **merged = cover->spare;
    size_t count = 0;
    for (size_t old = 0;;) {
        while (old < cover->count && cover->spans[old]->last < position)
            old++;
        bool begins = cover->next < cover->end && cover->next->first == position;
        if (old < cover->count && (!begins || is_listed_before(cover->spans[old], cover->next)))
            merged[count++] = cover->spans[old++];
        else if (begins)
            merged[count++] = cover->next++;
        else
            break;
    }
    cover->spare = cover->spans;
    cover->spans = merged;
    cover->count = count;
}

static bool fill_chunk(SpanChunk *chunk, Arena *arena, Bookmark *at, Error *error) {
    size_t count = chunk->span_rows.row_count;
    Cover cover = {.spans = NEW(arena, const ReadSpan *, count, error),
                   .spare = NEW(arena, const ReadSpan *, count, error),
                   .next = chunk->spans,
                   .end = chunk->spans + count};
    chunk->ancestors = NEW(arena, uint32_t, chunk->most, error);
    chunk->descendants = NEW(arena, uint32_t, chunk->most, error);
    chunk->distances = NEW(arena, int64_t, chunk->most, error);
    if (!cover.spans || !cover.spare || !chunk->ancestors || !chunk->descendants || !chunk->distances)
        return false;
    for (size_t node = 0; node < chunk->node_rows.row_count; node++) {
        move_cover(&cover, at->key);
        for (; at->offset < (int64_t)cover.count; at->offset++) {
            if (chunk->count == chunk->most)
                return true;
            const ReadSpan *span = cover.spans[at->offset];
            chunk->ancestors[chunk->count] = span->row;
            chunk->descendants[chunk->count] = node;
            chunk->distances[chunk->count++] = chunk->depths[node] - span->depth;
        }
        at->key++;
        at->offset = 0;
    }
    return true;
}

static bool present_chunk(const SpanChunk *chunk, const StoredTable *closure, Arena *arena, Table *out,
                          Error *error) {
    const Table *shape = &closure->shape;
    *out = (Table){NEW(arena, Column, shape->column_count, error), shape->column_count, chunk->count};
    const Column *of_ancestor = chunk->span_rows.columns, *of_descendant = chunk->node_rows.columns;
    for (size_t c = 0; out->columns && c < shape->column_count; c++) {
        PairSource source = closure_source(closure, c);
        if (source == PAIR_DISTANCE) {
            out->columns[c] = (Column){shape->columns[c].name, TYPE_INTEGER, .integers = chunk->distances};
        } else {
            out->columns[c] = source == PAIR_ANCESTOR ? *of_ancestor++ : *of_descendant++;
            out->columns[c].selection = source == PAIR_ANCESTOR ? chunk->ancestors : chunk->descendants;
        }
    }
    return out->columns;
}

static bool fetch_pairs(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const SpanListing *closure = listing->state;
    Bookmark *at = &listing->at;
    int64_t node_count = (int64_t)closure->tree->nodes.rows;
    double nodes_per_row = (double)node_count / (double)closure->table->rows;
    int64_t wanted = 1 + (int64_t)((double)most * MIN(nodes_per_row, 1));
    /* Without the rows at distance 0 a top gives none, and there may be a million tops in a row. */
    for (; at->key < node_count; wanted = MOST_ROWS) {
        arena_free(arena);
        SpanChunk chunk = {.start = at->key, .end = at->key + wanted, .most = most};
        if (!read_spans(&closure->ancestors, db, arena, &chunk, error) ||
            !read_nodes(&closure->descendants, db, arena, &chunk, error))
            return false;
        if (!chunk.node_rows.row_count)
            return FAIL(error, ERROR_INTERNAL, "some of the stored nodes are missing");
        if (!fill_chunk(&chunk, arena, at, error))
            return false;
        if (chunk.count)
            return present_chunk(&chunk, closure->table, arena, out, error);
    }
    return true;
}

static bool plan_end(const SpanListing *closure, PairSource source, Arena *arena, PairEnd *end,
                     Error *error) {
    const Table *shape = &closure->table->shape;
    end->shown.columns = NEW(arena, Column, shape->column_count, error);
    if (!end->shown.columns)
        return false;
    Buffer sql = buffer_make(arena);
    buffer_add_string(&sql, "SELECT ");
    for (size_t c = 0; c < shape->column_count; c++) {
        if (closure_source(closure->table, c) != source)
            continue;
        end->shown.columns[end->shown.column_count++] = shape->columns[c];
        buffer_add_string(&sql, "n.");
        closure_add_field(&sql, closure->tree, closure->table, c);
        buffer_add_byte(&sql, ',');
    }
    tree_add_sql(&sql, closure->tree, source == PAIR_ANCESTOR ? SPANS_WITHIN : NODES_WITHIN);
    end->sql = buffer_string(&sql);
    return buffer_check(&sql, error);
}

bool list_spanned_closure(RowListing *listing, const StoredTree *tree, const StoredTable *closure,
                          Error *error) {
    SpanListing *state = NEW(listing->arena, SpanListing, 1, error);
    if (!state)
        return false;
    *state = (SpanListing){tree, closure};
    listing->shape = closure->shape;
    listing->at = (Bookmark){.total = (int64_t)closure->rows};
    listing->chunk_rows = MIN(CHUNK_ID_BYTES / (2 * tree->longest_id + 1), MOST_ROWS);
    listing->fetch = fetch_pairs;
    listing->state = state;
    return plan_end(state, PAIR_ANCESTOR, listing->arena, &state->ancestors, error) &&
           plan_end(state, PAIR_DESCENDANT, listing->arena, &state->descendants, error);
}
