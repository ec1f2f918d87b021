/* Each listing of nodes is one statement, which finds the node by its id and gives its rows, the key to go on
 * from and, where that is cheap, the total. In a forest a node's first child follows it and its next sibling
 * follows its subtree, so children need no index of their own. */
#include "store/results/read/browse.h"
#include "store/results/read/graph.h"

/* In a query, `n` is the node of a row. $1 is the key, $2 the number of rows, $3 the text and $4 the greatest
 * distance. @N is the table of nodes, @L that of links, @R the row's columns, @A the column that `ancestors`
 * refers to, @C the child count, @T the label and @O the number of tops. One that leaves the total null
 * calls its key `next_key`. */
typedef struct {
    const char *sql;
    size_t parameter_count;
} Query;

#define KEY "$1::bigint"
#define COUNT "$2::bigint"
#define DISTANCE "$4::integer"

/* Steps from the node `first` to the position that `next` gives, while that is no further than `stop`. */
#define WALK(first, next, stop)                                                                   \
    "WITH RECURSIVE walk AS (SELECT n.*" first " UNION ALL SELECT n.* FROM walk w,"               \
    " LATERAL (SELECT * FROM @N WHERE ordinal = " next " OFFSET 0) n WHERE " next " <= " stop ")" \
    " SELECT * FROM walk LIMIT " COUNT

/* The named node is `p`. With none of `rows` it gives one without a key, which tells a leaf from a miss. */
#define UNDER_NAMED_NODE(rows) " FROM @N p LEFT JOIN LATERAL (" rows ") n ON true WHERE p.c0 = $3"

#define AFTER_KEY "greatest(p.ordinal + 1, " KEY ")"
#define FIRST_BELOW " FROM @N n WHERE n.ordinal = " AFTER_KEY " AND " AFTER_KEY " <= p.last"

#define NEXT_WITHIN(row) \
    "CASE WHEN " row ".depth - p.depth < " DISTANCE " THEN " row ".ordinal ELSE " row ".last END + 1"

static const Query NODE = {"SELECT @R 1, 1 FROM @N n WHERE n.c0 = $3 AND " KEY " = 0 AND " COUNT " > 0", 3};

static const Query ROOTS = {"SELECT @R n.last + 1, @O FROM (" WALK(" FROM @N n WHERE n.ordinal = " KEY,
                                                                   "w.last + 1", "2147483647") ") n",
                            2};

static const Query CHILDREN = {
    "SELECT @R n.last + 1, p.@C" UNDER_NAMED_NODE(WALK(FIRST_BELOW, "w.last + 1", "p.last")), 3};

static const Query LINKED_CHILDREN = {
    "SELECT @R l.ordinal + 1, p.@C FROM @N p LEFT JOIN"
    " LATERAL (SELECT * FROM @L WHERE parent = p.ordinal AND ordinal >= " KEY " AND NOT is_cut"
    " ORDER BY parent, ordinal LIMIT " COUNT ") l ON true"
    " LEFT JOIN LATERAL (SELECT * FROM @N WHERE ordinal = l.child OFFSET 0) n ON true"
    " WHERE p.c0 = $3 ORDER BY l.ordinal",
    3};

#define SEARCH_BY(match)                                                                  \
    "SELECT @R n.ordinal + 1 AS next_key, NULL::bigint FROM @N n WHERE n.ordinal >= " KEY \
    " AND (" match("n.c0") " OR " match("n.@T") ") ORDER BY n.ordinal LIMIT " COUNT
#define HOLDS_ASCII(text) "strpos(lower(" text " COLLATE \"C\"), lower($3 COLLATE \"C\")) > 0"
#define MATCHES(text) text " ~ $3"

static const Query ASCII_SEARCH = {SEARCH_BY(HOLDS_ASCII), 3}; /* four times as fast */
static const Query SEARCH = {SEARCH_BY(MATCHES), 3};

static const Query DESCENDANTS = {
    "SELECT @R (n.depth - p.depth)::bigint, n.ordinal + 1, p.last - p.ordinal" UNDER_NAMED_NODE(
        "SELECT * FROM @N WHERE ordinal >= " AFTER_KEY " AND ordinal <= p.last"
        " ORDER BY ordinal LIMIT " COUNT) " ORDER BY n.ordinal",
    3};

static const Query NEAR_DESCENDANTS = {
    "SELECT @R (n.depth - p.depth)::bigint, " NEXT_WITHIN("n") " AS next_key, NULL::bigint" UNDER_NAMED_NODE(
        WALK(FIRST_BELOW " AND " DISTANCE " > 0", NEXT_WITHIN("w"), "p.last")),
    4};

static const Query ANCESTORS = {
    "SELECT @R (d.depth - n.depth)::bigint, d.depth - n.depth, least(d.depth, " DISTANCE ") FROM @N d,"
    " LATERAL (SELECT * FROM @N WHERE @A = ANY (d.ancestors) AND depth < d.depth - " KEY
    " AND depth >= d.depth - least(" KEY " + " COUNT ", " DISTANCE ")"
    " AND (ordinal < d.ordinal AND last >= d.ordinal) IS TRUE OFFSET 0) n WHERE d.c0 = $3 ORDER BY n.depth "
    "DESC",
    4};

