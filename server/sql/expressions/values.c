#include "sql/expressions/values.h"

#include "sql/expressions/decimals.h"
#include "sql/expressions/floats.h"
#include "table/cast.h"
#include "table/keys.h"

SqlValue sql_constant(Sql *sql, Value value) {
    char scratch[VALUE_TEXT_SIZE];
    SqlValue constant = {.type = value.type};
    if (value.type == TYPE_DECIMAL) {
        int whole = 0;
        while (!value.is_null && !decimal_fits(value.decimal, whole))
            whole++;
        constant = decimal_shape(whole, value.is_null ? 0 : value.decimal.scale);
    }
    const char *literal = value.is_null ? "NULL" : sql_string(sql, value_format(value, scratch));
    constant.sql = sql_format(sql, "CAST(%s AS %s)", literal, sql_type(sql, constant));
    return constant;
}

const char *sql_trim(Sql *sql, const char *text) {
    return sql_format(
        sql, "trim(BOTH concat(' ', chr(9), chr(10), chr(11), chr(12), chr(13), chr(160)) FROM %s)", text);
}

const char *sql_within_years(Sql *sql, const char *moment) {
    if (sql->dialect == DIALECT_POSTGRES)
        return moment;
    SqlFault fault = {ERROR_OVERFLOW, "'a date is out of range'", "Years run from 1 to 9999."};
    return SQL_APPLY(sql, sql_unless(sql, "year(@1) NOT BETWEEN 1 AND 9999", fault, "@1"), moment);
}

/* ---- To text ---- */

static const char *print_in_postgres(Sql *sql, SqlValue value) {
    /* A plain cast of these two would follow the reader's DateStyle. */
    if (value.type == TYPE_DATE)
        return SQL_APPLY(sql, "to_char(CAST(@1 AS timestamp), 'YYYY-MM-DD')", value.sql);
    if (value.type == TYPE_TIMESTAMP)
        return SQL_APPLY(sql, "rtrim(rtrim(to_char(@1, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.')", value.sql);
    return SQL_APPLY(sql, "CAST(@1 AS text)", value.sql);
}

static const char *print(Sql *sql, SqlValue value) {
    if (sql->dialect == DIALECT_POSTGRES)
        return print_in_postgres(sql, value);
    if (value.type == TYPE_DECIMAL)
        return decimal_print(sql, value);
    if (value.type == TYPE_FLOAT)
        return float_print(sql, value.sql);
    return SQL_APPLY(sql,
                     value.type == TYPE_TIMESTAMP ? "rtrim(rtrim(CAST(@1 AS varchar), '0'), '.')"
                                                  : "CAST(@1 AS varchar)",
                     value.sql);
}

const char *sql_spelling(Sql *sql, SqlValue value) {
    return value.spelling ? value.spelling : sql_cast(sql, value, TYPE_TEXT).sql;
}

/* ---- From text ---- */

#define NUMBER "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?"
#define DAY "([0-9]{4}-[0-9]{1,2}-[0-9]{1,2}|[0-9]{4}/[0-9]{1,2}/[0-9]{1,2}|[0-9]{8})"
#define TIME "[ T][0-9]{1,2}:[0-9]{1,2}(:[0-9]{1,2}([.][0-9]{1,6}0*)?)?"
#define ZONE " ?([Zz]|UTC|[-+][0-9]{2}(:?[0-9]{2})?)"

/* Both dialects read more than the daemon does, so a text is first held to the daemon's forms. */
static const char *const FORMS[TYPE_COUNT] = {
    [TYPE_INTEGER] = "[-+]?[0-9]+",
    [TYPE_DECIMAL] = NUMBER,
    [TYPE_FLOAT] = NUMBER "|[-+]?([nN][aA][nN]|[iI][nN][fF]([iI][nN][iI][tT][yY])?)",
    [TYPE_BOOLEAN] = "(?i)t|tr|tru|true|y|ye|yes|on|1|f|fa|fal|fals|false|n|no|of|off|0",
    [TYPE_DATE] = DAY "(" TIME "(" ZONE ")?)?",
    [TYPE_TIMESTAMP] = DAY "(" TIME "(" ZONE ")?)?",
};

#define DASHED "regexp_replace(replace(@1, '/', '-'), '^([0-9]{4})([0-9]{2})([0-9]{2})', '$1-$2-$3')"

