/* Cancels a job at each of its checks in turn. Every run must stop there, say so, and free what it held. */
#include "tests/unit/engine.h"

#include <criterion/criterion.h>

TestSuite(cancel, .timeout = 900);

/* Just enough for a loop over the rows to reach a check. */
enum { ROWS = 17000 };

/* `in` is a binary tree by `parent`, and by `parents` a graph with shared children and a loop. */
static const char START[] =
    "{`steps`: [{`name`: `in`, `op`: `read`, `upload`: `file`},"
    " {`name`: `tree`, `op`: `expand`, `input`: `in`, `id`: `id`, `parent`: `parent`},"
    " {`name`: `edges`, `op`: `split`, `input`: `in`, `column`: `parents`, `separator`: `+`},"
    " {`name`: `graph`, `op`: `expand`, `input`: `edges`, `child`: `id`, `parent`: `parents`,"
    "  `loops`: `keep`},"
    " {`name`: `last`, ";

static Text make_file(Arena *arena) {
    Buffer file = buffer_make(arena);
    buffer_add_string(&file, "id,parent,parents,kind,depth,path\n1,,,0,0,a\n");
    for (int id = 2; id <= ROWS; id++)
        buffer_format(&file, "%d,%d,%d+%d,%d,%d,a|%d\n", id, id / 2, id / 2,
                      id == 64 ? 128 : id / 2 + id % 2 - 1 + (id < 4), id % 2, id % 3 ? id % 3 : 1, id);
    return buffer_text(&file);
}

/* Runs the last step again, on the inputs that the first run left. */
static bool run_again(Engine *engine, size_t cancel_at_check) {
    Arena arena = arena_make(&engine->task.budget);
    Step step = engine->plan.steps[engine->plan.step_count - 1];
    PortUse ports[3];
    cr_assert_leq(step.port_count, COUNT_OF(ports));
    for (size_t i = 0; i < step.port_count; i++)
        ports[i] = (PortUse){step.ports[i].type, .is_wanted = true};
    step.ports = ports;
    StepContext context = *engine->run.steps[0].context;
    context.arena = &arena;
    step_run_free(&context.runs[step.index]);
    engine->task.stop = ERROR_NONE;
    engine->task.checks = 0;
    engine->task.cancel_at_check = cancel_at_check;
    error_clear(&engine->error);
    bool ok = step_run(&step, &context, step.type->run, &engine->error);
    arena_free(&arena);
    return ok;
}

/* Backquotes in `options` stand for double quotes. */
static void cancel_at_each_check(const char *options) {
    Engine engine;
    engine_start(&engine);
    engine_add_file(&engine, "file", "file.csv", make_file(&engine.unbudgeted));
    char *spec = arena_format(&engine.unbudgeted, &engine.error, "%s%s}]}", START, options);
    for (char *quote = spec; (quote = strchr(quote, '`'));)
        *quote = '"';
    cr_assert(engine_run(&engine, spec), "%s", engine.error.detail);
    size_t used = engine.task.budget.used;
    cr_assert(run_again(&engine, SIZE_MAX), "%s", engine.error.detail);
    size_t checks = engine.task.checks;
    cr_expect_geq(checks, 2, "%s", options);
    for (size_t check = 1; check <= checks; check++) {
        cr_expect_not(run_again(&engine, check), "check %zu of %s was ignored", check, options);
        cr_expect_eq(engine.error.code, ERROR_CANCELLED, "check %zu: %s", check, engine.error.detail);
        cr_expect_eq(engine.task.checks, check, "the work went on after check %zu of %s", check, options);
        cr_expect_eq(engine.task.budget.used, used, "check %zu left memory charged", check);
    }
    engine_free(&engine);
}

Test(cancel, nest) {
    cancel_at_each_check("`op`: `nest`, `input`: `in`, `levels`: [`kind`, `id`]");
    cancel_at_each_check("`op`: `nest`, `input`: `in`, `path`: `path`");
    cancel_at_each_check("`op`: `nest`, `input`: `in`, `label`: `id`, `depth`: `depth`");
}

#define ROLLUP "`op`: `rollup`, `facts`: `in`, `node`: `id`, `on_unmatched`: `ignore`, "
#define MEASURE(aggregate) "`measures`: {`name`: `m`, `aggregate`: `" aggregate "`, `of`: `depth`}"

Test(cancel, rollup) {
    cancel_at_each_check(ROLLUP "`hierarchy`: `tree`, `by`: `kind`, " MEASURE("sum"));
    cancel_at_each_check(ROLLUP "`hierarchy`: `tree`, " MEASURE("count_distinct"));
    cancel_at_each_check(ROLLUP "`hierarchy`: `graph`, `by`: `kind`, " MEASURE("count_distinct"));
    cancel_at_each_check(ROLLUP "`hierarchy`: `graph`, " MEASURE("mean"));
    cancel_at_each_check(ROLLUP "`hierarchy`: `tree`, `shared`: `longest`, " MEASURE("sum"));
    cancel_at_each_check("`op`: `rollup`, `facts`: `in`, `node`: `depth`, `hierarchy`: `tree`, "
                         "`on_unmatched`: `ignore`, " MEASURE("concat"));
}

Test(cancel, cascade) {
    cancel_at_each_check("`op`: `cascade`, `hierarchy`: `tree`, `column`: `x`, `value`: `incoming + depth`");
}

Test(cancel, diff) {
    cancel_at_each_check("`op`: `diff`, `before`: `tree`, `after`: `graph`, `compare`: [`level`, `kind`]");
}

Test(cancel, reshaping) {
    cancel_at_each_check("`op`: `select`, `input`: `in`, `columns`: {`name`: `w`, `value`: `rank() OVER "
                         "(PARTITION BY kind ORDER BY depth) + min(id) OVER (ROWS 9 PRECEDING)`}");
    cancel_at_each_check("`op`: `unpivot`, `input`: `in`, `columns`: [`kind`, `depth`]");
    cancel_at_each_check("`op`: `pivot`, `input`: `in`, `by`: `id`, `names_from`: `kind`, `of`: `depth`");
}

Test(cancel, a_join_with_an_order) {
    cancel_at_each_check("`op`: `join`, `left`: `in`, `right`: `in`, `keys`: `kind`, `order_by`: `id`");
}
