/* LIKE and ILIKE. A mismatch goes back only to the latest %, so the work is at most text times pattern. */
#include "expr/characters.h"
#include "expr/functions/function.h"

static bool check_pattern(Text pattern, Error *error) {
    size_t backslashes = 0;
    while (backslashes < pattern.length && pattern.bytes[pattern.length - 1 - backslashes] == '\\')
        backslashes++;
    if (backslashes % 2 == 0)
        return true;
    error_set(error, ERROR_INVALID_VALUE, "a LIKE pattern cannot end with its escape character");
    error_hint(error, "Write it twice to match it.");
    return false;
}

bool prepare_like(Node *node, Arena *arena, Error *error) {
    (void)arena;
    const Node *pattern = node->operands[1];
    return pattern->kind != NODE_CONSTANT || pattern->value.is_null ||
           check_pattern(pattern->value.text, error);
}

/* Advances both positions for as long as they match, up to the pattern's next % or its end. */
static bool match_piece(Text text, size_t *at, Text pattern, size_t *next) {
    for (; *next < pattern.length && pattern.bytes[*next] != '%'; ++*next) {
        if (*at == text.length)
            return false;
        if (pattern.bytes[*next] == '_') {
            *at = character_end(text, *at);
            continue;
        }
        *next += pattern.bytes[*next] == '\\';
        if (text.bytes[(*at)++] != pattern.bytes[*next])
            return false;
    }
    return true;
}

/* The first place from `at` on where a piece that starts with the byte `first` could match. */
static size_t next_candidate(Text text, size_t at, char first) {
    if (at >= text.length || first == '_' || first == '\\' || first == '%')
        return at;
    const char *found = memchr(text.bytes + at, first, text.length - at);
    return found ? (size_t)(found - text.bytes) : text.length;
}

static bool match(ScalarCall *call, Text text, Text pattern) {
    if (!check_pattern(pattern, call->error))
        return false;
    size_t at = 0, next = 0;
    if (!match_piece(text, &at, pattern, &next))
        return true;
    while (next < pattern.length) {
        size_t piece = next + 1;
        if (piece == pattern.length) {
            call->result.integer = true;
            return true;
        }
        for (size_t start = at;; start = character_end(text, start)) {
            at = start = next_candidate(text, start, pattern.bytes[piece]);
            next = piece;
            if (match_piece(text, &at, pattern, &next) && (next < pattern.length || at == text.length))
                break;
            if (start == text.length)
                return true;
            if (!spend(call->evaluation, next - piece + 1))
                return false;
        }
    }
    call->result.integer = at == text.length;
    return true;
}

bool call_like(ScalarCall *call) {
    return match(call, call->arguments[0].text, call->arguments[1].text);
}

bool call_ilike(ScalarCall *call) {
    Text text = TEXT(""), pattern = TEXT("");
    return append_lower_case(call->evaluation, &text, call->arguments[0].text) &&
           append_lower_case(call->evaluation, &pattern, call->arguments[1].text) &&
           match(call, text, pattern);
}

/* Rewrites a pattern so that its escape character is the backslash. */
bool call_escape(ScalarCall *call) {
    Text pattern = call->arguments[0].text, escape = call->arguments[1].text;
    if (character_count(escape) > 1)
        return FAIL(call->error, ERROR_INVALID_VALUE, "ESCAPE takes one character, or none");
    bool is_escaped = false;
    for (size_t at = 0; at < pattern.length; at = character_end(pattern, at)) {
        Text piece = text_slice(pattern, at, character_end(pattern, at));
        bool escapes = !is_escaped && text_equal(piece, escape);
        if (escapes)
            piece = TEXT("\\");
        else if (!is_escaped && piece.bytes[0] == '\\')
            piece = TEXT("\\\\");
        if (!append_text(call->evaluation, &call->result.text, piece))
            return false;
        is_escaped = escapes;
    }
    return true;
}
