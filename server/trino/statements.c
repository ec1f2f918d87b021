#include "trino/statements.h"

#include "base/limits.h"
#include "trino/types.h"

bool trino_finish(Trino *trino, Error *error) {
    const json_t *rows;
    do {
        if (!trino_next(trino, &rows, error))
            return false;
    } while (rows);
    return true;
}

bool trino_run(Trino *trino, const char *statement, Error *error) {
    return trino_start(trino, statement, error) && trino_finish(trino, error);
}

static bool decode_text(const json_t *cell, Type type, Value *out, Error *error) {
    Text text = json_to_text(cell);
    if (text.length > MAX_CELL_BYTES)
        return FAIL(error, ERROR_CELL_LIMIT, "a value is longer than %d MB", MAX_CELL_BYTES >> 20);
    if (text_valid_length(text) < text.length)
        return FAIL(error, ERROR_INVALID_VALUE, "a value has the character NUL, which text cannot hold here");
    return (json_is_string(cell) && value_parse(text, type, out)) ||
           FAIL(error, ERROR_INVALID_VALUE, "the value \"%.*s\" does not fit the type %s", TEXT_ARG(text),
                TYPE_NAMES[type]);
}

/* Whole numbers, floats and booleans come as JSON's own, and all else as text, as do NaN and the infinities.
 */
static bool decode_cell(const json_t *cell, const Column *column, Value *out, Error *error) {
    *out = (Value){column->type, json_is_null(cell)};
    if (column->type == TYPE_FLOAT && json_is_number(cell)) {
        out->real = json_number_value(cell);
    } else if (column->type == TYPE_INTEGER && json_is_integer(cell)) {
        out->integer = json_integer_value(cell);
    } else if (column->type == TYPE_BOOLEAN && json_is_boolean(cell)) {
        out->integer = json_is_true(cell);
    } else if (!out->is_null && !decode_text(cell, column->type, out, error)) {
        error_locate(error, (Location){.column = column->name});
        return false;
    }
    return true;
}

bool trino_decode(const json_t *rows, size_t first, size_t count, const Table *shape, Arena *arena,
                  Table *out, Error *error) {
    *out = (Table){NEW(arena, Column, shape->column_count, error), shape->column_count, count};
    for (size_t i = 0; out->columns && i < out->column_count; i++) {
        Column *column = &out->columns[i];
        *column = (Column){shape->columns[i].name, shape->columns[i].type};
        if (!column_allocate(arena, column, count, error))
            return false;
        for (size_t row = 0; row < count; row++) {
            Value value;
            if (!decode_cell(json_array_get(json_array_get(rows, first + row), i), column, &value, error))
                return false;
            column_set(column, row, value);
        }
    }
    return out->columns != NULL;
}

static bool send_page(Trino *trino, const json_t *rows, const Table *shape, RowSink sink, Error *error) {
    Arena arena = arena_make(&trino_task(trino)->budget);
    Table batch;
    bool ok = trino_decode(rows, 0, json_array_size(rows), shape, &arena, &batch, error) &&
              sink.put(sink.context, &batch, error);
    arena_free(&arena);
    return ok;
}

/* `rows` is the first page, or NULL. */
static bool send_pages(Trino *trino, const json_t *rows, const Table *shape, RowSink sink, Error *error) {
    while (rows) {
        if (!send_page(trino, rows, shape, sink, error) || !trino_next(trino, &rows, error)) {
            trino_cancel(trino);
            return false;
        }
    }
    return true;
}

bool trino_send(Trino *trino, const char *query, const Table *shape, RowSink sink, Error *error) {
    const json_t *rows;
    return trino_start(trino, query, error) && trino_next(trino, &rows, error) &&
           send_pages(trino, rows, shape, sink, error);
}

typedef struct {
    Task *task;
    TableBuilder builder;
} QueryResult;

static bool keep_batch(void *context, const Table *batch, Error *error) {
    QueryResult *result = context;
    return task_allow_rows(result->task, result->builder.table.row_count + batch->row_count, "the source",
                           error) &&
           builder_append(&result->builder, batch, error);
}

static bool describe_reply(const Trino *trino, Arena *arena, Table *out, Error *error) {
    const json_t *columns = trino_columns(trino);
    *out = (Table){NEW(arena, Column, json_array_size(columns), error), json_array_size(columns)};
    for (size_t i = 0; out->columns && i < out->column_count; i++) {
        const json_t *column = json_array_get(columns, i);
        out->columns[i] = (Column){arena_string(arena, text_of(json_string_at(column, "name")), error),
                                   trino_type(text_of(json_string_at(column, "type"))).type};
        if (!out->columns[i].name)
            return false;
    }
    return out->columns != NULL;
}

bool trino_query(Trino *trino, const char *query, Arena *arena, Table *out, Error *error) {
    const json_t *rows;
    Table shape;
    QueryResult result = {trino_task(trino)};
    if (!trino_start(trino, query, error) || !trino_next(trino, &rows, error))
        return false;
    if (!describe_reply(trino, arena, &shape, error) ||
        !builder_start(&result.builder, arena, &shape, error) ||
        !send_pages(trino, rows, &shape, (RowSink){keep_batch, &result}, error))
        return false;
    *out = result.builder.table;
    return true;
}
