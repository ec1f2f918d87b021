#include "sql/expressions/floats.h"

#include "sql/expressions/decimals.h"

#include <inttypes.h>

/* Java's digits are the fewest that read back only in this range, or where 15 are enough. From 1e16 on, those
 * 15 may lie halfway between two floats, as 1e23 does, and PostgreSQL then writes more. */
const char *float_print(Sql *sql, const char *value) {
#define DIGITS(places) "format('%." #places "e', abs(@1))"
    SqlFault fault = {ERROR_UNSUPPORTED_ON_ENGINE,
                      "'the engine cannot write the float ' || CAST(@1 AS varchar) || ' as text'",
                      "Round it first."};
    const char *longer =
        sql_unless(sql, "abs(@1) >= 1e15", fault,
                   "IF(CAST(" DIGITS(15) " AS double) = abs(@1), " DIGITS(15) ", " DIGITS(16) ")");
    const char *scientific = sql_unless(
        sql, "abs(@1) < 1e-307 OR abs(@1) >= 1e16", fault,
        sql_format(sql, "IF(CAST(%s AS double) = abs(@1), %s, %s)", DIGITS(14), DIGITS(14), longer));
    return SQL_APPLY(
        sql,
        sql_format(
            sql,
            "CASE WHEN NOT is_finite(@1) THEN CAST(@1 AS varchar) WHEN @1 = 0 THEN IF(1 / @1 < 0, '-0', '0')"
            " WHEN @1 IS NOT NULL THEN IF(@1 < 0, '-', '') || transform(ARRAY[%s], written ->"
            " IF(abs(@1) >= 1e-4 AND abs(@1) < 1e15,"
            " rtrim(rtrim(CAST(CAST(written AS decimal(38, 21)) AS varchar), '0'), '.'),"
            " regexp_replace(written, '[.]?0*e', 'e')))[1] END",
            scientific),
        value);
}

const char *float_round(Sql *sql, const char *value) {
    return SQL_APPLY(sql,
                     "CASE WHEN abs(@1 - truncate(@1)) < 0.5e0 THEN truncate(@1)"
                     " WHEN abs(@1 - truncate(@1)) = 0.5e0 AND truncate(@1) % 2 = 0 THEN truncate(@1)"
                     " ELSE truncate(@1) + sign(@1) END",
                     value);
}

/* Java rounds from a float's shortest digits, not from its exact value. The two can differ only if those are
 * 16, and end in a 5. */
#define IS_TIE "substr(format('%.16e', abs(@1)), 17, 2) = '50'"
#define FIFTEEN_DIGITS "format('%.14e', @1)"

enum { PLACES = 18 };

static const char *unless_doubtful(Sql *sql, const char *doubt, const char *number) {
    SqlFault doubtful = {ERROR_UNSUPPORTED_ON_ENGINE,
                         "'the engine cannot cast the float ' || CAST(@1 AS varchar) || ' to a decimal'",
                         "Use round(x, places) instead."};
    SqlFault too_large = {ERROR_OVERFLOW,
                          "CAST(@1 AS varchar) || ' is out of range for a decimal on the engine'"};
    return sql_format(
        sql, "IF(@1 IS NOT NULL, %s)",
        sql_unless(sql, "NOT abs(@1) < 1e19", too_large, sql_unless(sql, doubt, doubtful, number)));
}

SqlValue float_to_decimal(Sql *sql, const char *value) {
    SqlValue decimal = decimal_cast(sql, FIFTEEN_DIGITS, DECIMAL_MAX_DIGITS, PLACES);
    const char *doubt = sql_format(sql, "%s OR CAST(CAST(%s AS varchar) AS double) <> CAST(%s AS double)",
                                   IS_TIE, decimal.sql, FIFTEEN_DIGITS);
    decimal.sql = SQL_APPLY(sql, unless_doubtful(sql, doubt, decimal.sql), value);
    return decimal_trimmed(sql, decimal);
}

/* The 15th digit matters only if it is kept, or if it puts the number on a half. */
SqlValue float_round_to_places(Sql *sql, const char *value, int64_t places) {
    enum { WHOLE_DIGITS = 19 };
    SqlValue digits = decimal_cast(sql, FIFTEEN_DIGITS, WHOLE_DIGITS, PLACES);
    SqlValue rounded =
        places < 0
            ? decimal_rounded(sql, digits, "round", places)
            : decimal_rounded(sql, (SqlValue){FIFTEEN_DIGITS, .precision = WHOLE_DIGITS}, "round", places);
    const char *doubt = sql_format(sql,
                                   "%s AND (abs(@1) >= 1e%" PRId64
                                   " OR CAST(CAST(abs(%s - %s) AS varchar) AS double) = 5e%" PRId64 ")",
                                   IS_TIE, 13 - places % 100, digits.sql, rounded.sql, -1 - places % 100);
    rounded.sql = SQL_APPLY(sql, unless_doubtful(sql, doubt, rounded.sql), value);
    return rounded;
}

const char *float_combine(Sql *sql, const char *left, char sign, const char *right) {
    SqlFault out_of_range = {ERROR_OVERFLOW, "'float out of range'"};
    const char *result =
        sign == '^' ? "IF(@1 = 1 AND @2 IS NOT NULL OR @1 = -1 AND is_infinite(@2), 1e0, power(@1, @2))"
                    : sql_format(sql, "(@1 %c @2)", sign);
    const char *vanishes = sign == '*'   ? " OR @1 * @2 = 0 AND @1 <> 0 AND @2 <> 0"
                           : sign == '/' ? " OR @1 / @2 = 0 AND @1 <> 0"
                           : sign == '^' ? " OR power(@1, @2) = 0 AND @1 <> 0"
                                         : "";
    const char *pattern = sql_unless(
        sql, sql_format(sql, "is_finite(@1) AND is_finite(@2) AND (is_infinite(%s)%s)", result, vanishes),
        out_of_range, result);
    if (sign == '/')
        pattern = sql_unless(sql, "@2 = 0 AND NOT is_nan(@1)",
                             (SqlFault){ERROR_DIVISION_BY_ZERO, "'division by zero'"}, pattern);
    if (sign == '^')
        pattern = sql_unless(sql, "@1 = 0 AND @2 < 0 OR @1 < 0 AND NOT is_nan(@2) AND floor(@2) <> @2",
                             (SqlFault){ERROR_INVALID_VALUE, "'a number has no such power'"}, pattern);
    return SQL_APPLY(sql, pattern, left, right);
}
