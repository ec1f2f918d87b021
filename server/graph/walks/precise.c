#include "graph/walks/precise.h"

/* A quotient of doubles, corrected by the quotient of what it leaves over. */
Precise precise_divide(Precise a, Precise b) {
    Precise first = precise_of(a.high / b.high);
    Precise rest = precise_add_product(a, precise_negate(first), b);
    return precise_add(first, precise_of(rest.high / b.high));
}

static Precise from_units(Int128 units) {
    double high = (double)units;
    return (Precise){high, (double)(units - (Int128)high)};
}

static Precise power_of_ten(int exponent) {
    Int128 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return from_units(power);
}

Precise precise_from_decimal(Decimal value) {
    return precise_divide(from_units(value.units), power_of_ten(value.scale));
}

bool precise_to_decimal(Precise value, int places, Decimal *out) {
    /* A decimal half has no exact binary form, and may come out a hair too small. */
    static const double HALF = 0.5 + 1e-9;
    bool is_negative = value.high < 0;
    if (!(fabs(value.high) < 1e38))
        return false;
    Precise size = is_negative ? precise_negate(value) : value;
    double high = floor(size.high);
    Precise rest = precise_add(size, precise_of(-high));
    double low = floor(rest.high);
    Precise fraction = precise_multiply(precise_add(rest, precise_of(-low)), power_of_ten(places));
    Precise raised = precise_add(fraction, precise_of(HALF));
    double digits = floor(raised.high);
    digits -= digits == raised.high && raised.low < 0;
    if (!decimal_add((Decimal){(Int128)high + (Int128)low, 0}, (Decimal){(Int128)digits, places}, out))
        return false;
    *out = decimal_normalize((Decimal){is_negative ? -out->units : out->units, out->scale});
    return true;
}
