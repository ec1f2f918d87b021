/* Decimal arithmetic on magnitudes. Intermediates of up to 77 digits are held in 256 bits. */
#include "table/values/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 Magnitude;

typedef struct {
    Magnitude high;
    Magnitude low;
} Wide;

#define E19 ((Magnitude)UINT64_C(10000000000000000000))
#define POWERS_FROM(base) (base), (base)*10, (base)*100
#define NINE_POWERS_FROM(base) POWERS_FROM(base), POWERS_FROM((base)*1000), POWERS_FROM((base)*1000000)
static const Magnitude POWERS[DECIMAL_MAX_DIGITS + 1] = {
    NINE_POWERS_FROM((Magnitude)1), NINE_POWERS_FROM((Magnitude)1000000000), NINE_POWERS_FROM(E19 / 10),
    NINE_POWERS_FROM(E19 * 100000000), POWERS_FROM(E19 / 100 * E19)};
#define UNITS_LIMIT (E19 * E19)

static Magnitude magnitude_of(Decimal value) {
    return value.units < 0 ? -(Magnitude)value.units : (Magnitude)value.units;
}

static Decimal with_sign(Magnitude magnitude, bool negative, int scale) {
    return (Decimal){negative ? -(Int128)magnitude : (Int128)magnitude, scale};
}

static bool is_small(Decimal value) {
    return value.units == (int64_t)value.units;
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

/* 0 has none. */
static int digit_count(Magnitude value) {
    if (!value)
        return 0;
    uint64_t high = (uint64_t)(value >> 64);
    int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)value);
    int digits = bits * 1233 >> 12; /* bits * log10(2), rounded down */
    return digits + (value >= POWERS[digits]);
}

static Wide wide_multiply(Magnitude a, Magnitude b) {
    Magnitude a_low = (uint64_t)a, a_high = a >> 64, b_low = (uint64_t)b, b_high = b >> 64;
    Magnitude lowest = a_low * b_low;
    Magnitude first = a_high * b_low + (lowest >> 64);
    Magnitude second = a_low * b_high + (uint64_t)first;
    return (Wide){a_high * b_high + (first >> 64) + (second >> 64), second << 64 | (uint64_t)lowest};
}

static int wide_compare(Wide a, Wide b) {
    if (a.high != b.high)
        return a.high > b.high ? 1 : -1;
    return (a.low > b.low) - (a.low < b.low);
}

static Wide wide_add(Wide a, Wide b) {
    Magnitude low = a.low + b.low;
    return (Wide){a.high + b.high + (low < a.low), low};
}

static Wide wide_subtract(Wide a, Wide b) {
    return (Wide){a.high - b.high - (a.low < b.low), a.low - b.low};
}

/* Divides in place and gives the remainder. `divisor` is below 2^127. */
static Magnitude wide_divide(Wide *value, Magnitude divisor) {
    if (!value->high) {
        Magnitude whole = value->low;
        value->low = whole / divisor;
        return whole - value->low * divisor;
    }
    /* Long division, bringing down as many bits at a time as the remainder has room for. */
    int room = divisor >> 64 ? __builtin_clzll((uint64_t)(divisor >> 64)) : 64;
    if (room > 64) /* for the analyser, which does not know the range of the count */
        __builtin_unreachable();
    Magnitude remainder = value->high % divisor, rest = value->low;
    *value = (Wide){value->high / divisor, 0};
    for (int left = 128; left > 0; left -= room) {
        int bits = left < room ? left : room;
        remainder = remainder << bits | rest >> (128 - bits);
        rest <<= bits;
        value->low = value->low << bits | remainder / divisor;
        remainder %= divisor;
    }
    return remainder;
}

/* Drops `digits` digits, rounding half away from zero. */
static Wide wide_round(Wide value, int digits) {
    if (digits <= 0)
        return value;
    if (digits > DECIMAL_MAX_DIGITS) {
        wide_divide(&value, POWERS[digits - DECIMAL_MAX_DIGITS]);
        digits = DECIMAL_MAX_DIGITS;
    }
    Magnitude remainder = wide_divide(&value, POWERS[digits]);
    return wide_add(value, (Wide){0, remainder >= POWERS[digits] / 2});
}

