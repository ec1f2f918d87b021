/* Each look-up is one statement, which finds the named node and gives a chunk of rows, each followed by the
 * key to go on from and, where that is cheap to know, the total.
 *
 * In a forest, the depth-first order does the work: a node's subtree is the rows that follow it, its first
 * child is the next row, and its next sibling is the row after its subtree. In any other hierarchy, children
 * come from the table of links, and ancestors and descendants from a search in memory (graph.c). A node there
 * has an input row for each of its parents, and is shown with the row of the link that was followed to it. */
#include "store/results/read/browse.h"
#include "store/results/layout/sql.h"
#include "store/results/read/graph.h"
#include "store/results/read/search.h"

#include <assert.h>

typedef struct {
    /* A pattern of layout/sql.h: what follows the row's columns, which are those of the node `n`. $1 is the
     * key, $2 the number of rows, $3 the text and $4 the greatest distance. One with a null total calls its
     * key `next_key`. */
    const char *sql;
    size_t parameter_count;
    bool has_link; /* `l` is the link that was followed, which gives the input's columns */
    bool
        has_parent; /* `p` is the node that it was followed down from, which gives the parent and the trail */
} BrowseStatement;

#define KEY "$1::bigint"
#define COUNT "$2::bigint"
#define DISTANCE "$4::integer"

/* Steps from the node `first` to the position that `next` gives, while that is no further than `stop`. */
#define WALK(first, next, stop)                                                                       \
    "WITH RECURSIVE walk AS (SELECT n.*" first " UNION ALL SELECT n.* FROM walk w,"                   \
    " LATERAL (SELECT * FROM @table WHERE ordinal = " next " OFFSET 0) n WHERE " next " <= " stop ")" \
    " SELECT * FROM walk LIMIT " COUNT

/* The named node is `p`. When `rows` is empty this gives one row with a null key, so a leaf is told from a
 * miss. */
#define UNDER_NAMED_NODE(rows) " FROM @table p LEFT JOIN LATERAL (" rows ") n ON true WHERE p.@node_id = $3"

#define AFTER_KEY "greatest(p.ordinal + 1, " KEY ")"
#define FIRST_BELOW " FROM @table n WHERE n.ordinal = " AFTER_KEY " AND " AFTER_KEY " <= p.last"

/* The next position within the greatest distance: skips the subtree of a node that is that far down. */
#define NEXT_WITHIN(row) \
    "CASE WHEN " row ".depth - p.depth < " DISTANCE " THEN " row ".ordinal ELSE " row ".last END + 1"

static const BrowseStatement NODE = {
    "1, 1 FROM @table n WHERE n.@node_id = $3 AND " KEY " = 0 AND " COUNT " > 0", 3};

static const BrowseStatement ROOTS = {"n.last + 1, @tops FROM (" WALK(" FROM @table n WHERE n.ordinal = " KEY,
                                                                      "w.last + 1", "2147483647") ") n",
                                      2};

static const BrowseStatement CHILDREN = {
    "n.last + 1, p.@child_count" UNDER_NAMED_NODE(WALK(FIRST_BELOW, "w.last + 1", "p.last")), 3};

static const BrowseStatement LINKED_CHILDREN = {
    "l.ordinal + 1, p.@child_count FROM @table p LEFT JOIN"
    " LATERAL (SELECT * FROM @links WHERE parent = p.ordinal AND ordinal >= " KEY " AND NOT is_cut"
    " ORDER BY parent, ordinal LIMIT " COUNT ") l ON true"
    " LEFT JOIN LATERAL (SELECT * FROM @table WHERE ordinal = l.child OFFSET 0) n ON true"
    " WHERE p.@node_id = $3 ORDER BY l.ordinal",
    3, .has_link = true, .has_parent = true};

#define SEARCH_BY(match)                                                            \
    "n.ordinal + 1 AS next_key, NULL::bigint FROM @table n WHERE n.ordinal >= " KEY \
    " AND (" match("n.@node_id") " OR " match("n.@label") ") ORDER BY n.ordinal LIMIT " COUNT
