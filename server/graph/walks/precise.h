/* Numbers of about 31 digits, each held as the sum of two doubles, of which the second is what the first had
 * to round away. A loop that keeps 99.9999% of what goes round it magnifies errors a millionfold and more, so
 * a double alone would not give 12 places, and decimals are too slow for millions of products. */
#pragma once

#include "table/values/decimal.h"

#include <math.h>

typedef struct {
    double high;
    double low;
} Precise;

static inline Precise precise_of(double value) {
    return (Precise){value, 0};
}

static inline Precise precise_negate(Precise value) {
    return (Precise){-value.high, -value.low};
}

static inline Precise precise_add(Precise a, Precise b) {
    double sum = a.high + b.high;
    double part_of_b = sum - a.high;
    double lost = (a.high - (sum - part_of_b)) + (b.high - part_of_b) + (a.low + b.low);
    double high = sum + lost;
    return (Precise){high, lost - (high - sum)};
}

/* The first 26 bits of a double. The product of two such halves is exact. */
static inline double upper_half(double value) {
    double spread = value * 134217729.0;
    return spread - (spread - value);
}

/* What rounding took from the product of a and b. Where `fma` is a call, halves are several times as fast. */
static inline double product_error(double a, double b, double product) {
#ifdef FP_FAST_FMA
    return fma(a, b, -product);
#else
    double a_high = upper_half(a), a_low = a - a_high, b_high = upper_half(b), b_low = b - b_high;
    return ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
#endif
}

/* sum + a * b. */
static inline Precise precise_add_product(Precise sum, Precise a, Precise b) {
    double product = a.high * b.high;
    double lost = product_error(a.high, b.high, product) + (a.high * b.low + a.low * b.high);
    return precise_add(sum, (Precise){product, lost});
}

static inline Precise precise_multiply(Precise a, Precise b) {
    return precise_add_product(precise_of(0), a, b);
}

Precise precise_divide(Precise a, Precise b);
Precise precise_from_decimal(Decimal value);

/* Rounds half away from zero to at most 15 `places`, and leaves no trailing zeros. False if it does not fit.
 */
bool precise_to_decimal(Precise value, int places, Decimal *out);
