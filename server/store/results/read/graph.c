/* The first search of a hierarchy loads its links into two sets of adjacency lists, one for each direction,
 * which stay with the cached job. A search is breadth-first, so it meets each node first at its shortest
 * distance. The way up a forest is short, and is read from the database each time.
 *
 * A dated hierarchy's graph is that of its versions. A search down leaves each by its head's links, and takes
 * the children that hold at the instant. A search up arrives at a head, and goes on from that one of its
 * versions which holds then. Where a node has stand-ins, a search down goes on from its version of the
 * instant, and a search up takes their links too. */
#include "store/results/read/graph.h"
#include "store/pg/copy.h"

#include <sys/param.h>

typedef struct {
    uint32_t node;
    uint32_t link; /* its ordinal */
} Neighbour;

/* Node n's neighbours are targets[starts[n]] up to targets[starts[n + 1]]. */
typedef struct {
    uint32_t *starts;
    Neighbour *targets;
} Neighbours;

typedef struct {
    int64_t since;
    int64_t through;
    uint32_t head;
    uint32_t next;         /* in a ring of the versions that have one head */
    uint32_t next_of_node; /* in a ring of all versions of its node */
    bool is_stand_in;
} StoredVersion;

/* The last search that found many nodes, which is kept for its later pages. */
typedef struct {
    ReachQuery query;
    int64_t instant;
    ReachedNodes found;
} KeptSearch;

enum { KEPT_FROM_NODES = 2000 };

struct StoredGraph {
    size_t node_count;
    StoredVersion *versions; /* NULL unless it is dated */
    bool has_stand_ins;
    Neighbours children;
    Neighbours parents;
    KeptSearch kept; /* guarded by the job's lock; the rest never changes */
};

/* Each link as its two ends in 8 bytes and its ordinal in 4, up to a million to a row. */
#define SELECT_LINKS(condition)                                                                         \
    "SELECT string_agg(int8send(parent::bigint << 32 | child) || int4send(ordinal::integer), '') FROM " \
    "@links"                                                                                            \
    " WHERE " condition " GROUP BY ordinal / 1000000"

static const char SELECT_PARENTS[] =
    "SELECT string_agg(int8send(parent::bigint << 32 | ordinal) || int4send(0), '') FROM @versions"
    " WHERE parent IS NOT NULL GROUP BY ordinal / 1000000";

static const char SELECT_VERSIONS[] =
    "SELECT string_agg(int8send(head::bigint << 32 | ordinal) || int8send(since) || int8send(through)"
    " || int8send(first_row::bigint << 1 | (id IS NULL)::integer), '')"
    " FROM @versions GROUP BY ordinal / 1000000";

enum { ENDS_BYTES = 8, EDGE_BYTES = 12, VERSION_BYTES = 32 };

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

static bool allocate_lists(Arena *arena, const StoredTree *tree, size_t node_count, Neighbours *lists,
                           Error *error) {
    lists->starts = NEW(arena, uint32_t, node_count + 2, error);
    lists->targets = NEW(arena, Neighbour, tree->links.name ? tree->links.rows : node_count, error);
    return lists->starts && lists->targets;
}

/* Until then, `next_of_node` is the node's first row. */
static void link_versions_of_nodes(StoredGraph *graph, uint32_t *rings) {
    StoredVersion *versions = graph->versions;
    for (uint32_t position = 0; position < graph->node_count; position++) {
        uint32_t *ring = &rings[versions[position].next_of_node];
        versions[position].next_of_node = position;
        if (*ring) {
            versions[position].next_of_node = versions[*ring - 1].next_of_node;
            versions[*ring - 1].next_of_node = position;
        }
        *ring = position + 1;
        graph->has_stand_ins |= versions[position].is_stand_in;
    }
}