#define CONTAINS_ASCII(text) "strpos(lower(" text " COLLATE \"C\"), lower($3 COLLATE \"C\")) > 0"
#define MATCHES(text) text " ~ $3"

static const BrowseStatement ASCII_SEARCH = {SEARCH_BY(CONTAINS_ASCII), 3}; /* four times as fast */
static const BrowseStatement SEARCH = {SEARCH_BY(MATCHES), 3};

static const BrowseStatement DESCENDANTS = {
    "(n.depth - p.depth)::bigint, n.ordinal + 1, p.last - p.ordinal" UNDER_NAMED_NODE(
        "SELECT * FROM @table WHERE ordinal >= " AFTER_KEY " AND ordinal <= p.last"
        " ORDER BY ordinal LIMIT " COUNT) " ORDER BY n.ordinal",
    3};

static const BrowseStatement NEAR_DESCENDANTS = {
    "(n.depth - p.depth)::bigint, " NEXT_WITHIN("n") " AS next_key, NULL::bigint" UNDER_NAMED_NODE(
        WALK(FIRST_BELOW " AND " DISTANCE " > 0", NEXT_WITHIN("w"), "p.last")),
    4};

static const BrowseStatement ANCESTORS = {
    "(d.depth - n.depth)::bigint, d.depth - n.depth, least(d.depth, " DISTANCE ") FROM @table d,"
    " LATERAL (SELECT * FROM @table WHERE @lineage = ANY (d.ancestors) AND depth < d.depth - " KEY
    " AND depth >= d.depth - least(" KEY " + " COUNT ", " DISTANCE ")"
    " AND (ordinal < d.ordinal AND last >= d.ordinal) IS TRUE OFFSET 0) n WHERE d.@node_id = $3"
    " ORDER BY n.depth DESC",
    4};

/* The parameters of these are arrays, with the members of each ReachedNode that a search in memory gave. */
#define FROM_REACHED(joins)                                                             \
    "u.distance FROM unnest($1::integer[], $2::bigint[], $3::integer[], $4::integer[])" \
    " WITH ORDINALITY u(node, distance, link, parent, place)"                           \
    " CROSS JOIN LATERAL (SELECT * FROM @table WHERE ordinal = u.node OFFSET 0) n" joins " ORDER BY u.place"
#define JOIN_LINK                                                                                           \
    " LEFT JOIN LATERAL (SELECT * FROM @links WHERE parent = u.parent AND ordinal = u.link OFFSET 0) l ON " \
    "true"
#define JOIN_PARENT " LEFT JOIN LATERAL (SELECT * FROM @table WHERE ordinal = u.parent OFFSET 0) p ON true"

static const BrowseStatement REACHED = {FROM_REACHED("")};
static const BrowseStatement REACHED_BY_CHILD = {FROM_REACHED(JOIN_LINK), .has_link = true};
static const BrowseStatement REACHED_BY_PARENT = {FROM_REACHED(JOIN_LINK JOIN_PARENT), .has_link = true,
                                                  .has_parent = true};

typedef struct {
    const StoredTree *tree;
    BrowseQuery request;
    const BrowseStatement *statement;
    Text text;
    const char *sql;
    ReachedNodes reach;
} Browser;

