#include "store/results/read/listing.h"
#include "store/pg/copy.h"

enum { CHUNK_BYTES = 2 * 1024 * 1024, MAX_CHUNK_ROWS = 4 * BATCH_ROWS, SHORT_READ_ROWS = 2000 };

void listing_close(RowListing *listing) {
    trino_close(listing->trino);
    stored_job_release(listing->job);
}

bool listing_is_long(const RowListing *listing, int64_t wanted) {
    if (listing->scans)
        return listing->source_rows > SHORT_READ_ROWS;
    const Bookmark *at = &listing->at;
    int64_t left = at->total == TOTAL_UNKNOWN ? (int64_t)listing->source_rows : at->total - at->sent;
    return wanted > SHORT_READ_ROWS && left > SHORT_READ_ROWS;
}

bool listing_next(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    Bookmark *at = &listing->at;
    *out = listing->shape;
    out->row_count = 0;
    if (listing_is_done(listing))
        return true;
    if (most > listing->chunk_rows)
        most = listing->chunk_rows;
    if (at->total != TOTAL_UNKNOWN && (int64_t)most > at->total - at->sent)
        most = at->total - at->sent;
    if (!listing->fetch(listing, db, most, arena, out, error))
        return false;
    at->sent += (int64_t)out->row_count;
    if (!out->row_count)
        at->total = at->sent;
    return true;
}

size_t stored_chunk_rows(const StoredTable *table, uint64_t extra_bytes) {
    uint64_t batch_rows = table->rows < BATCH_ROWS ? table->rows : BATCH_ROWS;
    uint64_t row_bytes = extra_bytes + 1 + (batch_rows ? table->batch_bytes / batch_rows : 0);
    uint64_t rows = CHUNK_BYTES / row_bytes + 1;
    return rows < MAX_CHUNK_ROWS ? rows : MAX_CHUNK_ROWS;
}

int64_t stored_integer(const DbResult *result, size_t row, size_t column) {
    return copy_decode_integer(db_get(result, row, column));
}

/* All columns share one block of values and one of null flags. */
bool stored_allocate(Arena *arena, const Table *shape, size_t rows, Table *out, Error *error) {
    size_t count = shape->column_count, row_bytes = 0;
    for (size_t c = 0; c < count; c++)
        row_bytes += type_size(shape->columns[c].type);
    *out = (Table){NEW(arena, Column, count, error), count, rows};
    char *values = arena_alloc(arena, rows, row_bytes + count * sizeof(bool), error);
    if (!out->columns || !values)
        return false;
    bool *nulls = (bool *)(values + rows * row_bytes);
    for (size_t c = 0; c < count; c++) {
        const Column *model = &shape->columns[c];
        out->columns[c] = (Column){model->name, model->type, .values = values, .nulls = nulls + c * rows};
        values += rows * type_size(model->type);
    }
    return true;
}

bool stored_decode(const DbResult *result, const Table *shape, Arena *arena, Table *out, Error *error) {
    if (!stored_allocate(arena, shape, db_row_count(result), out, error))
        return false;
    for (size_t row = 0; row < out->row_count; row++)
        for (size_t c = 0; c < out->column_count; c++) {
            Column *column = &out->columns[c];
            Text bytes = db_get(result, row, c);
            Value value;
            if (!bytes.length && db_is_null(result, row, c)) {
                column->nulls[row] = true;
            } else if (column->type == TYPE_TEXT) {
                column->texts[row] = bytes;
                if (!arena_keep(arena, &column->texts[row], error))
                    return false;
            } else if (copy_decode(bytes, column->type, &value)) {
                column_set(column, row, value);
            } else {
                return FAIL(error, ERROR_INTERNAL, "a stored value of \"%s\" is damaged", column->name);
            }
        }
    return true;
}
