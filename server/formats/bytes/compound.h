/* Microsoft's compound file ([MS-CFB]): the container of an .xls workbook, and of an encrypted .xlsx one. */
#pragma once

#include "base/buffer.h"

bool is_compound_file(Text bytes);

/* A copy of the top-level stream with this name. Its `bytes` are NULL when there is none. */
MUST_USE bool compound_read(Arena *arena, Text file, const char *name, Text *out, Error *error);

/* An unsigned little-endian number of at most 8 bytes; 0 if it lies outside `bytes`. */
static inline uint64_t little_endian(Text bytes, size_t at, size_t size) {
    uint64_t value = 0;
    while (at + size <= bytes.length && size-- > 0)
        value = value << 8 | (unsigned char)bytes.bytes[at + size];
    return value;
}
