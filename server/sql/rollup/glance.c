/* Most roll-ups lose no fact and add no subtotal. Over a forest with routes, one statement can show both.
 *
 * Subtotals are refused if more than half of the parents with an amount equal what is below them. Most
 * parents have only leaves for children, and those can be compared without a climb. If those that differ
 * are half of all parents, the check would pass. */
#include "sql/rollup/rollup.h"

static const SqlValue *own_sum(const RollupInSql *rollup, size_t measure) {
    const SqlValue *sum = &rollup->own.columns[rollup->keys.count + 2 * measure];
    bool is_sum = rollup->settings->measures.items[measure].aggregate == AGGREGATE_SUM;
    return is_sum && type_is_number(sum->type) ? sum : NULL;
}

/* A row of `own` then has at most one node, and a node one total, which is the plain sum of those below. */
bool rollup_can_glance(const RollupInSql *rollup) {
    const RollupSettings *settings = rollup->settings;
    bool has_sum = false;
    for (size_t i = 0; i < settings->measures.count; i++)
        has_sum |= own_sum(rollup, i) != NULL;
    return has_sum && settings->checks_double_counts && rollup->hierarchy->routes &&
           !rollup->expand->weight && !rollup->expand->by.count && !settings->by.count;
}

/* Each node goes to its parent's family, and a parent to its own as well. */
static const char *gather_families(const RollupInSql *rollup) {
    Sql *sql = rollup->sql;
    Buffer sums = buffer_make(sql->arena);
    for (size_t i = 0; i < rollup->settings->measures.count; i++) {
        if (own_sum(rollup, i))
            buffer_format(
                &sums,
                ", sum(IF(is_head AND facts.%1$s <> 0, CAST(facts.%1$s AS double))) AS own%2$zu,"
                " sum(IF(NOT is_head AND facts.%1$s <> 0, CAST(facts.%1$s AS double))) AS below%2$zu",
                own_sum(rollup, i)->sql, i);
    }
    return sql_define(
        sql,
        "SELECT count(IF(NOT is_head, facts.facts)) AS matched, sum(IF(NOT is_head, facts.facts)) AS total,"
        " bool_and(is_head OR is_leaf) AS has_only_leaves%s FROM %s AS nodes LEFT JOIN %s AS facts ON %s"
        " CROSS JOIN UNNEST(ARRAY[node, link], ARRAY[true, false]) AS member(family, is_head)"
        " WHERE NOT (is_head AND is_leaf) GROUP BY family",
        sql_finish(sql, &sums), rollup->hierarchy->nodes.from, rollup->own.from,
        rollup_match_condition(rollup, &rollup->own, true));
}

bool rollup_glance(const RollupInSql *rollup, Glance *out, Error *error) {
    Sql *sql = rollup->sql;
    size_t count = rollup->settings->measures.count;
    Buffer votes = buffer_make(sql->arena);
    for (size_t i = 0; i < count; i++) {
        if (own_sum(rollup, i))
            buffer_format(
                &votes,
                ", 2 * count_if(has_only_leaves AND abs(own%1$zu - below%1$zu) > %2$g * abs(own%1$zu))"
                " >= count(own%1$zu) AS is_cleared%1$zu",
                i, 2 * SUBTOTAL_ROUNDING);
    }
    Table answer;
    out->is_cleared = SQL_NEW(sql, bool, count);
    if (!sql_ask(sql, &answer, error, "SELECT sum(matched) AS matched, sum(total) AS total%s FROM %s",
                 sql_finish(sql, &votes), gather_families(rollup)))
        return false;
    out->are_all_matched = (uint64_t)answer_number(&answer, 0, "matched") == rollup->own.rows;
    out->total = (uint64_t)answer_number(&answer, 0, "total");
    for (size_t i = 0, column = 2; i < count; i++)
        out->is_cleared[i] = !own_sum(rollup, i) || column_value(&answer.columns[column++], 0).integer;
    return true;
}
