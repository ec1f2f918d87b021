/* The order of an attempt is what makes a job's effects happen exactly once:
 *
 * 1. The steps run, and large results are written to tables that nothing reads yet.
 * 2. Remote targets are written, each in a transaction that stays open.
 * 3. The final transaction exposes the results and writes the targets on `default`. It does not hold the
 *    job's row yet, so the lease is still renewed and a cancel is still heard.
 * 4. If there are remote targets, cancelling is ruled out if this is still the job's attempt, and they
 *    commit. Each leaves a marker, by which a later attempt knows not to write it again. Targets on a Trino
 *    cannot wait in a transaction, so they are only checked before this, and are written here, first.
 * 5. The job is marked as succeeded if this is still its attempt, and the final transaction commits. */
#include "jobs/attempt/attempt.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/json_memory.h"
#include "jobs/attempt/comparisons.h"
#include "jobs/attempt/engine.h"
#include "jobs/attempt/engine_targets.h"
#include "jobs/attempt/failures.h"
#include "jobs/attempt/inputs.h"
#include "plan/id_types.h"
#include "plan/warnings.h"
#include "steps/expand/expand.h"
#include "store/external/targets.h"
#include "store/results/results.h"

#include <assert.h>
#include <math.h>

static const double FRACTION_AT_PUBLISHING = 0.8;

void attempt_init(Attempt *attempt, Limits limits) {
    json_memory_reset();
    task_init(&attempt->task, limits);
    lock_wait_init(&attempt->lock_wait);
    attempt->arena = arena_make(&attempt->task.budget);
}

void attempt_destroy(Attempt *attempt) {
    engine_close(attempt);
    plan_run_free(&attempt->run);
    plan_free(&attempt->plan);
    arena_free(&attempt->arena);
    lock_wait_destroy(&attempt->lock_wait);
    task_destroy(&attempt->task);
}

json_t *attempt_progress(Attempt *attempt) {
    Progress reached = task_progress(&attempt->task);
    json_t *progress =
        json_pack("{s:s?, s:s?, s:I, s:f}", "step", reached.step, "phase", reached.phase, "rows",
                  (json_int_t)reached.rows, "fraction", round(reached.fraction * 1000) / 1000);
    LockFacts lock = lock_wait_facts(&attempt->lock_wait);
    if (lock.since > 0)
        json_object_set_new(progress, "waiting_for_lock", lock_facts_to_json(&lock));
    return progress;
}

/* ---- Running the steps ---- */

static void lower_limits(Task *task, const Plan *plan) {
    if (plan->max_rows && !plan->engine && (uint64_t)plan->max_rows < task->limits.rows)
        task->limits.rows = (uint64_t)plan->max_rows;
    if (plan->timeout_seconds && (double)plan->timeout_seconds < task->limits.seconds) {
        task->limits.seconds = (double)plan->timeout_seconds;
        task->deadline = clock_seconds() + task->limits.seconds;
    }
}

static bool run_steps(Attempt *attempt, Db *db, Text spec_text, Error *error) {
    json_t *spec = json_parse(spec_text, &attempt->task.budget, error);
    bool ok = spec && plan_make(&attempt->plan, &attempt->arena, spec, error);
    json_decref(spec);
    if (!ok)
        return false;
    lower_limits(&attempt->task, &attempt->plan);

    Inputs inputs = {.db = db,
                     .connections = attempt->connections,
                     .task = &attempt->task,
                     .arena = &attempt->arena,
                     .job = &attempt->job,
                     .plan = &attempt->plan,
                     .spare_pool = attempt->spare_pool};
    inputs.tables =
        source_reader_open(attempt->connections, &attempt->task, &attempt->lock_wait, &attempt->arena, error);
    ok = inputs.tables && engine_choose_compiler(attempt, inputs.tables, error);
    Sources sources = inputs_as_sources(&inputs);
    sources.compiler = attempt->compiler;
    ok = ok && plan_run(&attempt->run, &attempt->plan, &attempt->task, &attempt->arena, &sources, error);
    inputs_close(&inputs);
    return ok && warnings_judge(attempt->plan.spec, &attempt->task, error);
}

/* ---- Ending the job ---- */

static json_t *count_problems(const PlanRun *run, uint64_t *cycles) {
    uint64_t totals[PROBLEM_KIND_COUNT] = {0};
    for (const StepRun *step = run->steps; step < run->steps + run->begun_count; step++) {
        const Findings *findings = expand_findings(step);
        for (size_t kind = 0; findings && kind < PROBLEM_KIND_COUNT; kind++)
            totals[kind] += findings->problem_counts[kind];
        *cycles += findings ? rows_count(&findings->cycles) : 0;
    }
    return problem_counts_to_json(totals);
}

