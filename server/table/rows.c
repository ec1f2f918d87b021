#include "table/rows.h"

/* Stands between a producer and its sink, and counts against the row limit. */
typedef struct {
    Task *task;
    RowSink sink;
    uint64_t count;
} Meter;

static bool put_metered(void *context, const Table *batch, Error *error) {
    Meter *meter = context;
    meter->count += batch->row_count;
    return task_check(meter->task, error) &&
           task_allow_rows(meter->task, meter->count, "the output", error) &&
           meter->sink.put(meter->sink.context, batch, error);
}

static bool produce_slices(const void *state, Task *task, Arena *scratch, RowSink sink, Error *error) {
    (void)task;
    const Table *table = state;
    for (size_t first = 0; first < table->row_count; first += BATCH_ROWS) {
        size_t left = table->row_count - first;
        Table batch;
        if (!table_slice(scratch, table, first, left < BATCH_ROWS ? left : BATCH_ROWS, &batch, error) ||
            !sink.put(sink.context, &batch, error))
            return false;
        arena_release(scratch, batch.columns);
    }
    return true;
}

static bool produce(Task *task, const Rows *rows, RowSink sink, Error *error) {
    Arena scratch = arena_make(&task->budget);
    bool ok = rows->produce ? rows->produce(rows->state, task, &scratch, sink, error)
                            : produce_slices(&rows->table, task, &scratch, sink, error);
    arena_free(&scratch);
    return ok;
}

bool rows_send(Task *task, const Rows *rows, RowSink sink, Error *error) {
    uint64_t count = rows_count(rows);
    Meter meter = {task, sink};
    return (count == ROW_COUNT_UNKNOWN || task_allow_rows(task, count, "the output", error)) &&
           produce(task, rows, (RowSink){put_metered, &meter}, error);
}

typedef struct {
    TableBuilder builder;
    size_t most;
    bool has_enough;
} Collector;

static bool put_collected(void *context, const Table *batch, Error *error) {
    Collector *collector = context;
    Table wanted = *batch;
    size_t room = collector->most - collector->builder.table.row_count;
    if (wanted.row_count > room)
        wanted.row_count = room;
    if (!builder_append(&collector->builder, &wanted, error))
        return false;
    collector->has_enough = wanted.row_count == room;
    return !collector->has_enough;
}

bool rows_collect(Task *task, Arena *arena, const Rows *rows, size_t most, Table *out, Error *error) {
    if (!rows->produce) {
        *out = rows->table;
        if (out->row_count > most)
            out->row_count = most;
        return true;
    }
    Collector collector = {.most = most};
    RowSink sink = {put_collected, &collector};
    uint64_t count = rows_count(rows);
    if (!builder_start(&collector.builder, arena, &rows->table, error))
        return false;
    bool ok;
    if (count > most)
        ok = produce(task, rows, sink, error);
    else if (count == ROW_COUNT_UNKNOWN)
        ok = rows_send(task, rows, sink, error);
    else
        ok = task_allow_rows(task, count, "the step's input", error) &&
             builder_reserve(&collector.builder, count, error) && rows_send(task, rows, sink, error);
    *out = collector.builder.table;
    return ok || collector.has_enough;
}

bool builder_start(TableBuilder *builder, Arena *arena, const Table *shape, Error *error) {
    Column *columns = NEW(arena, Column, shape->column_count, error);
    if (!columns)
        return false;
    for (size_t i = 0; i < shape->column_count; i++)
        columns[i] = column_schema(&shape->columns[i]);
    *builder =
        (TableBuilder){arena, {columns, shape->column_count, .name = shape->name, .catalog = shape->catalog}};
    builder->table.origins.type = TYPE_INTEGER;
    return builder_reserve(builder, 1, error);
}

/* Keeps `*array` valid on failure. The added items are zero, as null slots are everywhere. */
static bool widen(TableBuilder *builder, void **array, size_t capacity, size_t size, Error *error) {
    size_t kept = *array ? builder->capacity : 0;
    char *wider = arena_resize(builder->arena, *array, capacity, size, error);
    if (!wider)
        return false;
    memset(wider + kept * size, 0, (capacity - kept) * size);
    *array = wider;
    return true;
}

static bool widen_column(TableBuilder *builder, Column *column, size_t capacity, Error *error) {
    void *nulls = column->nulls;
    void *spellings = (void *)column->spellings;
    bool ok = widen(builder, &column->values, capacity, type_size(column->type), error) &&
              widen(builder, &nulls, capacity, sizeof(bool), error) &&
              (!spellings || widen(builder, &spellings, capacity, sizeof(Text), error));
    column->nulls = nulls;
    column->spellings = spellings;
    return ok;
}

bool builder_reserve(TableBuilder *builder, size_t extra, Error *error) {
    Table *table = &builder->table;
    if (extra <= builder->capacity - table->row_count)
        return true;
    if (extra >= NO_ROW - table->row_count)
        return FAIL(error, ERROR_ROW_LIMIT, "cannot hold more than %u rows in memory", NO_ROW - 1);
    size_t capacity = builder->capacity + builder->capacity / 2;
    if (capacity < table->row_count + extra)
        capacity = table->row_count + extra;
    for (size_t i = 0; i < table->column_count; i++)
        if (!widen_column(builder, &table->columns[i], capacity, error))
            return false;
    if (table->origins.values && !widen_column(builder, &table->origins, capacity, error))
        return false;
    builder->capacity = capacity;
    return true;
}

static bool append_spellings(TableBuilder *builder, Column *to, const Column *from, size_t count,
                             Error *error) {
    size_t start = builder->table.row_count;
    Text *spellings =
        to->spellings ? (Text *)to->spellings : NEW(builder->arena, Text, builder->capacity, error);
    if (!spellings)
        return false;
    /* Earlier batches may have come without spellings. */
    for (size_t row = to->spellings ? start : 0; row < start + count; row++) {
        char scratch[VALUE_TEXT_SIZE];
        spellings[row] =
            row < start ? column_spelling(to, row, scratch) : column_spelling(from, row - start, scratch);
        if (!arena_keep(builder->arena, &spellings[row], error))
            return false;
    }
    to->spellings = spellings;
    return true;
}

static bool append_column(TableBuilder *builder, Column *to, const Column *from, size_t count, Error *error) {
    for (size_t row = 0; row < count; row++) {
        Value value = column_value(from, row);
        if (value.type == TYPE_TEXT && !value.is_null && !arena_keep(builder->arena, &value.text, error))
            return false;
        column_set(to, builder->table.row_count + row, value);
    }
    to->is_spelled |= from->is_spelled;
    return (!to->spellings && !from->spellings) || append_spellings(builder, to, from, count, error);
}

bool builder_append(TableBuilder *builder, const Table *batch, Error *error) {
    Table *table = &builder->table;
    if (!builder_reserve(builder, batch->row_count, error))
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        if (!append_column(builder, &table->columns[i], &batch->columns[i], batch->row_count, error))
            return false;
    if (batch->origins.values) {
        if (!table->origins.values &&
            !column_allocate(builder->arena, &table->origins, builder->capacity, error))
            return false;
        for (size_t row = 0; row < batch->row_count; row++)
            table->origins.integers[table->row_count + row] = table_origin(batch, row);
    }
    table->row_count += batch->row_count;
    return true;
}
