/* Finds the right rows that meet a condition's range terms without trying each one. */
#pragma once

#include "steps/join/condition/terms.h"

typedef struct RangeIndex RangeIndex;

/* An index is started, then the members of `terms->candidates` are sorted, and then it is built. */
MUST_USE RangeIndex *ranges_start(const Join *join, const Terms *terms, Error *error);
MUST_USE bool ranges_build(RangeIndex *index, Error *error);

/* By right row: what to sort the members by, so that listing all of a row's matches is quick. */
const int64_t *ranges_best_order(const RangeIndex *index);

/* Whether finding a row's first match, in some other order, is likely to be quicker than that. `pairs` counts
 * the candidates. */
bool ranges_find_first_quickly(const RangeIndex *index, uint64_t pairs);

/* The first place from `from` and before `end`, among the members, whose row meets every term against
 * `left_row`; `end` if there is none. */
size_t ranges_next(const RangeIndex *index, size_t left_row, size_t from, size_t end);
