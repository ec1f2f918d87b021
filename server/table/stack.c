#include "table/stack.h"

static bool has_values(StackPart part) {
    return part.column && !part.column->is_blank;
}

Column stack_schema(const StackPart *parts, size_t count) {
    Column schema = {.type = TYPE_TEXT, .is_blank = true};
    Ambiguity of_text = {0};
    for (size_t i = 0; i < count; i++) {
        const Column *column = parts[i].column;
        if (!column)
            continue;
        if (schema.is_blank)
            schema.type = column->type;
        if (column->is_blank)
            continue;
        schema.type = type_widen(schema.type, column->type);
        schema.is_blank = false;
        schema.is_spelled |= column->is_spelled;
        schema.ambiguity = ambiguity_graver(schema.ambiguity, column->ambiguity);
        of_text = ambiguity_graver(of_text, column_ambiguity(column));
    }
    /* A number's spelling may be what is ambiguous, but the cell to correct is the one that made it text. */
    if (of_text.cell)
        schema.ambiguity.cell = of_text.cell;
    return schema;
}

/* Its values, once they are of `type`, no longer print as their file wrote them. */
static bool needs_spellings(const Column *column, Type type) {
    bool prints_alike = column->type == type || (column->type == TYPE_INTEGER && type == TYPE_DECIMAL);
    return type != TYPE_TEXT && (column->spellings || (column->is_spelled && !prints_alike));
}

static bool keep_spelling(Arena *arena, const Column *column, size_t row, Text *out, Error *error) {
    char scratch[VALUE_TEXT_SIZE];
    *out = column_spelling(column, row, scratch);
    return column->type == TYPE_TEXT || column->spellings || arena_keep(arena, out, error);
}

typedef struct {
    Task *task;
    Arena *arena;
    Column *out;
    Text *spellings;
    size_t filled;
} Stacker;

static bool add_value(Stacker *stacker, const Column *column, size_t row, size_t slot, Error *error) {
    Value value = column_value(column, row);
    Type type = stacker->out->type;
    if (value.is_null) {
        stacker->out->nulls[slot] = true;
        return true;
    }
    if (type == TYPE_TEXT)
        return keep_spelling(stacker->arena, column, row, &stacker->out->texts[slot], error);
    if (value.type != type && !value_cast(value, type, &value, error))
        return false;
    column_set(stacker->out, slot, value);
    return !stacker->spellings ||
           keep_spelling(stacker->arena, column, row, &stacker->spellings[slot], error);
}

static bool add_part(Stacker *stacker, StackPart part, Error *error) {
    size_t first = stacker->filled;
    stacker->filled += part.rows;
    if (!has_values(part)) {
        memset(stacker->out->nulls + first, true, part.rows);
        return true;
    }
    for (size_t row = 0; row < part.rows; row++) {
        if (!task_tick(stacker->task, first + row, error) ||
            !add_value(stacker, part.column, row, first + row, error))
            return false;
    }
    return true;
}

bool stack_columns(Task *task, Arena *arena, const StackPart *parts, size_t count, Column *out,
                   Error *error) {
    size_t rows = 0;
    bool has_spellings = false;
    Column schema = stack_schema(parts, count);
    schema.name = out->name;
    schema.type = out->type;
    *out = schema;
    for (size_t i = 0; i < count; i++) {
        rows += parts[i].rows;
        has_spellings |= has_values(parts[i]) && needs_spellings(parts[i].column, out->type);
    }
    Stacker stacker = {task, arena, out};
    if (!column_allocate(arena, out, rows, error) ||
        (has_spellings && !(stacker.spellings = NEW(arena, Text, rows, error))))
        return false;
    out->spellings = stacker.spellings;
    for (size_t i = 0; i < count; i++) {
        if (!add_part(&stacker, parts[i], error))
            return false;
    }
    return task_check(task, error);
}