/* Of trimmed text in one of those forms. */
static const char *const PARSERS[TYPE_COUNT][2] = {
    [TYPE_INTEGER] = {"CAST(@1 AS bigint)", "CAST(@1 AS bigint)"},
    [TYPE_DECIMAL] = {"@1", "CAST(@1 AS numeric)"},
    [TYPE_FLOAT] = {"CASE WHEN lower(@1) LIKE '%nan' THEN nan() WHEN lower(@1) LIKE '-inf%' THEN -infinity()"
                    " WHEN lower(@1) LIKE '%inf%' THEN infinity() ELSE CAST(@1 AS double) END",
                    "CAST(@1 AS float8)"},
    [TYPE_BOOLEAN] = {"regexp_like(@1, '^(?i)(t|y|on|1)')", "CAST(@1 AS boolean)"},
    [TYPE_DATE] = {"CAST(regexp_extract(" DASHED ", '^[-0-9]+') AS date)", "CAST(@1 AS date)"},
    [TYPE_TIMESTAMP] = {"CAST(CAST(regexp_replace(upper(" DASHED
                        "), '(?<=[0-9])T', ' ') AS timestamp(6) with time zone)"
                        " AT TIME ZONE 'UTC' AS timestamp(6))",
                        "CASE WHEN @1 ~ ':.*[-+ZzC]' THEN CAST(@1 AS timestamptz) AT TIME ZONE 'UTC'"
                        " ELSE CAST(@1 AS timestamp) END"},
};

static const char *parse(Sql *sql, const char *text, Type type) {
    const char *parser = PARSERS[type][sql->dialect];
    if (sql->dialect == DIALECT_POSTGRES && type == TYPE_BOOLEAN)
        return SQL_APPLY(sql, parser, sql_trim(sql, text));
    const char *misfit =
        sql_format(sql, sql_either(sql, "NOT regexp_like(@1, '^(?:%s)$')", "@1 !~ '^(?:%s)$'"), FORMS[type]);
    SqlFault fault = {ERROR_INVALID_VALUE,
                      sql_format(sql, "'\"' || @1 || '\" is not a valid %s'", TYPE_NAMES[type])};
    return SQL_APPLY(sql, sql_unless(sql, misfit, fault, parser), sql_trim(sql, text));
}

const char *sql_number_text(Sql *sql, const char *text) {
    return parse(sql, text, TYPE_DECIMAL);
}

/* ---- Casts ---- */

static SqlValue to_decimal_in_trino(Sql *sql, SqlValue value) {
    enum { INTEGER_DIGITS = 19 };
    if (value.type == TYPE_TEXT)
        return decimal_parse_text(sql, parse(sql, value.sql, TYPE_DECIMAL));
    return value.type == TYPE_FLOAT ? float_to_decimal(sql, value.sql)
                                    : decimal_cast(sql, value.sql, INTEGER_DIGITS, 0);
}

static const char *convert(Sql *sql, SqlValue value, SqlValue wanted) {
    enum { EXACT_DIGITS = 15 };
    bool is_trino = sql->dialect == DIALECT_TRINO;
    if (wanted.type == TYPE_BOOLEAN)
        return SQL_APPLY(sql, "(@1 <> 0)", value.sql);
    if (value.type == TYPE_BOOLEAN)
        return SQL_APPLY(sql, "CAST(CAST(@1 AS integer) AS bigint)", value.sql);
    if (is_trino && wanted.type == TYPE_INTEGER) {
        SqlFault fault = {ERROR_OVERFLOW, "CAST(@1 AS varchar) || ' is out of range for type integer'"};
        bool is_float = value.type == TYPE_FLOAT;
        const char *misfit = is_float ? "NOT (@1 >= -9223372036854775808e0 AND @1 < 9223372036854775808e0)"
                                      : "@1 IS NOT NULL AND try_cast(@1 AS bigint) IS NULL";
        return SQL_APPLY(sql, sql_unless(sql, misfit, fault, "CAST(@1 AS bigint)"),
                         is_float ? float_round(sql, value.sql) : value.sql);
    }
    /* Trino's own cast of a long decimal rounds twice. */
    if (is_trino && value.type == TYPE_DECIMAL && value.precision > EXACT_DIGITS)
        return SQL_APPLY(sql, "CAST(CAST(@1 AS varchar) AS double)", value.sql);
    return sql_format(sql, "CAST(%s AS %s)", value.sql, sql_type(sql, wanted));
}

SqlValue sql_cast(Sql *sql, SqlValue value, Type type) {
    SqlValue cast = {.type = type};
    value.spelling = NULL;
    if (value.type == type)
        return value;
    if (type == TYPE_DECIMAL && sql->dialect == DIALECT_TRINO)
        return to_decimal_in_trino(sql, value);
    cast.sql = type == TYPE_TEXT         ? print(sql, value)
               : value.type == TYPE_TEXT ? parse(sql, value.sql, type)
                                         : convert(sql, value, cast);
    return cast;
}

SqlValue sql_cast_column(Sql *sql, SqlValue value, const Column *column, Type type) {
    if (column->is_blank)
        return sql_null(sql, type);
    bool can_cast = type_can_cast(value.type, type);
    bool is_misread =
        value.type != type && type != TYPE_TEXT && column_ambiguity(column).level == AMBIGUITY_OF_VALUE;
    if (!sql->failure.code && (is_misread || (!can_cast && !column->is_spelled)))
        column_refuse_type(sql->task, &(Table){0}, column, type, &sql->failure);
    if (type == TYPE_TEXT || !can_cast)
        value = (SqlValue){sql_spelling(sql, value), TYPE_TEXT};
    return sql_cast(sql, value, type);
}

