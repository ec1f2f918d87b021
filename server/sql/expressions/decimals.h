/* The daemon's decimals in Trino.
 *
 * In the daemon each decimal has its own scale. In Trino a column has one, and its 38 digits are divided
 * between the whole part and the fraction beforehand. So each result gets a type that holds all the places
 * which the daemon could give it, and `places` says how many it would have given. A value that the type
 * cannot hold fails the statement; it is never rounded to fit. */
#pragma once

#include "sql/core/relation.h"

/* A value with no SQL yet. The whole digits are cut down to what is left of 38. */
SqlValue decimal_shape(int whole_digits, int scale);

static inline int decimal_whole_digits(SqlValue value) {
    return value.precision - value.scale;
}

/* Halves are rounded away from zero. */
SqlValue decimal_cast(Sql *sql, const char *number, int whole_digits, int scale);

const char *decimal_print(Sql *sql, SqlValue value);

/* Of text that is known to be a number. */
SqlValue decimal_parse_text(Sql *sql, const char *text);

/* The same value, without trailing zeros. */
SqlValue decimal_trimmed(Sql *sql, SqlValue value);

void decimals_unify(Sql *sql, SqlValue *values, size_t count);

/* `sign` is +, - or %. */
SqlValue decimal_combine(Sql *sql, SqlValue left, const char *sign, SqlValue right);
SqlValue decimal_times(Sql *sql, SqlValue left, SqlValue right);

/* A quotient that needs more places than its column has fails, unless `round` is about to drop those. */
SqlValue decimal_over(Sql *sql, SqlValue dividend, SqlValue divisor, bool is_rounded);

/* `function` is "round" or "truncate". */
SqlValue decimal_rounded(Sql *sql, SqlValue value, const char *function, int64_t places);

/* A product of weights. Past 24 places it is rounded, which leaves six to spare for the 18 that are shown. */
SqlValue decimal_weigh(Sql *sql, SqlValue left, SqlValue right);
SqlValue decimal_show_weight(Sql *sql, SqlValue weight);
