#include "sql/expressions/patterns.h"

#include <ctype.h>

#define WORD "\\p{L}\\p{N}_"
#define SPACE "\\p{Z}\\t-\\r\\x{85}\\x{180E}"

/* What goes between brackets for \d and the like; NULL for another letter. */
static const char *class_of(char letter) {
    switch (letter) {
    case 'd':
        return "0-9";
    case 'w':
        return WORD;
    case 's':
        return SPACE;
    case 'n':
        return "\\n";
    case 'r':
        return "\\r";
    case 't':
        return "\\t";
    default:
        return NULL;
    }
}

/* Trino's own flag would let ss match ß, so letters are listed in both cases instead. K and S each have a
 * third form. */
static void add_other_cases(int first, int last, Buffer *out) {
    for (int letter = first; letter <= last && letter <= 'z'; letter++) {
        if (isalpha(letter))
            buffer_add_byte(out, (char)(letter ^ ' '));
        buffer_add_string(out, tolower(letter) == 'k'   ? "\\x{212A}"
                               : tolower(letter) == 's' ? "\\x{17F}"
                                                        : "");
    }
}

static bool add_range(int32_t first, int32_t last, const PatternFacts *facts, Buffer *out) {
    buffer_format(out, first == last ? "\\x{%X}" : "\\x{%X}-\\x{%X}", first, last);
    if (facts->ignores_case)
        add_other_cases(first, last, out);
    return !facts->ignores_case || last < 0x80;
}

/* A character, or a sign after a backslash. Gives -1 for any other escape. */
static int32_t take_character(Text pattern, size_t *at) {
    bool is_escaped = pattern.bytes[*at] == '\\';
    *at += is_escaped;
    int32_t character = *at < pattern.length ? text_next_character(pattern, at) : -1;
    return is_escaped && character >= 0 && (character >= 0x80 || isalnum(character)) ? -1 : character;
}

static bool has_at(Text pattern, size_t at, const char *start) {
    return text_starts_with(text_slice(pattern, at, pattern.length), text_of(start));
}

/* `*at` is past the opening bracket. */
static bool translate_brackets(Text pattern, size_t *at, const PatternFacts *facts, Buffer *out) {
    buffer_add_string(out, has_at(pattern, *at, "^") ? "[^" : "[");
    *at += has_at(pattern, *at, "^");
    for (size_t first = *at; *at < pattern.length;) {
        if (pattern.bytes[*at] == ']' && *at > first) {
            buffer_add_byte(out, pattern.bytes[(*at)++]);
            return true;
        }
        bool is_digit = has_at(pattern, *at, "[:digit:]");
        const char *class = is_digit ? "0-9"
                            : has_at(pattern, *at, "\\") && *at + 1 < pattern.length
                                ? class_of(pattern.bytes[*at + 1])
                                : NULL;
        if (class) {
            buffer_add_string(out, class);
            *at += strlen(is_digit ? "[:digit:]" : "\\d");
            continue;
        }
        if (has_at(pattern, *at, "[:") || has_at(pattern, *at, "[.") || has_at(pattern, *at, "[="))
            return false;
        int32_t low = take_character(pattern, at), high = low;
        if (has_at(pattern, *at, "-") && *at + 1 < pattern.length && pattern.bytes[*at + 1] != ']') {
            ++*at;
            high = take_character(pattern, at);
        }
        if (low < 0 || high < low || !add_range(low, high, facts, out))
            return false;
    }
    return false;
}

static bool translate_escape(char letter, Buffer *out) {
#define STARTS_WORD "(?<![" WORD "])(?=[" WORD "])"
#define ENDS_WORD "(?<=[" WORD "])(?![" WORD "])"
    bool is_negated = letter == 'D' || letter == 'W' || letter == 'S';
    const char *class = class_of(is_negated ? (char)tolower(letter) : letter);
    const char *edge = letter == 'm'   ? STARTS_WORD
                       : letter == 'M' ? ENDS_WORD
                       : letter == 'y' ? STARTS_WORD "|" ENDS_WORD
                                       : NULL;
    if (class || edge)
        buffer_format(out, !class ? "(?:%s)" : is_negated ? "[^%s]" : "[%s]", class ? class : edge);
    return class || edge;
}

/* Gives the length of a repeat such as * or {2,5}?, or 0. */
static size_t repeat_length(Text rest) {
    size_t length = rest.length && strchr("*+?", rest.bytes[0]);
    if (rest.length > 2 && rest.bytes[0] == '{' && isdigit((unsigned char)rest.bytes[1])) {
        for (length = 1; length < rest.length && strchr("0123456789,", rest.bytes[length]);)
            length++;
        length = has_at(rest, length, "}") ? length + 1 : 0;
    }
    /* In Trino, {2}? makes the repeat optional. */
    bool may_be_lazy = length == 1 || (length && memchr(rest.bytes, ',', length));
    return length + (may_be_lazy && has_at(rest, length, "?"));
}

static bool translate_item(Text pattern, size_t *at, PatternFacts *facts, Buffer *out) {
    char byte = pattern.bytes[*at];
    if (byte == '\\' && *at + 1 < pattern.length && isalnum((unsigned char)pattern.bytes[*at + 1])) {
        *at += 2;
        return translate_escape(pattern.bytes[*at - 1], out);
    }
    if (has_at(pattern, *at, "(?:")) {
        buffer_add_string(out, "(?:");
        *at += strlen("(?:");
        return true;
    }
    if (strchr("().^$|[", byte)) {
        ++*at;
        facts->group_count += byte == '(';
        if (byte == '[')
            return translate_brackets(pattern, at, facts, out);
        buffer_add(out, byte == '.'   ? TEXT("(?s:.)")
                        : byte == '^' ? TEXT("\\A")
                        : byte == '$' ? TEXT("\\z")
                                      : (Text){&byte, 1});
        return true;
    }
    int32_t character = take_character(pattern, at);
    buffer_add_byte(out, '[');
    bool is_known = character >= 0 && add_range(character, character, facts, out);
    buffer_add_byte(out, ']');
    return is_known;
}

bool pattern_translate(Text pattern, PatternFacts *facts, Buffer *out) {
    bool may_repeat = false;
    for (size_t at = 0; at < pattern.length;) {
        size_t length = repeat_length(text_slice(pattern, at, pattern.length));
        if (length ? !may_repeat : has_at(pattern, at, "{,"))
            return false;
        buffer_add(out, text_slice(pattern, at, at + length));
        may_repeat = !length && !strchr("(|^$", pattern.bytes[at]);
        at += length;
        if (!length && !translate_item(pattern, &at, facts, out))
            return false;
    }
    return true;
}

/* A digit is escaped, or it would lengthen the number of a group before it. */
void replacement_translate(Text model, const PatternFacts *facts, size_t whole, Buffer *out) {
    for (size_t at = 0; at < model.length; at++) {
        char byte = model.bytes[at],
             next = byte == '\\' && at + 1 < model.length ? model.bytes[at + 1] : '\0';
        bool names_group = next == '&' || (next >= '1' && next <= '9');
        size_t group = names_group && next != '&' ? (size_t)(next - '0') : 0;
        if (!names_group)
            buffer_format(out, "%s%c", strchr("\\$0123456789", byte) ? "\\" : "", byte);
        else if (group <= facts->group_count)
            buffer_format(out, "$%zu", whole + group);
        at += names_group || next == '\\';
    }
}
