/* A typed vector of values. Its arrays never change once it is filled, so tables share them freely, and a
 * step that keeps, drops or reorders rows only gives the column a selection.
 *
 * A column also knows what its source's text may mean: whether its type was only detected, how each value was
 * spelled, and whether the text is ambiguous. Readers set these facts. After that they move with the column,
 * through the functions that select (here), stack (stack.h), cast (cast.h) and compute (expr.h) columns. */
#pragma once

#include "table/ambiguity.h"

/* In a selection: a row of nulls. */
#define NO_ROW UINT32_MAX

typedef struct {
    /* The schema: all that binding a step may look at. */
    const char *name;
    Type type;
    bool is_blank;       /* its source had no value at all, so it fits any type */
    bool is_spelled;     /* its type was only detected, so as an id or a key it is its spelling */
    Ambiguity ambiguity; /* of its text; for any other type, of its spelling */

    /* The rows. */
    union { /* by slot */
        void *values;
        Text *texts;
        int64_t *integers; /* also booleans, dates and timestamps */
        Decimal *decimals;
        double *reals;
    };
    bool *nulls;               /* by slot; NULL when none is null */
    const Text *spellings;     /* by slot: how a file wrote each value of a type that was only detected.
                                  NULL when value_format gives the same, or the type was declared */
    const uint32_t *selection; /* the slot of each row, or NO_ROW; NULL when row and slot are the same */
} Column;

/* The column without its rows. */
static inline Column column_schema(const Column *column) {
    Column schema = *column;
    schema.values = schema.nulls = NULL;
    schema.spellings = NULL;
    schema.selection = NULL;
    return schema;
}

/* The schema of a column once it is cast or declared to be `type`. Only text can still be ambiguous. */
static inline Column column_schema_as(const Column *column, Type type) {
    return (Column){column->name, type, .ambiguity = type == TYPE_TEXT ? column->ambiguity : (Ambiguity){0}};
}

/* The ambiguity of its values as they are. A number has none, however it was spelled. */
static inline Ambiguity column_ambiguity(const Column *column) {
    return column->type == TYPE_TEXT ? column->ambiguity : (Ambiguity){0};
}

static inline uint32_t column_slot(const Column *column, size_t row) {
    return column->selection ? column->selection[row] : (uint32_t)row;
}

static inline bool slot_is_null(const Column *column, uint32_t slot) {
    return slot == NO_ROW || (column->nulls && column->nulls[slot]);
}

static inline bool column_is_null(const Column *column, size_t row) {
    return slot_is_null(column, column_slot(column, row));
}

static inline Value column_value(const Column *column, size_t row) {
    uint32_t slot = column_slot(column, row);
    Value value = {.type = column->type, .is_null = slot_is_null(column, slot)};
    if (value.is_null)
        return value;
    if (column->type == TYPE_TEXT)
        value.text = column->texts[slot];
    else if (column->type == TYPE_DECIMAL)
        value.decimal = column->decimals[slot];
    else if (column->type == TYPE_FLOAT)
        value.real = column->reals[slot];
    else
        value.integer = column->integers[slot];
    return value;
}

/* Fills a slot of a column from column_allocate, with a null or a value of its type. Text is not copied. */
static inline void column_set(Column *column, size_t slot, Value value) {
    column->nulls[slot] = value.is_null;
    if (value.is_null)
        return;
    if (column->type == TYPE_TEXT)
        column->texts[slot] = value.text;
    else if (column->type == TYPE_DECIMAL)
        column->decimals[slot] = value.decimal;
    else if (column->type == TYPE_FLOAT)
        column->reals[slot] = value.real;
    else
        column->integers[slot] = value.integer;
}

/* The bytes that one value takes in `values`. */
size_t type_size(Type type);

/* A value as its file spelled it, else as value_format gives it. Null is empty. */
Text column_spelling(const Column *column, size_t row, char scratch[VALUE_TEXT_SIZE]);

/* Gives a column that has its name and type `rows` zeroed values and null flags. */
MUST_USE bool column_allocate(Arena *arena, Column *column, size_t rows, Error *error);

/* Makes row `count` its first. */
void column_skip(Column *column, size_t count);

/* In the rest, `out` may be the column itself, and gets its name. */

/* The listed rows of `column`; NO_ROW gives a null. Borrows `rows`. */
MUST_USE bool column_select(Arena *arena, const Column *column, const uint32_t *rows, size_t count,
                            Column *out, Error *error);

/* The same values with no selection, for loops over the bare arrays. Free when it has none. */
MUST_USE bool column_flatten(Arena *arena, const Column *column, size_t rows, Column *out, Error *error);

/* A flat text column of each value's spelling: what ids and keys are compared by. */
MUST_USE bool column_spell(Arena *arena, const Column *column, size_t rows, Column *out, Error *error);
