/* The types that an output's columns get in a table that Espalier creates. */
#pragma once

#include "plan/run.h"

/* By output and then by column. Each is the column's own type, except that node ids have the type that their
 * source gave them. Every step must have run. */
MUST_USE const Type *const *output_types_for_targets(const PlanRun *run, Arena *arena, Error *error);
