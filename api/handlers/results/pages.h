/* Sending a listing of stored rows: as a page of JSON, as a table for a terminal, or whole as a download. */
#pragma once

#include "api/handlers/results/opening.h"
#include "formats/writer.h"
#include "store/results/read/listing.h"

#define PAGE_PARAMETERS "limit", "cursor", "format", "escape_formulas"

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

/* Starts the page's `listing`, whose job is set. */
typedef bool PageLister(Page *page, const void *context, Error *error);

/* Finds the job, reads PAGE_PARAMETERS, and replies with what `lister` lists. */
MUST_USE bool page_reply(Request *request, ResultsNeed need, PageLister *lister, const void *context,
                         Error *error);
