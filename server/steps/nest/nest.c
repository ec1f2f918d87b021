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

static bool find_columns(Nest *nest, Error *error) {
    Step *step = nest->step;
    while (!is_given(step, SHAPES[nest->shape].option))
        nest->shape++;
    const char *option = SHAPES[nest->shape].option;
    nest->depth_column = step_option_column(step, 0, "depth");
    bool ok =
        nest->shape == SHAPE_LEVELS
            ? listed_columns(step, option, &nest->labels, error)
            : trace_column(step, &nest->labels, (InputColumn){0, step_option_column(step, 0, option)}, error);
    if (!ok || !step_columns_found(step, error))
        return false;
    if (nest->labels.count >= json_array_size(json_object_get(step->spec, "levels")))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "\"levels\" names a column twice");
    step_point(step, "levels", error);
    return false;
}

static bool trace_labels(const Nest *nest, InputColumns *list, Error *error) {
    for (size_t i = 0; i < nest->labels.count; i++)
        if (!trace_column(nest->step, list, nest->labels.items[i], error))
            return false;
    return true;
}

static bool trace_depth(const Nest *nest, InputColumns *list, Error *error) {
    return trace_column(nest->step, list, (InputColumn){0, nest->depth_column}, error);
}

static bool declare_labels(const Nest *nest, Port *port, const char *name, bool follows_depth, Error *error) {
    return port_add(nest->step, port, name, TYPE_TEXT, "nested", error) &&
           trace_labels(nest, &port_last(port)->origins, error) &&
           (!follows_depth || trace_depth(nest, &port_last(port)->influences, error));
}

bool nest_draws_with(const Nest *nest, size_t column) {
    for (size_t i = 0; i < nest->labels.count; i++)
        if (nest->labels.items[i].column == column)
            return true;
    return column == nest->depth_column;
}

static bool pass_column(const Nest *nest, Port *port, size_t column, Error *error) {
    const char *name = port_free_name(nest->step, port, nest->input->columns[column].name, "input_", error);
    return name && port_pass(nest->step, port, (InputColumn){0, column}, name, error);
}

static bool omit_column(const Nest *nest, Table *table, const Column *column, uint32_t row, Error *error) {
    Step *step = nest->step;
    Omission *omission = NEW(step->arena, Omission, 1, error);
    const char *hint =
        arena_format(step->arena, error,
                     "Rows %" PRIu64 " and %" PRIu64 " give one node different values, so nest left it out. "
                     "Read it from \"%s.rows\", which has every row.",
                     table_row_number(step->task, nest->input, nest->shown_rows[row]),
                     table_row_number(step->task, nest->input, row), step->name);
    if (!omission || !hint)
        return false;
    *omission = (Omission){column->name, hint, table->omissions};
    table->omissions = omission;
    if (!omission->next)
        json_object_set_new(step->summary, "left_out", json_array());
    json_array_append_new(json_object_get(step->summary, "left_out"), json_string(column->name));
    return true;
}

static bool declare_result(const Nest *nest, Port *port, Error *error) {
    port->rows.table.name = nest->input->name;
    if (!trace_labels(nest, &port->influences, error) || !trace_depth(nest, &port->influences, error))
        return false;
    if (!declare_labels(nest, port, "node_id", !nest->ids_are_values, error) ||
        !declare_labels(nest, port, "parent_id", true, error) ||
        !declare_labels(nest, port, "label", false, error) ||
        !port_add(nest->step, port, "level_name", TYPE_TEXT, "nested", error))
        return false;
    if (nest->shape == SHAPE_LEVELS && !trace_labels(nest, &port_last(port)->influences, error))
        return false;
    for (size_t i = 0; i < nest->input->column_count; i++) {
        const Column *column = &nest->input->columns[i];
        uint32_t row;
        if (nest_draws_with(nest, i))
            continue;
        if (!nest_find_disagreement(nest, column, &row, error))
            return false;
        if (row == NO_ROW ? !pass_column(nest, port, i, error)
                          : !omit_column(nest, &port->rows.table, column, row, error))
            return false;
    }
    return true;
}

static bool declare_rows(const Nest *nest, Port *port, Error *error) {
    port->rows.table.name = nest->input->name;
    if (!declare_labels(nest, port, "node_id", !nest->ids_are_values, error))
        return false;
    for (size_t i = 0; i < nest->input->column_count; i++)
        if (!pass_column(nest, port, i, error))
            return false;
    return true;
}

/* By default a flaw stops only what would be published, and only if no option has said how to read it. */
static void choose_failures(Nest *nest) {
    const Step *step = nest->step;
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
    if (!nest->fails_on[flaw]) {
        task_warn(nest->step->task, warning, "%s", detail);
        return true;
    }
    error_set(error, ERROR_HIERARCHY_PROBLEMS, "%s: %s", warning.code, detail);
    error_hint(error, "%s To take it as it is, give this step a \"fail_on\" without \"%s\".", warning.hint,
               warning.code);
    error_locate(error, warning.location);
    step_point(nest->step, "fail_on", error);
    return false;
}

