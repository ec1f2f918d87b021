/* The batch that a producer fills, row by row, and sends on whenever it is full. */
#pragma once

#include "table/rows.h"

typedef struct {
    Task *task;
    RowSink sink;
    Table table; /* flat columns with room for BATCH_ROWS; the next row is `row_count` */
    Arena *scratch;
    char *text; /* room for the text of its rows */
    size_t text_length;
    bool is_full;
} PortBatch;

/* Gives `to` the values of `from`, under its own name. */
static inline void column_take(Column *to, Column from) {
    from.name = to->name;
    *to = from;
}

/* The same for the listed slots of a flat column. */
static inline void column_take_slots(Column *to, Column from, const uint32_t *slots) {
    from.selection = slots;
    column_take(to, from);
}

/* Shows `numbers` plus `offset` as a selection over the few values that they take. A boolean says whether the
 * number is 0. */
MUST_USE bool column_take_numbers(Arena *arena, Column *column, const uint32_t *numbers, size_t count,
                                  int64_t offset, Error *error);

MUST_USE bool batch_start(PortBatch *batch, Task *task, Arena *scratch, const Table *shape, RowSink sink,
                          Error *error);

/* Makes a column a selection over the flat `values`, and returns the selection to be filled. */
MUST_USE uint32_t *batch_select(PortBatch *batch, size_t column, const Column *values, Error *error);

/* Sets a cell of the next row to what `text` holds, which must not change until the row is added. */
MUST_USE bool batch_keep_text(PortBatch *batch, size_t column, const Buffer *text, Error *error);

MUST_USE bool batch_flush(PortBatch *batch, Error *error);

/* Counts the row that has just been filled. */
MUST_USE static inline bool batch_add_row(PortBatch *batch, Error *error) {
    return (++batch->table.row_count < BATCH_ROWS && !batch->is_full) || batch_flush(batch, error);
}
