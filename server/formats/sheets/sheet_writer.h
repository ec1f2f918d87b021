/* The xlsx side of formats/writer.h. Rows are packed as they come, so memory holds few at a time. */
#pragma once

#include "formats/sheets/sheet_package.h"
#include "table/table.h"

typedef struct {
    ZipWriter *zip;
    SheetNames sheets;
    Buffer xml; /* that has yet to be packed */
    bool states_size;
    uint32_t row;    /* that is being written, from 0 for the header */
    char number[12]; /* the same as a sheet shows it */
} SheetWriter;

MUST_USE bool sheet_fits(uint64_t rows, Error *error);
MUST_USE bool sheet_holds_cells(const Table *batch, uint64_t rows_before, Error *error);

MUST_USE bool sheet_writer_open(SheetWriter *writer, Arena *arena, Buffer *out, Error *error);

/* `rows` is the number that will be added, or 0 if that is not known. */
MUST_USE bool sheet_writer_start_sheet(SheetWriter *writer, const char *name, const Table *shape,
                                       uint64_t rows, Error *error);
MUST_USE bool sheet_writer_add(SheetWriter *writer, const Table *batch, Error *error);
MUST_USE bool sheet_writer_finish(SheetWriter *writer, Error *error);
