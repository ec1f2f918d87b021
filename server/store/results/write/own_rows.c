#include "store/results/write/own_rows.h"

static bool send_batch(const OwnRows *rows, OwnBatch own, RowSink sink, Error *error) {
    size_t column_count = rows->column_count + rows->shape->column_count;
    own.columns = NEW(own.arena, Column, column_count, error);
    if (!own.columns)
        return false;
    for (size_t i = 0; i < rows->column_count; i++) {
        own.columns[i].type = rows->columns[i].type == SQL_INTEGER_ARRAY ? TYPE_TEXT : TYPE_INTEGER;
        own.columns[i].values = arena_alloc(own.arena, own.count, type_size(own.columns[i].type), error);
        if (!own.columns[i].values)
            return false;
    }
    Table shown;
    bool ok = rows->order
                  ? table_select(own.arena, rows->shape, rows->order + own.first, own.count, &shown, error)
                  : table_slice(own.arena, rows->shape, own.first, own.count, &shown, error);
    if (!ok || !rows->fill(rows->context, &own, error))
        return false;
    memcpy(own.columns + rows->column_count, shown.columns, shown.column_count * sizeof(Column));
    return sink.put(sink.context, &(Table){own.columns, column_count, own.count}, error);
}

bool own_rows_send(Task *task, const OwnRows *rows, RowSink sink, Error *error) {
    size_t total = rows->shape->row_count;
    bool ok = true;
    for (size_t first = 0; ok && first < total; first += BATCH_ROWS) {
        Arena arena = arena_make(&task->budget);
        size_t count = total - first < BATCH_ROWS ? total - first : BATCH_ROWS;
        ok = send_batch(rows, (OwnBatch){first, count, .arena = &arena}, sink, error);
        arena_free(&arena);
    }
    return ok;
}

bool own_columns_start(Arena *arena, const OwnColumn *fixed, size_t count, size_t extra, OwnColumns *out,
                       Error *error) {
    *out = (OwnColumns){NEW(arena, OwnColumn, count + extra, error), count};
    return out->items && memcpy(out->items, fixed, count * sizeof *fixed);
}

bool own_columns_add_id_parts(Arena *arena, OwnColumns *columns, const Table *parts, Error *error) {
    for (size_t i = 0; i < parts->column_count; i++) {
        const char *name = arena_format(arena, error, "id%zu", i);
        if (!name)
            return false;
        own_columns_add(columns, (OwnColumn){name, sql_type_of(parts->columns[i].type)});
    }
    return true;
}

bool own_fill_id_parts(const OwnBatch *batch, size_t first_column, const Table *parts, const uint32_t *rows,
                       Error *error) {
    for (size_t i = 0; i < parts->column_count; i++)
        if (!column_select(batch->arena, &parts->columns[i], rows, batch->count,
                           &batch->columns[first_column + i], error))
            return false;
    return true;
}