static bool load_versions(Db *db, Arena *arena, const StoredTree *tree, StoredGraph *graph, Error *error) {
    StoredVersion *versions = graph->versions = NEW(arena, StoredVersion, graph->node_count, error);
    uint32_t *rings =
        NEW(arena, uint32_t, tree->nodes.rows, error); /* by first row: a position in it, plus 1 */
    const char *sql = versions && rings ? tree_sql(arena, tree, SELECT_VERSIONS, error) : NULL;
    DbResult *result = sql ? db_query_binary(db, sql, DB_NONE, error) : NULL;
    if (!result)
        return false;
    for (size_t row = 0; row < db_row_count(result); row++) {
        Text all = db_get(result, row, 0);
        for (size_t at = 0; at + VERSION_BYTES <= all.length; at += VERSION_BYTES) {
            int64_t fields[VERSION_BYTES / sizeof(int64_t)];
            for (size_t i = 0; i < COUNT_OF(fields); i++)
                fields[i] = copy_decode_integer((Text){all.bytes + at + i * sizeof *fields, sizeof *fields});
            uint32_t position = (uint32_t)fields[0];
            versions[position] = (StoredVersion){
                fields[1], fields[2], fields[0] >> 32, position, (uint32_t)(fields[3] >> 1), fields[3] & 1};
        }
    }
    db_free(result);
    link_versions_of_nodes(graph, rings);
    arena_release(arena, rings);
    for (uint32_t position = 0; position < graph->node_count; position++) {
        StoredVersion *head = &versions[versions[position].head];
        if (head != &versions[position]) {
            versions[position].next = head->next;
            head->next = position;
        }
    }
    return true;
}

/* Links arrive in any order, so the lists are sorted by reversing them twice. Every daemon's search then
 * gives the same order, and a cursor from one works on another. */
