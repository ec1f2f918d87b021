/* Each look-up is one statement, which finds the named node and gives a chunk of rows, each followed by the
 * key to go on from and, where that is cheap to know, the total.
 *
 * In a forest, the depth-first order does the work: a node's subtree is the rows that follow it, its first
 * child is the next row, and its next sibling is the row after its subtree. In any other hierarchy, children
 * come from the table of links, and ancestors and descendants from a search in memory (graph.c). A node there
 * has an input row for each of its parents, and is shown with the row of the link that was followed to it.
 *
 * A dated hierarchy is walked by its versions, and each is then shown with its node's row of the instant. */
#include "store/results/read/statements.h"

#include <assert.h>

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
#define UNDER_NAMED_NODE(rows) " FROM @table p LEFT JOIN LATERAL (" rows ") n ON true WHERE p.@named"

#define AFTER_KEY "greatest(p.ordinal + 1, " KEY ")"
#define FIRST_BELOW " FROM @table n WHERE n.ordinal = " AFTER_KEY " AND " AFTER_KEY " <= p.last"

/* The next position within the greatest distance: skips the subtree of a node that is that far down. */
#define NEXT_WITHIN(row) \
    "CASE WHEN " row ".depth - p.depth < " DISTANCE " THEN " row ".ordinal ELSE " row ".last END + 1"

static const BrowseStatement NODE = {"1, 1 FROM @table n WHERE n.@named AND " KEY " = 0 AND " COUNT " > 0",
                                     3};

static const BrowseStatement ROOTS = {"n.last + 1, @tops FROM (" WALK(" FROM @table n WHERE n.ordinal = " KEY,
                                                                      "w.last + 1", "2147483647") ") n",
                                      2};

static const BrowseStatement CHOSEN_ROOTS = {
    "n.ordinal + 1 AS next_key, NULL::bigint FROM @table n WHERE depth = 0 AND @chosen AND ordinal >= " KEY
    " ORDER BY ordinal LIMIT " COUNT,
    2};

static const BrowseStatement CHILDREN = {
    "n.last + 1, p.@child_count" UNDER_NAMED_NODE(WALK(FIRST_BELOW, "w.last + 1", "p.last")), 3};

static const BrowseStatement LINKED_CHILDREN = {
    "l.ordinal + 1, p.@child_count FROM @table p LEFT JOIN"
    " LATERAL (SELECT * FROM @links WHERE parent = p.ordinal AND ordinal >= " KEY " AND NOT is_cut"
    " ORDER BY parent, ordinal LIMIT " COUNT ") l ON true"
    " LEFT JOIN LATERAL (SELECT * FROM @table WHERE ordinal = l.child OFFSET 0) n ON true"
    " WHERE p.@named ORDER BY l.ordinal",
    3, .has_link = true, .has_parent = true};

/* A search compares text that is folded: without accents or capitals, and with one kind of apostrophe. Most
 * text is ASCII, which is several times as quick to fold. */
#define FOLDED(text)                                                                                  \
    "replace(lower(CASE WHEN octet_length(" text ") = length(" text ") THEN " text " ELSE translate(" \
    "regexp_replace(normalize(replace(" text ", '´', '`'), NFKD), '[\\u0300-\\u036f]', '', 'g'),"    \
    " q.variants, q.plain) END COLLATE \"C\"), '`', '''')"
#define WORDS_OF(text) "array_remove(string_to_array(" FOLDED(text) ", ' '), '')"
#define SORTED_WORDS_OF(text) "ARRAY(SELECT unnest(" WORDS_OF(text) ") ORDER BY 1)"

/* `q` is what search_add_terms wrote, with its folded words, and a LIKE pattern for each. */
#define TYPED_WORDS WORDS_OF("q.typed") " AS words, " SORTED_TYPED_WORDS " AS sorted"
#define SORTED_TYPED_WORDS SORTED_WORDS_OF("q.typed")
#define TERMS                                                                                \
    "(SELECT *, ARRAY(SELECT '%' || regexp_replace(word, '[\\\\%_]', '\\\\\\&', 'g') || '%'" \
    " FROM unnest(words) word) AS patterns FROM (SELECT q.*, " TYPED_WORDS                   \
    " FROM json_to_record($3::text::json) q(typed text, variants text, plain text)) q OFFSET 0) q"

#define HOLDS_THE_WORDS FOLDED("(n.@node_id || ' ' || coalesce(n.@label, ''))") " LIKE ALL (q.patterns)"
#define IS_THE_ID FOLDED("n.@node_id") " = array_to_string(q.words, ' ')"
#define IS_THE_LABEL SORTED_WORDS_OF("n.@label") " = q.sorted"

/* A match's key is its rank times 2^32, plus its position. */
#define KEY_OF_LAST_RANK "12884901888"
#define RANKED_MATCHES                                                                          \
    "SELECT n.ordinal AS place, n.ordinal + 4294967296 * CASE WHEN n.@node_id = q.typed THEN 0" \
    " WHEN " IS_THE_ID " THEN 1 WHEN " IS_THE_LABEL " THEN 2 ELSE 3 END AS rank FROM @table n"  \
    " WHERE @chosen AND " HOLDS_THE_WORDS

