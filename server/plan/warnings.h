/* The job's option `fail_on_warnings`. */
#pragma once

#include "plan/plan.h"

/* Refuses a value that is neither a boolean nor the codes of warnings. */
MUST_USE bool warnings_check_option(const Plan *plan, Error *error);

/* Fails with `check_failed` if the task has given a warning that the plan does not allow. */
MUST_USE bool warnings_judge(const Plan *plan, Task *task, Error *error);
