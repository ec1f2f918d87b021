/* Fails each allocation of a job in turn. Every run must give the right answer or `memory_limit`. */
#include "steps/expand/expand.h"
#include "tests/unit/engine.h"

#include "base/json_memory.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(allocation_faults, .timeout = 900);

/* Between them, the specs in sweeps/ have every kind of step and every port that is produced on demand. They
 * are several because the time of a sweep grows with the square of its job. */
typedef struct {
    const char *spec;
    const char *part_of_answer;
} Sweep;

static const Sweep SWEEPS[] = {
    {"tables", "SPOKE0.08"},
    {"reshaping", "bell,bike,1.5"},
    {"hierarchy", "bike|wheel|spoke|wheel"},
    {"nesting", "removed"},
    {"loops", "BIKE|WHEEL|SPOKE"},
    {"links", "need"},
    {"periods", "\"valid_from\":\"2024-01-01\""},
};

/* The caller frees it. */
static char *load_spec(const Sweep *sweep) {
    char path[64];
    snprintf(path, sizeof path, "tests/unit/sweeps/%s.json", sweep->spec);
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "%s", path);
    char *spec = NULL;
    size_t size = 0;
    cr_assert_gt(getdelim(&spec, &size, '\0', file), 0);
    fclose(file);
    return spec;
}

static bool add_cycles(void *context, const Table *batch, Error *error) {
    (void)error;
    for (size_t row = 0; row < batch->row_count; row++)
        buffer_add(context, column_value(&batch->columns[0], row).text);
    return true;
}

static bool run_job(Engine *engine, const char *spec, Buffer *answer) {
    engine_add_file(
        engine, "parts", "parts.csv",
        TEXT("Parts\n\nid;parent;qty\nbike;;\nwheel;bike+spoke;2\nspoke;\"wheel+bike\";0,5\nnut;Wheel;4\n"));
    engine_add_file(engine, "costs", "costs.json",
                    TEXT("[{\"id\": \"spoke\", \"cost\": 0.25}, {\"id\": \"x\", \"cost\": 3}]"));
    engine_add_file(engine, "assembly", "assembly.csv",
                    TEXT("id,parent,qty,cost,title\nbike,,,,BIKE\nwheel,bike,2,,WHEEL\nwheel,spoke,2,,WHEEL\n"
                         "spoke,wheel,0.5,0.25,SPOKE\nspoke,bike,0.5,0.25,SPOKE\nnut,Wheel,4,,NUT\n"
                         "bell,bike,1.5,,BELL\nx,,,3,X\n"));
    engine_add_file(
        engine, "moves", "moves.csv",
        TEXT("co,id,parent,since,until\nX,r,,,\nX,a,r,,\nX,b,r,,2024-01-01\nX,b,a,2024-01-01,\nX,c,d,,\n"
             "X,d,c,,\nX,e,d,2024-01-01,\nY,b,,,\nY,a,b,,\nY,r,a,,\nY,s,r,,\nY,t,gone,,\n"));
    if (!engine_run(engine, spec))
        return false;
    for (size_t i = 0; i < engine->plan.output_count; i++) {
        const char *rows = engine_output(engine, engine->plan.outputs[i].name);
        if (!rows)
            return false;
        buffer_add_string(answer, rows);
    }
    json_write(answer, engine->task.warnings);
    const Findings *findings = expand_findings(&engine->run.steps[engine->plan.outputs[0].step->index]);
    return !findings ||
           rows_send(&engine->task, &findings->cycles, (RowSink){add_cycles, answer}, &engine->error);
}

/* Returns how many allocations the run asked for. */
static size_t run_with_fault(const char *spec, size_t allocation, bool keep_failing, Buffer *right_answer) {
    Engine engine;
    engine_start(&engine);
    engine.task.budget.fail_allocation = allocation;
    engine.task.budget.keep_failing = keep_failing;
    Buffer answer = buffer_make(&engine.unbudgeted);
    if (allocation == 0)
        cr_assert(run_job(&engine, spec, right_answer), "%s", engine.error.detail);
    else if (run_job(&engine, spec, &answer))
        cr_expect(text_equal(buffer_text(&answer), buffer_text(right_answer)),
                  "allocation %zu changed the answer", allocation);
    else
        cr_expect_eq(engine.error.code, ERROR_MEMORY_LIMIT, "allocation %zu in %s: %s", allocation,
                     engine.error.step, engine.error.detail);
    engine_free(&engine);
    cr_expect_eq(engine.task.budget.used, 0, "allocation %zu left memory charged", allocation);
    return engine.task.budget.allocations;
}

static void fail_each_allocation(bool keep_failing) {
    for (const Sweep *sweep = SWEEPS; sweep < SWEEPS + COUNT_OF(SWEEPS); sweep++) {
        char *spec = load_spec(sweep);
        Arena arena = arena_make(NULL);
        Buffer right_answer = buffer_make(&arena);
        size_t count = run_with_fault(spec, 0, false, &right_answer);
        cr_assert_not_null(strstr(buffer_string(&right_answer), sweep->part_of_answer), "%s",
                           buffer_string(&right_answer));
        for (size_t allocation = 1; allocation <= count; allocation++)
            run_with_fault(spec, allocation, keep_failing, &right_answer);
        cr_log_info("%s: failed each of %zu allocations", sweep->spec, count);
        arena_free(&arena);
        free(spec);
    }
}

Test(allocation_faults, one_failure) {
    fail_each_allocation(false);
}

Test(allocation_faults, failures_that_persist) {
    fail_each_allocation(true);
}

/* jansson allocates for every value and key, so the short run fails only one in so many. */
enum { JSON_STRIDE = 11 };

static atomic_size_t json_allocations;
static size_t failing_json_allocation;

static void *allocate_with_fault(size_t size) {
    return ++json_allocations == failing_json_allocation ? NULL : malloc(size);
}

/* Whether the job's answer could be written. */
static bool run_with_json_fault(const char *spec, size_t allocation) {
    json_allocations = 0;
    failing_json_allocation = allocation;
    json_memory_reset();
    Engine engine;
    engine_start(&engine);
    Buffer answer = buffer_make(&engine.unbudgeted);
    bool has_answer = run_job(&engine, spec, &answer) && !answer.failed;
    engine_free(&engine);
    cr_expect_eq(engine.task.budget.used, 0, "allocation %zu left memory charged", allocation);
    return has_answer;
}

Test(allocation_faults, no_answer_after_jansson_has_failed) {
    json_memory_setup(allocate_with_fault);
    size_t stride = text_is(text_of(getenv("ENDURANCE")), "full") ? 1 : JSON_STRIDE;
    for (const Sweep *sweep = SWEEPS; sweep < SWEEPS + COUNT_OF(SWEEPS); sweep++) {
        char *spec = load_spec(sweep);
        cr_assert(run_with_json_fault(spec, 0));
        size_t count = json_allocations;
        cr_assert_gt(count, 100);
        for (size_t allocation = 1; allocation <= count; allocation += stride)
            cr_expect_not(run_with_json_fault(spec, allocation), "%s: allocation %zu went unnoticed",
                          sweep->spec, allocation);
        cr_log_info("%s: failed one in %zu of %zu allocations", sweep->spec, stride, count);
        free(spec);
    }
}
