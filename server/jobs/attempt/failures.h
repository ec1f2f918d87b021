/* What a failed job keeps of its checks. */
#pragma once

#include "plan/run.h"
#include "store/results/results.h"

/* Sets the request's outputs to the failures of the checks that have run. Those that the spec does not store
 * are kept too, but without the input's columns, since nobody chose to show those to a read token. */
MUST_USE bool list_failures(const PlanRun *run, Arena *arena, ResultRequest *request, Error *error);
