/* A spec, checked and wired: what to run and what to keep. Making one reads no data. */
#pragma once

#include "steps/core/step.h"
#include "table/target.h"

typedef struct {
    const char *name;
    Step *step;
    Port *port;
    bool is_nodes;        /* of `step->hierarchy` */
    bool is_closure;      /* likewise */
    bool as_table;        /* "store": "table" */
    bool is_indexed;      /* unless "index": false */
    const Target *target; /* may be NULL */
} Output;

typedef struct {
    json_t *spec;     /* in its plain form; after a run, with every guess filled in */
    const char *name; /* may be NULL */
    bool is_dry_run;
    bool checks_keys;
    int64_t timeout_seconds; /* 0 when the spec sets none */
    int64_t max_rows;        /* likewise */
    Step *steps;
    size_t step_count;
    Output *outputs;
    size_t output_count;

    /* Set by plan_run, as far as it got. */
    size_t steps_run;
    json_t *report;  /* the job's `steps` */
    json_t *lineage; /* see plan/trace.h */
} Plan;

/* Takes its own reference to `spec`, and rewrites it in its plain form. Call plan_free, even on failure. */
MUST_USE bool plan_make(Plan *plan, Arena *arena, json_t *spec, Error *error);
void plan_free(Plan *plan);

/* Runs the steps, with memory from `arena`. Then each output's port has its rows, and each `expand` its
 * findings and hierarchy. After a failure only findings (where `problem_counts` is set) can be used, and
 * after a key check (`steps_run < step_count`, or `ends_plan` on the last) only the report. */
MUST_USE bool plan_run(Plan *plan, Task *task, Arena *arena, const Sources *sources, Error *error);

/* Whether a run that succeeded has filled the outputs. */
bool plan_has_outputs(const Plan *plan);

/* [a-z][a-z0-9_]{0,39} */
bool is_job_name(Text name);
