/* A spec, checked and run. Every upload is one small hierarchy, and there is no database. */
#include "plan/run.h"
#include "plan/submission.h"
#include "tests/fuzz/support.h"

static const char UPLOAD[] = "id,parent,name,qty,since\n"
                             "a,,Top,1,2024-01-31\nb,a,Left,2.5,\nc,a,Right,3,2023-05-01\nd,b,Both,,\n"
                             "d,c,Both,4,2024-02-29\ne,f,Loop,1,\nf,e,Loop,1,\ng,x,Lost,-1,\n";

static bool read_upload(void *context, const char *id, Arena *arena, File *out, Error *error) {
    (void)context, (void)id;
    return trial_file(arena, text_of(UPLOAD), out, error);
}

static bool refuse_table(void *context, const char *place, const char *name, Arena *arena, Table *out,
                         Error *error) {
    (void)context, (void)place, (void)name, (void)arena, (void)out;
    return FAIL(error, ERROR_UNKNOWN_TABLE, "there is no database");
}

static bool refuse_hierarchy(void *context, const HierarchyQuery *query, Arena *arena, StoredHierarchy *out,
                             Error *error) {
    (void)context, (void)query, (void)arena, (void)out;
    return FAIL(error, ERROR_UNKNOWN_JOB, "there is no database");
}

static bool check_batch(void *context, const Table *batch, Error *error) {
    (void)context, (void)error;
    for (size_t i = 0; i < batch->column_count; i++)
        check_column(&batch->columns[i], batch->row_count);
    return true;
}

static bool run_plan(Trial *trial, Plan *plan) {
    Sources sources = {.read_upload = read_upload,
                       .describe_table = refuse_table,
                       .read_output = refuse_table,
                       .read_hierarchy = refuse_hierarchy};
    PlanRun run;
    bool ok = plan_run(&run, plan, &trial->task, &trial->arena, &sources, &trial->error);
    for (size_t i = 0; ok && run.has_outputs && i < plan->output_count; i++)
        ok = rows_send(&trial->task, output_rows(&run, &plan->outputs[i]), (RowSink){check_batch},
                       &trial->error);
    plan_run_free(&run);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Trial trial;
    Plan plan = {0};
    trial_start(&trial);
    Submission submission = {.spec = {(const char *)data, size}};
    json_t *spec = submission_to_spec(&submission, &trial.task.budget, &trial.error);
    bool ok = spec && plan_make(&plan, &trial.arena, spec, &trial.error) && run_plan(&trial, &plan);
    json_decref(spec);
    plan_free(&plan);
    trial_end(&trial, ok);
    return 0;
}