/* Here $1 and $2 are the positions and distances that a search in memory gave. */
static const Query REACHED = {
    "SELECT @R u.distance FROM unnest($1::integer[], $2::bigint[])"
    " WITH ORDINALITY u(node, distance, place),"
    " LATERAL (SELECT * FROM @N WHERE ordinal = u.node OFFSET 0) n ORDER BY u.place",
    2};

typedef struct {
    Arena *arena;
    StoredJob *job;
    const StoredTree *tree;
    BrowseQuery request;
    const Query *query;
    Text text;
    const char *sql;
    Reach reach;
} Browser;

static bool is_ascii(const char *text) {
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static const Query *choose_query(const StoredTree *tree, BrowseQuery request) {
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
        return has_links ? &REACHED : &ANCESTORS;
    default:
        if (has_links)
            return &REACHED;
        return request.max_distance < (int64_t)tree->max_depth ? &NEAR_DESCENDANTS : &DESCENDANTS;
    }
}

/* ---- The statement ---- */

static void add_crumb(Buffer *sql, const StoredTree *tree, const char *alias) {
    buffer_format(
        sql, "'{\"node_id\":' || to_json(%s.c0) || ',\"label\":' || coalesce(to_json(%s.%s), 'null') || '}'",
        alias, alias, tree->nodes.sources[NODES_LABEL]);
}

/* A shared child that is listed under a parent has its trail through that parent. */
static void add_trail(Buffer *sql, const Browser *browser) {
    const StoredTree *tree = browser->tree;
    bool is_linked = browser->query == &LINKED_CHILDREN;
    buffer_add_string(sql, "(SELECT '[' || string_agg(");
    add_crumb(sql, tree, "a");
    buffer_add_string(sql, ", ',' ORDER BY a.depth)");
    if (is_linked) {
        buffer_add_string(sql, " || ',' || ");
        add_crumb(sql, tree, "n");
    }
    buffer_format(sql,
                  " || ']' FROM %1$s a WHERE a.%2$s = ANY (%3$c.ancestors) AND a.depth <= %3$c.depth"
                  " AND (a.ordinal <= %3$c.ordinal AND a.last >= %3$c.ordinal) IS TRUE),",
                  tree->nodes.name, tree->has_chains ? "chain" : "ordinal", is_linked ? 'p' : 'n');
}

static void add_row(Buffer *sql, const Browser *browser) {
    const StoredTree *tree = browser->tree;
    if (browser->query != &LINKED_CHILDREN)
        stored_add_columns(sql, &tree->nodes, "n");
    for (size_t i = 0; browser->query == &LINKED_CHILDREN && i < tree->nodes.shape.column_count; i++) {
        size_t carried = i - tree->first_carried_column;
        if (i == NODES_PARENT_ID)
            buffer_add_string(sql, "p.c0,");
        else if (i >= tree->first_carried_column && carried < tree->links.shape.column_count)
            stored_add_column(sql, &tree->links, carried, "l");
        else
            stored_add_column(sql, &tree->nodes, i, "n");
    }
    if (browser->request.has_trail)
        add_trail(sql, browser);
}

static void add_placeholder(Buffer *sql, const Browser *browser, char letter) {
    const StoredTree *tree = browser->tree;
    if (letter == 'R')
        add_row(sql, browser);
    else if (letter == 'O')
        buffer_format(sql, "%llu", (unsigned long long)tree->tops);
    else if (letter == 'A')
        buffer_add_string(sql, tree->has_chains ? "chain" : "ordinal");
    else if (letter == 'N' || letter == 'L')
        buffer_add_string(sql, letter == 'N' ? tree->nodes.name : tree->links.name);
    else
        buffer_add_string(sql, tree->nodes.sources[letter == 'C' ? NODES_CHILD_COUNT : NODES_LABEL]);
}

static bool write_statement(Browser *browser, Error *error) {
    Buffer sql = buffer_make(browser->arena);
    const char *rest = browser->query->sql;
    for (const char *mark; (mark = strchr(rest, '@')) != NULL; rest = mark + 2) {
        buffer_add(&sql, (Text){rest, mark - rest});
        add_placeholder(&sql, browser, mark[1]);
    }
    buffer_add_string(&sql, rest);
    browser->sql = buffer_string(&sql);
    return buffer_check(&sql, error);
}

/* ---- Fetching ---- */

static DbResult *run_statement(const Browser *browser, Db *db, const char *sql, int64_t key, int64_t count,
                               Error *error) {
    DbParameter all[] = {db_integer(key), db_integer(count), db_text(browser->text),
                         db_integer(browser->request.max_distance)};
    DbParameters parameters = {all, browser->query->parameter_count};
    bool is_hot = sql == browser->sql && browser->request.kind != BROWSE_SEARCH;
    return is_hot ? db_query_prepared(db, sql, parameters, error)
                  : db_query_binary(db, sql, parameters, error);
}

