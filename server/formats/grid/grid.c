#include "formats/grid/grid.h"

#include "base/limits.h"

#include <assert.h>

bool grid_add_row(Grid *grid, RowOrigin origin, Error *error) {
    if (!RESERVE(grid->arena, grid->origins, grid->row_capacity, grid->row_count + 1, error))
        return false;
    grid->origins[grid->row_count++] = origin;
    return true;
}

bool grid_widen(Grid *grid, size_t count, Error *error) {
    if (!RESERVE(grid->arena, grid->columns, grid->column_capacity, count, error))
        return false;
    while (grid->column_count < count)
        grid->columns[grid->column_count++] = (GridColumn){0};
    return true;
}

static void *resize_zeroed(Arena *arena, void *block, size_t old_count, size_t count, size_t size,
                           Error *error) {
    if (!block)
        return arena_alloc(arena, count, size, error);
    char *resized = arena_resize(arena, block, count, size, error);
    if (resized && count > old_count)
        memset(resized + old_count * size, 0, (count - old_count) * size);
    return resized;
}

static bool resize_column(Grid *grid, GridColumn *column, size_t rows, Error *error) {
    Text *cells = resize_zeroed(grid->arena, column->cells, column->capacity, rows, sizeof *cells, error);
    if (!cells)
        return false;
    column->cells = cells;
    if (column->is_native) {
        bool *flags = resize_zeroed(grid->arena, column->is_native, column->capacity, rows, 1, error);
        if (!flags)
            return false;
        column->is_native = flags;
    }
    column->capacity = rows;
    return true;
}

bool grid_put(Grid *grid, size_t row, size_t column, Text text, bool is_native, Error *error) {
    if (text.length > MAX_CELL_BYTES)
        return fail_cell_limit(error);
    if (column >= grid->column_count && !grid_widen(grid, column + 1, error))
        return false;
    GridColumn *target = &grid->columns[column];
    if (!target->cells && ++grid->filled_columns > MAX_COLUMNS)
        return fail_column_limit(error);
    if ((!target->cells || row >= target->capacity) &&
        !resize_column(grid, target, row + row / 2 + 16, error))
        return false;
    if (is_native && !target->is_native) {
        target->is_native = NEW(grid->arena, bool, target->capacity, error);
        if (!target->is_native)
            return false;
    }
    target->cells[row] = text;
    if (target->is_native)
        target->is_native[row] = is_native;
    return true;
}

bool grid_settle(Grid *grid, Error *error) {
    for (size_t i = 0; i < grid->column_count; i++) {
        GridColumn *column = &grid->columns[i];
        if (column->cells && column->capacity != grid->row_count &&
            !resize_column(grid, column, grid->row_count, error))
            return false;
    }
    return true;
}

typedef struct {
    Task *task;
    BlockWork work;
} BlockRun;

static bool run_block(void *context, size_t part, Error *error) {
    const BlockRun *run = context;
    const BlockWork *work = &run->work;
    size_t blocks = grid_block_count(work->row_count), first = part % blocks * GRID_BLOCK_ROWS;
    size_t end = work->row_count - first < GRID_BLOCK_ROWS ? work->row_count : first + GRID_BLOCK_ROWS;
    return work->function(work->context, (GridBlock){work->first_column + part / blocks, first, end},
                          error) &&
           task_check(run->task, error);
}

bool grid_run_parts(size_t rows, size_t count, PartFunction *function, void *context, Error *error) {
    if (rows >= GRID_PARALLEL_ROWS)
        return parallel_run(count, function, context, error);
    for (size_t part = 0; part < count; part++)
        if (!function(context, part, error))
            return false;
    return true;
}

bool grid_run_blocks(Task *task, BlockWork work, Error *error) {
    size_t count = work.column_count * grid_block_count(work.row_count);
    return grid_run_parts(work.row_count, count, run_block, &(BlockRun){task, work}, error);
}

void grid_drop_first_rows(Grid *grid, size_t count) {
    assert(count <= grid->row_count);
    if (count == 0)
        return;
    grid->row_count -= count;
    memmove(grid->origins, grid->origins + count, grid->row_count * sizeof *grid->origins);
    for (size_t i = 0; i < grid->column_count; i++) {
        GridColumn *column = &grid->columns[i];
        if (column->cells)
            memmove(column->cells, column->cells + count, grid->row_count * sizeof *column->cells);
        if (column->is_native)
            memmove(column->is_native, column->is_native + count, grid->row_count);
    }
}

static void move_row(Grid *grid, size_t from, size_t to) {
    assert(to < from);
    grid->origins[to] = grid->origins[from];
    if (grid->depths)
        grid->depths[to] = grid->depths[from];
    for (GridColumn *column = grid->columns; column < grid->columns + grid->column_count; column++) {
        if (column->cells)
            column->cells[to] = column->cells[from];
        if (column->is_native)
            column->is_native[to] = column->is_native[from];
    }
}

void grid_drop_rows(Grid *grid, const bool *is_dropped) {
    size_t kept = 0;
    for (size_t row = 0; row < grid->row_count; row++)
        if (!is_dropped[row] && kept++ != row)
            move_row(grid, row, kept - 1);
    grid->row_count = kept;
}

void grid_release_column(Grid *grid, GridColumn *column) {
    arena_release(grid->arena, column->cells);
    arena_release(grid->arena, column->is_native);
    column->cells = NULL;
    column->is_native = NULL;
    column->capacity = 0;
}

void grid_release(Grid *grid) {
    for (size_t i = 0; i < grid->column_count; i++)
        grid_release_column(grid, &grid->columns[i]);
    arena_release(grid->arena, grid->columns);
    arena_release(grid->arena, grid->origins);
    *grid = (Grid){.arena = grid->arena};
}

bool fail_damaged(const char *fault, Error *error) {
    error_set(error, ERROR_MALFORMED_FILE, "the workbook is damaged: %s", fault);
    error_hint(error, "Open it in a spreadsheet program and save it again as .xlsx.");
    return false;
}

bool fail_cell_limit(Error *error) {
    return FAIL(error, ERROR_CELL_LIMIT, "a cell is longer than the limit of %d bytes", MAX_CELL_BYTES);
}

bool fail_column_limit(Error *error) {
    error_set(error, ERROR_COLUMN_LIMIT, "the table has more than the limit of %d columns", MAX_COLUMNS);
    error_hint(error, "Leave out the columns that the job does not need, and send the file again.");
    return false;
}
