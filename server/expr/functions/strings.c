/* Functions of text. Positions and lengths count characters. */
#include "expr/characters.h"
#include "expr/functions/function.h"

#include <utf8proc.h>

static Text text_argument(const ScalarCall *call, size_t index) {
    return call->arguments[index].text;
}

static Text optional_text(const ScalarCall *call, size_t index) {
    return index < call->count ? text_argument(call, index) : TEXT(" ");
}

static bool give(ScalarCall *call, Text text, size_t from, size_t to) {
    call->result.text = text_slice(text, from, to);
    return true;
}

static bool add(ScalarCall *call, Text piece) {
    return append_text(call->evaluation, &call->result.text, piece);
}

/* Each character maps to one character, so ß stays, as it does in PostgreSQL. */
static size_t map_character(Text text, size_t *at, bool upward, char *out) {
    enum { SHARP_S = 0xDF };
    unsigned char byte = (unsigned char)text.bytes[*at];
    if (byte < 0x80) {
        bool changes = (unsigned)(byte - (upward ? 'a' : 'A')) < 26;
        *out = (char)(changes ? byte ^ 0x20 : byte);
        ++*at;
        return 1;
    }
    int32_t code = text_next_character(text, at);
    if (code != SHARP_S)
        code = upward ? utf8proc_toupper(code) : utf8proc_tolower(code);
    return (size_t)utf8proc_encode_char(code, (utf8proc_uint8_t *)out);
}

static bool append_in_case(Evaluation *evaluation, Text *out, Text text, bool upward) {
    char chunk[256];
    for (size_t at = 0; at < text.length;) {
        size_t length = 0;
        while (at < text.length && length + 4 <= sizeof chunk)
            length += map_character(text, &at, upward, chunk + length);
        if (!append_text(evaluation, out, (Text){chunk, length}))
            return false;
    }
    return true;
}

bool append_lower_case(Evaluation *evaluation, Text *out, Text text) {
    return append_in_case(evaluation, out, text, false);
}

bool call_lower(ScalarCall *call) {
    return append_in_case(call->evaluation, &call->result.text, text_argument(call, 0), false);
}

bool call_upper(ScalarCall *call) {
    return append_in_case(call->evaluation, &call->result.text, text_argument(call, 0), true);
}

static bool trim_ends(ScalarCall *call, bool front, bool back) {
    Text text = text_argument(call, 0), unwanted = optional_text(call, 1);
    size_t from = 0, to = text.length;
    while (front && from < to) {
        size_t next = character_end(text, from);
        if (text_find(unwanted, text_slice(text, from, next)) == SIZE_MAX)
            break;
        if (!spend(call->evaluation, unwanted.length))
            return false;
        from = next;
    }
    while (back && from < to) {
        size_t last = to - 1;
        while (last > from && !starts_character(text.bytes[last]))
            last--;
        if (text_find(unwanted, text_slice(text, last, to)) == SIZE_MAX)
            break;
        if (!spend(call->evaluation, unwanted.length))
            return false;
        to = last;
    }
    return give(call, text, from, to);
}

bool call_trim(ScalarCall *call) {
    return trim_ends(call, true, true);
}

bool call_ltrim(ScalarCall *call) {
    return trim_ends(call, true, false);
}

bool call_rtrim(ScalarCall *call) {
    return trim_ends(call, false, true);
}

bool call_length(ScalarCall *call) {
    call->result.integer = (int64_t)character_count(text_argument(call, 0));
    return true;
}

bool call_left(ScalarCall *call) {
    Text text = text_argument(call, 0);
    int64_t count = call->arguments[1].integer;
    return give(call, text, 0,
                character_offset(text, count < 0 ? (int64_t)character_count(text) + count : count));
}

bool call_right(ScalarCall *call) {
    Text text = text_argument(call, 0);
    int64_t count = call->arguments[1].integer;
    int64_t skipped = count < 0 ? -(count + (count == INT64_MIN)) : (int64_t)character_count(text) - count;
    return give(call, text, character_offset(text, skipped), text.length);
}

