/* The daemon's rules for facts that have no node, and for those that would count twice: see match.c and
 * twice.c in steps/rollup. */
#include "sql/expressions/values.h"
#include "sql/rollup/rollup.h"

static const StepSource *first_source(const BoundStep *step) {
    while (!step->source)
        step = step->inputs->step;
    return step->source;
}

static bool is_same(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

bool rollup_shares_source(const StepRun *run) {
    const StepSource *facts = first_source(run->bound->inputs[INPUT_FACTS].step),
                     *rows = first_source(run->bound->inputs[INPUT_HIERARCHY].step);
    if (facts->schema.catalog && rows->schema.catalog)
        return is_same(facts->schema.catalog->qualified_name, rows->schema.catalog->qualified_name);
    return facts == rows ||
           (is_same(facts->file, rows->file) && (!facts->sheet || is_same(facts->sheet, rows->sheet)));
}

/* The rows of `own`, each with what is known of the nodes that it could mean. */
static const char *match_own_facts(const RollupInSql *rollup) {
    Sql *sql = rollup->sql;
    const SqlRelation *own = &rollup->own;
    const char *on = rollup_match_condition(rollup, own, true);
    /* Facts that lack a `by` column meet several nodes, and must still count once. */
    bool meets_several = rollup->matched_keys - 1 < rollup->expand->by.count;
    const char *facts = meets_several ? sql_extend(sql, *own, "uuid() AS own_row").from : own->from;
    const char *matched = sql_define(sql,
                                     "SELECT facts.*, is_leaf, is_reused, is_excluded, %s AS id"
                                     " FROM %s AS facts LEFT JOIN %s AS nodes ON %s",
                                     sql_spelling(sql, sql_value_through(sql, *own->columns, "facts.@")),
                                     facts, rollup->hierarchy->nodes.from, on);
    return sql_define(sql, "SELECT *, %s AS is_first FROM %s",
                      meets_several ? "row_number() OVER (PARTITION BY own_row ORDER BY is_excluded) = 1"
                                    : "true",
                      matched);
}

/* Adds how many facts meet a condition, and the id and the origin of the first. */
static void count_facts(Buffer *list, const char *name, const char *condition) {
    buffer_format(list,
                  ", coalesce(sum(facts) FILTER (WHERE %s), 0) AS %s,"
                  " min_by(id, ROW(coalesce(first_origin, 0), coalesce(id, ''))) FILTER (WHERE %s) AS %s_id,"
                  " min(first_origin) FILTER (WHERE %s) AS %s_origin",
                  condition, name, condition, name, condition, name);
}

static LostFacts read_facts(const RollupInSql *rollup, const Table *answer, const char *name) {
    Sql *sql = rollup->sql;
    const Column *ids =
        &rollup->run->inputs[INPUT_FACTS].table->columns[rollup->settings->node_parts.items->column];
    const Column *first = &answer->columns[table_find(answer, name)];
    return (LostFacts){(uint64_t)column_value(first, 0).integer, (uint64_t)answer_number(answer, 0, "total"),
                       column_value(first + 1, 0).text,
                       task_locate(sql->task, column_value(first + 2, 0).integer, ids->name), ""};
}

static bool check_own_rows(const RollupInSql *rollup, const char *matched, Error *error) {
    const Measures *measures = &rollup->settings->measures;
    for (size_t i = 0; i < measures->count; i++) {
        Table found;
        if (ignores_repeats(measures->items[i].aggregate))
            continue;
        if (!sql_ask(rollup->sql, &found, error,
                     "SELECT id, first_origin FROM %s WHERE is_reused AND adding%zu > 1"
                     " ORDER BY first_origin, id LIMIT 1",
                     matched, i + 1))
            return false;
        if (!found.row_count)
            continue;
        rollup_refuse_own_rows(rollup->run, &measures->items[i], answer_text(&found, 0, "id"), error);
        error_locate(error, task_locate(rollup->sql->task, answer_number(&found, 0, "first_origin"), NULL));
        return false;
    }
    return true;
}

bool rollup_match_facts(const RollupInSql *rollup, FactMatch *out, Error *error) {
    Sql *sql = rollup->sql;
    Glance glance = {0};
    if (rollup_can_glance(rollup) && !rollup_glance(rollup, &glance, error))
        return false;
    if (glance.are_all_matched) {
        *out = (FactMatch){
            .unmatched.total = glance.total, .is_cleared = glance.is_cleared, .may_have_subtotals = true};
        return true;
    }
    const char *matched = match_own_facts(rollup);
    Buffer list = buffer_make(sql->arena);
    count_facts(&list, "unmatched", "is_first AND coalesce(is_excluded, true)");
    count_facts(&list, "lost", "is_excluded IS NULL");
    Table answer;
    if (!sql_ask(sql, &answer, error,
                 "SELECT coalesce(sum(facts) FILTER (WHERE is_first), 0) AS total, count_if(NOT is_leaf"
                 " AND NOT is_excluded) AS at_parents, count_if(is_reused) AS at_reused%s FROM %s",
                 sql_finish(sql, &list), matched))
        return false;
    *out = (FactMatch){
        matched,           read_facts(rollup, &answer, "unmatched"), read_facts(rollup, &answer, "lost"),
        glance.is_cleared, answer_number(&answer, 0, "at_parents"),  answer_number(&answer, 0, "at_reused")};
    return true;
}

bool rollup_check_facts(const RollupInSql *rollup, const FactMatch *match, Error *error) {
    const RollupSettings *settings = rollup->settings;
    uint64_t total = rollup->is_uncounted ? rollup->facts.rows : match->unmatched.total;
    summary_set(rollup->run, "matched", (int64_t)(total - match->unmatched.count));
    summary_set(rollup->run, "unmatched", (int64_t)match->unmatched.count);
    bool is_fatal = match->lost.count && settings->refuses_unmatched;
    if (match->unmatched.count &&
        !rollup_report_unmatched(rollup->run, is_fatal ? match->lost : match->unmatched, is_fatal, error))
        return false;
    bool is_checked = settings->checks_double_counts && rollup->run->ports[PORT_TOTALS].is_wanted;
    return !is_checked || !match->has_facts_at_reused || !rollup_shares_source(rollup->run) ||
           check_own_rows(rollup, match->rows, error);
}

/* ---- Subtotals ---- */

/* The daemon works out what is below a parent from the leaves up, leaving out the subtotals that it has found
 * on the way. Here there are three readings at once: the children's own amounts, the leaves', and all. */
void subtotals_gather(Totals *totals, size_t measure, const char *amount, const char *weight) {
    static const char *const READINGS[][2] = {{"own", "distance = 0"},
                                              {"children", "distance = 1"},
                                              {"leaves", "distance > 0 AND is_leaf"},
                                              {"below", "distance > 0"}};
    for (size_t i = 0; i < COUNT_OF(READINGS); i++)
        buffer_format(&totals->list, ", sum(IF(%s AND %s <> 0, CAST(%s AS double) * %s)) AS %s%zu",
                      READINGS[i][1], amount, amount, weight, READINGS[i][0], measure);
    const char *start = sql_format(totals->sql, "IF(distance > 0 AND is_leaf AND %s <> 0, start)", amount);
    buffer_format(&totals->list, ", coalesce(min(%s) <> max(%s), false) AS has_several%zu", start, start,
                  measure);
}

bool subtotals_check(const RollupInSql *rollup, size_t measure, const char *cells, Error *error) {
    Sql *sql = rollup->sql;
    const char *parents =
        sql_fill(sql,
                 "SELECT ancestor, own@ AS own, has_several@ AS has_several,"
                 " least(abs(own@ - coalesce(children@, below@)), abs(own@ - coalesce(leaves@, below@)),"
                 " abs(own@ - below@)) / abs(own@) AS gap",
                 sql_format(sql, "%zu", measure));
    Table votes, example;
    if (!sql_ask(sql, &votes, error,
                 "SELECT count(*) AS parents, count_if(is_equal) AS equal,"
                 " CAST(min(IF(is_equal, ancestor)) AS varchar) AS example, bool_or(has_several"
                 " AND gap <= %g) OR min(IF(is_equal, own)) <> max(IF(is_equal, own)) AS is_beyond_chance"
                 " FROM (SELECT *, gap <= IF(has_several, %g, %g) AS is_equal"
                 " FROM (%s FROM %s WHERE own%zu <> 0 AND below%zu IS NOT NULL))",
                 SUBTOTAL_FLOAT_ERROR, SUBTOTAL_ROUNDING, SUBTOTAL_FLOAT_ERROR, parents, cells, measure,
                 measure))
        return false;
    uint64_t equal = (uint64_t)answer_number(&votes, 0, "equal"),
             count = (uint64_t)answer_number(&votes, 0, "parents");
    if (!answer_number(&votes, 0, "is_beyond_chance") || equal * 2 <= count)
        return true;
    if (sql_ask(sql, &example, error, "SELECT %s AS id FROM %s WHERE CAST(node AS varchar) = %s",
                rollup->hierarchy->nodes.columns->sql, rollup->hierarchy->nodes.from,
                sql_string(sql, answer_text(&votes, 0, "example"))))
        rollup_refuse_subtotals(&rollup->settings->measures.items[measure], equal, count,
                                answer_text(&example, 0, "id"), error);
    return false;
}
