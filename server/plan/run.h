/* One run of a plan in this daemon. Each step is resolved, bound and run before the next is touched, since a
 * guess may need an earlier step's rows. */
#pragma once

#include "plan/plan.h"
#include "steps/core/run.h"

typedef struct {
    const Plan *plan;
    StepRun *steps; /* the first `begun_count`; the last of them may have failed */
    size_t begun_count;
    bool has_outputs; /* every step has run: none failed, and no key check ended the job early */
    json_t *spec;     /* the plan's, with every guess filled in */
    json_t *report;   /* the job's `steps` */
    json_t *lineage;  /* see plan/trace.h */
} PlanRun;

/* Runs the steps, with memory from `arena`, and fills `run` as far as it gets. A plan with a `shape` is
 * replaced on the way: see short_form.h. Call plan_run_free, even on failure. */
MUST_USE bool plan_run(PlanRun *run, Plan *plan, Task *task, Arena *arena, const Sources *sources,
                       Error *error);
void plan_run_free(PlanRun *run);

static inline const Rows *output_rows(const PlanRun *run, const Output *output) {
    return &run->steps[output->step->index].ports[output->port].rows;
}
