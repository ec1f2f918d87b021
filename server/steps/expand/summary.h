/* The summary of an `expand` step. */
#pragma once

#include "steps/expand/build/expansion.h"

MUST_USE bool summarize(StepRun *run, const Expansion *expansion, Error *error);