bool call_substr(ScalarCall *call) {
    Text text = text_argument(call, 0);
    int64_t start = call->arguments[1].integer, end = INT64_MAX;
    if (call->count > 2 && call->arguments[2].integer < 0)
        return FAIL(call->error, ERROR_INVALID_VALUE, "a substring cannot have a negative length");
    if (call->count > 2 && __builtin_add_overflow(start, call->arguments[2].integer, &end))
        end = INT64_MAX;
    return give(call, text, start > 1 ? character_offset(text, start - 1) : 0,
                end > 1 ? character_offset(text, end - 1) : 0);
}

bool call_strpos(ScalarCall *call) {
    Text text = text_argument(call, 0), part = text_argument(call, 1);
    size_t offset = part.length ? text_find(text, part) : 0;
    call->result.integer = offset == SIZE_MAX ? 0 : (int64_t)character_count(text_slice(text, 0, offset)) + 1;
    return true;
}

/* Moves `rest` past the next `separator`, and gives what came before it. False when there is none. */
static bool take_before(Text *rest, Text separator, Text *before) {
    size_t offset = separator.length ? text_find(*rest, separator) : SIZE_MAX;
    if (offset == SIZE_MAX)
        return false;
    *before = text_slice(*rest, 0, offset);
    *rest = text_slice(*rest, offset + separator.length, rest->length);
    return true;
}

bool call_replace(ScalarCall *call) {
    Text rest = text_argument(call, 0), before;
    while (take_before(&rest, text_argument(call, 1), &before))
        if (!add(call, before) || !add(call, text_argument(call, 2)))
            return false;
    return add(call, rest);
}

bool call_split_part(ScalarCall *call) {
    Text rest = text_argument(call, 0), separator = text_argument(call, 1), piece;
    int64_t wanted = call->arguments[2].integer;
    if (!wanted)
        return FAIL(call->error, ERROR_INVALID_VALUE, "parts are counted from 1, or from -1 at the end");
    if (wanted < 0) {
        wanted += 2;
        for (Text counted = rest; take_before(&counted, separator, &piece);)
            wanted++;
    }
    for (; wanted > 1; wanted--)
        if (!take_before(&rest, separator, &piece))
            return true;
    if (wanted == 1)
        call->result.text = take_before(&rest, separator, &piece) ? piece : rest;
    return true;
}

bool call_starts_with(ScalarCall *call) {
    call->result.integer = text_starts_with(text_argument(call, 0), text_argument(call, 1));
    return true;
}

static bool add_filling(ScalarCall *call, Text filling, int64_t count) {
    int64_t each = (int64_t)character_count(filling);
    for (; each && count > each; count -= each)
        if (!add(call, filling))
            return false;
    return add(call, text_slice(filling, 0, character_offset(filling, count)));
}

static bool pad(ScalarCall *call, bool in_front) {
    Text text = text_argument(call, 0), filling = optional_text(call, 2);
    int64_t width = call->arguments[1].integer, length = (int64_t)character_count(text);
    if (width <= length)
        return give(call, text, 0, character_offset(text, width));
    return in_front ? add_filling(call, filling, width - length) && add(call, text)
                    : add(call, text) && add_filling(call, filling, width - length);
}

bool call_lpad(ScalarCall *call) {
    return pad(call, true);
}

bool call_rpad(ScalarCall *call) {
    return pad(call, false);
}

static bool join_arguments(ScalarCall *call, size_t first, Text separator) {
    bool is_first = true;
    for (size_t i = first; i < call->count; i++) {
        Value value = call->arguments[i];
        if (value.is_null)
            continue;
        Text piece = value.type != TYPE_BOOLEAN ? value.text : value.integer ? TEXT("t") : TEXT("f");
        if ((!is_first && separator.length && !add(call, separator)) || !add(call, piece))
            return false;
        is_first = false;
    }
    return true;
}

bool call_concat(ScalarCall *call) {
    return join_arguments(call, 0, TEXT(""));
}

bool call_concat_ws(ScalarCall *call) {
    char scratch[VALUE_TEXT_SIZE];
    call->result.is_null = call->arguments[0].is_null;
    return call->result.is_null || join_arguments(call, 1, value_format(call->arguments[0], scratch));
}
