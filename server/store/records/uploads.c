/* An upload is stored as it arrives, a chunk at a time, and stays invisible until it is complete. Each chunk
 * is a transaction of its own that does not wait for the disk. The commit that makes the upload visible does
 * wait, and that makes the earlier ones durable too. If PostgreSQL crashes in between and loses a chunk, the
 * next chunk finds that the stored size is wrong, and the upload fails. */
#include "store/records/uploads.h"

#include "base/json.h"
#include "store/pg/copy.h"
#include "store/records/listing.h"

#include <openssl/evp.h>
#include <sodium.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 1024 * 1024 };

#define UPLOAD_JSON                                                                     \
    "json_build_object('id', id, 'filename', filename, 'size', size, 'sha256', sha256," \
    " 'created_at', " DB_RFC3339("created_at") ")"

/* Both take the id, the chunk's start, its bytes, the digest (with the last chunk) and the file's name. */
#define THEN_STORE_CHUNK                                            \
    " RETURNING id, set_config('synchronous_commit', 'off', true))" \
    " INSERT INTO espalier.upload_chunks (upload_id, start, bytes) SELECT id, $2, $3 FROM upload"
static const char STORE_FIRST_CHUNK[] =
    "WITH upload AS (INSERT INTO espalier.uploads (id, size, sha256, filename)"
    " VALUES ($1, $2::bigint + length($3), $4, $5)" THEN_STORE_CHUNK;
static const char STORE_LATER_CHUNK[] =
    "WITH upload AS (UPDATE espalier.uploads SET size = size + length($3), sha256 = $4, filename = $5,"
    " written_at = now() WHERE id = $1 AND size = $2" THEN_STORE_CHUNK;

struct UploadWriter {
    Pool *pool;
    UploadReceipt receipt;
    char filename[MAX_FILENAME_BYTES + 1];
    uint64_t max_bytes;
    bool has_row;
    EVP_MD_CTX *digest; /* OpenSSL's uses the processor's SHA instructions: 1,400 MB/s, to libsodium's 220 */
    Arena arena;
    Buffer chunk;
};

UploadWriter *upload_start(Pool *pool, const char *filename, uint64_t max_bytes, Error *error) {
    UploadWriter *writer = calloc(1, sizeof *writer);
    if (!writer || !(writer->digest = EVP_MD_CTX_new()) ||
        !EVP_DigestInit_ex(writer->digest, EVP_sha256(), NULL)) {
        upload_close(writer, false);
        error_set(error, ERROR_BUSY, "could not allocate an upload");
        return NULL;
    }
    writer->pool = pool;
    writer->max_bytes = max_bytes;
    writer->chunk = buffer_make(&writer->arena);
    uuid_generate(writer->receipt.id);
    json_t *valid_name = json_from_text(text_of(filename));
    Text name = text_clip(json_to_text(valid_name), MAX_FILENAME_BYTES);
    if (name.length)
        memcpy(writer->filename, name.bytes, name.length);
    json_decref(valid_name);
    return writer;
}

static bool fail_lost(Error *error) {
    error_set(error, ERROR_DATABASE_UNAVAILABLE, "the database lost a part of the upload");
    error_hint(error, "Send the file again.");
    return false;
}

static bool store_chunk(UploadWriter *writer, const char *sha256, Error *error) {
    Db *db = pool_take(writer->pool, NULL, error);
    if (!db)
        return false;
    DbResult *result =
        db_query_prepared(db, writer->has_row ? STORE_LATER_CHUNK : STORE_FIRST_CHUNK,
                          DB_WITH(db_string(writer->receipt.id),
                                  db_integer((int64_t)(writer->receipt.size - writer->chunk.length)),
                                  db_bytes(buffer_text(&writer->chunk)), db_string(sha256),
                                  db_string(*writer->filename ? writer->filename : NULL)),
                          error);
    pool_give(writer->pool, db);
    bool ok = result && (db_affected(result) == 1 || fail_lost(error));
    db_free(result);
    writer->has_row |= ok;
    writer->chunk.length = 0;
    return ok;
}

static bool fail_to_digest(Error *error) {
    return FAIL(error, ERROR_INTERNAL, "could not compute a SHA-256");
}

bool sha256_in_hex(Text bytes, char out[SHA256_HEX_SIZE], Error *error) {
    unsigned char digest[SHA256_HEX_SIZE / 2];
    if (!EVP_Digest(bytes.bytes, bytes.length, digest, NULL, EVP_sha256(), NULL))
        return fail_to_digest(error);
    sodium_bin2hex(out, SHA256_HEX_SIZE, digest, sizeof digest);
    return true;
}

