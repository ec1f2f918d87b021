/* The rows of a table that has columns of the store's own, which are worked out a batch at a time. */
#pragma once

#include "store/results/write/table.h"

/* The values of the own columns for `count` rows from `first`. They come zeroed, and `arena` lasts as they
 * do. */
typedef struct {
    size_t first;
    size_t count;
    Column *columns;
    Arena *arena;
} OwnBatch;

typedef struct {
    const OwnColumn *columns;
    size_t column_count;
    const Table *shape;    /* whose columns follow the own ones */
    const uint32_t *order; /* its rows as they are to be stored; NULL for the order that they have */
    bool (*fill)(void *context, const OwnBatch *batch, Error *error);
    void *context;
} OwnRows;

MUST_USE bool own_rows_send(Task *task, const OwnRows *rows, RowSink sink, Error *error);

/* A list of own columns that is being made. */
typedef struct {
    OwnColumn *items;
    size_t count;
} OwnColumns;

/* Starts with `fixed`, and has room for `extra` more. */
MUST_USE bool own_columns_start(Arena *arena, const OwnColumn *fixed, size_t count, size_t extra,
                                OwnColumns *out, Error *error);

/* Gives the column's index. */
static inline size_t own_columns_add(OwnColumns *columns, OwnColumn column) {
    columns->items[columns->count] = column;
    return columns->count++;
}

/* Adds `id0`, `id1`… for the parts of an id of several columns, and later fills them from the listed rows. */
MUST_USE bool own_columns_add_id_parts(Arena *arena, OwnColumns *columns, const Table *parts, Error *error);
MUST_USE bool own_fill_id_parts(const OwnBatch *batch, size_t first_column, const Table *parts,
                                const uint32_t *rows, Error *error);
