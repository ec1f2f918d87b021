#include "sql/expressions/decimals.h"

#include <inttypes.h>
#include <sys/param.h>

SqlValue decimal_shape(int whole_digits, int scale) {
    return (SqlValue){"NULL", TYPE_DECIMAL,
                      .precision = MAX(1, MIN(whole_digits + scale, DECIMAL_MAX_DIGITS)), .scale = scale};
}

SqlValue decimal_cast(Sql *sql, const char *number, int whole_digits, int scale) {
    SqlValue value = decimal_shape(whole_digits, scale);
    value.sql = sql_format(sql, "CAST(%s AS %s)", number, sql_type(sql, value));
    return value;
}

static const char *places_of(Sql *sql, SqlValue value) {
    return value.places ? value.places : sql_format(sql, "%d", value.scale);
}

const char *decimal_print(Sql *sql, SqlValue value) {
    const char *text = SQL_APPLY(sql, "CAST(@1 AS varchar)", value.sql);
    if (!value.places || !value.scale)
        return text;
    return SQL_APPLY(sql, "rtrim(substr(@1, 1, strpos(@1, '.') + @2), '.')", text, value.places);
}

SqlValue decimal_parse_text(Sql *sql, const char *text) {
    enum { MOST_PLACES = 10 };
    static const char PLACES[] = "greatest(0, length(regexp_extract(@1, '^[^.]*[.]?([0-9]*)', 1))"
                                 " - coalesce(CAST(regexp_extract(@1, '[eE](.*)', 1) AS integer), 0))";
    SqlValue value = decimal_cast(sql, "@1", DECIMAL_MAX_DIGITS, MOST_PLACES);
    SqlFault fault = {ERROR_UNSUPPORTED_ON_ENGINE,
                      "@1 || ' has more than the 10 places that text may have on the engine'",
                      "Give the cast a scale, as in ::numeric(38, 18)."};
    value.sql = SQL_APPLY(
        sql, sql_unless(sql, sql_format(sql, "%s > %d", PLACES, MOST_PLACES), fault, value.sql), text);
    value.places = SQL_APPLY(sql, PLACES, text);
    return value;
}

SqlValue decimal_trimmed(Sql *sql, SqlValue value) {
    value.places =
        value.scale ? SQL_APPLY(sql, "length(rtrim(split_part(CAST(@1 AS varchar), '.', 2), '0'))", value.sql)
                    : NULL;
    return value;
}

void decimals_unify(Sql *sql, SqlValue *values, size_t count) {
    int whole = 0, scale = 0;
    bool places_differ = false;
    for (size_t i = 0; i < count; i++) {
        whole = MAX(whole, decimal_whole_digits(values[i]));
        scale = MAX(scale, values[i].scale);
        places_differ |= values[i].places || values[i].scale != values->scale;
    }
    SqlValue shape = decimal_shape(whole, scale);
    for (SqlValue *value = values; value < values + count; value++) {
        value->places = places_differ ? places_of(sql, *value) : NULL;
        if (value->precision != shape.precision || value->scale != scale)
            value->sql = decimal_cast(sql, value->sql, whole, scale).sql;
        value->precision = shape.precision;
        value->scale = scale;
    }
}

static const char *unless_zero(Sql *sql, const char *quotient) {
    SqlFault fault = {ERROR_DIVISION_BY_ZERO, "'division by zero'",
                      "Divide by nullif(divisor, 0) to get null for such rows."};
    return sql_unless(sql, "@2 = 0 AND @1 IS NOT NULL", fault, quotient);
}

SqlValue decimal_combine(Sql *sql, SqlValue left, const char *sign, SqlValue right) {
    int whole = MAX(decimal_whole_digits(left), decimal_whole_digits(right)),
        scale = MAX(left.scale, right.scale);
    SqlValue result = decimal_cast(sql, "@1 @3 @2", whole + 1, scale);
    /* Trino's remainder is unsound unless both operands have one type. */
    if (*sign == '%')
        result.sql =
            unless_zero(sql, sql_format(sql, "(%s %% %s)", decimal_cast(sql, "@1", whole + 1, scale).sql,
                                        decimal_cast(sql, "@2", whole + 1, scale).sql));
    result.sql = SQL_APPLY(sql, result.sql, left.sql, right.sql, sign);
    if (left.places || right.places)
        result.places = sql_format(sql, "greatest(%s, %s)", places_of(sql, left), places_of(sql, right));
    return result;
}

SqlValue decimal_times(Sql *sql, SqlValue left, SqlValue right) {
    enum { MOST_PLACES = DECIMAL_MAX_DIGITS - 2 };
    if (left.scale + right.scale > MOST_PLACES)
        sql_refuse(sql, "Cast an operand with ::float, or round it.",
                   "a product of decimals with %d and %d places", left.scale, right.scale);
    SqlValue product =
        decimal_cast(sql, SQL_APPLY(sql, "@1 * @2", left.sql, right.sql),
                     decimal_whole_digits(left) + decimal_whole_digits(right), left.scale + right.scale);
    if (left.places || right.places)
        product.places = sql_format(sql, "(%s + %s)", places_of(sql, left), places_of(sql, right));
    return product;
}

/* A number's first digit in base 10,000, plus 10,000 times its position: see leading_group in decimal.c. */
static const char *leading_group(Sql *sql, const char *number, int scale) {
    const char *digits = sql_format(sql, "ltrim(replace(CAST(abs(%s) AS varchar), '.'), '0')", number);
    const char *shift = sql_format(sql, "%d", 39 - scale);
    return SQL_APPLY(sql,
                     "IF(@1 = '', 0, ((length(@1) + @2) / 4 - 10) * 10000"
                     " + CAST(rpad(@1, (length(@1) + @2) % 4 + 1, '0') AS bigint))",
                     digits, shift);
}