static bool is_ascii(const char *text) {
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static const BrowseStatement *choose_statement(const StoredTree *tree, BrowseQuery request) {
    bool has_links = tree->links.name;
    switch (request.kind) {
    case BROWSE_ID:
        return &NODE;
    case BROWSE_ROOTS:
        return &ROOTS;
    case BROWSE_SEARCH:
        return is_ascii(request.text) ? &ASCII_SEARCH : &SEARCH;
    case BROWSE_CHILDREN:
        return has_links ? &LINKED_CHILDREN : &CHILDREN;
    case BROWSE_ANCESTORS:
        if (!has_links)
            return &ANCESTORS;
        /* In a table of nodes, a link's row describes the child, and would show its name for the ancestor's.
         */
        return tree->is_edge_list && tree->links.shape.column_count ? &REACHED_BY_CHILD : &REACHED;
    default:
        if (has_links)
            return &REACHED_BY_PARENT;
        return request.max_distance < (int64_t)tree->max_depth ? &NEAR_DESCENDANTS : &DESCENDANTS;
    }
}

/* ---- The statement ---- */

#define CRUMB(node)                                                                            \
    "'{\"node_id\":' || to_json(" node ".@node_id) || ',\"label\":' || coalesce(to_json(" node \
    ".@label), 'null') || '}'"

/* A JSON list of the nodes from the top down to `node`, and then `more`. */
#define TRAIL(node, more)                                                                             \
    "(SELECT '[' || string_agg(" CRUMB("a") ", ',' ORDER BY a.depth)" more " || ']' FROM @table a"    \
                                            " WHERE a.@lineage = ANY (" node                          \
                                            ".ancestors) AND a.depth <= " node ".depth"               \
                                            " AND (a.ordinal <= " node ".ordinal AND a.last >= " node \
                                            ".ordinal) IS TRUE),"

/* The link's value, or the node's own where no link was looked up. */
static void add_input_column(Buffer *sql, const StoredTree *tree, size_t node_column, size_t link_column) {
    buffer_format(sql, "CASE WHEN l.ordinal IS NULL THEN n.%s ELSE l.%s END,",
                  tree->nodes.sources[node_column], tree->links.sources[link_column]);
}

static bool write_statement(Browser *browser, Arena *arena, Error *error) {
    const StoredTree *tree = browser->tree;
    const BrowseStatement *statement = browser->statement;
    Buffer sql = buffer_make(arena);
    buffer_add_string(&sql, "SELECT ");
    size_t link_column = 0;
    for (size_t i = 0; i < tree->nodes.shape.column_count; i++) {
        ColumnRole role = stored_role(&tree->nodes, i);
        if (role == HOLDS_PARENT_ID && statement->has_parent)
            tree_add_sql(&sql, tree, "coalesce(p.@node_id, n.@parent_id),");
        else if (role == HOLDS_INPUT && statement->has_link)
            add_input_column(&sql, tree, i, link_column++);
        else
            stored_add_column(&sql, &tree->nodes, i, "n");
    }
    assert(!statement->has_link || link_column == tree->links.shape.column_count);
    if (browser->request.has_trail)
        tree_add_sql(&sql, tree,
                     statement->has_parent ? TRAIL("p", " || ',' || " CRUMB("n")) : TRAIL("n", ""));
    tree_add_sql(&sql, tree, statement->sql);
    browser->sql = buffer_string(&sql);
    return buffer_check(&sql, error);
}

/* ---- Fetching ---- */

static DbResult *run_statement(const Browser *browser, Db *db, const char *sql, int64_t key, int64_t count,
                               Error *error) {
    DbParameter all[] = {db_integer(key), db_integer(count), db_text(browser->text),
                         db_integer(browser->request.max_distance)};
    DbParameters parameters = {all, browser->statement->parameter_count};
    bool is_hot = sql == browser->sql && browser->request.kind != BROWSE_SEARCH;
    return is_hot ? db_query_prepared(db, sql, parameters, error)
                  : db_query_binary(db, sql, parameters, error);
}

static bool count_rest(RowListing *listing, Db *db, Arena *arena, Error *error) {
    const Browser *browser = listing->state;
    const char *sql = arena_format(arena, error, "SELECT count(next_key) FROM (%s) rest", browser->sql);
    DbResult *result = sql ? run_statement(browser, db, sql, listing->at.key, INT32_MAX, error) : NULL;
    if (result)
        listing->at.total += stored_integer(result, 0, 0);
    db_free(result);
    return result;
}

/* Takes the key from the last row and, in the first chunk, the total too. Returns false when the statement
 * gave no total and more rows may follow, so that they must be counted. */
static bool move_bookmark(const DbResult *result, const Table *rows, size_t most, Bookmark *at) {
    size_t key_column = rows->column_count;
    at->key = stored_integer(result, rows->row_count - 1, key_column);
    if (at->total != TOTAL_UNKNOWN)
        return true;
    bool is_counted = !db_is_null(result, 0, key_column + 1);
    at->total = is_counted ? stored_integer(result, 0, key_column + 1) : (int64_t)rows->row_count;
    return is_counted || rows->row_count < most;
}

static bool fetch_nodes(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const Browser *browser = listing->state;
    DbResult *result = run_statement(browser, db, browser->sql, listing->at.key, (int64_t)most, error);
    if (!result)
        return false;
    bool is_empty = !db_row_count(result);
    bool has_rows = !is_empty && !db_is_null(result, 0, listing->shape.column_count);
    bool ok = !has_rows || stored_decode(result, &listing->shape, arena, out, error);
    bool must_count = ok && has_rows && !move_bookmark(result, out, most, &listing->at);
    db_free(result);
    if (must_count)
        return count_rest(listing, db, arena, error);
    BrowseKind kind = browser->request.kind;
    if (!is_empty || kind == BROWSE_SEARCH || kind == BROWSE_ROOTS)
        return ok;
    /* No row at all may mean that there is no such node. */
    uint32_t position;
    return stored_find_node(db, arena, browser->tree, browser->request.text, &position, error);
}

static bool find_reach(RowListing *listing, Db *db, Error *error) {
    Browser *browser = listing->state;
    ReachQuery query = {.goes_up = browser->request.kind == BROWSE_ANCESTORS,
                        .max_distance = browser->request.max_distance};
    if (!stored_find_node(db, listing->arena, browser->tree, browser->request.text, &query.start, error) ||
        !stored_reach(listing, db, browser->tree, query, &browser->reach, error))
        return false;
    listing->at.total = (int64_t)browser->reach.count;
    return true;
}

/* Most nodes have one parent, so their own row is that of the link, which then need not be looked up. A top
 * that is reached over a kept loop is the exception, and a trail starts from the parent's row. */
static bool needs_link(const Browser *browser, const ReachedNode *node) {
    if (!browser->statement->has_parent)
        return browser->statement->has_link;
    return !node->is_only_link || browser->tree->keeps_loops || browser->request.has_trail;
}

static bool fetch_reached(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const Browser *browser = listing->state;
    if (!browser->reach.items && !find_reach(listing, db, error))
        return false;
    size_t first = listing->at.sent;
    if (first >= browser->reach.count)
        return true;
    size_t count = browser->reach.count - first < most ? browser->reach.count - first : most;
    Buffer positions = buffer_make(arena), distances = positions, links = positions, parents = positions;
    for (size_t i = 0; i < count; i++) {
        const ReachedNode *node = &browser->reach.items[first + i];
        char separator = i ? ',' : '{';
        buffer_format(&positions, "%c%u", separator, node->position);
        buffer_format(&distances, "%c%u", separator, node->distance);
        if (needs_link(browser, node)) {
            buffer_format(&links, "%c%u", separator, node->link);
            buffer_format(&parents, "%c%u", separator, node->parent);
        } else {
            buffer_add_string(&links, i ? ",NULL" : "{NULL");
            buffer_add_string(&parents, i ? ",NULL" : "{NULL");
        }
    }
    Buffer *const arrays[] = {&positions, &distances, &links, &parents};
    DbParameter values[COUNT_OF(arrays)];
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        buffer_add_byte(arrays[i], '}');
        values[i] = db_string(buffer_string(arrays[i]));
        if (!buffer_check(arrays[i], error))
            return false;
    }
    DbParameters parameters = {values, COUNT_OF(values)};
    DbResult *result = db_query_prepared(db, browser->sql, parameters, error);
    bool ok = result && stored_decode(result, &listing->shape, arena, out, error);
    db_free(result);
    return ok;
}

