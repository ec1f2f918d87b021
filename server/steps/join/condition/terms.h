/* The parts that a join's condition insists on, with their values. They only
 * narrow down the pairs of rows on which the whole condition is then tested. */
#pragma once

#include "steps/join/join.h"

typedef struct {
    Column values[JOIN_SIDES];
    Comparison comparison;      /* of the left value with the right */
    Column waivers[JOIN_SIDES]; /* true on the rows for which it need not hold; no values if there are none */
} Term;

typedef struct {
    Term *ranges; /* all but the equalities */
    size_t range_count;
    Matches candidates; /* by the keys, the equalities and the tests of one side */
} Terms;

MUST_USE bool terms_apply(const Join *join, const KeyMatch *match, Terms *out, Error *error);

/* Sorts the members within each group of the candidates by `order`, which has a number for each right row. */
MUST_USE bool terms_sort_members(const Join *join, const Terms *terms, const int64_t *order, Error *error);
