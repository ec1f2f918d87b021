/* The short way for the usual table: a shallow forest with nothing wrong.
 *
 * Most of its nodes are leaves, and they are left out of the rounds. Each parent gets an array of itself and
 * all above it, which grows fourfold in each round. Any node's level, top and ancestors are then one join
 * away. Arrays would be too long for a deep forest, and endless on a loop, so those are left to jumps.c.
 *
 * In a small table a statement costs more than its rows do. So the first one climbs eight levels from every
 * node at once, which is often all. */
#include "sql/expand/stages.h"

enum { GROWTH = 4, USUAL_LENGTH = 16, LONGEST = 64, FEW_NODES = 500000, FIRST_CLIMB = 8 };

/* `next` is the node above a route's end, or null once that is the top. */
static bool lengthen(Sql *sql, SqlTable *routes, Error *error) {
    return sql_create(sql, routes, error, "%s",
                      sql_fill(sql,
                               "SELECT a.node, concat(a.route, coalesce(b.route, ARRAY[]),"
                               " coalesce(c.route, ARRAY[]), coalesce(d.route, ARRAY[])) AS route, d.next"
                               " FROM @ AS a LEFT JOIN @ AS b ON b.node = a.next"
                               " LEFT JOIN @ AS c ON c.node = b.next LEFT JOIN @ AS d ON d.node = c.next",
                               routes->name));
}

/* `routes` has each `node` with its `route`. */
static bool adopt_routes(Expanding *expanding, const char *routes, Error *error) {
    expanding->edges = sql_define(expanding->sql, "SELECT *, false AS is_cut FROM %s WHERE link IS NOT NULL",
                                  expanding->rows.from);
    expanding->reached_count = expanding->hierarchy->nodes.rows = (uint64_t)expanding->counts.nodes;
    expanding->hierarchy->jumps = expanding->all;
    expanding->hierarchy->edge_count = (uint64_t)expanding->counts.edges;
    expanding->hierarchy->routes = routes;
    return sql_check(expanding->sql, error);
}

/* `above` has the routes that lead up from a node's `key`, which is its `node` or its `link`. */
static void place_nodes(Expanding *expanding, const char *above, const char *key) {
    expanding->placed = sql_define(
        expanding->sql,
        "SELECT listed.*, coalesce(above.top, node) AS top, coalesce(length, 0) AS level,"
        " coalesce(length, 0) AS load_level, coalesce(above.route, ARRAY[]) AS route FROM %s AS listed"
        " LEFT JOIN (SELECT node AS start, route, cardinality(route) AS length, element_at(route, -1) AS top"
        " FROM %s) AS above ON above.start = %s",
        expanding->linked, above, key);
}

/* `routes` are the parents', and have `length` nodes unless they are finished. */
static bool grow_routes(Expanding *expanding, SqlTable routes, uint64_t length, Error *error) {
    for (uint64_t unfinished = routes.rows; unfinished; length *= GROWTH) {
        if (length >= LONGEST || (length >= USUAL_LENGTH && unfinished > routes.rows / 2))
            return true;
        Table answer;
        if (!lengthen(expanding->sql, &routes, error) ||
            !sql_ask(expanding->sql, &answer, error, "SELECT count(next) AS unfinished FROM %s", routes.name))
            return false;
        unfinished = (uint64_t)answer_number(&answer, 0, "unfinished");
    }
    place_nodes(expanding, routes.name, "link");
    return adopt_routes(expanding, expanding->placed, error);
}

static bool start_with_parents(Expanding *expanding, Error *error) {
    SqlTable routes;
    return sql_create(
               expanding->sql, &routes, error,
               "SELECT node, ARRAY[node] AS route, link AS next FROM %s WHERE node IN (SELECT link FROM %s)",
               expanding->linked, expanding->linked) &&
           grow_routes(expanding, routes, 1, error);
}

/* A route has one node too many if its top is out of reach. */
static const char *climb_from_all(const Expanding *expanding) {
    Sql *sql = expanding->sql;
    const char *links = expanding->linked;
    Buffer route = buffer_make(sql->arena), joins = buffer_make(sql->arena);
    for (int level = 1; level <= FIRST_CLIMB; level++) {
        buffer_format(&route, ", up%d.link", level);
        buffer_format(&joins, " LEFT JOIN %s AS up%d ON up%d.node = up%d.link", links, level, level,
                      level - 1);
    }
    return sql_define(sql,
                      "SELECT up0.*, up0.node NOT IN (SELECT link FROM %s WHERE link IS NOT NULL) AS is_leaf,"
                      " filter(ARRAY[up0.link%s], above -> above IS NOT NULL) AS route FROM %s AS up0%s",
                      links, sql_finish(sql, &route), links, sql_finish(sql, &joins));
}

/* Iceberg gathers statistics on each column that it writes, so what follows from a route is not stored. */
static bool start_with_all(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    SqlRelation carried = expanding_carried_columns(expanding);
    Buffer list = buffer_make(sql->arena);
    buffer_add_string(&list, "node, route, is_leaf");
    carried = sql_add_select_list(sql, &carried, &list);
    SqlTable table;
    if (!sql_create(sql, &table, error, "SELECT %s FROM %s", sql_finish(sql, &list),
                    climb_from_all(expanding)))
        return false;
    const char *nodes = sql_define(sql,
                                   "SELECT *, element_at(route, 1) AS link, cardinality(route) AS level,"
                                   " cardinality(route) AS load_level FROM %s",
                                   table.name);
    if (!expanding_count_levels(expanding, nodes, error))
        return false;
    const Table *levels = &expanding->levels;
    if (!levels->row_count || answer_number(levels, levels->row_count - 1, "level") <= FIRST_CLIMB) {
        place_nodes(expanding, nodes, "node");
        expanding_describe_nodes(expanding, &carried, nodes, true);
        expanding->hierarchy->nodes.is_cheap = true;
        return adopt_routes(expanding, nodes, error);
    }
    expanding->levels = (Table){0};
    SqlTable routes = {
        sql_define(sql,
                   "SELECT node, node || slice(route, 1, %d) AS route, element_at(route, %d) AS next"
                   " FROM %s WHERE NOT is_leaf",
                   FIRST_CLIMB - 1, FIRST_CLIMB, nodes),
        ROW_COUNT_UNKNOWN};
    return grow_routes(expanding, routes, FIRST_CLIMB, error);
}

bool expanding_try_routes(Expanding *expanding, Error *error) {
    const RowCounts *counts = &expanding->counts;
    if (counts->shared || counts->faults || counts->repeats)
        return true;
    return (counts->nodes <= FEW_NODES ? start_with_all : start_with_parents)(expanding, error);
}
