/* The proleptic Gregorian calendar, and ISO 8601 text as PostgreSQL reads and writes it. The spellings that
 * only files have, such as 4 March 2024, are read in formats/spelling, which leaves the time and offset to
 * this module. */
#include "table/values/datetime.h"

enum {
    DAYS_PER_ERA = 146097, /* 400 years */
    EPOCH_DAY = 730425,    /* 2000-01-01, counted from 0000-03-01 */
    FIRST_DAY = -730119,
    LAST_DAY = 2921939,
    MICROSECONDS_PER_SECOND = 1000000,
};

static int days_in_month(int year, int month) {
    static const int DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return DAYS[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* Both conversions start the year in March, which puts the leap day last. */
bool date_from_civil(CivilDate civil, int64_t *days) {
    if (civil.year < 1 || civil.year > 9999 || civil.month < 1 || civil.month > 12 || civil.day < 1 ||
        civil.day > days_in_month(civil.year, civil.month))
        return false;
    int year = civil.year - (civil.month < 3), month = (civil.month + 9) % 12;
    *days =
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + civil.day - 1 - EPOCH_DAY;
    return true;
}

CivilDate date_to_civil(int64_t days) {
    uint64_t quarters = 4 * (uint64_t)(days + EPOCH_DAY) + 3;
    int century = (int)(quarters / DAYS_PER_ERA), century_quarters = (int)(quarters % DAYS_PER_ERA) | 3;
    int day_of_year = century_quarters % 1461 / 4, month = (5 * day_of_year + 2) / 153;
    return (CivilDate){century * 100 + century_quarters / 1461 + (month >= 10), (month + 2) % 12 + 1,
                       day_of_year - (153 * month + 2) / 5 + 1};
}

bool date_in_range(int64_t days) {
    return days >= FIRST_DAY && days <= LAST_DAY;
}

int64_t timestamp_date(int64_t microseconds) {
    return microseconds / MICROSECONDS_PER_DAY - (microseconds % MICROSECONDS_PER_DAY < 0);
}

/* Each take_ function moves past what it has read. */
static inline bool take_byte(Text *rest, char byte) {
    if (!rest->length || rest->bytes[0] != byte)
        return false;
    *rest = (Text){rest->bytes + 1, rest->length - 1};
    return true;
}

static inline bool take_digits(Text *rest, size_t least, size_t most, int *number) {
    size_t count = 0;
    *number = 0;
    for (; count < most && count < rest->length && (unsigned)(rest->bytes[count] - '0') < 10; count++)
        *number = *number * 10 + (rest->bytes[count] - '0');
    if (count < least)
        return false;
    *rest = (Text){rest->bytes + count, rest->length - count};
    return true;
}

static inline bool take_date(Text *rest, bool loosely, int64_t *days) {
    CivilDate civil;
    if (!take_digits(rest, 4, 4, &civil.year))
        return false;
    char mark = loosely && rest->length && rest->bytes[0] == '/' ? '/' : '-';
    bool marked = take_byte(rest, mark);
    size_t least = loosely && marked ? 1 : 2;
    return (marked || loosely) && take_digits(rest, least, 2, &civil.month) &&
           (!marked || take_byte(rest, mark)) && take_digits(rest, least, 2, &civil.day) &&
           date_from_civil(civil, days);
}

/* The digits after the point, rounded to microseconds. */
static bool take_fraction(Text *rest, int *microseconds) {
    size_t before = rest->length;
    if (!take_digits(rest, 1, 6, microseconds))
        return false;
    for (size_t count = before - rest->length; count < 6; count++)
        *microseconds *= 10;
    int next, further;
    if (take_digits(rest, 1, 1, &next)) {
        bool is_tie = next == 5;
        while (take_digits(rest, 1, 1, &further))
            is_tie = is_tie && !further;
        *microseconds += is_tie ? *microseconds % 2 : next >= 5;
    }
    return true;
}

bool time_take(Text *rest, bool loosely, int64_t *microseconds) {
    int hour, minute, second = 0, fraction = 0;
    size_t least = loosely ? 1 : 2;
    if (!take_digits(rest, least, 2, &hour) || !take_byte(rest, ':') || !take_digits(rest, least, 2, &minute))
        return false;
    if (take_byte(rest, ':') &&
        (!take_digits(rest, least, 2, &second) || (take_byte(rest, '.') && !take_fraction(rest, &fraction))))
        return false;
    *microseconds = (int64_t)((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND + fraction;
    return minute < 60 && second <= 60 && *microseconds <= MICROSECONDS_PER_DAY;
}

bool offset_parse(Text rest, int64_t *microseconds) {
    *microseconds = 0;
    if (!rest.length)
        return true;
    take_byte(&rest, ' ');
    if (text_is(rest, "Z") || text_is(rest, "z") || text_is(rest, "UTC"))
        return true;
    bool west = take_byte(&rest, '-');
    int hours, minutes = 0;
    if ((!west && !take_byte(&rest, '+')) || !take_digits(&rest, 2, 2, &hours))
        return false;
    if ((take_byte(&rest, ':') || rest.length) && !take_digits(&rest, 2, 2, &minutes))
        return false;
    *microseconds = (int64_t)(hours * 60 + minutes) * (west ? -60 : 60) * MICROSECONDS_PER_SECOND;
    return !rest.length && hours < 16 && minutes < 60;
}

static bool parse_moment(Text text, bool loosely, int64_t *days, int64_t *microseconds) {
    int64_t time = 0, offset = 0;
    if (!take_date(&text, loosely, days))
        return false;
    if (text.length) {
        if (!take_byte(&text, ' ') && !take_byte(&text, 'T'))
            return false;
        if (!time_take(&text, loosely, &time) || !offset_parse(text, &offset))
            return false;
    }
    *microseconds = *days * MICROSECONDS_PER_DAY + time - offset;
    return date_in_range(timestamp_date(*microseconds));
}

bool date_parse(Text text, int64_t *days) {
    return text.length == 10 && take_date(&text, false, days);
}

bool timestamp_parse(Text text, int64_t *microseconds) {
    int64_t days;
    return parse_moment(text, false, &days, microseconds);
}

bool datetime_parse_loosely(Text text, int64_t *days, int64_t *microseconds) {
    return parse_moment(text, true, days, microseconds);
}

/* Writes `count` digits and the byte after them. */
static inline char *put_field(char *out, unsigned number, int count, char after) {
    for (int at = count - 1; at >= 0; at--, number /= 10)
        out[at] = (char)('0' + number % 10);
    out[count] = after;
    return out + count + 1;
}

size_t date_format(int64_t days, char out[DATETIME_TEXT_SIZE]) {
    CivilDate civil = date_to_civil(days);
    char *next = put_field(out, (unsigned)civil.year, 4, '-');
    next = put_field(next, (unsigned)civil.month, 2, '-');
    return (size_t)(put_field(next, (unsigned)civil.day, 2, '\0') - 1 - out);
}

size_t timestamp_format(int64_t microseconds, char out[DATETIME_TEXT_SIZE]) {
    int64_t days = timestamp_date(microseconds), time = microseconds - days * MICROSECONDS_PER_DAY;
    unsigned seconds = (unsigned)(time / MICROSECONDS_PER_SECOND);
    unsigned fraction = (unsigned)(time % MICROSECONDS_PER_SECOND);
    char *next = out + date_format(days, out);
    *next++ = ' ';
    next = put_field(next, seconds / 3600, 2, ':');
    next = put_field(next, seconds / 60 % 60, 2, ':');
    next = put_field(next, seconds % 60, 2, fraction ? '.' : '\0');
    if (fraction) {
        int count = 6;
        for (; fraction % 10 == 0; fraction /= 10)
            count--;
        next = put_field(next, fraction, count, '\0');
    }
    return (size_t)(next - 1 - out);
}
