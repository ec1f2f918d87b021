#include "steps/rollup/rollup.h"

static const char *const SHARING_RULES[] = {"once", "per_route", NULL};

static const char *const UNMATCHED_RULES[] = {"fail", "ignore", NULL};
static const char *const FACT_PLACES[] = {"all", "leaves", NULL};

static const Option OPTIONS[] = {
    {"facts", OPTION_INPUT, "The rows to total, each of which names a node.", .is_required = true},
    {"hierarchy", OPTION_HIERARCHY, "The `expand` step that draws the hierarchy.", .is_required = true},
    {"node", OPTION_COLUMN, "The facts' column that holds a node's id. Ids are compared as they are spelled.",
     .is_required = true},
    {"measures", OPTION_RECORD, "What to work out over the facts of each node and of all nodes below it.",
     .is_required = true, .is_list = true, .fields = MEASURE_FIELDS},
    {"by", OPTION_COLUMN, "Columns of the facts that divide each node's measures, such as a month.",
     .is_list = true},
    {"shared", OPTION_CHOICE,
     "How a `sum` counts a fact that several routes lead to: `once`, or `per_route`, multiplied by the "
     "weights along each. Every other aggregate sees a fact once. Default: `per_route` if the hierarchy has "
     "a `weight`, else `once`.",
     .choices = SHARING_RULES},
    {"on_unmatched", OPTION_CHOICE,
     "Whether to `fail` on a fact whose node is null or unknown, or to `ignore` it. Default: `fail`, unless "
     "the port `unmatched` is stored or read.",
     .choices = UNMATCHED_RULES},
    {"facts_at", OPTION_CHOICE,
     "Whose facts count: those of `all` nodes, or only those of the `leaves`, when parents hold subtotals. "
     "Default: all, but the job fails if some seem to be counted twice.",
     .choices = FACT_PLACES},
    {0},
};

enum { PORT_RESULT, PORT_UNMATCHED };

static const PortType PORTS[] = {
    {"result",
     "`node_id`, the `by` columns and the measures, in the order of the hierarchy's `nodes`. Without `by` "
     "every node has a row; with it, a row for each group that has facts at or below the node.",
     true},
    {"unmatched", "The facts that name no node."},
    {0},
};

static bool rollup_check(Step *step, Error *error) {
    if (json_array_size(json_object_get(step->spec, "measures")))
        return measures_check(step, error);
    error_set(error, ERROR_INVALID_SPEC, "a roll-up needs at least one measure");
    step_point(step, "measures", error);
    return false;
}

static bool choose_sharing(Rollup *rollup, Error *error) {
    Step *step = rollup->step;
    const Expr *weight = rollup->expansion->options.weight;
    bool is_per_route = json_object_get(step->spec, "shared")
                            ? option_choice(step->spec, "shared", SHARING_RULES) != 0
                            : weight != NULL;
    for (size_t i = 0; is_per_route && i < rollup->measures.count; i++) {
        Measure *measure = &rollup->measures.items[i];
        if (measure->aggregate == AGGREGATE_SUM) {
            rollup->sums_per_route = true;
            measure->is_weighted = weight && expr_type(weight) != TYPE_INTEGER;
        }
    }
    json_object_set_new(step->summary, "shared", json_string(SHARING_RULES[is_per_route]));
    return !rollup->sums_per_route || expansion_allow_routes(rollup->expansion, step, "shared", error);
}

static bool trace_match(const Rollup *rollup, InputColumns *list, Error *error) {
    return trace_column(rollup->step, list, (InputColumn){INPUT_FACTS, rollup->node_column}, error) &&
           trace_column(rollup->step, list, (InputColumn){INPUT_HIERARCHY, NODES_ID}, error);
}

/* What decides which facts are below a node. */
static bool trace_climb(const Rollup *rollup, InputColumns *list, Error *error) {
    return trace_match(rollup, list, error) &&
           trace_column(rollup->step, list, (InputColumn){INPUT_HIERARCHY, NODES_PARENT_ID}, error);
}

static size_t measure_column(const Rollup *rollup, size_t index) {
    return 1 + rollup->by.count + index;
}

