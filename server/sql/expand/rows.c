/* Most tables have one row for each id and no missing parent. Two statements show that, and then the rows'
 * further columns cost nothing. Only repeated ids need windows over each node's rows. */
#include "sql/expand/stages.h"
#include "sql/expressions/decimals.h"
#include "sql/expressions/values.h"
#include "steps/core/option.h"

#include <inttypes.h>

/* ---- Keys ---- */

/* With `by`, a key is the hierarchy's values as JSON, a line end and the id. JSON has no line end in it. */
const char *key_id(const Expanding *expanding, const char *key) {
    return sql_fill(expanding->sql,
                    expanding->hierarchy->has_number_keys ? "CAST(@ AS varchar)"
                    : expanding->settings->by.count       ? "substr(@, strpos(@, chr(10)) + 1)"
                                                          : "@",
                    key);
}

const char *key_beside(const Expanding *expanding, const char *key, const char *id) {
    return expanding->settings->by.count
               ? sql_format(expanding->sql, "(substr(%s, 1, strpos(%s, chr(10))) || %s)", key, key, id)
               : id;
}

static const char *key_start(const Expanding *expanding, const SqlRelation *input) {
    Sql *sql = expanding->sql;
    const InputColumns *by = &expanding->settings->by;
    Buffer list = buffer_make(sql->arena);
    for (const InputColumn *column = by->items; column < by->items + by->count; column++)
        sql_list(&list, ", ", "CAST(%s AS varchar)",
                 sql_group_key(sql, input->columns[column->column],
                               &expanding->run->inputs->table->columns[column->column]));
    return by->count ? sql_format(sql, "json_format(CAST(ARRAY[%s] AS json)) || chr(10) || ",
                                  sql_finish(sql, &list))
                     : "";
}

static bool is_declared_number(const Column *column) {
    return !column->is_spelled && !column->is_blank &&
           (column->type == TYPE_INTEGER || column->type == TYPE_DECIMAL);
}

/* Declared numbers go by value, so a parent is written as an id of that value would be. */
static const char *spell_parent(const Expanding *expanding, SqlValue id, SqlValue parent) {
    Sql *sql = expanding->sql;
    const Column *columns = expanding->run->inputs->table->columns;
    const Roles *roles = &expanding->settings->roles;
    if (!is_declared_number(&columns[roles->id]) || !is_declared_number(&columns[roles->parent]))
        return sql_spelling(sql, parent);
    if (id.places || parent.places)
        return sql_refuse(sql, "Give both one scale, as with ::numeric(18, 0).",
                          "ids that are decimals of several scales");
    if (id.scale == parent.scale)
        return sql_spelling(sql, parent);
    const char *as_id = decimal_cast(sql, parent.sql, DECIMAL_MAX_DIGITS, id.scale).sql;
    return SQL_APPLY(sql, "IF(@1 = @2, CAST(@1 AS varchar), CAST(@2 AS varchar))", as_id, parent.sql);
}

static SqlRelation spell_ids(Expanding *expanding, const SqlRelation *input, bool drops_zero_fractions) {
    Sql *sql = expanding->sql;
    const Roles *roles = &expanding->settings->roles;
    const json_t *markers = json_object_get(expanding->run->spec, "root_values");
    SqlValue id = input->columns[roles->id], parent = input->columns[roles->parent];
    expanding->hierarchy->has_number_keys =
        id.type == TYPE_INTEGER && parent.type == TYPE_INTEGER && !id.spelling && !parent.spelling &&
        !expanding->settings->by.count && !expanding->settings->adopt_into;
    const char *written = spell_parent(expanding, id, parent), *start = key_start(expanding, input);
    const char *parent_text = drops_zero_fractions
                                  ? sql_format(sql, "regexp_replace(%s, " WHOLE_FLOAT ", '$1')", written)
                                  : written;
    Buffer list = buffer_make(sql->arena);
    for (size_t i = 0; i < json_array_size(markers); i++)
        sql_list(&list, ", ", "%s", sql_string(sql, json_to_text(json_array_get(markers, i))));
    const char *is_marker = "false";
    SqlRelation rows =
        sql_extend(sql, *input, "%s AS id_text, %s AS parent_text", sql_spelling(sql, id), parent_text);
    if (list.length)
        is_marker = sql_format(sql, "arrays_overlap(ARRAY[%s], ARRAY[parent_text, %s])",
                               sql_finish(sql, &list), sql_spelling(sql, parent));
    return sql_extend(sql, rows, "%s%s AS key, IF(NOT %s, %s%s) AS parent_key", start,
                      expanding->hierarchy->has_number_keys ? id.sql : "id_text", is_marker, start,
                      expanding->hierarchy->has_number_keys ? parent.sql : "parent_text");
}

