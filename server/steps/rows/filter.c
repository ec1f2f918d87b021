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

static bool filter_bind(StepBinder *binder, Error *error) {
    static const size_t INPUTS[] = {0};
    Scope scope = scope_of(binder->inputs[0].schema);
    InputColumns influences = {0};
    const Expr *condition;
    if (!bind_condition(binder, "condition", &scope, &condition, error) || !bind_found_all(binder, error))
        return false;
    binder->details = condition;
    return trace_expression(binder, &influences, condition, INPUTS, error) &&
           pass_all_ports(binder, &influences, error);
}

static bool filter_run(StepRun *run, Error *error) {
    Frame frame = {.count = run->inputs[0].table->row_count};
    const Expr *condition = run_expression(run, run->bound->details, error);
    bool *holds = condition ? NEW(run->scratch, bool, frame.count, error) : NULL;
    if (!holds)
        return false;
    if (!expr_test(condition, run->task, &frame, holds, error)) {
        step_point(run->step, "condition", error);
        return false;
    }
    return pass_divided(run, holds, error);
}

static void filter_describe(const BoundStep *bound, Buffer *out) {
    buffer_format(out, "keeps rows where %s", option_text(bound->spec, "condition", ""));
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
