/* The problems, or the cycles, of all of a job's `expand` steps as one table. */
#pragma once

#include "table/hierarchy.h"

/* Lists `parts` one after the other, and borrows them. Steps differ in the columns that `by` and `valid` add.
 * Each name is one column, which is null for a step that lacks it, and text where the types differ. */
MUST_USE bool findings_combine(Arena *arena, const Rows *const *parts, size_t count, Rows *out, Error *error);
