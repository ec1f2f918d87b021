/* Fails each allocation of a job in turn. Every run must give the right answer or `memory_limit`. */
#include "steps/expand/expand.h"
#include "tests/unit/engine.h"

#include "base/json_memory.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(allocation_faults, .timeout = 900);

/* Every kind of step, and every port that is produced on demand. Backquotes stand for double quotes. */
static const char SPEC[] =
    "{`steps`: ["
    " {`name`: `parts`, `op`: `read`, `upload`: `parts`, `where`: `id IS NOT NULL`},"
    " {`name`: `extra`, `op`: `read`, `rows`: [{`id`: `bell`, `parent`: `bike`, `qty`: 1.50}]},"
    " {`name`: `costs`, `op`: `read`, `upload`: `costs`},"
    " {`name`: `all`, `op`: `union`, `inputs`: [`parts`, `extra`], `source_column`: `from`},"
    " {`name`: `apart`, `op`: `split`, `input`: `all`, `column`: `parent`, `separator`: `+`},"
    " {`name`: `priced`, `op`: `join`, `left`: `apart`, `right`: `costs`, `type`: `full`, `condition`: `cost "
    "> 0`},"
    " {`name`: `kept`, `op`: `filter`, `input`: `priced`, `condition`: `id ~ '^[a-z]' OR id ILIKE 'x%'`},"
    " {`name`: `once`, `op`: `distinct`, `input`: `kept`},"
    " {`name`: `sorted`, `op`: `sort`, `input`: `once`, `by`: [{`column`: `id`, `descending`: true}]},"
    " {`name`: `named`, `op`: `select`, `input`: `sorted`, `keep_others`: true,"
    "  `columns`: [{`name`: `title`, `value`: `upper(id) || coalesce(CAST(cost / 3 AS text), '')`}]},"
    " {`name`: `tree`, `op`: `expand`, `input`: `named`, `id`: `id`, `parent`: `parent`, `label`: `title`,"
    "  `loops`: `cut`, `fail_on`: [],"
    "  `weight`: `coalesce(qty, 1)`, `level_columns`: true, `add`: [`path`, `routes`, `descendant_count`]},"
    " {`name`: `totals`, `op`: `rollup`, `hierarchy`: `tree`, `facts`: `costs`, `node`: `id`,"
    "  `on_unmatched`: `ignore`, `measures`:"
    "  [{`name`: `s`, `aggregate`: `sum`, `of`: `cost`}, {`name`: `n`, `aggregate`: `count_distinct`, `of`: "
    "`cost`}]},"
    " {`name`: `sizes`, `op`: `summarize`, `input`: `tree.closure`, `by`: [`ancestor_id`], `measures`:"
    "  [{`name`: `below`, `aggregate`: `concat`, `of`: `descendant_id`}, {`name`: `m`, `aggregate`: "
    "`stddev`, `of`: `distance`}]},"
    " {`name`: `long`, `op`: `unpivot`, `input`: `extra`, `keep`: `id`},"
    " {`name`: `wide`, `op`: `pivot`, `input`: `long`, `names_from`: `name`, `of`: `value`},"
    " {`name`: `ranked`, `op`: `select`, `input`: `named`, `columns`: {`name`: `w`, `value`:"
    "  `lag(cost, 1, 0) OVER (ORDER BY id) + sum(cost) OVER (PARTITION BY qty > 9 ROWS 1 PRECEDING)`}},"
    " {`name`: `nested`, `op`: `nest`, `input`: `tree`, `levels`: [`level_0`, `level_1`]},"
    " {`name`: `flat`, `op`: `expand`, `input`: `nested`},"
    " {`name`: `listed`, `op`: `nest`, `input`: `tree`, `depth`: `level`, `label`: `node_id`, `ids`: "
    "`value`},"
    " {`name`: `cut`, `op`: `nest`, `input`: `tree`, `path`: `path`},"
    " {`name`: `kinds`, `op`: `rollup`, `hierarchy`: `flat`, `facts`: `cut.rows`, `node`: `level`,"
    "  `measures`: [{`name`: `n`, `aggregate`: `count_distinct`, `of`: `label`}]},"
    " {`name`: `looped`, `op`: `expand`, `input`: `named`, `id`: `id`, `parent`: `parent`, `loops`: `keep`,"
    "  `fail_on`: []},"
    " {`name`: `grouped`, `op`: `rollup`, `hierarchy`: `looped`, `facts`: `named`, `node`: `id`, `by`: `qty`,"
    "  `on_unmatched`: `ignore`, `facts_at`: `all`,"
    "  `measures`: [{`name`: `m`, `aggregate`: `mean`, `of`: `cost`},"
    "   {`name`: `c`, `aggregate`: `concat`, `of`: `id`}]},"
    " {`name`: `owned`, `op`: `expand`, `input`: `named`, `id`: `id`, `parent`: `parent`, `loops`: `solve`,"
    "  `fail_on`: [], `weight`: `0.25`, `inherit`: [`cost`], `skip`: `id = 'bell'`, `add`: [`label_path`]},"
    " {`name`: `shares`, `op`: `rollup`, `hierarchy`: `owned`, `facts`: `owned`, `node`: `node_id`,"
    "  `facts_at`: `all`, `measures`: {`name`: `s`, `aggregate`: `sum`, `of`: `cost`}},"
    " {`name`: `needs`, `op`: `cascade`, `hierarchy`: `tree`, `column`: `need`, `link`: `parent.need * "
    "link.weight`,"
    "  `value`: `coalesce(incoming, 1)`},"
    " {`name`: `lead`, `op`: `rollup`, `hierarchy`: `tree`, `facts`: `tree`, `node`: `node_id`, `shared`: "
    "`longest`,"
    "  `measures`: {`name`: `s`, `aggregate`: `sum`, `of`: `level`}},"
    " {`name`: `changes`, `op`: `diff`, `before`: `tree`, `after`: `flat`, `compare`: [`label`, `qty`]}],"
    " `outputs`: {`nodes`: `tree`, `paths`: `tree.paths`, `loops`: `tree.cyclic_paths`, `edges`: "
    "`tree.edges`,"
    "  `problems`: `tree.problems`, `totals`: `totals`, `sizes`: `sizes`, `closure`: `flat.closure`, "
    "`changes`: `changes`,"
    "  `wide`: `wide`, `ranked`: `ranked`,"
    "  `owned`: `owned.closure`, `held`: `owned.paths`, `shares`: `shares`, `needs`: `needs`, `lead`: `lead`,"
    "  `listed`: `listed`, `kinds`: `kinds`, `lost`: `kinds.unmatched`, `grouped`: `grouped`}}";

