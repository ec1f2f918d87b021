#include "steps/core/port.h"

#include "base/limits.h"

static bool check_new_name(const BoundPort *port, const char *name, Error *error) {
    const Table *table = &port->schema;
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

bool port_declare(StepBinder *binder, BoundPort *port, const char *name, Column schema, const char *action,
                  Error *error) {
    Table *table = &port->schema;
    size_t needed = table->column_count + 1;
    size_t column_capacity = port->capacity;
    if (!check_new_name(port, name, error) ||
        !RESERVE(binder->arena, table->columns, column_capacity, needed, error) ||
        !RESERVE(binder->arena, port->derivations, port->capacity, needed, error))
        return false;
    schema.name = name;
    table->columns[table->column_count] = schema;
    port->derivations[table->column_count++] = (Derivation){.action = action};
    return true;
}

bool port_pass(StepBinder *binder, BoundPort *port, InputColumn from, const char *name, Error *error) {
    const Column *source = &binder->inputs[from.input].schema->columns[from.column];
    /* A column that an earlier step left out is missed wherever its neighbours go. */
    if (!port->schema.omissions)
        port->schema.omissions = binder->inputs[from.input].schema->omissions;
    if (!port_declare(binder, port, name ? name : source->name, *source, NULL, error))
        return false;
    return trace_column(binder, &port_last(port)->origins, from, error);
}

bool port_pass_all(StepBinder *binder, BoundPort *port, size_t input, Error *error) {
    const Table *source = binder->inputs[input].schema;
    port->schema.name = source->name;
    port->schema.catalog = source->catalog;
    for (size_t i = 0; i < source->column_count; i++)
        if (!port_pass(binder, port, (InputColumn){input, i}, NULL, error))
            return false;
    return true;
}

static bool is_taken(const BoundPort *port, const char *name) {
    const Table *table = &port->schema;
    for (size_t i = 0; i < table->column_count; i++)
        if (text_equal_folded(text_of(table->columns[i].name), text_of(name)))
            return true;
    return false;
}

const char *port_free_name(StepBinder *binder, const BoundPort *port, const char *name, const char *prefix,
                           Error *error) {
    while (name && is_taken(port, name))
        name = arena_format(binder->arena, error, "%s%s", prefix, name);
    return name;
}

bool port_fill(StepRun *run, Port *port, size_t input, const uint32_t *rows, size_t count, Error *error) {
    const Table *source = run->inputs[input].table;
    Table *table = &port->rows.table;
    Column **filled = NEW(run->scratch, Column *, table->column_count + 1, error);
    if (!filled)
        return false;
    size_t filled_count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Derivation *derivation = &port->bound->derivations[i];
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
    return !rows || columns_select(run->arena, filled, filled_count, rows, count, error);
}
