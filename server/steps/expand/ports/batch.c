#include "steps/expand/ports/batch.h"

enum { BATCH_TEXT_BYTES = 512 * 1024 };

bool column_take_numbers(Arena *arena, Column *column, const uint32_t *numbers, size_t count, int64_t offset,
                         Error *error) {
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = numbers[i] > most ? numbers[i] : most;
    column->selection = numbers;
    column->integers = NEW(arena, int64_t, (size_t)most + 1, error);
    for (size_t number = 0; column->integers && number <= most; number++)
        column->integers[number] = column->type == TYPE_BOOLEAN ? number == 0 : (int64_t)number + offset;
    return column->integers != NULL;
}

bool batch_start(PortBatch *batch, Task *task, Arena *scratch, const Table *shape, RowSink sink,
                 Error *error) {
    Column *columns = NEW(scratch, Column, shape->column_count, error);
    *batch = (PortBatch){task, sink, {columns, shape->column_count}, scratch};
    for (size_t i = 0; columns && i < shape->column_count; i++) {
        columns[i] = (Column){.name = shape->columns[i].name, .type = shape->columns[i].type};
        if (!column_allocate(scratch, &columns[i], BATCH_ROWS, error))
            return false;
    }
    return columns != NULL;
}

uint32_t *batch_select(PortBatch *batch, size_t column, const Column *values, Error *error) {
    uint32_t *slots = NEW(batch->scratch, uint32_t, BATCH_ROWS, error);
    column_take_slots(&batch->table.columns[column], *values, slots);
    return slots;
}

/* Text that does not fit is borrowed instead, and its row ends the batch. */
bool batch_keep_text(PortBatch *batch, size_t column, const Buffer *text, Error *error) {
    if (!batch->text)
        batch->text = arena_bytes(batch->scratch, BATCH_TEXT_BYTES, error);
    if (!batch->text || !buffer_check(text, error))
        return false;
    Text kept = buffer_text(text);
    batch->is_full |= kept.length > BATCH_TEXT_BYTES - batch->text_length;
    if (!batch->is_full) {
        kept.bytes = memcpy(batch->text + batch->text_length, kept.bytes, kept.length);
        batch->text_length += kept.length;
    }
    batch->table.columns[column].texts[batch->table.row_count] = kept;
    return true;
}

bool batch_flush(PortBatch *batch, Error *error) {
    bool ok = !batch->table.row_count ||
              (task_check(batch->task, error) && batch->sink.put(batch->sink.context, &batch->table, error));
    batch->table.row_count = 0;
    batch->text_length = 0;
    batch->is_full = false;
    return ok;
}
