/* `as_of`. Which instant follows an inclusive end depends on how all the bounds are written. The daemon tells
 * that from a few of them: one of each kind of time, or each of the integers. */
#include "sql/expand/stages.h"
#include "sql/expressions/values.h"
#include "steps/expand/dated/dated.h"
#include "steps/expand/options.h"
#include "steps/expand/time/bounds.h"

#include <inttypes.h>

static const char *const KINDS_OF_BOUND[TYPE_COUNT] = {
    [TYPE_INTEGER] = "bound",
    [TYPE_DATE] = "bound IS NULL",
    [TYPE_TIMESTAMP] = ("bound = date_trunc('day', bound), bound = date_trunc('minute', bound),"
                        " bound = date_trunc('second', bound), bound = date_trunc('millisecond', bound),"
                        " millisecond(bound) = 997, bound >= DATE '9999-12-31'"),
};

static bool find_scale(const Expanding *expanding, Type type, TimeScale *out, Error *error) {
    Table examples;
    Bounds bounds;
    if (!sql_ask(expanding->sql, &examples, error,
                 "SELECT min(bound) AS bound FROM %s"
                 " CROSS JOIN UNNEST(ARRAY[since, written_end]) AS bounds(bound) GROUP BY %s",
                 expanding->rows.from, KINDS_OF_BOUND[type]) ||
        !bounds_read(expanding->sql->task, expanding->run->scratch, &examples, 0, NO_COLUMN, &bounds, error))
        return false;
    *out = bounds.scale;
    return true;
}

/* As guess_end in the daemon. `after` is the instant that follows an inclusive end. */
static bool guess_end(Expanding *expanding, const char *after, bool *is_inclusive, Error *error) {
    Table evidence;
    if (!sql_ask(expanding->sql, &evidence, error,
                 "SELECT count_if(meets AND until IS DISTINCT FROM since) AS exclusive,"
                 " count_if(NOT meets AND contains(starts, %s)) AS inclusive FROM (SELECT *,"
                 " cardinality(filter(starts, start -> start = until)) > IF(until = since, 1, 0) AS meets"
                 " FROM (SELECT since, until, array_agg(since) OVER (PARTITION BY key) AS starts FROM %s"
                 " WHERE key IS NOT NULL) WHERE until >= coalesce(since, until))",
                 after, expanding->rows.from))
        return false;
    StepRun *run = expanding->run;
    *is_inclusive = answer_number(&evidence, 0, "inclusive") > 0;
    if (*is_inclusive != (answer_number(&evidence, 0, "exclusive") > 0)) {
        json_t *completed = json_copy(json_object_get(run->spec, "valid"));
        json_object_set_new(completed, "end",
                            json_string(END_RULES[*is_inclusive ? END_INCLUSIVE : END_EXCLUSIVE]));
        run_guess(run, "valid", completed);
        return true;
    }
    error_set(error, ERROR_AMBIGUOUS_PERIODS, "the rows show %s whether \"%.*s\" is inclusive",
              *is_inclusive ? "both ways" : "nothing of",
              TEXT_ARG(text_of(run->inputs->table->columns[expanding->settings->valid.to].name)));
    error_hint(error, "If a row still holds on the day that it ends, give \"valid\" the \"end\" "
                      "\"inclusive\". If not, \"exclusive\".");
    return blame_option(run->step, "valid", error);
}

static const char *bound(const Expanding *expanding, size_t column, Type type) {
    Sql *sql = expanding->sql;
    const Column *schema = column == NO_COLUMN ? NULL : &expanding->run->inputs->table->columns[column];
    if (!schema || schema->is_blank)
        return sql_null(sql, type).sql;
    if (schema->type == TYPE_TEXT || schema->type == TYPE_DECIMAL)
        return sql_refuse(sql, "Cast it with a select step.", "a period's bound that is %s",
                          TYPE_NAMES[schema->type]);
    return sql_cast(sql, expanding->rows.columns[column], type).sql;
}

static const char *instant_in_sql(Sql *sql, TimeScale scale, int64_t instant) {
    return is_instant(scale.type, instant) ? sql_constant(sql, (Value){scale.type, .integer = instant}).sql
                                           : "NULL";
}

bool expanding_keep_one_instant(Expanding *expanding, Error *error) {
    Sql *sql = expanding->sql;
    const Validity *valid = &expanding->settings->valid;
    const Table *input = expanding->run->inputs->table;
    TimeScale scale;
    Type type;
    int64_t now;
    if (!bounds_type(sql->task, input, valid->from, valid->to, &type, error))
        return false;
    bool has_ends = valid->to != NO_COLUMN, is_inclusive = valid->end == END_INCLUSIVE;
    bool ends_on_days = has_ends && type == TYPE_TIMESTAMP && input->columns[valid->to].type == TYPE_DATE;
    expanding->rows = sql_extend(sql, expanding->rows, "%s AS since, %s AS written_end",
                                 bound(expanding, valid->from, type), bound(expanding, valid->to, type));
    if (has_ends && valid->end == END_UNKNOWN && type == TYPE_INTEGER)
        sql_refuse(sql, "Give \"valid\" its \"end\".", "guessing the kind of end from integers");
    if (!sql_blame(sql, expanding->run->step, error, "valid") ||
        !find_scale(expanding, type, &scale, error) || !read_as_of(expanding->settings, scale, &now, error))
        return false;
    TimeScale of_ends = ends_on_days ? (TimeScale){type, .grain = MICROSECONDS_PER_DAY} : scale;
    expanding->rows = sql_extend(sql, expanding->rows, "%s AS until",
                                 scale.year_size ? "nullif(written_end, 0)" : "written_end");
    const char *after = type == TYPE_DATE ? "date_add('day', 1, until)"
                                          : sql_format(sql, "date_add('millisecond', %" PRId64 ", until)",
                                                       of_ends.grain / 1000);
    if (has_ends && valid->end == END_UNKNOWN && !guess_end(expanding, after, &is_inclusive, error))
        return false;
    const char *instant = instant_in_sql(sql, scale, now);
    const char *is_reversed = ends_on_days ? "until < date_trunc('day', since)" : "until < since";
    /* Without ends, a row holds if none of its id starts later and by now. */
    const char *has_ended =
        has_ends
            ? sql_format(sql, "until <= %s",
                         is_inclusive ? instant_in_sql(sql, scale, scale_step(of_ends, now, -1)) : instant)
            : sql_format(sql,
                         "key IS NOT NULL AND max(IF(since <= %s, since))"
                         " OVER (PARTITION BY key) IS DISTINCT FROM since",
                         instant);
    expanding->rows = sql_extend(
        sql, expanding->rows,
        "coalesce(%s, false) AS is_void, coalesce(since <= %s, true) AND NOT coalesce(%s, false) AS holds",
        is_reversed, instant, has_ended);
    expanding->rows = sql_where(sql, expanding->rows, "holds OR is_void AND key IS NOT NULL");
    return true;
}