/* Adds all that the attempt has learnt to `ending`. */
static bool end_job(Attempt *attempt, Db *db, JobEnding ending, Error *error) {
    const PlanRun *run = &attempt->run;
    json_t *progress = attempt_progress(attempt);
    if (ending.state == JOB_SUCCEEDED)
        json_object_set_new(progress, "fraction", json_real(1));
    json_t *problems = run->report ? count_problems(run, &ending.cycles) : NULL;
    ending.progress = progress;
    ending.problems = problems;
    ending.spec = run->report ? run->spec : NULL;
    ending.steps = run->report;
    ending.warnings = attempt->task.warnings;
    bool has_lineage = ending.state == JOB_SUCCEEDED || (run->report && run->has_outputs);
    ending.lineage = has_lineage ? run->lineage : NULL;
    bool ok = queue_end(db, &attempt->job, &ending, error);
    json_decref(progress);
    json_decref(problems);
    return ok;
}

/* Any of the attempt's JSON may be incomplete, so its failure is recorded with none of it. */
static void discard_json(Attempt *attempt) {
    json_decref(attempt->run.report);
    attempt->run.report = NULL;
    json_array_clear(attempt->task.warnings);
    json_memory_reset();
}

bool attempt_abandon(Attempt *attempt, Db *db, const Error *failure, Error *error) {
    JobEnding ending = {.state = failure->code == ERROR_CANCELLED ? JOB_CANCELLED : JOB_FAILED,
                        .failure = failure,
                        .needs_sweep = attempt->has_written};
    if (end_job(attempt, db, ending, error))
        return true;
    if (!json_memory_failed())
        return false;
    discard_json(attempt);
    return end_job(attempt, db, ending, error);
}

/* ---- Storing ---- */

static bool list_results(Attempt *attempt, bool has_outputs, ResultRequest *request, Error *error) {
    const Plan *plan = &attempt->plan;
    ResultStep *steps = NEW(&attempt->arena, ResultStep, plan->step_count, error);
    ResultOutput *outputs = steps ? NEW(&attempt->arena, ResultOutput, plan->output_count, error) : NULL;
    if (!outputs)
        return false;
    *request = (ResultRequest){
        .job_id = attempt->job.id, .attempt = attempt->job.attempt, .outputs = outputs, .steps = steps};
    for (const StepRun *run = attempt->run.steps; run < attempt->run.steps + attempt->run.begun_count;
         run++) {
        if (expand_findings(run))
            steps[request->step_count++] = (ResultStep){run->step->name, expand_findings(run),
                                                        has_outputs ? expand_hierarchy(run) : NULL};
    }
    for (size_t i = 0; has_outputs && i < plan->output_count; i++) {
        const Output *output = &plan->outputs[i];
        request->has_view_target |= output->target && output->target->as_view && !output_is_live(output);
        outputs[request->output_count++] =
            (ResultOutput){.name = output->name,
                           .rows = output_rows(&attempt->run, output),
                           .hierarchy = expand_hierarchy(&attempt->run.steps[output->step->index]),
                           .is_nodes = output_content(output) == PORT_OF_NODES,
                           .is_closure = output_content(output) == PORT_OF_CLOSURE,
                           .as_table = output->as_table,
                           .is_indexed = output->is_indexed,
                           .is_live = output_is_live(output)};
    }
    return !has_outputs || !plan->engine || engine_store_outputs(attempt, outputs, error);
}

static Results *write_results(Attempt *attempt, Db *db, const ResultRequest *request, Error *error) {
    attempt->has_written = true;
    return results_write(db, attempt->spare_pool, &attempt->task, &attempt->arena, request, error);
}

static bool drop_own_tables(Attempt *attempt, Db *db, Error *error) {
    return db_begin_brief(db, error) && queue_lock(db, &attempt->job, error) &&
           results_drop(db, attempt->job.id, 0, error) && db_commit(db, error);
}

bool attempt_fail_with_findings(Attempt *attempt, Db *db, const Error *failure, Error *error) {
    ResultRequest request;
    if (!attempt->run.report || attempt->job.is_dry_run || !list_results(attempt, false, &request, error))
        return false;
    if (!list_failures(&attempt->run, &attempt->arena, &request, error) ||
        request.step_count + request.output_count == 0)
        return false;
    if (attempt->has_written && !drop_own_tables(attempt, db, error))
        return false;
    attempt->task.stored_bytes = 0;
    /* The job's limit on rows may be just what it failed over. */
    attempt->task.limits.rows = 0;
    Results *results = write_results(attempt, db, &request, error);
    if (!results || !db_begin(db, error) || !results_expose(results, db, error))
        return false;
    json_t *outputs = results_outputs_json(results);
    JobEnding ending = {.state = JOB_FAILED, .outputs = outputs, .failure = failure};
    bool ok = end_job(attempt, db, ending, error) && db_commit(db, error);
    json_decref(outputs);
    return ok;
}

/* ---- Publishing ---- */

typedef struct {
    Publisher *publisher; /* for those in PostgreSQL */
    const Type *const *types;
    EngineTargets *on_engines;
} Targets;

