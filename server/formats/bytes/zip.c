#include "formats/bytes/zip.h"

#include <inttypes.h>
#include <zip.h>

enum {
    PIECE_BYTES = 64 * 1024,
    BYTES_PER_ENTRY = 512, /* about what libzip holds for each */
};

bool is_archive(Text bytes) {
    return text_starts_with(bytes, TEXT("PK\x03\x04")) || text_starts_with(bytes, TEXT("PK\x05\x06"));
}

static bool fail_archive(zip_error_t *fault, Error *error) {
    int code = zip_error_code_zip(fault);
    if (code == ZIP_ER_NOPASSWD || code == ZIP_ER_WRONGPASSWD || code == ZIP_ER_ENCRNOTSUPP) {
        error_set(error, ERROR_ENCRYPTED_FILE, "the archive is protected by a password");
        error_hint(error, "Save a copy without the password.");
        return false;
    }
    error_set(error, ERROR_MALFORMED_FILE,
              code == ZIP_ER_COMPNOTSUPP ? "the file is compressed by an unusual method"
                                         : "the file is damaged or cut short");
    error_hint(error, "Save it again, and check that all of it was sent, as binary data.");
    return false;
}

/* An upper bound, known before libzip allocates for each: how often an entry's signature occurs. */
static size_t most_entries(Text bytes) {
    size_t count = 0;
    for (size_t at; (at = text_find(bytes, TEXT("PK\x01\x02"))) != SIZE_MAX; count++)
        bytes = text_slice(bytes, at + 4, bytes.length);
    return count;
}

bool archive_open(Archive *archive, Task *task, Text bytes, Error *error) {
    *archive = (Archive){.task = task};
    size_t charge = most_entries(bytes) * BYTES_PER_ENTRY;
    if (!budget_charge(&task->budget, charge, error))
        return false;
    archive->charged_bytes = charge;
    zip_error_t fault;
    zip_error_init(&fault);
    zip_source_t *source = zip_source_buffer_create(bytes.bytes, bytes.length, 0, &fault);
    archive->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &fault) : NULL;
    if (!archive->zip) {
        zip_source_free(source);
        fail_archive(&fault, error);
    }
    zip_error_fini(&fault);
    return archive->zip != NULL;
}

void archive_close(Archive *archive) {
    if (archive->zip)
        zip_discard(archive->zip);
    if (archive->task)
        budget_refund(&archive->task->budget, archive->charged_bytes);
    *archive = (Archive){0};
}

size_t archive_count(const Archive *archive) {
    return (size_t)zip_get_num_entries(archive->zip, 0);
}

const char *archive_name(const Archive *archive, size_t entry) {
    const char *name = zip_get_name(archive->zip, entry, ZIP_FL_ENC_GUESS);
    return name ? name : "";
}

size_t archive_find(const Archive *archive, const char *name) {
    zip_int64_t entry = zip_name_locate(archive->zip, name, 0); /* hashed, unlike the other search */
    if (entry < 0)
        entry = zip_name_locate(archive->zip, name, ZIP_FL_NOCASE);
    return entry < 0 ? NO_ENTRY : (size_t)entry;
}

static bool stream_file(Archive *archive, zip_file_t *file, PieceFunction *take, void *context,
                        Error *error) {
    char piece[PIECE_BYTES];
    uint64_t limit = archive->task->limits.unpacked_bytes;
    for (zip_int64_t length; (length = zip_fread(file, piece, sizeof piece)) != 0;) {
        if (length < 0)
            return fail_archive(zip_file_get_error(file), error);
        archive->unpacked_bytes += (uint64_t)length;
        if (limit && archive->unpacked_bytes > limit) {
            error_set(error, ERROR_UNPACK_LIMIT, "the file unpacks to more than %" PRIu64 " bytes", limit);
            error_hint(error, "Send less at a time, or ask the operator to raise MAX_UPLOAD_MB.");
            return false;
        }
        if (!task_check(archive->task, error) || !take(context, (Text){piece, (size_t)length}, error))
            return false;
    }
    return true;
}

bool archive_stream(Archive *archive, size_t entry, PieceFunction *take, void *context, Error *error) {
    zip_file_t *file = zip_fopen_index(archive->zip, entry, 0);
    if (!file)
        return fail_archive(zip_get_error(archive->zip), error);
    bool ok = stream_file(archive, file, take, context, error);
    zip_fclose(file);
    return ok;
}

static bool append_piece(void *context, Text piece, Error *error) {
    buffer_add(context, piece);
    return buffer_check(context, error);
}

bool archive_read(Archive *archive, size_t entry, Buffer *out, Error *error) {
    return archive_stream(archive, entry, append_piece, out, error);
}
