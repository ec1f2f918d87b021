/* Which source rows gave the values of a parent column. */
#pragma once

#include "steps/core/run.h"
#include "steps/expand/build/problems.h"

/* Leaves `out` empty if that cannot be told. `column` is one of the step's input. */
MUST_USE bool parent_origins_find(const StepRun *run, size_t column, ParentOrigins *out, Error *error);
