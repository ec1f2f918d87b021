/* Cuts an expression into tokens. */
#include "expr/syntax/lexer.h"

#include "expr/characters.h"
#include "expr/node.h"

#include <strings.h>

/* Longer ones come before those that they start with. */
static const char *const SYMBOLS[] = {"!~*", "!~", "!=", "~*", "<>", "<=", ">=", "||", "::", "~", "<", ">",
                                      "=",   "+",  "-",  "*",  "/",  "%",  "^",  "(",  ")",  ",", "."};

/* What people bring from other languages and from word processors. */
static const struct {
    const char *symbol;
    const char *hint;
} FOREIGN_SYMBOLS[] = {
    {"==", "Compare with a single =."},
    {"&&", "Write AND."},
    {"&", "Join text with ||, and conditions with AND."},
    {"`", "Quote a column as \"Order No\" or [Order No]."},
    {"\u2018", "Use straight quotes: 'text'."},
    {"\u2019", "Use straight quotes: 'text'."},
    {"\u201C", "Use straight quotes: 'text' and \"Column\"."},
    {"\u201D", "Use straight quotes: 'text' and \"Column\"."},
};

void error_quote_source(Error *error, Text source, Text part) {
    size_t position = character_count((Text){source.bytes, (size_t)(part.bytes - source.bytes)}) + 1;
    size_t used = strlen(error->detail), room = sizeof error->detail - used;
    Text shown = text_clip(part, 60);
    if (!part.length)
        snprintf(error->detail + used, room, " at the end of the expression (character %zu)", position);
    else
        snprintf(error->detail + used, room, " at character %zu: %.*s%s", position, (int)shown.length,
                 shown.bytes, shown.length < part.length ? "\u2026" : "");
}

static bool refuse(Text source, Text part, const char *problem, const char *hint, Error *error) {
    error_set(error, ERROR_INVALID_EXPRESSION, "%s", problem);
    error_quote_source(error, source, part);
    error_hint(error, "%s", hint);
    return false;
}

static Text after(Text text, size_t count) {
    return (Text){text.bytes + count, text.length - count};
}

/* The source ends in a NUL, so the functions below may look one byte past `rest`. */

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static size_t space_length(Text rest) {
    if (rest.length && strchr(" \t\r\n\f", rest.bytes[0]))
        return 1;
    return text_starts_with(rest, TEXT("\u00A0")) ? 2 : 0;
}

static size_t word_length(Text rest) {
    size_t at = 0;
    for (; !space_length(after(rest, at)); at++) {
        unsigned char byte = (unsigned char)rest.bytes[at];
        bool is_letter = byte >= 0x80 || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
        if (!is_letter && !(at && (is_digit((char)byte) || byte == '$')))
            break;
    }
    return at;
}

static size_t number_length(const char *bytes) {
    static const char DIGITS[] = "0123456789";
    size_t at = strspn(bytes, DIGITS);
    if (bytes[at] == '.')
        at += 1 + strspn(bytes + at + 1, DIGITS);
    if (bytes[at] != 'e' && bytes[at] != 'E')
        return at;
    size_t exponent = at + 1 + (bytes[at + 1] == '+' || bytes[at + 1] == '-');
    return is_digit(bytes[exponent]) ? exponent + strspn(bytes + exponent, DIGITS) : at;
}

/* 0 when it is never closed. */
static size_t quoted_length(Text rest) {
    char closer = rest.bytes[0] == '[' ? ']' : rest.bytes[0];
    for (size_t at = 1; at < rest.length; at++)
        if (rest.bytes[at] == closer && rest.bytes[++at] != closer)
            return at;
    return 0;
}

static bool skip_spaces_and_comments(Text source, Text *rest, Error *error) {
    for (;;) {
        size_t length = space_length(*rest);
        if (text_starts_with(*rest, TEXT("--"))) {
            length = strcspn(rest->bytes, "\r\n");
        } else if (text_starts_with(*rest, TEXT("/*"))) {
            size_t end = text_find(after(*rest, 2), TEXT("*/"));
            if (end == SIZE_MAX)
                return refuse(source, *rest, "unclosed comment", "End it with */.", error);
            length = end + 4;
        }
        if (!length)
            return true;
        *rest = after(*rest, length);
    }
}

static bool read_quoted(Text source, Text rest, Token *token, Error *error) {
    *token =
        (Token){rest.bytes[0] == '\'' ? TOKEN_STRING : TOKEN_QUOTED_NAME, {rest.bytes, quoted_length(rest)}};
    return token->text.length ||
           refuse(source, rest, token->kind == TOKEN_STRING ? "unclosed text" : "unclosed column name",
                  "Close it. A quote inside is written twice: 'O''Brien'.", error);
}

static bool read_number(Text source, Text rest, Token *token, Error *error) {
    *token = (Token){TOKEN_NUMBER, {rest.bytes, number_length(rest.bytes)}};
    size_t junk = word_length(after(rest, token->text.length));
    return !junk || refuse(source, (Text){rest.bytes, token->text.length + junk}, "malformed number",
                           "Quote text as '2024a', and a column as \"2024a\" or [2024a].", error);
}

static bool read_word_or_symbol(Text source, Text rest, Token *token, Error *error) {
    for (size_t i = 0; i < COUNT_OF(FOREIGN_SYMBOLS); i++) {
        Text symbol = text_of(FOREIGN_SYMBOLS[i].symbol);
        if (text_starts_with(rest, symbol))
            return refuse(source, (Text){rest.bytes, symbol.length}, "unknown symbol",
                          FOREIGN_SYMBOLS[i].hint, error);
    }
    *token = (Token){TOKEN_WORD, {rest.bytes, word_length(rest)}};
    for (size_t i = 0; !token->text.length && i < COUNT_OF(SYMBOLS); i++)
        if (text_starts_with(rest, text_of(SYMBOLS[i])))
            *token = (Token){TOKEN_SYMBOL, {rest.bytes, strlen(SYMBOLS[i])}};
    return token->text.length ||
           refuse(source, (Text){rest.bytes, 1}, "unknown symbol",
                  "A column with such a character in its name is quoted: \"Order #\" or [Order #].", error);
}

bool token_next(Text source, Token *token, Error *error) {
    Text rest = after(source, (size_t)(token->text.bytes - source.bytes) + token->text.length);
    if (!skip_spaces_and_comments(source, &rest, error))
        return false;
    if (!rest.length) {
        *token = (Token){TOKEN_END, rest};
        return true;
    }
    if (strchr("'\"[", rest.bytes[0]))
        return read_quoted(source, rest, token, error);
    if (is_digit(rest.bytes[rest.bytes[0] == '.']))
        return read_number(source, rest, token, error);
    return read_word_or_symbol(source, rest, token, error);
}

bool token_is(Token token, const char *word) {
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL) &&
           strncasecmp(token.text.bytes, word, token.text.length) == 0 && !word[token.text.length];
}

char *token_content(Arena *arena, Token token, Error *error) {
    if (token.kind != TOKEN_STRING && token.kind != TOKEN_QUOTED_NAME)
        return arena_string(arena, token.text, error);
    char *content = arena_bytes(arena, token.text.length, error);
    if (!content)
        return NULL;
    size_t length = 0, last = token.text.length - 1;
    for (size_t at = 1; at < last; at++) {
        content[length++] = token.text.bytes[at];
        at += token.text.bytes[at] == token.text.bytes[last];
    }
    content[length] = '\0';
    return content;
}
