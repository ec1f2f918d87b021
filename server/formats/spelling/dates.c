/* Reads a date as people write it: three parts, each digits or a month's name, then perhaps a time. Which
 * part is the day cannot always be told from one cell (03/04/2024), so the result holds the date in both
 * orders, with the traits of its spelling. The column as a whole then decides. */
#include "formats/spelling/spelling.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_DATE_BYTES = 64, FIRST_SHORT_YEAR = 1970 };

#define HOUR (MICROSECONDS_PER_DAY / 24)

typedef struct {
    const char *at;
    const char *end;
} Cursor;

/* One of a date's three parts. */
typedef struct {
    int value;
    int digits; /* 0 for a month's name */
} DatePart;

static bool take(Cursor *cursor, char byte) {
    bool found = cursor->at < cursor->end && *cursor->at == byte;
    cursor->at += found;
    return found;
}

static bool take_word(Cursor *cursor, const char *word) {
    size_t length = strlen(word);
    bool found = (size_t)(cursor->end - cursor->at) >= length && strncasecmp(cursor->at, word, length) == 0;
    cursor->at += found ? length : 0;
    return found;
}

static DatePart take_digits(Cursor *cursor, int most) {
    DatePart part = {0};
    for (; part.digits < most && cursor->at < cursor->end && is_digit(*cursor->at); part.digits++)
        part.value = part.value * 10 + (*cursor->at++ - '0');
    return part;
}

/* Takes one of `names`, or its first three letters or more, and gives its number from 1; else 0. */
static int take_name(Cursor *cursor, const char *const *names, int count) {
    size_t length = 0;
    while (cursor->at + length < cursor->end && isalpha((unsigned char)cursor->at[length]))
        length++;
    for (int i = 0; length >= 3 && i < count; i++)
        if (strncasecmp(cursor->at, names[i], length) == 0) {
            cursor->at += length;
            return i + 1;
        }
    return 0;
}