bool upload_write(UploadWriter *writer, Text bytes, Error *error) {
    if (bytes.length > writer->max_bytes - writer->receipt.size) {
        error_set(error, ERROR_UPLOAD_TOO_LARGE, "the file is larger than %g MB",
                  (double)writer->max_bytes / (1024 * 1024));
        error_hint(error, "The operator can raise MAX_UPLOAD_MB.");
        return false;
    }
    if (!EVP_DigestUpdate(writer->digest, bytes.bytes, bytes.length))
        return fail_to_digest(error);
    while (bytes.length) {
        if (writer->chunk.length == CHUNK_BYTES && !store_chunk(writer, NULL, error))
            return false;
        size_t room = CHUNK_BYTES - writer->chunk.length;
        Text piece = text_slice(bytes, 0, bytes.length < room ? bytes.length : room);
        buffer_add(&writer->chunk, piece);
        if (!buffer_check(&writer->chunk, error))
            return false;
        writer->receipt.size += piece.length;
        bytes = text_slice(bytes, piece.length, bytes.length);
    }
    return true;
}

bool upload_finish(UploadWriter *writer, UploadReceipt *receipt, Error *error) {
    unsigned char digest[SHA256_HEX_SIZE / 2];
    if (!EVP_DigestFinal_ex(writer->digest, digest, NULL))
        return fail_to_digest(error);
    sodium_bin2hex(writer->receipt.sha256, SHA256_HEX_SIZE, digest, sizeof digest);
    *receipt = writer->receipt;
    bool ok = store_chunk(writer, receipt->sha256, error);
    arena_free(&writer->arena);
    writer->chunk = buffer_make(&writer->arena);
    return ok;
}

json_t *upload_publish(UploadWriter *writer, Error *error) {
    Db *db = pool_take(writer->pool, NULL, error);
    if (!db)
        return NULL;
    json_t *upload = listing_show(db,
                                  "UPDATE espalier.uploads SET is_visible = true"
                                  " WHERE id = $1 AND sha256 IS NOT NULL RETURNING " UPLOAD_JSON,
                                  "upload", writer->receipt.id, error);
    pool_give(writer->pool, db);
    if (!upload && error->code == ERROR_NOT_FOUND)
        fail_lost(error);
    return upload;
}

void upload_close(UploadWriter *writer, bool is_kept) {
    if (!writer)
        return;
    Error error = {0};
    Db *db = writer->has_row && !is_kept ? pool_take(writer->pool, NULL, &error) : NULL;
    /* It is visible after all if a submit that seemed to fail was committed. */
    if (db)
        db_free(db_query(db, "DELETE FROM espalier.uploads WHERE id = $1 AND NOT is_visible",
                         DB_WITH(db_string(writer->receipt.id)), &error));
    pool_give(writer->pool, db);
    arena_free(&writer->arena);
    EVP_MD_CTX_free(writer->digest);
    free(writer);
}

json_t *upload_show(Db *db, const char *id, Error *error) {
    return listing_show(db, "SELECT " UPLOAD_JSON " FROM espalier.uploads WHERE id = $1 AND is_visible",
                        "upload", id, error);
}

json_t *upload_list(Db *db, size_t limit, const char *cursor, Error *error) {
    int64_t before;
    if (!listing_parse_cursor(cursor, &before, error))
        return NULL;
    return listing_page(db,
                        "SELECT " UPLOAD_JSON ", sequence FROM espalier.uploads"
                        " WHERE is_visible AND sequence < $1 ORDER BY sequence DESC LIMIT $2",
                        DB_WITH(db_integer(before), db_integer((int64_t)limit + 1)), "uploads", limit, error);
}

static const char FIND_READER[] = "SELECT job_id FROM espalier.job_uploads JOIN espalier.jobs ON id = job_id"
                                  " WHERE upload_id = $1 AND state IN ('queued', 'running') LIMIT 1";

/* The lock comes first, so that the check sees a job that is being submitted. */
static bool delete_in_transaction(Db *db, const char *id, Error *error) {
    json_t *locked = listing_show(
        db, "SELECT size FROM espalier.uploads WHERE id = $1 AND is_visible FOR UPDATE", "upload", id, error);
    if (!locked)
        return false;
    json_decref(locked);
    return listing_check_unneeded(db, FIND_READER, id, "the upload", error) &&
           db_run(db, "DELETE FROM espalier.uploads WHERE id = $1", DB_WITH(db_string(id)), error);
}

