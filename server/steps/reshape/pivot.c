/* The `pivot` step: a column for each value of a column.
 *
 * The rows are grouped twice: by the `by` columns, into the result's rows, and by those and `names_from`,
 * into its cells. The aggregate is worked out once, over the cells that exist and one empty cell more. Each
 * new column is then a selection from that, in which a missing cell is the empty one. */
#include "base/limits.h"
#include "steps/aggregate/aggregate.h"
#include "steps/core/passing.h"
#include "table/dictionary.h"

#include <inttypes.h>

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The table with a row for each month, year or the like.", .is_required = true},
    {"by", OPTION_COLUMN,
     "The columns that make a row of the result. Default: all that neither `names_from` nor `of` reads.",
     .is_list = true},
    {"names_from", OPTION_COLUMN, "The column whose values name the new columns.", .is_required = true},
    {"of", OPTION_EXPRESSION, "The column or expression that fills them. `count_all` takes none."},
    {"aggregate", OPTION_CHOICE,
     "How a cell's values become one, as in `summarize`. Default: two values for a cell fail the job with "
     "`repeated_keys`.",
     .choices = AGGREGATE_NAMES},
    {"separator", OPTION_TEXT, "What `concat` puts between values. Default: a comma."},
    {"names", OPTION_TEXT,
     "The new columns, in order, whether or not a row has each. Rows with any other name are left out, and "
     "the "
     "job warns. Default: all values of `names_from`, in order of first appearance.",
     .is_list = true},
    {0},
};

static const PortType PORTS[] = {
    {"result", "The `by` columns and the new ones: a row for each group, in order of first appearance.",
     true},
    {0},
};

/* A column must have a name, and its rows must not be lost. */
static const char BLANK_NAME[] = "(blank)";

typedef struct {
    InputColumns by;
    InputColumn names_from;
    Measures measure; /* without `aggregate`, the first value */
} Pivot;

static bool pivot_check(Step *step, Error *error) {
    return own_measure_check(step, error);
}

/* The name of the new column that each row belongs in. Equal values can be written differently, as two dates
 * or the declared decimals 1.0 and 1.00 can, so one name is made for all that are grouped together. */
static bool name_rows(const StepRun *run, const Column *column, Column *out, Error *error) {
    Groups values;
    *out = (Column){column->name, TYPE_TEXT};
    if (!keys_group(run->task, run->scratch, column, 1, run->inputs[0].table->row_count, &values, error) ||
        !column_allocate(run->scratch, out, values.count, error))
        return false;
    for (size_t i = 0; i < values.count; i++) {
        char scratch[VALUE_TEXT_SIZE];
        size_t row = values.first_rows[i];
        Text name = type_is_number(column->type) ? column_spelling(column, row, scratch)
                                                 : value_format(column_value(column, row), scratch);
        out->texts[i] = name.length ? name : text_of(BLANK_NAME);
        if (!arena_keep(run->scratch, &out->texts[i], error) || !task_tick(run->task, i, error))
            return false;
    }
    out->selection = values.numbers;
    return true;
}

static bool refuse_names(const StepRun *run, const Column *column, size_t row, Error *error) {
    error_hint(error, "Check \"names_from\", or list the columns that you want in \"names\".");
    table_locate(run->task, run->inputs[0].table, row, column->name, error);
    step_point(run->step, "names_from", error);
    return false;
}

