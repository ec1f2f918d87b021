#include "shapes/ids.h"

#include <strings.h>

static bool is_among(Text value, const char *const *words) {
    for (; value.length <= strlen("null") && *words; words++)
        if (value.length == strlen(*words) && text_equal_folded(value, text_of(*words)))
            return true;
    return false;
}

const char *const NULL_WORDS[] = {"",    "-1", "-",   "--",   "null", "nil", "none",
                                  "nan", "na", "n/a", "#n/a", "#",    "\\N", NULL};
const char *const ROOT_WORDS[] = {"0", "0.0", "root", "top", "x", "xx", NULL};

bool looks_like_null(Text value) {
    return is_among(value, NULL_WORDS);
}

bool looks_like_root_marker(Text value) {
    return looks_like_null(value) || is_among(value, ROOT_WORDS);
}

bool looks_like_marked_root(Text value) {
    size_t start = 0, end = value.length;
    while (start < end && strchr("<([{_*#-", value.bytes[start]))
        start++;
    while (end > start && strchr(">)]}_*#-", value.bytes[end - 1]))
        end--;
    return start && end < value.length && looks_like_root_marker(text_slice(value, start, end));
}

bool looks_like_total(Text label, Text *subject) {
    static const char *const WORDS[] = {"grand total", "sub-total", "sub total", "subtotal", "total for",
                                        "totals",      "total",     "summe",     "gesamt",   "ergebnis"};
    label.length -= text_ends_with(label, TEXT(":"));
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        size_t length = strlen(WORDS[i]), rest = label.length - length;
        if (label.length < length)
            continue;
        if (strncasecmp(label.bytes, WORDS[i], length) == 0 && (!rest || strchr(" :", label.bytes[length])))
            *subject = text_trim(text_slice(label, length + 1, label.length));
        else if (rest && label.bytes[rest - 1] == ' ' &&
                 strncasecmp(label.bytes + rest, WORDS[i], length) == 0)
            *subject = text_trim(text_slice(label, 0, rest));
        else
            continue;
        return true;
    }
    return false;
}

/* The length of the digits that `text` starts with, and of their sign. */
static size_t whole_length(Text text) {
    size_t sign = text.length && text.bytes[0] == '-', end = sign;
    while (end < text.length && text.bytes[end] >= '0' && text.bytes[end] <= '9')
        end++;
    return end > sign ? end : 0;
}

Text without_zero_fraction(Text text) {
    enum { EXACT_DIGITS = 15 }; /* a longer float may have been rounded to some other id */
    size_t whole = whole_length(text), end = whole + 1;
    if (!whole || whole > EXACT_DIGITS || end >= text.length || text.bytes[whole] != '.')
        return text;
    while (end < text.length && text.bytes[end] == '0')
        end++;
    return end == text.length ? text_slice(text, 0, whole) : text;
}

bool ids_are_whole(const Column *ids, size_t count) {
    for (size_t row = 0; row < count; row++)
        if (!column_is_null(ids, row) && whole_length(ids->texts[row]) != ids->texts[row].length)
            return false;
    return true;
}

bool drop_zero_fractions(Task *task, Arena *arena, Column *references, size_t count, Error *error) {
    Text *texts = NEW(arena, Text, count, error);
    for (size_t row = 0; row < count; row++) {
        if (!texts || !task_tick(task, row, error))
            return false;
        if (!column_is_null(references, row))
            texts[row] = without_zero_fraction(references->texts[row]);
    }
    references->texts = texts;
    return texts != NULL;
}

static bool is_fraction(Text text) {
    size_t points = 0;
    for (size_t i = 0; i < text.length; i++) {
        points += text.bytes[i] == '.';
        if (text.bytes[i] != '.' && (text.bytes[i] < '0' || text.bytes[i] > '9'))
            return false;
    }
    return points == 1;
}

Text loose_form(Text id, Buffer *buffer) {
    buffer->length = 0;
    buffer_add_folded(buffer, text_trim(id));
    size_t kept = 0;
    for (size_t i = 0; i < buffer->length; i++)
        if (buffer->bytes[i] != ' ' && (kept || buffer->bytes[i] != '0'))
            buffer->bytes[kept++] = buffer->bytes[i];
    buffer->length = kept;
    Text loose = buffer_text(buffer);
    if (is_fraction(loose)) {
        while (loose.bytes[loose.length - 1] == '0')
            loose.length--;
        loose.length -= loose.bytes[loose.length - 1] == '.';
    }
    return loose;
}
