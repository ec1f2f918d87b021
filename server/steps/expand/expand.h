/* What others read of an `expand` step. */
#pragma once

#include "steps/expand/build/expansion.h"

/* NULL unless the step is an `expand` that got as far as its report, which it may have before failing. */
const Findings *expand_findings(const StepRun *run);

/* NULL unless the step is an `expand` that succeeded. */
const Hierarchy *expand_hierarchy(const StepRun *run);

/* These are for an input of the kind OPTION_HIERARCHY. */

static inline const ExpandSettings *input_settings(const StepBinder *binder, size_t input) {
    return binder->inputs[input].step->details;
}

const Expansion *input_expansion(const StepRun *run, size_t input);

/* Adds the columns of that input that hold what `weight` reads. */
MUST_USE bool trace_weight(StepBinder *binder, InputColumns *list, size_t input, Error *error);
