/* A format code such as dd/mm/yyyy or 00000 is the only sign that a cell's number is a date or a code. This
 * module reads just enough of the code to tell which, and writes the cell as text that the rest of reading
 * understands: a date in ISO form, or a code with its zeros. Formats that only dress an amount up are
 * ignored. */
#include "formats/spelling/cell_format.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { DAYS_FROM_1900_TO_1904 = 1462, LAST_SERIAL = 2958465, MILLISECONDS_PER_DAY = 86400000 };

static bool parse_mask(const char *code, char mask[MASK_SIZE]) {
    size_t length = 0;
    size_t zeros = 0;
    bool is_quoted = false;
    for (const char *at = code; *at && *at != ';'; at++) {
        if (*at == '"') {
            is_quoted = !is_quoted;
            continue;
        }
        if (!is_quoted && *at == '_' && at[1]) { /* a gap as wide as the next character */
            at++;
            continue;
        }
        bool is_literal = is_quoted || (*at == '\\' && at[1]);
        at += is_literal && !is_quoted;
        bool fits =
            is_literal ? isalpha((unsigned char)*at) || strchr("-./_ ", *at) : strchr("0- ", *at) != NULL;
        if (length + 1 == MASK_SIZE || !fits)
            return false;
        zeros += *at == '0';
        mask[length++] = *at;
    }
    return zeros > 1 && isalnum((unsigned char)mask[0]) && mask[length - 1] == '0';
}

/* 0000.00 pads a code. With fewer zeros before the point it is as likely an amount's format. */
static bool parse_padding(const char *code, CellFormat *out) {
    enum { LEAST_WHOLE_ZEROS = 3, MOST_ZEROS = 15 };
    size_t whole = strspn(code, "0");
    size_t places = code[whole] == '.' ? strspn(code + whole + 1, "0") : 0;
    size_t width = whole + 1 + places;
    if (whole < LEAST_WHOLE_ZEROS || !places || whole + places > MOST_ZEROS || code[width])
        return false;
    *out = (CellFormat){SHOWS_PADDED, .width = (uint8_t)width, .places = (uint8_t)places};
    return true;
}

/* `text` is what stands between a pair of brackets: "<=1", "Red", "$-409" or "h". */
static void parse_bracket(const char *text, size_t length, FormatSection *section) {
    size_t signs = strspn(text, "<=>");
    if (signs)
        *section = (FormatSection){strtod(text + signs, NULL), memchr(text, '<', signs),
                                   memchr(text, '=', signs), memchr(text, '>', signs), section->shows};
    else if (length && strspn(text, "hHmMsS") == length)
        section->shows = SHOWS_DURATION;
    /* These two locales stand for the system's long date and its time, whatever follows them. */
    else if (strncasecmp(text, "$-F800]", 7) == 0 || strncasecmp(text, "$-x-sysdate", 11) == 0)
        section->shows = SHOWS_DATE;
    else if (strncasecmp(text, "$-F400]", 7) == 0 || strncasecmp(text, "$-x-systime", 11) == 0)
        section->shows = SHOWS_TIME;
}

/* Reads up to the next semicolon, and moves `*code` past it. */
static FormatSection parse_section(const char **code) {
    FormatSection section = {0, true, true, true, SHOWS_NUMBER};
    bool has_day = false;
    bool has_clock = false;
    bool has_month = false; /* or minutes, beside hours or seconds */
    const char *at = *code;
    for (; *at && *at != ';'; at++) {
        char letter = (char)tolower((unsigned char)*at);
        if (letter == '"' || letter == '[') {
            size_t length = strcspn(at + 1, letter == '"' ? "\"" : "]");
            if (letter == '[')
                parse_bracket(at + 1, length, &section);
            at += length + (at[length + 1] != '\0');
        } else if (strchr("\\_*", letter) && at[1]) {
            at++;
        } else if (strncasecmp(at, "general", 7) == 0 || strncasecmp(at, "standard", 8) == 0) {
            at += strcspn(at, ";") - 1; /* "Standard" is "General" in several languages */
        } else {
            /* East Asian locales write the era's year as e, where a number's exponent is e+ or e-. */
            bool is_era = letter == 'e' && at[1] != '+' && at[1] != '-' && !strpbrk(*code, "0#");
            has_day |= letter == 'y' || letter == 'd' || is_era || strncasecmp(at, "aaa", 3) == 0;
            has_clock |= letter == 'h' || letter == 's';
            has_month |= letter == 'm';
        }
    }
    *code = at + (*at == ';');
    if (section.shows == SHOWS_NUMBER)
        section.shows = has_day ? SHOWS_DATE : has_clock ? SHOWS_TIME : has_month ? SHOWS_DATE : SHOWS_NUMBER;
    return section;
}

CellFormat cell_format_parse(const char *code) {
    CellFormat format = {SHOWS_MASK};
    if (parse_mask(code, format.mask) || parse_padding(code, &format))
        return format;
    format.shows = SHOWS_BY_CONDITION;
    for (size_t i = 0; i < COUNT_OF(format.sections); i++)
        format.sections[i] = parse_section(&code);
    /* Without a condition the first section is for positive numbers, which all dates are. */
    const FormatSection *first = format.sections;
    return first->holds_below && first->holds_at && first->holds_above ? (CellFormat){first->shows} : format;
}

