/* Which steps of a job are compiled to SQL, and which run in the daemon.
 *
 * With an `engine`, a step that reads one of its tables, directly or not, is compiled. Other sources are read
 * in the daemon, and the steps that prepare them for such a step run there too. So a spreadsheet's hierarchy
 * is guessed and checked as in any job before it meets a lake's facts. All remaining steps are compiled.
 *
 * The steps that feed a live view are compiled too, and run in the daemon as well only if something else
 * needs their rows. */
#include "plan/plan_internal.h"

#include "base/limits.h"
#include "sql/compiler.h"

static bool reads_table_on(const Step *step, const char *connection) {
    return step->input_count == 0 && json_object_get(step->spec, "table") &&
           strcmp(option_text(step->spec, "connection", "default"), connection) == 0;
}

static void place_for_engine(Plan *plan) {
    bool prepares[MAX_STEPS] = {0};
    for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        step->is_compiled = reads_table_on(step, plan->engine);
        for (size_t i = 0; i < step->input_count; i++)
            step->is_compiled |= step->inputs[i].step->is_compiled;
    }
    for (size_t index = plan->step_count; index-- > 0;) {
        Step *step = &plan->steps[index];
        for (size_t i = 0; i < step->input_count; i++)
            prepares[step->inputs[i].step->index] |= step->is_compiled || prepares[index];
        step->is_compiled |= step->input_count && !prepares[index];
    }
}

static bool refuse(const Output *output, const char *detail, const char *hint, Error *error) {
    error_set(error, ERROR_UNSUPPORTED_ON_ENGINE, "%s", detail);
    error_hint(error, "%s", hint);
    pointer_extend(error->pointer, sizeof error->pointer, "/outputs", output->name);
    error_point(error, "%s/target/as", error->pointer);
    return false;
}

/* Marks the step and all that it reads. */
static void mark_with_inputs(const Plan *plan, const Step *last, bool *marks) {
    marks[last->index] = true;
    for (const Step *step = plan->steps + plan->step_count; step-- > plan->steps;)
        for (size_t i = 0; marks[step->index] && i < step->input_count; i++)
            marks[step->inputs[i].step->index] = true;
}

static bool place_live_view(Plan *plan, const Output *output, Error *error) {
    bool feeds[MAX_STEPS] = {0};
    mark_with_inputs(plan, output->step, feeds);
    for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        step->is_live |= feeds[step->index];
        if (!feeds[step->index] || step->input_count || reads_table_on(step, output->target->connection))
            continue;
        sql_refuse_option(step, NULL, DIALECT_POSTGRES,
                          "a source other than a table on the view's own connection", error);
        return false;
    }
    return true;
}

/* A dry run shows each step's rows, so there the daemon runs them all. */
static void spare_live_steps(Plan *plan) {
    bool is_needed[MAX_STEPS] = {0};
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++)
        if (!output_is_live(output))
            mark_with_inputs(plan, output->step, is_needed);
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (!step->is_live)
            mark_with_inputs(plan, step, is_needed);
    for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        step->is_compiled = !is_needed[step->index] && !plan->is_dry_run;
}

bool plan_place_steps(Plan *plan, Error *error) {
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++) {
        if (plan->engine && output->target && output->target->as_view)
            return refuse(output, "a job with an engine cannot publish a view",
                          "Publish a table, or use a job without \"engine\".", error);
        plan->has_live_view |= output_is_live(output);
        if (output_is_live(output) && !place_live_view(plan, output, error))
            return false;
    }
    if (plan->engine && json_object_get(plan->spec, "shape")) {
        sql_set_refusal(DIALECT_TRINO, "guessing a table's shape", error);
        error_point(error, "/shape");
        return false;
    }
    if (plan->engine)
        place_for_engine(plan);
    else if (plan->has_live_view)
        spare_live_steps(plan);
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if ((step->is_compiled || step->is_live) &&
            !sql_check_step(step, plan->engine ? DIALECT_TRINO : DIALECT_POSTGRES, error))
            return false;
    return true;
}
