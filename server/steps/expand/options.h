/* From the spec of an `expand` to its settings. */
#pragma once

#include "steps/expand/build/settings.h"

enum { MAX_LEVEL_COLUMNS = 200 };

extern const char *const ORPHAN_RULES[];
extern const char *const DUPLICATE_WEIGHT_RULES[];
extern const char *const LOOP_RULES[];
extern const char *const END_RULES[];
extern const char *const AMBIGUITY_RULES[];
extern const Option EXPAND_OPTIONS[];
extern const PortType EXPAND_PORTS[];

MUST_USE bool expand_check(Step *step, Error *error);

/* Fills in the options that name columns. */
MUST_USE bool settings_resolve(StepRun *run, Error *error);

/* For a `resolve` that builds the hierarchy: binds the options as they are so far. */
MUST_USE const BoundStep *settings_bind_early(StepRun *run, Error *error);

/* Fills in those options, if the rows seem to need them. */
MUST_USE bool settings_guess_valid_and_by(StepRun *run, Error *error);

MUST_USE bool settings_bind(StepBinder *binder, ExpandSettings *out, Error *error);
