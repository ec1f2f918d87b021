/* The `summarize` step: a row of measures for each group of rows. */
#include "steps/aggregate/aggregate.h"
#include "steps/core/passing.h"

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows to group.", .is_required = true},
    {"by", OPTION_COLUMN, "The columns that make a group. Without any, the result is always one row.",
     .is_list = true},
    {"measures", OPTION_RECORD, "What to work out for each group.", .is_list = true,
     .fields = MEASURE_FIELDS},
    {0},
};

static const PortType PORTS[] = {
    {"result", "The `by` columns and the measures: a row for each group, in order of first appearance.",
     true},
    {0},
};

typedef struct {
    InputColumns by;
    Measures measures;
} Summary;

static bool summarize_check(Step *step, Error *error) {
    if (json_array_size(json_object_get(step->spec, "by")) ||
        json_array_size(json_object_get(step->spec, "measures")))
        return measures_check(step, error);
    error_set(error, ERROR_INVALID_SPEC, "a summary needs \"by\" or \"measures\"");
    step_point(step, "measures", error);
    return false;
}

static bool summarize_bind(Step *step, Error *error) {
    Port *port = step->ports;
    Summary *summary = step->state = NEW(step->arena, Summary, 1, error);
    if (!summary || !listed_columns(step, "by", &summary->by, error) ||
        !measures_bind(step, 0, &summary->measures, error) || !step_columns_found(step, error))
        return false;
    step->passes = PASSES_LISTED;
    for (size_t i = 0; i < summary->by.count; i++) {
        if (!port_pass(step, port, summary->by.items[i], NULL, error) ||
            !trace_column(step, &port->influences, summary->by.items[i], error))
            return false;
    }
    return measures_declare(step, port, &summary->measures, error);
}

static bool summarize_run(Step *step, Error *error) {
    static const uint32_t NO_ROWS[] = {NO_ROW};
    Summary *summary = step->state;
    Groups groups;
    if (!group_input(step, step->arena, &summary->by, &groups, error))
        return false;
    bool is_empty_total = summary->by.count == 0 && groups.count == 0;
    size_t count = is_empty_total ? 1 : groups.count;
    for (size_t i = 0; i < summary->measures.count; i++) {
        Measure *measure = &summary->measures.items[i];
        Accumulator *accumulator;
        if (!measure_evaluate(step, &summary->measures, measure, error) ||
            !(accumulator = accumulator_start(step, measure, count, error)) ||
            !accumulator_add(accumulator, NULL, groups.numbers, measure->table->row_count, error) ||
            !accumulator_finish(accumulator, &step->ports->rows.table.columns[summary->by.count + i], error))
            return false;
    }
    arena_release(step->arena, groups.numbers);
    return port_fill(step, step->ports, 0, is_empty_total ? NO_ROWS : groups.first_rows, count, error);
}

static void summarize_describe(const Step *step, Buffer *out) {
    const Summary *summary = step->state;
    buffer_add_string(out, summary->by.count ? "groups by " : "summarizes all rows");
    describe_columns(step, &summary->by, out);
}

const StepType SUMMARIZE_STEP = {
    .op = "summarize",
    .doc = "Groups rows and works out measures for each group, as SQL's GROUP BY does.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = summarize_check,
    .bind = summarize_bind,
    .run = summarize_run,
    .describe = summarize_describe,
};