/* ---- Starting ---- */

static const StoredTree *find_tree(const StoredJob *job, const char *step, Error *error) {
    const Manifest *manifest = &job->manifest;
    Nearest nearest = {.wanted = step};
    if (!step && manifest->tree_count == 1)
        return &manifest->trees[0];
    for (size_t i = 0; step && i < manifest->tree_count; i++) {
        if (strcmp(manifest->trees[i].step, step) == 0)
            return &manifest->trees[i];
        nearest_offer(&nearest, manifest->trees[i].step);
    }
    if (!manifest->tree_count) {
        error_set(error, ERROR_NOT_FOUND, "job %s has no hierarchy to browse", job->id);
        error_hint(error, "Only a job with an expand step has one.");
        return NULL;
    }
    if (step)
        error_set(error, ERROR_INVALID_PARAMETER, "job %s has no expand step \"%.*s\"", job->id,
                  TEXT_ARG(text_of(step)));
    else
        error_set(error, ERROR_INVALID_PARAMETER, "job %s has %zu expand steps", job->id,
                  manifest->tree_count);
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Name one, such as step=%s.", manifest->trees[0].step);
    return NULL;
}

static Column *column_named(const Table *shape, const char *name) {
    for (size_t i = 0; i < shape->column_count; i++)
        if (strcmp(shape->columns[i].name, name) == 0)
            return &shape->columns[i];
    return NULL;
}