/* ---- What the rows are like ---- */

static bool survey_ids(Expanding *expanding, const SqlRelation *rows, Table *out, Error *error) {
    const char *of_text =
        expanding->hierarchy->has_number_keys
            ? "0 AS fractions, 0 AS words, 0 AS longest_id"
            : "count_if(regexp_like(parent_text, " WHOLE_FLOAT
              ")) AS fractions, count_if(NOT regexp_like(id_text, '^-?[0-9]+\\z')) AS words,"
              " max(length(to_utf8(id_text))) AS longest_id";
    return sql_ask(expanding->sql, out, error,
                   "SELECT count(*) AS rows_read, count(key) AS with_id, count(parent_key) AS edges,"
                   " count_if(key = parent_key) AS own_parents, %s FROM %s",
                   of_text, rows->from);
}

/* Sets `rows` as far as `node` and `named`. `counts` gets the survey's answer. */
static bool name_rows(Expanding *expanding, const SqlRelation *input, Table *counts, Error *error) {
    Sql *sql = expanding->sql;
    const Column *columns = expanding->run->inputs->table->columns;
    const Roles *roles = &expanding->settings->roles;

    expanding->rows = spell_ids(expanding, input, false);
    if (!sql_blame(sql, expanding->run->step, error, "parent") ||
        !survey_ids(expanding, &expanding->rows, counts, error))
        return false;
    expanding->hierarchy->has_whole_ids = !answer_number(counts, 0, "words");
    bool go_by_value = is_declared_number(&columns[roles->id]) && is_declared_number(&columns[roles->parent]);
    if (answer_number(counts, 0, "fractions") && expanding->hierarchy->has_whole_ids && !go_by_value) {
        expanding->rows = spell_ids(expanding, input, true);
        if (!survey_ids(expanding, &expanding->rows, counts, error))
            return false;
    }
    if (answer_number(counts, 0, "longest_id") > MAX_ID_BYTES) {
        error_set(error, ERROR_ID_LIMIT, "an id has %" PRId64 " bytes, past the limit of %d",
                  answer_number(counts, 0, "longest_id"), MAX_ID_BYTES);
        error_hint(error, "Use a column of codes as the id, and this one as the \"label\".");
        return false;
    }
    summary_set(expanding->run, "rows", answer_number(counts, 0, "rows_read"));
    /* That holds if nothing is wrong; if something is, settle_rows replaces it. */
    expanding->linked = sql_extend(sql, expanding->rows, "key AS node, parent_key AS link").from;
    if (!expanding->settings->valid.is_given)
        expanding->rows = sql_extend(sql, expanding->rows, "false AS is_void");
    else if (!expanding_keep_one_instant(expanding, error))
        return false;
    expanding->rows =
        sql_extend(sql, expanding->rows,
                   "IF(NOT is_void, key) AS node, IF(NOT is_void AND key IS NOT NULL, parent_key) AS named");
    return true;
}

/* The keys that have no row, or several. */
static bool find_odd_keys(const Expanding *expanding, SqlTable *out, Error *error) {
    return sql_create(expanding->sql, out, error,
                      "SELECT odd AS node, count_if(is_id) AS listings FROM %s"
                      " CROSS JOIN UNNEST(ARRAY[node, named], ARRAY[true, false]) AS ends(odd, is_id)"
                      " WHERE odd IS NOT NULL GROUP BY odd HAVING count_if(is_id) <> 1",
                      expanding->rows.from);
}

/* ---- Implied rows ---- */

/* The id's column takes the implied ids, and turns to text unless they are of its type. */
static bool carry_ids(Expanding *expanding, SqlValue parts[2], Error *error) {
    Sql *sql = expanding->sql;
    const Roles *roles = &expanding->settings->roles;
    parts[0] = expanding->rows.columns[roles->id];
    parts[1] = expanding->rows.columns[roles->parent];
    Table misfits = {0};
    if (parts[0].type == TYPE_INTEGER && parts[1].type != TYPE_INTEGER &&
        !sql_ask(sql, &misfits, error,
                 "SELECT 1 FROM %s WHERE CAST(try_cast(%s AS bigint) AS varchar) IS DISTINCT FROM %s LIMIT 1",
                 expanding->missing, key_id(expanding, "node"), key_id(expanding, "node")))
        return false;
    if (misfits.column_count && !misfits.row_count) {
        parts[1] = (SqlValue){"CAST(parent_text AS bigint)", TYPE_INTEGER};
    } else if (parts[0].type != parts[1].type || parts[0].type == TYPE_TEXT) {
        parts[0] = (SqlValue){"id_text", TYPE_TEXT};
        parts[1] = (SqlValue){"parent_text", TYPE_TEXT};
    }
    sql_unify(sql, parts, 2);
    return true;
}

