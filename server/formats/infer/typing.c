/* Turns a grid of text into typed columns, in three stages:
 * 1. Survey each column: which types, decimal marks and date orders do all of its cells fit?
 * 2. Judge the columns together, since one with 2.5 shows how to read 1.234 in another.
 * 3. Convert each column to its type. One that could be read in two ways stays text.
 * A large table is worked on in parallel: by blocks of rows where their order does not matter, else by
 * columns. */
#include "base/parallel.h"
#include "formats/bytes/decode.h"
#include "formats/infer/column_notes.h"
#include "formats/infer/convert.h"
#include "formats/infer/infer.h"
#include "table/cast.h"

typedef struct {
    Arena arena; /* this column's own, so that threads share none */
    ColumnSurvey survey;
    Verdict verdict;
    atomic_size_t null_count;
} ColumnWork;

typedef struct {
    Reading *reading;
    Grid *grid;
    Table *table;
    ColumnWork *work;
    bool *whole_blocks; /* column after column */
    size_t first;       /* of the columns that are being converted */
} GridTyping;

static bool cell_is_null(const Reading *reading, Text cell) {
    return reading->options.keeps_empty ? !cell.bytes : cell.length == 0;
}

static bool clean_part(void *context, size_t index, Error *error) {
    const GridTyping *typing = context;
    Text *cells = typing->grid->columns[index].cells;
    Arena *arena = &typing->work[index].arena;
    const FileOptions *options = &typing->reading->options;
    bool normalizes = !typing->grid->is_ascii && !typing->reading->is_literal;
    if (!cells || (!normalizes && options->null_value_count == 0))
        return true;
    Buffer scratch = buffer_make(arena);
    for (size_t row = 0; row < typing->grid->row_count; row++) {
        if (!task_tick(typing->reading->task, row * (1 + 2 * options->null_value_count), error) ||
            (cells[row].length > 4096 && !task_check(typing->reading->task, error)) ||
            (normalizes && !normalize_text(arena, &scratch, &cells[row], error)))
            return false;
        for (size_t i = 0; i < options->null_value_count; i++)
            if (text_equal(cells[row], options->null_values[i]))
                cells[row] = (Text){0};
    }
    arena_release(arena, scratch.bytes);
    return true;
}

static bool *whole_blocks_of(const GridTyping *typing, size_t index) {
    return typing->whole_blocks + index * grid_block_count(typing->grid->row_count);
}

static bool survey_block(void *context, GridBlock block, Error *error) {
    (void)error;
    const GridTyping *typing = context;
    const GridColumn *column = &typing->grid->columns[block.column];
    size_t nulls = column->cells ? 0 : block.end - block.first;
    for (size_t row = block.first; column->cells && row < block.end; row++)
        nulls += cell_is_null(typing->reading, column->cells[row]);
    typing->work[block.column].null_count += nulls;
    whole_blocks_of(typing, block.column)[block.first / GRID_BLOCK_ROWS] =
        column->cells && survey_block_is_whole(column, block);
    return true;
}

static bool survey_part(void *context, size_t index, Error *error) {
    const GridTyping *typing = context;
    return task_check(typing->reading->task, error) &&
           survey_column(typing->reading, &typing->grid->columns[index], typing->grid->row_count,
                         whole_blocks_of(typing, index), &typing->work[index].survey, error);
}

/* Whether 1.234 can be taken for a decimal: where files like this one use points, or another column does. */
static bool trusts_point(const GridTyping *typing) {
    const FileOptions *options = &typing->reading->options;
    bool trusts = options->delimiter == ',' || options->delimiter == DELIMITER_NONE ||
                  options->format == FORMAT_JSON || options->format == FORMAT_NDJSON;
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        Verdict verdict =
            survey_verdict(typing->reading, &typing->grid->columns[i], &typing->work[i].survey, false);
        if (verdict.cause == CAUSE_NONE && verdict.decimal_mark == ',')
            return false;
        trusts |= verdict.decimal_mark == '.';
    }
    return trusts;
}