static bool declare_result(const Rollup *rollup, Port *port, Error *error) {
    Step *step = rollup->step;
    if (!port_pass(step, port, (InputColumn){INPUT_HIERARCHY, NODES_ID}, NULL, error))
        return false;
    for (size_t i = 0; i < rollup->by.count; i++) {
        InputColumn by = rollup->by.items[i];
        const char *name = rollup->facts->columns[by.column].name;
        if (strcmp(name, "node_id") == 0 && !(name = port_free_name(step, port, name, "input_", error)))
            return false;
        if (!port_pass(step, port, by, name, error) || !trace_column(step, &port->influences, by, error))
            return false;
    }
    if ((rollup->by.count && !trace_climb(rollup, &port->influences, error)) ||
        !measures_declare(step, port, &rollup->measures, error))
        return false;
    for (size_t i = 0; i < rollup->measures.count; i++) {
        Derivation *derivation = &port->derivations[measure_column(rollup, i)];
        bool is_weighed = rollup->sums_per_route && rollup->measures.items[i].aggregate == AGGREGATE_SUM;
        if (!trace_climb(rollup, &derivation->influences, error) ||
            (is_weighed && !trace_weight(step, &derivation->origins, INPUT_HIERARCHY, error)))
            return false;
    }
    return true;
}

static bool rollup_bind(Step *step, Error *error) {
    Port *unmatched = &step->ports[PORT_UNMATCHED];
    Rollup *rollup = step->state = NEW(step->arena, Rollup, 1, error);
    if (!rollup)
        return false;
    *rollup = (Rollup){step, input_expansion(step, INPUT_HIERARCHY), step->inputs[INPUT_FACTS].table,
                       step_option_column(step, INPUT_FACTS, "node")};
    step->passes = PASSES_LISTED;
    rollup->refuses_unmatched =
        strcmp(option_text(step->spec, "on_unmatched", unmatched->is_wanted ? "ignore" : "fail"), "fail") ==
        0;
    rollup->counts_leaves_only = strcmp(option_text(step->spec, "facts_at", ""), "leaves") == 0;
    rollup->checks_double_counts = !json_object_get(step->spec, "facts_at");
    return listed_columns(step, "by", &rollup->by, error) &&
           measures_bind(step, INPUT_FACTS, &rollup->measures, error) && step_columns_found(step, error) &&
           choose_sharing(rollup, error) && declare_result(rollup, &step->ports[PORT_RESULT], error) &&
           port_pass_all(step, unmatched, INPUT_FACTS, error) &&
           trace_match(rollup, &unmatched->influences, error);
}

static bool fill_measure(const Rollup *rollup, Measure *measure, Column *out, Error *error) {
    Step *step = rollup->step;
    const Layout *layout = &rollup->layout;
    Arena scratch = arena_make(&step->task->budget);
    bool ok =
        measure_evaluate(step, &rollup->measures, measure, error) &&
        rollup_check_own_rows(rollup, measure, &scratch, error) &&
        (measure_can_merge(measure) ? rollup_climb : rollup_list)(rollup, measure, &scratch, out, error);
    arena_free(&scratch);
    return ok &&
           (!layout->cells || column_select(step->arena, out, layout->cells, layout->count, out, error));
}

static bool rollup_run(Step *step, Error *error) {
    Rollup *rollup = step->state;
    Port *port = &step->ports[PORT_RESULT];
    uint32_t *fact_nodes = rollup_match(rollup, &step->ports[PORT_UNMATCHED], error);
    if (!fact_nodes || !port->is_wanted)
        return fact_nodes != NULL;
    if (rollup->counts_leaves_only)
        rollup_keep_leaf_facts(rollup, fact_nodes);
    if (!rollup_find_own_rows(rollup, fact_nodes, error) || !rollup_draw_cells(rollup, fact_nodes, error))
        return false;
    for (size_t i = 0; i < rollup->measures.count; i++)
        if (!fill_measure(rollup, &rollup->measures.items[i],
                          &port->rows.table.columns[measure_column(rollup, i)], error))
            return false;
    const Layout *layout = &rollup->layout;
    return port_fill(step, port, INPUT_HIERARCHY, layout->nodes, layout->count, error) &&
           (!rollup->by.count || port_fill(step, port, INPUT_FACTS, layout->facts, layout->count, error));
}

static void rollup_describe(const Step *step, Buffer *out) {
    const Rollup *rollup = step->state;
    buffer_format(out, "totals up %s from %s%s", step->inputs[INPUT_HIERARCHY].step->name,
                  rollup->facts->columns[rollup->node_column].name, rollup->by.count ? " by " : "");
    describe_columns(step, &rollup->by, out);
}

const StepType ROLLUP_STEP = {
    .op = "rollup",
    .doc = "Totals facts up a hierarchy: each node gets measures over its own facts and all those below it.",
    .options = OPTIONS,
    .ports = PORTS,
    .trusts_inputs = true,
    .check = rollup_check,
    .bind = rollup_bind,
    .run = rollup_run,
    .describe = rollup_describe,
};
