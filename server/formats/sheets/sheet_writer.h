/* The xlsx side of formats/writer.h. Rows go to unnamed temporary files, so memory holds one at a time. */
#pragma once

#include "base/buffer.h"
#include "table/table.h"

#include <stdio.h>

enum { SHEET_PADDED_PLACES = 6 };

typedef struct {
    FILE *file;
    struct lxw_workbook *book; /* NULL once it is packed into `file` */
    struct lxw_worksheet *sheet;
    struct lxw_format *header_format;
    struct lxw_format *date_format;
    struct lxw_format *timestamp_format;
    struct lxw_format *padded_formats[SHEET_PADDED_PLACES]; /* 0.0, 0.00 and so on */
    uint32_t next_row;
    Buffer row; /* the XML of its cells so far */
} SheetWriter;

MUST_USE bool sheet_fits(uint64_t rows, Error *error);
MUST_USE bool sheet_writer_open(SheetWriter *writer, Arena *arena, Error *error);
MUST_USE bool sheet_writer_start_sheet(SheetWriter *writer, const char *name, const Table *shape,
                                       Error *error);
MUST_USE bool sheet_writer_add(SheetWriter *writer, const Table *batch, Error *error);
MUST_USE bool sheet_writer_finish(SheetWriter *writer, Buffer *out, bool *is_done, Error *error);
void sheet_writer_close(SheetWriter *writer);