/* ---- Several values ---- */

void sql_unify(Sql *sql, SqlValue *values, size_t count) {
    bool has_spellings = false;
    for (size_t i = 0; i < count; i++)
        has_spellings |= values[i].spelling != NULL;
    for (size_t i = 0; has_spellings && i < count; i++)
        values[i].spelling = sql_spelling(sql, values[i]);
    if (count && values->type == TYPE_DECIMAL && sql->dialect == DIALECT_TRINO)
        decimals_unify(sql, values, count);
}

SqlValue sql_widen(Sql *sql, SqlValue value, const Column *column, Type type) {
    if (!column || column->is_blank)
        return sql_null(sql, type);
    if (type == TYPE_TEXT)
        return (SqlValue){sql_spelling(sql, value), TYPE_TEXT};
    bool prints_alike = value.type == type || type == TYPE_DECIMAL;
    SqlValue wide = sql_cast(sql, value, type);
    wide.spelling = column->is_spelled && !prints_alike ? sql_spelling(sql, value) : value.spelling;
    return wide;
}

SqlValue sql_choose(Sql *sql, const char *const *conditions, SqlValue *values, size_t count) {
    sql_unify(sql, values, count);
    SqlValue chosen = values[count - 1];
    for (size_t part = 0; count > 1 && part < VALUE_PARTS; part++) {
        const char **string = value_part(&chosen, part);
        if (!*string)
            continue;
        Buffer cases = buffer_make(sql->arena);
        for (size_t i = 0; i + 1 < count; i++)
            buffer_format(&cases, " WHEN %s THEN %s", conditions[i], *value_part(&values[i], part));
        *string = sql_format(sql, "CASE%s ELSE %s END", sql_finish(sql, &cases), *string);
    }
    return chosen;
}

const char *sql_compare(Sql *sql, SqlValue left, const char *operator, SqlValue right) {
    bool is_ordered = strcmp(operator, "=") != 0 && strcmp(operator, "<>") != 0;
    const char *pattern = "(@1 @3 @2)";
    if (sql->dialect == DIALECT_POSTGRES && left.type == TYPE_TEXT && is_ordered)
        pattern = "(@1 COLLATE \"C\" @3 @2 COLLATE \"C\")";
    /* NaN equals itself, and is above every number. */
    if (sql->dialect == DIALECT_TRINO && left.type == TYPE_FLOAT)
        pattern = "IF(is_nan(@1) OR is_nan(@2), is_nan(@1) @3 is_nan(@2), @1 @3 @2)";
    return SQL_APPLY(sql, pattern, left.sql, right.sql, operator);
}

/* ---- Keys ---- */

const char *sql_group_key(Sql *sql, SqlValue value, const Column *column) {
    bool spellings_differ = value.spelling || value.places;
    return column->is_spelled && type_is_number(value.type) && spellings_differ ? sql_spelling(sql, value)
                                                                                : value.sql;
}

static bool is_plain_integer(SqlValue value) {
    return value.type == TYPE_INTEGER && !value.spelling;
}

/* Neither dialect hashes IS NOT DISTINCT FROM, and Trino's = is false for NaN. */
static const char *make_hashable(Sql *sql, SqlValue value, bool nulls_match) {
    if (sql->dialect == DIALECT_POSTGRES)
        return nulls_match ? sql_array(sql, &value.sql, 1) : value.sql;
    const char *key =
        value.type == TYPE_FLOAT ? SQL_APPLY(sql, "to_hex(to_ieee754_64(@1 + 0e0))", value.sql) : value.sql;
    return nulls_match ? SQL_APPLY(sql, "coalesce('=' || CAST(@1 AS varchar), '')", key) : key;
}

void sql_align_keys(Sql *sql, const SqlValue values[2], const Column *const columns[2], bool nulls_match,
                    const char *out[2]) {
    Column schemas[] = {column_schema(columns[0]), column_schema(columns[1])};
    KeyColumns key = {schemas[1], schemas[0]};
    if (!sql->failure.code && !keys_align(sql->task, sql->arena, &key, 0, 0, &sql->failure))
        key.known.type = TYPE_TEXT;
    Type type = key.known.type;
    if (schemas[0].is_spelled || schemas[1].is_spelled)
        type = type == TYPE_INTEGER && !(is_plain_integer(values[0]) && is_plain_integer(values[1]))
                   ? TYPE_TEXT
                   : type;
    SqlValue aligned[2];
    for (size_t i = 0; i < 2; i++)
        aligned[i] = sql_cast_column(sql, values[i], columns[i], type);
    sql_unify(sql, aligned, 2);
    for (size_t i = 0; i < 2; i++)
        out[i] = make_hashable(sql, aligned[i], nulls_match);
}
