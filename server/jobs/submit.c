/* From a checked spec to a queued job. What can be refused without running anything is refused here. */
#include "jobs/service_internal.h"

#include "base/json.h"
#include "plan/plan.h"
#include "store/external/targets.h"

#include <ctype.h>
#include <sodium.h>

static const char *read_option(const Step *step, const char *option) {
    return step->input_count == 0 ? json_string_at(step->spec, option) : NULL;
}

static bool check_connections(const Plan *plan, const Connections *connections, Error *error) {
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *name = read_option(step, "connection");
        if (name && !connections_find(connections, name, error)) {
            step_point(step, "connection", error);
            return false;
        }
    }
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++) {
        if (output->target && !target_connection_check(connections, output->target->connection, error)) {
            error_point(error, "/outputs/%s/target/connection", output->name);
            return false;
        }
    }
    return true;
}

static bool list_uploads(const Plan *plan, Buffer *ids, Error *error) {
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *id = read_option(step, "upload");
        if (id && !is_uuid(text_of(id))) {
            upload_fail_unknown(id, error);
            step_point(step, "upload", error);
            return false;
        }
        if (id)
            buffer_format(ids, "%s%s", ids->length ? "," : "", id);
    }
    return buffer_check(ids, error);
}

static bool list_read_jobs(const Plan *plan, Buffer *ids, Error *error) {
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *reference = read_option(step, "job");
        if (is_uuid(text_of(reference)))
            buffer_format(ids, "%s%s", ids->length ? "," : "", reference);
    }
    return buffer_check(ids, error);
}

/* Two spellings of one table may get different keys. Their jobs then race, and the target's markers refuse
 * the earlier one if it comes second. */
static void add_order_key(Buffer *keys, TargetMode mode, const Target *target) {
    buffer_format(keys, "%s%s %s ", keys->length ? "," : "", TARGET_MODE_NAMES[mode], target->connection);
    for (const char *at = target->table; *at; at++)
        if (*at != '"' && *at != ',')
            buffer_add_byte(keys, (char)tolower((unsigned char)*at));
}

/* A job waits for the earlier ones that write its targets, with two exceptions. Two appends give the same
 * rows in either order, and of two replaces only the later one matters. */
static bool list_order_keys(const Plan *plan, Buffer *keys, Buffer *waits_for, Error *error) {
    for (size_t i = 0; !plan->is_dry_run && i < plan->output_count; i++) {
        const Target *target = plan->outputs[i].target;
        if (!target)
            continue;
        add_order_key(keys, target->mode, target);
        for (TargetMode earlier = 0; TARGET_MODE_NAMES[earlier]; earlier++)
            if (earlier != target->mode || (earlier != TARGET_APPEND && earlier != TARGET_REPLACE))
                add_order_key(waits_for, earlier, target);
    }
    return buffer_check(keys, error) && buffer_check(waits_for, error);
}

static void point_at_missing_upload(const Plan *plan, Error *error) {
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *id = read_option(step, "upload");
        if (id && strcasestr(error->detail, id)) {
            step_point(step, "upload", error);
            return;
        }
    }
}

/* A file that is sent again gets a new id, so it counts by its contents. */
static void take_fingerprint(Text spec, const JobRequest *request, char out[SHA256_HEX_SIZE]) {
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    const Text marker = TEXT("\"upload\":\"");
    for (Text piece; text_next_piece(&spec, marker, &piece);) {
        for (const UploadReceipt *own = request->uploads; own < request->uploads + request->upload_count;
             own++) {
            if (text_starts_with(piece, text_of(own->id))) {
                crypto_hash_sha256_update(&state, (const unsigned char *)own->sha256, SHA256_HEX_SIZE);
                piece = text_slice(piece, UUID_SIZE - 1, piece.length);
            }
        }
        crypto_hash_sha256_update(&state, (const unsigned char *)piece.bytes, piece.length);
        crypto_hash_sha256_update(&state, (const unsigned char *)marker.bytes, marker.length);
    }
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(&state, digest);
    sodium_bin2hex(out, SHA256_HEX_SIZE, digest, sizeof digest);
}

static bool enqueue(Service *service, const JobRequest *request, const Plan *plan, Arena *arena, JobRef *job,
                    bool *is_new, Error *error) {
    Buffer spec = buffer_make(arena), uploads = buffer_make(arena), own_uploads = buffer_make(arena);
    json_write(&spec, plan->spec);
    for (size_t i = 0; i < request->upload_count; i++)
        buffer_format(&own_uploads, "%s%s", i ? "," : "", request->uploads[i].id);
    if (!buffer_check(&spec, error) || !buffer_check(&own_uploads, error) ||
        !list_uploads(plan, &uploads, error))
        return false;
    Buffer read_jobs = buffer_make(arena), order_keys = buffer_make(arena), waits_for = buffer_make(arena);
    if (!list_read_jobs(plan, &read_jobs, error) || !list_order_keys(plan, &order_keys, &waits_for, error))
        return false;
    char fingerprint[SHA256_HEX_SIZE];
    if (request->idempotency_key)
        take_fingerprint(buffer_text(&spec), request, fingerprint);
    NewJob wanted = {.name = plan->name,
                     .is_dry_run = plan->is_dry_run,
                     .spec = buffer_text(&spec),
                     .idempotency_key = request->idempotency_key,
                     .fingerprint = request->idempotency_key ? fingerprint : NULL,
                     .uploads = buffer_string(&uploads),
                     .own_uploads = buffer_string(&own_uploads),
                     .read_jobs = buffer_string(&read_jobs),
                     .order_keys = buffer_string(&order_keys),
                     .waits_for = buffer_string(&waits_for),
                     .max_queued = service->settings->max_queued};
    Db *db = pool_take(service->request_pool, NULL, error);
    bool ok = db && queue_submit(db, &wanted, job, is_new, error);
    pool_give(service->request_pool, db);
    if (!ok && error->code == ERROR_UNKNOWN_UPLOAD)
        point_at_missing_upload(plan, error);
    return ok;
}

bool service_submit(Service *service, const JobRequest *request, JobRef *job, bool *is_new, Error *error) {
    Arena arena = arena_make(NULL);
    Plan plan = {0};
    *is_new = false;
    bool ok = plan_make(&plan, &arena, request->spec, error) &&
              check_connections(&plan, &service->settings->connections, error) &&
              enqueue(service, request, &plan, &arena, job, is_new, error);
    plan_free(&plan);
    arena_free(&arena);
    if (ok && *is_new) {
        pthread_mutex_lock(&service->monitor.lock);
        service->counters.submitted++;
        pthread_mutex_unlock(&service->monitor.lock);
        log_fields(LOG_INFO, "job queued", &(LogField){"job_id", job->id}, 1);
    }
    return ok;
}
