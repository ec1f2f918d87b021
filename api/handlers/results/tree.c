/* A hierarchy as nested JSON, or drawn.
 *
 * The nodes are gathered a level at a time, by the look-up of each one's children, so a tree that is cut at
 * its limit still has its upper levels whole. A node with several parents is shown under each. Cut edges are
 * not followed, so there is no loop to go round. */
#include "api/handlers/handlers.h"
#include "api/handlers/results/browse.h"
#include "api/http/turns.h"
#include "api/text/terminal.h"
#include "base/clock.h"

/* A level nests JSON twice, and common parsers give up at 512 or 1,000. */
enum { MAX_TREE_DEPTH = 200 };

typedef struct {
    Text shown; /* its JSON fields, or its line */
    const char *id;
    uint32_t position;
    int64_t depth;
    int64_t child_count;
    size_t parent;
    size_t first_child; /* those that were gathered are adjacent */
    size_t end_child;
} TreeNode;

/* Node 0 is not shown. Its children are the nodes at which the tree starts. */
typedef struct {
    Request *request;
    StoredJob *job;
    ChosenTree chosen;
    int64_t depth;
    int64_t limit;
    bool is_text;
    TreeNode *nodes;
    size_t count;
    size_t capacity;
} TreeReply;

/* ---- Gathering ---- */

static Value role_value(const TreeReply *tree, const Table *rows, size_t row, ColumnRole role) {
    return column_value(&rows->columns[stored_column(&tree->chosen.tree->nodes, role)], row);
}

static void add_caption(Buffer *out, const TreeReply *tree, const Table *rows, size_t row) {
    char scratch[VALUE_TEXT_SIZE];
    Text id = role_value(tree, rows, row, HOLDS_NODE_ID).text;
    Text label = value_format(role_value(tree, rows, row, HOLDS_LABEL), scratch);
    terminal_add(out, id);
    if (label.length && !text_equal(label, id)) {
        buffer_add_string(out, "  ");
        terminal_add(out, label);
    }
}

/* Tops of different hierarchies may look alike. */
static void add_by_values(Buffer *out, const TreeReply *tree, const Table *rows, size_t row) {
    const StoredTable *nodes = &tree->chosen.tree->nodes;
    char scratch[VALUE_TEXT_SIZE];
    for (size_t i = 0; i < nodes->shape.column_count; i++) {
        if (stored_role(nodes, i) != HOLDS_BY)
            continue;
        buffer_add_string(out, "  by.");
        terminal_add(out, text_of(nodes->shape.columns[i].name));
        buffer_add_byte(out, '=');
        terminal_add(out, value_format(column_value(&rows->columns[i], row), scratch));
    }
}

static void add_fields(Buffer *out, const Table *shape, const Table *rows, size_t row) {
    for (size_t i = 0; i + 1 < shape->column_count; i++) { /* the last is the position */
        json_write_string(out, text_of(shape->columns[i].name));
        buffer_add_byte(out, ':');
        value_write_json(out, column_value(&rows->columns[i], row));
        buffer_add_byte(out, ',');
    }
}

static bool add_nodes(TreeReply *tree, size_t parent, const RowListing *listing, const Table *rows,
                      Error *error) {
    Arena *arena = &tree->request->arena;
    if (!RESERVE(arena, tree->nodes, tree->capacity, tree->count + rows->row_count, error))
        return false;
    Buffer shown = buffer_make(listing->arena);
    for (size_t row = 0; row < rows->row_count; row++) {
        shown.length = 0;
        if (tree->is_text)
            add_caption(&shown, tree, rows, row);
        else
            add_fields(&shown, &listing->shape, rows, row);
        if (tree->is_text && parent == 0)
            add_by_values(&shown, tree, rows, row);
        TreeNode *node = &tree->nodes[tree->count++];
        *node = (TreeNode){.shown = buffer_text(&shown),
                           .id = arena_string(arena, role_value(tree, rows, row, HOLDS_NODE_ID).text, error),
                           .position = column_value(&rows->columns[rows->column_count - 1], row).integer,
                           .depth = tree->nodes[parent].depth + 1,
                           .child_count = role_value(tree, rows, row, HOLDS_CHILD_COUNT).integer,
                           .parent = parent};
        if (!node->id || !buffer_check(&shown, error) || !arena_keep(arena, &node->shown, error))
            return false;
    }
    return true;
}

static size_t room_left(const TreeReply *tree) {
    return (size_t)tree->limit + 1 - tree->count;
}

static bool gather_children(TreeReply *tree, size_t parent, BrowseQuery query, Error *error) {
    Request *request = tree->request;
    Arena arena = arena_make(&request->task.budget);
    RowListing listing = {&request->task, &arena, tree->job};
    query.chosen = tree->chosen;
    query.shows_positions = true;
    Db *db = request_database(request, error);
    bool ok = db && list_nodes(&listing, query, error) &&
              shape_free_name(&arena, &listing.shape, "children", error) &&
              shape_free_name(&arena, &listing.shape, "truncated", error);
    tree->nodes[parent].first_child = tree->count;
    while (ok && room_left(tree) && !listing_is_done(&listing)) {
        Arena scratch = arena_make(arena.budget);
        Table rows;
        ok = task_check(&request->task, error) &&
             listing_next(&listing, db, room_left(tree), &scratch, &rows, error) &&
             add_nodes(tree, parent, &listing, &rows, error);
        arena_free(&scratch);
    }
    tree->nodes[parent].end_child = tree->count;
    tree->nodes[parent].child_count = listing.at.total;
    arena_free(&arena);
    return ok;
}

