/* Parent values that mean "none". */
#pragma once

#include "steps/core/step.h"
#include "table/dictionary.h"

/* The step's `root_values`. */
MUST_USE bool read_root_values(const Step *step, Arena *arena, Dictionary *out, Error *error);

/* Whether a parent such as 0, -1, NULL or n/a is likely to be one, though it is not listed. */
bool looks_like_root_marker(Text value);