/* The names are a fact of tonight's rows, so the job's spec does not keep them. */
static bool pivot_resolve(StepRun *run, Error *error) {
    const Table *table = run->inputs[0].table;
    if (json_object_get(run->spec, "names"))
        return true;
    json_object_set_new(run->spec, "names", json_array());
    size_t index = table_find(table, json_string_at(run->spec, "names_from"));
    if (index == NO_COLUMN) /* binding reports it */
        return true;
    const Column *column = &table->columns[index];
    Column row_names;
    Groups names;
    if (!name_rows(run, column, &row_names, error) ||
        !keys_group(run->task, run->scratch, &row_names, 1, table->row_count, &names, error))
        return false;
    if (names.count > MAX_COLUMNS) {
        error_set(error, ERROR_COLUMN_LIMIT,
                  "\"%.*s\" has %zu values, and a table cannot have more than %d columns",
                  TEXT_ARG(text_of(column->name)), names.count, MAX_COLUMNS);
        return refuse_names(run, column, names.first_rows[MAX_COLUMNS], error);
    }
    for (size_t i = 0; i < names.count; i++) {
        Text name = column_value(&row_names, names.first_rows[i]).text;
        if (name.length > MAX_ID_BYTES) {
            error_set(error, ERROR_CELL_LIMIT, "a value of more than %d bytes cannot name a column",
                      MAX_ID_BYTES);
            return refuse_names(run, column, names.first_rows[i], error);
        }
        json_array_append_new(json_object_get(run->spec, "names"), json_from_text(name));
    }
    arena_free(run->scratch);
    return task_check(run->task, error);
}

static bool take_other_columns(StepBinder *binder, Pivot *pivot, Error *error) {
    static const size_t INPUTS[] = {0};
    InputColumns read = {0};
    if (!trace_column(binder, &read, pivot->names_from, error) ||
        !trace_expression(binder, &read, pivot->measure.items->of, INPUTS, error))
        return false;
    for (size_t i = 0; i < binder->inputs[0].schema->column_count; i++) {
        InputColumn column = {0, i};
        if (!columns_include(&read, column) && !trace_column(binder, &pivot->by, column, error))
            return false;
    }
    return true;
}

static bool declare_name(StepBinder *binder, const Pivot *pivot, const char *name, Error *error) {
    BoundPort *port = binder->ports;
    Measure named = pivot->measure.items[0];
    named.name = arena_string(binder->arena, text_of(name), error);
    if (!named.name || !measures_declare(binder, port, &(Measures){&named, 1}, error)) {
        if (error->code == ERROR_DUPLICATE_COLUMN || error->code == ERROR_COLUMN_LIMIT)
            step_point(binder->step, json_object_get(binder->step->spec, "names") ? "names" : "names_from",
                       error);
        return false;
    }
    if (!json_object_get(binder->spec, "aggregate"))
        port_last(port)->action = "pivoted";
    return trace_column(binder, &port_last(port)->influences, pivot->names_from, error);
}

static bool declare_columns(StepBinder *binder, Pivot *pivot, Error *error) {
    BoundPort *port = binder->ports;
    for (size_t i = 0; i < pivot->by.count; i++) {
        InputColumn column = pivot->by.items[i];
        if (!port_pass(binder, port, column, NULL, error) ||
            !trace_column(binder, &port->influences, column, error))
            return false;
    }
    const json_t *names = json_object_get(binder->spec, "names");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!declare_name(binder, pivot, json_string_value(json_array_get(names, i)), error))
            return false;
    if (port->schema.column_count)
        return true;
    error_set(error, ERROR_INVALID_SPEC, "the pivot leaves no column");
    error_hint(error, "List the columns in \"names\", so that they are there even when no row is.");
    step_point(binder->step, "names", error);
    return false;
}

static bool pivot_bind(StepBinder *binder, Error *error) {
    Pivot *pivot = NEW(binder->arena, Pivot, 1, error);
    binder->details = pivot;
    if (!pivot || !bind_require(binder, "names", error))
        return false;
    pivot->names_from = (InputColumn){0, bind_option_column(binder, 0, "names_from")};
    if (!bind_column_list(binder, "by", &pivot->by, error) ||
        !own_measure_bind(binder, &pivot->measure, error) || !bind_found_all(binder, error))
        return false;
    bool lists_by = json_object_get(binder->spec, "by") != NULL;
    binder->passes = lists_by ? PASSES_LISTED : PASSES_ALL;
    return (lists_by || take_other_columns(binder, pivot, error)) && declare_columns(binder, pivot, error);
}

