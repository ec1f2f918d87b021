#include "steps/diff/diff.h"

#include "table/cast.h"

static const Option OPTIONS[] = {
    {"before", OPTION_HIERARCHY, "The `expand` step of the old hierarchy.", .is_required = true},
    {"after", OPTION_HIERARCHY, "The `expand` step of the new one. Nodes are matched by id.",
     .is_required = true},
    {"compare", OPTION_COLUMN,
     "Columns of both steps' `nodes` whose changes are reported, or `weight` for the edges' weights. "
     "Default: `label` and `weight`, each if both steps have one.",
     .is_list = true},
    {0},
};

static const PortType PORTS[] = {
    {"result",
     "A row for each change: `node_id`, `change` (`added`, `removed`, `moved`, `carried` or `changed`), "
     "`old_parent_id`, `new_parent_id`, `column`, `old_value` and `new_value`.",
     true},
    {0},
};

/* What a column comes from, as flags. */
enum {
    OLD_PARENTS = 1 << 0,
    NEW_PARENTS = 1 << 1,
    OLD_VALUES = 1 << 2,
    NEW_VALUES = 1 << 3,
    IDS = 1 << 4,
    VALUES = OLD_VALUES | NEW_VALUES,
    EVERYTHING = IDS | OLD_PARENTS | NEW_PARENTS | VALUES,
};

static const struct {
    const char *name;
    unsigned origins;
    unsigned influences;
} COLUMNS[] = {
    [DIFF_NODE_ID] = {"node_id", IDS},
    [DIFF_CHANGE] = {"change", EVERYTHING},
    [DIFF_OLD_PARENT_ID] = {"old_parent_id", OLD_PARENTS},
    [DIFF_NEW_PARENT_ID] = {"new_parent_id", NEW_PARENTS},
    [DIFF_COLUMN] = {"column", .influences = VALUES},
    [DIFF_OLD_VALUE] = {"old_value", OLD_VALUES},
    [DIFF_NEW_VALUE] = {"new_value", NEW_VALUES},
};

static bool trace_versions(const Diff *diff, InputColumns *list, unsigned sources, Error *error) {
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        if (((sources & IDS) && !trace_column(diff->step, list, (InputColumn){version, NODES_ID}, error)) ||
            ((sources & (OLD_PARENTS << version)) &&
             !trace_column(diff->step, list, (InputColumn){version, NODES_PARENT_ID}, error)))
            return false;
        for (size_t i = 0; (sources & (OLD_VALUES << version)) && i < diff->compared_count; i++) {
            InputColumn column = {version, diff->compared[i].columns[version]};
            if (!(diff->compared[i].is_weight ? trace_weight(diff->step, list, version, error)
                                              : trace_column(diff->step, list, column, error)))
                return false;
        }
    }
    return true;
}

static const Compared WEIGHT = {"weight", .is_weight = true, .is_by_row = true};

static bool find_compared(Diff *diff, Error *error) {
    Step *step = diff->step;
    const json_t *names = json_object_get(step->spec, "compare");
    bool *is_listed = NEW(step->scratch, bool, step->inputs[AFTER].table->column_count, error);
    diff->compared = NEW(step->arena, Compared, step->inputs[AFTER].table->column_count + 1, error);
    if (!is_listed || !diff->compared)
        return false;
    const ExpandOptions *before = &diff->versions[BEFORE].expansion->options;
    const ExpandOptions *after = &diff->versions[AFTER].expansion->options;
    bool has_weights = before->weight && after->weight, lists_weight = false;
    if (!names && before->roles.label != NO_COLUMN && after->roles.label != NO_COLUMN)
        diff->compared[diff->compared_count++] = (Compared){"label", {NODES_LABEL, NODES_LABEL}};
    if (!names && has_weights)
        diff->compared[diff->compared_count++] = WEIGHT;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *option = arena_format(step->scratch, error, "compare/%zu", i);
        if (!option)
            return false;
        if (has_weights && strcmp(name, WEIGHT.name) == 0 &&
            table_find(step->inputs[AFTER].table, name) == NO_COLUMN) {
            if (!lists_weight)
                diff->compared[diff->compared_count++] = WEIGHT;
            lists_weight = true;
            continue;
        }
        size_t now = step_column(step, AFTER, name, option);
        size_t was = now == NO_COLUMN ? NO_COLUMN : step_column(step, BEFORE, name, option);
        if (was == NO_COLUMN || is_listed[now])
            continue;
        is_listed[now] = true;
        diff->compared[diff->compared_count++] =
            (Compared){step->inputs[AFTER].table->columns[now].name, {was, now}};
    }
    return step_columns_found(step, error);
}

