/* Ways to read a page's listing: a chunk at a time, or for a download, ahead and side by side. */
#pragma once

#include "api/handlers/results/page_state.h"

/* The listing's next rows, on a connection that is borrowed just for them. */
MUST_USE bool page_read_chunk(Page *page, Arena *arena, Table *out, Error *error);

/* ---- For a download that has written its first chunk ---- */

/* Reads the rest of the rows and goes back, so that a workbook which cannot hold one is refused before its
 * first byte. That takes a small part of the time of writing them. */
MUST_USE bool download_check_cells(Page *page, Error *error);

/* Whether chunks can be read and written without those before them. */
bool download_can_spread(const Page *page);

/* Adds the next few chunks to the page's bytes, made side by side where cores and connections are idle. */
MUST_USE bool download_spread(Page *page, Error *error);
