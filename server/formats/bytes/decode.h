/* From a file's bytes to text that is valid UTF-8. */
#pragma once

#include "base/buffer.h"
#include "formats/grid/grid.h"
#include "table/source.h"

/* Replaces a gzip file's bytes with what they unpack to. Leaves other files alone. */
MUST_USE bool decode_gzip(Reading *reading, File *file, Error *error);

/* The file's text under the `encoding` option, without a byte-order mark. FILE_PADDING bytes follow it. */
MUST_USE bool decode_text(Reading *reading, File *file, Text *out, Error *error);

/* Points `text` at its NFC form, which is in `arena` if it differs. `scratch` is working room. */
MUST_USE bool normalize_text(Arena *arena, Buffer *scratch, Text *text, Error *error);

/* The line ends in `text`: LF, CR LF or CR. */
size_t count_line_ends(Text text);
