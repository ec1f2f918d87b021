/* The summary of an `expand` step. */
#pragma once

#include "steps/expand/build/expansion.h"

MUST_USE bool summarize(StepRun *run, const Expansion *expansion, Error *error);

/* The part of that which follows from the number of reached nodes at each level. */
void summarize_level_counts(StepRun *run, const int64_t *counts, size_t level_count);
