#include "steps/core/stack.h"

#include "table/cast.h"

static bool has_values(StackPart part) {
    return part.column && !part.column->is_blank;
}

Type stack_type(const StackPart *parts, size_t count) {
    Type type = TYPE_TEXT;
    bool is_settled = false;
    for (size_t i = 0; i < count; i++) {
        if (has_values(parts[i]))
            type = is_settled ? type_widen(type, parts[i].column->type) : parts[i].column->type;
        else if (parts[i].column && !is_settled)
            type = parts[i].column->type;
        is_settled |= has_values(parts[i]);
    }
    return type;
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
} Stack;

/* A file's 1.200 that was read as 1200 is another number to a cast, now that it is text again. */
static bool note_thousands(Stack *stack, Text spelling, Value value, Error *error) {
    const Doubt *known = stack->out->doubt;
    if (doubt_is_ambiguous(known) || !spelling_misleads(spelling, value))
        return true;
    Doubt *doubt = NEW(stack->arena, Doubt, 1, error);
    if (!doubt)
        return false;
    *doubt = known
                 ? *known
                 : (Doubt){spelling, .hint = "Give the column a number's type in every input of the union."};
    doubt->is_ambiguous = true;
    stack->out->doubt = doubt;
    return true;
}

static bool add_value(Stack *stack, const Column *column, size_t row, size_t slot, Error *error) {
    Value value = column_value(column, row);
    Type type = stack->out->type;
    if (value.is_null) {
        stack->out->nulls[slot] = true;
        return true;
    }
    if (type == TYPE_TEXT)
        return keep_spelling(stack->arena, column, row, &stack->out->texts[slot], error) &&
               (!column->spellings || note_thousands(stack, stack->out->texts[slot], value, error));
    if (value.type != type && !value_cast(value, type, &value, error))
        return false;
    column_set(stack->out, slot, value);
    return !stack->spellings || keep_spelling(stack->arena, column, row, &stack->spellings[slot], error);
}

static bool add_part(Stack *stack, StackPart part, Error *error) {
    size_t first = stack->filled;
    stack->filled += part.rows;
    if (!has_values(part)) {
        memset(stack->out->nulls + first, true, part.rows);
        return true;
    }
    for (size_t row = 0; row < part.rows; row++) {
        if (!task_tick(stack->task, first + row, error) ||
            !add_value(stack, part.column, row, first + row, error))
            return false;
    }
    return true;
}

bool stack_columns(Task *task, Arena *arena, const StackPart *parts, size_t count, Column *out,
                   Error *error) {
    size_t rows = 0;
    bool has_spellings = false;
    *out = (Column){.name = out->name, .type = out->type, .is_blank = true};
    for (size_t i = 0; i < count; i++) {
        rows += parts[i].rows;
        if (!has_values(parts[i]))
            continue;
        const Column *column = parts[i].column;
        out->is_blank = false;
        out->is_spelled |= column->is_spelled;
        out->doubt = doubt_graver(out->doubt, column->doubt);
        has_spellings |= needs_spellings(column, out->type);
    }
    Stack stack = {task, arena, out};
    if (!column_allocate(arena, out, rows, error) ||
        (has_spellings && !(stack.spellings = NEW(arena, Text, rows, error))))
        return false;
    out->spellings = stack.spellings;
    for (size_t i = 0; i < count; i++) {
        if (!add_part(&stack, parts[i], error))
            return false;
    }
    return task_check(task, error);
}
