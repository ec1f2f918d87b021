/* A diff of two steps with `by` matches nodes within each hierarchy, and its rows end with those columns. */
#include "steps/diff/diff.h"
#include "table/stack.h"

static const Column *by_column(const Table *rows, const ExpandSettings *settings, size_t nth) {
    return &rows->columns[settings->by.items[nth].column];
}

/* The place in BEFORE's `by` of AFTER's nth column, or NO_COLUMN. */
static size_t find_counterpart(const BoundInput inputs[VERSIONS], size_t nth) {
    const BoundStep *before = inputs[BEFORE].step, *after = inputs[AFTER].step;
    const ExpandSettings *settings = before->details;
    size_t column =
        table_find(before->inputs[0].schema, by_column(after->inputs[0].schema, after->details, nth)->name);
    for (size_t i = 0; i < settings->by.count; i++)
        if (settings->by.items[i].column == column)
            return i;
    return NO_COLUMN;
}

static bool refuse_other_partitions(const StepBinder *binder, Error *error) {
    error_set(error, ERROR_INVALID_SPEC, "\"%s\" and \"%s\" must have the same \"by\" columns",
              binder->step->inputs[BEFORE].step->name, binder->step->inputs[AFTER].step->name);
    error_hint(error, "Nodes are matched within each hierarchy. A select step can rename a column.");
    return blame_option(binder->step, "after", error);
}

bool diff_declare_partitions(StepBinder *binder, BoundPort *port, Error *error) {
    size_t count = input_settings(binder, AFTER)->by.count;
    if (count != input_settings(binder, BEFORE)->by.count)
        return refuse_other_partitions(binder, error);
    for (size_t i = 0; i < count; i++) {
        size_t counterpart = find_counterpart(binder->inputs, i);
        if (counterpart == NO_COLUMN)
            return refuse_other_partitions(binder, error);
        InputColumn sources[] = {input_by_column(binder, BEFORE, counterpart),
                                 input_by_column(binder, AFTER, i)};
        StackPart parts[] = {{&binder->inputs[BEFORE].schema->columns[sources[BEFORE].column]},
                             {&binder->inputs[AFTER].schema->columns[sources[AFTER].column]}};
        const char *name = port_free_name(binder, port, parts[AFTER].column->name, "input_", error);
        if (!name || !port_declare(binder, port, name, stack_schema(parts, VERSIONS), "compared", error))
            return false;
        for (size_t version = BEFORE; version < VERSIONS; version++)
            if (!trace_column(binder, &port_last(port)->origins, sources[version], error) ||
                !trace_column(binder, &port->influences, sources[version], error))
                return false;
    }
    return true;
}

/* AFTER's nth `by` column and its counterpart, by node. */
static bool read_by_node(const Diff *diff, size_t nth, Column out[VERSIONS], Error *error) {
    const size_t places[VERSIONS] = {find_counterpart(diff->run->bound->inputs, nth), nth};
    for (size_t version = BEFORE; version < VERSIONS; version++) {
        const Expansion *expansion = diff->versions[version].expansion;
        if (!column_select(diff->run->scratch,
                           by_column(&expansion->rows, &expansion->settings, places[version]),
                           expansion->node_rows, expansion->graph.node_count, &out[version], error))
            return false;
    }
    return true;
}

bool diff_find_twins(Diff *diff, Error *error) {
    StepRun *run = diff->run;
    const Expansion *before = diff->versions[BEFORE].expansion, *after = diff->versions[AFTER].expansion;
    size_t count = 1 + after->settings.by.count;
    KeyMatch match = {NEW(run->scratch, KeyColumns, count, error), count, before->graph.node_count,
                      after->graph.node_count};
    if (!match.keys)
        return false;
    match.keys[0] = (KeyColumns){before->ids, after->ids};
    for (size_t i = 1; i < count; i++) {
        Column columns[VERSIONS];
        if (!read_by_node(diff, i - 1, columns, error))
            return false;
        match.keys[i] = (KeyColumns){columns[BEFORE], columns[AFTER], .nulls_match = true};
        if (!keys_align(run->task, run->scratch, &match.keys[i], match.known_rows, match.sought_rows, error))
            return false;
    }
    if (!keys_match(run->task, run->scratch, &match, error))
        return false;
    for (size_t node = 0; node < match.sought_rows; node++)
        if (match.found[node] != NO_ROW)
            diff->versions[AFTER].twins[node] = match.known.first_rows[match.found[node]];
    return true;
}

bool diff_fill_partitions(const Diff *diff, const uint32_t *nodes, Table *out, Error *error) {
    StepRun *run = diff->run;
    for (size_t i = DIFF_FIXED_COLUMNS; i < out->column_count; i++) {
        Column columns[VERSIONS];
        if (!read_by_node(diff, i - DIFF_FIXED_COLUMNS, columns, error))
            return false;
        StackPart parts[] = {{&columns[BEFORE], diff->versions[BEFORE].graph.node_count},
                             {&columns[AFTER], diff->versions[AFTER].graph.node_count}};
        if (!stack_columns(run->task, run->arena, parts, VERSIONS, &out->columns[i], error))
            return false;
        out->columns[i].selection = nodes;
    }
    return true;
}
