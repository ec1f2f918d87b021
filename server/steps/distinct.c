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

static bool compares_all(const Step *step) {
    return json_array_size(json_object_get(step->spec, "by")) == 0;
}

static bool distinct_bind(Step *step, Error *error) {
    InputColumns *by = step->state = NEW(step->arena, InputColumns, 1, error);
    if (!by || !listed_columns(step, "by", by, error) || !step_columns_found(step, error))
        return false;
    for (size_t i = 0; compares_all(step) && i < step->inputs[0].table->column_count; i++) {
        if (!trace_column(step, by, (InputColumn){0, i}, error))
            return false;
    }
    return pass_all_ports(step, by, error);
}

static bool distinct_run(Step *step, Error *error) {
    Groups groups;
    bool *is_first = NEW(step->scratch, bool, step->inputs[0].table->row_count, error);
    if (!is_first || !group_input(step, step->scratch, step->state, &groups, error))
        return false;
    for (size_t group = 0; group < groups.count; group++)
        is_first[groups.first_rows[group]] = true;
    return pass_divided(step, is_first, error);
}

static void distinct_describe(const Step *step, Buffer *out) {
    if (compares_all(step)) {
        buffer_add_string(out, "drops repeated rows");
        return;
    }
    buffer_add_string(out, "keeps the first row for each ");
    describe_columns(step, step->state, out);
}

const StepType DISTINCT_STEP = {
    .op = "distinct",
    .doc = "Drops repeated rows, keeping the first of each. Nulls equal each other.",
    .options = OPTIONS,
    .ports = PORTS,
    .bind = distinct_bind,
    .run = distinct_run,
    .describe = distinct_describe,
};
