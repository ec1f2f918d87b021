#include "steps/nest/nest.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* What `resolve` tells `bind`: for each column whose rows disagree, the hint for whoever asks for it. */
static const char LEFT_OUT[] = "left_out";

enum { PORT_RESULT, PORT_ROWS };

static const PortType PORTS[] = {
    {"result",
     "A table of nodes for `expand`, in order of first appearance: `node_id`, `parent_id`, `label`, "
     "`level_name` (the column that it came from), then the other columns, but for those in which the rows "
     "of one node disagree.",
     true},
    {"rows", "`node_id`, then the input's columns: ready to be the facts of a `rollup`."},
    {0},
};

enum { RESULT_ID, RESULT_PARENT_ID, RESULT_LABEL, RESULT_LEVEL_NAME, RESULT_FIXED_COLUMNS };

/* In the order of Layout. */
static const struct {
    bool (*read)(Nest *nest, Error *error);
    const char *hint_if_flat;
} READERS[] = {
    {nest_read_levels, "Check the columns in \"levels\"."},
    {nest_read_paths, "Set \"separator\" to what stands between a path's labels."},
    {nest_read_codes, "Set \"code_style\" to the way in which the codes nest."},
    {nest_read_list,
     "Name a column of depths as \"depth\". If spaces show the depth, read the file with \"trim\": false."},
};

static bool trace_list(StepBinder *binder, InputColumns *list, const InputColumns *columns, Error *error) {
    for (size_t i = 0; i < columns->count; i++)
        if (!trace_column(binder, list, columns->items[i], error))
            return false;
    return true;
}

static bool trace_labels(StepBinder *binder, InputColumns *list, Error *error) {
    const BoundNest *nest = binder->details;
    return trace_list(binder, list, &nest->labels, error);
}

static bool trace_depth(StepBinder *binder, InputColumns *list, Error *error) {
    const BoundNest *nest = binder->details;
    return trace_column(binder, list, (InputColumn){0, nest->depth_column}, error);
}

static bool declare_labels(StepBinder *binder, BoundPort *port, const char *name, bool follows_depth,
                           Error *error) {
    return port_add(binder, port, name, TYPE_TEXT, "nested", error) &&
           trace_labels(binder, &port_last(port)->origins, error) &&
           (!follows_depth || trace_depth(binder, &port_last(port)->influences, error));
}

static bool lists_column(const InputColumns *list, size_t column) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].column == column)
            return true;
    return false;
}

bool nest_draws_with(const BoundNest *nest, size_t column) {
    return lists_column(&nest->labels, column) || lists_column(&nest->names, column) ||
           column == nest->depth_column;
}

static bool pass_column(StepBinder *binder, BoundPort *port, size_t column, Error *error) {
    const char *name =
        port_free_name(binder, port, binder->inputs[0].schema->columns[column].name, "input_", error);
    return name && port_pass(binder, port, (InputColumn){0, column}, name, error);
}

static bool pass_or_omit(StepBinder *binder, BoundPort *port, size_t column, Error *error) {
    const char *name = binder->inputs[0].schema->columns[column].name;
    const char *hint = json_string_at(json_object_get(binder->spec, LEFT_OUT), name);
    if (!hint)
        return pass_column(binder, port, column, error);
    Omission *omission = NEW(binder->arena, Omission, 1, error);
    if (!omission)
        return false;
    *omission = (Omission){name, hint, port->schema.omissions};
    port->schema.omissions = omission;
    return true;
}

static bool declare_result(StepBinder *binder, BoundPort *port, Error *error) {
    const BoundNest *nest = binder->details;
    const Table *input = binder->inputs[0].schema;
    port->schema.name = input->name;
    if (!trace_labels(binder, &port->influences, error) || !trace_depth(binder, &port->influences, error))
        return false;
    if (!declare_labels(binder, port, "node_id", !nest->ids_are_values, error) ||
        !declare_labels(binder, port, "parent_id", true, error) ||
        !declare_labels(binder, port, "label", false, error) ||
        !trace_list(binder, &port_last(port)->origins, &nest->names, error) ||
        !port_add(binder, port, "level_name", TYPE_TEXT, "nested", error))
        return false;
    if (nest->layout == LAYOUT_LEVELS && !trace_labels(binder, &port_last(port)->influences, error))
        return false;
    for (size_t i = 0; i < input->column_count; i++)
        if (!nest_draws_with(nest, i) && !pass_or_omit(binder, port, i, error))
            return false;
    return true;
}

