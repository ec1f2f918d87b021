/* Tables out: batches of rows in, bytes appended to a Buffer that the caller drains at its own pace. */
#pragma once

#include "base/buffer.h"
#include "table/table.h"

typedef enum {
    WRITE_CSV,
    WRITE_NDJSON,
    WRITE_JSON_ROWS, /* objects with commas between them; the caller writes the brackets */
    WRITE_XLSX,
} WriterFormat;

typedef struct {
    WriterFormat format;
    bool escape_formulas;    /* CSV: a ' goes before text that a spreadsheet would run */
    const char *sheet;       /* xlsx: the first sheet's name; may be NULL */
    uint64_t row_count;      /* xlsx: how many that sheet will have; 0 if that is not known */
    const char *json_column; /* JSON: a text column that holds JSON, to be written as it is; may be NULL */
} WriterOptions;

typedef struct Writer Writer;

const char *writer_media_type(WriterFormat format);

/* False, with `sheet_limit`, if a header and this many rows do not fit one sheet. writer_add checks too. */
MUST_USE bool writer_fits_sheet(uint64_t rows, Error *error);

/* The same for a text in `batch` that does not fit a cell. */
MUST_USE bool writer_fits_cells(const Table *batch, uint64_t rows_before, Error *error);

/* Starts the output, with the header where the format has one. Only the names of `shape`'s columns are
 * read, and they are copied. `out` gets all the bytes, and may be emptied between calls. */
Writer *writer_open(Arena *arena, WriterOptions options, const Table *shape, Buffer *out, Error *error);

/* `batch` has as many columns as the shape. */
MUST_USE bool writer_add(Writer *writer, const Table *batch, Error *error);

/* CSV and NDJSON only, whose rows stand alone: adds the batch's to `out` instead. Safe on any thread. */
MUST_USE bool writer_add_apart(const Writer *writer, const Table *batch, Buffer *out, Error *error);

/* xlsx only: later batches go to a new sheet, which has `shape`'s columns. */
MUST_USE bool writer_next_sheet(Writer *writer, const char *name, const Table *shape, Error *error);

MUST_USE bool writer_finish(Writer *writer, Error *error);
