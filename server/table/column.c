#include "table/column.h"

size_t type_size(Type type) {
    return type == TYPE_TEXT ? sizeof(Text) : type == TYPE_DECIMAL ? sizeof(Decimal) : sizeof(int64_t);
}

Text column_spelling(const Column *column, size_t row, char scratch[VALUE_TEXT_SIZE]) {
    uint32_t slot = column_slot(column, row);
    if (slot_is_null(column, slot))
        return TEXT("");
    if (column->type == TYPE_TEXT)
        return column->texts[slot];
    return column->spellings ? column->spellings[slot] : value_format(column_value(column, row), scratch);
}

bool column_allocate(Arena *arena, Column *column, size_t rows, Error *error) {
    column->selection = NULL;
    column->spellings = NULL;
    column->values = arena_alloc(arena, rows, type_size(column->type), error);
    column->nulls = column->values ? NEW(arena, bool, rows, error) : NULL;
    return column->nulls != NULL;
}

void column_skip(Column *column, size_t count) {
    if (column->selection) {
        column->selection += count;
        return;
    }
    if (column->values)
        column->values = (char *)column->values + count * type_size(column->type);
    if (column->nulls)
        column->nulls += count;
    if (column->spellings)
        column->spellings += count;
}

bool column_select(Arena *arena, const Column *column, const uint32_t *rows, size_t count, Column *out,
                   Error *error) {
    const uint32_t *inner = column->selection;
    if (inner) {
        uint32_t *composed = arena_resize(arena, NULL, count, sizeof *composed, error);
        if (!composed)
            return false;
        for (size_t i = 0; i < count; i++)
            composed[i] = rows[i] == NO_ROW ? NO_ROW : inner[rows[i]];
        rows = composed;
    }
    *out = *column;
    out->selection = rows;
    return true;
}

/* Inlined for each size, so that the copy is a move or two. */
static inline void gather_sized(char *to, const char *from, size_t size, const uint32_t *slots,
                                const bool *nulls, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        if (!nulls[row])
            memcpy(to + row * size, from + slots[row] * size, size);
}

static void gather(void *to, const void *from, Type type, const uint32_t *slots, const bool *nulls,
                   size_t rows) {
    if (type == TYPE_TEXT)
        gather_sized(to, from, sizeof(Text), slots, nulls, rows);
    else if (type == TYPE_DECIMAL)
        gather_sized(to, from, sizeof(Decimal), slots, nulls, rows);
    else
        gather_sized(to, from, sizeof(int64_t), slots, nulls, rows);
}

bool column_flatten(Arena *arena, const Column *column, size_t rows, Column *out, Error *error) {
    Column flat = *column;
    const uint32_t *slots = column->selection;
    if (slots) {
        if (!column_allocate(arena, &flat, rows, error))
            return false;
        for (size_t row = 0; row < rows; row++)
            flat.nulls[row] = slot_is_null(column, slots[row]);
        gather(flat.values, column->values, column->type, slots, flat.nulls, rows);
    }
    if (slots && column->spellings) {
        Text *spellings = NEW(arena, Text, rows, error);
        if (!spellings)
            return false;
        gather(spellings, column->spellings, TYPE_TEXT, slots, flat.nulls, rows);
        flat.spellings = spellings;
    }
    *out = flat;
    return true;
}

bool column_spell(Arena *arena, const Column *column, size_t rows, Column *out, Error *error) {
    Column spelled = column_schema_as(column, TYPE_TEXT);
    spelled.is_blank = column->is_blank;
    if (column->type == TYPE_TEXT || column->spellings) {
        spelled.texts = column->type == TYPE_TEXT ? column->texts : (Text *)column->spellings;
        spelled.nulls = column->nulls;
        spelled.selection = column->selection;
        return column_flatten(arena, &spelled, rows, out, error);
    }
    if (!column_allocate(arena, &spelled, rows, error))
        return false;
    for (size_t row = 0; row < rows; row++) {
        char scratch[VALUE_TEXT_SIZE];
        Value value = column_value(column, row);
        spelled.nulls[row] = value.is_null;
        if (value.is_null)
            continue;
        spelled.texts[row] = value_format(value, scratch);
        if (!arena_keep(arena, &spelled.texts[row], error))
            return false;
    }
    *out = spelled;
    return true;
}