static bool wide_fits(Wide value) {
    return !value.high && value.low < UNITS_LIMIT;
}

/* The decimal nearest to value / 10^scale that has at most `places` places. */
static bool narrow(Wide value, bool negative, int scale, int places, Decimal *out) {
    int dropped = larger(scale - places, 0);
    if (!wide_fits(value)) {
        Wide excess = value;
        wide_divide(&excess, UNITS_LIMIT);
        dropped = larger(dropped, digit_count(excess.low));
    }
    value = wide_round(value, dropped);
    if (!wide_fits(value)) { /* rounding carried into a 39th digit */
        value = wide_round(value, 1);
        dropped++;
    }
    if (dropped > scale)
        return false;
    *out = with_sign(value.low, negative, scale - dropped);
    return true;
}

static Wide at_scale(Decimal value, int scale) {
    return wide_multiply(magnitude_of(value), POWERS[scale - value.scale]);
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool parse_exponent(Text text, int64_t *exponent) {
    *exponent = 0;
    return !text.length ||
           ((text.bytes[0] | 0x20) == 'e' && text_to_integer(text_slice(text, 1, text.length), exponent) &&
            *exponent > -1000 && *exponent < 1000);
}

static inline bool parse(Text text, bool may_round, Decimal *out) {
    bool negative = text.length && text.bytes[0] == '-';
    size_t at = negative || (text.length && text.bytes[0] == '+');
    size_t digits = 0, point = SIZE_MAX;
    Magnitude units = 0;
    char first_dropped = 0;
    for (; at < text.length; at++) {
        char byte = text.bytes[at];
        if (may_round && is_digit(byte) && point != SIZE_MAX &&
            (units >= UNITS_LIMIT / 10 || digits - point == DECIMAL_MAX_DIGITS)) {
            if (!first_dropped)
                first_dropped = byte;
        } else if (is_digit(byte)) {
            if (units >= UNITS_LIMIT / 10)
                return false;
            units = units * 10 + (unsigned)(byte - '0');
            digits++;
        } else if (byte == '.' && point == SIZE_MAX) {
            point = digits;
        } else {
            break;
        }
    }
    int64_t exponent;
    if (!digits || !parse_exponent(text_slice(text, at, text.length), &exponent))
        return false;
    int64_t scale = (point == SIZE_MAX ? 0 : (int64_t)(digits - point)) - exponent;
    if (first_dropped >= '5' && ++units == UNITS_LIMIT) {
        units /= 10;
        scale--;
    }
    if (scale > DECIMAL_MAX_DIGITS)
        return false;
    if (scale < 0 && units) {
        if (digit_count(units) - scale > DECIMAL_MAX_DIGITS)
            return false;
        units *= POWERS[-scale];
    }
    *out = with_sign(units, negative, larger((int)scale, 0));
    return true;
}

bool decimal_parse(Text text, Decimal *out) {
    return parse(text, false, out);
}

bool decimal_parse_rounded(Text text, Decimal *out) {
    return parse(text, true, out);
}

/* Writes the last `count` digits of `value`, with leading zeros. */
static void write_digits(uint64_t value, int count, char *out) {
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324252627282930313233"
                                "34353637383940414243444546474849505152535455565758596061626364656667"
                                "6869707172737475767778798081828384858687888990919293949596979899";
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(out + count - 2, PAIRS + value % 100 * 2, 2);
    if (count)
        out[0] = (char)('0' + value % 10);
}

size_t integer_format(int64_t value, char out[DECIMAL_TEXT_SIZE]) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int sign = value < 0, count = digit_count(magnitude | 1);
    out[0] = '-';
    write_digits(magnitude, count, out + sign);
    out[sign + count] = '\0';
    return (size_t)sign + (size_t)count;
}

size_t decimal_format(Decimal value, char out[DECIMAL_TEXT_SIZE]) {
    Magnitude magnitude = magnitude_of(value);
    int count = larger(digit_count(magnitude), value.scale + 1);
    out[0] = '-';
    char *digits = out + (value.units < 0);
    if (magnitude >> 64) {
        write_digits((uint64_t)(magnitude / E19), count - 19, digits);
        write_digits((uint64_t)(magnitude % E19), 19, digits + count - 19);
    } else {
        write_digits((uint64_t)magnitude, count, digits);
    }
    if (value.scale) {
        char *point = digits + count++ - value.scale;
        memmove(point + 1, point, (size_t)value.scale);
        *point = '.';
    }
    digits[count] = '\0';
    return (size_t)(digits + count - out);
}

