#include "sql/expressions/aggregates.h"

#include "sql/expressions/decimals.h"
#include "sql/expressions/values.h"

const char *totals_add(Totals *totals, const char *format, ...) {
    const char *name = sql_format(totals->sql, "total%zu", ++totals->count);
    va_list arguments;
    va_start(arguments, format);
    buffer_add_string(&totals->list, totals->list.length ? ", " : "");
    buffer_format_list(&totals->list, format, arguments);
    va_end(arguments);
    buffer_format(&totals->list, "%s AS %s", totals->over ? totals->over : "", name);
    return name;
}

SqlValue totals_add_value(Totals *totals, const char *call, SqlValue value) {
    for (size_t i = 0; i < VALUE_PARTS; i++)
        if (*value_part(&value, i))
            *value_part(&value, i) =
                totals_add(totals, "%s", sql_fill(totals->sql, call, *value_part(&value, i)));
    return value;
}

static SqlValue sum(Totals *totals, SqlValue of) {
    SqlValue total = {totals_add(totals, "sum(%s)", of.sql), of.type, .precision = DECIMAL_MAX_DIGITS,
                      .scale = of.scale};
    if (of.type == TYPE_INTEGER && totals->sql->dialect == DIALECT_POSTGRES)
        total.sql = SQL_APPLY(totals->sql, "CAST(@1 AS bigint)", total.sql);
    if (of.places)
        total.places = totals_add(totals, "max(IF(%s IS NOT NULL, %s))", of.sql, of.places);
    return total;
}

SqlValue sql_mean(Sql *sql, SqlValue sum, const char *count) {
    if (sum.type == TYPE_FLOAT)
        return (SqlValue){SQL_APPLY(sql, "(@1 / @2)", sum.sql, count), TYPE_FLOAT};
    return decimal_over(sql, sum, sql_cast(sql, (SqlValue){count, TYPE_INTEGER}, TYPE_DECIMAL), false);
}

static SqlValue mean(Totals *totals, SqlValue of) {
    Sql *sql = totals->sql;
    Type type = of.type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_DECIMAL;
    if (sql->dialect == DIALECT_POSTGRES)
        return (SqlValue){totals_add(totals, "avg(%s)", of.sql), type};
    return sql_mean(sql, sum(totals, sql_cast(sql, of, type)), totals_add(totals, "count(%s)", of.sql));
}

static SqlValue extreme_in_postgres(Totals *totals, SqlValue of, bool is_max) {
    const char *function = of.type == TYPE_BOOLEAN ? (is_max ? "bool_or" : "bool_and")
                           : is_max                ? "max"
                                                   : "min";
    of.sql = totals_add(totals, "%s(%s%s)", function, of.sql, of.type == TYPE_TEXT ? " COLLATE \"C\"" : "");
    if (of.type == TYPE_TEXT)
        of.sql = SQL_APPLY(totals->sql, "(@1 COLLATE \"default\")", of.sql);
    return of;
}

/* Of equal values, the earliest row's is spelled. Trino's `max` passes NaN over. */
static SqlValue extreme_in_trino(Totals *totals, SqlValue of, bool is_max) {
    Sql *sql = totals->sql;
    const char *function = is_max ? "max" : "min";
    const char *rank = totals->order ? sql_format(sql, "IF(%s IS NOT NULL, ROW(%s, %s%s))", of.sql, of.sql,
                                                  is_max ? "-" : "", totals->order)
                                     : of.sql;
    SqlValue extreme = of;
    extreme.sql = totals_add(totals, "%s(%s)", function, of.sql);
    extreme.spelling = of.spelling ? totals_add(totals, "%s_by(%s, %s)", function, of.spelling, rank) : NULL;
    extreme.places = of.places ? totals_add(totals, "%s_by(%s, %s)", function, of.places, rank) : NULL;
    if (is_max && of.type == TYPE_FLOAT)
        extreme.sql = SQL_APPLY(sql, "IF(@2, nan(), @1)", extreme.sql,
                                totals_add(totals, "bool_or(is_nan(%s))", of.sql));
    return extreme;
}

static SqlValue first_or_last(Totals *totals, SqlValue of, bool is_last) {
    Sql *sql = totals->sql;
    if (sql->dialect == DIALECT_TRINO)
        return totals_add_value(totals,
                                sql_format(sql, "%s_by(@, IF(%s IS NOT NULL, %s))", is_last ? "max" : "min",
                                           of.sql, totals->order),
                                of);
    const char *all = totals_add(totals, "array_agg(%s ORDER BY %s) FILTER (WHERE %s IS NOT NULL)", of.sql,
                                 totals->order, of.sql);
    of.sql = SQL_APPLY(sql, is_last ? "(@1[cardinality(@1)])" : "(@1[1])", all);
    return of;
}

static SqlValue concat(Totals *totals, SqlValue of, Text separator) {
    Sql *sql = totals->sql;
    const char *text = sql_spelling(sql, of), *between = sql_string(sql, separator);
    if (sql->dialect == DIALECT_POSTGRES)
        return (SqlValue){totals_add(totals, "string_agg(%s, %s ORDER BY %s)", text, between, totals->order),
                          TYPE_TEXT};
    const char *all = totals_add(totals, "array_agg(%s ORDER BY %s) FILTER (WHERE %s IS NOT NULL)", text,
                                 totals->order, of.sql);
    return (SqlValue){sql_format(sql, "IF(%s IS NOT NULL, concat_ws(%s, %s))", all, between, all), TYPE_TEXT};
}

static SqlValue spread(Totals *totals, SqlValue of, Aggregate aggregate) {
    Sql *sql = totals->sql;
    return (SqlValue){
        totals_add(totals, "%s(%s)", AGGREGATE_NAMES[aggregate], sql_cast(sql, of, TYPE_FLOAT).sql),
        TYPE_FLOAT};
}

SqlValue sql_aggregate(Totals *totals, const Measure *measure, SqlValue of, const Column *column) {
    Sql *sql = totals->sql;
    Aggregate aggregate = measure->aggregate;
    /* A column with no values fits any type, and is added up as integers. */
    if (column->is_blank && !type_is_number(of.type) &&
        (aggregate == AGGREGATE_SUM || (aggregate >= AGGREGATE_MEAN && aggregate < AGGREGATE_CONCAT)))
        of = sql_null(sql, TYPE_INTEGER);
    switch (aggregate) {
    case AGGREGATE_SUM:
        return sum(totals, of);
    case AGGREGATE_MEAN:
        return mean(totals, of);
    case AGGREGATE_MIN:
    case AGGREGATE_MAX:
        return (sql->dialect == DIALECT_TRINO ? extreme_in_trino
                                              : extreme_in_postgres)(totals, of, aggregate == AGGREGATE_MAX);
    case AGGREGATE_FIRST:
    case AGGREGATE_LAST:
        return first_or_last(totals, of, aggregate == AGGREGATE_LAST);
    case AGGREGATE_COUNT:
    case AGGREGATE_COUNT_ALL:
        return (SqlValue){totals_add(totals, "count(%s)", of.sql), TYPE_INTEGER};
    case AGGREGATE_COUNT_DISTINCT:
        return (SqlValue){totals_add(totals, "count(DISTINCT %s)", sql_group_key(sql, of, column)),
                          TYPE_INTEGER};
    case AGGREGATE_CONCAT:
        return concat(totals, of, measure->separator);
    default:
        return spread(totals, of, aggregate);
    }
}
