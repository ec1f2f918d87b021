/* What a job stores only so that a later job's `diff` can compare with it. */
#pragma once

#include "plan/run.h"
#include "store/results/results.h"

/* Adds the private outputs of table/stored_hierarchy.h to the request's. */
MUST_USE bool list_private_outputs(const PlanRun *run, Arena *arena, ResultRequest *request, Error *error);
