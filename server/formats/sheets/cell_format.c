#include "formats/sheets/cell_format.h"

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

CellFormat cell_format_parse(const char *code) {
    CellFormat format = {SHOWS_MASK};
    if (parse_mask(code, format.mask) || parse_padding(code, &format))
        return format;
    bool has_day = false;
    bool has_clock = false;
    bool has_month = false; /* or minutes, beside hours or seconds */
    for (const char *at = code; *at && *at != ';'; at++) {
        char letter = (char)tolower((unsigned char)*at);
        if (letter == '"' || letter == '[') {
            const char *end = strchr(at + 1, letter == '"' ? '"' : ']');
            if (!end)
                break;
            if (letter == '[' && end > at + 1 && at + 1 + strspn(at + 1, "hHmMsS") == end)
                return (CellFormat){SHOWS_DURATION};
            at = end;
        } else if (strchr("\\_*", letter) && at[1]) {
            at++;
        } else if (strncasecmp(at, "standard", 8) == 0) { /* "General" in several languages */
            break;
        }
        has_day |= letter == 'y' || letter == 'd';
        has_clock |= letter == 'h' || letter == 's';
        has_month |= letter == 'm';
    }
    return (CellFormat){has_day     ? SHOWS_DATE
                        : has_clock ? SHOWS_DURATION
                        : has_month ? SHOWS_DATE
                                    : SHOWS_NUMBER};
}

CellFormat cell_format_built_in(int64_t id) {
    if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47) || id == 32 || id == 33)
        return (CellFormat){SHOWS_DURATION};
    /* From 27 on, those of East Asian versions. */
    bool is_date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return (CellFormat){is_date ? SHOWS_DATE : SHOWS_NUMBER};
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

static void write_number(double number, char out[VALUE_TEXT_SIZE]) {
    int length = snprintf(out, VALUE_TEXT_SIZE, "%.15g", number == 0 ? 0 : number);
    Decimal exact;
    if (strchr(out, 'e') && decimal_parse((Text){out, length}, &exact) && exact.scale <= 18)
        out[decimal_format(exact, out)] = '\0';
}

bool cell_format_apply(const CellFormat *format, double number, bool counts_from_1904,
                       char out[VALUE_TEXT_SIZE]) {
    bool is_time = format->shows == SHOWS_DATE || format->shows == SHOWS_DURATION;
    if (is_time && number >= 0 &&
        number < LAST_SERIAL + 1 - (counts_from_1904 ? DAYS_FROM_1900_TO_1904 : 0)) {
        int64_t milliseconds = llround(number * MILLISECONDS_PER_DAY);
        if (format->shows == SHOWS_DURATION || (number < 1 && !counts_from_1904))
            write_duration(milliseconds, out, VALUE_TEXT_SIZE);
        else
            write_date(milliseconds, counts_from_1904, out);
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