/* Trino rounds a quotient to the larger scale of its operands. To round it further would round twice, so the
 * division is written out for each scale that the daemon could choose. Those are the multiples of 4, and the
 * operands' own. */
static const char *list_divisions(Sql *sql, SqlValue dividend, SqlValue divisor, SqlValue quotient,
                                  bool is_rounded) {
    int widest = MAX(dividend.scale, divisor.scale);
    bool places_vary = dividend.places || divisor.places;
    Buffer cases = buffer_make(sql->arena);
    for (int scale = places_vary ? 0 : widest; scale <= quotient.scale; scale++)
        if (scale % 4 == 0 || scale <= widest)
            buffer_format(&cases, " WHEN %d THEN CAST(%s / %s AS %s)", scale,
                          decimal_cast(sql, "@1", DECIMAL_MAX_DIGITS, scale).sql,
                          divisor.scale > scale ? decimal_cast(sql, "@2", DECIMAL_MAX_DIGITS, scale).sql
                                                : "@2",
                          sql_type(sql, quotient));
    if (is_rounded)
        return sql_format(sql, "CASE @3%s ELSE CAST(CAST(@1 AS %s) / @2 AS %s) END", sql_finish(sql, &cases),
                          sql_type(sql, quotient), sql_type(sql, quotient));
    SqlFault fault = {ERROR_UNSUPPORTED_ON_ENGINE, "'a quotient is too small for the decimals of the engine'",
                      "Write round(a / b, places), or cast an operand with ::float."};
    return sql_format(
        sql, "CASE @3%s ELSE %s END", sql_finish(sql, &cases),
        sql_unless(sql, "@1 <> 0 AND @2 IS NOT NULL", fault,
                   sql_format(sql, "CAST(IF(@1 = 0 AND @2 IS NOT NULL, 0) AS %s)", sql_type(sql, quotient))));
}

/* A divisor of all 38 digits is mostly a total, and a share of one needs places more than whole digits. */
SqlValue decimal_over(Sql *sql, SqlValue dividend, SqlValue divisor, bool is_rounded) {
    enum { USUAL_PLACES = 24, PLACES_OF_SHARE = 28 };
    int scale = divisor.precision == DECIMAL_MAX_DIGITS ? PLACES_OF_SHARE : USUAL_PLACES;
    SqlValue quotient = decimal_shape(DECIMAL_MAX_DIGITS, MAX(scale, MAX(dividend.scale, divisor.scale)));
    const char *places = sql_format(sql, "greatest(96 - 4 * ((%s - %s + 199999) / 10000), %s, %s)",
                                    leading_group(sql, dividend.sql, dividend.scale),
                                    leading_group(sql, divisor.sql, divisor.scale), places_of(sql, dividend),
                                    places_of(sql, divisor));
    quotient.sql =
        SQL_APPLY(sql, unless_zero(sql, list_divisions(sql, dividend, divisor, quotient, is_rounded)),
                  dividend.sql, divisor.sql, places);
    quotient.places = sql_format(sql, "least(%s, %d)", places, quotient.scale);
    return quotient;
}

SqlValue decimal_rounded(Sql *sql, SqlValue value, const char *function, int64_t places) {
    enum { MOST_PLACES = 30 };
    if (places > MOST_PLACES || places < -MOST_PLACES)
        sql_refuse(sql, NULL, "rounding to %" PRId64 " places", places);
    int scale = (int)MIN(MAX(places, 0), MOST_PLACES), whole = decimal_whole_digits(value) + 1;
    if (places < 0)
        value = decimal_cast(sql, value.sql, whole - (int)MAX(places, -MOST_PLACES), value.scale);
    if (places < 0 || (*function == 't' && places < value.scale))
        value.sql = sql_format(sql, "%s(%s, %" PRId64 ")", function, value.sql, places);
    return decimal_cast(sql, value.sql, whole, scale);
}

/* Trino has no product of more than 38 places, so the factors are cut into parts whose products all fit. */
SqlValue decimal_weigh(Sql *sql, SqlValue left, SqlValue right) {
    enum { PLACES = 24 };
    left.places = right.places = NULL;
    if (left.scale + right.scale <= PLACES)
        return decimal_times(sql, left, right);
#define WHOLE(x) "CAST(truncate(" x ") AS decimal(14, 0))"
#define FRACTION(x) "CAST(" x " - truncate(" x ") AS decimal(24, 24))"
#define HEAD "CAST(truncate(" FRACTION("@1") ", 12) AS decimal(12, 12))"
    const char *product =
        SQL_APPLY(sql,
                  WHOLE("@1") " * @2 + " FRACTION("@1") " * " WHOLE(
                      "@2") " + CAST(" HEAD
                            " * " FRACTION("@2") " + CAST((" FRACTION("@1") " - " HEAD ") * CAST(" FRACTION(
                                "@2") " AS decimal(15, 14)) AS decimal(36, 36)) AS decimal(25, 24))",
                  decimal_cast(sql, left.sql, DECIMAL_MAX_DIGITS, PLACES).sql,
                  decimal_cast(sql, right.sql, DECIMAL_MAX_DIGITS, PLACES).sql);
    return decimal_cast(sql, product, DECIMAL_MAX_DIGITS, PLACES);
}

SqlValue decimal_show_weight(Sql *sql, SqlValue weight) {
    enum { SHOWN_PLACES = 18 };
    return decimal_trimmed(
        sql, decimal_cast(sql, weight.sql, DECIMAL_MAX_DIGITS, MIN(weight.scale, SHOWN_PLACES)));
}
