/* Numbers that change with time, for all that looks downward or sideways: such a number need not stay the
 * same throughout a version. */
#pragma once

#include "steps/expand/build/expansion.h"

/* How many rows each owner has. `owners` is by row of the expansion, with NO_ROW for none. */
MUST_USE bool history_of_rows(Task *task, Arena *arena, const Expansion *expansion, const uint32_t *owners,
                              size_t owner_count, History *out, Error *error);

/* The owners of these are the timelines. */
typedef bool NodeHistory(Task *task, Arena *arena, const Expansion *expansion, History *out, Error *error);
MUST_USE NodeHistory history_of_children;
MUST_USE NodeHistory history_of_descendants;
MUST_USE NodeHistory history_of_sort_order;
