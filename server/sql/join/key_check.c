/* Each side is read once, into a table with a row for each key and its number of rows on either side. All
 * that the daemon reports of a join's keys follows from that table. */
#include "sql/expressions/values.h"
#include "sql/join/join.h"
#include "steps/core/option.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const SIDE_NAMES[JOIN_SIDES] = {"left", "right"};

/* The table's columns are, for each side, such as left_rows, left_origin, left_is_sound (no key is null), and
 * for each key left_match1, left_shown1 and left_text1. */
typedef struct {
    JoinInSql *join;
    Sql *sql;
    SqlTable keys;
    Table counts;
    bool compares_text;
} KeySurvey;

static const char *group_side(KeySurvey *survey, size_t side) {
    Sql *sql = survey->sql;
    const SqlRelation *rows = &survey->join->sides[side];
    const Join *join = survey->join->join;
    const char *name = SIDE_NAMES[side];
    Buffer list = buffer_make(sql->arena);
    for (size_t key = 1; key <= join->key_count; key++) {
        SqlValue value = rows->columns[join->keys[key - 1].columns[side]];
        survey->compares_text |=
            value.type == TYPE_TEXT || join_key_column(join, key - 1, (int)side)->is_spelled;
        buffer_format(
            &list,
            "match%zu AS %s_match%zu, min(%s) AS %s_shown%zu, CAST(min(%s) AS varchar) AS %s_text%zu, ", key,
            name, key, value.spelling ? value.spelling : value.sql, name, key, value.sql, name, key);
    }
    return sql_format(
        sql, "(SELECT %scount(*) AS %s_rows, min(%s) AS %s_origin, %s AS %s_is_sound FROM %s GROUP BY %s)",
        sql_finish(sql, &list), name, sql_origin(rows), name,
        list_keys(survey->join, "match@ IS NOT NULL", " AND "), name, rows->from,
        list_keys(survey->join, "match@", ", "));
}

#define COUNTS_OF(side, other)                                                                           \
    "coalesce(sum(" side "_rows), 0) AS " side "_rows, count_if(" side "_rows > 1 AND " side             \
    "_is_sound) AS " side "_values,"                                                                     \
    " coalesce(sum(IF(" side "_rows > 1 AND " side "_is_sound, " side "_rows)), 0) AS " side "_repeats," \
    " coalesce(sum(IF(" other "_rows IS NULL, " side "_rows)), 0) AS " side "_unmatched, "

static bool count_keys(KeySurvey *survey, Error *error) {
    Sql *sql = survey->sql;
    const char *left = group_side(survey, LEFT), *right = group_side(survey, RIGHT);
    return sql_create(sql, &survey->keys, error, "SELECT * FROM %s FULL JOIN %s ON %s", left, right,
                      list_keys(survey->join, "left_match@ = right_match@", " AND ")) &&
           sql_ask(sql, &survey->counts, error, "SELECT %s FROM %s",
                   COUNTS_OF("left", "right") COUNTS_OF(
                       "right", "left") "coalesce(sum(left_rows * right_rows), 0) AS matches,"
                                        " count_if(left_rows > 1 AND right_rows > 1) AS repeats_on_both",
                   survey->keys.name);
}

static int64_t count_of(const KeySurvey *survey, size_t side, const char *what) {
    char name[32];
    snprintf(name, sizeof name, "%s_%s", SIDE_NAMES[side], what);
    return answer_number(&survey->counts, 0, name);
}

/* An answer has the left's keys, then the right's. It stands in for the inputs, in the daemon's own words. */
static Join join_over(const KeySurvey *survey, const Table *answer) {
    Join join = *survey->join->join;
    JoinKey *keys = SQL_NEW(survey->sql, JoinKey, join.key_count);
    join.key_count = keys ? join.key_count : 0;
    for (size_t key = 0; key < join.key_count; key++)
        keys[key] = (JoinKey){{key, join.key_count + key}};
    join.keys = keys;
    join.tables[LEFT] = join.tables[RIGHT] = answer;
    return join;
}

static const char *shown_keys(const KeySurvey *survey) {
    return sql_format(survey->sql, "%s, %s", list_keys(survey->join, "left_shown@", ", "),
                      list_keys(survey->join, "right_shown@", ", "));
}

static const char *word_key(const KeySurvey *survey, const Table *answer, int side) {
    Buffer text = buffer_make(survey->sql->arena);
    Join join = join_over(survey, answer);
    join_add_key_text(&join, side, 0, &text);
    return sql_finish(survey->sql, &text);
}

static bool report_repeats(KeySurvey *survey, int side, Error *error) {
    enum { TOP_COUNT = 5 };
    Sql *sql = survey->sql;
    const Join *join = survey->join->join;
    const char *name = SIDE_NAMES[side];
    RepeatedKeys repeats = {(uint64_t)count_of(survey, side, "values"),
                            (uint64_t)count_of(survey, side, "repeats")};
    survey->join->may_repeat[side] = repeats.values > 0;
    Table top = {0};
    if (repeats.values && !sql_ask(sql, &top, error,
                                   "SELECT %s, %s_rows AS key_rows, %s_origin AS first_origin"
                                   " FROM %s WHERE %s_rows > 1 AND %s_is_sound"
                                   " ORDER BY key_rows DESC, first_origin, %s LIMIT %d",
                                   shown_keys(survey), name, name, survey->keys.name, name, name,
                                   shown_keys(survey), TOP_COUNT))
        return false;
    json_t *list = json_array();
    Join shown = join_over(survey, &top);
    for (size_t row = 0; row < top.row_count; row++)
        json_array_append_new(list, json_pack("{s:o, s:I}", "key", join_key_to_json(&shown, side, row),
                                              "rows", (json_int_t)answer_number(&top, row, "key_rows")));
    json_object_set_new(json_object_get(join->run->summary, "repeated_keys"), name,
                        json_pack("{s:I, s:I, s:o}", "values", (json_int_t)repeats.values, "rows",
                                  (json_int_t)repeats.rows, "top", list));
    if (!top.row_count)
        return true;
    repeats.commonest = word_key(survey, &top, side);
    repeats.commonest_rows = (uint64_t)answer_number(&top, 0, "key_rows");
    repeats.origin = answer_number(&top, 0, "first_origin");
    return join_report_repeats(join, side, repeats, error);
}

