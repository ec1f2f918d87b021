#include "store/results/read/graph.h"
#include "store/pg/copy.h"

/* Node n's neighbours are targets[starts[n]] up to targets[starts[n + 1]]. */
typedef struct {
    uint32_t *starts;
    uint32_t *targets;
} Neighbours;

struct StoredGraph {
    size_t node_count;
    Neighbours children;
    Neighbours parents;
};

enum { EDGE_BYTES = 8 };

/* While lists are filled, starts[n + 1] is the end of n's so far; once they are full it is n + 1's start. */
static void count_edge(Neighbours *lists, uint32_t from) {
    lists->starts[from + 2]++;
}

static void open_lists(Neighbours *lists, size_t node_count) {
    for (size_t node = 0; node < node_count; node++)
        lists->starts[node + 2] += lists->starts[node + 1];
}

static void add_edge(Neighbours *lists, uint32_t from, uint32_t to) {
    lists->targets[lists->starts[from + 1]++] = to;
}

/* Each list comes out sorted. */
static void reverse(const Neighbours *from, size_t node_count, Neighbours *to) {
    memset(to->starts, 0, (node_count + 2) * sizeof *to->starts);
    for (size_t edge = 0; edge < from->starts[node_count]; edge++)
        count_edge(to, from->targets[edge]);
    open_lists(to, node_count);
    for (size_t node = 0; node < node_count; node++)
        for (size_t edge = from->starts[node]; edge < from->starts[node + 1]; edge++)
            add_edge(to, from->targets[edge], node);
}

static void read_edges(const DbResult *result, bool only_counts, Neighbours *parents) {
    for (size_t row = 0; row < db_row_count(result); row++) {
        Text edges = db_get(result, row, 0);
        for (size_t at = 0; at + EDGE_BYTES <= edges.length; at += EDGE_BYTES) {
            uint64_t edge = copy_decode_integer((Text){edges.bytes + at, EDGE_BYTES});
            if (only_counts)
                count_edge(parents, (uint32_t)edge);
            else
                add_edge(parents, (uint32_t)edge, edge >> 32);
        }
    }
}

static bool allocate_lists(Arena *arena, const StoredTree *tree, Neighbours *lists, Error *error) {
    lists->starts = NEW(arena, uint32_t, tree->nodes.rows + 2, error);
    lists->targets = NEW(arena, uint32_t, tree->links.rows, error);
    return lists->starts && lists->targets;
}

/* Edges arrive in any order. Sorted lists make every daemon's search give the same, so cursors carry over. */
static StoredGraph *load_graph(Db *db, Arena *arena, const StoredTree *tree, Error *error) {
    StoredGraph *graph = NEW(arena, StoredGraph, 1, error);
    const char *sql = arena_format(arena, error,
                                   "SELECT string_agg(int8send(parent::bigint << 32 | child), '') FROM %s"
                                   " WHERE %s GROUP BY ordinal / 1000000",
                                   tree->links.name, tree->keeps_loops ? "true" : "NOT is_cut");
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

bool stored_reach(Db *db, Task *task, Arena *arena, StoredJob *job, const StoredTree *tree, ReachQuery query,
                  Reach *out, Error *error) {
    const StoredGraph *graph = graph_of(db, job, tree, error);
    uint64_t *seen = graph ? NEW(arena, uint64_t, graph->node_count / 64 + 1, error) : NULL;
    Reached *queue = NULL;
    size_t count = 0, capacity = 0;
    if (!seen || !RESERVE(arena, queue, capacity, 1, error))
        return false;
    const Neighbours *lists = query.goes_up ? &graph->parents : &graph->children;
    mark_new(seen, query.start);
    queue[count++] = (Reached){query.start, 0};
    for (size_t next = 0; next < count && queue[next].distance < query.max_distance; next++) {
        Reached from = queue[next];
        size_t first = lists->starts[from.position], end = lists->starts[from.position + 1];
        if (!task_tick(task, next, error) || !RESERVE(arena, queue, capacity, count + (end - first), error))
            return false;
        for (size_t edge = first; edge < end; edge++)
            if (mark_new(seen, lists->targets[edge]))
                queue[count++] = (Reached){lists->targets[edge], from.distance + 1};
    }
    arena_release(arena, seen);
    *out = (Reach){queue + 1, count - 1};
    return true;
}