/* An implied row has its hierarchy's `by` values and its place in the order from a row that names it. */
static bool add_implied_rows(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    SqlRelation *rows = &expanding->rows, drafts[2];
    SqlValue ids[2];
    if (!carry_ids(expanding, ids, error))
        return false;
    const char *naming = sql_define(
        sql,
        "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY named ORDER BY %s) AS nth FROM %s"
        " WHERE named IN (SELECT node FROM %s)) WHERE nth = 1",
        sql_total_order(sql, rows), rows->from, expanding->missing);
    Buffer lists[2] = {buffer_make(sql->arena), buffer_make(sql->arena)};
    SqlRelation named[2];
    for (size_t is_implied = 0; is_implied < 2; is_implied++) {
        SqlRelation *draft = &drafts[is_implied];
        *draft = sql_draft(sql, rows->column_count + 1);
        for (size_t i = 0; i + 1 < draft->column_count; i++)
            draft->columns[i] = sql_value_through(
                sql, rows->columns[i],
                is_implied && !lists_column(&expanding->settings->by, i) ? "IF(false, @)" : "@");
        if (!sql_check(sql, error))
            return false;
        draft->columns[rows->column_count] = ids[is_implied];
        for (size_t i = 0; i < rows->order_count; i++) {
            SqlKey key = rows->order[i];
            key.sql = sql_fill(sql, "(@)", key.sql);
            sql_add_key(sql, draft, key);
        }
        draft->is_order_total = rows->is_order_total;
        draft->origin = is_implied ? "CAST(NULL AS bigint)" : sql_origin(rows);
        named[is_implied] = sql_add_select_list(sql, draft, &lists[is_implied]);
    }
    named->from = sql_define(sql,
                             "SELECT %s, id_text, parent_text, node, named, state FROM %s"
                             " UNION ALL SELECT %s, parent_text, NULL, named, NULL, 'implied' FROM %s",
                             sql_finish(sql, &lists[0]), rows->from, sql_finish(sql, &lists[1]), naming);
    if (!sql_check(sql, error))
        return false;
    expanding->carried_id = named->columns[--named->column_count];
    *rows = *named;
    return true;
}

/* ---- Roots and edges ---- */

/* `plain` is what the window gives if each node has one row. */
static const char *over_node(Sql *sql, bool ids_repeat, const char *call, const char *order,
                             const char *plain) {
    return ids_repeat
               ? sql_format(sql, "%s OVER (PARTITION BY node%s%s)", call, *order ? " ORDER BY " : "", order)
               : plain;
}

static void mark_rows(Expanding *expanding, bool ids_repeat) {
    Sql *sql = expanding->sql;
    const ExpandSettings *settings = expanding->settings;
    SqlRelation rows = expanding->rows;
    const char *origin = sql_origin(&rows), *any[3];
    static const char *const STATES[] = {"state IN ('root', 'implied')", "state = 'link'",
                                         "state = 'orphan'"};
    for (size_t i = 0; i < COUNT_OF(STATES); i++)
        any[i] = over_node(sql, ids_repeat, sql_format(sql, "bool_or(%s)", STATES[i]), "", STATES[i]);
    rows = sql_extend(sql, rows,
                      "%s AS nth, %s AS listings, %s AS has_root_row, %s AS has_link, %s AS has_orphan_row",
                      over_node(sql, ids_repeat, "row_number()", sql_total_order(sql, &rows), "1"),
                      over_node(sql, ids_repeat, "count(*)", "", "1"), any[0], any[1], any[2]);
    rows = sql_extend(
        sql, rows,
        "%s = 1 AS is_own, %s AS first_origin,"
        " has_orphan_row AND NOT has_root_row AND NOT has_link AS is_orphan,"
        " node IS NOT NULL AND (has_root_row OR NOT has_link AND (NOT has_orphan_row OR %s)) AS is_root",
        over_node(sql, ids_repeat, "row_number()", "state <> 'root', nth", "1"),
        over_node(sql, ids_repeat, sql_format(sql, "first_value(%s)", origin), "nth", origin),
        settings->orphans == ORPHANS_ROOT ? "true" : "false");
    const char *adopter =
        settings->adopt_into ? key_beside(expanding, "node", sql_text(sql, settings->adopt_into)) : "NULL";
    rows = sql_extend(
        sql, rows,
        "CASE WHEN state = 'link' THEN named WHEN state = 'orphan' AND is_orphan THEN %s END AS target",
        adopter);
    rows = sql_extend(
        sql, rows, "%s AS nth_of_edge, %s AS edge_origin",
        ids_repeat ? "row_number() OVER (PARTITION BY node, target ORDER BY nth)" : "1",
        ids_repeat ? sql_format(sql, "first_value(%s) OVER (PARTITION BY node, target ORDER BY nth)", origin)
                   : origin);
    rows = sql_extend(sql, rows, "IF(nth_of_edge = 1, target) AS link");
    expanding->rows = sql_extend(sql, rows, "link IS NOT NULL AND %s = IF(is_root, 1, 2) AS is_second_parent",
                                 over_node(sql, ids_repeat, "count(link)", "nth", "1"));
}

