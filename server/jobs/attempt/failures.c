#include "jobs/attempt/failures.h"

static bool is_stored(const Plan *plan, const Step *step, size_t port) {
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++)
        if (output->step == step && output->port == port)
            return true;
    return false;
}

/* The port's name, or "step.port" if an output has that. No output of a spec has a dot in its name. */
static const char *name_unasked(const Plan *plan, const ResultRequest *request, StepInput from, Arena *arena,
                                Error *error) {
    const char *name = from.step->ports[from.port].type->name;
    bool is_taken = false;
    for (size_t i = 0; i < plan->output_count; i++)
        is_taken |= strcmp(plan->outputs[i].name, name) == 0;
    for (size_t i = 0; i < request->output_count; i++)
        is_taken |= strcmp(request->outputs[i].name, name) == 0;
    return is_taken ? arena_format(arena, error, "%s.%s", from.step->name, name) : name;
}

bool list_failures(const PlanRun *run, Arena *arena, ResultRequest *request, Error *error) {
    const Plan *plan = run->plan;
    size_t finished = json_array_size(run->report);
    ResultOutput *outputs = NEW(arena, ResultOutput, plan->output_count + finished, error);
    Rows *places = outputs ? NEW(arena, Rows, finished, error) : NULL;
    if (!places)
        return false;
    request->outputs = outputs;
    request->output_count = 0;
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++)
        if (output_content(output) == PORT_OF_FAILURES && output->step->index < finished)
            outputs[request->output_count++] = (ResultOutput){output->name, output_rows(run, output)};

    /* From the last step back, so that the check which failed the job has the plain name. */
    for (size_t index = finished; index-- > 0;) {
        const Step *step = &plan->steps[index];
        for (size_t port = 0; port < step->port_count; port++) {
            const Rows *rows = &run->steps[index].ports[port].rows;
            if (step->ports[port].type->content != PORT_OF_FAILURES || !rows_count(rows) ||
                is_stored(plan, step, port))
                continue;
            places[index] = *rows;
            places[index].table.column_count = FAILURE_COLUMN_COUNT;
            const char *name =
                name_unasked(plan, request, (StepInput){.step = step, .port = port}, arena, error);
            if (!name)
                return false;
            outputs[request->output_count++] = (ResultOutput){name, &places[index]};
        }
    }
    return true;
}
