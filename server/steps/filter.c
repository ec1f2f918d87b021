/* The `filter` step: divides rows by a condition. */
#include "steps/core/passing.h"

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows to test.", .is_required = true},
    {"condition", OPTION_EXPRESSION, "A row is kept if this is true.", .is_required = true},
    {0},
};

static const PortType PORTS[] = {
    {"result", "The rows on which the condition is true.", true},
    {"rejected", "The rows on which it is false or null.", false},
    {0},
};

static bool filter_bind(Step *step, Error *error) {
    static const size_t INPUTS[] = {0};
    Scope scope = scope_of(step->inputs[0].table);
    InputColumns influences = {0};
    Expr *condition;
    if (!step_condition(step, "condition", &scope, &condition, error) || !step_columns_found(step, error))
        return false;
    step->state = condition;
    return trace_expression(step, &influences, condition, INPUTS, error) &&
           pass_all_ports(step, &influences, error);
}

static bool filter_run(Step *step, Error *error) {
    Frame frame = {.count = step->inputs[0].table->row_count};
    bool *holds = NEW(step->scratch, bool, frame.count, error);
    if (!holds)
        return false;
    if (!expr_test(step->state, step->task, &frame, holds, error)) {
        step_point(step, "condition", error);
        return false;
    }
    return pass_divided(step, holds, error);
}

static void filter_describe(const Step *step, Buffer *out) {
    buffer_format(out, "keeps rows where %s", option_text(step->spec, "condition", ""));
}

const StepType FILTER_STEP = {
    .op = "filter",
    .doc = "Keeps the rows on which a condition is true.",
    .options = OPTIONS,
    .ports = PORTS,
    .bind = filter_bind,
    .run = filter_run,
    .describe = filter_describe,
};
