#include "steps/nest/nest.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const char *const ID_KINDS[] = {"path", "value", NULL};
static const char *const FLAWS[] = {"skipped_level", "placeholder", "flat", NULL};

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows that draw the hierarchy.", .is_required = true},
    {"levels", OPTION_COLUMN, "A column for each level, from the top down. Empty levels are skipped.",
     .is_list = true},
    {"fill_down", OPTION_BOOLEAN,
     "With `levels`: empty cells to the left repeat the row above, as in a staircase or under merged cells."},
    {"collapse_repeats", OPTION_BOOLEAN, "With `levels`: a label that is repeated to the right is padding."},
    {"path", OPTION_COLUMN, "A column of paths from the top, such as `Food > Fruit > Apples`."},
    {"separator", OPTION_TEXT,
     "With `path`: what stands between the labels, which are trimmed. A backslash escapes it. Default: `|`."},
    {"label", OPTION_COLUMN,
     "The labels of an indented list, where a row's parent is the nearest row above with a smaller depth."},
    {"depth", OPTION_COLUMN,
     "With `label`: each row's depth, as a whole number. Default: the spaces or tabs before its label, which "
     "a `read` step keeps if `trim` is false."},
    {"ids", OPTION_CHOICE,
     "`path` joins the labels from the top with `|`, so that one label in two branches is two nodes. `value` "
     "takes the label itself, for columns of unique codes. Default: `path`.",
     .choices = ID_KINDS},
    {"fail_on", OPTION_CHOICE,
     "The warnings that fail the job with `hierarchy_problems`. Default: in a step that feeds a target, a "
     "`rollup` "
     "or a `diff`, those that the other options leave open; else none.",
     .is_list = true, .choices = FLAWS},
    {0},
};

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

/* In the order of Shape. */
static const struct {
    const char *option;
    const char *companions[2]; /* the options that go only with it */
    bool (*read)(Nest *nest, Error *error);
    const char *hint_if_flat;
} SHAPES[] = {
    {"levels", {"fill_down", "collapse_repeats"}, nest_read_levels, "Check the columns in \"levels\"."},
    {"path", {"separator"}, nest_read_paths, "Set \"separator\" to what stands between a path's labels."},
    {"label",
     {"depth"},
     nest_read_list,
     "Name a column of depths as \"depth\". If spaces show the depth, read the file with \"trim\": false."},
};

static bool is_given(const Step *step, const char *option) {
    const json_t *value = option ? json_object_get(step->spec, option) : NULL;
    return value && !json_is_false(value) && !(json_is_array(value) && !json_array_size(value));
}

static bool nest_check(Step *step, Error *error) {
    size_t given = 0;
    for (size_t shape = 0; shape < COUNT_OF(SHAPES); shape++) {
        bool is_chosen = is_given(step, SHAPES[shape].option);
        given += is_chosen;
        for (size_t i = 0; !is_chosen && i < COUNT_OF(SHAPES[shape].companions); i++) {
            const char *companion = SHAPES[shape].companions[i];
            if (!is_given(step, companion))
                continue;
            error_set(error, ERROR_INVALID_SPEC, "\"%s\" needs \"%s\"", companion, SHAPES[shape].option);
            step_point(step, companion, error);
            return false;
        }
    }
    if (given == 1)
        return check_separator(step, error);
    error_set(error, ERROR_INVALID_SPEC,
              "a nest step takes exactly one of \"levels\", \"path\" and \"label\"");
    error_hint(error,
               "\"label\" is for an indented list. To show another column as the label, name it in the "
               "expand step.");
    step_point(step, NULL, error);
    return false;
}

static bool find_columns(StepBinder *binder, BoundNest *nest, Error *error) {
    while (!is_given(binder->step, SHAPES[nest->shape].option))
        nest->shape++;
    const char *option = SHAPES[nest->shape].option;
    nest->depth_column = bind_option_column(binder, 0, "depth");
    bool ok = nest->shape == SHAPE_LEVELS
                  ? bind_column_list(binder, option, &nest->labels, error)
                  : trace_column(binder, &nest->labels,
                                 (InputColumn){0, bind_option_column(binder, 0, option)}, error);
    if (!ok || !bind_found_all(binder, error))
        return false;
    if (nest->labels.count >= json_array_size(json_object_get(binder->spec, "levels")))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"levels\" names a column twice");
    step_point(binder->step, "levels", error);
    return false;
}

static bool trace_labels(StepBinder *binder, InputColumns *list, Error *error) {
    const BoundNest *nest = binder->details;
    for (size_t i = 0; i < nest->labels.count; i++)
        if (!trace_column(binder, list, nest->labels.items[i], error))
            return false;
    return true;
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

bool nest_draws_with(const BoundNest *nest, size_t column) {
    for (size_t i = 0; i < nest->labels.count; i++)
        if (nest->labels.items[i].column == column)
            return true;
    return column == nest->depth_column;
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
        !port_add(binder, port, "level_name", TYPE_TEXT, "nested", error))
        return false;
    if (nest->shape == SHAPE_LEVELS && !trace_labels(binder, &port_last(port)->influences, error))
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

/* By default a flaw stops only what would be published, and only if no option has said how to read it. */
static void choose_failures(const Step *step, BoundNest *nest) {
    bool is_indented = nest->shape == SHAPE_LIST && nest->depth_column == NO_COLUMN;
    const bool is_open[FLAW_COUNT] = {
        [FLAW_SKIPPED_LEVEL] = !is_indented && !json_object_get(step->spec, "fill_down"),
        [FLAW_PLACEHOLDER] = true,
        [FLAW_FLAT] = is_indented || (nest->shape == SHAPE_PATH && !is_given(step, "separator")),
    };
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        nest->fails_on[flaw] = json_object_get(step->spec, "fail_on")
                                   ? option_lists(step->spec, "fail_on", FLAWS[flaw])
                                   : step->feeds_result && is_open[flaw];
}

bool nest_report(const Nest *nest, Flaw flaw, Warning warning, Error *error, const char *format, ...) {
    char detail[sizeof error->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    warning.code = FLAWS[flaw];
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
    if (!nest || !find_columns(binder, nest, error))
        return false;
    nest->ids_are_values = option_choice(binder->spec, "ids", ID_KINDS) != 0;
    choose_failures(binder->step, nest);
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
    if (!tree_start(nest, error) || !SHAPES[nest->bound->shape].read(nest, error))
        return false;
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
        if (nest->row_entries[row] == NO_ROW) {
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
    return nest_report(nest, FLAW_FLAT, (Warning){.hint = SHAPES[nest->bound->shape].hint_if_flat}, error,
                       "none of the %zu nodes has a parent", roots);
}

static Value text_value(Text text) {
    return (Value){TYPE_TEXT, .text = text};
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
        column_set(&columns[RESULT_LABEL], i, text_value(entry->label));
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
    .doc = "Turns level columns, path strings or an indented list into a table of nodes for `expand`.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_GROUPED,
    .check = nest_check,
    .resolve = nest_resolve,
    .bind = nest_bind,
    .run = nest_run,
    .describe = nest_describe,
};
