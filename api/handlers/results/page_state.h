/* A reply of stored rows, while it is made. */
#pragma once

#include "api/http/request.h"
#include "formats/writer.h"
#include "store/results/read/listing.h"

typedef struct {
    Request *request;
    RowListing listing;

    /* Set by the route. */
    const char *stem;        /* names a download, and the listing in its cursors */
    const char *raw_items;   /* the rows are JSON already, and are listed under this name */
    const char *json_column; /* the name of a column that is JSON already */
    int64_t instant;         /* of a dated look-up */

    WriterFormat format;
    bool is_text; /* in place of `format` */
    bool escape_formulas;
    int64_t rows_left;
    bool has_cursor;
    Bookmark bookmark;
    unsigned checksum;
    Writer *writer;
    Buffer lines; /* of text, until they are all there and can be aligned */
    Buffer out;
    bool has_rows_ended;
    int64_t rows_written;
} Page;
