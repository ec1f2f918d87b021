/* A plan with a `shape` has one `read` and one `expand`, and what goes between them is guessed from the rows.
 */
#pragma once

#include "plan/plan.h"
#include "steps/core/run.h"

/* A reading puts at most this many steps before the `expand`. */
enum { MAX_ADDED_STEPS = 2 };

/* Before the `read` runs: has it look for indentation, unless its options rule that out. */
void short_form_prepare(const Plan *plan);

/* After it has run: replaces `plan` by one with the steps of the table's best reading, and no `shape`. Sets
 * `reads_again` if that reading needs the file read in another way. */
MUST_USE bool short_form_complete(Plan *plan, const StepRun *read, bool *reads_again, Error *error);
