/* The `summarize` step: a row of measures for each group of rows. */
#include "steps/aggregate/aggregate.h"
#include "steps/core/passing.h"
#include "steps/reshape/bound.h"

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

static bool summarize_check(Step *step, Error *error) {
    if (json_array_size(json_object_get(step->spec, "by")) ||
        json_array_size(json_object_get(step->spec, "measures")))
        return measures_check(step, error);
    error_set(error, ERROR_INVALID_SPEC, "a summary needs \"by\" or \"measures\"");
    step_point(step, "measures", error);
    return false;
}

static bool summarize_bind(StepBinder *binder, Error *error) {
    BoundPort *port = binder->ports;
    Summary *summary = NEW(binder->arena, Summary, 1, error);
    binder->details = summary;
    if (!summary || !bind_column_list(binder, "by", &summary->by, error) ||
        !measures_bind(binder, 0, &summary->measures, error) || !bind_found_all(binder, error))
        return false;
    binder->passes = PASSES_LISTED;
    for (size_t i = 0; i < summary->by.count; i++) {
        if (!port_pass(binder, port, summary->by.items[i], NULL, error) ||
            !trace_column(binder, &port->influences, summary->by.items[i], error))
            return false;
    }
    return measures_declare(binder, port, &summary->measures, error);
}

static bool fill_measure(StepRun *run, size_t index, const uint32_t *groups, size_t group_count,
                         Error *error) {
    const Summary *summary = run->bound->details;
    Measure measure;
    if (!measure_evaluate(run, &summary->measures, index, &measure, error))
        return false;
    Accumulator *accumulator = accumulator_start(run, &measure, group_count, error);
    if (!accumulator || !accumulator_add(accumulator, NULL, groups, measure.table->row_count, error))
        return false;
    return accumulator_finish(accumulator, &run->ports->rows.table.columns[summary->by.count + index], error);
}

static bool summarize_run(StepRun *run, Error *error) {
    static const uint32_t NO_ROWS[] = {NO_ROW};
    const Summary *summary = run->bound->details;
    Groups groups;
    if (!group_input(run, run->arena, &summary->by, &groups, error))
        return false;
    bool is_empty_total = summary->by.count == 0 && groups.count == 0;
    size_t count = is_empty_total ? 1 : groups.count;
    for (size_t i = 0; i < summary->measures.count; i++)
        if (!fill_measure(run, i, groups.numbers, count, error))
            return false;
    arena_release(run->arena, groups.numbers);
    return port_fill(run, run->ports, 0, is_empty_total ? NO_ROWS : groups.first_rows, count, error);
}

static void summarize_describe(const BoundStep *bound, Buffer *out) {
    const Summary *summary = bound->details;
    buffer_add_string(out, summary->by.count ? "groups by " : "summarizes all rows");
    describe_columns(bound, &summary->by, out);
}

const StepType SUMMARIZE_STEP = {
    .op = "summarize",
    .doc = "Groups rows and works out measures for each group, as SQL's GROUP BY does.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_GROUPED,
    .check = summarize_check,
    .bind = summarize_bind,
    .run = summarize_run,
    .describe = summarize_describe,
};
