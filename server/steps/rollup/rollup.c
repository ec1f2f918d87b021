#include "steps/rollup/rollup.h"

#include "table/cast.h"

const char *const SHARING_RULES[] = {"once", "per_route", "longest", NULL};

static const char *const UNMATCHED_RULES[] = {"fail", "ignore", NULL};
static const char *const FACT_PLACES[] = {"all", "leaves", NULL};

static const Option OPTIONS[] = {
    {"facts", OPTION_INPUT, "The rows to total, each of which names a node.", .is_required = true},
    {"hierarchy", OPTION_HIERARCHY, "The `expand` step that draws the hierarchy.", .is_required = true},
    {"node", OPTION_COLUMN,
     "The facts' column that holds a node's id, or the columns of an id of several. Ids are compared as they "
     "are spelled.",
     .is_required = true, .is_list = true, .is_mostly_lone = true},
    {"at", OPTION_COLUMN,
     "The facts' date: each goes up the hierarchy of its own day. It is required for a dated hierarchy, and "
     "only for one."},
    {"measures", OPTION_RECORD, "What to work out over the facts of each node and of all nodes below it.",
     .is_required = true, .is_list = true, .fields = MEASURE_FIELDS},
    {"by", OPTION_COLUMN, "Columns of the facts that divide each node's measures, such as a month.",
     .is_list = true},
    {"shared", OPTION_CHOICE,
     "How a `sum` counts a fact that several routes lead to: `once`, or `per_route`, multiplied by the "
     "weights along each. With `longest` it is a node's own sum plus the largest of its children's totals, "
     "as for lead times. Every other aggregate sees a fact once. Default: `per_route` if the hierarchy has "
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

static const PortType PORTS[] = {
    {"result",
     "`node_id`, the hierarchy's `by` columns, the step's own and the measures, in the order of the "
     "hierarchy's `nodes`. Without `by` "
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

static void choose_sharing(const StepBinder *binder, RollupSettings *settings) {
    const ExpandSettings *hierarchy = input_settings(binder, INPUT_HIERARCHY);
    const Expr *weight = hierarchy->weight;
    settings->shared = weight ? SHARED_PER_ROUTE : SHARED_ONCE;
    if (json_object_get(binder->spec, "shared"))
        settings->shared = option_choice(binder->spec, "shared", SHARING_RULES);
    bool is_per_route = settings->shared == SHARED_PER_ROUTE;
    bool has_fractions = hierarchy->solves_loops || (weight && expr_type(weight) != TYPE_INTEGER);
    for (size_t i = 0; i < settings->measures.count; i++) {
        Measure *measure = &settings->measures.items[i];
        if (measure->aggregate == AGGREGATE_SUM) {
            settings->sums = is_per_route && hierarchy->solves_loops ? SHARED_PER_WALK : settings->shared;
            measure->is_weighted = is_per_route && has_fractions;
        }
    }
}

static bool trace_match(StepBinder *binder, const RollupSettings *settings, InputColumns *list,
                        Error *error) {
    const ExpandSettings *hierarchy = input_settings(binder, INPUT_HIERARCHY);
    for (size_t i = 0; i < settings->node_parts.count; i++)
        if (!trace_column(binder, list, settings->node_parts.items[i], error))
            return false;
    for (size_t i = 0; i < hierarchy->by.count; i++)
        if (!trace_column(binder, list, (InputColumn){INPUT_FACTS, settings->partition_columns[i]}, error) ||
            !trace_column(binder, list, input_by_column(binder, INPUT_HIERARCHY, i), error))
            return false;
    size_t width = binder->inputs[INPUT_HIERARCHY].schema->column_count;
    for (size_t bound = width - 2; is_dated(hierarchy) && bound < width; bound++)
        if (!trace_column(binder, list, (InputColumn){INPUT_HIERARCHY, bound}, error))
            return false;
    return trace_column(binder, list, (InputColumn){INPUT_FACTS, settings->at}, error) &&
           trace_column(binder, list, (InputColumn){INPUT_HIERARCHY, NODES_ID}, error);
}

/* What decides which facts are below a node. */
static bool trace_climb(StepBinder *binder, const RollupSettings *settings, InputColumns *list,
                        Error *error) {
    return trace_match(binder, settings, list, error) &&
           trace_column(binder, list, (InputColumn){INPUT_HIERARCHY, NODES_PARENT_ID}, error);
}

static size_t measure_column(const RollupSettings *settings, size_t index) {
    return settings->first_measure + index;
}

static bool is_partition_column(const StepBinder *binder, const RollupSettings *settings, size_t column) {
    for (size_t i = 0; i < input_settings(binder, INPUT_HIERARCHY)->by.count; i++)
        if (settings->partition_columns[i] == column)
            return true;
    return false;
}

static bool declare_result(StepBinder *binder, RollupSettings *settings, BoundPort *port, Error *error) {
    if (!port_pass(binder, port, (InputColumn){INPUT_HIERARCHY, NODES_ID}, NULL, error) ||
        !input_pass_by(binder, port, INPUT_HIERARCHY, error))
        return false;
    for (size_t i = 0; i < settings->by.count; i++) {
        InputColumn by = settings->by.items[i];
        if (is_partition_column(binder, settings, by.column))
            continue;
        const char *name = binder->inputs[INPUT_FACTS].schema->columns[by.column].name;
        if (strcmp(name, "node_id") == 0 && !(name = port_free_name(binder, port, name, "input_", error)))
            return false;
        if (!port_pass(binder, port, by, name, error) || !trace_column(binder, &port->influences, by, error))
            return false;
    }
    settings->first_measure = port->schema.column_count;
    if ((settings->by.count && !trace_climb(binder, settings, &port->influences, error)) ||
        !measures_declare(binder, port, &settings->measures, error))
        return false;
    for (size_t i = 0; i < settings->measures.count; i++) {
        Derivation *derivation = &port->derivations[measure_column(settings, i)];
        bool is_weighed =
            settings->shared == SHARED_PER_ROUTE && settings->measures.items[i].aggregate == AGGREGATE_SUM;
        if (!trace_climb(binder, settings, &derivation->influences, error) ||
            (is_weighed && !trace_weight(binder, &derivation->origins, INPUT_HIERARCHY, error)))
            return false;
    }
    return true;
}

static bool find_partition_columns(StepBinder *binder, RollupSettings *settings, Error *error) {
    const InputColumns *by = &input_settings(binder, INPUT_HIERARCHY)->by;
    const Table *rows = binder->inputs[INPUT_HIERARCHY].step->inputs[0].schema;
    settings->partition_columns = NEW(binder->arena, size_t, by->count, error);
    for (size_t i = 0; settings->partition_columns && i < by->count; i++)
        settings->partition_columns[i] =
            table_find(binder->inputs[INPUT_FACTS].schema, rows->columns[by->items[i].column].name);
    return settings->partition_columns != NULL;
}

static bool check_node_parts(const StepBinder *binder, const RollupSettings *settings, Error *error) {
    size_t count = settings->node_parts.count,
           wanted = input_settings(binder, INPUT_HIERARCHY)->id_parts.count;
    if (count == 1 || wanted == 1 || count == wanted)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"node\" has %zu columns, but the hierarchy's ids have %zu", count,
              wanted);
    return blame_option(binder->step, "node", error);
}

static bool check_dates(const StepBinder *binder, const RollupSettings *settings, Error *error) {
    const char *name = binder->step->inputs[INPUT_HIERARCHY].step->name;
    const Table *facts = binder->inputs[INPUT_FACTS].schema, *nodes = binder->inputs[INPUT_HIERARCHY].schema;
    bool has_dates = settings->at != NO_COLUMN;
    if (has_dates != is_dated(input_settings(binder, INPUT_HIERARCHY))) {
        error_set(error, ERROR_INVALID_SPEC, "\"%s\" is %s", name,
                  has_dates ? "not dated, so \"at\" has no use" : "dated, so the facts need \"at\"");
        error_hint(error, "%s",
                   has_dates
                       ? "Leave \"at\" out, or give that step \"valid\" and no \"as_of\"."
                       : "Set \"at\" to the facts' date. Or give that step an \"as_of\", to total all facts "
                         "up the hierarchy of one day.");
        return blame_option(binder->step, "at", error);
    }
    if (!has_dates)
        return true;
    const Column *dates = &facts->columns[settings->at];
    Type wanted = nodes->columns[nodes->column_count - 1].type;
    bool has_instants =
        dates->type == TYPE_DATE || dates->type == TYPE_TIMESTAMP || dates->type == TYPE_INTEGER;
    if (!has_instants && !dates->is_blank) {
        column_refuse_type(binder->task, facts, dates, wanted, error);
        return blame_option(binder->step, "at", error);
    }
    /* Unlike a sum, the longest route over facts of several days is no route of any one hierarchy. */
    if (settings->sums != SHARED_LONGEST || lists_column(&settings->by, settings->at))
        return true;
    error_set(error, ERROR_INVALID_SPEC,
              "\"%s\" is dated, and the longest route needs the facts of one instant", name);
    error_hint(error, "Add \"%s\" to \"by\", for a route on each day. Or give that step an \"as_of\".",
               dates->name);
    return blame_option(binder->step, "shared", error);
}

static bool rollup_bind(StepBinder *binder, Error *error) {
    const json_t *spec = binder->spec;
    BoundPort *unmatched = &binder->ports[PORT_UNMATCHED];
    RollupSettings *settings = NEW(binder->arena, RollupSettings, 1, error);
    if (!settings)
        return false;
    binder->details = settings;
    binder->passes = PASSES_LISTED;
    if (!bind_id_parts(binder, "node", &settings->node_parts, error) ||
        !find_partition_columns(binder, settings, error))
        return false;
    settings->at = bind_option_column(binder, INPUT_FACTS, "at");
    settings->refuses_unmatched = json_object_get(spec, "on_unmatched")
                                      ? option_choice(spec, "on_unmatched", UNMATCHED_RULES) == 0
                                      : !binder->step->ports[PORT_UNMATCHED].is_wanted;
    settings->counts_leaves_only = option_choice(spec, "facts_at", FACT_PLACES) != 0;
    settings->checks_double_counts = !json_object_get(spec, "facts_at");
    if (!bind_column_list(binder, "by", &settings->by, error) ||
        !measures_bind(binder, INPUT_FACTS, &settings->measures, error) || !bind_found_all(binder, error))
        return false;
    choose_sharing(binder, settings);
    if (!check_node_parts(binder, settings, error) || !check_dates(binder, settings, error))
        return false;
    return declare_result(binder, settings, &binder->ports[PORT_TOTALS], error) &&
           port_pass_all(binder, unmatched, INPUT_FACTS, error) &&
           trace_match(binder, settings, &unmatched->influences, error);
}

static bool is_at_leaf(const Rollup *rollup, size_t fact, uint32_t node) {
    const Timelines *timelines = &rollup->expansion->timelines;
    Moment until = 0;
    if (rollup->moments)
        return !history_at(&timelines->children, timelines->keys[node], rollup->moments[fact], &until);
    return column_value(&rollup->run->inputs[INPUT_HIERARCHY].table->columns[NODES_IS_LEAF], node).integer;
}

static void keep_leaf_facts(const Rollup *rollup, uint32_t *fact_nodes) {
    for (size_t row = 0; row < rollup->facts->row_count; row++)
        if (fact_nodes[row] != NO_ROW && !is_at_leaf(rollup, row, fact_nodes[row]))
            fact_nodes[row] = NO_ROW;
}

/* Drawing the cells turns the facts' nodes into cells, which the nodes of a loop share. */
static bool keep_fact_nodes(Rollup *rollup, const uint32_t *fact_nodes, Error *error) {
    size_t count = rollup->facts->row_count;
    uint32_t *copy = NEW(rollup->run->scratch, uint32_t, count, error);
    rollup->fact_nodes = copy ? memcpy(copy, fact_nodes, count * sizeof *copy) : NULL;
    return copy != NULL;
}

bool rollup_refuse_total(const Rollup *rollup, const Measure *measure, uint32_t node, Error *error) {
    const Expansion *expansion = rollup->expansion;
    error_set(error, ERROR_OVERFLOW, "at the node \"%.*s\", the measure \"%s\" is out of range",
              TEXT_ARG(expansion->ids.texts[node]), measure->name);
    table_locate(rollup->run->task, &expansion->rows, expansion->node_rows[node], NULL, error);
    return false;
}

static bool fill_measure(const Rollup *rollup, size_t index, Arena *scratch, Column *out, Error *error) {
    const ResultRows *rows = &rollup->result;
    Measure measure;
    if (!measure_evaluate(rollup->run, &rollup->settings->measures, index, &measure, error))
        return false;
    if (!rollup_check_own_rows(rollup, &measure, scratch, error))
        return false;
    Sharing sharing = measure.aggregate == AGGREGATE_SUM ? rollup->settings->sums : SHARED_ONCE;
    /* The other sums are checked as they climb. */
    if ((sharing == SHARED_PER_WALK || sharing == SHARED_LONGEST) &&
        !rollup_check_subtotals(rollup, &measure, NULL, *out, error))
        return false;
    if (sharing == SHARED_PER_WALK)
        return rollup_solve(rollup, &measure, scratch, out, error);
    bool ok = sharing == SHARED_LONGEST     ? rollup_longest(rollup, &measure, out, error)
              : measure_can_merge(&measure) ? rollup_climb(rollup, &measure, scratch, out, error)
                                            : rollup_list(rollup, &measure, scratch, out, error);
    if (!ok)
        return false;
    return !rows->cells || column_select(rollup->run->arena, out, rows->cells, rows->count, out, error);
}

static bool fill_result(const Rollup *rollup, Port *port, Error *error) {
    StepRun *run = rollup->run;
    const RollupSettings *settings = rollup->settings;
    const ResultRows *rows = &rollup->result;
    for (size_t i = 0; i < settings->measures.count; i++) {
        Arena scratch = arena_make(&run->task->budget);
        bool ok =
            fill_measure(rollup, i, &scratch, &port->rows.table.columns[measure_column(settings, i)], error);
        arena_free(&scratch);
        if (!ok)
            return false;
    }
    return port_fill(run, port, INPUT_HIERARCHY, rows->nodes, rows->count, error) &&
           (!settings->by.count || port_fill(run, port, INPUT_FACTS, rows->facts, rows->count, error));
}

static bool rollup_run(StepRun *run, Error *error) {
    const RollupSettings *settings = run->bound->details;
    Rollup rollup = {run, settings, input_expansion(run, INPUT_HIERARCHY), run->inputs[INPUT_FACTS].table};
    json_object_set_new(run->summary, "shared", json_string(SHARING_RULES[settings->shared]));
    bool follows_routes = settings->sums == SHARED_PER_ROUTE || settings->sums == SHARED_LONGEST;
    if (follows_routes && !expansion_allow_routes(rollup.expansion, run->task, error))
        return blame_option(run->step, "shared", error);
    uint32_t *fact_nodes = rollup_match(&rollup, &run->ports[PORT_UNMATCHED], error);
    if (!fact_nodes || !run->ports[PORT_TOTALS].is_wanted)
        return fact_nodes != NULL;
    if (settings->counts_leaves_only)
        keep_leaf_facts(&rollup, fact_nodes);
    if (!rollup_find_own_rows(&rollup, fact_nodes, error))
        return false;
    if (settings->sums == SHARED_PER_WALK && !keep_fact_nodes(&rollup, fact_nodes, error))
        return false;
    if (!rollup_draw_cells(&rollup, fact_nodes, error))
        return false;
    return fill_result(&rollup, &run->ports[PORT_TOTALS], error);
}

static void rollup_describe(const BoundStep *bound, Buffer *out) {
    const RollupSettings *settings = bound->details;
    buffer_format(out, "totals up %s from ", bound->step->inputs[INPUT_HIERARCHY].step->name);
    describe_columns(bound, &settings->node_parts, out);
    if (settings->at != NO_COLUMN)
        buffer_format(out, " at %s", bound->inputs[INPUT_FACTS].schema->columns[settings->at].name);
    buffer_add_string(out, settings->by.count ? " by " : "");
    describe_columns(bound, &settings->by, out);
}

const StepType ROLLUP_STEP = {
    .op = "rollup",
    .doc = "Totals facts up a hierarchy: each node gets measures over its own facts and all those below it.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_GROUPED,
    .trusts_inputs = true,
    .check = rollup_check,
    .bind = rollup_bind,
    .run = rollup_run,
    .describe = rollup_describe,
};
