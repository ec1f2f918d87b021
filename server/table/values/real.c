/* Floats as text. Short decimals, which most floats in data are, avoid the C library both ways. */
#include "table/values/real.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* digits * 10^exponent */
typedef struct {
    int64_t digits;
    int exponent;
} Scientific;

/* Any decimal of up to 15 digits survives the trip through a double, so one that fits is the shortest. */
static bool find_short(double value, Scientific *out) {
    double power = 1;
    for (int places = 0; places <= 22 && value * power < 1e15; places++) {
        int64_t digits = llrint(value * power);
        if ((double)digits / power == value) {
            *out = (Scientific){digits, -places};
            return true;
        }
        power *= 10;
    }
    return false;
}

/* Such a number, like 1e23, reads back only by the rule for ties, so PostgreSQL does not write it. */
static bool is_halfway_between_doubles(Scientific number) {
    if (number.exponent < 0 || number.exponent > 23)
        return false;
    Int128 odd = number.digits >> __builtin_ctzll((uint64_t)number.digits);
    for (int turn = 0; turn < number.exponent; turn++)
        odd *= 5;
    return odd >> 53 == 1;
}

static bool reads_back(Scientific number, double value) {
    char text[2 * DECIMAL_TEXT_SIZE];
    size_t length = integer_format(number.digits, text);
    text[length] = 'e';
    integer_format(number.exponent, text + length + 1);
    return strtod(text, NULL) == value && !is_halfway_between_doubles(number);
}

static Scientific round_to_digits(double value, int count) {
    char text[DECIMAL_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*e", count - 1, value);
    Scientific number = {0};
    const char *next = text;
    for (; *next != 'e'; next++)
        if (*next != '.')
            number.digits = number.digits * 10 + (*next - '0');
    number.exponent = (int)strtol(next + 1, NULL, 10) - (count - 1);
    return number;
}

static Scientific find_shortest(double value) {
    Scientific number;
    if (find_short(value, &number))
        return number;
    int binary_exponent;
    bool is_power_of_two = frexp(value, &binary_exponent) == 0.5;
    for (int count = isnormal(value) ? 15 : 1; count < 17; count++) {
        number = round_to_digits(value, count);
        if (reads_back(number, value))
            return number;
        number.digits++; /* a power of two has twice the room above that it has below */
        if (is_power_of_two && reads_back(number, value))
            return number;
    }
    return round_to_digits(value, 17);
}

static size_t format_positive(double value, char out[DECIMAL_TEXT_SIZE]) {
    Scientific number = find_shortest(value);
    if (value >= 1e-4 && value < 1e15)
        return decimal_format(decimal_normalize((Decimal){number.digits, -number.exponent}), out);
    int places = (int)integer_format(number.digits, out) - 1;
    size_t length = decimal_format(decimal_normalize((Decimal){number.digits, places}), out);
    return length +
           (size_t)snprintf(out + length, DECIMAL_TEXT_SIZE - length, "e%+03d", number.exponent + places);
}

size_t real_format(double value, char out[DECIMAL_TEXT_SIZE]) {
    char digits[DECIMAL_TEXT_SIZE];
    Text text = isnan(value)   ? TEXT("NaN")
                : isinf(value) ? TEXT("Infinity")
                : value == 0   ? TEXT("0")
                               : (Text){digits, format_positive(fabs(value), digits)};
    size_t sign = signbit(value) && !isnan(value);
    out[0] = '-';
    memcpy(out + sign, text.bytes, text.length);
    out[sign + text.length] = '\0';
    return sign + text.length;
}

bool real_parse(Text text, double *out) {
    Decimal exact;
    if (decimal_parse(text, &exact) && exact.units) {
        *out = decimal_to_double(exact);
        return true;
    }
    char copy[1100]; /* room for every digit of any double */
    if (!text.length || text.length >= sizeof copy)
        return false;
    memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    char *end;
    errno = 0;
    *out = strtod(copy, &end);
    return end == copy + text.length && !(errno == ERANGE && (*out == 0 || isinf(*out)));
}