/* ---- Keys that were guessed from their names: see steps/join/guess_check.c ---- */

static bool refuse_guess(const KeySurvey *survey, const char *fault, Error *error) {
    Buffer keys = buffer_make(survey->sql->arena);
    join_describe_keys(survey->join->join, &keys);
    error_set(error, ERROR_AMBIGUOUS_COLUMNS, "the names suggest %s, but %s", buffer_string(&keys), fault);
    return join_ask_for_keys(survey->join->join, error);
}

static bool check_key_alone(const KeySurvey *survey, size_t key, Error *error) {
    Sql *sql = survey->sql;
    const char *match = sql_format(sql, "match%zu", key + 1);
    const char *query = SQL_APPLY(sql,
                                  "SELECT count(DISTINCT right_@2) AS known,"
                                  " count_if(right_@2 IN (SELECT left_@2 FROM @1"
                                  " WHERE right_rows IS NULL)) AS found FROM @1",
                                  sql_define(sql, "SELECT * FROM %s", survey->keys.name), match);
    Table answer;
    if (!sql_ask(sql, &answer, error, "%s", query))
        return false;
    return answer_number(&answer, 0, "known") < count_of(survey, RIGHT, "rows") ||
           !answer_number(&answer, 0, "found") ||
           refuse_guess(survey,
                        sql_format(sql, "a row matches only by \"%s\"",
                                   join_key_column(survey->join->join, key, LEFT)->name),
                        error);
}

static bool check_guess(const KeySurvey *survey, Error *error) {
    const Join *join = survey->join->join;
    if (!join_keys_are_from_names(join))
        return true;
    /* The bound tables have no rows, so this looks at just the condition. */
    if (!join_check_guess(join, NULL, error))
        return false;
    if (!count_of(survey, LEFT, "rows") || !count_of(survey, RIGHT, "rows"))
        return true;
    for (size_t key = 0; join->key_count > 1 && count_of(survey, LEFT, "unmatched") && key < join->key_count;
         key++)
        if (!check_key_alone(survey, key, error))
            return false;
    if (!answer_number(&survey->counts, 0, "matches"))
        return refuse_guess(survey, "no row has a match", error);
    return join_narrows_keys(join) || join->type == JOIN_LOOKUP ||
           !answer_number(&survey->counts, 0, "repeats_on_both") ||
           refuse_guess(survey, "a key repeats on both sides", error);
}

/* ---- Missing matches: see steps/join/near_miss.c ---- */

static bool find_near_miss(const KeySurvey *survey, Table *out, Error *error) {
    Sql *sql = survey->sql;
    const char *loose[JOIN_SIDES];
    for (size_t side = LEFT; side < JOIN_SIDES; side++) {
        const char *text = sql_trim(sql, sql_format(sql, "%s_text@", SIDE_NAMES[side]));
        loose[side] = sql_format(sql, "coalesce(CAST(try_cast(%s AS decimal(38, 18)) AS varchar), lower(%s))",
                                 text, text);
    }
    return sql_ask(sql, out, error,
                   "SELECT %s, left_origin AS first_origin"
                   " FROM (SELECT %s, left_origin FROM %s WHERE right_rows IS NULL)"
                   " JOIN (SELECT %s FROM %s) ON %s ORDER BY first_origin, %s LIMIT 1",
                   shown_keys(survey), list_keys(survey->join, "left_shown@, left_text@", ", "),
                   survey->keys.name, list_keys(survey->join, "right_shown@, right_text@", ", "),
                   survey->keys.name,
                   list_keys(survey->join, sql_format(sql, "%s = %s", loose[LEFT], loose[RIGHT]), " AND "),
                   shown_keys(survey));
}

static bool report_misses(const KeySurvey *survey, Error *error) {
    const Join *join = survey->join->join;
    bool has_matches = answer_number(&survey->counts, 0, "matches") > 0;
    Table near = {0};
    if (survey->compares_text && count_of(survey, LEFT, "unmatched") && !find_near_miss(survey, &near, error))
        return false;
    if (!near.row_count)
        return has_matches || join_report_no_matches(join, "Check the keys, and that both inputs have rows.");
    NearMiss miss = {{word_key(survey, &near, LEFT), word_key(survey, &near, RIGHT)},
                     answer_number(&near, 0, "first_origin")};
    return join_report_near_miss(join, miss, has_matches, error);
}

bool sql_check_keys(JoinInSql *join, Error *error) {
    KeySurvey survey = {join, join->sql};
    json_object_set_new(join->run->summary, "repeated_keys", json_object());
    if (!count_keys(&survey, error) || !report_repeats(&survey, LEFT, error) ||
        !report_repeats(&survey, RIGHT, error))
        return false;
    if (!join_narrows_keys(join->join)) {
        summary_set(join->run, "matches", answer_number(&survey.counts, 0, "matches"));
        summary_set(join->run, "left_unmatched", count_of(&survey, LEFT, "unmatched"));
        summary_set(join->run, "right_unmatched", count_of(&survey, RIGHT, "unmatched"));
    }
    return check_guess(&survey, error) && report_misses(&survey, error);
}
