#include "steps/diff/diff.h"

#include "table/cast.h"

static const Option EARLIER_JOB[] = {
    {"job", OPTION_TEXT, "Its id or name. While no job of that name has succeeded, every node is `added`.",
     .is_required = true},
    {"step", OPTION_TEXT, "Its `expand` step. Default: the one called as `after` is, or else its only one."},
    {0},
};

static const Option OPTIONS[] = {
    {"before", OPTION_HIERARCHY,
     "The `expand` step of the old hierarchy, or `{\"job\": NAME}` for the one that an earlier job stored.",
     .is_required = true, .fields = EARLIER_JOB},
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
    const BoundDiff *diff = binder->details;
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        size_t input = diff->versions[version].input;
        InputColumn id = {input, sources & IDS ? NODES_ID : NO_COLUMN};
        InputColumn parent = {input, sources & (OLD_PARENTS << version) ? NODES_PARENT_ID : NO_COLUMN};
        if (!trace_column(binder, list, id, error) || !trace_column(binder, list, parent, error))
            return false;
        for (size_t i = 0; (sources & (OLD_VALUES << version)) && i < diff->compared_count; i++) {
            if (!trace_column(binder, list, (InputColumn){input, diff->compared[i].columns[version]}, error))
                return false;
            if (diff->compared[i].is_weight && input != NO_COLUMN &&
                !trace_weight(binder, list, input, error))
                return false;
        }
    }
    return true;
}

static void add_compared(BoundDiff *diff, ComparedColumn column) {
    for (size_t i = 0; i < diff->compared_count; i++)
        if (diff->compared[i].columns[AFTER] == column.columns[AFTER])
            return;
    diff->compared[diff->compared_count++] = column;
}

static size_t bind_old_column(StepBinder *binder, const BoundVersion *before, const char *name,
                              const char *option) {
    if (before->input != NO_COLUMN || table_find(before->nodes, name) != NO_COLUMN)
        return bind_column(binder, before->input, name, option);
    Error miss = {0};
    error_set(&miss, ERROR_UNKNOWN_COLUMN, "job \"%s\" stored no column \"%.*s\"", before->name,
              TEXT_ARG(text_of(name)));
    error_hint(&miss, "Run one job that has the nodes as an output and does not compare this column. Later "
                      "ones can then compare it.");
    step_point(binder->step, option, &miss);
    error_gather(&binder->misses, &miss);
    return NO_COLUMN;
}

static bool bind_compared(StepBinder *binder, BoundDiff *diff, Error *error) {
    static const ComparedColumn LABEL = {"label", {NODES_LABEL, NODES_LABEL}};
    static const ComparedColumn WEIGHT = {"weight", {NO_COLUMN, NO_COLUMN}, true};
    const json_t *names = json_object_get(binder->spec, "compare");
    const BoundVersion *before = &diff->versions[BEFORE], *after = &diff->versions[AFTER];
    const Table *nodes = after->nodes;
    bool has_weights = before->has_weights && after->has_weights;
    diff->compared = NEW(binder->arena, ComparedColumn, nodes->column_count + 1, error);
    if (!diff->compared)
        return false;
    if (!names && before->has_labels && after->has_labels)
        add_compared(diff, LABEL);
    if (!names && has_weights)
        add_compared(diff, WEIGHT);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *option = arena_format(binder->arena, error, "compare/%zu", i);
        if (!option)
            return false;
        if (has_weights && strcmp(name, WEIGHT.name) == 0 && table_find(nodes, name) == NO_COLUMN) {
            add_compared(diff, WEIGHT);
            continue;
        }
        size_t now = bind_column(binder, after->input, name, option);
        size_t was = now == NO_COLUMN ? NO_COLUMN : bind_old_column(binder, before, name, option);
        if (was != NO_COLUMN)
            add_compared(diff, (ComparedColumn){nodes->columns[now].name, {was, now}});
    }
    return bind_found_all(binder, error);
}

