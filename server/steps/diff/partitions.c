/* A diff of two steps with `by` matches nodes within each hierarchy, and its rows end with those columns. */
#include "steps/diff/diff.h"
#include "table/stack.h"

static bool refuse_other_partitions(const StepBinder *binder, const BoundVersion versions[VERSIONS],
                                    Error *error) {
    error_set(error, ERROR_INVALID_SPEC, "\"%s\" and \"%s\" must have the same \"by\" columns",
              versions[BEFORE].name, versions[AFTER].name);
    error_hint(error, "Nodes are matched within each hierarchy. A select step can rename a column.");
    return blame_option(binder->step, "after", error);
}

/* Makes BEFORE's nth `by` column the one that has the name of AFTER's. False if it has none. */
static bool line_up_column(BoundVersion *before, const BoundVersion *after, size_t nth) {
    size_t column = table_find(before->nodes, after->nodes->columns[after->by[nth]].name);
    for (size_t i = nth; i < before->by_count; i++) {
        if (before->by[i] == column) {
            before->by[i] = before->by[nth];
            before->by[nth] = column;
            return true;
        }
    }
    return false;
}

bool diff_declare_partitions(StepBinder *binder, BoundVersion versions[VERSIONS], BoundPort *port,
                             Error *error) {
    BoundVersion *before = &versions[BEFORE], *after = &versions[AFTER];
    if (before->by_count != after->by_count)
        return refuse_other_partitions(binder, versions, error);
    for (size_t i = 0; i < after->by_count; i++) {
        if (!line_up_column(before, after, i))
            return refuse_other_partitions(binder, versions, error);
        InputColumn sources[] = {{before->input, before->by[i]}, {after->input, after->by[i]}};
        StackPart parts[] = {{&before->nodes->columns[before->by[i]]},
                             {&after->nodes->columns[after->by[i]]}};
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

static const Column *by_column(const Version *version, size_t nth) {
    return &version->nodes->columns[version->bound->by[nth]];
}

bool diff_find_twins(Diff *diff, Error *error) {
    StepRun *run = diff->run;
    const Version *before = &diff->versions[BEFORE], *after = &diff->versions[AFTER];
    size_t count = 1 + after->bound->by_count;
    KeyMatch match = {NEW(run->scratch, KeyColumns, count, error), count, before->graph.node_count,
                      after->graph.node_count};
    if (!match.keys)
        return false;
    match.keys[0] = (KeyColumns){before->ids, after->ids};
    for (size_t i = 1; i < count; i++) {
        match.keys[i] =
            (KeyColumns){*by_column(before, i - 1), *by_column(after, i - 1), .nulls_match = true};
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
        StackPart parts[] = {{by_column(&diff->versions[BEFORE], i - DIFF_FIXED_COLUMNS),
                              diff->versions[BEFORE].graph.node_count},
                             {by_column(&diff->versions[AFTER], i - DIFF_FIXED_COLUMNS),
                              diff->versions[AFTER].graph.node_count}};
        if (!stack_columns(run->task, run->arena, parts, VERSIONS, &out->columns[i], error))
            return false;
        out->columns[i].selection = nodes;
    }
    return true;
}
