/* The `unpivot` step: a row for each cell of some columns. Those columns are stacked end to end, and a
 * selection then reads the stack across, so that the rows keep their order. */
#include "steps/core/passing.h"
#include "steps/reshape/bound.h"
#include "table/stack.h"

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The table with a column for each month, year or the like.", .is_required = true},
    {"keep", OPTION_COLUMN, "The columns that stay, repeated on each new row. Default: all but `columns`.",
     .is_list = true},
    {"columns", OPTION_COLUMN, "The columns whose cells become rows. Default: all but `keep`.",
     .is_list = true},
    {"names_to", OPTION_TEXT, "The new column that says which column a cell was in. Default: `name`."},
    {"values_to", OPTION_TEXT, "The new column that holds the cells. Default: `value`."},
    {"keep_nulls", OPTION_BOOLEAN, "Gives a null cell a row too. Default: false."},
    {0},
};

static const PortType PORTS[] = {
    {"result", "The kept columns, then the name and the value: row by row, and each row's cells in order.",
     true},
    {0},
};

static bool unpivot_check(Step *step, Error *error) {
    if (json_object_get(step->spec, "keep") || json_object_get(step->spec, "columns"))
        return true;
    error_set(error, ERROR_INVALID_SPEC, "an unpivot needs \"keep\" or \"columns\"");
    error_hint(error, "List the columns that stay in \"keep\", or those that become rows in \"columns\".");
    step_point(step, "keep", error);
    return false;
}

static bool refuse_columns(const StepBinder *binder, Error *error) {
    step_point(binder->step, json_object_get(binder->spec, "columns") ? "columns" : "keep", error);
    return false;
}

static bool divide_columns(StepBinder *binder, Unpivot *unpivot, Error *error) {
    const Table *schema = binder->inputs[0].schema;
    if (!bind_column_list(binder, "keep", &unpivot->kept, error) ||
        !bind_column_list(binder, "columns", &unpivot->turned, error) || !bind_found_all(binder, error))
        return false;
    InputColumns *rest = !json_object_get(binder->spec, "keep")      ? &unpivot->kept
                         : !json_object_get(binder->spec, "columns") ? &unpivot->turned
                                                                     : NULL;
    binder->passes = rest ? PASSES_ALL : PASSES_LISTED;
    for (size_t i = 0; i < schema->column_count; i++) {
        InputColumn column = {0, i};
        bool is_kept = columns_include(&unpivot->kept, column);
        bool is_turned = columns_include(&unpivot->turned, column);
        if (is_kept && is_turned) {
            error_set(error, ERROR_INVALID_SPEC, "column \"%.*s\" is in both \"keep\" and \"columns\"",
                      TEXT_ARG(text_of(schema->columns[i].name)));
            return refuse_columns(binder, error);
        }
        if (rest && !is_kept && !is_turned && !trace_column(binder, rest, column, error))
            return false;
    }
    if (unpivot->turned.count)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "no column is left to become rows");
    return refuse_columns(binder, error);
}

static StackPart *list_parts(Arena *arena, const Unpivot *unpivot, const Table *table, Error *error) {
    StackPart *parts = NEW(arena, StackPart, unpivot->turned.count, error);
    for (size_t i = 0; parts && i < unpivot->turned.count; i++)
        parts[i] = (StackPart){&table->columns[unpivot->turned.items[i].column], table->row_count};
    return parts;
}

static bool declare_new(StepBinder *binder, const char *option, const char *fallback, Column schema,
                        const char *action, Error *error) {
    if (port_declare(binder, binder->ports, option_text(binder->spec, option, fallback), schema, action,
                     error))
        return true;
    step_point(binder->step, option, error);
    return false;
}

