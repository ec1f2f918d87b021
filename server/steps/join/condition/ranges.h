/* Finds the right rows that meet a condition's range terms without trying each one. */
#pragma once

#include "steps/join/condition/terms.h"

typedef struct RangeIndex RangeIndex;

/* Reorders the members within each group of `terms->candidates`. */
MUST_USE const RangeIndex *ranges_build(const Join *join, Terms *terms, Error *error);

/* The first place from `from` and before `end`, among the members, whose row meets every term against
 * `left_row`; `end` if there is none. */
size_t ranges_next(const RangeIndex *index, size_t left_row, size_t from, size_t end);
