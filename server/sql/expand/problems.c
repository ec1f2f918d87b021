/* Lists the problems, with the daemon's own hints, and fails the job over them by its rules. */
#include "shapes/ids.h"
#include "sql/expand/stages.h"
#include "sql/expressions/values.h"
#include "steps/expand/build/verdicts.h"
#include "steps/expand/ports/ports.h"

/* ---- Parents that have no row: see steps/expand/build/hints.c ---- */

static const char *is_among(Sql *sql, const char *text, const char *const *words) {
    Buffer list = buffer_make(sql->arena);
    for (; *words; words++)
        sql_list(&list, ", ", "lower(%s)", sql_string(sql, text_of(*words)));
    return sql_format(sql, "lower(%s) IN (%s)", text, sql_finish(sql, &list));
}

static const char *loose_key(const Expanding *expanding, const char *key) {
    Sql *sql = expanding->sql;
    const char *form = sql_format(sql,
                                  "regexp_replace(ltrim(replace(lower(%s), ' '), '0'), "
                                  "'^([0-9]*)(?:([.][0-9]*[1-9])|[.])0*\\z', '$1$2')",
                                  sql_trim(sql, key_id(expanding, key)));
    return key_beside(expanding, key, form);
}

/* For each missing parent: its `node`, the `cause` that is likely, and the key of the node that it is
 * `alike`. */
static const char *find_suspects(const Expanding *expanding) {
    Sql *sql = expanding->sql;
    const char *id = key_id(expanding, "missing.node"),
               *likes = sql_format(sql, "SELECT node, node AS alike, 0 AS cause FROM %s WHERE false",
                                   expanding->missing);
    const char *listed =
        sql_define(sql, "SELECT node FROM %s WHERE is_own AND node IS NOT NULL AND state <> 'implied'",
                   expanding->rows.from);
    if (!expanding->hierarchy->has_number_keys)
        likes = sql_format(
            sql,
            "SELECT node, min_by(alike, ROW(rank, alike)) AS alike, IF(min(rank) = 0, %d, %d) AS cause"
            " FROM (SELECT missing.node, listed.node AS alike, 0 AS rank FROM %s AS listed"
            " JOIN %s AS missing ON %s = %s UNION ALL SELECT missing.node, listed.node, rank"
            " FROM %s AS missing CROSS JOIN UNNEST(flatten(transform(ARRAY[',', ';', '|', chr(10)],"
            " mark -> IF(strpos(%s, mark) > 0, split(%s, mark), ARRAY[])))) WITH ORDINALITY AS pieces(piece,"
            " rank) JOIN %s AS listed ON listed.node = %s) GROUP BY node",
            CAUSE_NEAR_MISS, CAUSE_SEVERAL_PARENTS, listed, expanding->missing,
            loose_key(expanding, "listed.node"), loose_key(expanding, "missing.node"), expanding->missing, id,
            id, listed, key_beside(expanding, "missing.node", sql_trim(sql, "piece")));
    return sql_format(sql,
                      "SELECT missing.node, alike, coalesce(cause, IF(%s OR %s, %d, %d)) AS cause,"
                      " %s AS means_null FROM %s AS missing"
                      " LEFT JOIN (%s) AS likes ON likes.node = missing.node",
                      is_among(sql, id, NULL_WORDS), is_among(sql, id, ROOT_WORDS), CAUSE_ROOT_MARKER,
                      CAUSE_UNKNOWN, is_among(sql, id, NULL_WORDS), expanding->missing, likes);
}

/* Each suspect in `start`, with the id that it resembles and all above that in `node`. */
static const char *find_above_alike(const Expanding *expanding, const char *suspects) {
    Sql *sql = expanding->sql;
    if (expanding->hierarchy->routes)
        return sql_define(
            sql,
            "SELECT suspects.node AS start, ancestor AS node FROM %s AS suspects JOIN %s AS routes"
            " ON routes.node = alike CROSS JOIN UNNEST(routes.node || route) AS up(ancestor)",
            suspects, expanding->hierarchy->routes);
    const char *seeds = sql_format(sql, "SELECT node, alike, 0 FROM %s WHERE alike IS NOT NULL", suspects);
    return jumps_walk(sql, &expanding->all, WALK_UP, seeds).from;
}

