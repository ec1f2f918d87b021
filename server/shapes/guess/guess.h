/* The guesser: how a table draws a hierarchy, judged by its values first and its columns' names second. */
#pragma once

#include "shapes/readings.h"
#include "shapes/roles.h"

/* What the user has said already. */
typedef struct {
    Shape shape;
    Roles roles;
    bool expects_orphans; /* so a parent column needs no values to bear it out */
    bool wants_all;       /* the readings that cannot win too */
} Wishes;

static inline Wishes no_wishes(void) {
    return (Wishes){.roles = {NO_COLUMN, NO_COLUMN, NO_COLUMN, false, NO_COLUMN}};
}

/* Call readings_free afterwards, even on failure. */
MUST_USE bool guess_readings(const Specimen *specimen, const Wishes *wishes, Readings *out, Error *error);

/* The same, but it fails with `ambiguous_hierarchy` or `ambiguous_columns` unless the first reading wins. */
MUST_USE bool guess_winner(const Specimen *specimen, const Wishes *wishes, Readings *out, Error *error);

/* For an `expand` step, which cannot add steps before itself: fills in the columns that `roles` lacks, or
 * fails with `ambiguous_columns` and hints at the table's best reading. */
MUST_USE bool guess_roles(const Specimen *specimen, Roles *roles, Error *error);