static bool count_rest(Listing *listing, Db *db, Arena *arena, Error *error) {
    const Browser *browser = listing->state;
    const char *sql = arena_format(arena, error, "SELECT count(next_key) FROM (%s) rest", browser->sql);
    DbResult *result = sql ? run_statement(browser, db, sql, listing->at.key, INT32_MAX, error) : NULL;
    if (result)
        listing->at.total += stored_integer(result, 0, 0);
    db_free(result);
    return result;
}

/* Takes the key from the last row and, in the first chunk, the total from any. False if it must be counted.
 */
static bool move_bookmark(const DbResult *result, const Table *rows, size_t most, Bookmark *at) {
    size_t key_column = rows->column_count;
    at->key = stored_integer(result, rows->row_count - 1, key_column);
    if (at->total != TOTAL_UNKNOWN)
        return true;
    bool is_counted = !db_is_null(result, 0, key_column + 1);
    at->total = is_counted ? stored_integer(result, 0, key_column + 1) : (int64_t)rows->row_count;
    return is_counted || rows->row_count < most;
}

static bool fetch_nodes(Listing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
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
    uint32_t position;
    BrowseKind kind = browser->request.kind;
    return ok && (!is_empty || kind == BROWSE_SEARCH || kind == BROWSE_ROOTS ||
                  stored_find_node(db, arena, browser->tree, browser->request.text, &position, error));
}

static bool find_reach(Listing *listing, Db *db, Error *error) {
    Browser *browser = listing->state;
    ReachQuery query = {.goes_up = browser->request.kind == BROWSE_ANCESTORS,
                        .max_distance = browser->request.max_distance};
    if (!stored_find_node(db, browser->arena, browser->tree, browser->request.text, &query.start, error) ||
        !stored_reach(db, listing->task, browser->arena, browser->job, browser->tree, query, &browser->reach,
                      error))
        return false;
    listing->at.total = (int64_t)browser->reach.count;
    return true;
}

static bool fetch_reached(Listing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const Browser *browser = listing->state;
    if (!browser->reach.items && !find_reach(listing, db, error))
        return false;
    Buffer positions = buffer_make(arena), distances = buffer_make(arena);
    size_t first = listing->at.sent;
    if (first >= browser->reach.count)
        return true;
    for (size_t i = first; i < browser->reach.count && i < first + most; i++) {
        buffer_format(&positions, "%c%u", i == first ? '{' : ',', browser->reach.items[i].position);
        buffer_format(&distances, "%c%u", i == first ? '{' : ',', browser->reach.items[i].distance);
    }
    buffer_add_byte(&positions, '}');
    buffer_add_byte(&distances, '}');
    DbParameters parameters =
        DB_WITH(db_string(buffer_string(&positions)), db_string(buffer_string(&distances)));
    if (!buffer_check(&positions, error) || !buffer_check(&distances, error))
        return false;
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

static bool shape_rows(const Browser *browser, Table *shape, Error *error) {
    const Table *nodes = &browser->tree->nodes.shape;
    BrowseKind kind = browser->request.kind;
    *shape = (Table){NEW(browser->arena, Column, nodes->column_count + 2, error), nodes->column_count};
    if (!shape->columns)
        return false;
    memcpy(shape->columns, nodes->columns, nodes->column_count * sizeof(Column));
    return (!browser->request.has_trail ||
            add_column(browser->arena, shape, TRAIL_COLUMN, TYPE_TEXT, error)) &&
           ((kind != BROWSE_DESCENDANTS && kind != BROWSE_ANCESTORS) ||
            add_column(browser->arena, shape, "distance", TYPE_INTEGER, error));
}

bool list_nodes(Listing *listing, Task *task, Arena *arena, StoredJob *job, BrowseQuery query, Error *error) {
    const StoredTree *tree = find_tree(job, query.step, error);
    Browser *browser = tree ? NEW(arena, Browser, 1, error) : NULL;
    if (!browser)
        return false;
    *browser = (Browser){arena, job, tree, query, choose_query(tree, query), text_of(query.text)};
    if (browser->query == &SEARCH) {
        Buffer pattern = buffer_make(arena);
        regex_add_caseless(&pattern, browser->text);
        browser->text = buffer_text(&pattern);
        if (!buffer_check(&pattern, error))
            return false;
    }
    const uint64_t crumb_bytes = 32 + 2 * tree->longest_id;
    *listing = (Listing){
        .task = task,
        .at = {.total = TOTAL_UNKNOWN},
        .chunk_rows = stored_chunk_rows(&tree->nodes, query.has_trail ? tree->max_depth * crumb_bytes : 0),
        .fetch = browser->query == &REACHED ? fetch_reached : fetch_nodes,
        .state = browser};
    return shape_rows(browser, &listing->shape, error) && write_statement(browser, error);
}
