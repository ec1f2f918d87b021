/* The `distinct` step: keeps the first of the rows that agree. */
#include "steps/core/passing.h"

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows to compare.", .is_required = true},
    {"by", OPTION_COLUMN, "The columns in which rows must agree to be duplicates. Default: all of them.",
     .is_list = true},
    {0},
};

static const PortType PORTS[] = {
    {"result", "The first row with each combination of values.", true},
    {"duplicates", "The later rows.", false},
    {0},
};

static bool compares_all(const json_t *spec) {
    return json_array_size(json_object_get(spec, "by")) == 0;
}

static bool distinct_bind(StepBinder *binder, Error *error) {
    InputColumns *by = NEW(binder->arena, InputColumns, 1, error);
    binder->details = by;
    if (!by || !bind_column_list(binder, "by", by, error) || !bind_found_all(binder, error))
        return false;
    for (size_t i = 0; compares_all(binder->spec) && i < binder->inputs[0].schema->column_count; i++) {
        if (!trace_column(binder, by, (InputColumn){0, i}, error))
            return false;
    }
    return pass_all_ports(binder, by, error);
}

static bool distinct_run(StepRun *run, Error *error) {
    Groups groups;
    bool *is_first = NEW(run->scratch, bool, run->inputs[0].table->row_count, error);
    if (!is_first || !group_input(run, run->scratch, run->bound->details, &groups, error))
        return false;
    for (size_t group = 0; group < groups.count; group++)
        is_first[groups.first_rows[group]] = true;
    return pass_divided(run, is_first, error);
}

static void distinct_describe(const BoundStep *bound, Buffer *out) {
    if (compares_all(bound->spec)) {
        buffer_add_string(out, "drops repeated rows");
        return;
    }
    buffer_add_string(out, "keeps the first row for each ");
    describe_columns(bound, bound->details, out);
}

const StepType DISTINCT_STEP = {
    .op = "distinct",
    .doc = "Drops repeated rows, keeping the first of each. Nulls equal each other.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_GROUPED,
    .bind = distinct_bind,
    .run = distinct_run,
    .describe = distinct_describe,
};
