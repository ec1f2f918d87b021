/* The types of the engine, and single values of them. */
#pragma once

#include "base/json.h"
#include "table/values/datetime.h"
#include "table/values/decimal.h"

typedef enum {
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_BOOLEAN,
    TYPE_DATE,
    TYPE_TIMESTAMP,
    TYPE_COUNT
} Type;

/* In the order of Type, then NULL. */
extern const char *const TYPE_NAMES[];

bool type_from_name(const char *name, Type *out);

static inline bool type_is_number(Type type) {
    return type == TYPE_INTEGER || type == TYPE_DECIMAL || type == TYPE_FLOAT;
}

/* The type that holds both: integer to decimal to float, date to timestamp, else text. */
Type type_widen(Type a, Type b);

/* Whether there is a cast at all, though it may fail for some values. */
bool type_can_cast(Type from, Type to);

typedef struct {
    Type type;
    bool is_null;
    union {
        Text text;
        int64_t integer; /* also a boolean (0 or 1), a date and a timestamp */
        Decimal decimal;
        double real;
    };
} Value;

enum { VALUE_TEXT_SIZE = 64 };

/* The value as PostgreSQL casts it to text: its own bytes, or ones written to `scratch`. Null is empty. */
Text value_format(Value value, char scratch[VALUE_TEXT_SIZE]);

/* Reads text as PostgreSQL's cast to `type` does. False if it is no such value. */
bool value_parse(Text text, Type type, Value *out);

/* PostgreSQL's cast, to any type but text (see value_format). Fails with `invalid_value`, `overflow` or
 * `type_mismatch`, and leaves the place to the caller. */
MUST_USE bool value_cast(Value value, Type type, Value *out, Error *error);

/* Orders two values of one type, neither null. Text goes by bytes; NaN is above every number. */
int value_compare(Value a, Value b);

/* Numbers keep their digits. NaN and the infinities are strings; a timestamp is RFC 3339 in UTC. */
json_t *value_to_json(Value value);
void value_write_json(Buffer *out, Value value);