/* The state of a run. */
typedef struct {
    StepRun *run;
    const Table *table;
    Column names; /* by row */
    Groups rows;
    Groups cells;
    uint32_t *cell_names; /* by cell: its new column, or NO_ROW */
} Grid;

static bool group_cells(Grid *grid, Error *error) {
    StepRun *run = grid->run;
    const Pivot *pivot = run->bound->details;
    Column *keys = NEW(run->scratch, Column, pivot->by.count + 1, error);
    if (!keys || !name_rows(run, &grid->table->columns[pivot->names_from.column], &grid->names, error))
        return false;
    for (size_t i = 0; i < pivot->by.count; i++)
        keys[i] = grid->table->columns[pivot->by.items[i].column];
    keys[pivot->by.count] = grid->names;
    return keys_group(run->task, run->scratch, keys, pivot->by.count + 1, grid->table->row_count,
                      &grid->cells, error);
}

static bool name_cells(Grid *grid, Error *error) {
    StepRun *run = grid->run;
    const Pivot *pivot = run->bound->details;
    const Table *result = &run->ports->rows.table;
    Dictionary names;
    if (!dictionary_start(&names, run->scratch, result->column_count, error) ||
        !(grid->cell_names = NEW(run->scratch, uint32_t, grid->cells.count, error)))
        return false;
    for (size_t i = pivot->by.count; i < result->column_count; i++) {
        uint32_t number;
        if (!dictionary_add(&names, text_of(result->columns[i].name), &number, error))
            return false;
    }
    for (size_t cell = 0; cell < grid->cells.count; cell++) {
        grid->cell_names[cell] =
            dictionary_find(&names, column_value(&grid->names, grid->cells.first_rows[cell]).text);
        if (!task_tick(run->task, cell, error))
            return false;
    }
    return true;
}

/* Takes the rows whose name is not in `names` out of their cells. */
static bool drop_unlisted(Grid *grid, Error *error) {
    Task *task = grid->run->task;
    size_t count = 0, first = 0;
    for (size_t row = 0; row < grid->table->row_count; row++) {
        if (grid->cell_names[grid->cells.numbers[row]] == NO_ROW) {
            grid->cells.numbers[row] = NO_ROW;
            first = count++ ? first : row;
        }
        if (!task_tick(task, row, error))
            return false;
    }
    json_object_set_new(grid->run->summary, "unmatched", json_integer((json_int_t)count));
    if (count == 0)
        return true;
    Text name = column_value(&grid->names, first).text;
    Warning warning = {"unmatched", "Add it to \"names\", or leave such rows out with a filter step.",
                       task_locate(task, table_origin(grid->table, first), grid->names.name)};
    task_warn(task, warning, "%zu %s left out for a name that is not in \"names\", such as \"%.*s\"", count,
              count == 1 ? "row is" : "rows are", TEXT_ARG(name));
    return true;
}

static bool refuse_second_value(const Grid *grid, const Column *values, size_t first, size_t second,
                                Error *error) {
    Task *task = grid->run->task;
    char scratch[2][VALUE_TEXT_SIZE];
    Text name = column_value(&grid->names, second).text;
    Text one = column_spelling(values, first, scratch[0]),
         other = column_spelling(values, second, scratch[1]);
    error_set(error, ERROR_REPEATED_KEYS,
              "rows %" PRIu64 " and %" PRIu64 " give one cell of \"%.*s\" two values, \"%.*s\" and \"%.*s\"",
              table_row_number(task, grid->table, first), table_row_number(task, grid->table, second),
              TEXT_ARG(name), TEXT_ARG(one), TEXT_ARG(other));
    error_hint(error, "Set \"aggregate\", to \"sum\" or \"first\" for instance, or add a column to \"by\".");
    table_locate(task, grid->table, second, NULL, error);
    step_point(grid->run->step, "aggregate", error);
    return false;
}