static bool diff_bind(StepBinder *binder, Error *error) {
    BoundPort *port = binder->ports;
    BoundDiff *diff = NEW(binder->arena, BoundDiff, 1, error);
    if (!diff || !diff_bind_versions(binder, diff->versions, error) || !bind_compared(binder, diff, error))
        return false;
    binder->details = diff;
    binder->passes = PASSES_LISTED;
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        if (!port_add(binder, port, COLUMNS[i].name, TYPE_TEXT, "compared", error) ||
            !trace_versions(binder, &port_last(port)->origins, COLUMNS[i].origins, error) ||
            !trace_versions(binder, &port_last(port)->influences, COLUMNS[i].influences, error))
            return false;
    return trace_versions(binder, &port->influences, EVERYTHING, error) &&
           diff_declare_partitions(binder, diff->versions, port, error);
}

/* A stored result keeps a number or a date but not its spelling, so these go by value. Against text, the
 * spellings are compared: 7 is not 007. */
static bool find_values(const Diff *diff, Compared *compared, Error *error) {
    StepRun *run = diff->run;
    const Version *versions = diff->versions;
    const size_t *columns = compared->column->columns;
    compared->is_by_row = version_has_rows_of(&versions[BEFORE], columns[BEFORE]) &&
                          version_has_rows_of(&versions[AFTER], columns[AFTER]);
    Type type = type_widen(versions[BEFORE].nodes->columns[columns[BEFORE]].type,
                           versions[AFTER].nodes->columns[columns[AFTER]].type);
    for (size_t i = BEFORE; i < VERSIONS; i++) {
        Column *values = &compared->values[i];
        *values = versions[i].nodes->columns[columns[i]];
        if (compared->is_by_row && !version_row_values(run, &versions[i], columns[i], values, error))
            return false;
        compared->comparable[i] = *values;
        const Table *table = compared->is_by_row ? &versions[i].rows : versions[i].nodes;
        if (values->type != type &&
            !column_cast(run->task, run->scratch, table, values, type, &compared->comparable[i], error))
            return false;
    }
    return true;
}

static bool find_weights(const Diff *diff, Compared *compared, Error *error) {
    compared->is_by_row = true;
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        if (!version_row_weights(diff->run, &diff->versions[version], &compared->values[version], error))
            return false;
        compared->comparable[version] = compared->values[version];
    }
    return true;
}

static bool diff_run(StepRun *run, Error *error) {
    const BoundDiff *bound = run->bound->details;
    Diff diff = {.run = run,
                 .compared = NEW(run->scratch, Compared, bound->compared_count, error),
                 .compared_count = bound->compared_count};
    if (!diff.compared)
        return false;
    for (size_t version = BEFORE; version < VERSIONS; version++)
        if (!diff_open_version(run, &bound->versions[version], &diff.versions[version], error))
            return false;
    for (size_t i = 0; i < bound->compared_count; i++) {
        diff.compared[i].column = &bound->compared[i];
        if (!(bound->compared[i].is_weight ? find_weights : find_values)(&diff, &diff.compared[i], error))
            return false;
    }
    return diff_match_nodes(&diff, error) && diff_list_changes(&diff, run->ports, error);
}

static void diff_describe(const BoundStep *bound, Buffer *out) {
    const BoundVersion *versions = ((const BoundDiff *)bound->details)->versions;
    buffer_format(out, "lists the changes from %s%s to %s", bound->source ? "job " : "",
                  versions[BEFORE].name, versions[AFTER].name);
}

const StepType DIFF_STEP = {
    .op = "diff",
    .doc = "Lists what changed between two versions of a hierarchy, and tells a move from what it carries "
           "along.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_JOINED,
    .trusts_inputs = true,
    .resolve = diff_resolve,
    .bind = diff_bind,
    .run = diff_run,
    .describe = diff_describe,
};
