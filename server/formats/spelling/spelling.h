/* Numbers and dates as people write them. */
#pragma once

#include "formats/grid/grid.h"
#include "table/values/value.h"

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* The commonest case, fast: at most 18 digits, spelled just as value_format would write them. */
static inline bool read_plain_number(Text text, int64_t *units, int32_t *scale) {
    size_t start = text.length && text.bytes[0] == '-';
    size_t length = text.length - start;
    const char *digits = text.bytes + start;
    if (length == 0 || length > 18 || !is_digit(digits[0]) || !is_digit(digits[length - 1]) ||
        (length > 1 && digits[0] == '0' && digits[1] != '.'))
        return false;
    int64_t value = 0;
    *scale = 0;
    for (size_t i = 0; i < length; i++) {
        if (is_digit(digits[i]))
            value = value * 10 + (digits[i] - '0');
        else if (digits[i] == '.' && *scale == 0)
            *scale = (int32_t)(length - i - 1);
        else
            return false;
    }
    *units = start ? -value : value;
    return value || !start;
}

/* What a number's spelling shows. */
enum {
    NUMBER_FRACTION = 1 << 0,
    NUMBER_POINT = 1 << 1, /* has one, as a decimal or a thousands mark */
    NUMBER_COMMA = 1 << 2,
    NUMBER_SPACED = 1 << 3, /* plain spaces between thousands, as in a phone number too */
    NUMBER_PLUS = 1 << 4,
    NUMBER_NEGATIVE = 1 << 5,
    NUMBER_ACCOUNTING = 1 << 6, /* (12) or 12- */
    NUMBER_ORDINARY = 1 << 7,   /* neither of those */
    NUMBER_CODE = 1 << 8,       /* 007, 1E5 or 25 digits: a number only where it is known to be one */
    NUMBER_RESPELLED = 1 << 9,  /* value_format may write it otherwise */
    NUMBER_SHORTENED = 1 << 10, /* 1.23457E+11, as a spreadsheet saves a long number that it shows rounded */
    NUMBER_UNEVEN = 1 << 11,    /* 1,234 or 500,000, whose groups are no list of three-digit ids */
    NUMBER_BARE = 1 << 12,      /* has none of the signs below */
    NUMBER_PERCENT = 1 << 13,
    NUMBER_CURRENCY = 1 << 14,
    NUMBER_OTHER_CURRENCY = 1 << 15, /* beside the first, in one value or in a column */
    NUMBER_UNITS = NUMBER_PERCENT | NUMBER_CURRENCY | NUMBER_OTHER_CURRENCY,
    NUMBER_AFTER_LETTERS = 1 << 16, /* CAD 101, which may as well be a course */
};

typedef struct {
    Value value; /* an integer if it is written as one and fits, else a decimal, else a float */
    unsigned traits;
    const char *currency; /* the same pointer for the same one; NULL if it has none */
} Number;

bool read_number(Text text, char decimal_mark, Number *out);

enum {
    DATE_TIME = 1 << 0,
    DATE_ORDERED = 1 << 1,  /* it starts with a day or a month in digits */
    DATE_TWO_WAYS = 1 << 2, /* and is another day in each order */
    DATE_UNDOTTED = 1 << 3, /* and has no dots, which only day-first countries write */
    DATE_SHORT_YEAR = 1 << 4,
    DATE_CODE = 1 << 5, /* 01.02.03, which may as well be a code */
    DATE_NOT_ISO = 1 << 6,
    DATE_UNKNOWN_CENTURY = 1 << 7, /* a year of 50 to 69 */
};

typedef struct {
    bool fits[2];    /* by DateOrder */
    int64_t days[2]; /* likewise */
    int64_t time;    /* microseconds to add, in UTC */
    unsigned traits;
} WrittenDate;

/* 20240304 */
static inline bool date_from_digits(int digits, int64_t *days) {
    return date_from_civil((CivilDate){digits / 10000, digits / 100 % 100, digits % 100}, days);
}

/* The commonest case, fast: 2024-03-04. */
static inline bool read_plain_date(Text text, int64_t *days) {
    const char *at = text.bytes;
    if (text.length != strlen("2024-03-04") || at[4] != '-' || at[7] != '-')
        return false;
    int digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (i == 4 || i == 7)
            continue;
        if (!is_digit(at[i]))
            return false;
        digits = digits * 10 + (at[i] - '0');
    }
    return date_from_digits(digits, days);
}

/* False unless it is a date in at least one order. */
bool read_written_date(Text text, WrittenDate *out);

/* For what looks like a date but for its month's name, "4. März 2024": the digits of its year. Else 0. */
int foreign_date_year_digits(Text text);

/* "true" or "false", in any letter case. */
bool read_boolean(Text text, bool *out);
