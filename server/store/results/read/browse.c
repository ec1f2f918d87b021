/* Runs a look-up's statement (statements.c) a chunk at a time. Most statements page by a key of their own.
 * The others are handed the nodes that a search has reached (graph.c), and only fetch their rows. */
#include "store/results/read/browse.h"
#include "store/results/read/choice.h"
#include "store/results/read/common.h"
#include "store/results/read/search.h"

typedef struct {
    const StoredTree *tree;
    BrowseQuery request;
    const BrowseStatement *statement;
    Text text; /* the statement's parameter; no bytes while that is a position which has yet to be found */
    const char *sql;
    ReachedStretch reach; /* of the rows that are listed, if a search gives them */
} Browser;

/* ---- Fetching ---- */

static DbResult *run_statement(const Browser *browser, Db *db, const char *sql, int64_t key, int64_t count,
                               Error *error) {
    DbParameter all[] = {db_integer(key), db_integer(count), db_text(browser->text),
                         db_integer(browser->request.max_distance)};
    DbParameters parameters = {all, browser->statement->parameter_count};
    bool is_hot = sql == browser->sql && browser->request.kind != BROWSE_SEARCH;
    return is_hot ? chosen_query(db, &browser->request.chosen, sql, parameters, error)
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

static bool names_a_node(BrowseKind kind) {
    return kind != BROWSE_SEARCH && kind != BROWSE_ROOTS;
}

static bool find_named_node(const Browser *browser, Db *db, Arena *arena, uint32_t *position, Error *error) {
    const BrowseQuery *request = &browser->request;
    if (request->position)
        *position = *request->position;
    return request->position || stored_find_node(db, arena, &request->chosen, request->text, position, error);
}

static bool name_by_position(Browser *browser, Db *db, Arena *arena, Error *error) {
    uint32_t position;
    if (!find_named_node(browser, db, arena, &position, error))
        return false;
    browser->text = text_of(arena_format(arena, error, "%u", position));
    return browser->text.bytes;
}

static bool fetch_nodes(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    Browser *browser = listing->state;
    bool is_named = names_a_node(browser->request.kind);
    if (is_named && !browser->text.bytes && !name_by_position(browser, db, listing->arena, error))
        return false;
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
    if (!is_empty || !is_named || tree_repeats_ids(browser->tree))
        return ok;
    /* No row at all may mean that there is no such node. */
    uint32_t position;
    return find_named_node(browser, db, arena, &position, error);
}

/* A search finds its start first, which is not listed. */
static bool find_relatives(const RowListing *listing, Db *db, size_t most, ReachedStretch *out,
                           Error *error) {
    const Browser *browser = listing->state;
    ReachQuery query = {.goes_up = browser->request.kind == BROWSE_ANCESTORS,
                        .max_distance = browser->request.max_distance};
    *out = (ReachedStretch){.first = listing->at.sent + 1};
    if (!find_named_node(browser, db, listing->arena, &query.start, error) ||
        !stored_reach_stretch(listing, db, &browser->request.chosen, query, most, out, error))
        return false;
    if (out->first)
        out->first--;
    else
        out->nodes = (ReachedNodes){out->nodes.items + 1, out->nodes.count - 1};
    out->total--;
    return true;
}

static bool find_reach(RowListing *listing, Db *db, size_t most, Error *error) {
    Browser *browser = listing->state;
    ReachedStretch *reach = &browser->reach;
    bool is_common = browser->request.kind == BROWSE_COMMON_ANCESTORS;
    bool ok = is_common ? stored_common_ancestors(listing, db, &browser->request, &reach->nodes, error)
                        : find_relatives(listing, db, most, reach, error);
    listing->at.total = (int64_t)(is_common ? reach->nodes.count : reach->total);
    return ok;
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
    const ReachedStretch *reach = &browser->reach;
    size_t sent = listing->at.sent;
    bool is_at_hand = sent >= reach->first && sent < reach->first + reach->nodes.count;
    if (!is_at_hand && !find_reach(listing, db, most, error))
        return false;
    size_t first = sent - reach->first;
    if (first >= reach->nodes.count)
        return true;
    size_t count = reach->nodes.count - first < most ? reach->nodes.count - first : most;
    Buffer positions = buffer_make(arena), distances = positions, links = positions, parents = positions;
    for (size_t i = 0; i < count; i++) {
        const ReachedNode *node = &reach->nodes.items[first + i];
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
    DbResult *result = chosen_query(db, &browser->request.chosen, browser->sql, parameters, error);
    bool ok = result && stored_decode(result, &listing->shape, arena, out, error);
    db_free(result);
    return ok;
}

/* ---- Starting ---- */

static Column *column_named(const Table *shape, const char *name) {
    for (size_t i = 0; i < shape->column_count; i++)
        if (strcmp(shape->columns[i].name, name) == 0)
            return &shape->columns[i];
    return NULL;
}

bool shape_free_name(Arena *arena, Table *shape, const char *name, Error *error) {
    Column *rival = column_named(shape, name);
    const char *free_name = name;
    while (free_name && column_named(shape, free_name))
        free_name = arena_format(arena, error, "input_%s", free_name);
    if (rival && free_name)
        rival->name = free_name;
    return free_name;
}

/* A user's column of the same name gives way, as it does to the columns of `nodes`. */
static bool add_column(Arena *arena, Table *shape, const char *name, Type type, Error *error) {
    bool ok = shape_free_name(arena, shape, name, error);
    shape->columns[shape->column_count++] = (Column){name, type};
    return ok;
}

static bool lists_relatives(BrowseKind kind) {
    return kind == BROWSE_DESCENDANTS || kind == BROWSE_ANCESTORS || kind == BROWSE_COMMON_ANCESTORS;
}

static bool shape_rows(const BrowseQuery *query, Arena *arena, Table *shape, Error *error) {
    enum { MOST_ADDED = 3 };
    const Table *nodes = &query->chosen.tree->nodes.shape;
    *shape = (Table){NEW(arena, Column, nodes->column_count + MOST_ADDED, error), nodes->column_count};
    if (!shape->columns)
        return false;
    memcpy(shape->columns, nodes->columns, nodes->column_count * sizeof(Column));
    if (query->has_trail && !add_column(arena, shape, TRAIL_COLUMN, TYPE_TEXT, error))
        return false;
    if (query->shows_positions)
        shape->columns[shape->column_count++] = (Column){"", TYPE_INTEGER};
    return !lists_relatives(query->kind) || add_column(arena, shape, "distance", TYPE_INTEGER, error);
}

bool list_nodes(RowListing *listing, BrowseQuery query, Error *error) {
    Arena *arena = listing->arena;
    const StoredTree *tree = query.chosen.tree;
    Browser *browser = NEW(arena, Browser, 1, error);
    if (!browser)
        return false;
    *browser = (Browser){tree, query, statement_choose(&query)};
    if (query.kind == BROWSE_SEARCH) {
        Buffer terms = buffer_make(arena);
        search_add_terms(&terms, arena, text_of(query.text));
        browser->text = buffer_text(&terms);
        if (!buffer_check(&terms, error))
            return false;
    } else if (!names_a_node(query.kind) || !tree_repeats_ids(tree)) {
        browser->text = text_of(query.text);
    }
    const uint64_t crumb_bytes = 32 + 2 * tree->longest_id;
    listing->at = (Bookmark){.total = TOTAL_UNKNOWN};
    listing->chunk_rows =
        stored_chunk_rows(&tree->nodes, query.has_trail ? tree->max_depth * crumb_bytes : 0);
    listing->fetch = browser->statement->parameter_count ? fetch_nodes : fetch_reached;
    listing->state = browser;
    browser->sql = statement_write(&query, browser->statement, arena, error);
    return browser->sql && shape_rows(&query, arena, &listing->shape, error);
}