static bool declare_rows(StepBinder *binder, BoundPort *port, Error *error) {
    const BoundNest *nest = binder->details;
    const Table *input = binder->inputs[0].schema;
    port->schema.name = input->name;
    if (!declare_labels(binder, port, "node_id", !nest->ids_are_values, error))
        return false;
    for (size_t i = 0; i < input->column_count; i++)
        if (!pass_column(binder, port, i, error))
            return false;
    return true;
}

bool nest_report(const Nest *nest, Flaw flaw, Warning warning, Error *error, const char *format, ...) {
    char detail[sizeof error->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    warning.code = NEST_FLAWS[flaw];
    if (!nest->bound->fails_on[flaw]) {
        task_warn(nest->run->task, warning, "%s", detail);
        return true;
    }
    error_set(error, ERROR_HIERARCHY_PROBLEMS, "%s: %s", warning.code, detail);
    error_hint(error, "%s To take it as it is, give this step a \"fail_on\" without \"%s\".", warning.hint,
               warning.code);
    error_locate(error, warning.location);
    step_point(nest->run->step, "fail_on", error);
    return false;
}

static bool nest_bind(StepBinder *binder, Error *error) {
    BoundNest *nest = NEW(binder->arena, BoundNest, 1, error);
    if (!nest || !nest_bind_options(binder, nest, error))
        return false;
    binder->details = nest;
    binder->passes = PASSES_ALL_EXCEPT;
    if (!declare_result(binder, &binder->ports[PORT_RESULT], error))
        return false;
    return !binder->step->ports[PORT_ROWS].is_wanted ||
           declare_rows(binder, &binder->ports[PORT_ROWS], error);
}

static bool leave_out_if_rows_disagree(const Nest *nest, const Column *column, Error *error) {
    StepRun *run = nest->run;
    uint32_t row;
    if (!nest_find_disagreement(nest, column, &row, error))
        return false;
    if (row == NO_ROW)
        return true;
    if (!json_object_get(run->spec, LEFT_OUT)) {
        json_object_set_new(run->spec, LEFT_OUT, json_object());
        json_object_set_new(run->summary, LEFT_OUT, json_array());
    }
    json_t *hint =
        json_sprintf("Rows %" PRIu64 " and %" PRIu64 " give one node different values, so nest left it out. "
                     "Read it from \"%s.rows\", which has every row.",
                     table_row_number(run->task, nest->input, nest->shown_rows[row]),
                     table_row_number(run->task, nest->input, row), run->step->name);
    json_object_set_new(json_object_get(run->spec, LEFT_OUT), column->name, hint);
    json_array_append_new(json_object_get(run->summary, LEFT_OUT), json_string(column->name));
    return true;
}

/* Which columns the result has depends on the tree, so it is read here and kept for `run`. */
static bool nest_resolve(StepRun *run, Error *error) {
    const BoundStep *bound = run_bind(run, error);
    Nest *nest = run->state = bound ? NEW(run->scratch, Nest, 1, error) : NULL;
    if (!nest)
        return false;
    *nest = (Nest){run, bound->details, run->inputs[0].table};
    if (option_flag(run->spec, "skip_totals", false) && !nest_mark_totals(nest, error))
        return false;
    if (!tree_start(nest, error) || !READERS[nest->bound->layout].read(nest, error))
        return false;
    if (nest->bound->ids_are_open) {
        bool are_values;
        if (!tree_choose_ids(nest, &are_values, error))
            return false;
        run_guess(run, "ids", json_string(are_values ? "value" : "path"));
    }
    for (size_t i = 0; i < nest->input->column_count; i++)
        if (!nest_draws_with(nest->bound, i) &&
            !leave_out_if_rows_disagree(nest, &nest->input->columns[i], error))
            return false;
    return true;
}

static bool report(const Nest *nest, Error *error) {
    StepRun *run = nest->run;
    size_t skipped = 0, first_skipped = 0, roots = 0;
    for (size_t row = nest->input->row_count; row-- > 0;) {
        if (nest->row_entries[row] == NO_ROW && !nest_skips(nest, row)) {
            skipped++;
            first_skipped = row;
        }
    }
    for (size_t i = 0; i < nest->entry_count; i++)
        roots += nest->entries[i].parent == NO_ROW;
    if (skipped)
        task_warn(run->task,
                  (Warning){"missing_id", "Such a row has a null \"node_id\" in the port \"rows\".",
                            nest_locate(nest, first_skipped, NULL)},
                  "%zu of %zu rows %s no label, and so no node", skipped, nest->input->row_count,
                  skipped == 1 ? "has" : "have");
    size_t nodes = nest->bound->ids_are_values ? nest->codes.count : nest->entry_count;
    json_object_update_new(run->summary, json_pack("{s:I, s:I, s:I}", "nodes", (json_int_t)nodes, "roots",
                                                   (json_int_t)roots, "skipped", (json_int_t)skipped));
    if (roots < 2 || roots < nest->entry_count)
        return true;
    return nest_report(nest, FLAW_FLAT, (Warning){.hint = READERS[nest->bound->layout].hint_if_flat}, error,
                       "none of the %zu nodes has a parent", roots);
}

static Value text_value(Text text) {
    return (Value){TYPE_TEXT, .text = text};
}

/* The node's cell in `names`, if it has one. A single column for several levels names where its row ends. */
static bool find_name(const Nest *nest, const NestEntry *entry, Text *name, Error *error) {
    const InputColumns *names = &nest->bound->names;
    uint32_t row = names->count > 1 ? entry->first_row : entry->own_row;
    *name = entry->label;
    if (!names->count || row == NO_ROW)
        return true;
    char spelling[VALUE_TEXT_SIZE];
    const Column *column = &nest->input->columns[names->items[names->count > 1 ? entry->level : 0].column];
    Text cell = text_trim_any(column_spelling(column, row, spelling));
    if (!cell.length)
        return true;
    *name = cell;
    return column->type == TYPE_TEXT || arena_keep(nest->run->arena, name, error);
}

/* A node that no row ends at is placed by the first row that mentions it. */
static bool fill_result(const Nest *nest, Port *port, Error *error) {
    StepRun *run = nest->run;
    Table *table = &port->rows.table;
    Column *columns = table->columns;
    size_t count = nest->entry_count + nest->repeat_count;
    uint32_t *own_rows = NEW(run->arena, uint32_t, count, error);
    table->origins.type = TYPE_INTEGER;
    if (!own_rows || !column_allocate(run->arena, &table->origins, count, error))
        return false;
    for (size_t i = 0; i < RESULT_FIXED_COLUMNS; i++)
        if (!column_allocate(run->arena, &columns[i], count, error))
            return false;
    for (size_t i = 0; i < count; i++) {
        bool is_repeat = i >= nest->entry_count;
        own_rows[i] = is_repeat ? nest->repeats[i - nest->entry_count] : nest->entries[i].own_row;
        const NestEntry *entry = &nest->entries[is_repeat ? nest->row_entries[own_rows[i]] : i];
        column_set(&columns[RESULT_ID], i, text_value(entry->id));
        column_set(&columns[RESULT_PARENT_ID], i,
                   entry->parent == NO_ROW ? (Value){.is_null = true}
                                           : text_value(nest->entries[entry->parent].id));
        Text name;
        if (!find_name(nest, entry, &name, error))
            return false;
        column_set(&columns[RESULT_LABEL], i, text_value(name));
        column_set(&columns[RESULT_LEVEL_NAME], i,
                   text_value(text_of(nest_column(nest, entry->level)->name)));
        table->origins.integers[i] =
            table_origin(nest->input, own_rows[i] == NO_ROW ? entry->first_row : own_rows[i]);
        if (!task_tick(run->task, i, error))
            return false;
    }
    return port_fill(run, port, 0, own_rows, count, error);
}

static bool nest_run(StepRun *run, Error *error) {
    Nest *nest = run->state;
    Port *result = &run->ports[PORT_RESULT], *rows = &run->ports[PORT_ROWS];
    size_t row_count = nest->input->row_count;
    if (!fill_result(nest, result, error) || !report(nest, error))
        return false;
    return !rows->is_wanted ||
           (column_select(run->arena, &result->rows.table.columns[RESULT_ID], nest->row_entries, row_count,
                          rows->rows.table.columns, error) &&
            port_fill(run, rows, 0, NULL, row_count, error));
}

static void nest_describe(const BoundStep *bound, Buffer *out) {
    const BoundNest *nest = bound->details;
    buffer_add_string(out, "makes nodes of ");
    describe_columns(bound, &nest->labels, out);
    if (nest->depth_column != NO_COLUMN)
        buffer_format(out, " at the depths in %s", bound->inputs[0].schema->columns[nest->depth_column].name);
}

const StepType NEST_STEP = {
    .op = "nest",
    .doc = "Turns level columns, paths, codes or an indented list into a table of nodes for `expand`.",
    .options = NEST_OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_GROUPED,
    .check = nest_check,
    .resolve = nest_resolve,
    .bind = nest_bind,
    .run = nest_run,
    .describe = nest_describe,
};
