/* A webhook gets the job's summary, in the envelope and with the headers of Standard Webhooks. The
 * OpenLineage endpoint gets a run event instead. */
#include "webhooks/message.h"

#include "base/json.h"
#include "base/json_memory.h"
#include "base/log.h"
#include "lineage/lineage.h"
#include "store/records/notices.h"

#include <sodium.h>
#include <time.h>

enum { SIGNATURE_BASE64 = sodium_base64_VARIANT_ORIGINAL };

/* Receivers expect small bodies, so the outputs' columns are left to the job's own route. */
static void write_summary(json_t *job, Buffer *out) {
    const char *id = json_string_at(job, "id"), *name;
    json_t *output;
    json_object_foreach (json_object_get(job, "outputs"), name, output)
        json_object_del(output, "columns");
    json_object_set_new(job, "url", json_sprintf("/v1/jobs/%s", id));
    json_t *envelope = json_pack("{s:s+, s:O, s:O}", "type", "job.", json_string_at(job, "state"),
                                 "timestamp", json_object_get(job, "finished_at"), "data", job);
    if (envelope)
        json_write(out, envelope);
    json_decref(envelope);
}

/* A NULL `trace` gives an event with no datasets. */
static bool write_event(const MessageRequest *request, const json_t *job, const json_t *trace, Buffer *out,
                        Error *error) {
    Task task;
    task_init(&task, request->limits);
    Arena arena = arena_make(&task.budget);
    json_t *databases = connections_locate(request->connections);
    Lineage *lineage = lineage_of_job(&task, &arena, trace, error);
    bool ok = lineage && lineage_write_event(lineage, job, databases, out, error);
    json_decref(databases);
    arena_free(&arena);
    task_destroy(&task);
    return ok;
}

/* Lineage that is past a limit will be so at every try. The catalogue should still hear that the run ended.
 */
static bool write_lineage(const MessageRequest *request, const json_t *job, Buffer *out, Error *error) {
    json_t *trace = db_get_json(request->notices, request->row, NOTICE_LINEAGE, error);
    bool ok = trace && write_event(request, job, trace, out, error);
    json_decref(trace);
    if (ok)
        return true;
    log_write(LOG_WARNING, "the OpenLineage event goes without its datasets: %s", error_name(error->code));
    out->length = 0;
    return write_event(request, job, NULL, out, error);
}

static bool write_body(const MessageRequest *request, Buffer *out, Error *error) {
    json_t *job = db_get_json(request->notices, request->row, NOTICE_JOB, error);
    bool ok = job != NULL;
    if (ok && strcmp(request->webhook->name, OPENLINEAGE_WEBHOOK) == 0)
        ok = write_lineage(request, job, out, error);
    else if (ok)
        write_summary(job, out);
    json_decref(job);
    return ok && json_memory_check(error) && buffer_check(out, error);
}

/* What is signed is "ID.TIMESTAMP.BODY". */
static const char *signature_header(Text key, Text start, Text body, Arena *arena, Error *error) {
    crypto_auth_hmacsha256_state state;
    unsigned char digest[crypto_auth_hmacsha256_BYTES];
    char encoded[sodium_base64_ENCODED_LEN(sizeof digest, SIGNATURE_BASE64)];
    crypto_auth_hmacsha256_init(&state, (const unsigned char *)key.bytes, key.length);
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)start.bytes, start.length);
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)body.bytes, body.length);
    crypto_auth_hmacsha256_final(&state, digest);
    sodium_bin2base64(encoded, sizeof encoded, digest, sizeof digest, SIGNATURE_BASE64);
    return arena_format(arena, error, "webhook-signature: v1,%s", encoded);
}

static bool add_headers(const Webhook *webhook, const char *id, Arena *arena, Message *out, Error *error) {
    long long now = time(NULL);
    const char *signed_start = arena_format(arena, error, "%s.%lld.", id, now);
    if (!signed_start)
        return false;
    const char **next = out->headers;
    *next++ = "Content-Type: application/json";
    *next++ = "Expect:"; /* keeps libcurl from asking leave to send a large body */
    *next++ = arena_format(arena, error, "webhook-id: %s", id);
    *next++ = arena_format(arena, error, "webhook-timestamp: %lld", now);
    if (webhook->key.length)
        *next++ = signature_header(webhook->key, text_of(signed_start), out->body, arena, error);
    if (webhook->token)
        *next++ = arena_format(arena, error, "Authorization: Bearer %s", webhook->token);
    out->header_count = (size_t)(next - out->headers);
    for (size_t i = 0; i < out->header_count; i++)
        if (!out->headers[i])
            return false;
    return true;
}

bool message_make(const MessageRequest *request, Arena *arena, Message *out, Error *error) {
    Buffer body = buffer_make(arena);
    if (!write_body(request, &body, error))
        return false;
    out->body = buffer_text(&body);
    const char *id = db_get_string(request->notices, request->row, NOTICE_ID);
    return add_headers(request->webhook, id, arena, out, error);
}
