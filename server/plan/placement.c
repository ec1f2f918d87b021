/* Which steps of a job are compiled to SQL, and which run in the daemon.
 *
 * With an `engine`, a step that reads one of its tables, directly or not, is compiled. Other sources are read
 * in the daemon, and the steps that prepare them for such a step run there too. So a spreadsheet's hierarchy
 * is guessed and checked as in any job before it meets a lake's facts. All remaining steps are compiled. */
#include "plan/plan_internal.h"

#include "base/limits.h"
#include "sql/compiler.h"

static bool reads_engine_table(const Plan *plan, const Step *step) {
    return step->input_count == 0 && json_object_get(step->spec, "table") &&
           strcmp(option_text(step->spec, "connection", "default"), plan->engine) == 0;
}

static void place_for_engine(Plan *plan) {
    bool prepares[MAX_STEPS] = {0};
    for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        step->is_compiled = reads_engine_table(plan, step);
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

bool plan_place_steps(Plan *plan, Error *error) {
    if (plan->engine)
        place_for_engine(plan);
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->is_compiled && !sql_check_step(step, DIALECT_TRINO, error))
            return false;
    return true;
}
