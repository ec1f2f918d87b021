/* In a forest each node climbs to its top, and that says all. In a graph the levels come down from the tops,
 * and the row that each node shows is chosen afterwards. */
#include "sql/expand/stages.h"

static bool keep(Expanding *expanding, const char *query, Error *error) {
    SqlTable table;
    if (!sql_create(expanding->sql, &table, error, "%s", query))
        return false;
    expanding->placed = table.name;
    expanding->reached_count = table.rows;
    return true;
}

static bool may_lose_nodes(const Expanding *expanding) {
    return expanding->all.has_loops ||
           (expanding->counts.orphans && expanding->settings->orphans == ORPHANS_DROP);
}

static bool place_forest(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const char *shown = sql_where(sql, expanding->rows, "link IS NOT NULL OR is_own AND is_root").from;
    const char *roots =
        may_lose_nodes(expanding)
            ? sql_format(sql, " WHERE top IN (SELECT node FROM %s WHERE is_root)", expanding->rows.from)
            : "";
    if (!keep(expanding,
              sql_format(sql, "SELECT *, level AS load_level FROM %s%s",
                         jumps_find_tops(sql, &expanding->all, shown), roots),
              error))
        return false;
    expanding->edges =
        sql_define(sql, "SELECT *, false AS is_cut FROM %s WHERE link IS NOT NULL", expanding->placed);
    /* No jump from a reached node leads to a loop, since it would have to leave its tree. */
    expanding->hierarchy->jumps = expanding->all;
    expanding->hierarchy->jumps.has_loops = false;
    expanding->hierarchy->edge_count = (uint64_t)expanding->counts.edges;
    return true;
}

static bool walk_down(Expanding *expanding, const Jumps *jumps, const char *tops, const char **out,
                      Error *error) {
    Sql *sql = expanding->sql;
    SqlTable table;
    Reach reach = jumps_walk(sql, jumps, WALK_DOWN, sql_format(sql, "SELECT 0, node, 0 FROM %s", tops));
    if (!sql_create(sql, &table, error, "SELECT node, distance, longest FROM %s", reach.from))
        return false;
    *out = table.name;
    return true;
}

/* A root is no top if an edge from a reached node enters it, or its loop, from outside. */
static const char *keep_tops(const Expanding *expanding, const char *roots, const char *reached) {
    Sql *sql = expanding->sql;
    const char *loops = expanding->on_loops
                            ? expanding->on_loops
                            : sql_define(sql, "SELECT node, 0 AS entry FROM %s WHERE false", roots);
    const char *entering = sql_define(
        sql,
        "SELECT edges.child, own.entry FROM %s AS edges LEFT JOIN %s AS own ON own.node = edges.child"
        " LEFT JOIN %s AS above ON above.node = edges.parent"
        " WHERE edges.parent IN (SELECT node FROM %s) AND NOT coalesce(own.entry = above.entry, false)",
        expanding->all.tables[0], loops, loops, reached);
    return sql_define(sql,
                      "SELECT node FROM %s EXCEPT SELECT child FROM %s EXCEPT SELECT node FROM %s"
                      " WHERE entry IN (SELECT entry FROM %s)",
                      roots, entering, loops, entering);
}

/* Sets `edges` and the hierarchy's jumps. `longest` gets the levels over the edges that are not cut. */
static bool cut_edges(Expanding *expanding, const char *levels, const char **longest, Error *error) {
    Sql *sql = expanding->sql;
    SqlHierarchy *hierarchy = expanding->hierarchy;
    if (expanding->core && !expanding_cut_loops(expanding, levels, error))
        return false;
    const char *is_cut =
        expanding->cuts
            ? sql_format(sql,
                         "EXISTS (SELECT 1 FROM %s AS cuts WHERE cuts.child = node AND cuts.parent = link)",
                         expanding->cuts)
            : "false";
    expanding->edges = sql_define(sql, "SELECT *, %s AS is_cut FROM %s WHERE link IN (SELECT node FROM %s)",
                                  is_cut, expanding->rows.from, levels);
    hierarchy->jumps = expanding->all;
    hierarchy->edge_count = (uint64_t)expanding->counts.edges;
    *longest = levels;
    if (!may_lose_nodes(expanding))
        return true;
    SqlTable edges;
    if (!sql_create(sql, &edges, error, "SELECT * FROM %s", expanding->edges))
        return false;
    expanding->edges = edges.name;
    hierarchy->edge_count = edges.rows;
    Jumps open = {.tables = {sql_define(sql, "SELECT link AS parent, node AS child FROM %s WHERE NOT is_cut",
                                        edges.name)}};
    if (!jumps_make(sql, &open, edges.rows, error))
        return false;
    if (!expanding->cuts || !expanding->settings->keeps_loops)
        hierarchy->jumps = open;
    return !expanding->cuts ||
           walk_down(expanding, &open, sql_define(sql, "SELECT node FROM %s WHERE distance = 0", levels),
                     longest, error);
}

/* A node shows the earliest row whose parent is one level up. Those rows draw a forest, which has the tops.
 */
static bool choose_rows(Expanding *expanding, const char *levels, const char *longest, Error *error) {
    Sql *sql = expanding->sql;
    if (!keep(expanding,
              sql_format(
                  sql,
                  "SELECT * FROM (SELECT listed.*, own.distance AS depth, deepest.longest AS load_level,"
                  " row_number() OVER (PARTITION BY listed.node ORDER BY nth) AS choice FROM %s AS listed"
                  " JOIN %s AS own ON own.node = listed.node JOIN %s AS deepest ON deepest.node = listed.node"
                  " LEFT JOIN %s AS above ON above.node = listed.link"
                  " WHERE IF(own.distance = 0, is_own, above.distance = own.distance - 1)) WHERE choice = 1",
                  expanding->rows.from, levels, longest, levels),
              error))
        return false;
    Jumps forest = {true,
                    .tables = {sql_define(sql, "SELECT link AS parent, node AS child FROM %s WHERE depth > 0",
                                          expanding->placed)}};
    return jumps_make(sql, &forest, expanding->reached_count + 1, error) &&
           keep(expanding,
                sql_format(sql, "SELECT * FROM %s", jumps_find_tops(sql, &forest, expanding->placed)), error);
}

static bool place_graph(Expanding *expanding, Error *error) {
    const char *roots = sql_where(expanding->sql, expanding->rows, "is_own AND is_root").from, *levels,
               *longest;
    if (!walk_down(expanding, &expanding->all, roots, &levels, error))
        return false;
    if (expanding->counts.roots_with_parents &&
        !walk_down(expanding, &expanding->all, keep_tops(expanding, roots, levels), &levels, error))
        return false;
    return cut_edges(expanding, levels, &longest, error) && choose_rows(expanding, levels, longest, error);
}

bool expanding_place_nodes(Expanding *expanding, Error *error) {
    return (expanding->all.is_forest ? place_forest : place_graph)(expanding, error);
}
