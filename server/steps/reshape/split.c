/* The `split` step: a row for each piece of a cell. */
#include "steps/core/passing.h"
#include "steps/reshape/bound.h"
#include "table/cast.h"
#include "table/path_text.h"

static const Option OPTIONS[] = {
    {"input", OPTION_INPUT, "The rows to split.", .is_required = true},
    {"column", OPTION_COLUMN, "The column whose cells hold several values. It becomes text.",
     .is_required = true},
    {"separator", OPTION_TEXT,
     "What stands between the values. A backslash escapes it, as in the ids that `nest` writes. Default: a "
     "comma."},
    {0},
};

static const PortType PORTS[] = {
    {"result", "A row for each piece, trimmed. A cell with no pieces keeps its row, with a null.", true},
    {0},
};

typedef struct {
    Text separator;
    Column cells;
    Buffer unescaped;
    /* NULL while the pieces are only counted. */
    Column *pieces;
    uint32_t *rows;
    uint64_t count;
} Cutting;

static bool split_check(Step *step, Error *error) {
    return check_separator(step, error);
}

static bool declare_pieces(StepBinder *binder, InputColumn from, Error *error) {
    BoundPort *port = binder->ports;
    const Column *cells = &binder->inputs[0].schema->columns[from.column];
    if (!port_declare(binder, port, cells->name, (Column){.type = TYPE_TEXT, .is_blank = cells->is_blank},
                      "split", error))
        return false;
    return trace_column(binder, &port_last(port)->origins, from, error) &&
           trace_column(binder, &port->influences, from, error);
}

static bool split_bind(StepBinder *binder, Error *error) {
    const Table *table = binder->inputs[0].schema;
    BoundPort *port = binder->ports;
    Split *split = NEW(binder->arena, Split, 1, error);
    binder->details = split;
    if (!split)
        return false;
    split->column = bind_option_column(binder, 0, "column");
    split->separator = text_of(option_text(binder->spec, "separator", ","));
    if (!bind_found_all(binder, error))
        return false;
    for (size_t i = 0; i < table->column_count; i++) {
        InputColumn from = {0, i};
        if (i == split->column ? !declare_pieces(binder, from, error)
                               : !port_pass(binder, port, from, NULL, error))
            return false;
    }
    port->schema.name = table->name;
    return true;
}

static void add_piece(Cutting *cutting, size_t row, Text piece) {
    if (cutting->pieces) {
        column_set(cutting->pieces, cutting->count, (Value){TYPE_TEXT, piece.length == 0, .text = piece});
        cutting->rows[cutting->count] = (uint32_t)row;
    }
    cutting->count++;
}

static bool walk_pieces(StepRun *run, Cutting *cutting, Error *error) {
    size_t turn = 0;
    cutting->count = 0;
    for (size_t row = 0; row < run->inputs[0].table->row_count; row++) {
        uint64_t before = cutting->count;
        Text rest = column_is_null(&cutting->cells, row) ? TEXT("") : cutting->cells.texts[row], piece;
        bool has_backslash = rest.length && memchr(rest.bytes, '\\', rest.length);
        while (has_backslash ? path_next_piece(&rest, cutting->separator, &cutting->unescaped)
                             : text_next_piece(&rest, cutting->separator, &piece)) {
            piece = text_trim_any(has_backslash ? buffer_text(&cutting->unescaped) : piece);
            if (has_backslash && cutting->pieces && !arena_keep(run->arena, &piece, error))
                return false;
            if (piece.length)
                add_piece(cutting, row, piece);
            if (!task_tick(run->task, turn++, error))
                return false;
        }
        if (cutting->count == before)
            add_piece(cutting, row, TEXT(""));
        if (!task_tick(run->task, turn++, error))
            return false;
    }
    return buffer_check(&cutting->unescaped, error);
}

static bool split_run(StepRun *run, Error *error) {
    const Table *table = run->inputs[0].table;
    const Split *split = run->bound->details;
    Cutting cutting = {split->separator, .unescaped = buffer_make(run->scratch)};
    Column *pieces = &run->ports->rows.table.columns[split->column];
    if (!column_spell(run->arena, &table->columns[split->column], table->row_count, &cutting.cells, error))
        return false;
    /* The first walk counts the pieces, so that too many are refused before any is stored. */
    if (!walk_pieces(run, &cutting, error) || !allow_table_rows(run, cutting.count, "the split", error))
        return false;
    cutting.pieces = pieces;
    cutting.rows = NEW(run->arena, uint32_t, cutting.count, error);
    if (!cutting.rows || !column_allocate(run->arena, pieces, cutting.count, error) ||
        !walk_pieces(run, &cutting, error))
        return false;
    if (!port_fill(run, run->ports, 0, cutting.rows, cutting.count, error))
        return false;
    return column_inherit_ambiguity(run->task, run->arena, &run->ports->rows.table, pieces, &cutting.cells,
                                    error);
}

static void split_describe(const BoundStep *bound, Buffer *out) {
    const Split *split = bound->details;
    buffer_format(out, "splits %s at \"%.*s\"", bound->inputs[0].schema->columns[split->column].name,
                  TEXT_ARG(split->separator));
}

const StepType SPLIT_STEP = {
    .op = "split",
    .doc = "Makes a row for each value in a cell that lists several, such as a node's parents.",
    .options = OPTIONS,
    .ports = PORTS,
    .check = split_check,
    .bind = split_bind,
    .run = split_run,
    .describe = split_describe,
};
