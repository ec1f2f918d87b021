/* Guesses what to show for the nodes of a table whose id and parent are known. */
#pragma once

#include "shapes/sample.h"

/* Fills in the labels that `roles` lacks. A table may have none. It takes the sample if it needs it. */
MUST_USE bool guess_labels(Sample *sample, Roles *roles, Error *error);

/* The `expand` step that has these roles. */
json_t *roles_to_step(const Table *table, const Roles *roles);
