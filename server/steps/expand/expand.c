/* The `expand` step. Its columns can depend on the hierarchy's depth, so `bind` applies the rules, and `run`
 * only fills the ports. */
#include "steps/expand/build/stages.h"
#include "steps/expand/ports/path_text.h"
#include "steps/expand/ports/ports.h"
#include "table/cast.h"

#include <stdio.h>

bool blame_option(const Step *step, const char *option, Error *error) {
    snprintf(error->step, sizeof error->step, "%s", step->name);
    step_point(step, option, error);
    return false;
}

bool expansion_allow_routes(const Expansion *expansion, const Step *step, const char *option, Error *error) {
    if (!expansion->loops.count)
        return true;
    uint32_t node = 0;
    while (loop_of(&expansion->loops, node) == NO_LOOP)
        node++;
    error_set(error, ERROR_ROUTES_OVER_LOOP,
              "cannot measure routes, since \"%.*s\" is on a loop that is kept",
              TEXT_ARG(expansion->ids.texts[node]));
    error_hint(error, "Set \"loops\" to \"cut\", or mend the loops that the job's /cycles lists.");
    table_locate(step->task, &expansion->rows, expansion->node_rows[node], NULL, error);
    return blame_option(step, option, error);
}

static bool bind_number(Step *step, const char *option, const Scope *scope, Expr **out, Error *error) {
    if (!step_expression(step, json_string_at(step->spec, option), option, scope, out, error))
        return false;
    if (!*out || expr_is_blank(*out) || type_is_number(expr_type(*out)))
        return true;
    const Table *input = step->inputs[0].table;
    size_t count;
    if (expr_is_column(*out))
        column_refuse_type(step->task, input, &input->columns[expr_columns(*out, &count)->column],
                           TYPE_DECIMAL, error);
    else
        error_set(error, ERROR_TYPE_MISMATCH, "\"%s\" must be a number, but it is %s", option,
                  TYPE_NAMES[expr_type(*out)]);
    return blame_option(step, option, error);
}

static bool bind_expressions(Step *step, Expansion *expansion, Error *error) {
    static Column level = {.name = "level", .type = TYPE_INTEGER};
    static const Table PATH = {&level, 1};
    ExpandOptions *options = &expansion->options;
    Scope row = scope_of(&expansion->rows);
    Scope edge = edge_scope(&expansion->rows, &PATH, SIDE_PARENT + 1);
    Scope route = edge_scope(&expansion->rows, &PATH, SIDE_COUNT);
    return step_condition(step, "condition", &edge, &options->condition, error) &&
           step_condition(step, "start", &row, &options->start, error) &&
           step_condition(step, "path_condition", &route, &options->path_condition, error) &&
           bind_number(step, "first_level", &row, &options->first_level, error) &&
           bind_number(step, "weight", &edge, &options->weight, error) &&
           sort_keys_bind(step, "order_by", &expansion->rows, &options->order, error);
}

static ExpandOptions read_options(Step *step) {
    const json_t *spec = step->spec;
    bool is_edge_list = json_object_get(spec, "child") != NULL;
    int64_t max_depth = option_count(spec, "max_depth", ANY_DEPTH);
    Roles roles = {.is_edge_list = is_edge_list};
    roles.id = step_option_column(step, 0, is_edge_list ? "child" : "id");
    roles.parent = step_option_column(step, 0, "parent");
    roles.label = step_option_column(step, 0, "label");
    return (ExpandOptions){.roles = roles,
                           .separator = text_of(option_text(spec, "separator", DEFAULT_SEPARATOR)),
                           .max_depth = max_depth < ANY_DEPTH ? (uint32_t)max_depth : ANY_DEPTH,
                           .include_self = option_flag(spec, "include_self", true),
                           .keeps_loops = strcmp(option_text(spec, "loops", ""), "keep") == 0};
}

static bool choose_roles(Step *step, Roles *roles, Error *error) {
    if (!guess_roles(step, roles, error))
        return false;
    if (roles->id != roles->parent)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "the id and the parent cannot be the same column");
    return blame_option(step, "parent", error);
}

static bool publish_findings(Draft *draft, Error *error) {
    Step *step = draft->step;
    const Roles *roles = &draft->expansion->options.roles;
    Port *port = &step->ports[PORT_PROBLEMS];
    if (!draft_hint(draft, error))
        return false;
    /* No id is looked up from here on, and what follows needs the most memory. */
    arena_release(step->scratch, draft->ids.slots);
    draft->ids.slots = NULL;
    return draft_report_cycles(draft, &step->findings.cycles, error) &&
           trace_sources(step, &port->influences, FROM_EDGES | FROM_CONDITION, error) &&
           problems_publish(draft->problems, port, (InputColumn){0, roles->id},
                            (InputColumn){0, roles->parent}, error);
}

