#include "lineage/alteryx/visit/formula.h"

#include <ctype.h>
#include <strings.h>

static const char *const KEYWORDS[] = {"if", "then", "else", "elseif", "endif", "and",
                                       "or", "not",  "in",   "true",   "false", "null"};
static const char *const SQL_KEYWORDS[] = {"case", "when", "end", "is", "as", "like", "between"};
static const char *const VARIABLES[] = {"#", "Engine.", "User.", "Question.", "_Current"};

static bool starts_with(Text text, const char *prefix) {
    return text.length >= strlen(prefix) && strncasecmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static bool is_among(Text word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (word.length == strlen(words[i]) && starts_with(word, words[i]))
            return true;
    return false;
}

/* A constant, a question, or a Multi-Field Formula's current field. */
static bool is_variable(Text name) {
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        if (starts_with(name, VARIABLES[i]))
            return true;
    return false;
}

bool formula_names_field(FormulaPart part, bool is_sql) {
    return (part.kind == FORMULA_QUOTED_NAME || (part.kind == FORMULA_WORD && !is_sql)) &&
           !is_variable(part.name);
}

static bool is_word_byte(char byte) {
    return (unsigned char)byte >= 0x80 || isalnum((unsigned char)byte) || byte == '_';
}

/* The length up to and with the first `closer` after `from`; all of it when that never comes. */
static size_t length_through(Text text, size_t from, const char *closer) {
    size_t at = text_find(text_slice(text, from, text.length), text_of(closer));
    return at == SIZE_MAX ? text.length : from + at + strlen(closer);
}

static Text without_row(Text name) {
    if (!starts_with(name, "Row-") && !starts_with(name, "Row+"))
        return name;
    size_t end = 4;
    while (end < name.length && isdigit((unsigned char)name.bytes[end]))
        end++;
    return end < name.length && name.bytes[end] == ':' ? text_slice(name, end + 1, name.length) : name;
}

/* A constant such as Engine.IterationNumber is one word. */
static FormulaPart read_word(Text rest, bool is_sql) {
    bool takes_dots = !is_sql && is_variable(rest);
    size_t length = 0;
    while (length < rest.length &&
           (is_word_byte(rest.bytes[length]) || (takes_dots && rest.bytes[length] == '.')))
        length++;
    size_t next = length;
    while (next < rest.length && isspace((unsigned char)rest.bytes[next]))
        next++;
    Text word = text_slice(rest, 0, length);
    bool is_other = isdigit((unsigned char)word.bytes[0]) ||
                    (next < rest.length && rest.bytes[next] == '(') ||
                    is_among(word, KEYWORDS, COUNT_OF(KEYWORDS)) ||
                    (is_sql && is_among(word, SQL_KEYWORDS, COUNT_OF(SQL_KEYWORDS)));
    return (FormulaPart){is_other ? FORMULA_OTHER : FORMULA_WORD, word, word};
}

static FormulaPart read_part(Text rest, bool is_sql) {
    char first = rest.bytes[0];
    const char closer[] = {(char)(first == '[' ? ']' : first), '\0'};
    if (first == '[' || (is_sql && (first == '"' || first == '`'))) {
        Text text = text_slice(rest, 0, length_through(rest, 1, closer));
        Text name = {text.bytes + 1, text.length > 2 ? text.length - 2 : 0};
        return (FormulaPart){FORMULA_QUOTED_NAME, text, without_row(name)};
    }
    if (first == '"' || first == '\'') /* a backslash escapes nothing */
        return (FormulaPart){FORMULA_STRING, text_slice(rest, 0, length_through(rest, 1, closer))};
    if (starts_with(rest, "/*"))
        return (FormulaPart){FORMULA_SPACE, text_slice(rest, 0, length_through(rest, 2, "*/"))};
    if (starts_with(rest, is_sql ? "--" : "//"))
        return (FormulaPart){FORMULA_SPACE, text_slice(rest, 0, length_through(rest, 2, "\n"))};
    if (is_word_byte(first))
        return read_word(rest, is_sql);
    return (FormulaPart){isspace((unsigned char)first) ? FORMULA_SPACE : FORMULA_OTHER,
                         text_slice(rest, 0, 1)};
}

bool formula_next_part(Text *rest, bool is_sql, FormulaPart *part) {
    if (!rest->length)
        return false;
    *part = read_part(*rest, is_sql);
    *rest = text_slice(*rest, part->text.length, rest->length);
    return true;
}
