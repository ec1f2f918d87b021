/* The short way for the usual table: a shallow forest with nothing wrong.
 *
 * Most of its nodes are leaves, and they are left out of the rounds. Each parent gets an array of itself and
 * all above it, which grows fourfold in each round. Any node's level, top and ancestors are then one join
 * away. Arrays would be too long for a deep forest, and endless on a loop, so those are left to jumps.c. */
#include "sql/expand/stages.h"

enum { GROWTH = 4, USUAL_LENGTH = 16, LONGEST = 64 };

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

static void place_by_routes(Expanding *expanding, const char *routes) {
    Sql *sql = expanding->sql;
    const char *rows = expanding->rows.from;
    expanding->placed = sql_define(
        sql,
        "SELECT listed.*, coalesce(above.top, node) AS top, coalesce(length, 0) AS level,"
        " coalesce(length, 0) AS load_level, coalesce(above.route, ARRAY[]) AS route FROM %s AS listed"
        " LEFT JOIN (SELECT node AS parent, route, cardinality(route) AS length, element_at(route, -1) AS top"
        " FROM %s) AS above ON above.parent = link",
        rows, routes);
    expanding->edges = sql_define(sql, "SELECT *, false AS is_cut FROM %s WHERE link IS NOT NULL", rows);
    expanding->reached_count = (uint64_t)expanding->counts.nodes;
    expanding->hierarchy->jumps = expanding->all;
    expanding->hierarchy->edge_count = (uint64_t)expanding->counts.edges;
    expanding->hierarchy->routes = expanding->placed;
}

bool expanding_try_routes(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const RowCounts *counts = &expanding->counts;
    SqlTable routes;
    if (counts->shared || counts->faults || counts->repeats)
        return true;
    if (!sql_create(
            sql, &routes, error,
            "SELECT node, ARRAY[node] AS route, link AS next FROM %s WHERE node IN (SELECT link FROM %s)",
            expanding->rows.from, expanding->rows.from))
        return false;
    for (uint64_t length = 1, unfinished = routes.rows; unfinished; length *= GROWTH) {
        if (length >= LONGEST || (length >= USUAL_LENGTH && unfinished > routes.rows / 2))
            return true;
        Table answer;
        if (!lengthen(sql, &routes, error) ||
            !sql_ask(sql, &answer, error, "SELECT count(next) AS unfinished FROM %s", routes.name))
            return false;
        unfinished = (uint64_t)answer_number(&answer, 0, "unfinished");
    }
    place_by_routes(expanding, routes.name);
    return sql_check(sql, error);
}