/* The best matches may be anywhere, so a chunk that can hold some reads all nodes, and counts as it goes. One
 * that starts in the last rank reads only as far as it must. */
static const BrowseStatement SEARCH = {
    "m.rank + 1 AS next_key, m.total FROM " TERMS ", LATERAL ("
    "(SELECT *, count(*) OVER () AS total FROM (" RANKED_MATCHES " OFFSET 0) a"
    " WHERE " KEY " < " KEY_OF_LAST_RANK " AND rank >= " KEY " ORDER BY rank LIMIT " COUNT ")"
    " UNION ALL (SELECT *, NULL FROM (" RANKED_MATCHES " AND n.ordinal >= " KEY " - " KEY_OF_LAST_RANK
    " ORDER BY n.ordinal OFFSET 0) a WHERE " KEY " >= " KEY_OF_LAST_RANK " AND rank >= " KEY " LIMIT " COUNT
    ")) m,"
    " LATERAL (SELECT * FROM @table WHERE ordinal = m.place OFFSET 0) n ORDER BY m.rank",
    3};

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
    " AND (ordinal < d.ordinal AND last >= d.ordinal) IS TRUE OFFSET 0) n WHERE d.@named"
    " ORDER BY n.depth DESC",
    4};

/* The parameters of these are arrays, with the members of each ReachedNode that a search gave. */
#define FROM_REACHED(joins)                                                             \
    "u.distance FROM unnest($1::integer[], $2::bigint[], $3::integer[], $4::integer[])" \
    " WITH ORDINALITY u(node, distance, link, parent, place)" joins " ORDER BY u.place"
#define AT(position, alias) " LATERAL (SELECT * FROM @placed WHERE ordinal = " position " OFFSET 0) " alias
#define JOIN_NODE " CROSS JOIN" AT("u.node", "n")
#define JOIN_PARENT " LEFT JOIN" AT("u.parent", "p") " ON true"
#define JOIN_LINK                                                                                           \
    " LEFT JOIN LATERAL (SELECT * FROM @links WHERE parent = u.parent AND ordinal = u.link OFFSET 0) l ON " \
    "true"

static const BrowseStatement REACHED = {FROM_REACHED(JOIN_NODE)};
static const BrowseStatement REACHED_BY_CHILD = {FROM_REACHED(JOIN_NODE JOIN_LINK), .has_link = true};
static const BrowseStatement REACHED_BY_PARENT = {FROM_REACHED(JOIN_NODE JOIN_LINK JOIN_PARENT),
                                                  .has_link = true, .has_parent = true};

/* ---- Dated hierarchies, in which `v` is the version of `n`, and `pv` that of `p` ---- */

/* The row that a version's node has at the instant. A node's rows are adjacent, and in the order of time. */
#define ROW_OF(version, alias)                                                                      \
    " LATERAL (SELECT * FROM @table WHERE ordinal >= " version ".first_row AND through >= @instant" \
    " ORDER BY ordinal LIMIT 1) " alias
#define JOIN_ROW " CROSS JOIN" ROW_OF("v", "n")
#define JOIN_VERSION " CROSS JOIN" AT("u.node", "v") JOIN_ROW
#define JOIN_PARENT_VERSION \
    " LEFT JOIN" AT("u.parent", "pv") " ON true LEFT JOIN" ROW_OF("pv", "p") " ON true"

#define VERSIONS_WHERE(test)                                                                   \
    "v.ordinal + 1 AS next_key, NULL::bigint FROM (SELECT * FROM @versions WHERE " test        \
    " AND @chosen AND ordinal >= " KEY " ORDER BY parent, ordinal LIMIT " COUNT ") v" JOIN_ROW \
    " ORDER BY v.ordinal"

static const BrowseStatement DATED_NODE = {VERSIONS_WHERE("@named"), 3};
static const BrowseStatement DATED_ROOTS = {VERSIONS_WHERE("parent IS NULL"), 2};
static const BrowseStatement DATED_CHILDREN = {
    VERSIONS_WHERE("parent = (SELECT head FROM @versions WHERE @named)"), 3};

static const BrowseStatement DATED_LINKED_CHILDREN = {
    "l.ordinal + 1 AS next_key, NULL::bigint FROM @versions pv CROSS JOIN" ROW_OF(
        "pv", "p") " CROSS JOIN LATERAL (SELECT k.* FROM @links k,"
                   " LATERAL (SELECT FROM @versions WHERE ordinal = k.child AND @chosen OFFSET 0) holds"
                   " WHERE k.parent = pv.head AND k.ordinal >= " KEY
                   " AND NOT k.is_cut ORDER BY k.parent, k.ordinal"
                   " LIMIT " COUNT ") l CROSS JOIN" AT("l.child", "v") JOIN_ROW
    " WHERE pv.@named ORDER BY l.ordinal",
    3, .has_link = true, .has_parent = true};

