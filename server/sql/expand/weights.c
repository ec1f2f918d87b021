/* The weight of each edge that is reached and not cut: see steps/expand/build/weights.c. */
#include "sql/expand/stages.h"
#include "sql/expressions/decimals.h"
#include "sql/expressions/expressions.h"
#include "steps/expand/build/verdicts.h"

/* Trino works out the weight only on the rows that the join leaves. */
static bool store_weights(Expanding *expanding, SqlTable *out, Error *error) {
    Sql *sql = expanding->sql;
    const ExpandSettings *settings = expanding->settings;
    SqlRelation rows = sql_through(sql, &expanding->rows, "listed.@");
    SqlValue weight = sql_cast(sql, sql_expression(sql, settings->weight, &rows), TYPE_DECIMAL);
    if (!sql_blame(sql, settings->step, error, "weight") ||
        !sql_create(sql, out, error,
                    "SELECT parent, child, sum(weight) AS weight, count(*) AS listings,"
                    " count(weight) AS weighed, max(last_origin) AS last_origin"
                    " FROM (SELECT edges.link AS parent, edges.node AS child, %s AS weight, %s AS last_origin"
                    " FROM %s AS listed"
                    " JOIN %s AS edges ON edges.node = listed.node AND edges.link = listed.target"
                    " WHERE NOT edges.is_cut AND (listed.nth_of_edge = 1 OR %s)) GROUP BY parent, child",
                    weight.sql, sql_origin(&rows), expanding->rows.from, expanding->edges,
                    settings->duplicate_weights == DUPLICATES_KEEP_FIRST ? "false" : "NOT listed.is_orphan"))
        return false;
    expanding->hierarchy->weighted = (Jumps){
        expanding->all.is_forest, .tables = {out->name},
        .weights = {{"weight", TYPE_DECIMAL, .precision = DECIMAL_MAX_DIGITS, .scale = weight.scale}}};
    return true;
}

bool expanding_weigh(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const ExpandSettings *settings = expanding->settings;
    SqlTable weights;
    if (!store_weights(expanding, &weights, error))
        return false;
    const char *origin = sql_origin(&expanding->rows),
               *states_loops = settings->states_loops ? "true" : "false";
    Table found;
    if (!sql_ask(sql, &found, error,
                 "SELECT fault, %s AS parent_id, %s AS child_id, last_origin"
                 " FROM (SELECT IF(listings > 1 AND %s, %d, IF(weighed < listings, %d)) AS fault,"
                 " parent, child, last_origin FROM %s UNION ALL SELECT %d, link, node, %s"
                 " FROM %s WHERE is_cut AND NOT %s UNION ALL SELECT %d, node, node, %s FROM %s"
                 " WHERE state = 'self_parent' AND has_link AND NOT %s AND node IN (SELECT node FROM %s))"
                 " WHERE fault IS NOT NULL ORDER BY fault, last_origin, child_id LIMIT 1",
                 key_id(expanding, "parent"), key_id(expanding, "child"),
                 settings->duplicate_weights == DUPLICATES_FAIL ? "true" : "false", WEIGHT_REPEATED,
                 WEIGHT_NULL, weights.name, WEIGHT_CUT, origin, expanding->edges, states_loops,
                 WEIGHT_ON_ITSELF, origin, expanding->rows.from, states_loops, expanding->placed))
        return false;
    if (!found.row_count)
        return true;
    refuse_weight_of((WeightFault)answer_number(&found, 0, "fault"), answer_text(&found, 0, "parent_id"),
                     answer_text(&found, 0, "child_id"), error);
    error_locate(error, task_locate(sql->task, answer_number(&found, 0, "last_origin"), NULL));
    return blame_option(settings->step, "weight", error);
}
