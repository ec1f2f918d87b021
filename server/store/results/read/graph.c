/* The first search of a hierarchy loads its links into two sets of adjacency lists, one for each direction,
 * which stay with the cached job. A search is breadth-first, so it meets each node first at its shortest
 * distance. */
#include "store/results/read/graph.h"
#include "store/pg/copy.h"
#include "store/results/layout/sql.h"

typedef struct {
    uint32_t node;
    uint32_t link; /* its ordinal */
} Neighbour;

/* Node n's neighbours are targets[starts[n]] up to targets[starts[n + 1]]. */
typedef struct {
    uint32_t *starts;
    Neighbour *targets;
} Neighbours;

struct StoredGraph {
    size_t node_count;
    Neighbours children;
    Neighbours parents;
};

/* Each link as its two ends in 8 bytes and its ordinal in 4, up to a million to a row. */
#define SELECT_LINKS(condition)                                                                         \
    "SELECT string_agg(int8send(parent::bigint << 32 | child) || int4send(ordinal::integer), '') FROM " \
    "@links"                                                                                            \
    " WHERE " condition " GROUP BY ordinal / 1000000"

enum { ENDS_BYTES = 8, EDGE_BYTES = 12 };

/* The lists are filled by a counting sort: count_edge for each edge, open_lists, then add_edge for each. The
 * counts are kept two places up. That makes starts[n + 1] the place for n's next edge while the lists are
 * filled, and leaves it at the start of n + 1's list. */
static void count_edge(Neighbours *lists, uint32_t from) {
    lists->starts[from + 2]++;
}

static void open_lists(Neighbours *lists, size_t node_count) {
    for (size_t node = 0; node < node_count; node++)
        lists->starts[node + 2] += lists->starts[node + 1];
}

static void add_edge(Neighbours *lists, uint32_t from, Neighbour to) {
    lists->targets[lists->starts[from + 1]++] = to;
}

/* Each list comes out sorted. */
static void reverse(const Neighbours *from, size_t node_count, Neighbours *to) {
    memset(to->starts, 0, (node_count + 2) * sizeof *to->starts);
    for (size_t edge = 0; edge < from->starts[node_count]; edge++)
        count_edge(to, from->targets[edge].node);
    open_lists(to, node_count);
    for (size_t node = 0; node < node_count; node++)
        for (size_t edge = from->starts[node]; edge < from->starts[node + 1]; edge++)
            add_edge(to, from->targets[edge].node, (Neighbour){node, from->targets[edge].link});
}

static void read_edges(const DbResult *result, bool only_counts, Neighbours *parents) {
    for (size_t row = 0; row < db_row_count(result); row++) {
        Text edges = db_get(result, row, 0);
        for (size_t at = 0; at + EDGE_BYTES <= edges.length; at += EDGE_BYTES) {
            uint64_t edge = copy_decode_integer((Text){edges.bytes + at, ENDS_BYTES});
            uint32_t link = copy_decode_integer(text_slice(edges, at + ENDS_BYTES, at + EDGE_BYTES));
            if (only_counts)
                count_edge(parents, (uint32_t)edge);
            else
                add_edge(parents, (uint32_t)edge, (Neighbour){edge >> 32, link});
        }
    }
}

static bool allocate_lists(Arena *arena, const StoredTree *tree, Neighbours *lists, Error *error) {
    lists->starts = NEW(arena, uint32_t, tree->nodes.rows + 2, error);
    lists->targets = NEW(arena, Neighbour, tree->links.rows, error);
    return lists->starts && lists->targets;
}

/* Links arrive in any order, so the lists are sorted by reversing them twice. Every daemon's search then
 * gives the same order, and a cursor from one works on another. */
static StoredGraph *load_graph(Db *db, Arena *arena, const StoredTree *tree, Error *error) {
    StoredGraph *graph = NEW(arena, StoredGraph, 1, error);
    const char *sql =
        tree_sql(arena, tree, tree->keeps_loops ? SELECT_LINKS("true") : SELECT_LINKS("NOT is_cut"), error);
    if (!graph || !sql || !allocate_lists(arena, tree, &graph->children, error) ||
        !allocate_lists(arena, tree, &graph->parents, error))
        return NULL;
    DbResult *result = db_query_binary(db, sql, DB_NONE, error);
    if (!result)
        return NULL;
    graph->node_count = tree->nodes.rows;
    read_edges(result, true, &graph->parents);
    open_lists(&graph->parents, graph->node_count);
    read_edges(result, false, &graph->parents);
    db_free(result);
    reverse(&graph->parents, graph->node_count, &graph->children);
    reverse(&graph->children, graph->node_count, &graph->parents);
    return graph;
}

static const StoredGraph *graph_of(Db *db, StoredJob *job, const StoredTree *tree, Error *error) {
    StoredGraph **slot = &job->graphs[tree - job->manifest.trees];
    pthread_mutex_lock(&job->lock);
    if (!*slot) {
        Arena arena = arena_make(&job->budget);
        *slot = load_graph(db, &arena, tree, error);
        if (*slot)
            arena_adopt(&job->arena, &arena);
        arena_free(&arena);
    }
    const StoredGraph *graph = *slot;
    pthread_mutex_unlock(&job->lock);
    return graph;
}

static bool mark_new(uint64_t *seen, uint32_t node) {
    uint64_t bit = UINT64_C(1) << node % 64;
    bool is_new = !(seen[node / 64] & bit);
    seen[node / 64] |= bit;
    return is_new;
}

bool stored_reach(const RowListing *listing, Db *db, const StoredTree *tree, ReachQuery query,
                  ReachedNodes *out, Error *error) {
    Arena *arena = listing->arena;
    const StoredGraph *graph = graph_of(db, listing->job, tree, error);
    uint64_t *seen = graph ? NEW(arena, uint64_t, graph->node_count / 64 + 1, error) : NULL;
    ReachedNode *queue = NULL;
    size_t count = 0, capacity = 0;
    if (!seen || !RESERVE(arena, queue, capacity, 1, error))
        return false;
    const Neighbours *lists = query.goes_up ? &graph->parents : &graph->children;
    mark_new(seen, query.start);
    queue[count++] = (ReachedNode){query.start, 0};
    for (size_t next = 0; next < count && queue[next].distance < query.max_distance; next++) {
        ReachedNode from = queue[next];
        size_t first = lists->starts[from.position], end = lists->starts[from.position + 1];
        if (!task_tick(listing->task, next, error) ||
            !RESERVE(arena, queue, capacity, count + (end - first), error))
            return false;
        for (size_t edge = first; edge < end; edge++) {
            Neighbour to = lists->targets[edge];
            const uint32_t *parents = graph->parents.starts + to.node;
            if (mark_new(seen, to.node))
                queue[count++] = (ReachedNode){.position = to.node,
                                               .distance = from.distance + 1,
                                               .link = to.link,
                                               .parent = query.goes_up ? to.node : from.position,
                                               .is_only_link = parents[1] - parents[0] == 1};
        }
    }
    arena_release(arena, seen);
    *out = (ReachedNodes){queue + 1, count - 1};
    return true;
}
