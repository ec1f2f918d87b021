/* A plan is bound from its sources' schemas alone: there is no file, no database and no row here. */
#include "plan/trace.h"
#include "tests/unit/engine.h"

#include <criterion/criterion.h>

TestSuite(bind, .timeout = 60);

static Column units[] = {{"unit", TYPE_TEXT}, {"part_of", TYPE_TEXT}, {"site", TYPE_INTEGER}};
static Column sites[] = {{"site", TYPE_INTEGER}, {"city", TYPE_TEXT}, {"share", TYPE_DECIMAL}};
static Column costs[] = {{"unit", TYPE_TEXT}, {"month", TYPE_DATE}, {"amount", TYPE_INTEGER}};

static const StepSource UNITS = {{units, COUNT_OF(units)}, .connection = "hr", .table = "units"};
static const StepSource SITES = {{sites, COUNT_OF(sites)}, .connection = "hr", .table = "sites"};
static const StepSource COSTS = {{costs, COUNT_OF(costs)}, .connection = "hr", .table = "costs"};

enum { PLACED = 3, TREE, TOTALS };

/* Backquotes stand for double quotes. The blanks take the join's keys, and the measure's column. */
#define SPEC                                                                                    \
    "{`steps`: [{`name`: `units`, `op`: `read`, `table`: `units`},"                             \
    "{`name`: `sites`, `op`: `read`, `table`: `sites`},"                                        \
    "{`name`: `costs`, `op`: `read`, `table`: `costs`, `where`: `amount > 0`},"                 \
    "{`name`: `placed`, `op`: `join`, `left`: `units`, `right`: `sites` %s},"                   \
    "{`name`: `tree`, `op`: `expand`, `input`: `placed`, `id`: `unit`, `parent`: `part_of`,"    \
    " `label`: `city`, `weight`: `share`, `level_columns`: 1},"                                 \
    "{`name`: `totals`, `op`: `rollup`, `hierarchy`: `tree`, `facts`: `costs`, `node`: `unit`," \
    " `by`: `month`, `measures`: {`name`: `total`, `aggregate`: `sum`, `of`: `%s`}}]}"

static const BoundStep *const *bind_spec(Engine *engine, const char *keys, const char *measured) {
    static const StepSource *const SOURCES[TOTALS + 1] = {&UNITS, &SITES, &COSTS};
    engine_start(engine);
    char *text = arena_format(&engine->arena, &engine->error, SPEC, keys, measured);
    for (char *quote = text; (quote = strchr(quote, '`'));)
        *quote = '"';
    json_t *spec = json_parse(text_of(text), NULL, &engine->error);
    cr_assert(spec && plan_make(&engine->plan, &engine->arena, spec, &engine->error), "%s",
              engine->error.detail);
    json_decref(spec);
    return plan_bind(&engine->plan, SOURCES, &engine->task, &engine->arena, &engine->error);
}

static const char *columns_of(Engine *engine, const BoundPort *port) {
    Buffer out = buffer_make(&engine->arena);
    for (size_t i = 0; i < port->schema.column_count; i++)
        buffer_format(&out, "%s%s %s", i ? ", " : "", port->schema.columns[i].name,
                      TYPE_NAMES[port->schema.columns[i].type]);
    return buffer_string(&out);
}

Test(bind, a_join_an_expand_and_a_rollup_from_schemas_alone) {
    Engine engine;
    const BoundStep *const *bound = bind_spec(&engine, ", `keys`: `site`", "amount");
    cr_assert(bound, "%s", engine.error.detail);
    cr_expect_str_eq(columns_of(&engine, &bound[PLACED]->ports[0]),
                     "unit text, part_of text, site integer, city text, share decimal");
    cr_expect_str_eq(columns_of(&engine, &bound[TREE]->ports[0]),
                     "node_id text, parent_id text, root_id text, label text, level integer, "
                     "load_level integer, is_leaf boolean, child_count integer, level_0 text, "
                     "unit text, part_of text, site integer, city text, share decimal");
    cr_expect_str_eq(columns_of(&engine, &bound[TREE]->ports[1]),
                     "ancestor_id text, descendant_id text, distance integer, weight decimal");
    cr_expect_str_eq(columns_of(&engine, &bound[TOTALS]->ports[0]),
                     "node_id text, month date, total decimal");

    Buffer origins = buffer_make(&engine.arena);
    describe_columns(bound[TOTALS], &bound[TOTALS]->ports[0].derivations[2].origins, &origins);
    cr_expect_str_eq(buffer_string(&origins), "amount, share");

    json_t *tools = json_array();
    for (size_t i = 0; i <= TOTALS; i++)
        cr_assert(trace_step(bound[i], &engine.arena, tools, &engine.error));
    cr_expect_str_eq(json_string_at(json_array_get(tools, PLACED), "action"), "left joins on site");
    cr_expect_str_eq(json_string_at(json_array_get(tools, TOTALS), "role"), "GROUP_BY");
    json_decref(tools);
    engine_free(&engine);
}

Test(bind, an_unknown_column_is_found_before_any_row_is_read) {
    Engine engine;
    cr_expect_null(bind_spec(&engine, ", `keys`: `site`", "amuont"));
    cr_expect_eq(engine.error.code, ERROR_UNKNOWN_COLUMN);
    cr_expect_str_eq(engine.error.pointer, "/steps/5/measures/0/of");
    engine_free(&engine);
}

Test(bind, an_option_that_must_be_guessed_is_asked_for) {
    Engine engine;
    cr_expect_null(bind_spec(&engine, "", "amount"));
    cr_expect_eq(engine.error.code, ERROR_INVALID_SPEC);
    cr_expect_str_eq(engine.error.pointer, "/steps/3/keys");
    engine_free(&engine);
}