static bool diff_bind(Step *step, Error *error) {
    Port *port = step->ports;
    Diff *diff = step->state = NEW(step->arena, Diff, 1, error);
    if (!diff)
        return false;
    *diff = (Diff){step, {{input_expansion(step, BEFORE)}, {input_expansion(step, AFTER)}}};
    step->passes = PASSES_LISTED;
    if (!find_compared(diff, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        if (!port_add(step, port, COLUMNS[i].name, TYPE_TEXT, "compared", error) ||
            !trace_versions(diff, &port_last(port)->origins, COLUMNS[i].origins, error) ||
            !trace_versions(diff, &port_last(port)->influences, COLUMNS[i].influences, error))
            return false;
    return trace_versions(diff, &port->influences, EVERYTHING, error);
}

/* A stored result keeps a number or a date but not its spelling, so these go by value. Against text, the
 * spellings are compared: 7 is not 007. */
static bool find_values(const Diff *diff, Compared *compared, Error *error) {
    const Step *step = diff->step;
    const Derivation *derivations[VERSIONS];
    const Table *tables[VERSIONS];
    for (size_t version = BEFORE; version < VERSIONS; version++)
        derivations[version] = &step->inputs[version].port->derivations[compared->columns[version]];
    compared->is_by_row = !derivations[BEFORE]->action && !derivations[AFTER]->action;
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        size_t column =
            compared->is_by_row ? derivations[version]->origins.items[0].column : compared->columns[version];
        tables[version] =
            compared->is_by_row ? &diff->versions[version].expansion->rows : step->inputs[version].table;
        compared->values[version] = &tables[version]->columns[column];
        compared->comparable[version] = *compared->values[version];
    }
    Type type = type_widen(compared->values[BEFORE]->type, compared->values[AFTER]->type);
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        Column *column = &compared->comparable[version];
        if (column->type != type &&
            !column_cast(step->task, step->scratch, tables[version], column, type, column, error))
            return false;
    }
    return true;
}

/* Null on the rows of tops and of cut edges, which are not weighed. */
static bool find_weights(const Diff *diff, Compared *compared, Error *error) {
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        const Expansion *expansion = diff->versions[version].expansion;
        const Graph *graph = &expansion->graph;
        uint32_t *edges = new_unset(diff->step->scratch, expansion->rows.row_count, error);
        if (!edges)
            return false;
        for (uint32_t edge = 0; edge < graph->edge_count; edge++)
            if (edge_is_open(graph, edge))
                edges[graph->labels[edge]] = edge;
        compared->comparable[version] =
            (Column){.type = TYPE_DECIMAL, .decimals = (Decimal *)expansion->weights, .selection = edges};
        compared->values[version] = &compared->comparable[version];
    }
    return true;
}

static bool diff_run(Step *step, Error *error) {
    Diff *diff = step->state;
    for (size_t i = 0; i < diff->compared_count; i++)
        if (!(diff->compared[i].is_weight ? find_weights : find_values)(diff, &diff->compared[i], error))
            return false;
    return diff_match_nodes(diff, error) && diff_list_changes(diff, step->ports, error);
}

static void diff_describe(const Step *step, Buffer *out) {
    buffer_format(out, "lists the changes from %s to %s", step->inputs[BEFORE].step->name,
                  step->inputs[AFTER].step->name);
}

const StepType DIFF_STEP = {
    .op = "diff",
    .doc = "Lists what changed between two versions of a hierarchy, and tells a move from what it carries "
           "along.",
    .options = OPTIONS,
    .ports = PORTS,
    .trusts_inputs = true,
    .bind = diff_bind,
    .run = diff_run,
    .describe = diff_describe,
};
