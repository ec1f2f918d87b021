/* The `split` step: a row for each piece of a cell. */
#include "steps/core/passing.h"
#include "table/cast.h"

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows to split.", .is_required = true},
    {"column", OPTION_COLUMN, "The column whose cells hold several values. It becomes text.",
     .is_required = true},
    {"separator", OPTION_TEXT, "What stands between the values. Default: a comma."},
    {0},
};

static const PortType PORTS[] = {
    {"result", "A row for each piece, trimmed. A cell with no pieces keeps its row, with a null.", true},
    {0},
};

typedef struct {
    size_t column;
    Text separator;
    Column cells;
    /* NULL while the pieces are only counted. */
    Column *pieces;
    uint32_t *rows;
    uint64_t count;
} Split;

static bool split_bind(Step *step, Error *error) {
    const Table *table = step->inputs[0].table;
    Port *port = step->ports;
    Split *split = step->state = NEW(step->arena, Split, 1, error);
    if (!split)
        return false;
    split->column = step_option_column(step, 0, "column");
    split->separator = text_of(option_text(step->spec, "separator", ","));
    if (!step_columns_found(step, error))
        return false;
    for (size_t i = 0; i < table->column_count; i++) {
        InputColumn from = {0, i};
        bool ok = i != split->column
                      ? port_pass(step, port, from, NULL, error)
                      : port_add(step, port, table->columns[i].name, TYPE_TEXT, "split", error) &&
                            trace_column(step, &port_last(port)->origins, from, error) &&
                            trace_column(step, &port->influences, from, error);
        if (!ok)
            return false;
    }
    port->rows.table.name = table->name;
    return true;
}

static void add_piece(Split *split, size_t row, Text piece) {
    if (split->pieces) {
        column_set(split->pieces, split->count, (Value){TYPE_TEXT, piece.length == 0, .text = piece});
        split->rows[split->count] = (uint32_t)row;
    }
    split->count++;
}

static bool walk_pieces(Step *step, Split *split, Error *error) {
    size_t turn = 0;
    split->count = 0;
    for (size_t row = 0; row < step->inputs[0].table->row_count; row++) {
        uint64_t before = split->count;
        Text rest = column_is_null(&split->cells, row) ? TEXT("") : split->cells.texts[row], piece;
        while (text_next_piece(&rest, split->separator, &piece)) {
            piece = text_trim_any(piece);
            if (piece.length)
                add_piece(split, row, piece);
            if (!task_tick(step->task, turn++, error))
                return false;
        }
        if (split->count == before)
            add_piece(split, row, TEXT(""));
        if (!task_tick(step->task, turn++, error))
            return false;
    }
    return true;
}

/* A cell such as 1.200 stays ambiguous, unless the separator cuts it. */
static bool keep_ambiguity(Step *step, Split *split, Error *error) {
    const Table *table = step->inputs[0].table;
    const Column *column = &table->columns[split->column];
    const Doubt *doubt = column->doubt;
    if (!doubt && !column_doubt_spelling(step->task, step->arena, table, column, &doubt, error))
        return false;
    if (doubt_is_ambiguous(doubt) && text_find(doubt->value, split->separator) == SIZE_MAX)
        split->pieces->doubt = doubt;
    return true;
}

static bool split_run(Step *step, Error *error) {
    const Table *table = step->inputs[0].table;
    Split *split = step->state;
    Column *pieces = &step->ports->rows.table.columns[split->column];
    if (!column_spell(step->arena, &table->columns[split->column], table->row_count, &split->cells, error) ||
        !walk_pieces(step, split, error) || !allow_table_rows(step, split->count, "the split", error) ||
        !column_allocate(step->arena, pieces, split->count, error) ||
        !(split->rows = NEW(step->arena, uint32_t, split->count, error)))
        return false;
    split->pieces = pieces;
    pieces->is_blank = split->cells.is_blank;
    return keep_ambiguity(step, split, error) && walk_pieces(step, split, error) &&
           port_fill(step, step->ports, 0, split->rows, split->count, error);
}

static void split_describe(const Step *step, Buffer *out) {
    const Split *split = step->state;
    buffer_format(out, "splits %s at \"%.*s\"", step->inputs[0].table->columns[split->column].name,
                  TEXT_ARG(split->separator));
}

const StepType SPLIT_STEP = {
    .op = "split",
    .doc = "Makes a row for each value in a cell that lists several, such as a node's parents.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = check_separator,
    .bind = split_bind,
    .run = split_run,
    .describe = split_describe,
};
