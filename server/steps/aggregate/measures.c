/* Measures: their options, their types and their lineage. */
#include "steps/aggregate/aggregate.h"

#include "table/cast.h"

#include <stdio.h>

/* In the order of Aggregate, then the two other names. */
const char *const AGGREGATE_NAMES[] = {
    "sum",  "min",         "max",        "first",    "last",    "count",  "count_all", "count_distinct",
    "mean", "stddev_samp", "stddev_pop", "var_samp", "var_pop", "concat", "stddev",    "variance",
    NULL};

enum { NAME_STDDEV = AGGREGATE_CONCAT + 1, NAME_VARIANCE };

const Option MEASURE_FIELDS[] = {
    {"name", OPTION_TEXT, "The name of the new column.", .is_required = true},
    {"aggregate", OPTION_CHOICE,
     "How a group's values become one. All but `count_all` skip nulls. `stddev` and `variance` mean "
     "`stddev_samp` and `var_samp`.",
     .is_required = true, .choices = AGGREGATE_NAMES},
    {"of", OPTION_EXPRESSION, "The column or expression to aggregate. `count_all` takes none."},
    {"separator", OPTION_TEXT, "What `concat` puts between values. Default: a comma."},
    {0},
};

static Aggregate aggregate_of(const json_t *entry) {
    if (!json_object_get(entry, "aggregate"))
        return AGGREGATE_FIRST;
    int choice = option_choice(entry, "aggregate", AGGREGATE_NAMES);
    if (choice == NAME_STDDEV)
        return AGGREGATE_STDDEV_SAMP;
    return choice == NAME_VARIANCE ? AGGREGATE_VAR_SAMP : (Aggregate)choice;
}

enum { OPTION_SIZE = 64 };

static const char *measure_option(const Step *step, size_t index, const char *field, char out[OPTION_SIZE]) {
    snprintf(out, OPTION_SIZE, "measures/%zu/%s", index, field);
    return json_object_get(step->spec, "measures") ? out : field;
}

static void point_at_measure(const Step *step, size_t index, const char *field, Error *error) {
    char option[OPTION_SIZE];
    step_point(step, measure_option(step, index, field, option), error);
}

static bool check_measure(const Step *step, const json_t *entry, size_t index, Error *error) {
    Aggregate aggregate = aggregate_of(entry);
    const char *name = option_text(entry, "name", step->name);
    bool has_of = json_object_get(entry, "of") != NULL;
    if (has_of == (aggregate == AGGREGATE_COUNT_ALL)) {
        error_set(error, ERROR_INVALID_SPEC, "the measure \"%s\" %s \"of\"", name,
                  has_of ? "takes no" : "needs");
        error_hint(error, "\"count_all\" counts rows. Every other aggregate reads the values in \"of\".");
        point_at_measure(step, index, "of", error);
        return false;
    }
    if (json_object_get(entry, "separator") && aggregate != AGGREGATE_CONCAT) {
        error_set(error, ERROR_INVALID_SPEC, "the measure \"%s\" takes no \"separator\"", name);
        error_hint(error, "Only \"concat\" has one.");
        point_at_measure(step, index, "separator", error);
        return false;
    }
    return true;
}

bool measures_check(const Step *step, Error *error) {
    const json_t *list = json_object_get(step->spec, "measures");
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!check_measure(step, json_array_get(list, i), i, error))
            return false;
    }
    return true;
}

bool own_measure_check(const Step *step, Error *error) {
    return check_measure(step, step->spec, 0, error);
}

static bool bind_measure(StepBinder *binder, const json_t *entry, Measures *measures, Error *error) {
    Scope scope = scope_of(binder->inputs[measures->input].schema);
    char scratch[OPTION_SIZE];
    const char *option = measure_option(binder->step, measures->count, "of", scratch);
    Measure *measure = &measures->items[measures->count++];
    *measure = (Measure){.name = option_text(entry, "name", binder->step->name),
                         .aggregate = aggregate_of(entry),
                         .separator = text_of(option_text(entry, "separator", ","))};
    return bind_expression(binder, option_text(entry, "of", NULL), option, &scope, &measure->of, error);
}