/* Brings two everyday numbers to one scale without wide arithmetic. False when they are too long for it. */
static bool align_small(Decimal *a, Decimal *b) {
    if (!is_small(*a) || !is_small(*b) || abs(a->scale - b->scale) > 18)
        return false;
    Decimal *coarse = a->scale < b->scale ? a : b;
    int scale = larger(a->scale, b->scale);
    *coarse = (Decimal){(Int128)(int64_t)coarse->units * (int64_t)POWERS[scale - coarse->scale], scale};
    return true;
}

bool decimal_add(Decimal a, Decimal b, Decimal *out) {
    if (align_small(&a, &b)) {
        *out = (Decimal){a.units + b.units, a.scale};
        return true;
    }
    int scale = larger(a.scale, b.scale);
    Wide left = at_scale(a, scale), right = at_scale(b, scale);
    if ((a.units < 0) == (b.units < 0))
        return narrow(wide_add(left, right), a.units < 0, scale, scale, out);
    if (wide_compare(left, right) >= 0)
        return narrow(wide_subtract(left, right), a.units < 0, scale, scale, out);
    return narrow(wide_subtract(right, left), b.units < 0, scale, scale, out);
}

bool decimal_subtract(Decimal a, Decimal b, Decimal *out) {
    return decimal_add(a, (Decimal){-b.units, b.scale}, out);
}

static bool multiply_to_places(Decimal a, Decimal b, int places, Decimal *out) {
    int scale = a.scale + b.scale;
    if (is_small(a) && is_small(b) && scale <= places) { /* 2^126 has 38 digits */
        *out = (Decimal){(Int128)(int64_t)a.units * (int64_t)b.units, scale};
        return true;
    }
    Wide product = wide_multiply(magnitude_of(a), magnitude_of(b));
    return narrow(product, (a.units < 0) != (b.units < 0), scale, places, out);
}

bool decimal_multiply(Decimal a, Decimal b, Decimal *out) {
    return multiply_to_places(a, b, DECIMAL_MAX_DIGITS, out);
}

bool decimal_multiply_rounded(Decimal a, Decimal b, int places, Decimal *out) {
    if (!multiply_to_places(a, b, places, out))
        return false;
    *out = decimal_normalize(*out);
    return true;
}

/* The position and the value of the first digit in base 10,000, in which PostgreSQL holds numbers. */
static int leading_group(Decimal value, Magnitude *group) {
    *group = magnitude_of(value);
    if (!*group)
        return 0;
    int position = (digit_count(*group) - 1 - value.scale + 40) / 4 - 10;
    int shift = position * 4 + value.scale;
    *group = shift >= 0 ? *group / POWERS[shift] : *group * POWERS[-shift];
    return position;
}

/* Enough places for 16 significant digits, and no fewer than either operand has. */
static int quotient_scale(Decimal a, Decimal b) {
    Magnitude a_group, b_group;
    int position = leading_group(a, &a_group) - leading_group(b, &b_group);
    return larger(16 - 4 * (position - (a_group <= b_group)), larger(a.scale, b.scale));
}

bool decimal_divide(Decimal a, Decimal b, Decimal *out) {
    Magnitude dividend = magnitude_of(a), divisor = magnitude_of(b);
    /* The quotient has this many whole digits, or one more. */
    int whole_digits = digit_count(dividend) - a.scale - (digit_count(divisor) - b.scale);
    int most = dividend ? DECIMAL_MAX_DIGITS - larger(whole_digits, 0) : DECIMAL_MAX_DIGITS;
    int wanted = quotient_scale(a, b);
    for (int scale = wanted < most ? wanted : most; scale >= 0; scale--) {
        int shift = scale + b.scale - a.scale, first = larger(shift - DECIMAL_MAX_DIGITS, 0);
        Magnitude by = shift < 0 ? divisor * POWERS[-shift] : divisor;
        Wide quotient = wide_multiply(dividend * POWERS[first], POWERS[larger(shift, 0) - first]);
        Magnitude remainder = wide_divide(&quotient, by);
        quotient = wide_add(quotient, (Wide){0, remainder >= by - remainder});
        if (wide_fits(quotient)) {
            *out = with_sign(quotient.low, (a.units < 0) != (b.units < 0), scale);
            return true;
        }
    }
    return false;
}