static bool gather_nodes(TreeReply *tree, Error *error) {
    if (!RESERVE(&tree->request->arena, tree->nodes, tree->capacity, 1, error))
        return false;
    tree->nodes[tree->count++] = (TreeNode){.depth = -1};
    const char *start = query_text(tree->request, "node");
    if (!gather_children(tree, 0, (BrowseQuery){start ? BROWSE_ID : BROWSE_ROOTS, .text = start}, error))
        return false;
    for (size_t next = 1; next < tree->count && room_left(tree); next++) {
        TreeNode node = tree->nodes[next];
        BrowseQuery query = {BROWSE_CHILDREN, .text = node.id, .position = &node.position};
        if (node.child_count && node.depth < tree->depth && !gather_children(tree, next, query, error))
            return false;
    }
    return true;
}

/* ---- Writing ---- */

static int64_t children_left_out(const TreeNode *node) {
    return node->child_count - (int64_t)(node->end_child - node->first_child);
}

typedef void NodeWriter(Buffer *out, const TreeReply *tree, size_t index);

/* Depth-first from node 0, with `open` before a node's children and `close` after them. */
static void write_nodes(Buffer *out, const TreeReply *tree, NodeWriter *open, NodeWriter *close) {
    const TreeNode *nodes = tree->nodes;
    for (size_t at = 0;; at++) {
        for (open(out, tree, at); nodes[at].end_child > nodes[at].first_child; open(out, tree, at))
            at = nodes[at].first_child;
        for (close(out, tree, at); at && at + 1 == nodes[nodes[at].parent].end_child; close(out, tree, at))
            at = nodes[at].parent;
        if (!at)
            return;
    }
}

static void open_json(Buffer *out, const TreeReply *tree, size_t index) {
    const TreeNode *node = &tree->nodes[index];
    buffer_add_string(out, index && index > tree->nodes[node->parent].first_child ? ",{" : "{");
    buffer_add(out, node->shown);
    buffer_add_string(out, index ? "\"children\":[" : "\"nodes\":[");
}

static void close_json(Buffer *out, const TreeReply *tree, size_t index) {
    if (index) {
        buffer_add_string(out, children_left_out(&tree->nodes[index]) ? "],\"truncated\":true}" : "]}");
        return;
    }
    bool is_truncated = false;
    for (size_t i = 0; i < tree->count; i++)
        is_truncated |= children_left_out(&tree->nodes[i]) > 0;
    buffer_format(out, "],\"total\":%lld,\"truncated\":%s}\n", (long long)tree->nodes[0].child_count,
                  is_truncated ? "true" : "false");
}

/* Whether no further line hangs from the node's parent. */
static bool is_last_line(const TreeReply *tree, size_t index) {
    const TreeNode *parent = &tree->nodes[tree->nodes[index].parent];
    return index + 1 == parent->end_child && !children_left_out(parent);
}

/* Draws the branches that pass by a line below `parent`, and the line's own. */
static void add_branches(Buffer *out, const TreeReply *tree, size_t parent, bool is_last) {
    if (!parent)
        return;
    bool is_blank[MAX_TREE_DEPTH + 1] = {0};
    for (size_t at = parent; at; at = tree->nodes[at].parent)
        is_blank[tree->nodes[at].depth] = is_last_line(tree, at);
    for (int64_t depth = 1; depth <= tree->nodes[parent].depth; depth++)
        buffer_add_string(out, is_blank[depth] ? "    " : "│   ");
    buffer_add_string(out, is_last ? "└── " : "├── ");
}

static void open_line(Buffer *out, const TreeReply *tree, size_t index) {
    if (!index)
        return;
    add_branches(out, tree, tree->nodes[index].parent, is_last_line(tree, index));
    buffer_add(out, tree->nodes[index].shown);
    buffer_add_byte(out, '\n');
}

static void close_line(Buffer *out, const TreeReply *tree, size_t index) {
    int64_t left_out = children_left_out(&tree->nodes[index]);
    if (!index && !tree->nodes[0].child_count)
        buffer_add_string(out, "No nodes.\n");
    if (!left_out)
        return;
    add_branches(out, tree, index, true);
    buffer_add_string(out, "… ");
    terminal_add_count(out, left_out);
    buffer_add_string(out, " more\n");
}

/* ---- The request ---- */

static bool reply_tree(TreeReply *tree, Error *error) {
    Request *request = tree->request;
    if (!browse_choose(request, tree->job, clock_timestamp(), &tree->chosen, error))
        return false;
    if (results_are_unchanged(request, tree->job, "tree", tree->chosen.instant))
        return true;
    bool ok = request_take_turn(request, TURN_LONG_READ, error) && gather_nodes(tree, error);
    request_end_turn(request, TURN_LONG_READ);
    if (!ok)
        return false;
    Buffer out = buffer_make(&request->arena);
    write_nodes(&out, tree, tree->is_text ? open_line : open_json, tree->is_text ? close_line : close_json);
    return reply_buffer(request, tree->is_text ? MEDIA_TEXT : MEDIA_JSON, &out, error);
}

bool handle_job_tree(Request *request, Error *error) {
    TreeReply tree = {request, .depth = MAX_TREE_DEPTH};
    if (!QUERY_ALLOW(request, error, "node", "depth", "limit", "format", CHOICE_PARAMETERS) ||
        !query_integer(request, "depth", 0, INT32_MAX, &tree.depth, error) ||
        !query_limit(request, &tree.limit, error) || !query_json_or_text(request, &tree.is_text, error))
        return false;
    tree.depth = tree.depth < MAX_TREE_DEPTH ? tree.depth : MAX_TREE_DEPTH;
    tree.job = results_open(request, request->path[0], NEEDS_TREE, error);
    if (!tree.job)
        return false;
    bool ok = reply_tree(&tree, error);
    if (!ok)
        results_explain_failure(tree.job, error);
    stored_job_release(tree.job);
    return ok;
}