static StoredGraph *load_graph(Db *db, Arena *arena, const StoredTree *tree, Error *error) {
    StoredGraph *graph = NEW(arena, StoredGraph, 1, error);
    const char *sql = tree_sql(arena, tree,
                               !tree->links.name   ? SELECT_PARENTS
                               : tree->keeps_loops ? SELECT_LINKS("true")
                                                   : SELECT_LINKS("NOT is_cut"),
                               error);
    if (!graph || !sql)
        return NULL;
    graph->node_count = tree_is_dated(tree) ? tree->versions.rows : tree->nodes.rows;
    if (!allocate_lists(arena, tree, graph->node_count, &graph->children, error) ||
        !allocate_lists(arena, tree, graph->node_count, &graph->parents, error))
        return NULL;
    if (tree_is_dated(tree) && !load_versions(db, arena, tree, graph, error))
        return NULL;
    DbResult *result = db_query_binary(db, sql, DB_NONE, error);
    if (!result)
        return NULL;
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

typedef struct {
    const StoredGraph *graph;
    ReachQuery query;
    int64_t instant;
    Arena *arena;
    uint64_t *seen;
} GraphSearch;

typedef struct {
    ReachedNode *items;
    size_t count;
    size_t capacity;
} ReachedList;

static bool holds(const GraphSearch *search, uint32_t position) {
    const StoredVersion *version = &search->graph->versions[position];
    return version->since <= search->instant && search->instant <= version->through;
}

/* The version that a stand-in leads to. All of the node's stand-ins are then seen, to go round them once. */
static uint32_t find_stood_for(const GraphSearch *search, uint32_t stand_in) {
    const StoredVersion *versions = search->graph->versions;
    uint32_t found = NO_ROW;
    if (!mark_new(search->seen, stand_in))
        return NO_ROW;
    for (uint32_t at = versions[stand_in].next_of_node; at != stand_in; at = versions[at].next_of_node) {
        if (versions[at].is_stand_in)
            mark_new(search->seen, at);
        else if (holds(search, at))
            found = at;
    }
    return found;
}

/* What stands at a link's far end at the search's instant; NO_ROW for nothing. */
static uint32_t arrive(const GraphSearch *search, uint32_t end) {
    const StoredVersion *versions = search->graph->versions;
    uint32_t at = end;
    while (versions && !holds(search, at)) {
        at = versions[at].next;
        if (!search->query.goes_up || at == end)
            return NO_ROW;
    }
    return versions && versions[at].is_stand_in ? find_stood_for(search, at) : at;
}

/* Adds those of a version's neighbours that the search has not met. */
static bool follow_links(const GraphSearch *search, ReachedNode from, ReachedList *list, Error *error) {
    const StoredGraph *graph = search->graph;
    bool goes_up = search->query.goes_up;
    const Neighbours *lists = goes_up ? &graph->parents : &graph->children;
    uint32_t node = graph->versions && !goes_up ? graph->versions[from.position].head : from.position;
    size_t first = lists->starts[node], end = lists->starts[node + 1];
    if (!RESERVE(search->arena, list->items, list->capacity, list->count + (end - first), error))
        return false;
    for (size_t edge = first; edge < end; edge++) {
        Neighbour to = lists->targets[edge];
        uint32_t position = arrive(search, to.node);
        if (position == NO_ROW || !mark_new(search->seen, position))
            continue;
        const uint32_t *parents = graph->parents.starts + position;
        list->items[list->count++] = (ReachedNode){.position = position,
                                                   .distance = from.distance + 1,
                                                   .link = to.link,
                                                   .parent = goes_up ? to.node : node,
                                                   .is_only_link = parents[1] - parents[0] == 1};
    }
    return true;
}

static bool add_neighbours(const GraphSearch *search, ReachedNode from, ReachedList *list, Error *error) {
    if (from.distance >= search->query.max_distance)
        return true;
    if (!follow_links(search, from, list, error))
        return false;
    if (!search->query.goes_up || !search->graph->has_stand_ins)
        return true;
    const StoredVersion *versions = search->graph->versions;
    for (uint32_t at = versions[from.position].next_of_node; at != from.position;
         at = versions[at].next_of_node) {
        ReachedNode stand_in = {.position = at, .distance = from.distance};
        if (versions[at].is_stand_in && holds(search, at) && !follow_links(search, stand_in, list, error))
            return false;
    }
    return true;
}

static bool add_reached(Arena *arena, ReachedList *list, ReachedNode node, Error *error) {
    if (!RESERVE(arena, list->items, list->capacity, list->count + 1, error))
        return false;
    list->items[list->count++] = node;
    return true;
}

static bool search_breadth_first(const GraphSearch *search, Task *task, ReachedList *found, Error *error) {
    bool ok = add_reached(search->arena, found, (ReachedNode){search->query.start}, error);
    for (size_t next = 0; ok && next < found->count; next++)
        ok = task_tick(task, next, error) && add_neighbours(search, found->items[next], found, error);
    return ok;
}

static bool search_depth_first(const GraphSearch *search, Task *task, ReachedList *found, Error *error) {
    ReachedList stack = {0};
    if (!add_reached(search->arena, &stack, (ReachedNode){search->query.start}, error))
        return false;
    while (stack.count) {
        ReachedNode node = stack.items[--stack.count];
        size_t first = stack.count;
        if (!task_tick(task, found->count, error) || !add_reached(search->arena, found, node, error) ||
            !add_neighbours(search, node, &stack, error))
            return false;
        /* The first child goes on top. */
        for (size_t end = stack.count; first + 1 < end; first++, end--) {
            ReachedNode child = stack.items[first];
            stack.items[first] = stack.items[end - 1];
            stack.items[end - 1] = child;
        }
    }
    arena_release(search->arena, stack.items);
    return true;
}

/* Each gives the position and the distance of the node at $1, and of its ancestors up to the distance $2. */
static const char WAY_UP[] =
    "SELECT a.ordinal, d.depth - a.depth FROM @table d, LATERAL (SELECT ordinal, depth FROM @table"
    " WHERE @lineage = ANY (d.ancestors) AND depth <= d.depth AND depth >= d.depth - $2::bigint"
    " AND (ordinal <= d.ordinal AND last >= d.ordinal) IS TRUE OFFSET 0) a WHERE d.ordinal = $1::integer"
    " ORDER BY 2";

static const char DATED_WAY_UP[] =
    "WITH RECURSIVE up AS (SELECT head, parent, 0 AS distance FROM @versions WHERE ordinal = $1::integer"
    " UNION ALL SELECT a.head, a.parent, up.distance + 1 FROM up, LATERAL (SELECT * FROM @versions"
    " WHERE ordinal = up.parent OFFSET 0) a WHERE up.distance < $2::bigint)"
    " SELECT head, distance FROM up ORDER BY 2";

static bool climb_forest(Db *db, Arena *arena, const StoredTree *tree, ReachQuery query, ReachedNodes *out,
                         Error *error) {
    const char *sql = tree_sql(arena, tree, tree_is_dated(tree) ? DATED_WAY_UP : WAY_UP, error);
    DbParameters parameters = DB_WITH(db_integer(query.start), db_integer(query.max_distance));
    DbResult *result = sql ? db_query_prepared(db, sql, parameters, error) : NULL;
    if (!result)
        return false;
    *out = (ReachedNodes){NEW(arena, ReachedNode, db_row_count(result), error), db_row_count(result)};
    for (size_t row = 0; out->items && row < out->count; row++)
        out->items[row] = (ReachedNode){stored_integer(result, row, 0), stored_integer(result, row, 1)};
    db_free(result);
    return out->items;
}

bool stored_reach(const RowListing *listing, Db *db, const ChosenTree *chosen, ReachQuery query,
                  ReachedNodes *out, Error *error) {
    Arena *arena = listing->arena;
    bool is_forest = !chosen->tree->links.name;
    if (is_forest && query.goes_up)
        return climb_forest(db, arena, chosen->tree, query, out, error);
    GraphSearch search = {graph_of(db, listing->job, chosen->tree, error), query, chosen->instant, arena};
    search.seen = search.graph ? NEW(arena, uint64_t, search.graph->node_count / 64 + 1, error) : NULL;
    if (!search.seen)
        return false;
    mark_new(search.seen, query.start);
    ReachedList found = {0};
    bool ok = is_forest ? search_depth_first(&search, listing->task, &found, error)
                        : search_breadth_first(&search, listing->task, &found, error);
    arena_release(arena, search.seen);
    *out = (ReachedNodes){found.items, found.count};
    return ok;
}

/* ---- Paging ---- */

static bool copy_nodes(Arena *arena, const ReachedNode *items, size_t count, ReachedNodes *out,
                       Error *error) {
    *out = (ReachedNodes){NEW(arena, ReachedNode, count, error), count};
    return out->items && memcpy(out->items, items, count * sizeof *items);
}

/* With the job's lock held. NULL while its graph has not been loaded. */
static KeptSearch *kept_search(const StoredJob *job, const StoredTree *tree) {
    StoredGraph *graph = job->graphs[tree - job->manifest.trees];
    return graph ? &graph->kept : NULL;
}

static bool is_same_search(const KeptSearch *kept, ReachQuery query, int64_t instant) {
    return kept->found.count && kept->instant == instant && kept->query.start == query.start &&
           kept->query.goes_up == query.goes_up && kept->query.max_distance == query.max_distance;
}

/* If there is no room for it, later pages just search again. */
static void keep_search(StoredJob *job, const ChosenTree *chosen, ReachQuery query, ReachedNodes found) {
    pthread_mutex_lock(&job->lock);
    KeptSearch *kept = kept_search(job, chosen->tree);
    ReachedNodes copy;
    Error ignored = {0};
    if (kept && copy_nodes(&job->arena, found.items, found.count, &copy, &ignored)) {
        arena_release(&job->arena, kept->found.items);
        *kept = (KeptSearch){query, chosen->instant, copy};
    }
    pthread_mutex_unlock(&job->lock);
}

bool stored_reach_stretch(const RowListing *listing, Db *db, const ChosenTree *chosen, ReachQuery query,
                          size_t count, ReachedStretch *stretch, Error *error) {
    StoredJob *job = listing->job;
    pthread_mutex_lock(&job->lock);
    const KeptSearch *kept = kept_search(job, chosen->tree);
    bool is_kept = kept && is_same_search(kept, query, chosen->instant), ok = true;
    if (is_kept) {
        stretch->total = kept->found.count;
        stretch->first = MIN(stretch->first, stretch->total);
        ok = copy_nodes(listing->arena, kept->found.items + stretch->first,
                        MIN(count, stretch->total - stretch->first), &stretch->nodes, error);
    }
    pthread_mutex_unlock(&job->lock);
    if (is_kept)
        return ok;
    if (!stored_reach(listing, db, chosen, query, &stretch->nodes, error))
        return false;
    stretch->first = 0;
    stretch->total = stretch->nodes.count;
    if (stretch->total >= KEPT_FROM_NODES)
        keep_search(job, chosen, query, stretch->nodes);
    return true;
}
