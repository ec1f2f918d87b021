/* The job's option `fail_on_warnings`. */
#pragma once

#include "base/task.h"

/* Refuses a value that is neither a boolean nor the codes of warnings. */
MUST_USE bool warnings_check_option(json_t *spec, Error *error);

/* Fails with `check_failed` if the task has given a warning that the job's spec does not allow. */
MUST_USE bool warnings_judge(const json_t *spec, Task *task, Error *error);