bool decimal_remainder(Decimal a, Decimal b, Decimal *out) {
    int scale = larger(a.scale, b.scale);
    Wide dividend = at_scale(a, scale), divisor = at_scale(b, scale);
    /* Only one of them was scaled, so whichever is smaller has at most 38 digits. */
    Magnitude rest = wide_compare(dividend, divisor) < 0 ? dividend.low : wide_divide(&dividend, divisor.low);
    *out = with_sign(rest, a.units < 0, scale);
    return true;
}

static bool rounds_outward(Rounding rounding, bool negative, Magnitude remainder, bool from_half) {
    if (rounding == ROUND_HALF_AWAY)
        return from_half;
    return remainder && rounding == (negative ? ROUND_FLOOR : ROUND_CEILING);
}

bool decimal_round(Decimal value, int places, Rounding rounding, Decimal *out) {
    bool negative = value.units < 0;
    if (places >= value.scale) {
        int scale = places < DECIMAL_MAX_DIGITS ? places : DECIMAL_MAX_DIGITS;
        return narrow(at_scale(value, scale), negative, scale, scale, out);
    }
    places = larger(places, -DECIMAL_MAX_DIGITS - 1);
    int dropped = value.scale - places;
    Magnitude kept = 0, remainder = magnitude_of(value);
    bool from_half = false;
    if (dropped <= DECIMAL_MAX_DIGITS) {
        kept = remainder / POWERS[dropped];
        remainder -= kept * POWERS[dropped];
        from_half = remainder >= POWERS[dropped] / 2;
    }
    kept += rounds_outward(rounding, negative, remainder, from_half);
    if (places < 0 && kept) {
        if (digit_count(kept) - places > DECIMAL_MAX_DIGITS)
            return false;
        kept *= POWERS[-places];
    }
    *out = with_sign(kept, negative, larger(places, 0));
    return true;
}

Decimal decimal_normalize(Decimal value) {
    for (; value.scale && !is_small(value); value.scale--, value.units /= 10)
        if (value.units % 10)
            return value;
    if (!value.scale)
        return value;
    int64_t units = (int64_t)value.units;
    for (; value.scale && units % 10 == 0; value.scale--)
        units /= 10;
    return (Decimal){units, value.scale};
}

bool decimal_fits(Decimal value, int digits) {
    return !value.units || digit_count(magnitude_of(value)) - value.scale <= digits;
}

int decimal_compare(Decimal a, Decimal b) {
    if (a.scale == b.scale || (a.units < 0) != (b.units < 0) || align_small(&a, &b))
        return (a.units > b.units) - (a.units < b.units);
    int scale = larger(a.scale, b.scale);
    int order = wide_compare(at_scale(a, scale), at_scale(b, scale));
    return a.units < 0 ? -order : order;
}

bool decimal_to_integer(Decimal value, int64_t *out) {
    if (!decimal_round(value, 0, ROUND_HALF_AWAY, &value) || !is_small(value))
        return false;
    *out = (int64_t)value.units;
    return true;
}

double decimal_to_double(Decimal value) {
    /* One division rounds correctly while both of its operands are exact. */
    if (magnitude_of(value) < (Magnitude)1 << 53 && value.scale <= 19)
        return (double)(int64_t)value.units / (double)(uint64_t)POWERS[value.scale];
    char text[DECIMAL_TEXT_SIZE];
    decimal_format(value, text);
    return strtod(text, NULL);
}

/* PostgreSQL keeps 15 significant digits. */
bool decimal_from_double(double value, Decimal *out) {
    char text[DECIMAL_TEXT_SIZE];
    snprintf(text, sizeof text, "%.15g", value);
    if (decimal_parse(text_of(text), out))
        return true;
    if (!(fabs(value) < 1))
        return false;
    snprintf(text, sizeof text, "%.*f", DECIMAL_MAX_DIGITS, value);
    return decimal_parse(text_of(text), out);
}
