/* Zip archives in memory. Declared sizes are never trusted: the bytes really unpacked are counted, over
 * all entries, against the task's `unpacked_bytes`. */
#pragma once

#include "base/buffer.h"
#include "base/task.h"

#define NO_ENTRY SIZE_MAX

typedef struct {
    struct zip *zip;
    Task *task;
    uint64_t unpacked_bytes;
    size_t charged_bytes;
} Archive;

/* `piece` lasts only for the call. */
typedef bool PieceFunction(void *context, Text piece, Error *error);

bool is_archive(Text bytes);

/* Borrows `bytes`. Fails with `malformed_file`; call archive_close either way. */
MUST_USE bool archive_open(Archive *archive, Task *task, Text bytes, Error *error);
void archive_close(Archive *archive);

size_t archive_count(const Archive *archive);

/* In UTF-8, with its folders, until the archive is closed; "" when it cannot be read. */
const char *archive_name(const Archive *archive, size_t entry);

/* The entry with this name, whatever the letter case, or NO_ENTRY. */
size_t archive_find(const Archive *archive, const char *name);

/* Unpacks an entry piece by piece. Fails with `unpack_limit`, `encrypted_file` or `malformed_file`. */
MUST_USE bool archive_stream(Archive *archive, size_t entry, PieceFunction *take, void *context,
                             Error *error);

/* Appends a whole entry to `out`. */
MUST_USE bool archive_read(Archive *archive, size_t entry, Buffer *out, Error *error);
