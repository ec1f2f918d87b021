/* What others read of an `expand` step. */
#pragma once

#include "steps/expand/build/expansion.h"

/* NULL unless the step is an `expand` that got as far as its report, which it may have before failing. */
const Findings *expand_findings(const StepRun *run);

/* For a step that is compiled, and so has only those. */
MUST_USE bool expand_set_findings(StepRun *run, Findings findings, Error *error);

/* NULL unless the step is an `expand` that succeeded. */
const Hierarchy *expand_hierarchy(const StepRun *run);

/* These two are for an `expand` that succeeded. The second gives the column of the expansion's rows that a
 * column of `nodes` shows, or NULL for one that the step makes. */
const Expansion *expand_expansion(const StepRun *run);
const Column *expand_row_values(const StepRun *run, size_t column);

/* The job that a `diff` names in place of an `expand` step; else NULL. */
static inline const char *step_earlier_job(const Step *step) {
    return json_string_at(json_object_get(step->spec, "before"), "job");
}

/* The columns of the first input that an option names: one, or a list. Unknown ones are noted as misses. */
MUST_USE bool bind_id_parts(StepBinder *binder, const char *option, InputColumns *out, Error *error);

/* These are for an input of the kind OPTION_HIERARCHY. */

static inline const ExpandSettings *input_settings(const StepBinder *binder, size_t input) {
    return binder->inputs[input].step->details;
}

static inline const Expansion *input_expansion(const StepRun *run, size_t input) {
    return expand_expansion(run->inputs[input].run);
}

/* The column of its `nodes` that has its nth `by` column. */
static inline InputColumn input_by_column(const StepBinder *binder, size_t input, size_t nth) {
    return (InputColumn){input, input_settings(binder, input)->plain_widths[0] + nth};
}

/* Adds all of those to a port. */
MUST_USE bool input_pass_by(StepBinder *binder, BoundPort *port, size_t input, Error *error);

/* For a step that cannot read a dated hierarchy: refuses one. `what` ends "... needs the hierarchy of one
 * instant". */
MUST_USE bool input_refuse_dated(const StepBinder *binder, size_t input, const char *what, Error *error);

/* Adds the columns of that input that hold what `weight` reads. */
MUST_USE bool trace_weight(StepBinder *binder, InputColumns *list, size_t input, Error *error);