/* `results` is NULL in a dry run. */
static bool open_targets(Attempt *attempt, Db *db, const Results *results, Targets *out, Error *error) {
    const Plan *plan = &attempt->plan;
    assert(plan->is_dry_run == !results);
    Publication *publications = NEW(&attempt->arena, Publication, plan->output_count, error);
    *out = (Targets){.types = output_types_for_targets(&attempt->run, &attempt->arena, error)};
    if (!publications || !out->types)
        return false;
    PublishRequest request = {attempt->connections, attempt->job.id, publications,
                              .lock_wait = &attempt->lock_wait};
    for (size_t i = 0; i < plan->output_count; i++) {
        const Output *output = &plan->outputs[i];
        if (!output->target || is_engine_target(attempt, output))
            continue;
        const char *relation = results ? results_relation(results, i) : NULL;
        if (results && output_is_live(output) && !(relation = engine_live_relation(attempt, output, error)))
            return false;
        publications[request.count++] = (Publication){
            .output = output->name,
            .target = output->target,
            .rows = output_rows(&attempt->run, output),
            .types = out->types[i],
            .relation = relation,
            .is_indexed_closure = output_content(output) == PORT_OF_CLOSURE && output->is_indexed};
    }
    out->publisher = publisher_open(db, &attempt->task, &attempt->arena, request, error);
    return out->publisher;
}

static bool has_targets(const Plan *plan) {
    for (size_t i = 0; i < plan->output_count; i++) {
        if (plan->outputs[i].target)
            return true;
    }
    return false;
}

/* That the job can no longer be cancelled is recorded on a second connection, apart from the final
 * transaction, so that it still holds if this attempt dies halfway. */
static bool commit_remotes(Attempt *attempt, const Targets *targets, Error *error) {
    Db *second = pool_take(attempt->pool, &attempt->task, error);
    bool ok = second && queue_begin_commit(second, &attempt->job, error);
    /* To run out of time now would leave the targets at odds with the job. */
    if (ok)
        attempt->task.deadline = 0;
    ok = ok && engine_targets_write(targets->on_engines, second, error);
    pool_give(attempt->pool, second);
    return ok && publisher_commit_remotes(targets->publisher, error);
}

static bool succeed(Attempt *attempt, Db *db, Results *results, const Targets *targets, Error *error) {
    json_t *outputs = results_outputs_json(results);
    publisher_report(targets->publisher, outputs);
    engine_targets_report(targets->on_engines, outputs);
    bool ok = end_job(attempt, db, (JobEnding){.state = JOB_SUCCEEDED, .outputs = outputs}, error) &&
              db_commit(db, error);
    const char *name;
    json_t *output;
    json_object_foreach (outputs, name, output)
        attempt->rows_stored += ok ? (uint64_t)json_integer_value(json_object_get(output, "rows")) : 0;
    json_decref(outputs);
    return ok;
}

/* Steps 2 to 5 of the list at the top. */
static bool publish(Attempt *attempt, Db *db, Results *results, Targets *targets, Error *error) {
    if (!publisher_write_remotes(targets->publisher, error) || !db_begin(db, error))
        return false;
    targets->on_engines = engine_targets_plan(attempt, db, targets->types, error);
    if (!targets->on_engines || !results_expose(results, db, error))
        return false;
    if (!publisher_write_default(targets->publisher, error) ||
        !warnings_judge(attempt->plan.spec, &attempt->task, error))
        return false;
    bool has_remotes = publisher_has_remotes(targets->publisher) || engine_targets_count(targets->on_engines);
    if (has_remotes && !commit_remotes(attempt, targets, error))
        return false;
    return succeed(attempt, db, results, targets, error);
}

static bool store_and_publish(Attempt *attempt, Db *db, Error *error) {
    task_begin_phase(&attempt->task, NULL, "store", -1);
    ResultRequest request;
    if (!list_results(attempt, true, &request, error) ||
        !list_private_outputs(&attempt->run, &attempt->arena, &request, error))
        return false;
    Results *results = write_results(attempt, db, &request, error);
    if (!results)
        return false;
    if (has_targets(&attempt->plan))
        task_begin_phase(&attempt->task, NULL, "publish", FRACTION_AT_PUBLISHING);
    Targets targets;
    bool ok =
        open_targets(attempt, db, results, &targets, error) && publish(attempt, db, results, &targets, error);
    publisher_close(targets.publisher);
    return ok;
}

static bool check_targets(Attempt *attempt, Db *db, Error *error) {
    Targets targets;
    bool ok = open_targets(attempt, db, NULL, &targets, error) && publisher_check(targets.publisher, error) &&
              engine_targets_plan(attempt, db, targets.types, error);
    publisher_close(targets.publisher);
    return ok;
}

static bool run_and_end(Attempt *attempt, Db *db, Text spec, Error *error) {
    if (!run_steps(attempt, db, spec, error))
        return false;
    if (!attempt->plan.is_dry_run)
        return store_and_publish(attempt, db, error);
    if (attempt->run.has_outputs && !check_targets(attempt, db, error))
        return false;
    return warnings_judge(attempt->plan.spec, &attempt->task, error) &&
           end_job(attempt, db, (JobEnding){.state = JOB_SUCCEEDED}, error);
}

bool attempt_run(Attempt *attempt, Db *db, Text spec, Error *error) {
    if (run_and_end(attempt, db, spec, error))
        return true;
    if (!json_memory_check(error))
        discard_json(attempt);
    return false;
}