/* A chart of the nodes by level: each bar counts `width` levels. */
static json_t *chart_levels(const Expansion *expansion) {
    enum { MAX_BARS = 100 };
    uint32_t width = expansion->max_level / MAX_BARS + 1;
    uint32_t counts[MAX_BARS] = {0};
    for (uint32_t node = 0; node < expansion->graph.node_count; node++)
        counts[expansion->levels[node] / width]++;
    json_t *bars = json_array();
    for (uint32_t bar = 0; bar <= expansion->max_level / width; bar++)
        json_array_append_new(bars, json_integer(counts[bar]));
    return json_pack("{s:I, s:o}", "width", (json_int_t)width, "nodes", bars);
}

static void summarize(const Draft *draft, uint32_t edge_count) {
    Step *step = draft->step;
    const struct {
        const char *name;
        size_t count;
    } counts[] = {{"rows", step->inputs[0].table->row_count},
                  {"nodes", draft->node_count},
                  {"edges", edge_count},
                  {"tops", draft->top_count},
                  {"reached", draft->expansion->graph.node_count},
                  {"max_level", draft->expansion->max_level}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(step->summary, counts[i].name, json_integer((json_int_t)counts[i].count));
    json_object_set_new(step->summary, "levels", chart_levels(draft->expansion));
}

static bool apply_rules(Draft *draft, Error *error) {
    if (!draft_find_roots(draft, error) || !draft_find_edges(draft, error) ||
        !draft_find_loops(draft, error) || !draft_reach(draft, error) || !publish_findings(draft, error) ||
        !draft_judge(draft, error))
        return false;
    uint32_t edge_count = draft->graph.edge_count;
    if (!draft_settle(draft, error) || !draft_weigh(draft, error))
        return false;
    summarize(draft, edge_count);
    return true;
}

static bool expand_bind(Step *step, Error *error) {
    Error refusal = {0};
    Expansion *expansion = step->state = NEW(step->arena, Expansion, 1, error);
    Draft draft = {step, expansion, NEW(step->arena, Problems, 1, error), &refusal};
    if (!expansion || !draft.problems)
        return false;
    draft.problems->step = step;
    expansion->rows = *step->inputs[0].table;
    expansion->options = read_options(step);
    /* Implied rows can change a column's type, so they come before the expressions. */
    if (!step->misses->code &&
        !(choose_roles(step, &expansion->options.roles, error) && draft_identify(&draft, error)))
        return false;
    if (!bind_expressions(step, expansion, error) || !step_columns_found(step, error) ||
        !apply_rules(&draft, error))
        return false;
    arena_free(step->scratch);
    return nodes_declare(step, error) && closure_declare(step, error) && edges_declare(step, error) &&
           paths_declare(step, &step->ports[PORT_PATHS], error) &&
           paths_declare(step, &step->ports[PORT_CYCLIC_PATHS], error);
}

static bool hand_over_hierarchy(Step *step, Error *error) {
    Expansion *expansion = step->state;
    const Port *nodes = &step->ports[PORT_NODES];
    expansion->hierarchy = (Hierarchy){.nodes = nodes->rows.table,
                                       .node_roles = nodes_roles(step, error),
                                       .closure_roles = closure_roles(step, error),
                                       .is_label_guessed = json_object_get(step->guesses, "label") != NULL,
                                       .is_edge_list = expansion->options.roles.is_edge_list,
                                       .parents = expansion->forest.parents,
                                       .depths = expansion->levels,
                                       .positions = expansion->forest.positions,
                                       .sizes = expansion->forest.sizes,
                                       .is_forest = expansion->is_forest,
                                       .keeps_loops = expansion->options.keeps_loops,
                                       .include_self = expansion->options.include_self};
    if (!expansion->hierarchy.node_roles || !expansion->hierarchy.closure_roles)
        return false;
    step->hierarchy = &expansion->hierarchy;
    return expansion->is_forest || links_fill(step, error);
}

static bool expand_run(Step *step, Error *error) {
    Expansion *expansion = step->state;
    const Port *ports = step->ports;
    return (!(ports[PORT_PATHS].is_wanted || ports[PORT_CYCLIC_PATHS].is_wanted) ||
            paths_fill(step, error)) &&
           (!ports[PORT_CLOSURE].is_wanted || closure_fill(step, error)) &&
           (!ports[PORT_EDGES].is_wanted || edges_fill(step, error)) &&
           forest_number(step->task, step->arena, &expansion->graph, &expansion->forest, error) &&
           nodes_fill(step, error) && hand_over_hierarchy(step, error);
}

static void expand_describe(const Step *step, Buffer *out) {
    const Expansion *expansion = step->state;
    const Roles *roles = &expansion->options.roles;
    const char *condition = json_string_at(step->spec, "condition");
    buffer_format(out, "expands %s under %s", expansion->rows.columns[roles->id].name,
                  expansion->rows.columns[roles->parent].name);
    if (condition)
        buffer_format(out, " where %s", condition);
}

const StepType EXPAND_STEP = {
    .op = "expand",
    .doc =
        "Turns rows that each name a parent into nodes, ancestor-descendant pairs and paths, and reports the "
        "loops, orphans and other faults in them.",
    .options = EXPAND_OPTIONS,
    .ports = EXPAND_PORTS,
    .check = expand_check,
    .bind = expand_bind,
    .run = expand_run,
    .describe = expand_describe,
};