bool measures_bind(StepBinder *binder, size_t input, Measures *out, Error *error) {
    const json_t *list = json_object_get(binder->spec, "measures");
    *out = (Measures){NEW(binder->arena, Measure, json_array_size(list), error), .input = input};
    for (size_t i = 0; out->items && i < json_array_size(list); i++)
        if (!bind_measure(binder, json_array_get(list, i), out, error))
            return false;
    return out->items != NULL;
}

bool own_measure_bind(StepBinder *binder, Measures *out, Error *error) {
    *out = (Measures){NEW(binder->arena, Measure, 1, error)};
    return out->items && bind_measure(binder, binder->spec, out, error);
}

static bool needs_numbers(Aggregate aggregate) {
    return aggregate == AGGREGATE_SUM || (aggregate >= AGGREGATE_MEAN && aggregate <= AGGREGATE_VAR_POP);
}

/* The result is one of the group's own values. */
static bool picks_a_value(Aggregate aggregate) {
    return aggregate >= AGGREGATE_MIN && aggregate <= AGGREGATE_LAST;
}

static bool orders_values(Aggregate aggregate) {
    return aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX;
}

/* For the aggregates that work out a new value. */
static Type measure_type(const Measure *measure) {
    Aggregate aggregate = measure->aggregate;
    if (aggregate >= AGGREGATE_COUNT && aggregate <= AGGREGATE_COUNT_DISTINCT)
        return TYPE_INTEGER;
    if (aggregate == AGGREGATE_CONCAT)
        return TYPE_TEXT;
    Type type = expr_type(measure->of);
    if (type == TYPE_FLOAT || (aggregate != AGGREGATE_SUM && aggregate != AGGREGATE_MEAN))
        return TYPE_FLOAT;
    return aggregate == AGGREGATE_MEAN || measure->is_weighted || type == TYPE_DECIMAL ? TYPE_DECIMAL
                                                                                       : TYPE_INTEGER;
}

static bool check_type(const StepBinder *binder, const Table *schema, const Measure *measure, Error *error) {
    if (orders_values(measure->aggregate))
        return expr_check_order(measure->of, binder->task, error);
    if (!needs_numbers(measure->aggregate) || expr_is_blank(measure->of) ||
        type_is_number(expr_type(measure->of)))
        return true;
    if (expr_is_column(measure->of)) {
        size_t count;
        const Column *column = &schema->columns[expr_columns(measure->of, &count)->column];
        column_refuse_type(binder->task, schema, column, TYPE_DECIMAL, error);
        return false;
    }
    return FAIL(error, ERROR_TYPE_MISMATCH, "the measure \"%s\" needs numbers, but its expression is %s",
                measure->name, TYPE_NAMES[expr_type(measure->of)]);
}

bool measures_declare(StepBinder *binder, BoundPort *port, const Measures *measures, Error *error) {
    for (size_t i = 0; i < measures->count; i++) {
        const Measure *measure = &measures->items[i];
        if (!check_type(binder, binder->inputs[measures->input].schema, measure, error)) {
            point_at_measure(binder->step, i, "of", error);
            return false;
        }
        Column schema = picks_a_value(measure->aggregate) ? expr_schema(measure->of)
                                                          : (Column){.type = measure_type(measure)};
        if (!port_declare(binder, port, measure->name, schema, "aggregated", error)) {
            point_at_measure(binder->step, i, "name", error);
            return false;
        }
        if (!trace_expression(binder, &port_last(port)->origins, measure->of, &measures->input, error))
            return false;
    }
    return true;
}

bool measure_evaluate(StepRun *run, const Measures *measures, size_t index, Measure *out, Error *error) {
    *out = measures->items[index];
    out->table = run->inputs[measures->input].table;
    if (!out->of)
        return true;
    Arena *arena = picks_a_value(out->aggregate) ? run->arena : run->scratch;
    Frame frame = {.count = out->table->row_count};
    const Expr *of = expr_over(out->of, run->scratch, &out->table, error);
    bool ok = of && expr_evaluate(of, run->task, arena, &frame, &out->values, error);
    /* Text that an expression builds is known to be ambiguous only now. */
    if (ok && (!orders_values(out->aggregate) || column_check_order(run->task, &out->values, error)))
        return true;
    point_at_measure(run->step, index, "of", error);
    return false;
}

bool measure_can_merge(const Measure *measure) {
    return measure->aggregate != AGGREGATE_COUNT_DISTINCT && measure->aggregate != AGGREGATE_CONCAT;
}