/* A job records what was detected. So a decimal mark or a date order is filled in only if a spec that stated
 * it would read every column the same. */
static void fill_options(const GridTyping *typing) {
    unsigned marks = 0;
    unsigned orders = 0;
    const unsigned both = 3;
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        const Verdict *verdict = &typing->work[i].verdict;
        if (typing->grid->columns[i].is_unused)
            continue;
        if (verdict->cause == CAUSE_NONE && verdict->decimal_mark)
            marks |= verdict->decimal_mark == '.' ? 1 : 2;
        if (verdict->cause == CAUSE_NONE && verdict->date_order != ORDER_UNKNOWN)
            orders |= 1U << verdict->date_order;
        marks |= verdict->cause == CAUSE_DECIMAL_MARK || verdict->cause == CAUSE_LIST ? both : 0;
        orders |= verdict->cause == CAUSE_DATE_ORDER ? both : 0;
    }
    FileOptions *options = &typing->reading->options;
    if (marks && marks != both)
        options->decimal_mark = marks == 1 ? '.' : ',';
    if (orders && orders != both)
        options->date_order = orders == 1 ? ORDER_DMY : ORDER_MDY;
}

static bool judge_columns(GridTyping *typing, Error *error) {
    bool point = trusts_point(typing);
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        const GridColumn *source = &typing->grid->columns[i];
        ColumnWork *work = &typing->work[i];
        work->verdict = survey_verdict(typing->reading, source, &work->survey, point);
        Column *column = &typing->table->columns[i];
        column->name = source->name;
        column->type = source->is_declared ? source->declared : work->verdict.type;
        JudgedColumn judged = {typing->reading, typing->grid, source, &work->survey, &work->verdict, point};
        if (!source->is_unused && !note_column(&judged, column, error))
            return false;
    }
    return true;
}

static bool is_respelled(const Verdict *verdict) {
    if (verdict->type == TYPE_INTEGER || verdict->type == TYPE_DECIMAL)
        return verdict->traits & NUMBER_RESPELLED;
    return verdict->type != TYPE_DATE || (verdict->traits & DATE_NOT_ISO);
}

static bool has_values(const GridTyping *typing, size_t index) {
    return !typing->grid->columns[index].is_unused &&
           typing->work[index].null_count < typing->grid->row_count;
}

static bool allocate_values(GridTyping *typing, size_t index, Error *error) {
    ColumnWork *work = &typing->work[index];
    Column *column = &typing->table->columns[index];
    size_t rows = typing->grid->row_count;
    if (!has_values(typing, index))
        return true;
    if (column->type != TYPE_TEXT)
        return column_allocate(&work->arena, column, rows, error);
    column->texts = typing->grid->columns[index].cells;
    return work->null_count == 0 || (column->nulls = NEW(&work->arena, bool, rows, error)) != NULL;
}

static bool convert_block(void *context, GridBlock block, Error *error) {
    const GridTyping *typing = context;
    Column *column = &typing->table->columns[block.column];
    if (!has_values(typing, block.column))
        return true;
    if (column->type != TYPE_TEXT)
        return convert_cells(typing->reading, typing->grid, block, &typing->work[block.column].verdict,
                             column, error);
    for (size_t row = block.first; column->nulls && row < block.end; row++)
        column->nulls[row] = cell_is_null(typing->reading, column->texts[row]);
    return true;
}

static bool finish_part(void *context, size_t part, Error *error) {
    GridTyping *typing = context;
    size_t index = typing->first + part;
    ColumnWork *work = &typing->work[index];
    const GridColumn *source = &typing->grid->columns[index];
    Column *column = &typing->table->columns[index];
    size_t rows = typing->grid->row_count;
    if (!has_values(typing, index) || column->type == TYPE_TEXT)
        return true;
    if (!memchr(column->nulls, true, rows)) {
        arena_release(&work->arena, column->nulls);
        column->nulls = NULL;
    }
    column->is_spelled = !source->is_declared;
    if (!column->is_spelled || !is_respelled(&work->verdict))
        return true;
    return column_set_spellings(typing->reading->task, &work->arena, typing->table, column, source->cells,
                                error);
}