CellFormat cell_format_built_in(int64_t id) {
    /* From 27 to 58, those of East Asian versions; from 71, the Thai ones. */
    static const struct {
        int first, last;
        Shows shows;
    } RANGES[] = {{14, 17, SHOWS_DATE}, {18, 21, SHOWS_TIME},     {22, 22, SHOWS_DATE},
                  {27, 31, SHOWS_DATE}, {32, 33, SHOWS_TIME},     {34, 36, SHOWS_DATE},
                  {45, 45, SHOWS_TIME}, {46, 46, SHOWS_DURATION}, {47, 47, SHOWS_TIME},
                  {50, 58, SHOWS_DATE}, {71, 74, SHOWS_DATE},     {75, 76, SHOWS_TIME},
                  {77, 77, SHOWS_DATE}, {78, 78, SHOWS_TIME},     {79, 79, SHOWS_DURATION},
                  {80, 80, SHOWS_TIME}, {81, 81, SHOWS_DATE}};
    for (size_t i = 0; i < COUNT_OF(RANGES) && id >= RANGES[i].first; i++)
        if (id <= RANGES[i].last)
            return (CellFormat){RANGES[i].shows};
    return (CellFormat){SHOWS_NUMBER};
}

static Shows shows_for(const CellFormat *format, double number) {
    if (format->shows != SHOWS_BY_CONDITION)
        return format->shows;
    for (const FormatSection *section = format->sections;
         section < format->sections + COUNT_OF(format->sections); section++)
        if (number < section->limit   ? section->holds_below
            : number > section->limit ? section->holds_above
                                      : section->holds_at)
            return section->shows;
    return SHOWS_NUMBER;
}

static void write_duration(int64_t milliseconds, char *out, size_t size) {
    int64_t seconds = milliseconds / 1000;
    int length = snprintf(out, size, "%02" PRId64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60),
                          (int)(seconds % 60));
    if (milliseconds % 1000)
        snprintf(out + length, size - length, ".%03d", (int)(milliseconds % 1000));
}

static void write_date(int64_t milliseconds, bool counts_from_1904, char out[VALUE_TEXT_SIZE]) {
    int64_t serial = milliseconds / MILLISECONDS_PER_DAY + (counts_from_1904 ? DAYS_FROM_1900_TO_1904 : 0);
    size_t length = serial == SERIAL_OF_FALSE_LEAP_DAY
                        ? (size_t)snprintf(out, VALUE_TEXT_SIZE, "1900-02-29")
                        : date_format(serial - SERIAL_OF_2000 + (serial < SERIAL_OF_FALSE_LEAP_DAY), out);
    out[length] = '\0';
    if (milliseconds % MILLISECONDS_PER_DAY) {
        out[length++] = ' ';
        write_duration(milliseconds % MILLISECONDS_PER_DAY, out + length, VALUE_TEXT_SIZE - length);
    }
}

/* Digits fill the mask's zeros from the right, and any left over go before the first. */
static void write_masked(const char *mask, int64_t number, char out[VALUE_TEXT_SIZE]) {
    char filled[MASK_SIZE];
    memcpy(filled, mask, MASK_SIZE);
    for (size_t i = strlen(filled); i-- > 0;)
        if (filled[i] == '0') {
            filled[i] = (char)('0' + number % 10);
            number /= 10;
        }
    int prefix = (int)strcspn(mask, "0");
    snprintf(out, VALUE_TEXT_SIZE, "%.*s%.0" PRId64 "%s", prefix, filled, number, filled + prefix);
}

/* Rounds to the 15 digits that Excel shows, where real_format would keep the noise of 0.1 + 0.2. */
static void write_number(double number, char out[VALUE_TEXT_SIZE]) {
    int length = snprintf(out, VALUE_TEXT_SIZE, "%.15g", number == 0 ? 0 : number);
    Decimal exact;
    if (strchr(out, 'e') && decimal_parse((Text){out, length}, &exact) && exact.scale <= 18)
        out[decimal_format(exact, out)] = '\0';
}

bool cell_format_apply(const CellFormat *format, double number, bool counts_from_1904,
                       char out[VALUE_TEXT_SIZE]) {
    Shows shows = shows_for(format, number);
    int64_t days = LAST_SERIAL + 1 - (counts_from_1904 ? DAYS_FROM_1900_TO_1904 : 0);
    bool is_time = shows == SHOWS_DATE || shows == SHOWS_TIME || shows == SHOWS_DURATION;
    if (is_time && number >= 0 && number <= (double)days) {
        /* The last instant of 9999, which stands for "no end", must not round up into a year 10000. */
        int64_t milliseconds =
            llround(fmin(number * MILLISECONDS_PER_DAY, (double)(days * MILLISECONDS_PER_DAY - 1)));
        if (shows == SHOWS_DATE && (number >= 1 || counts_from_1904))
            write_date(milliseconds, counts_from_1904, out);
        else
            write_duration(shows == SHOWS_DURATION ? milliseconds : milliseconds % MILLISECONDS_PER_DAY, out,
                           VALUE_TEXT_SIZE);
        return false;
    }
    if (format->shows == SHOWS_MASK && number >= 0 && number < 1e15 && number == floor(number)) {
        write_masked(format->mask, (int64_t)number, out);
        return false;
    }
    if (format->shows == SHOWS_PADDED && number >= 0 && number < 1e15) {
        snprintf(out, VALUE_TEXT_SIZE, "%0*.*f", format->width, format->places, number);
        if (strtod(out, NULL) == number)
            return out[0] != '0';
    }
    write_number(number, out);
    return true;
}

int32_t read_cell_escape(Text text) {
    if (text.length < 7 || text.bytes[0] != '_' || text.bytes[1] != 'x' || text.bytes[6] != '_')
        return -1;
    for (size_t i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)text.bytes[i]))
            return -1;
    return (int32_t)strtol(text.bytes + 2, NULL, 16);
}
