#include "steps/core/bind.h"

#include <assert.h>

const BoundStep *step_bind(const Step *step, StepFacts facts, Task *task, Arena *arena, Error *error) {
    BoundStep *bound = NEW(arena, BoundStep, 1, error);
    BoundInput *inputs = bound ? NEW(arena, BoundInput, step->input_count, error) : NULL;
    BoundPort *ports = inputs ? NEW(arena, BoundPort, step->port_count, error) : NULL;
    if (!ports)
        return NULL;
    for (size_t i = 0; i < step->input_count; i++) {
        const BoundStep *from = facts.earlier[step->inputs[i].step->index];
        inputs[i] = (BoundInput){from, &from->ports[step->inputs[i].port].schema};
        assert(inputs[i].schema->row_count == 0);
        if (facts.tables)
            inputs[i].schema = facts.tables[i];
    }
    StepBinder binder = {.task = task,
                         .arena = arena,
                         .step = step,
                         .spec = facts.spec,
                         .inputs = inputs,
                         .source = facts.source,
                         .ports = ports};
    if (!step->type->bind(&binder, error) || !bind_found_all(&binder, error))
        return NULL;
    *bound = (BoundStep){step, facts.spec, inputs, facts.source, ports, binder.passes, binder.details};
    return bound;
}

bool schema_of(Arena *arena, const Table *table, Table *out, Error *error) {
    Column *columns = NEW(arena, Column, table->column_count, error);
    if (!columns)
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = column_schema(&table->columns[i]);
    Table schema = *table;
    schema.columns = columns;
    schema.row_count = 0;
    schema.origins = (Column){0};
    *out = schema;
    return true;
}

size_t bind_column(StepBinder *binder, size_t input, const char *name, const char *option) {
    const Table *schema = input == NO_COLUMN ? &binder->source->schema : binder->inputs[input].schema;
    size_t column = table_find(schema, name);
    if (column != NO_COLUMN)
        return column;
    Error place = {0}, miss = {0};
    step_point(binder->step, option, &place);
    table_report_miss(schema, name, place.pointer, &miss);
    if (binder->step->input_count > 1)
        error_prefix(&miss, "in \"%s\", ", binder->step->inputs[input].step->name);
    error_gather(&binder->misses, &miss);
    return NO_COLUMN;
}

size_t bind_option_column(StepBinder *binder, size_t input, const char *option) {
    const char *name = json_string_at(binder->spec, option);
    return name ? bind_column(binder, input, name, option) : NO_COLUMN;
}

bool bind_column_list(StepBinder *binder, const char *option, InputColumns *out, Error *error) {
    const json_t *names = json_object_get(binder->spec, option);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *place = arena_format(binder->arena, error, "%s/%zu", option, i);
        if (!place)
            return false;
        size_t column = bind_column(binder, 0, json_string_value(json_array_get(names, i)), place);
        if (!trace_column(binder, out, (InputColumn){0, column}, error))
            return false;
    }
    return true;
}

bool bind_expression(StepBinder *binder, const char *source, const char *option, const Scope *scope,
                     const Expr **out, Error *error) {
    *out = NULL;
    if (!source)
        return true;
    Scope whole = *scope;
    whole.parameters = binder->step->parameters;
    whole.outlasts_day = binder->step->is_live;
    Expr *expr = expr_parse(binder->arena, source, error);
    if (expr && expr_bind(expr, binder->task, binder->arena, &whole, error)) {
        *out = expr;
        return true;
    }
    step_point(binder->step, option, error);
    if (error->code != ERROR_UNKNOWN_COLUMN)
        return false;
    error_gather(&binder->misses, error);
    error_clear(error);
    return true;
}

bool bind_condition(StepBinder *binder, const char *option, const Scope *scope, const Expr **out,
                    Error *error) {
    return bind_expression(binder, json_string_at(binder->spec, option), option, scope, out, error) &&
           bind_expect_boolean(binder, *out, option, error);
}

bool bind_expect_boolean(const StepBinder *binder, const Expr *expr, const char *option, Error *error) {
    if (!expr || expr_is_blank(expr) || expr_type(expr) == TYPE_BOOLEAN)
        return true;
    error_set(error, ERROR_TYPE_MISMATCH, "\"%s\" must be true or false, but it is %s", option,
              TYPE_NAMES[expr_type(expr)]);
    error_hint(error, "Compare it with something, as in qty > 0 or status = 'open'.");
    step_point(binder->step, option, error);
    return false;
}

bool bind_found_all(StepBinder *binder, Error *error) {
    if (binder->misses.code == ERROR_NONE)
        return true;
    *error = binder->misses;
    return false;
}

bool bind_require(const StepBinder *binder, const char *option, Error *error) {
    if (json_object_get(binder->spec, option))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"%s\" cannot be guessed without the rows", option);
    error_hint(error, "Give it in the spec.");
    step_point(binder->step, option, error);
    return false;
}

bool trace_column(StepBinder *binder, InputColumns *list, InputColumn column, Error *error) {
    if (column.column == NO_COLUMN || columns_include(list, column))
        return true;
    if (!RESERVE(binder->arena, list->items, list->capacity, list->count + 1, error))
        return false;
    list->items[list->count++] = column;
    return true;
}

bool trace_expression(StepBinder *binder, InputColumns *list, const Expr *expr, const size_t *inputs,
                      Error *error) {
    size_t count = 0;
    const ColumnUse *uses = expr ? expr_columns(expr, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        size_t input = inputs[uses[i].side];
        if (input != NO_COLUMN && !trace_column(binder, list, (InputColumn){input, uses[i].column}, error))
            return false;
    }
    return true;
}

void describe_columns(const BoundStep *bound, const InputColumns *columns, Buffer *out) {
    for (size_t i = 0; i < columns->count; i++) {
        InputColumn column = columns->items[i];
        buffer_format(out, "%s%s", i ? ", " : "",
                      bound->inputs[column.input].schema->columns[column.column].name);
    }
}
