#include "steps/core/port.h"

#include "base/limits.h"

static bool check_new_name(const Port *port, const char *name, Error *error) {
    const Table *table = &port->rows.table;
    if (table->column_count == MAX_COLUMNS) {
        error_set(error, ERROR_COLUMN_LIMIT, "a table cannot have more than %d columns", MAX_COLUMNS);
        error_hint(error, "Keep fewer, with \"columns\" on the read step or with a select step.");
        return false;
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0) {
            error_set(error, ERROR_DUPLICATE_COLUMN, "the result would have two columns called \"%.*s\"",
                      TEXT_ARG(text_of(name)));
            error_hint(error, "Give one of them another name.");
            return false;
        }
    return true;
}

bool port_add(Step *step, Port *port, const char *name, Type type, const char *action, Error *error) {
    Table *table = &port->rows.table;
    size_t needed = table->column_count + 1;
    size_t column_capacity = port->capacity;
    if (!check_new_name(port, name, error) ||
        !RESERVE(step->arena, table->columns, column_capacity, needed, error) ||
        !RESERVE(step->arena, port->derivations, port->capacity, needed, error))
        return false;
    table->columns[table->column_count] = (Column){.name = name, .type = type};
    port->derivations[table->column_count++] = (Derivation){.action = action};
    return true;
}

bool port_pass(Step *step, Port *port, InputColumn from, const char *name, Error *error) {
    const Column *source = &step->inputs[from.input].table->columns[from.column];
    if (!port_add(step, port, name ? name : source->name, source->type, NULL, error))
        return false;
    Column *column = &port->rows.table.columns[port->rows.table.column_count - 1];
    column->is_blank = source->is_blank;
    column->is_spelled = source->is_spelled;
    column->doubt = source->doubt;
    return trace_column(step, &port_last(port)->origins, from, error);
}

bool port_pass_all(Step *step, Port *port, size_t input, Error *error) {
    const Table *source = step->inputs[input].table;
    port->rows.table.name = source->name;
    port->rows.table.catalog = source->catalog;
    for (size_t i = 0; i < source->column_count; i++)
        if (!port_pass(step, port, (InputColumn){input, i}, NULL, error))
            return false;
    return true;
}

static bool is_taken(const Port *port, const char *name) {
    const Table *table = &port->rows.table;
    for (size_t i = 0; i < table->column_count; i++)
        if (text_equal_folded(text_of(table->columns[i].name), text_of(name)))
            return true;
    return false;
}

const char *port_free_name(Step *step, const Port *port, const char *name, const char *prefix, Error *error) {
    while (name && is_taken(port, name))
        name = arena_format(step->arena, error, "%s%s", prefix, name);
    return name;
}

bool trace_column(Step *step, InputColumns *list, InputColumn column, Error *error) {
    if (column.column == NO_COLUMN)
        return true;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].input == column.input && list->items[i].column == column.column)
            return true;
    if (!RESERVE(step->arena, list->items, list->capacity, list->count + 1, error))
        return false;
    list->items[list->count++] = column;
    return true;
}

bool trace_expression(Step *step, InputColumns *list, const Expr *expr, const size_t *inputs, Error *error) {
    size_t count = 0;
    const ColumnUse *uses = expr ? expr_columns(expr, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        size_t input = inputs[uses[i].side];
        if (input != NO_COLUMN && !trace_column(step, list, (InputColumn){input, uses[i].column}, error))
            return false;
    }
    return true;
}

bool port_fill(Step *step, Port *port, size_t input, const uint32_t *rows, size_t count, Error *error) {
    const Table *source = step->inputs[input].table;
    Table *table = &port->rows.table;
    Column **filled = NEW(step->scratch, Column *, table->column_count + 1, error);
    if (!filled)
        return false;
    size_t filled_count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Derivation *derivation = &port->derivations[i];
        if (derivation->action || derivation->origins.items[0].input != input)
            continue;
        const char *name = table->columns[i].name;
        table->columns[i] = source->columns[derivation->origins.items[0].column];
        table->columns[i].name = name;
        filled[filled_count++] = &table->columns[i];
    }
    if (!table->origins.integers && source->origins.integers) {
        table->origins = source->origins;
        filled[filled_count++] = &table->origins;
    }
    table->row_count = count;
    return !rows || columns_select(step->arena, filled, filled_count, rows, count, error);
}
