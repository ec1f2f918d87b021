/* Guesses which two columns are the id and the parent. */
#pragma once

#include "shapes/names.h"
#include "steps/expand/build/expansion.h"

/* Fills in whichever of the two `roles` lacks, or fails with `ambiguous_columns`. `names` is by column, and
 * is changed for those that `roles` has already. */
MUST_USE bool guess_pair(Step *step, Name *names, Roles *roles, Error *error);