/* Warns of them. In a list of edges, `refusal` gets the error for one that is a root by mistake. */
static bool warn_of_suspects(const Expanding *expanding, const char *suspects, Error *refusal, Error *error) {
    enum { MOST_WARNINGS = 20 };
    Sql *sql = expanding->sql;
    bool is_edge_list = expanding->settings->roles.is_edge_list;
    const char *above = find_above_alike(expanding, suspects);
    const char *is_false =
        is_edge_list
            ? sql_format(
                  sql, "IF(alike IS NULL, means_null, node NOT IN (SELECT node FROM %s WHERE start = node))",
                  above)
            : "false";
    Table found;
    if (!sql_ask(sql, &found, error,
                 "SELECT %s AS id, %s AS alike, cause, %s AS is_false, first_origin"
                 " FROM %s JOIN (SELECT named, min(%s) AS first_origin FROM %s GROUP BY named)"
                 " ON named = node WHERE cause %s %d ORDER BY is_false DESC, first_origin, id LIMIT %d",
                 key_id(expanding, "node"), key_id(expanding, "alike"), is_false, suspects,
                 sql_origin(&expanding->rows), expanding->rows.from, is_edge_list ? "<>" : "=",
                 is_edge_list ? CAUSE_UNKNOWN : CAUSE_NEAR_MISS, is_edge_list ? MOST_WARNINGS : 1))
        return false;
    const char *column = expanding->run->inputs->table->columns[expanding->settings->roles.parent].name;
    for (size_t row = 0; row < found.row_count; row++) {
        OddParent parent = {answer_text(&found, row, "id"), answer_text(&found, row, "alike"),
                            (Cause)answer_number(&found, row, "cause"),
                            task_locate(sql->task, answer_number(&found, row, "first_origin"), column)};
        warn_of_parent(sql->task, parent, is_edge_list);
        if (!row && answer_number(&found, row, "is_false"))
            refuse_false_root(expanding->settings, parent, refusal);
    }
    return true;
}

/* ---- The list ---- */

static const char *word_causes(const Expanding *expanding) {
    Sql *sql = expanding->sql;
    const char *quoted[] = {
        [QUOTES_NOTHING] = "''",
        [QUOTES_PARENT] = "substr(parent_text, 1, 120)",
        [QUOTES_OTHER_ID] = sql_format(sql, "substr(%s, 1, 120)", key_id(expanding, "alike")),
        [QUOTES_OTHER_ROW] =
            sql_format(sql, "CAST(%s AS varchar)",
                       sql_origin_row(sql, sql_format(sql, "IF(kind = %d, first_origin, edge_origin)",
                                                      PROBLEM_DUPLICATE_ID)))};
    Buffer cases = buffer_make(sql->arena);
    for (Cause cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++)
        buffer_format(&cases, " WHEN %d THEN %s || %s || %s", cause, sql_text(sql, CAUSE_HINTS[cause].before),
                      quoted[CAUSE_HINTS[cause].quotes], sql_string(sql, text_of(CAUSE_HINTS[cause].after)));
    return sql_format(sql, "CASE cause%s END", sql_finish(sql, &cases));
}

static const char *join_if_there(Sql *sql, const char *table, const char *columns, const char *alias,
                                 const char *key) {
    return sql_format(sql, " LEFT JOIN (SELECT %s FROM %s) AS %s ON %s.node = listed.%s", columns, table,
                      alias, alias, key);
}

/* The rows with all that the kinds of problem are told by. */
static const char *gather_evidence(const Expanding *expanding, const char *suspects) {
    Sql *sql = expanding->sql;
    const char *none = sql_define(
        sql, "SELECT node, 0 AS entry, node AS alike, 0 AS cause FROM %s WHERE false", expanding->rows.from);
    const char *loops = expanding->on_loops ? expanding->on_loops : none;
    bool loses_nodes = expanding->reached_count < (uint64_t)expanding->counts.nodes;
    const char *joined = sql_define(
        sql,
        "SELECT listed.*, own.entry IS NOT NULL AS is_on_loop,"
        " coalesce(own.entry = above.entry, false) AS is_loop_edge, below.node IS NOT NULL AS is_below,"
        " %s AS is_reached, suspect.alike, suspect.cause AS parent_cause FROM %s AS listed%s%s%s%s%s",
        loses_nodes ? "reached.node IS NOT NULL" : "true", expanding->rows.from,
        join_if_there(sql, loops, "node, entry", "own", "node"),
        join_if_there(sql, loops, "node, entry", "above", "link"),
        join_if_there(sql, expanding->below ? expanding->below : none, "node", "below", "node"),
        join_if_there(sql, suspects ? suspects : none, "node, alike, cause", "suspect", "named"),
        loses_nodes ? join_if_there(sql, expanding->placed, "node", "reached", "node") : "");
    return sql_define(sql, "SELECT *, %s AS first_on_loop FROM %s",
                      expanding->on_loops && expanding->counts.repeats
                          ? "min(IF(is_loop_edge, nth)) OVER (PARTITION BY node)"
                          : "nth",
                      joined);
}