static bool check_single_values(const Grid *grid, const Column *values, Error *error) {
    uint32_t *held = NEW(grid->run->scratch, uint32_t, grid->cells.count, error); /* the row plus one */
    if (!held)
        return false;
    for (size_t row = 0; row < grid->table->row_count; row++) {
        uint32_t cell = grid->cells.numbers[row];
        if (!task_tick(grid->run->task, row, error))
            return false;
        if (cell == NO_ROW || column_is_null(values, row))
            continue;
        if (held[cell])
            return refuse_second_value(grid, values, held[cell] - 1, row, error);
        held[cell] = (uint32_t)row + 1;
    }
    return true;
}

/* `out` comes with the new columns' schema, and gets a row for each cell and the empty one. */
static bool aggregate_cells(const Grid *grid, Column *out, Error *error) {
    StepRun *run = grid->run;
    Measure measure;
    if (!measure_evaluate(run, &((const Pivot *)run->bound->details)->measure, 0, &measure, error))
        return false;
    if (!json_object_get(run->spec, "aggregate") && !check_single_values(grid, &measure.values, error))
        return false;
    Accumulator *accumulator = accumulator_start(run, &measure, grid->cells.count + 1, error);
    if (!accumulator ||
        !accumulator_add(accumulator, NULL, grid->cells.numbers, grid->table->row_count, error))
        return false;
    return accumulator_finish(accumulator, out, error);
}

static bool fill_new_columns(const Grid *grid, Column *columns, size_t count, Error *error) {
    StepRun *run = grid->run;
    size_t height = grid->rows.count;
    Column cells = columns[0];
    uint32_t *slots = NEW(run->arena, uint32_t, count * height, error); /* column by column */
    if (!slots || !aggregate_cells(grid, &cells, error))
        return false;
    for (size_t i = 0; i < count * height; i++) {
        slots[i] = column_slot(&cells, grid->cells.count);
        if (!task_tick(run->task, i, error))
            return false;
    }
    for (size_t cell = 0; cell < grid->cells.count; cell++) {
        size_t name = grid->cell_names[cell], row = grid->rows.numbers[grid->cells.first_rows[cell]];
        if (name != NO_ROW)
            slots[name * height + row] = column_slot(&cells, cell);
        if (!task_tick(run->task, cell, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        cells.name = columns[i].name;
        columns[i] = cells;
        columns[i].selection = slots + i * height;
    }
    return true;
}

static bool pivot_run(StepRun *run, Error *error) {
    const Pivot *pivot = run->bound->details;
    const Table *table = run->inputs[0].table;
    Table *result = &run->ports->rows.table;
    Grid grid = {run, table};
    if (!group_input(run, run->arena, &pivot->by, &grid.rows, error) || !group_cells(&grid, error))
        return false;
    if (!name_cells(&grid, error) || !drop_unlisted(&grid, error))
        return false;
    size_t new_count = result->column_count - pivot->by.count;
    if (new_count && !fill_new_columns(&grid, result->columns + pivot->by.count, new_count, error))
        return false;
    arena_release(run->arena, grid.rows.numbers);
    return port_fill(run, run->ports, 0, grid.rows.first_rows, grid.rows.count, error);
}

static void pivot_describe(const BoundStep *bound, Buffer *out) {
    const Pivot *pivot = bound->details;
    buffer_format(out, "turns the values of %s into columns%s",
                  bound->inputs[0].schema->columns[pivot->names_from.column].name,
                  pivot->by.count ? ", by " : "");
    describe_columns(bound, &pivot->by, out);
}

const StepType PIVOT_STEP = {
    .op = "pivot",
    .doc = "Turns rows into columns: one for each value of a column, such as each month.",
    .options = OPTIONS,
    .ports = PORTS,
    .row_effect = ROWS_GROUPED,
    .check = pivot_check,
    .resolve = pivot_resolve,
    .bind = pivot_bind,
    .run = pivot_run,
    .describe = pivot_describe,
};
