#include "plan/run.h"

#include "base/clock.h"
#include "plan/short_form.h"
#include "plan/trace.h"
#include "sql/compiler.h"
#include "steps/core/flaws.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

enum { SAMPLE_ROWS = 20 };

/* Storing takes the rest of a job's time. */
static const double SHARE_OF_STEPS = 0.4;

static bool is_key_check(const Plan *plan, const Step *step) {
    return plan->checks_keys && step->type->check_keys;
}

static json_t *count_to_json(const Port *port, bool has_rows) {
    uint64_t count = rows_count(&port->rows);
    return !has_rows || count == ROW_COUNT_UNKNOWN ? json_null() : json_integer((json_int_t)count);
}

static json_t *take_sample(const StepRun *run, const Port *port, Error *error) {
    Arena scratch = arena_make(&run->task->budget);
    Table sample;
    json_t *rows = rows_collect(run->task, &scratch, &port->rows, SAMPLE_ROWS, &sample, error)
                       ? table_rows_json(run->arena, &sample, SAMPLE_ROWS, error)
                       : NULL;
    arena_free(&scratch);
    return rows;
}

static bool report_step(PlanRun *plan_run, const StepRun *run, double seconds, Error *error) {
    const Step *step = run->step;
    assert(run->ports);
    const Port *shown = &run->ports[step_main_port(step)];
    bool has_rows = !is_key_check(plan_run->plan, step);
    json_t *counts = json_object();
    for (size_t i = 0; i < step->port_count; i++)
        if (step->ports[i].is_wanted)
            json_object_set_new(counts, step->ports[i].type->name, count_to_json(&run->ports[i], has_rows));
    json_t *report =
        json_pack("{s:s, s:s, s:o, s:f, s:o, s:O, s:o}", "name", step->name, "op", step->type->op, "rows",
                  count_to_json(shown, has_rows), "seconds", round(seconds * 1e6) / 1e6, "columns",
                  table_columns_json(&shown->rows.table), "summary", run->summary, "ports", counts);
    json_t *sample = NULL;
    if (plan_run->plan->is_dry_run) {
        sample = has_rows ? take_sample(run, shown, error) : json_array();
        json_object_set(report, "guesses", run->guesses);
        json_object_set_new(report, "sample", sample);
    }
    json_array_append_new(plan_run->report, report);
    return !plan_run->plan->is_dry_run ||
           (sample && (!(step->is_compiled || (step->is_live && has_rows)) ||
                       sql_report_step(run, step_main_port(step), report, error)));
}

/* The copy of the input's columns in `nodes` is only there to be looked at, unless it is published. */
static bool check_outputs_sound(const Plan *plan, const BoundStep *bound, Error *error) {
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++) {
        bool is_for_browsing =
            output->step->ports[output->port].type->content == PORT_OF_NODES && !output->target;
        if (output->step == bound->step && !is_for_browsing && !flaws_check_port(bound, output->port, error))
            return false;
    }
    return true;
}

static bool run_and_compile(StepRun *run, Error *error) {
    return run->step->type->run(run, error) && sql_compile_step(run, error);
}

static bool run_step(PlanRun *run, const Step *step, const StepContext *context, Error *error) {
    double started = clock_seconds();
    task_begin_phase(context->task, step->name, step->input_count ? "run" : "read",
                     SHARE_OF_STEPS * (double)step->index / (double)run->plan->step_count);
    StepRun *done = &run->steps[run->begun_count++];
    *done = (StepRun){step};
    bool (*judge)(const StepRun *, Error *) = step->is_compiled ? sql_judge_step : step->type->judge;
    bool ok = !step->is_compiled || sql_prepare_step(step, context, error);
    ok = ok && step_run(step, context,
                        step->is_compiled               ? sql_compile_step
                        : is_key_check(run->plan, step) ? step->type->check_keys
                        : step->is_live                 ? run_and_compile
                                                        : step->type->run,
                        error);
    json_object_update(json_array_get(json_object_get(run->spec, "steps"), step->index), done->guesses);
    ok = ok && check_outputs_sound(run->plan, context->bound[step->index], error);
    ok = ok && trace_step(context->bound[step->index], context->arena, json_object_get(run->lineage, "tools"),
                          error);
    ok = ok && report_step(run, done, clock_seconds() - started, error);
    if (ok && (!judge || judge(done, error)))
        return true;
    snprintf(error->step, sizeof error->step, "%s", step->name);
    if (!error->pointer[0])
        step_point(step, NULL, error);
    return false;
}

/* Only what guesses are written into is copied, since a spec can hold many rows. */
static json_t *copy_spec(const Plan *plan) {
    json_t *spec = json_copy(plan->spec), *steps = json_array();
    for (size_t i = 0; i < plan->step_count; i++)
        json_array_append_new(steps, json_copy((json_t *)plan->steps[i].spec));
    json_object_set_new(spec, "steps", steps);
    return spec;
}

/* Runs the `read`, and has the rest of the plan guessed from its rows. */
static bool run_short_read(PlanRun *run, Plan *plan, const StepContext *context, Error *error) {
    bool reads_again;
    short_form_prepare(plan);
    if (!run_step(run, plan->steps, context, error) ||
        !short_form_complete(plan, run->steps, &reads_again, error))
        return false;
    json_decref(run->spec);
    run->spec = copy_spec(plan);
    if (reads_again) {
        step_run_free(&run->steps[--run->begun_count]);
        json_array_clear(run->report);
        json_array_clear(json_object_get(run->lineage, "tools"));
    } else {
        json_object_update(json_array_get(json_object_get(run->spec, "steps"), 0), run->steps->guesses);
    }
    return true;
}

bool plan_run(PlanRun *run, Plan *plan, Task *task, Arena *arena, const Sources *sources, Error *error) {
    size_t most_steps = plan->step_count + MAX_ADDED_STEPS;
    *run = (PlanRun){.plan = plan,
                     .steps = NEW(arena, StepRun, most_steps, error),
                     .spec = copy_spec(plan),
                     .report = json_array(),
                     .lineage = json_pack("{s:[], s:[]}", "tools", "outputs")};
    StepContext *context = run->steps ? NEW(arena, StepContext, 1, error) : NULL;
    const BoundStep **bound = context ? NEW(arena, const BoundStep *, most_steps, error) : NULL;
    if (!bound)
        return false;
    *context = (StepContext){task, arena, sources, run->steps, bound};
    if (json_object_get(plan->spec, "shape") && !run_short_read(run, plan, context, error))
        return false;
    for (const Step *step = plan->steps + run->begun_count; step < plan->steps + plan->step_count; step++) {
        if (!run_step(run, step, context, error))
            return false;
        if (is_key_check(plan, step))
            return true;
    }
    run->has_outputs = true;
    json_object_set_new(run->lineage, "outputs", trace_outputs(plan));
    task_begin_phase(task, NULL, "run", SHARE_OF_STEPS);
    return true;
}

void plan_run_free(PlanRun *run) {
    for (size_t i = 0; i < run->begun_count; i++)
        step_run_free(&run->steps[i]);
    json_decref(run->spec);
    json_decref(run->report);
    json_decref(run->lineage);
    *run = (PlanRun){0};
}
