/* Exact numbers of up to 38 digits. Each value keeps its own scale, as PostgreSQL's numeric does. */
#pragma once

#include "base/text.h"

typedef __int128 Int128 __attribute__((aligned(8)));

/* units / 10^scale, with scale from 0 to DECIMAL_MAX_DIGITS. */
typedef struct {
    Int128 units;
    int32_t scale;
} Decimal;

enum { DECIMAL_MAX_DIGITS = 38, DECIMAL_TEXT_SIZE = 48 };

typedef enum { ROUND_HALF_AWAY, ROUND_FLOOR, ROUND_CEILING, ROUND_TOWARD_ZERO } Rounding;

static inline Decimal decimal_from_integer(int64_t value) {
    return (Decimal){value, 0};
}

/* The functions that return bool give false when the result does not fit. Arithmetic whose exact result has
 * too many digits rounds it after the point, and fails only when the whole part is too long. */

/* Digits with an optional sign, point and exponent: "-12.50", ".75", "1.2005e+03". */
bool decimal_parse(Text text, Decimal *out);

/* The same, but rounds a fraction that has too many digits. */
bool decimal_parse_rounded(Text text, Decimal *out);

size_t decimal_format(Decimal value, char out[DECIMAL_TEXT_SIZE]);
size_t integer_format(int64_t value, char out[DECIMAL_TEXT_SIZE]);

bool decimal_add(Decimal a, Decimal b, Decimal *out);
bool decimal_subtract(Decimal a, Decimal b, Decimal *out);
bool decimal_multiply(Decimal a, Decimal b, Decimal *out);

/* The product, rounded to at most `places` and without trailing zeros. */
bool decimal_multiply_rounded(Decimal a, Decimal b, int places, Decimal *out);

/* `b` is not zero. The quotient has the scale that PostgreSQL gives it, where that fits. */
bool decimal_divide(Decimal a, Decimal b, Decimal *out);
bool decimal_remainder(Decimal a, Decimal b, Decimal *out);

/* `places` may be negative. */
bool decimal_round(Decimal value, int places, Rounding rounding, Decimal *out);

/* Without trailing zeros after the point, so that equal numbers have equal fields. */
Decimal decimal_normalize(Decimal value);

/* Whether the whole part has at most `digits` digits. With fewer than 0, as many zeros follow the point. */
bool decimal_fits(Decimal value, int digits);

int decimal_compare(Decimal a, Decimal b);
bool decimal_to_integer(Decimal value, int64_t *out);
double decimal_to_double(Decimal value);
bool decimal_from_double(double value, Decimal *out);