/* The time of a sweep grows with the square of its job, so periods and partitions have one of their own. */
static const char DATED_SPEC[] =
    "{`steps`: ["
    " {`name`: `moves`, `op`: `read`, `upload`: `moves`},"
    " {`name`: `dated`, `op`: `expand`, `input`: `moves`, `child`: [`co`, `id`], `parent`: [`co`, `parent`],"
    "  `by`: `co`, `valid`: {`from`: `since`, `to`: `until`}, `fail_on`: [],"
    "  `add`: [`sort_order`, `descendant_count`]},"
    " {`name`: `day`, `op`: `expand`, `input`: `moves`, `id`: `id`, `parent`: `parent`, `as_of`: "
    "`2024-01-01`,"
    "  `on_ambiguous`: `guess`, `fail_on`: []},"
    " {`name`: `same`, `op`: `diff`, `before`: `day`, `after`: `day`},"
    " {`name`: `booked`, `op`: `read`, `rows`: [{`node`: `X|b`, `day`: `2024-01-01`}], `types`: {`day`: "
    "`date`}},"
    " {`name`: `daily`, `op`: `rollup`, `hierarchy`: `dated`, `facts`: `booked`, `node`: `node`, `at`: `day`,"
    "  `measures`: [{`name`: `n`, `aggregate`: `count_all`}]}],"
    " `outputs`: {"
    "  `versions`: `dated`, `pairs`: `dated.closure`, `routes`: `dated.paths`, `faults`: `dated.problems`,"
    "  `same`: `same`, `daily`: `daily`}}";