static bool unpivot_bind(StepBinder *binder, Error *error) {
    BoundPort *port = binder->ports;
    Unpivot *unpivot = NEW(binder->arena, Unpivot, 1, error);
    binder->details = unpivot;
    if (!unpivot || !divide_columns(binder, unpivot, error))
        return false;
    unpivot->keeps_nulls = option_flag(binder->spec, "keep_nulls", false);
    for (size_t i = 0; i < unpivot->kept.count; i++)
        if (!port_pass(binder, port, unpivot->kept.items[i], NULL, error))
            return false;
    const StackPart *parts = list_parts(binder->arena, unpivot, binder->inputs[0].schema, error);
    if (!parts || !declare_new(binder, "names_to", "name", (Column){.type = TYPE_TEXT}, "added", error))
        return false;
    if (!declare_new(binder, "values_to", "value", stack_schema(parts, unpivot->turned.count), "unpivoted",
                     error))
        return false;
    port_last(port)->origins = unpivot->turned;
    if (!unpivot->keeps_nulls)
        port->influences = unpivot->turned;
    port->schema.name = binder->inputs[0].schema->name;
    return true;
}

/* For each row of the result. The lists are NULL while the cells are only counted. */
typedef struct {
    uint32_t *rows;
    uint32_t *parts;
    uint32_t *slots; /* in the stack */
    size_t count;
} TurnedCells;

static bool walk_cells(StepRun *run, const StackPart *parts, TurnedCells *cells, Error *error) {
    const Unpivot *unpivot = run->bound->details;
    size_t row_count = run->inputs[0].table->row_count, turn = 0;
    cells->count = 0;
    for (size_t row = 0; row < row_count; row++) {
        for (size_t part = 0; part < unpivot->turned.count; part++) {
            if (!task_tick(run->task, turn++, error))
                return false;
            if (!unpivot->keeps_nulls && column_is_null(parts[part].column, row))
                continue;
            if (cells->rows) {
                cells->rows[cells->count] = (uint32_t)row;
                cells->parts[cells->count] = (uint32_t)part;
                cells->slots[cells->count] = (uint32_t)(part * row_count + row);
            }
            cells->count++;
        }
    }
    return true;
}

static bool unpivot_run(StepRun *run, Error *error) {
    const Unpivot *unpivot = run->bound->details;
    const Table *table = run->inputs[0].table;
    size_t part_count = unpivot->turned.count;
    if (table->row_count * part_count >= NO_ROW)
        return FAIL(error, ERROR_ROW_LIMIT, "the unpivot reads more cells than a table can hold rows");
    const StackPart *parts = list_parts(run->scratch, unpivot, table, error);
    TurnedCells cells = {0};
    if (!parts || !walk_cells(run, parts, &cells, error) ||
        !allow_table_rows(run, cells.count, "the unpivot", error))
        return false;
    if (!(cells.rows = NEW(run->arena, uint32_t, cells.count, error)) ||
        !(cells.parts = NEW(run->arena, uint32_t, cells.count, error)) ||
        !(cells.slots = NEW(run->arena, uint32_t, cells.count, error)) ||
        !walk_cells(run, parts, &cells, error))
        return false;
    Column *names = &run->ports->rows.table.columns[unpivot->kept.count], *values = names + 1;
    if (!column_allocate(run->arena, names, part_count, error) ||
        !stack_columns(run->task, run->arena, parts, part_count, values, error))
        return false;
    for (size_t part = 0; part < part_count; part++)
        names->texts[part] = text_of(parts[part].column->name);
    names->selection = cells.parts;
    values->selection = cells.slots;
    return port_fill(run, run->ports, 0, cells.rows, cells.count, error);
}

static void unpivot_describe(const BoundStep *bound, Buffer *out) {
    size_t count = ((const Unpivot *)bound->details)->turned.count;
    buffer_format(out, "turns %zu column%s into rows", count, count == 1 ? "" : "s");
}

const StepType UNPIVOT_STEP = {
    .op = "unpivot",
    .doc = "Turns columns into rows: one for each cell, with its column's name and its value.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = unpivot_check,
    .bind = unpivot_bind,
    .run = unpivot_run,
    .describe = unpivot_describe,
};
