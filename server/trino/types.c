#include "trino/types.h"

#include <stdlib.h>

static const char *const FORMS[TYPE_COUNT] = {"varchar", "bigint", "decimal",     "double",
                                              "boolean", "date",   "timestamp(6)"};

/* By a name without what follows in brackets. */
static const struct {
    const char *name;
    TrinoType type;
} TYPES[] = {
    {"bigint", {TYPE_INTEGER, "", ""}},
    {"integer", {TYPE_INTEGER, "CAST(", " AS bigint)"}},
    {"smallint", {TYPE_INTEGER, "CAST(", " AS bigint)"}},
    {"tinyint", {TYPE_INTEGER, "CAST(", " AS bigint)"}},
    {"decimal", {TYPE_DECIMAL, "", ""}},
    {"double", {TYPE_FLOAT, "", ""}},
    /* By way of text, so that 0.1 stays 0.1. */
    {"real", {TYPE_FLOAT, "CAST(CAST(", " AS varchar) AS double)"}},
    {"boolean", {TYPE_BOOLEAN, "", ""}},
    {"date", {TYPE_DATE, "", ""}},
    {"timestamp", {TYPE_TIMESTAMP, "CAST(", " AS timestamp(6))"}},
    {"char", {TYPE_TEXT, "rtrim(CAST(", " AS varchar), ' ')"}},
    {"varbinary", {TYPE_TEXT, "('\\x' || lower(to_hex(", ")))"}},
    {"json", {TYPE_TEXT, "json_format(", ")"}},
    {"array", {TYPE_TEXT, "json_format(CAST(", " AS json))"}},
    {"map", {TYPE_TEXT, "json_format(CAST(", " AS json))"}},
    {"row", {TYPE_TEXT, "json_format(CAST(", " AS json))"}},
};

TrinoType trino_type(Text name) {
    if (text_is(name, "varchar"))
        return (TrinoType){TYPE_TEXT, "", ""};
    if (text_starts_with(name, TEXT("timestamp")) && text_ends_with(name, TEXT(" with time zone")))
        return (TrinoType){TYPE_TIMESTAMP, "CAST(", " AT TIME ZONE 'UTC' AS timestamp(6))"};
    TrinoType type = {TYPE_TEXT, "CAST(", " AS varchar)"};
    Text stem = {0};
    text_next_piece(&name, TEXT("("), &stem);
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (text_is(stem, TYPES[i].name))
            type = TYPES[i].type;
    if (type.type == TYPE_DECIMAL && text_ends_with(name, TEXT(")"))) {
        char *comma;
        type.precision = (int)strtol(name.bytes, &comma, 10);
        type.scale = *comma == ',' ? (int)strtol(comma + 1, NULL, 10) : 0;
    }
    return type;
}

void trino_add_type(Buffer *sql, Type type, int precision, int scale) {
    buffer_add_string(sql, FORMS[type]);
    if (type == TYPE_DECIMAL)
        buffer_format(sql, "(%d, %d)", precision, scale);
}

static void add_quoted(Buffer *sql, Text text, char quote) {
    buffer_add_byte(sql, quote);
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == quote)
            buffer_add_byte(sql, quote);
        buffer_add_byte(sql, text.bytes[i]);
    }
    buffer_add_byte(sql, quote);
}

void trino_add_identifier(Buffer *sql, Text name) {
    add_quoted(sql, name, '"');
}

void trino_add_string(Buffer *sql, Text text) {
    add_quoted(sql, text, '\'');
}
