#include "base/text.h"

#include <ctype.h>
#include <sys/param.h>
#include <utf8proc.h>

static const Text NO_BREAK_SPACE = {"\xC2\xA0", 2};

bool text_is(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

bool text_starts_with(Text text, Text prefix) {
    return text.length >= prefix.length && text_equal(text_slice(text, 0, prefix.length), prefix);
}

bool text_ends_with(Text text, Text suffix) {
    return text.length >= suffix.length &&
           text_equal(text_slice(text, text.length - suffix.length, text.length), suffix);
}

size_t text_find(Text text, Text needle) {
    if (needle.length == 0)
        return 0;
    const char *found = text.length ? memmem(text.bytes, text.length, needle.bytes, needle.length) : NULL;
    return found ? (size_t)(found - text.bytes) : SIZE_MAX;
}

/* An empty `rest` still holds one empty piece, so the end is marked by a length of SIZE_MAX instead. */
bool text_next_piece(Text *rest, Text separator, Text *piece) {
    if (rest->length == SIZE_MAX)
        return false;
    size_t at = separator.length ? text_find(*rest, separator) : SIZE_MAX;
    *piece = text_slice(*rest, 0, at == SIZE_MAX ? rest->length : at);
    *rest = at == SIZE_MAX ? (Text){NULL, SIZE_MAX} : text_slice(*rest, at + separator.length, rest->length);
    return true;
}

static bool is_ascii_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

Text text_trim(Text text) {
    while (text.length) {
        if (is_ascii_space(text.bytes[0]))
            text = text_slice(text, 1, text.length);
        else if (is_ascii_space(text.bytes[text.length - 1]))
            text.length--;
        else if (text_starts_with(text, NO_BREAK_SPACE))
            text = text_slice(text, NO_BREAK_SPACE.length, text.length);
        else if (text_ends_with(text, NO_BREAK_SPACE))
            text.length -= NO_BREAK_SPACE.length;
        else
            break;
    }
    return text;
}

/* U+2000 to U+200B, U+202F, U+205F, U+2060, U+3000 and U+FEFF, which all take three bytes. */
static bool is_wide_space(const char *at) {
    uint32_t bytes = (uint32_t)(uint8_t)at[0] << 16 | (uint32_t)(uint8_t)at[1] << 8 | (uint8_t)at[2];
    return (bytes >= 0xE28080 && bytes <= 0xE2808B) || bytes == 0xE280AF || bytes == 0xE2819F ||
           bytes == 0xE281A0 || bytes == 0xE38080 || bytes == 0xEFBBBF;
}

Text text_trim_any(Text text) {
    for (text = text_trim(text); text.length >= 3; text = text_trim(text)) {
        if (is_wide_space(text.bytes))
            text = text_slice(text, 3, text.length);
        else if (is_wide_space(text.bytes + text.length - 3))
            text.length -= 3;
        else
            break;
    }
    return text;
}

Text text_clip(Text text, size_t most) {
    if (text.length <= most)
        return text;
    while (most && (text.bytes[most] & 0xC0) == 0x80)
        most--;
    return text_slice(text, 0, most);
}

/* Whether all are from 1 to 127. A larger byte has its top bit set, and a NUL gets it when 1 is subtracted.
 */
static bool is_plain_ascii(const char *eight_bytes) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, eight_bytes, sizeof word);
    return ((word | (word - ones)) & ones << 7) == 0;
}

int32_t text_next_character(Text text, size_t *at) {
    int32_t character = (unsigned char)text.bytes[*at];
    ptrdiff_t width = 1;
    if (character >= 0x80)
        width =
            utf8proc_iterate((const uint8_t *)text.bytes + *at, (ptrdiff_t)(text.length - *at), &character);
    *at += width > 0 ? (size_t)width : 1;
    return width > 0 ? character : -1;
}

size_t text_valid_length(Text text) {
    size_t at = 0;
    while (at < text.length) {
        size_t start = at;
        if (text.length - at >= 8 && is_plain_ascii(text.bytes + at))
            at += 8;
        else if (text_next_character(text, &at) <= 0)
            return start;
    }
    return text.length;
}

bool text_equal_folded(Text a, Text b) {
    size_t in_a = 0;
    size_t in_b = 0;
    while (in_a < a.length && in_b < b.length) {
        int32_t from_a = text_next_character(a, &in_a);
        int32_t from_b = text_next_character(b, &in_b);
        if (from_a != from_b && utf8proc_tolower(from_a) != utf8proc_tolower(from_b))
            return false;
    }
    return in_a == a.length && in_b == b.length;
}

bool text_to_integer(Text text, int64_t *out) {
    bool is_negative = text.length && text.bytes[0] == '-';
    size_t at = is_negative || (text.length && text.bytes[0] == '+');
    if (at == text.length)
        return false;
    int64_t negated = 0; /* the negative range is the larger one */
    for (; at < text.length; at++) {
        unsigned digit = (unsigned char)text.bytes[at] - (unsigned)'0';
        if (digit > 9 || __builtin_mul_overflow(negated, 10, &negated) ||
            __builtin_sub_overflow(negated, digit, &negated))
            return false;
    }
    if (!is_negative && negated == INT64_MIN)
        return false;
    *out = is_negative ? negated : -negated;
    return true;
}

enum { SPELLING_MAX_BYTES = 80 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`, whatever the
 * letter case. Of the usual table of distances between their starts, only the last three rows are kept. */
static size_t edit_distance(Text a, Text b) {
    size_t rows[3][SPELLING_MAX_BYTES + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            size_t change = above[j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]);
            size_t gap = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(change, gap);
            if (i > 1 && j > 1 && same_letter(a.bytes[i - 1], b.bytes[j - 2]) &&
                same_letter(a.bytes[i - 2], b.bytes[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void nearest_offer(Nearest *nearest, const char *candidate) {
    Text wanted = text_clip(text_of(nearest->wanted), SPELLING_MAX_BYTES);
    Text offered = text_clip(text_of(candidate), SPELLING_MAX_BYTES);
    size_t distance = edit_distance(wanted, offered);
    size_t longer = MAX(wanted.length, offered.length);
    size_t shorter = MIN(wanted.length, offered.length);
    bool is_abbreviation = shorter >= 3 && distance == longer - shorter;
    bool is_near = distance * 5 <= longer * 2 || (distance == 1 && longer > 1) || is_abbreviation;
    if (is_near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
