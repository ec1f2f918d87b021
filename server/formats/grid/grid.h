/* A file's cells as text, column by column, before they have types. Only rows that hold something are
 * kept, and a column costs nothing until it has a cell. */
#pragma once

#include "base/parallel.h"
#include "formats/grid/reading.h"
#include "table/values/value.h"

enum { GRID_MAX_WIDTH = 16384 }; /* a sheet's */
enum { NO_DEPTH = UINT16_MAX };

typedef struct {
    const char *name;
    Text *cells;     /* NULL while it has none; a missing cell has NULL bytes */
    bool *is_native; /* by row: the file itself holds it as a number or a boolean. NULL when none is */
    size_t capacity;
    Text heading;                      /* its cell in the header, while odd rows are settled */
    RowOrigin unsaved_formula;         /* the last formula without a value; 0 if there is none */
    RowOrigin earlier_unsaved_formula; /* the one before it, in case the last is in a row of totals */

    /* Set by the caller of type_columns. */
    bool is_unused;
    bool is_declared;
    Type declared;
} GridColumn;

typedef struct {
    Arena *arena;
    GridColumn *columns;
    size_t column_count;
    size_t column_capacity;
    size_t filled_columns; /* that grid_put has given cells */
    RowOrigin *origins;
    size_t row_count;
    size_t row_capacity;
    bool lacks_exponents; /* known to have no "E+", so that no cell can be a rounded code */
    bool is_ascii;        /* known to be, so that nothing needs normalising */

    /* For an indented list. */
    const char *indented_name;
    uint16_t *depths; /* by row, until they become a column: how far it is indented, or NO_DEPTH */
    bool has_parents_below;
} Grid;

static inline Text grid_cell(const Grid *grid, size_t row, size_t column) {
    const Text *cells = grid->columns[column].cells;
    return cells ? cells[row] : (Text){0};
}

/* text_trim_any, with a quick way out for a cell that starts and ends in visible ASCII. */
static inline Text trim_cell(Text cell) {
    bool is_bare = cell.length == 0 ||
                   ((signed char)cell.bytes[0] > ' ' && (signed char)cell.bytes[cell.length - 1] > ' ');
    return is_bare ? cell : text_trim_any(cell);
}

/* The number that the user sees. */
static inline uint32_t row_number(const Grid *grid, size_t row) {
    return origin_row(grid->origins[row]);
}

static inline Warning warning_at(const Reading *reading, const Grid *grid, size_t row, const char *code,
                                 const char *hint) {
    return (Warning){code, hint, task_locate(reading->task, grid->origins[row], NULL)};
}

MUST_USE bool grid_add_row(Grid *grid, RowOrigin origin, Error *error);

/* Makes sure of at least `count` columns. */
MUST_USE bool grid_widen(Grid *grid, size_t count, Error *error);

/* Sets a cell, whose text is borrowed. */
MUST_USE bool grid_put(Grid *grid, size_t row, size_t column, Text text, bool is_native, Error *error);

/* Columns grow on their own as they are filled. This gives them all the same length, so call it before
 * reading. */
MUST_USE bool grid_settle(Grid *grid, Error *error);

enum { GRID_BLOCK_ROWS = 16384, GRID_PARALLEL_ROWS = 20000 };

/* As parallel_run, but on this thread alone for a grid of few rows. */
MUST_USE bool grid_run_parts(size_t rows, size_t count, PartFunction *function, void *context, Error *error);

/* The rows from `first` up to `end` of one column. */
typedef struct {
    size_t column;
    size_t first;
    size_t end;
} GridBlock;

typedef struct {
    bool (*function)(void *context, GridBlock block, Error *error);
    void *context;
    size_t first_column;
    size_t column_count;
    size_t row_count;
} BlockWork;

static inline size_t grid_block_count(size_t rows) {
    return (rows + GRID_BLOCK_ROWS - 1) / GRID_BLOCK_ROWS;
}

/* Calls the function for each block: in a large grid on all idle cores, however few its columns are. Of
 * several failures, that of the first column's first block is reported. */
MUST_USE bool grid_run_blocks(Task *task, BlockWork work, Error *error);

void grid_drop_first_rows(Grid *grid, size_t count);
void grid_drop_rows(Grid *grid, const bool *is_dropped);
void grid_release_column(Grid *grid, GridColumn *column);
void grid_release(Grid *grid);

/* For a workbook or its container: sets `malformed_file`, and returns false. */
bool fail_damaged(const char *fault, Error *error);

/* These two set the error for a limit, and leave the place to the caller. */
bool fail_cell_limit(Error *error);
bool fail_column_limit(Error *error);
