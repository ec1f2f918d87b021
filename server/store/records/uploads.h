/* Files, kept unchanged in Postgres in chunks. */
#pragma once

#include "store/pg/pool.h"
#include "table/source.h"

enum { SHA256_HEX_SIZE = 65, MAX_FILENAME_BYTES = 255 };

MUST_USE bool sha256_in_hex(Text bytes, char out[SHA256_HEX_SIZE], Error *error);

/* Takes a connection only for the moment of storing a chunk, so a slow client holds none. */
typedef struct UploadWriter UploadWriter;

typedef struct {
    char id[UUID_SIZE];
    char sha256[SHA256_HEX_SIZE];
    uint64_t size;
} UploadReceipt;

/* `filename` may be NULL; it is cut to MAX_FILENAME_BYTES of valid UTF-8. */
MUST_USE UploadWriter *upload_start(Pool *pool, const char *filename, uint64_t max_bytes, Error *error);

/* Fails with `upload_too_large` past `max_bytes`. */
MUST_USE bool upload_write(UploadWriter *writer, Text bytes, Error *error);

/* Stores the rest. The upload stays invisible until upload_publish, or until a job is submitted with it. */
MUST_USE bool upload_finish(UploadWriter *writer, UploadReceipt *receipt, Error *error);

/* After upload_finish: makes it durable and visible, and gives it as upload_show does. */
json_t *upload_publish(UploadWriter *writer, Error *error);

/* Takes NULL. Unless `is_kept`, deletes what was stored; what it cannot delete is swept later. */
void upload_close(UploadWriter *writer, bool is_kept);

/* {id, filename, size, sha256, created_at}. `id` is any text; a miss is `not_found`. */
json_t *upload_show(Db *db, const char *id, Error *error);

/* {uploads, next_cursor}, newest first. `cursor` may be NULL. */
json_t *upload_list(Db *db, size_t limit, const char *cursor, Error *error);

/* Fails with `not_found`, or with `in_use` while an unfinished job needs it. */
MUST_USE bool upload_delete(Db *db, const char *id, Error *error);

/* For the transaction that deletes a job. The first locks those of its files that came with a job, and the
 * second deletes the ones among them that no other job reads. */
MUST_USE bool uploads_lock_sent(Db *db, const char *job_id, Error *error);
MUST_USE bool uploads_delete_sent(Db *db, const char *job_id, Error *error);

/* A miss is `unknown_upload`. */
MUST_USE bool upload_read(Db *db, const char *id, Arena *arena, File *out, Error *error);

/* Always false, with `unknown_upload`. */
bool upload_fail_unknown(const char *id, Error *error);

/* Deletes uploads that were never finished, and with `retain_seconds` above 0, a batch of the older ones that
 * no job has. */
MUST_USE bool uploads_sweep(Db *db, double retain_seconds, bool *has_more, Error *error);