static bool settle_rows(Expanding *expanding, Error *error) {
    SqlTable table;
    if (!sql_create(expanding->sql, &table, error, "SELECT * FROM %s", expanding->rows.from))
        return false;
    expanding->linked = expanding->rows.from = table.name;
    Table answer;
    if (!sql_ask(expanding->sql, &answer, error,
                 "SELECT count_if(is_own AND node IS NOT NULL) AS nodes, count(link) AS edges,"
                 " count_if(is_second_parent) AS shared, count_if(is_root"
                 " AND link IS NOT NULL) AS roots_with_parents, count_if(state = 'orphan') AS orphans,"
                 " count_if(state = 'root') AS root_rows, count_if(state NOT IN ('root', 'link',"
                 " 'implied')) AS faults, count_if(nth > 1 AND node IS NOT NULL) AS repeats FROM %s",
                 table.name))
        return false;
#define COUNTED(name) .name = answer_number(&answer, 0, #name)
    expanding->counts =
        (RowCounts){COUNTED(nodes),   COUNTED(edges),     COUNTED(shared), COUNTED(roots_with_parents),
                    COUNTED(orphans), COUNTED(root_rows), COUNTED(faults), COUNTED(repeats)};
    return true;
}

bool expanding_read_rows(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const ExpandSettings *settings = expanding->settings;
    const SqlRelation *input = sql_settled_input(sql, expanding->run, 0, error);
    SqlTable odd;
    Table kinds = {0}, survey;
    if (!input || !name_rows(expanding, input, &survey, error) || !find_odd_keys(expanding, &odd, error))
        return false;
    if (odd.rows &&
        !sql_ask(sql, &kinds, error,
                 "SELECT count_if(listings = 0) AS missing, count_if(listings > 1) AS repeated FROM %s",
                 odd.name))
        return false;
    if (odd.rows && answer_number(&kinds, 0, "missing"))
        expanding->missing = sql_define(sql, "SELECT node FROM %s WHERE listings = 0", odd.name);
    bool has_orphans = expanding->missing && !settings->roles.is_edge_list;
    expanding->carried_id = expanding->rows.columns[settings->roles.id];
    expanding->rows =
        sql_extend(sql, expanding->rows,
                   "CASE WHEN key IS NULL THEN 'missing_id' WHEN is_void THEN 'invalid_period'"
                   " WHEN named IS NULL THEN 'root' WHEN named = node THEN 'self_parent'%s"
                   " ELSE 'link' END AS state",
                   has_orphans ? sql_format(sql, " WHEN named IN (SELECT node FROM %s) THEN 'orphan'",
                                            expanding->missing)
                               : "");
    if (expanding->missing && !has_orphans && !add_implied_rows(expanding, error))
        return false;
    mark_rows(expanding, odd.rows && answer_number(&kinds, 0, "repeated"));
    expanding->counts = (RowCounts){answer_number(&survey, 0, "with_id"), answer_number(&survey, 0, "edges")};
    bool is_clean = !odd.rows && !settings->valid.is_given && !answer_number(&survey, 0, "own_parents") &&
                    expanding->counts.nodes == answer_number(&survey, 0, "rows_read");
    return is_clean ? sql_check(sql, error) : settle_rows(expanding, error);
}
