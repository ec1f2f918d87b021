/* The parts that a join's condition insists on, with their values. They only
 * narrow down the pairs of rows on which the whole condition is then tested. */
#pragma once

#include "steps/join/join.h"

typedef struct {
    Column values[JOIN_SIDES];
    Comparison comparison; /* of the left value with the right */
} Term;

typedef struct {
    Term *ranges; /* all but the equalities */
    size_t range_count;
    Matches candidates; /* by the keys, the equalities and the tests of one side */
} Terms;

MUST_USE bool terms_apply(const Join *join, const KeyMatch *match, Terms *out, Error *error);