static bool nest_bind(Step *step, Error *error) {
    Port *rows = &step->ports[PORT_ROWS];
    Nest *nest = step->state = NEW(step->arena, Nest, 1, error);
    if (!nest)
        return false;
    *nest = (Nest){step, step->inputs[0].table,
                   .ids_are_values = option_choice(step->spec, "ids", ID_KINDS) != 0};
    step->passes = PASSES_ALL_EXCEPT;
    if (!find_columns(nest, error))
        return false;
    choose_failures(nest);
    if (!tree_start(nest, error) || !SHAPES[nest->shape].read(nest, error))
        return false;
    return declare_result(nest, &step->ports[PORT_RESULT], error) &&
           (!rows->is_wanted || declare_rows(nest, rows, error));
}

static bool report(const Nest *nest, Error *error) {
    Step *step = nest->step;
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
        task_warn(step->task,
                  (Warning){"missing_id", "Such a row has a null \"node_id\" in the port \"rows\".",
                            nest_locate(nest, first_skipped, NULL)},
                  "%zu of %zu rows %s no label, and so no node", skipped, nest->input->row_count,
                  skipped == 1 ? "has" : "have");
    size_t nodes = nest->ids_are_values ? nest->codes.count : nest->entry_count;
    json_object_update_new(step->summary, json_pack("{s:I, s:I, s:I}", "nodes", (json_int_t)nodes, "roots",
                                                    (json_int_t)roots, "skipped", (json_int_t)skipped));
    if (roots < 2 || roots < nest->entry_count)
        return true;
    return nest_report(nest, FLAW_FLAT, (Warning){.hint = SHAPES[nest->shape].hint_if_flat}, error,
                       "none of the %zu nodes has a parent", roots);
}

static Value text_value(Text text) {
    return (Value){TYPE_TEXT, .text = text};
}

/* A node that no row ends at is placed by the first row that mentions it. */
static bool fill_result(const Nest *nest, Port *port, Error *error) {
    Step *step = nest->step;
    Table *table = &port->rows.table;
    Column *columns = table->columns;
    size_t count = nest->entry_count + nest->repeat_count;
    uint32_t *own_rows = NEW(step->arena, uint32_t, count, error);
    table->origins.type = TYPE_INTEGER;
    if (!own_rows || !column_allocate(step->arena, &table->origins, count, error))
        return false;
    for (size_t i = 0; i < RESULT_FIXED_COLUMNS; i++)
        if (!column_allocate(step->arena, &columns[i], count, error))
            return false;
    for (size_t i = 0; i < count; i++) {
        bool is_repeat = i >= nest->entry_count;
        own_rows[i] = is_repeat ? nest->repeats[i - nest->entry_count] : nest->entries[i].own_row;
        const Entry *entry = &nest->entries[is_repeat ? nest->row_entries[own_rows[i]] : i];
        column_set(&columns[RESULT_ID], i, text_value(entry->id));
        column_set(&columns[RESULT_PARENT_ID], i,
                   entry->parent == NO_ROW ? (Value){.is_null = true}
                                           : text_value(nest->entries[entry->parent].id));
        column_set(&columns[RESULT_LABEL], i, text_value(entry->label));
        column_set(&columns[RESULT_LEVEL_NAME], i,
                   text_value(text_of(nest_column(nest, entry->level)->name)));
        table->origins.integers[i] =
            table_origin(nest->input, own_rows[i] == NO_ROW ? entry->first_row : own_rows[i]);
        if (!task_tick(step->task, i, error))
            return false;
    }
    return port_fill(step, port, 0, own_rows, count, error);
}

static bool nest_run(Step *step, Error *error) {
    Nest *nest = step->state;
    Port *result = &step->ports[PORT_RESULT], *rows = &step->ports[PORT_ROWS];
    size_t row_count = nest->input->row_count;
    if (!fill_result(nest, result, error) || !report(nest, error))
        return false;
    return !rows->is_wanted ||
           (column_select(step->arena, &result->rows.table.columns[RESULT_ID], nest->row_entries, row_count,
                          rows->rows.table.columns, error) &&
            port_fill(step, rows, 0, NULL, row_count, error));
}

static void nest_describe(const Step *step, Buffer *out) {
    const Nest *nest = step->state;
    buffer_add_string(out, "makes nodes of ");
    describe_columns(step, &nest->labels, out);
    if (nest->depth_column != NO_COLUMN)
        buffer_format(out, " at the depths in %s", nest->input->columns[nest->depth_column].name);
}

const StepType NEST_STEP = {
    .op = "nest",
    .doc = "Turns level columns, path strings or an indented list into a table of nodes for `expand`.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = nest_check,
    .bind = nest_bind,
    .run = nest_run,
    .describe = nest_describe,
};
