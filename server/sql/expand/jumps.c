#include "sql/expand/jumps.h"

#include "sql/expressions/decimals.h"

#include <inttypes.h>

static SqlValue product(Sql *sql, SqlValue left, const char *left_sql, SqlValue right,
                        const char *right_sql) {
    left.sql = left_sql;
    right.sql = right_sql;
    return decimal_weigh(sql, left, right);
}

static SqlValue stored_weight(SqlValue value) {
    return (SqlValue){"weight", TYPE_DECIMAL, .precision = DECIMAL_MAX_DIGITS, .scale = value.scale};
}

/* `rows` gets the size of the new table. An empty one is not kept. */
static bool double_last(Sql *sql, Jumps *jumps, uint64_t *rows, Error *error) {
    if (jumps->count == MAX_JUMPS)
        return FAIL(error, ERROR_UNSUPPORTED_ON_ENGINE, "the hierarchy is too deep for the engine");
    const char *last = jumps->tables[jumps->count - 1], *total = "";
    SqlValue weight = jumps->weights[jumps->count - 1];
    if (weight.sql) {
        weight = product(sql, weight, "above.weight", weight, "below.weight");
        total = sql_format(sql, ", %s(%s) AS weight", jumps->is_forest ? "" : "sum", weight.sql);
        jumps->weights[jumps->count] = stored_weight(weight);
    }
    SqlTable table;
    if (!sql_create(sql, &table, error,
                    "SELECT above.parent, below.child%s FROM %s AS below"
                    " JOIN %s AS above ON above.child = below.parent%s",
                    total, last, last, jumps->is_forest ? "" : " GROUP BY 1, 2"))
        return false;
    if ((*rows = table.rows))
        jumps->tables[jumps->count++] = table.name;
    return true;
}

/* The nodes at which long walks start, and those at which they end, get fewer as the length grows. Once they
 * do not, they are just those above and below loops. */
static bool check_for_loops(Sql *sql, Jumps *jumps, Error *error) {
    static const char ENDS[] = "(SELECT count(DISTINCT parent) + count(DISTINCT child) FROM @)";
    Table answer;
    if (!sql_ask(sql, &answer, error, "SELECT %s = %s AS is_settled",
                 sql_fill(sql, ENDS, jumps->tables[jumps->count - 2]),
                 sql_fill(sql, ENDS, jumps->tables[jumps->count - 1])))
        return false;
    jumps->has_loops = answer_number(&answer, 0, "is_settled");
    return true;
}

/* Around a loop the tables cannot go on shrinking, so only a round that does not is looked at. */
bool jumps_make(Sql *sql, Jumps *jumps, uint64_t edge_count, Error *error) {
    jumps->count = 1;
    for (uint64_t rows = edge_count, before; rows && !jumps->has_loops;) {
        before = rows;
        if (!double_last(sql, jumps, &rows, error) ||
            (rows >= before && !jumps->weights->sql && !check_for_loops(sql, jumps, error)))
            return false;
    }
    return true;
}

/* So far they serve for a walk down to the core and on from it. */
bool jumps_lengthen(Sql *sql, Jumps *jumps, uint64_t length, Error *error) {
    uint64_t wanted = (UINT64_C(1) << (jumps->count - 1)) + length, rows;
    while (UINT64_C(1) << jumps->count <= wanted)
        if (!double_last(sql, jumps, &rows, error))
            return false;
    return true;
}

const char *jumps_core(Sql *sql, const Jumps *jumps) {
    const char *last = jumps->tables[jumps->count - 1];
    return sql_define(sql, "SELECT parent AS node FROM %s INTERSECT SELECT child FROM %s", last, last);
}

/* Each row goes on twice: as it is, and over the jump if it has one. */
static Reach take_or_leave(Sql *sql, const Jumps *jumps, size_t number, WalkDirection direction,
                           Reach reach) {
    const char *near = direction == WALK_UP ? "child" : "parent",
               *far = direction == WALK_UP ? "parent" : "child";
    const char *length = sql_format(sql, "IF(moves, %" PRIu64 ", 0)", UINT64_C(1) << number), *weight = "";
    bool is_tree_walk = jumps->is_forest && !jumps->has_loops;
    if (reach.weight.sql) {
        SqlValue factor = jumps->weights[number];
        reach.weight =
            product(sql, reach.weight, "walked.weight", factor,
                    decimal_cast(sql, "IF(moves, jump.weight, 1)", DECIMAL_MAX_DIGITS, factor.scale).sql);
        weight = sql_format(sql, ", %s(%s) AS weight", is_tree_walk ? "" : "sum", reach.weight.sql);
        reach.weight = stored_weight(reach.weight);
    }
    /* With at most one jump for a row, the join can come first and so meet half the rows. */
    const char *pattern = jumps->is_forest && direction == WALK_UP
                              ? "LEFT JOIN @1 AS jump ON jump.@2 = walked.node"
                                " CROSS JOIN UNNEST(IF(jump.@2 IS NULL, ARRAY[false], ARRAY[false,"
                                " true])) AS choice(moves)"
                              : "CROSS JOIN UNNEST(ARRAY[false, true]) AS choice(moves) LEFT JOIN @1 AS jump"
                                " ON jump.@2 = walked.node AND moves WHERE NOT moves OR jump.@2 IS NOT NULL";
    reach.from = sql_define(sql,
                            "SELECT start, IF(moves, jump.%s, node) AS node, %s(distance + %s) AS distance,"
                            " %s(longest + %s) AS longest%s FROM %s AS walked %s%s",
                            far, is_tree_walk ? "" : "min", length, is_tree_walk ? "" : "max", length, weight,
                            reach.from, SQL_APPLY(sql, pattern, jumps->tables[number], near),
                            is_tree_walk ? "" : " GROUP BY 1, 2");
    return reach;
}

/* The longest jumps are the rarest, so taking them first keeps the rows few for longest. */
Reach jumps_walk(Sql *sql, const Jumps *jumps, WalkDirection direction, const char *seeds) {
    Reach reach = {sql_define(
        sql,
        "SELECT start, node, CAST(distance AS bigint) AS distance, CAST(distance AS bigint) AS longest,"
        " CAST(1 AS decimal(38, 0)) AS weight FROM (%s) AS seeds(start, node, distance)",
        seeds)};
    if (jumps->weights->sql)
        reach.weight = stored_weight((SqlValue){0});
    for (size_t number = jumps->count; number-- > 0;)
        reach = take_or_leave(sql, jumps, number, direction, reach);
    return reach;
}

const char *jumps_find_tops(Sql *sql, const Jumps *jumps, const char *from) {
    Buffer joins = buffer_make(sql->arena), level = buffer_make(sql->arena);
    const char *top = "placed.node";
    for (size_t number = jumps->count; number-- > 0;) {
        buffer_format(&joins, " LEFT JOIN %s AS jump%zu ON jump%zu.child = coalesce(%s, NULL)",
                      jumps->tables[number], number, number, top);
        sql_list(&level, " + ", "IF(jump%zu.child IS NULL, 0, %" PRIu64 ")", number, UINT64_C(1) << number);
        top = sql_format(sql, "jump%zu.parent, %s", number, top);
    }
    return sql_define(sql,
                      "SELECT placed.*, coalesce(%s) AS top, CAST(%s AS bigint) AS level FROM %s AS placed%s",
                      top, sql_finish(sql, &level), from, sql_finish(sql, &joins));
}
