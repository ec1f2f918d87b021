/* What the look-up routes share. */
#pragma once

#include "api/handlers/results/pages.h"
#include "store/results/read/browse.h"

#define CHOICE_PARAMETERS "step", "as_of", "by.COLUMN"

/* Reads those. `now` is a timestamp. */
MUST_USE bool browse_choose(Request *request, StoredJob *job, int64_t now, ChosenTree *out, Error *error);