/* Each test is a process of its own, and may change these. */
static const char *job_spec = SPEC;
static const char *part_of_answer = "bike|wheel|spoke|wheel";

static bool add_cycles(void *context, const Table *batch, Error *error) {
    (void)error;
    for (size_t row = 0; row < batch->row_count; row++)
        buffer_add(context, column_value(&batch->columns[0], row).text);
    return true;
}

static bool run_job(Engine *engine, Buffer *answer) {
    char spec[sizeof SPEC + sizeof DATED_SPEC] = "";
    for (size_t i = 0; job_spec[i]; i++)
        spec[i] = job_spec[i] == '`' ? '"' : job_spec[i];
    engine_add_file(
        engine, "parts", "parts.csv",
        TEXT("Parts\n\nid;parent;qty\nbike;;\nwheel;bike+spoke;2\nspoke;\"wheel+bike\";0,5\nnut;Wheel;4\n"));
    engine_add_file(engine, "costs", "costs.json",
                    TEXT("[{\"id\": \"spoke\", \"cost\": 0.25}, {\"id\": \"x\", \"cost\": 3}]"));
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
    return rows_send(&engine->task,
                     &expand_findings(&engine->run.steps[engine->plan.outputs[0].step->index])->cycles,
                     (RowSink){add_cycles, answer}, &engine->error);
}

/* Returns how many allocations the run asked for. */
static size_t run_with_fault(size_t allocation, bool keep_failing, Buffer *right_answer) {
    Engine engine;
    engine_start(&engine);
    engine.task.budget.fail_allocation = allocation;
    engine.task.budget.keep_failing = keep_failing;
    Buffer answer = buffer_make(&engine.unbudgeted);
    if (allocation == 0)
        cr_assert(run_job(&engine, right_answer), "%s", engine.error.detail);
    else if (run_job(&engine, &answer))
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
    Arena arena = arena_make(NULL);
    Buffer right_answer = buffer_make(&arena);
    size_t count = run_with_fault(0, false, &right_answer);
    cr_assert_not_null(strstr(buffer_string(&right_answer), part_of_answer));
    for (size_t allocation = 1; allocation <= count; allocation++)
        run_with_fault(allocation, keep_failing, &right_answer);
    cr_log_info("failed each of %zu allocations", count);
    arena_free(&arena);
}

Test(allocation_faults, one_failure) {
    fail_each_allocation(false);
}

Test(allocation_faults, failures_that_persist) {
    fail_each_allocation(true);
}

Test(allocation_faults, periods_and_partitions) {
    job_spec = DATED_SPEC;
    part_of_answer = "\"valid_from\":\"2024-01-01\"";
    fail_each_allocation(false);
}

/* jansson allocates for every value and key, so the short run fails only one in so many. */
enum { JSON_STRIDE = 11 };

static atomic_size_t json_allocations;
static size_t failing_json_allocation;

static void *allocate_with_fault(size_t size) {
    return ++json_allocations == failing_json_allocation ? NULL : malloc(size);
}

/* Whether the job's answer could be written. */
static bool run_with_json_fault(size_t allocation) {
    json_allocations = 0;
    failing_json_allocation = allocation;
    json_memory_reset();
    Engine engine;
    engine_start(&engine);
    Buffer answer = buffer_make(&engine.unbudgeted);
    bool has_answer = run_job(&engine, &answer) && !answer.failed;
    engine_free(&engine);
    cr_expect_eq(engine.task.budget.used, 0, "allocation %zu left memory charged", allocation);
    return has_answer;
}

Test(allocation_faults, no_answer_after_jansson_has_failed) {
    json_memory_setup(allocate_with_fault);
    cr_assert(run_with_json_fault(0));
    size_t count = json_allocations;
    cr_assert_gt(count, 1000);
    size_t stride = text_is(text_of(getenv("ENDURANCE")), "full") ? 1 : JSON_STRIDE;
    for (size_t allocation = 1; allocation <= count; allocation += stride)
        cr_expect_not(run_with_json_fault(allocation), "allocation %zu went unnoticed", allocation);
    cr_log_info("failed one in %zu of %zu allocations", stride, count);
}
