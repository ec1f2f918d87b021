/* A spec, checked and wired: what to run and what to keep. Making one reads no data. */
#pragma once

#include "plan/parameters.h"
#include "steps/core/bind.h"
#include "table/target.h"

typedef struct {
    const char *name;
    const Step *step;
    size_t port;
    bool as_table;        /* "store": "table" */
    bool is_indexed;      /* unless "index": false */
    const Target *target; /* may be NULL */
} Output;

static inline PortContent output_content(const Output *output) {
    return output->step->ports[output->port].type->content;
}

static inline bool output_is_live(const Output *output) {
    return output->target && output->target->is_live;
}

typedef struct {
    json_t *spec;       /* in its plain form */
    json_t *guesses;    /* of the last step, in a short form that has been completed */
    const char *name;   /* may be NULL */
    const char *engine; /* a connection; may be NULL */
    bool has_live_view;
    bool is_dry_run;
    bool checks_keys;
    int64_t timeout_seconds; /* 0 when the spec sets none */
    int64_t max_rows;        /* likewise */
    int64_t keep_runs;       /* likewise */
    Parameters parameters;
    Step *steps;
    size_t step_count;
    Output *outputs;
    size_t output_count;
} Plan;

/* Takes its own reference to `spec`, and rewrites it in its plain form. Call plan_free, even on failure. */
MUST_USE bool plan_make(Plan *plan, Arena *arena, json_t *spec, Error *error);
void plan_free(Plan *plan);

/* Binds every step without reading a row, which works for a plan that leaves nothing to guess. `sources` has,
 * by step, what each `read` reads. Gives the bound steps in order. */
MUST_USE const BoundStep *const *plan_bind(const Plan *plan, const StepSource *const *sources, Task *task,
                                           Arena *arena, Error *error);

/* The port whose rows and columns stand for the step: the first that is wanted. */
size_t step_main_port(const Step *step);

/* [a-z][a-z0-9_]{0,39} */
bool is_job_name(Text name);
#define JOB_NAME_HINT \
    "A name is a lower-case letter, then up to 39 lower-case letters, digits and underscores."
