/* The options of a job itself, as opposed to those of its steps. */
#pragma once

#include "plan/plan.h"

extern const Option JOB_OPTIONS[];
extern const Option OUTPUT_OPTION;

const StepType *step_type_find(const char *op);

/* Finds "step" or "step.port" among the first `visible` steps, and marks the port as wanted. `out->option`
 * stays. */
MUST_USE bool plan_find_port(Plan *plan, size_t visible, const char *reference, StepInput *out, Error *error);

/* Fills `plan->outputs` from the spec, or from the last step's default ports. */
MUST_USE bool plan_choose_outputs(Plan *plan, Arena *arena, Error *error);

/* Says which steps are compiled, and refuses those that cannot be. */
MUST_USE bool plan_place_steps(Plan *plan, Error *error);

/* The rule for the names of steps and outputs. `what` is "a step" or "an output". */
MUST_USE bool check_part_name(const char *name, const char *what, Error *error);
