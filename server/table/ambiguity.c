#include "table/ambiguity.h"

#include <ctype.h>

bool ambiguity_make(Arena *arena, AmbiguityLevel level, OddCell cell, Ambiguity *out, Error *error) {
    OddCell *kept = NEW(arena, OddCell, 1, error);
    if (!kept || !arena_keep(arena, &cell.value, error))
        return false;
    *kept = cell;
    *out = (Ambiguity){level, kept};
    return true;
}

/* Past the end it gives 0. */
static unsigned char byte_at(Text text, size_t at) {
    return at < text.length ? (unsigned char)text.bytes[at] : 0;
}

static size_t count_digits(Text text, size_t from) {
    size_t at = from;
    while (isdigit(byte_at(text, at)))
        at++;
    return at - from;
}

bool text_reads_two_ways(Text text) {
    size_t start = 0; /* after any sign or currency symbol */
    while (start < text.length && !isalnum(byte_at(text, start)))
        start++;
    size_t first = count_digits(text, start);
    unsigned char mark = byte_at(text, start + first);
    size_t second = count_digits(text, start + first + 1), end = start + first + 1 + second;
    if (!first || !second)
        return false;
    if (second == 3) /* 1.200, but neither 0.125 nor .125 */
        return first <= 3 && strchr(".,' ", mark) && byte_at(text, start) != '0' &&
               (start == 0 || byte_at(text, start - 1) != '.');
    return first <= 2 && second <= 2 && strchr("/.-", mark) && byte_at(text, end) == mark &&
           count_digits(text, end + 1);
}
