/* Trino's types and names, beside Espalier's. */
#pragma once

#include "table/values/value.h"

typedef struct {
    Type type;
    const char *before; /* these two go around a value to give it that type's form in Trino */
    const char *after;
    int precision; /* of a decimal */
    int scale;
} TrinoType;

/* From its name, such as "decimal(12,2)". A type that Espalier lacks is read as text. */
TrinoType trino_type(Text name);

/* The forms: bigint, varchar, timestamp(6) in UTC and so on. */
void trino_add_type(Buffer *sql, Type type, int precision, int scale);

void trino_add_identifier(Buffer *sql, Text name);
void trino_add_string(Buffer *sql, Text text);