bool upload_delete(Db *db, const char *id, Error *error) {
    return db_end(db, db_begin_brief(db, error) && delete_in_transaction(db, id, error), error);
}

#define SENT_FILES_OF_JOB                                                                                \
    " espalier.uploads WHERE came_with_job AND id IN (SELECT upload_id FROM espalier.job_uploads WHERE " \
    "job_id = $1)"

bool uploads_lock_sent(Db *db, const char *job_id, Error *error) {
    return db_run(db, "SELECT FROM" SENT_FILES_OF_JOB " ORDER BY id FOR UPDATE", DB_WITH(db_string(job_id)),
                  error);
}

bool uploads_delete_sent(Db *db, const char *job_id, Error *error) {
    return db_run(db,
                  "DELETE FROM" SENT_FILES_OF_JOB
                  " AND NOT EXISTS (SELECT FROM espalier.job_uploads WHERE upload_id = id AND job_id <> $1)",
                  DB_WITH(db_string(job_id)), error);
}

bool upload_fail_unknown(const char *id, Error *error) {
    error_set(error, ERROR_UNKNOWN_UPLOAD, "upload \"%.*s\" does not exist", TEXT_ARG(text_of(id)));
    error_hint(error, "Give the id that POST /v1/uploads returned. GET /v1/uploads lists them.");
    return false;
}

/* A row is the file's size and name, and a chunk's start and bytes. */
static bool take_chunk(const DbResult *row, Arena *arena, File *file, Error *error) {
    if (!file->bytes) {
        file->size = (uint64_t)copy_decode_integer(db_get(row, 0, 0));
        if (!db_is_null(row, 0, 1) && !(file->name = arena_string(arena, db_get(row, 0, 1), error)))
            return false;
        if (!(file->bytes = NEW(arena, char, file->size + FILE_PADDING, error)))
            return false;
    }
    uint64_t start = (uint64_t)copy_decode_integer(db_get(row, 0, 2));
    Text bytes = db_get(row, 0, 3);
    if (start > file->size || bytes.length > file->size - start)
        return FAIL(error, ERROR_INTERNAL, "the stored upload is damaged");
    memcpy(file->bytes + start, bytes.bytes, bytes.length);
    return true;
}

bool upload_read(Db *db, const char *id, Arena *arena, File *out, Error *error) {
    *out = (File){0};
    if (!is_uuid(text_of(id)))
        return upload_fail_unknown(id, error);
    bool ok = db_stream_start(db,
                              "SELECT size, filename, start, bytes FROM espalier.uploads"
                              " JOIN espalier.upload_chunks ON upload_id = id WHERE id = $1 AND is_visible",
                              DB_WITH(db_string(id)), true, error);
    uint64_t received = 0;
    for (const DbResult *row; ok && (ok = db_stream_next(db, &row, error)) && row;) {
        ok = take_chunk(row, arena, out, error);
        received += db_get(row, 0, 3).length;
    }
    if (!ok) {
        db_rollback(db);
        return false;
    }
    if (!out->bytes)
        return upload_fail_unknown(id, error);
    return received == out->size || FAIL(error, ERROR_INTERNAL, "the stored upload is damaged");
}

#define HAS_NO_JOB "NOT EXISTS (SELECT FROM espalier.job_uploads WHERE upload_id = id)"

/* Checks again once it holds the locks, for a job that was being submitted. */
static bool expire_some(Db *db, double seconds, bool *has_more, Error *error) {
    DbResult *old = db_query(db,
                             "SELECT array_agg(id) FROM (SELECT id FROM espalier.uploads WHERE is_visible"
                             " AND written_at < now() - $1 * interval '1 second' AND " HAS_NO_JOB
                             " LIMIT 20 FOR UPDATE SKIP LOCKED) AS old",
                             DB_WITH(DB_REAL(seconds)), error);
    bool ok = old && db_run(db, "DELETE FROM espalier.uploads WHERE id = ANY($1::uuid[]) AND " HAS_NO_JOB,
                            DB_WITH(db_string(db_get_string(old, 0, 0))), error);
    *has_more = ok && !db_is_null(old, 0, 0);
    db_free(old);
    return ok;
}

bool uploads_sweep(Db *db, double retain_seconds, bool *has_more, Error *error) {
    *has_more = false;
    if (!db_run(
            db,
            "DELETE FROM espalier.uploads WHERE NOT is_visible AND written_at < now() - interval '6 hours'",
            DB_NONE, error))
        return false;
    return retain_seconds <= 0 ||
           db_end(db, db_begin_brief(db, error) && expire_some(db, retain_seconds, has_more, error), error);
}