static bool take_weekday(Cursor *cursor) {
    static const char *const DAYS[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    if (is_digit(*cursor->at) || !take_name(cursor, DAYS, COUNT_OF(DAYS)))
        return false;
    take(cursor, ',');
    take(cursor, ' ');
    return true;
}

static bool take_part(Cursor *cursor, DatePart *part) {
    static const char *const MONTHS[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    *part = take_digits(cursor, 4);
    if (part->digits && part->digits <= 2 && cursor->at < cursor->end && *cursor->at >= 'A')
        (void)(take_word(cursor, "st") || take_word(cursor, "nd") || take_word(cursor, "rd") ||
               take_word(cursor, "th"));
    if (part->digits)
        return part->digits != 3;
    part->value = take_name(cursor, MONTHS, COUNT_OF(MONTHS));
    return part->value > 0;
}

/* One of - / . or a space, which stands for ", " too. 0 when there is none. */
static char take_separator(Cursor *cursor) {
    if (cursor->at == cursor->end || (*cursor->at != ' ' && (*cursor->at < ',' || *cursor->at > '/')))
        return 0;
    char separator = *cursor->at++;
    if (separator == ',')
        return take(cursor, ' ') ? ' ' : 0;
    if (separator == '.')
        take(cursor, ' ');
    return separator;
}

static void offer(WrittenDate *date, DateOrder order, int year, DatePart month, DatePart day) {
    date->fits[order] = month.digits <= 2 && day.digits >= 1 && day.digits <= 2 &&
                        date_from_civil((CivilDate){year, month.value, day.value}, &date->days[order]);
}

/* Outside these years, 4000.10.01 or 1.2.1000 is far more likely an account than a day. */
static bool is_usual_year(int year) {
    return (year >= 1753 && year < 2200) || year == 2999 || year == 9999;
}

/* Systems write "never" as the turn of a far year, such as 31-DEC-4712, and "always" as 01/01/0001. With dots
 * only 31.12 and 01.01.0001 are taken, since 01.01.3000 may be an account. */
static bool is_end_of_time(const WrittenDate *date, char separator) {
    if (!date->fits[ORDER_DMY] && !date->fits[ORDER_MDY])
        return false;
    CivilDate civil = date_to_civil(date->days[date->fits[ORDER_DMY] ? ORDER_DMY : ORDER_MDY]);
    if (civil.month == 1 && civil.day == 1)
        return civil.year == 1 || (civil.year >= 2200 && separator != '.');
    return civil.month == 12 && civil.day == 31 && civil.year >= 2200;
}

static bool take_date(Cursor *cursor, WrittenDate *date) {
    DatePart a;
    DatePart b;
    DatePart c;
    char separators[2];
    if (!take_part(cursor, &a) || !(separators[0] = take_separator(cursor)) || !take_part(cursor, &b) ||
        !(separators[1] = take_separator(cursor)) || !take_part(cursor, &c))
        return false;
    char separator = separators[0];
    bool has_name = !a.digits || !b.digits;
    if (!has_name && (separator != separators[1] || separator == ' '))
        return false;
    if (separator == '.' && (a.digits == 4 || c.digits == 4))
        take(cursor, '.'); /* 2024. 03. 04. */
    if (a.digits == 4) {
        bool is_iso = separator == '-' && b.digits == 2 && c.digits == 2;
        date->traits |= is_iso ? 0 : DATE_NOT_ISO;
        date->traits |= separator == '.' && (b.digits == 1 || c.digits == 1) ? DATE_CODE : 0;
        offer(date, ORDER_DMY, a.value, b, c);
        offer(date, ORDER_MDY, a.value, b, c);
        return is_iso || is_usual_year(a.value) || (separator != '.' && is_end_of_time(date, separator));
    }
    date->traits |= DATE_NOT_ISO;
    int year = c.value;
    if (c.digits == 2) {
        year += year + 1900 < FIRST_SHORT_YEAR ? 2000 : 1900;
        date->traits |= DATE_SHORT_YEAR | (has_name || separator == '/' ? 0 : DATE_CODE);
        date->traits |= year >= 2050 ? DATE_UNKNOWN_CENTURY : 0;
        if ((date->traits & DATE_CODE) && (a.digits != 2 || b.digits != 2))
            return false;
    }
    offer(date, ORDER_DMY, year, a.digits ? b : a, a.digits ? a : b);
    offer(date, ORDER_MDY, year, b.digits ? a : b, b.digits ? b : a);
    if (!has_name)
        date->traits |=
            DATE_ORDERED | (separator == '.' ? 0 : DATE_UNDOTTED) | (a.value != b.value ? DATE_TWO_WAYS : 0);
    return is_usual_year(year) || is_end_of_time(date, separator);
}

/* Reads all that is left as a time in UTC. To the ISO form it adds AM, PM and GMT, in any letter case. */
static bool take_time(Cursor *cursor, int64_t *time) {
    Text rest = {cursor->at, (size_t)(cursor->end - cursor->at)};
    if (!time_take(&rest, true, time))
        return false;
    /* SQL Server and .NET end a day at 23:59:59.9999999, which must not round into the next. */
    if (*time % 1000000 == 0 && memmem(cursor->at, (size_t)(rest.bytes - cursor->at), ".999999", 7))
        --*time;
    if (*time >= MICROSECONDS_PER_DAY)
        return false;
    cursor->at = rest.bytes;
    (void)(take(cursor, ' ') || take_word(cursor, "\u202F"));
    bool is_afternoon = take_word(cursor, "pm");
    if (is_afternoon || take_word(cursor, "am")) {
        if (*time >= 13 * HOUR)
            return false;
        *time = *time % (12 * HOUR) + (is_afternoon ? 12 * HOUR : 0);
        take(cursor, ' ');
    }
    if (take_word(cursor, "utc") || take_word(cursor, "gmt"))
        return cursor->at == cursor->end;
    int64_t offset = 0;
    bool has_offset = offset_parse((Text){cursor->at, (size_t)(cursor->end - cursor->at)}, &offset);
    *time -= offset;
    cursor->at = cursor->end;
    return has_offset;
}

/* The last or the first day there is stays that day, though an offset would take it out of range. */
static void keep_in_range(WrittenDate *date) {
    for (size_t order = 0; order < COUNT_OF(date->fits); order++)
        if (date->fits[order] && !date_in_range(date->days[order] + timestamp_date(date->time)))
            date->time = date->time < 0 ? 0 : MICROSECONDS_PER_DAY - 1;
}

bool read_written_date(Text text, WrittenDate *out) {
    *out = (WrittenDate){0};
    if (text.length < 6 || text.length > MOST_DATE_BYTES)
        return false;
    Cursor cursor = {text.bytes, text.bytes + text.length};
    out->traits = take_weekday(&cursor) ? DATE_NOT_ISO : 0;
    if (!take_date(&cursor, out))
        return false;
    if (cursor.at < cursor.end) {
        out->traits |= DATE_TIME;
        take(&cursor, ',');
        if (!(take(&cursor, ' ') || take(&cursor, 'T')) || !take_time(&cursor, &out->time))
            return false;
        keep_in_range(out);
    }
    return cursor.at == cursor.end && (out->fits[ORDER_DMY] || out->fits[ORDER_MDY]);
}

/* Moves on to the next digit, and counts the bytes of the letters on the way. */
static size_t skip_words(Cursor *cursor) {
    size_t letters = 0;
    for (; cursor->at < cursor->end && !is_digit(*cursor->at); cursor->at++)
        letters += isalpha((unsigned char)*cursor->at) || (unsigned char)*cursor->at >= 0x80;
    return letters;
}

int foreign_date_year_digits(Text text) {
    if (text.length == 0 || text.length > MOST_DATE_BYTES)
        return 0;
    Cursor cursor = {text.bytes, text.bytes + text.length};
    bool has_weekday = skip_words(&cursor) > 0;
    DatePart day = take_digits(&cursor, 2);
    DatePart month;
    if (day.value < 1 || day.value > 31 || !take_separator(&cursor) || take_part(&cursor, &month) ||
        month.digits || skip_words(&cursor) < 3)
        return 0;
    DatePart year = take_digits(&cursor, 5);
    return is_usual_year(year.value) || (year.digits == 2 && !has_weekday) ? year.digits : 0;
}
