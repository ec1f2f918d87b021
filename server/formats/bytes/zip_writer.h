/* Writes a zip file from front to back, so that it can be sent while it is made. libzip cannot: it goes back
 * to fill in each member's size. Here the size follows the member, which the format allows. */
#pragma once

#include "base/buffer.h"

typedef struct ZipWriter ZipWriter;

/* All its memory is the arena's. `out` gets the bytes, and may be emptied between calls. */
MUST_USE ZipWriter *zip_writer_open(Arena *arena, Buffer *out, Error *error);

/* Ends the member before, if any. `name` is ASCII. */
MUST_USE bool zip_writer_start_member(ZipWriter *zip, const char *name, Error *error);

/* Fails with `sheet_limit` once the members have about 4 GB, past which spreadsheets need another layout. */
MUST_USE bool zip_writer_add(ZipWriter *zip, Text bytes, Error *error);

MUST_USE bool zip_writer_finish(ZipWriter *zip, Error *error);
