/* Running a step: all that changes while it is resolved and run, and what it leaves for later steps. */
#pragma once

#include "steps/core/bind.h"
#include "table/rows.h"

/* A port's rows. When `run` is called, its table has the bound columns and no values. */
typedef struct {
    const BoundPort *bound;
    bool is_wanted;
    Rows rows;
} Port;

typedef struct {
    const StepRun *run;
    const Table *table;
} RunInput;

/* What all the steps of a job share. */
typedef struct {
    Task *task;
    Arena *arena;
    const Sources *sources;
    StepRun *runs;           /* by index */
    const BoundStep **bound; /* likewise, as far as they have run */
} StepContext;

struct StepRun {
    const Step *step;
    const StepContext *context;
    Task *task;
    Arena *arena;   /* lasts for the job */
    Arena *scratch; /* freed after `run` */
    const RunInput *inputs;

    /* Set by `resolve`. */
    json_t *spec;    /* the step's own options at first, and complete in the end */
    json_t *guesses; /* the part of them that run_guess wrote */
    const StepSource *source;

    const BoundStep *bound;

    /* Set by `run`, or begun by `resolve`. */
    Port *ports;
    json_t *summary; /* starts as an empty object */
    void *state;     /* its kind's own */
};

/* Resolves and binds the step, and calls `action`, which is its kind's `run` or `check_keys`. It fills the
 * step's places in `context`. Call step_run_free afterwards, even on failure. */
MUST_USE bool step_run(const Step *step, const StepContext *context, bool (*action)(StepRun *, Error *),
                       Error *error);
void step_run_free(StepRun *run);

/* For `resolve`: fills in an option that was left out, so that the job's spec shows it. Takes the reference.
 * A fact that only `bind` needs, and that no spec should keep, is just set in `run->spec`. */
void run_guess(StepRun *run, const char *option, json_t *value);

/* For a `resolve` that needs a bound step to look at the rows with: binds the options as they are so far. */
MUST_USE const BoundStep *run_bind(const StepRun *run, Error *error);

/* A bound expression whose sides are the step's inputs, in order, over their rows. */
MUST_USE const Expr *run_expression(const StepRun *run, const Expr *expr, Error *error);

static inline void summary_set(StepRun *run, const char *name, int64_t count) {
    json_object_set_new(run->summary, name, json_integer(count));
}