static const BrowseStatement DATED_REACHED = {FROM_REACHED(JOIN_VERSION)};
static const BrowseStatement DATED_REACHED_BY_CHILD = {FROM_REACHED(JOIN_VERSION JOIN_LINK),
                                                       .has_link = true};
static const BrowseStatement DATED_REACHED_BY_PARENT = {
    FROM_REACHED(JOIN_VERSION JOIN_LINK JOIN_PARENT_VERSION), .has_link = true, .has_parent = true};

/* ---- Choosing ---- */

/* In a table of nodes, a link's row describes the child, and would show its name for the ancestor's. */
static bool shows_links_upward(const StoredTree *tree) {
    return tree->is_edge_list && tree->links.shape.column_count;
}

static const BrowseStatement *choose_dated(const StoredTree *tree, BrowseKind kind) {
    switch (kind) {
    case BROWSE_ID:
        return &DATED_NODE;
    case BROWSE_ROOTS:
        return &DATED_ROOTS;
    case BROWSE_CHILDREN:
        return tree->links.name ? &DATED_LINKED_CHILDREN : &DATED_CHILDREN;
    case BROWSE_ANCESTORS:
        return shows_links_upward(tree) ? &DATED_REACHED_BY_CHILD : &DATED_REACHED;
    case BROWSE_DESCENDANTS:
        return tree->links.name ? &DATED_REACHED_BY_PARENT : &DATED_REACHED;
    default:
        return &DATED_REACHED;
    }
}

const BrowseStatement *statement_choose(const BrowseQuery *query) {
    const StoredTree *tree = query->chosen.tree;
    bool has_links = tree->links.name;
    if (query->kind == BROWSE_SEARCH)
        return &SEARCH;
    if (tree_is_dated(tree))
        return choose_dated(tree, query->kind);
    switch (query->kind) {
    case BROWSE_ID:
        return &NODE;
    case BROWSE_ROOTS:
        return query->chosen.part == ANY_PART ? &ROOTS : &CHOSEN_ROOTS;
    case BROWSE_CHILDREN:
        return has_links ? &LINKED_CHILDREN : &CHILDREN;
    case BROWSE_ANCESTORS:
        if (!has_links)
            return &ANCESTORS;
        return shows_links_upward(tree) ? &REACHED_BY_CHILD : &REACHED;
    case BROWSE_DESCENDANTS:
        if (has_links)
            return &REACHED_BY_PARENT;
        return query->max_distance < (int64_t)tree->max_depth ? &NEAR_DESCENDANTS : &DESCENDANTS;
    default:
        return &REACHED;
    }
}

/* ---- The select list ---- */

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

/* The same for the version at `position`. */
#define DATED_TRAIL(position, more)                                                                   \
    "(WITH RECURSIVE up AS (SELECT parent, first_row, depth FROM @versions WHERE ordinal = " position \
    " UNION ALL SELECT w.parent, w.first_row, w.depth FROM up," AT(                                   \
        "up.parent", "w") ")"                                                                         \
                          " SELECT '[' || string_agg(" CRUMB("a") ", ',' ORDER BY up.depth)" more     \
                                                                  " || ']' FROM up," ROW_OF("up", "a") "),"

#define OWN_CRUMB " || ',' || " CRUMB("n")
#define VERSION_OF_ROW "(SELECT ordinal FROM @versions WHERE id = n.@node_id AND @same_part AND @chosen)"

/* A link may lead to a stand-in, which does not have the node's children. */
#define DATED_PLACE "(CASE WHEN v.id IS NULL THEN " VERSION_OF_ROW " ELSE v.ordinal END)::bigint AS place,"

static const char *trail_pattern(const BrowseQuery *query, const BrowseStatement *statement) {
    if (!tree_is_dated(query->chosen.tree))
        return statement->has_parent ? TRAIL("p", OWN_CRUMB) : TRAIL("n", "");
    if (query->kind == BROWSE_SEARCH)
        return DATED_TRAIL(VERSION_OF_ROW, "");
    return statement->has_parent ? DATED_TRAIL("pv.ordinal", OWN_CRUMB) : DATED_TRAIL("v.ordinal", "");
}

/* The link's value, or the node's own where no link was looked up. */
static void add_input_column(Buffer *sql, const StoredTree *tree, size_t node_column, size_t link_column) {
    buffer_format(sql, "CASE WHEN l.ordinal IS NULL THEN n.%s ELSE l.%s END,",
                  tree->nodes.sources[node_column], tree->links.sources[link_column]);
}

const char *statement_write(const BrowseQuery *query, const BrowseStatement *statement, Arena *arena,
                            Error *error) {
    const StoredTree *tree = query->chosen.tree;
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
    if (query->has_trail)
        chosen_add_sql(&sql, &query->chosen, trail_pattern(query, statement));
    if (query->shows_positions)
        chosen_add_sql(&sql, &query->chosen,
                       tree_is_dated(tree) ? DATED_PLACE : "n.ordinal::bigint AS place,");
    chosen_add_sql(&sql, &query->chosen, statement->sql);
    const char *string = buffer_string(&sql);
    return buffer_check(&sql, error) ? string : NULL;
}
