/* Parent values that mean "none". */
#pragma once

#include "steps/core/step.h"
#include "table/dictionary.h"

/* The step's `root_values`. */
MUST_USE bool read_root_values(const Step *step, Arena *arena, Dictionary *out, Error *error);

/* Whether a parent such as 0, -1, NULL or n/a is likely to be one, though it is not listed. */
bool looks_like_root_marker(Text value);

/* Whether it is one of those that are hardly ever a real top's id, as 0 and "root" often are. */
bool looks_like_null(Text value);

/* pandas and its kin write whole numbers as 1.0 and 2.0 in any column that has gaps, as one of parents does.
 * If all `ids` are whole numbers, this drops such fractions from `references`. Both are flat text. */
MUST_USE bool drop_zero_fractions(Task *task, Arena *arena, const Column *ids, size_t id_count,
                                  Column *references, size_t count, Error *error);
