#include "store/results/write/findings.h"

typedef struct {
    const Rows *const *parts;
    size_t count;
    Table shape;
} CombinedFindings;

typedef struct {
    const Table *shape;
    const Table *part_shape;
    Task *task;
    RowSink sink;
} Widener;

static size_t column_index(const Table *table, const char *name) {
    size_t index = 0;
    while (index < table->column_count && strcmp(table->columns[index].name, name) != 0)
        index++;
    return index;
}

static bool widen_column(const Widener *widener, const Table *batch, Arena *arena, Column *column,
                         Error *error) {
    size_t index = column_index(widener->part_shape, column->name);
    if (index == batch->column_count)
        return column_allocate(arena, column, batch->row_count, error) &&
               memset(column->nulls, true, batch->row_count);
    if (batch->columns[index].type != column->type)
        return column_spell(arena, &batch->columns[index], batch->row_count, column, error);
    *column = batch->columns[index];
    return true;
}

static bool widen_batch(void *context, const Table *batch, Error *error) {
    const Widener *widener = context;
    Arena arena = arena_make(&widener->task->budget);
    size_t count = widener->shape->column_count;
    Table wide = {NEW(&arena, Column, count, error), count, batch->row_count};
    bool ok = wide.columns;
    for (size_t i = 0; ok && i < count; i++) {
        wide.columns[i] = widener->shape->columns[i];
        ok = widen_column(widener, batch, &arena, &wide.columns[i], error);
    }
    ok = ok && widener->sink.put(widener->sink.context, &wide, error);
    arena_free(&arena);
    return ok;
}

static bool produce_findings(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)scratch;
    const CombinedFindings *source = state;
    for (size_t i = 0; i < source->count; i++) {
        Widener widener = {&source->shape, &source->parts[i]->table, task, sink};
        if (rows_count(source->parts[i]) &&
            !rows_send(task, source->parts[i], (RowSink){widen_batch, &widener}, error))
            return false;
    }
    return true;
}

bool findings_combine(Arena *arena, const Rows *const *parts, size_t count, Rows *out, Error *error) {
    CombinedFindings *source = NEW(arena, CombinedFindings, 1, error);
    if (!source)
        return false;
    *source = (CombinedFindings){parts, count};
    *out = (Rows){.produce = produce_findings, .state = source};
    Table *shape = &source->shape;
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++) {
        const Table *part = &parts[i]->table;
        if (!RESERVE(arena, shape->columns, capacity, shape->column_count + part->column_count + 1, error))
            return false;
        for (const Column *column = part->columns; column < part->columns + part->column_count; column++) {
            size_t index = column_index(shape, column->name);
            if (index == shape->column_count)
                shape->columns[shape->column_count++] = (Column){column->name, column->type};
            else if (shape->columns[index].type != column->type)
                shape->columns[index].type = TYPE_TEXT;
        }
        out->produced_count += rows_count(parts[i]);
    }
    out->table = *shape;
    return true;
}
