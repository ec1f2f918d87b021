/* Guesses which two columns are the id and the parent. */
#pragma once

#include "shapes/names.h"
#include "shapes/roles.h"

/* Fills in whichever of the two `roles` lacks, or fails with `ambiguous_columns`. `names` is by column, and
 * is changed for those that `roles` has already. */
MUST_USE bool guess_pair(const Specimen *specimen, Name *names, Roles *roles, Error *error);