/* A user's column of the same name gives way, as it does to the columns of `nodes`. */
static bool add_column(Arena *arena, Table *shape, const char *name, Type type, Error *error) {
    Column *rival = column_named(shape, name);
    const char *free_name = name;
    while (free_name && column_named(shape, free_name))
        free_name = arena_format(arena, error, "input_%s", free_name);
    if (rival)
        rival->name = free_name;
    shape->columns[shape->column_count++] = (Column){name, type};
    return free_name;
}

static bool lists_relatives(BrowseQuery query) {
    return query.kind == BROWSE_DESCENDANTS || query.kind == BROWSE_ANCESTORS;
}

static bool shape_rows(const Browser *browser, Arena *arena, Table *shape, Error *error) {
    const Table *nodes = &browser->tree->nodes.shape;
    *shape = (Table){NEW(arena, Column, nodes->column_count + 2, error), nodes->column_count};
    if (!shape->columns)
        return false;
    memcpy(shape->columns, nodes->columns, nodes->column_count * sizeof(Column));
    if (browser->request.has_trail && !add_column(arena, shape, TRAIL_COLUMN, TYPE_TEXT, error))
        return false;
    return !lists_relatives(browser->request) || add_column(arena, shape, "distance", TYPE_INTEGER, error);
}

bool list_nodes(RowListing *listing, BrowseQuery query, Error *error) {
    Arena *arena = listing->arena;
    const StoredTree *tree = find_tree(listing->job, query.step, error);
    Browser *browser = tree ? NEW(arena, Browser, 1, error) : NULL;
    if (!browser)
        return false;
    *browser = (Browser){tree, query, choose_statement(tree, query), text_of(query.text)};
    if (browser->statement == &SEARCH) {
        Buffer pattern = buffer_make(arena);
        regex_add_caseless(&pattern, browser->text);
        browser->text = buffer_text(&pattern);
        if (!buffer_check(&pattern, error))
            return false;
    }
    const uint64_t crumb_bytes = 32 + 2 * tree->longest_id;
    listing->at = (Bookmark){.total = TOTAL_UNKNOWN};
    listing->chunk_rows =
        stored_chunk_rows(&tree->nodes, query.has_trail ? tree->max_depth * crumb_bytes : 0);
    listing->fetch = tree->links.name && lists_relatives(query) ? fetch_reached : fetch_nodes;
    listing->state = browser;
    return shape_rows(browser, arena, &listing->shape, error) && write_statement(browser, arena, error);
}
