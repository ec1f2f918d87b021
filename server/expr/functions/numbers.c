/* Functions of numbers, and greatest and least. */
#include "expr/functions/function.h"

#include <math.h>

/* What PostgreSQL aims for in a result that is not exact. */
enum { POWER_DIGITS = 16 };

bool call_plus(ScalarCall *call) {
    call->result = call->arguments[0];
    return true;
}

bool call_minus(ScalarCall *call) {
    Value value = call->arguments[0];
    if (value.type == TYPE_FLOAT)
        value.real = -value.real;
    else if (value.type == TYPE_DECIMAL)
        value.decimal.units = -value.decimal.units;
    else if (__builtin_sub_overflow(0, call->arguments[0].integer, &value.integer))
        return refuse_result(TYPE_INTEGER, call->error);
    call->result = value;
    return true;
}

bool call_abs(ScalarCall *call) {
    Value value = call->arguments[0];
    bool is_negative = value.type == TYPE_FLOAT     ? signbit(value.real) != 0
                       : value.type == TYPE_DECIMAL ? value.decimal.units < 0
                                                    : value.integer < 0;
    return is_negative ? call_minus(call) : call_plus(call);
}

static bool round_by(ScalarCall *call, Rounding rounding, double (*round_real)(double)) {
    Value value = call->arguments[0];
    if (call->result.type == TYPE_FLOAT) {
        call->result.real = round_real(value.real);
        return true;
    }
    int64_t places = call->count > 1 ? call->arguments[1].integer : 0;
    places = places > INT16_MAX ? INT16_MAX : places < INT16_MIN ? INT16_MIN : places;
    return value_cast(value, TYPE_DECIMAL, &value, call->error) &&
           (decimal_round(value.decimal, (int)places, rounding, &call->result.decimal) ||
            refuse_result(TYPE_DECIMAL, call->error));
}

bool call_round(ScalarCall *call) {
    return round_by(call, ROUND_HALF_AWAY, rint);
}

bool call_floor(ScalarCall *call) {
    return round_by(call, ROUND_FLOOR, floor);
}

bool call_ceil(ScalarCall *call) {
    return round_by(call, ROUND_CEILING, ceil);
}

bool call_trunc(ScalarCall *call) {
    return round_by(call, ROUND_TOWARD_ZERO, trunc);
}

bool call_fit_decimal(ScalarCall *call) {
    int precision = (int)call->arguments[1].integer, scale = (int)call->arguments[2].integer;
    Decimal *result = &call->result.decimal;
    if (decimal_round(call->arguments[0].decimal, scale, ROUND_HALF_AWAY, result) &&
        decimal_fits(*result, precision - scale))
        return true;
    char digits[DECIMAL_TEXT_SIZE];
    decimal_format(call->arguments[0].decimal, digits);
    return FAIL(call->error, ERROR_OVERFLOW, "%s does not fit numeric(%d, %d)", digits, precision, scale);
}

static bool check_power(double base, double exponent, bool is_whole, Error *error) {
    if (base == 0 && exponent < 0)
        return FAIL(error, ERROR_INVALID_VALUE, "zero has no negative power");
    if (base < 0 && !is_whole)
        return FAIL(error, ERROR_INVALID_VALUE, "a negative number has no fractional power");
    return true;
}

bool call_power_of_reals(ScalarCall *call) {
    double base = call->arguments[0].real, exponent = call->arguments[1].real;
    if (!check_power(base, exponent, isnan(exponent) || floor(exponent) == exponent, call->error))
        return false;
    double power = call->result.real = pow(base, exponent);
    bool is_lost = isfinite(base) && isfinite(exponent) && (isinf(power) || (power == 0 && base != 0));
    return !is_lost || refuse_result(TYPE_FLOAT, call->error);
}

static int at_least(int scale, int least) {
    return scale > least ? scale : least;
}

/* By repeated squaring, with every digit that a decimal holds. */
static bool whole_power(Decimal base, int64_t exponent, Decimal *out) {
    int scale = at_least(base.scale, POWER_DIGITS);
    Decimal power = decimal_from_integer(1), one;
    if (exponent < 0 && !(decimal_round(power, DECIMAL_MAX_DIGITS, ROUND_HALF_AWAY, &one) &&
                          decimal_divide(one, base, &base)))
        return false;
    for (; exponent; exponent /= 2) {
        if (exponent % 2 && !decimal_multiply(power, base, &power))
            return false;
        if (exponent / 2 && !decimal_multiply(base, base, &base))
            return false;
    }
    return decimal_round(power, scale, ROUND_HALF_AWAY, out);
}

static long double to_long_double(Decimal value) {
    return (long double)value.units / powl(10, value.scale);
}

static bool fractional_power(Decimal base, Decimal exponent, Decimal *out) {
    long double power = powl(to_long_double(base), to_long_double(exponent));
    if (fabsl(power) >= 1e38L)
        return false;
    int magnitude = power == 0 ? 0 : (int)log10l(fabsl(power));
    int scale = at_least(POWER_DIGITS - magnitude, at_least(base.scale, exponent.scale));
    int most = DECIMAL_MAX_DIGITS - (fabsl(power) < 1 ? 0 : magnitude + 1);
    char digits[2 * DECIMAL_TEXT_SIZE];
    snprintf(digits, sizeof digits, "%.*Lf", scale < most ? scale : most, power);
    return decimal_parse(text_of(digits), out);
}

bool call_power_of_decimals(ScalarCall *call) {
    Decimal base = call->arguments[0].decimal, exponent = call->arguments[1].decimal;
    bool is_whole = decimal_normalize(exponent).scale == 0;
    if (!check_power((double)base.units, (double)exponent.units, is_whole, call->error))
        return false;
    int64_t whole;
    bool fits = is_whole && decimal_to_integer(exponent, &whole)
                    ? whole_power(base, whole, &call->result.decimal)
                    : fractional_power(base, exponent, &call->result.decimal);
    return fits || refuse_result(TYPE_DECIMAL, call->error);
}

static bool pick_extreme(ScalarCall *call, int direction) {
    call->result.is_null = true;
    for (size_t i = 0; i < call->count; i++) {
        Value value = call->arguments[i];
        if (value.is_null)
            continue;
        int order = call->result.is_null ? direction : value_compare(value, call->result);
        if (order && (order > 0) == (direction > 0))
            call->result = value;
    }
    return true;
}

bool call_greatest(ScalarCall *call) {
    return pick_extreme(call, 1);
}

bool call_least(ScalarCall *call) {
    return pick_extreme(call, -1);
}
