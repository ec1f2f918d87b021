/* Guesses which columns of a table are the id, the parent and the label, from their names and their values.
 */
#pragma once

#include "shapes/roles.h"

/* Fills in what `roles` lacks, or fails with `ambiguous_columns`. A table may have no label. */
MUST_USE bool guess_roles(const Specimen *specimen, Roles *roles, Error *error);