static bool run_parts(GridTyping *typing, size_t count, PartFunction *function, Error *error) {
    return grid_run_parts(typing->grid->row_count, count, function, typing, error);
}

/* A few columns at a time, so that their text is released before the next ones' values are allocated. */
static bool convert_columns(GridTyping *typing, Error *error) {
    size_t total = typing->grid->column_count;
    size_t wave = 2 * parallel_core_count();
    for (typing->first = 0; typing->first < total; typing->first += wave) {
        size_t count = total - typing->first < wave ? total - typing->first : wave;
        for (size_t i = typing->first; i < typing->first + count; i++)
            if (!allocate_values(typing, i, error))
                return false;
        BlockWork conversion = {convert_block, typing, typing->first, count, typing->grid->row_count};
        if (!grid_run_blocks(typing->reading->task, conversion, error) ||
            !run_parts(typing, count, finish_part, error))
            return false;
        for (size_t i = typing->first; i < typing->first + count; i++) {
            const Column *column = &typing->table->columns[i];
            GridColumn *source = &typing->grid->columns[i];
            if (column->values == source->cells || column->spellings)
                source->cells = NULL;
            grid_release_column(typing->grid, source);
        }
    }
    return true;
}

/* All columns without a value share one slot, so a wide, empty sheet costs no more than one column. */
static bool fill_blank_columns(GridTyping *typing, Error *error) {
    Arena *arena = typing->reading->arena;
    Column shared = {.type = TYPE_DECIMAL};
    for (size_t i = 0; i < typing->grid->column_count; i++) {
        if (has_values(typing, i))
            continue;
        if (!shared.selection) {
            shared.selection = NEW(arena, uint32_t, typing->grid->row_count, error);
            if (!shared.selection || !(shared.values = NEW(arena, Decimal, 1, error)) ||
                !(shared.nulls = NEW(arena, bool, 1, error)))
                return false;
            shared.nulls[0] = true;
        }
        Column *column = &typing->table->columns[i];
        column->values = shared.values;
        column->nulls = shared.nulls;
        column->selection = shared.selection;
        column->is_blank = !typing->grid->columns[i].is_declared;
    }
    return true;
}

static bool run_stages(GridTyping *typing, Error *error) {
    size_t count = typing->grid->column_count;
    BlockWork survey = {survey_block, typing, 0, count, typing->grid->row_count};
    if (!run_parts(typing, count, clean_part, error) ||
        !grid_run_blocks(typing->reading->task, survey, error) ||
        !run_parts(typing, count, survey_part, error))
        return false;
    if (!judge_columns(typing, error))
        return false;
    if (!convert_columns(typing, error))
        return false;
    fill_options(typing);
    return fill_blank_columns(typing, error);
}

bool type_columns(Reading *reading, Grid *grid, Table *out, Error *error) {
    size_t count = grid->column_count;
    *out = (Table){.column_count = count,
                   .row_count = grid->row_count,
                   .origins = {.type = TYPE_INTEGER, .integers = grid->origins}};
    GridTyping typing = {.reading = reading, .grid = grid, .table = out};
    if (!(out->columns = NEW(reading->arena, Column, count, error)) ||
        !(typing.work = NEW(reading->arena, ColumnWork, count, error)) ||
        !(typing.whole_blocks = NEW(reading->arena, bool, count *grid_block_count(grid->row_count), error)))
        return false;
    for (size_t i = 0; i < count; i++)
        typing.work[i].arena = arena_make(reading->arena->budget);
    bool ok = run_stages(&typing, error);
    for (size_t i = 0; i < count; i++)
        arena_adopt(reading->arena, &typing.work[i].arena);
    arena_release(reading->arena, typing.work);
    arena_release(reading->arena, typing.whole_blocks);
    return ok;
}
