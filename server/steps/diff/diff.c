#include "steps/diff/diff.h"

#include "table/cast.h"

static const Option OPTIONS[] = {
    {"before", OPTION_HIERARCHY, "The `expand` step of the old hierarchy.", .is_required = true},
    {"after", OPTION_HIERARCHY,
     "The `expand` step of the new one. Nodes are matched by id, within any `by` columns. Neither step can "
     "be dated without `as_of`.",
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
     "`old_parent_id`, `new_parent_id`, `column`, `old_value` and `new_value`, then the steps' `by` columns.",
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

static bool trace_versions(StepBinder *binder, InputColumns *list, unsigned sources, Error *error) {
    const ComparedColumns *compared = binder->details;
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        InputColumn id = {version, sources & IDS ? NODES_ID : NO_COLUMN};
        InputColumn parent = {version, sources & (OLD_PARENTS << version) ? NODES_PARENT_ID : NO_COLUMN};
        if (!trace_column(binder, list, id, error) || !trace_column(binder, list, parent, error))
            return false;
        for (size_t i = 0; (sources & (OLD_VALUES << version)) && i < compared->count; i++) {
            InputColumn column = {version, compared->items[i].columns[version]};
            if (!(compared->items[i].is_weight ? trace_weight(binder, list, version, error)
                                               : trace_column(binder, list, column, error)))
                return false;
        }
    }
    return true;
}

static void add_compared(ComparedColumns *list, ComparedColumn column) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].columns[AFTER] == column.columns[AFTER])
            return;
    list->items[list->count++] = column;
}

static bool bind_compared(StepBinder *binder, ComparedColumns *out, Error *error) {
    static const ComparedColumn LABEL = {"label", {NODES_LABEL, NODES_LABEL}};
    static const ComparedColumn WEIGHT = {"weight", {NO_COLUMN, NO_COLUMN}, true};
    const json_t *names = json_object_get(binder->spec, "compare");
    const Table *nodes = binder->inputs[AFTER].schema;
    const ExpandSettings *before = input_settings(binder, BEFORE), *after = input_settings(binder, AFTER);
    bool has_weights = before->weight && after->weight;
    out->items = NEW(binder->arena, ComparedColumn, nodes->column_count + 1, error);
    if (!out->items)
        return false;
    if (!names && before->roles.label != NO_COLUMN && after->roles.label != NO_COLUMN)
        add_compared(out, LABEL);
    if (!names && has_weights)
        add_compared(out, WEIGHT);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *option = arena_format(binder->arena, error, "compare/%zu", i);
        if (!option)
            return false;
        if (has_weights && strcmp(name, WEIGHT.name) == 0 && table_find(nodes, name) == NO_COLUMN) {
            add_compared(out, WEIGHT);
            continue;
        }
        size_t now = bind_column(binder, AFTER, name, option);
        size_t was = now == NO_COLUMN ? NO_COLUMN : bind_column(binder, BEFORE, name, option);
        if (was != NO_COLUMN)
            add_compared(out, (ComparedColumn){nodes->columns[now].name, {was, now}});
    }
    return bind_found_all(binder, error);
}

static bool diff_bind(StepBinder *binder, Error *error) {
    BoundPort *port = binder->ports;
    for (size_t version = BEFORE; version < VERSIONS; version++)
        if (!input_refuse_dated(binder, version, "a diff", error))
            return false;
    ComparedColumns *compared = NEW(binder->arena, ComparedColumns, 1, error);
    if (!compared || !bind_compared(binder, compared, error))
        return false;
    binder->details = compared;
    binder->passes = PASSES_LISTED;
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        if (!port_add(binder, port, COLUMNS[i].name, TYPE_TEXT, "compared", error) ||
            !trace_versions(binder, &port_last(port)->origins, COLUMNS[i].origins, error) ||
            !trace_versions(binder, &port_last(port)->influences, COLUMNS[i].influences, error))
            return false;
    return trace_versions(binder, &port->influences, EVERYTHING, error) &&
           diff_declare_partitions(binder, port, error);
}

/* A stored result keeps a number or a date but not its spelling, so these go by value. Against text, the
 * spellings are compared: 7 is not 007. */
static bool find_values(const Diff *diff, Compared *compared, Error *error) {
    const StepRun *run = diff->run;
    const Derivation *derivations[VERSIONS];
    const Table *tables[VERSIONS];
    for (size_t version = BEFORE; version < VERSIONS; version++)
        derivations[version] =
            &run->inputs[version].run->bound->ports->derivations[compared->column->columns[version]];
    compared->is_by_row = !derivations[BEFORE]->action && !derivations[AFTER]->action;
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        size_t column = compared->is_by_row ? derivations[version]->origins.items[0].column
                                            : compared->column->columns[version];
        tables[version] =
            compared->is_by_row ? &diff->versions[version].expansion->rows : run->inputs[version].table;
        compared->values[version] = &tables[version]->columns[column];
        compared->comparable[version] = *compared->values[version];
    }
    Type type = type_widen(compared->values[BEFORE]->type, compared->values[AFTER]->type);
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        Column *column = &compared->comparable[version];
        if (column->type != type &&
            !column_cast(run->task, run->scratch, tables[version], column, type, column, error))
            return false;
    }
    return true;
}

/* Null on the rows of tops and of cut edges, which are not weighed. */
static bool find_weights(const Diff *diff, Compared *compared, Error *error) {
    compared->is_by_row = true;
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        const Expansion *expansion = diff->versions[version].expansion;
        uint32_t *edges =
            graph_edges_by_label(diff->run->scratch, &expansion->graph, expansion->rows.row_count, error);
        if (!edges)
            return false;
        compared->comparable[version] =
            (Column){.type = TYPE_DECIMAL, .decimals = (Decimal *)expansion->weights, .selection = edges};
        compared->values[version] = &compared->comparable[version];
    }
    return true;
}

static bool diff_run(StepRun *run, Error *error) {
    const ComparedColumns *columns = run->bound->details;
    Diff diff = {run,
                 {{input_expansion(run, BEFORE)}, {input_expansion(run, AFTER)}},
                 NEW(run->scratch, Compared, columns->count, error),
                 columns->count};
    if (!diff.compared)
        return false;
    for (size_t i = 0; i < columns->count; i++) {
        diff.compared[i].column = &columns->items[i];
        if (!(columns->items[i].is_weight ? find_weights : find_values)(&diff, &diff.compared[i], error))
            return false;
    }
    return diff_match_nodes(&diff, error) && diff_list_changes(&diff, run->ports, error);
}

static void diff_describe(const BoundStep *bound, Buffer *out) {
    const StepInput *inputs = bound->step->inputs;
    buffer_format(out, "lists the changes from %s to %s", inputs[BEFORE].step->name,
                  inputs[AFTER].step->name);
}

const StepType DIFF_STEP = {
    .op = "diff",
    .doc = "Lists what changed between two versions of a hierarchy, and tells a move from what it carries "
           "along.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_JOINED,
    .trusts_inputs = true,
    .bind = diff_bind,
    .run = diff_run,
    .describe = diff_describe,
};
