#include "steps/core/step.h"

#include <stdio.h>

enum { POINTER_SIZE = 128 };

static const char *pointer_to(const Step *step, const char *option, char out[POINTER_SIZE]) {
    snprintf(out, POINTER_SIZE, "/steps/%zu%s%s", step->index, option ? "/" : "", option ? option : "");
    return out;
}

void step_point(const Step *step, const char *option, Error *error) {
    char pointer[POINTER_SIZE];
    pointer_to(step, option, pointer);
    error_point(error, "%s", pointer);
    for (size_t i = 0; i < error->item_count; i++)
        if (!error->items[i].pointer[0])
            snprintf(error->items[i].pointer, sizeof error->items[i].pointer, "%.95s", pointer);
}

size_t step_column(Step *step, size_t input, const char *name, const char *option) {
    const Table *table = step->inputs[input].table;
    size_t column = table_find(table, name);
    if (column != NO_COLUMN)
        return column;
    char pointer[POINTER_SIZE];
    Error miss = {0};
    table_report_miss(table, name, pointer_to(step, option, pointer), &miss);
    if (step->input_count > 1)
        error_prefix(&miss, "in \"%s\", ", step->inputs[input].step->name);
    error_gather(step->misses, &miss);
    return NO_COLUMN;
}

size_t step_option_column(Step *step, size_t input, const char *option) {
    const char *name = json_string_at(step->spec, option);
    return name ? step_column(step, input, name, option) : NO_COLUMN;
}

bool step_expression(Step *step, const char *source, const char *option, const Scope *scope, Expr **out,
                     Error *error) {
    *out = NULL;
    if (!source)
        return true;
    Expr *expr = expr_parse(step->arena, source, error);
    if (expr && expr_bind(expr, step->task, step->arena, scope, error)) {
        *out = expr;
        return true;
    }
    step_point(step, option, error);
    if (error->code != ERROR_UNKNOWN_COLUMN)
        return false;
    error_gather(step->misses, error);
    error_clear(error);
    return true;
}

bool step_condition(Step *step, const char *option, const Scope *scope, Expr **out, Error *error) {
    if (!step_expression(step, json_string_at(step->spec, option), option, scope, out, error))
        return false;
    if (!*out || expr_is_blank(*out) || expr_type(*out) == TYPE_BOOLEAN)
        return true;
    error_set(error, ERROR_TYPE_MISMATCH, "\"%s\" must be true or false, but it is %s", option,
              TYPE_NAMES[expr_type(*out)]);
    error_hint(error, "Compare it with something, as in qty > 0 or status = 'open'.");
    step_point(step, option, error);
    return false;
}

bool step_columns_found(Step *step, Error *error) {
    if (step->misses->code == ERROR_NONE)
        return true;
    *error = *step->misses;
    return false;
}

void step_fill_option(Step *step, const char *option, json_t *value) {
    json_object_set(step->guesses, option, value);
    json_object_set_new(step->spec, option, value);
}

bool check_separator(Step *step, Error *error) {
    const char *separator = json_string_at(step->spec, "separator");
    if (!separator || *separator)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"separator\" cannot be empty");
    step_point(step, "separator", error);
    return false;
}
