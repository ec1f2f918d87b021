/* Settles ties between pairs of columns by the trees that they draw. */
#pragma once

#include "shapes/guess/pairs.h"

/* Drops each pair that says nothing which a better one does not. Those that are left truly disagree. */
MUST_USE bool settle_ties(const Specimen *specimen, Pairs *pairs, Error *error);
