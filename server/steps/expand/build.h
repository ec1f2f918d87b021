/* Works out the hierarchy that some rows draw. It depends on nothing but those rows and the settings. */
#pragma once

#include "steps/expand/build/expansion.h"

/* `out` starts zeroed but for its `parent_origins`, and must not move, since its expressions point into it.
 */
MUST_USE bool expansion_build(Task *task, Arena *arena, const Table *input, const ExpandSettings *settings,
                              Expansion *out, Error *error);

/* Just looks for the `valid` and `by` that would keep expansion_build from failing with
 * `ambiguous_hierarchy`, and sets them in `options`. */
MUST_USE bool expansion_guess_options(Task *task, const Table *input, const ExpandSettings *settings,
                                      json_t *options, Error *error);

/* Just fails with `ambiguous_hierarchy`, if expansion_build would. */
MUST_USE bool expansion_refuse_merging(Task *task, const Table *input, const ExpandSettings *settings,
                                       Error *error);

/* In a list of edges, an id that is only a parent joins the child column, and turns it to text if it is not
 * of that column's type. This tells beforehand. Of the settings it reads the roles and the root values. */
MUST_USE bool expansion_turns_ids_to_text(Task *task, const Table *input, const ExpandSettings *settings,
                                          bool *out, Error *error);
