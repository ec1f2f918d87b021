/* `expand` under a failing allocator and a stop flag, with options that between them take every branch that
 * allocates. Its rules are tested through the API. */
#include "steps/expand/expand.h"
#include "tests/unit/engine.h"

#include <criterion/criterion.h>

TestSuite(expand, .timeout = 900);

static const char TANGLE[] =
    "id,parent,name,qty\n"
    "top,,Top,1\nhen,top,Hen,2\negg,hen,,0.5\nhen,egg,Hen,1\negg,top,Egg,3\negg,top,Egg,4\n"
    "lost,TOP,Lost,1\nup,down,Up,1\ndown,up,Down,1\nunder,up,Under,1\n,top,,1\n";
static const char NUMBERS[] = "a,b,title\n1,,x\n2,1,y\n3,1,\n4,2,z\n";
static const char EDGES[] = "from,to\n1,2\n1,3\n2,4\n2,5\n3,5\n";

static const struct {
    const char *file;
    const char *options;
} JOBS[] = {
    {TANGLE, "\"root_values\": [\"0\"], \"weight\": \"qty\", \"loops\": \"cut\", \"duplicate_weights\": "
             "\"sum\", \"order_by\": "
             "[\"name\"],"
             "\"level_columns\": true, \"add\": [\"label_path\", \"descendant_count\", \"routes\", "
             "\"edge_columns\"]"},
    {TANGLE, "\"orphans\": \"adopt\", \"adopt_into\": \"hen\", \"condition\": \"qty <= parent.qty * 9\", "
             "\"loops\": \"keep\","
             "\"path_condition\": \"path.level < start.qty + 3\", \"add\": [\"descendant_count\"]"},
    {TANGLE,
     "\"start\": \"qty < 2\", \"max_depth\": 0, \"first_level\": \"1\", \"path_condition\": \"qty > 0\""},
    {NUMBERS, "\"add\": [\"path\", \"sort_order\"]"},
    {EDGES, "\"include_self\": false"},
};

static const char *const PORTS[] = {"nodes", "closure", "edges", "paths", "cyclic_paths", "problems"};

static bool add_lines(void *context, const Table *batch, Error *error) {
    for (size_t row = 0; row < batch->row_count; row++)
        buffer_add(context, column_value(&batch->columns[0], row).text);
    return buffer_check(context, error);
}

static bool run_expand(Engine *engine, Text file, const char *options) {
    Buffer spec = buffer_make(&engine->unbudgeted);
    buffer_format(&spec,
                  "{\"steps\": [{\"name\": \"in\", \"op\": \"read\", \"upload\": \"file\"},"
                  "{\"name\": \"tree\", \"op\": \"expand\", \"input\": \"in\", %s}], \"outputs\": {",
                  options);
    for (size_t i = 0; i < COUNT_OF(PORTS); i++)
        buffer_format(&spec, "%s\"%s\": \"tree.%s\"", i ? "," : "", PORTS[i], PORTS[i]);
    buffer_add_string(&spec, "}}");
    engine_add_file(engine, "file", "file.csv", file);
    return engine_run(engine, buffer_string(&spec));
}

static bool answer_job(Engine *engine, size_t job, Buffer *answer) {
    if (!run_expand(engine, text_of(JOBS[job].file), JOBS[job].options))
        return false;
    for (size_t i = 0; i < COUNT_OF(PORTS); i++) {
        const char *rows = engine_output(engine, PORTS[i]);
        if (!rows)
            return false;
        buffer_add_string(answer, rows);
    }
    json_write(answer, engine->task.warnings);
    const Rows *cycles = &expand_findings(&engine->run.steps[1])->cycles;
    return rows_send(&engine->task, cycles, (RowSink){add_lines, answer}, &engine->error);
}

static void fail_each_allocation(size_t job) {
    Engine sound;
    engine_start(&sound);
    Buffer right = buffer_make(&sound.unbudgeted);
    cr_assert(answer_job(&sound, job, &right), "job %zu: %s", job, sound.error.detail);
    for (size_t allocation = 1; allocation <= sound.task.budget.allocations; allocation++) {
        Engine engine;
        engine_start(&engine);
        engine.task.budget.fail_allocation = allocation;
        Buffer answer = buffer_make(&engine.unbudgeted);
        if (answer_job(&engine, job, &answer))
            cr_expect_str_eq(buffer_string(&answer), buffer_string(&right), "job %zu, allocation %zu", job,
                             allocation);
        else
            cr_expect_eq(engine.error.code, ERROR_MEMORY_LIMIT, "job %zu, allocation %zu: %s", job,
                         allocation, engine.error.detail);
        engine_free(&engine);
        cr_expect_eq(engine.task.budget.used, 0, "job %zu, allocation %zu left memory charged", job,
                     allocation);
    }
    engine_free(&sound);
}

Test(expand, a_failed_allocation_gives_memory_limit_or_the_right_answer) {
    for (size_t job = 0; job < COUNT_OF(JOBS); job++)
        fail_each_allocation(job);
}

typedef struct {
    Task *task;
    size_t batches;
} Canceller;

static bool cancel_at_once(void *context, const Table *batch, Error *error) {
    (void)batch;
    (void)error;
    Canceller *canceller = context;
    canceller->batches++;
    task_stop(canceller->task, ERROR_CANCELLED);
    return true;
}

Test(expand, every_streamed_port_stops_after_the_batch_that_is_cancelled) {
    static const char *const STREAMED[] = {"closure", "paths", "cyclic_paths", "problems"};
    Arena arena = arena_make(NULL);
    Buffer file = buffer_make(&arena);
    buffer_add_string(&file, "id,parent\ntop,\n");
    for (int i = 0; i < 2 * BATCH_ROWS; i++)
        buffer_format(&file, "n%d,top\ntop,n%d\n", i, i);
    Engine engine;
    engine_start(&engine);
    cr_assert(run_expand(&engine, buffer_text(&file), "\"id\": \"id\""), "%s", engine.error.detail);
    const StepRun *run = &engine.run.steps[1];
    size_t tried = 0;
    for (const Port *port = run->ports; port < run->ports + run->step->port_count; port++) {
        const char *name = run->step->ports[port - run->ports].type->name;
        if (!port->rows.produce)
            continue;
        Canceller canceller = {&engine.task};
        engine.task.stop = ERROR_NONE;
        cr_expect_not(port->rows.produce(port->rows.state, &engine.task, &engine.arena,
                                         (RowSink){cancel_at_once, &canceller}, &engine.error));
        cr_expect_eq(engine.error.code, ERROR_CANCELLED);
        cr_expect_eq(canceller.batches, 1, "%s", name);
        cr_expect_str_eq(name, STREAMED[tried++]);
    }
    cr_expect_eq(tried, COUNT_OF(STREAMED));
    engine_free(&engine);
    arena_free(&arena);
}