static const char *list_problems(const Expanding *expanding, const char *suspects, Cause of_orphans) {
    Sql *sql = expanding->sql;
    const char *repeats_id =
        expanding->settings->roles.is_edge_list ? "false" : "node IS NOT NULL AND nth > 1";
    const struct {
        const char *condition;
        const char *cause;
    } kinds[PROBLEM_KIND_COUNT] = {
        [PROBLEM_MISSING_ID] = {"state = 'missing_id'", "0"},
        [PROBLEM_SELF_PARENT] = {"state = 'self_parent'", "0"},
        [PROBLEM_ORPHAN] = {"state = 'orphan'",
                            sql_format(sql, "coalesce(nullif(parent_cause, 0), %d)", of_orphans)},
        [PROBLEM_DUPLICATE_ID] = {repeats_id, sql_format(sql, "%d", CAUSE_SAME_ID)},
        [PROBLEM_DUPLICATE_EDGE] = {"target IS NOT NULL AND nth_of_edge > 1 AND NOT is_orphan",
                                    sql_format(sql, "%d", CAUSE_SAME_EDGE)},
        [PROBLEM_MULTIPLE_PARENTS] = {"is_second_parent", "0"},
        [PROBLEM_CYCLE] = {"is_loop_edge AND nth = first_on_loop",
                           sql_format(sql, "IF(listings > 1, %d, 0)",
                                      expanding->settings->roles.is_edge_list ? CAUSE_UNKNOWN
                                                                              : CAUSE_SHARED_ID)},
        [PROBLEM_BELOW_CYCLE] = {"is_own AND is_below", "0"},
        [PROBLEM_UNREACHED] = {"is_own AND node IS NOT NULL AND NOT (is_reached OR is_on_loop OR is_below)",
                               sql_format(sql, "IF(is_orphan AND link IS NULL, %d, 0)", CAUSE_DROPPED)},
        [PROBLEM_INVALID_PERIOD] = {"state = 'invalid_period'", sql_format(sql, "%d", CAUSE_REVERSED_PERIOD)},
    };
    const char *causes[PROBLEM_KIND_COUNT];
    for (size_t kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        causes[kind] = sql_format(sql, "IF(%s, %s)", kinds[kind].condition, kinds[kind].cause);
    return sql_define(sql,
                      "SELECT *, ordinal - 1 AS kind FROM %s"
                      " CROSS JOIN UNNEST(%s) WITH ORDINALITY AS found(cause, ordinal)"
                      " WHERE cause IS NOT NULL",
                      gather_evidence(expanding, suspects), sql_array(sql, causes, PROBLEM_KIND_COUNT));
}

/* What an orphan's hint says if nothing is known of its parent. */
static bool explain_orphans(const Expanding *expanding, Cause *out, Error *error) {
    Table parents;
    *out = CAUSE_UNKNOWN;
    if (!expanding->counts.orphans || expanding->counts.root_rows)
        return true;
    if (!sql_ask(expanding->sql, &parents, error,
                 "SELECT DISTINCT parent_text FROM %s WHERE state = 'orphan' LIMIT 2", expanding->rows.from))
        return false;
    *out = parents.row_count == 1 ? CAUSE_ONLY_MISSING_PARENT : CAUSE_NO_ROOT_ROW;
    return true;
}

/* The stored rows also have `kind` as a number, and `is_reached`. */
static bool store_problems(Expanding *expanding, const char *suspects, Error *error) {
    Sql *sql = expanding->sql;
    const SqlRelation *rows = &expanding->rows;
    const char *names[PROBLEM_KIND_COUNT], *origin = sql_origin(rows);
    for (size_t kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        names[kind] = sql_text(sql, PROBLEM_KINDS[kind]);
    const char *made[PROBLEMS_FIXED_COLUMNS] = {
        sql_format(sql, "%s[kind + 1]", sql_array(sql, names, PROBLEM_KIND_COUNT)),
        "id_text",
        "parent_text",
        sql_text(sql, expanding->run->step->name),
        sql_origin_step(sql, origin),
        sql_origin_row(sql, origin),
        word_causes(expanding)};
    SqlRelation draft = sql_draft_port(sql, expanding->run, PORT_PROBLEMS, rows);
    for (size_t i = 0; draft.column_count && i < PROBLEMS_FIXED_COLUMNS; i++)
        draft.columns[i].sql = made[i];
    sql_add_key(sql, &draft, (SqlKey){"kind"});
    sql_add_key(sql, &draft, (SqlKey){origin});
    draft.origin = origin;
    Cause of_orphans;
    Buffer list = buffer_make(sql->arena);
    if (!explain_orphans(expanding, &of_orphans, error))
        return false;
    expanding->problems = sql_add_select_list(sql, &draft, &list);
    const RowCounts *counts = &expanding->counts;
    bool has_any = counts->faults || counts->repeats || counts->shared || expanding->all.has_loops;
    const char *query =
        sql_format(sql, "SELECT %s, kind, is_reached FROM %s%s", sql_finish(sql, &list),
                   list_problems(expanding, suspects, of_orphans), has_any ? "" : " WHERE false");
    SqlTable table = {sql_define(sql, "%s", query)};
    if (has_any && !sql_create(sql, &table, error, "%s", query))
        return false;
    expanding->problems.from = table.name;
    expanding->problems.rows = table.rows;
    expanding->problems.is_cheap = true;
    return sql_check(sql, error);
}

/* ---- What fails the job ---- */

static bool count_problems(const Expanding *expanding, Findings *findings, Error *refusal, Error *error) {
    enum { COLUMN_HINT = PROBLEMS_FIXED_COLUMNS - 1 };
    const SqlRelation *problems = &expanding->problems;
    Table found = {0};
    if (problems->rows &&
        !sql_ask(expanding->sql, &found, error,
                 "SELECT kind, is_reached, count(*) AS problems, min(%s) AS first_origin,"
                 " min_by(%s, ROW(coalesce(%s, 0), coalesce(c2, ''))) AS hint FROM %s"
                 " GROUP BY kind, is_reached ORDER BY kind, first_origin, is_reached",
                 problems->origin, problems->columns[COLUMN_HINT].sql, problems->origin, problems->from))
        return false;
    FatalProblems fatal = {0};
    for (size_t row = found.row_count; row-- > 0;) {
        ProblemKind kind = (ProblemKind)answer_number(&found, row, "kind");
        findings->problem_counts[kind] += (uint64_t)answer_number(&found, row, "problems");
        if (!problem_is_fatal(expanding->settings, kind, answer_number(&found, row, "is_reached")))
            continue;
        fatal.counts[kind] += (uint64_t)answer_number(&found, row, "problems");
        fatal.hint = answer_text(&found, row, "hint");
        fatal.is_reached = answer_number(&found, row, "is_reached");
        fatal.location = task_locate(expanding->sql->task, answer_number(&found, row, "first_origin"), NULL);
    }
    refuse_problems(expanding->settings, &fatal, refusal);
    return true;
}

static bool check_labels(const Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    size_t label = expanding->settings->roles.label;
    if (!expanding->settings->is_strict || label == NO_COLUMN || !expanding->counts.repeats)
        return true;
    Table found;
    if (!sql_ask(sql, &found, error,
                 "SELECT min(id_text) AS id, min(label) AS one, max(label) AS other,"
                 " max(label_origin) AS last_origin FROM (SELECT node, id_text, %s AS label,"
                 " %s AS label_origin FROM %s WHERE listings > 1 AND node IN (SELECT node FROM %s))"
                 " GROUP BY node HAVING min(label) <> max(label) ORDER BY last_origin, id LIMIT 1",
                 sql_spelling(sql, expanding->rows.columns[label]), sql_origin(&expanding->rows),
                 expanding->rows.from, expanding->placed))
        return false;
    if (!found.row_count)
        return true;
    refuse_labels(answer_text(&found, 0, "id"),
                  (Text[]){answer_text(&found, 0, "one"), answer_text(&found, 0, "other")}, 0, error);
    error_locate(error, task_locate(sql->task, answer_number(&found, 0, "last_origin"),
                                    expanding->run->inputs->table->columns[label].name));
    return false;
}

bool expanding_report_problems(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    Error refusal = {0};
    Findings findings = {0};
    SqlTable suspects = {0};
    if (expanding->missing && (!sql_create(sql, &suspects, error, "%s", find_suspects(expanding)) ||
                               !warn_of_suspects(expanding, suspects.name, &refusal, error)))
        return false;
    if (!expanding_report_loops(expanding, &findings, error) ||
        !store_problems(expanding, suspects.name, error) ||
        !count_problems(expanding, &findings, &refusal, error))
        return false;
    findings.problems.table = expanding->run->ports[PORT_PROBLEMS].rows.table;
    if (!sql_offer_rows(sql, &expanding->problems, &findings.problems, error) ||
        !expand_set_findings(expanding->run, findings, error))
        return false;
    if (refusal.code)
        *error = refusal;
    if (refusal.code || !check_labels(expanding, error))
        return false;
    const char *hint = !expanding->counts.nodes ? HINT_NO_IDS
                       : expanding->core        ? HINT_ONLY_LOOPS
                                                : HINT_NO_ROOT;
    return expanding->reached_count || judge_no_start(expanding->settings, sql->task, hint, error);
}
