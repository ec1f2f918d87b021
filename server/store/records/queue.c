#include "store/records/queue.h"

#include "base/json.h"
#include "store/records/uploads.h"

#include <inttypes.h>
#include <stdlib.h>

#define IDS(parameter) "string_to_array(" parameter ", ',')::uuid[]"
#define SECONDS_FROM_NOW(parameter) "clock_timestamp() + " parameter " * interval '1 second'"
#define THIS_ATTEMPT "id = $1 AND attempt = $2 AND state = 'running'"
#define ATTEMPT_OF(job) db_string((job)->id), db_integer((job)->attempt)

/* JSON parameters, whose text lasts until the arena is freed. */
typedef struct {
    Arena arena;
    bool failed;
} Encoder;

static DbParameter encode(Encoder *encoder, const json_t *json) {
    if (!json)
        return db_string(NULL);
    Buffer text = buffer_make(&encoder->arena);
    json_write(&text, json);
    encoder->failed |= text.failed;
    return db_text(buffer_text(&text));
}

static DbParameter encode_problem(Encoder *encoder, const Error *failure) {
    json_t *problem = failure ? error_to_json(failure) : NULL;
    encoder->failed |= failure && !problem;
    DbParameter parameter = encode(encoder, problem);
    json_decref(problem);
    return parameter;
}

static DbParameter encode_cancellation(Encoder *encoder) {
    Error cancellation = {0};
    error_set(&cancellation, ERROR_CANCELLED, "the job was cancelled");
    return encode_problem(encoder, &cancellation);
}

/* Frees the encoder. */
static DbResult *query_encoded(Db *db, const char *sql, DbParameters parameters, Encoder *encoder,
                               Error *error) {
    DbResult *result = NULL;
    if (encoder->failed)
        error_set(error, ERROR_MEMORY_LIMIT, "could not allocate the job's record");
    else
        result = db_query(db, sql, parameters, error);
    arena_free(&encoder->arena);
    return result;
}

/* ---- Submitting ---- */

// clang-format off
#define USABLE_UPLOAD(own) "(is_visible OR (id = ANY(" IDS(own) ") AND sha256 IS NOT NULL))"

/* One statement locks the uploads and the jobs that the new job reads, so that none is deleted meanwhile, adds
 * the job, and makes its own files visible. It adds nothing if an upload is missing, the queue is full or the
 * idempotency key is taken; find_earlier_job then works out which it was. */
static const char SUBMIT[] =
    "WITH needed AS ("
    "  SELECT id FROM espalier.uploads WHERE id = ANY(" IDS("$7") ") AND " USABLE_UPLOAD("$8") " FOR KEY SHARE),"
    " earlier AS (SELECT id FROM espalier.jobs WHERE id = ANY(" IDS("$10") ") FOR KEY SHARE),"
    " job AS ("
    "  INSERT INTO espalier.jobs"
    "   (id, name, is_dry_run, spec, idempotency_key, fingerprint, read_jobs, order_keys, waits_for,"
    "    notify, spec_version, keep_runs)"
    "  SELECT $1, $2, $3, $4::json, $5, $6, (SELECT jsonb_object_agg(id, id) FROM earlier),"
    "   string_to_array($11, ','), string_to_array($12, ','), string_to_array($13, ','),"
    "   nullif($14, 0), nullif($15::bigint, 0)"
    "  WHERE " IDS("$7") " <@ ARRAY(SELECT id FROM needed)"
    "   AND NOT EXISTS (SELECT FROM espalier.jobs WHERE state = 'queued' OFFSET $9::bigint - 1)"
    "  ON CONFLICT (idempotency_key) DO NOTHING RETURNING *),"
    " linked AS (INSERT INTO espalier.job_uploads SELECT job.id, needed.id FROM job, needed),"
    " shown AS ("
    "  UPDATE espalier.uploads SET is_visible = true, came_with_job = true"
    "  WHERE id = ANY(" IDS("$7") ") AND NOT is_visible AND EXISTS (SELECT FROM job))"
    " SELECT " JOB_REF_COLUMNS " FROM job";

/* A job that had begun to commit may have published, so it keeps its key however it ended. */
static const char FREE_KEY[] =
    "UPDATE espalier.jobs SET idempotency_key = NULL"
    " WHERE idempotency_key = $1 AND state IN ('failed', 'cancelled') AND NOT is_committing";

static const char FIND_MISSING_UPLOAD[] =
    "SELECT wanted, wanted = ANY(" IDS("$2") ") FROM unnest(" IDS("$1") ") AS wanted"
    " WHERE NOT EXISTS (SELECT FROM espalier.uploads WHERE id = wanted AND " USABLE_UPLOAD("$2") ") LIMIT 1";
// clang-format on

/* Always false. */
static bool explain_refusal(Db *db, const NewJob *job, Error *error) {
    DbResult *missing = db_query(db, FIND_MISSING_UPLOAD,
                                 DB_WITH(db_string(job->uploads), db_string(job->own_uploads)), error);
    if (!missing)
        return false;
    if (db_row_count(missing) == 0) {
        error_set(error, ERROR_QUEUE_FULL, "%" PRId64 " jobs are queued already", job->max_queued);
        error_hint(error, "Try again shortly. The operator can add workers or raise MAX_QUEUED.");
    } else if (db_get_boolean(missing, 0, 1)) {
        error_set(error, ERROR_DATABASE_UNAVAILABLE, "the database lost a file of the request");
    } else {
        upload_fail_unknown(db_get_string(missing, 0, 0), error);
    }
    db_free(missing);
    return false;
}

static bool find_earlier_job(Db *db, const NewJob *job, JobRef *out, Error *error) {
    DbResult *earlier = db_query(
        db, "SELECT " JOB_REF_COLUMNS ", fingerprint = $2 FROM espalier.jobs WHERE idempotency_key = $1",
        DB_WITH(db_string(job->idempotency_key), db_string(job->fingerprint)), error);
    bool ok = earlier && (db_row_count(earlier) || explain_refusal(db, job, error));
    if (ok)
        *out = job_ref_at(earlier, 0);
    if (ok && !db_get_boolean(earlier, 0, AFTER_JOB_REF)) {
        ok = FAIL(error, ERROR_IDEMPOTENCY_MISMATCH,
                  "the key belongs to job %s, which has another spec or file", out->id);
        error_hint(error, "Use a new Idempotency-Key for new work.");
    }
    db_free(earlier);
    return ok;
}

bool queue_submit(Db *db, const NewJob *job, JobRef *out, bool *is_new, Error *error) {
    if (job->idempotency_key && !db_run(db, FREE_KEY, DB_WITH(db_string(job->idempotency_key)), error))
        return false;
    char id[UUID_SIZE];
    uuid_generate(id);
    DbResult *result =
        db_query(db, SUBMIT,
                 DB_WITH(db_string(id), db_string(job->name), db_boolean(job->is_dry_run), db_text(job->spec),
                         db_string(job->idempotency_key), db_string(job->fingerprint),
                         db_string(job->uploads), db_string(job->own_uploads), db_integer(job->max_queued),
                         db_string(job->read_jobs), db_string(job->order_keys), db_string(job->waits_for),
                         db_string(job->notify), db_integer(job->spec_version), db_integer(job->keep_runs)),
                 error);
    if (!result)
        return false;
    *is_new = db_row_count(result) == 1;
    if (*is_new)
        *out = job_ref_at(result, 0);
    db_free(result);
    return *is_new || find_earlier_job(db, job, out, error);
}

/* ---- A worker's attempt. Rows are locked FOR NO KEY UPDATE, which foreign keys do not wait for. ---- */

// clang-format off
/* `oldest` maps each order key to when its oldest unfinished job was submitted. It is worked out at most once,
 * so a long line of jobs that wait for one another costs a claim only one pass. */
#define WITH_OLDEST                                                                                  \
    "WITH oldest AS (SELECT jsonb_object_agg(key, submitted) AS by_key FROM ("                       \
    "  SELECT key, min(created_at) AS submitted FROM espalier.jobs, unnest(order_keys) AS key"       \
    "  WHERE finished_at IS NULL AND order_keys <> '{}' GROUP BY key) AS keys)"

/* Jobs with one name or target start in their order, even when the earlier one has been put off. */
#define MAY_START                                                                                    \
    "state = 'queued' AND run_after <= clock_timestamp()"                                            \
    " AND (waits_for = '{}' OR NOT EXISTS (SELECT FROM unnest(waits_for) AS key"                     \
    "  WHERE ((SELECT by_key FROM oldest) ->> key)::timestamptz < created_at))"                      \
    " AND (order_keys = '{}' OR NOT EXISTS (SELECT FROM espalier.jobs AS earlier"   \
    "  WHERE earlier.state = 'queued' AND earlier.sequence < job.sequence AND earlier.order_keys && job.order_keys))"

/* New, with at most 1 MB of files and spec. It does not pass a job that has its name or target, nor one that
 * it reads by name. */
#define SEEMS_SMALL                                                                                  \
    "attempt = 0 AND octet_length(spec::text) + (SELECT coalesce(sum(size), 0) FROM espalier.job_uploads" \
    "  JOIN espalier.uploads ON uploads.id = upload_id WHERE job_id = job.id) <= 1048576"            \
    " AND NOT EXISTS (SELECT FROM espalier.jobs AS earlier"                                          \
    "  WHERE earlier.state IN ('queued', 'running') AND earlier.sequence < job.sequence"             \
    "  AND (earlier.order_keys && job.order_keys OR strpos(job.spec::text, '\"job\":\"' || earlier.name) > 0))"

static const char CLAIM[] =
    WITH_OLDEST
    " UPDATE espalier.jobs SET state = 'running', attempt = attempt + 1, daemon = $1, progress = NULL,"
    "  lease_until = " SECONDS_FROM_NOW("$2") ", started_at = coalesce(started_at, clock_timestamp())"
    " WHERE id = (SELECT id FROM espalier.jobs AS job"
    "  WHERE " MAY_START " AND ($3 OR lost_attempts < $4) AND (NOT $5 OR " SEEMS_SMALL ")"
    "  ORDER BY sequence LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)"
    " RETURNING " JOB_REF_COLUMNS ", faults, lost_attempts >= $4, spec,"
    "  extract(epoch FROM clock_timestamp() - started_at)";

/* Any daemon with a free worker would have claimed it within a second. A job that was set aside while it
 * waited for a lock still has its progress, and would most likely only wait again. */
static const char FIND_NEGLECTED[] =
    WITH_OLDEST " SELECT count(*) FROM (SELECT FROM espalier.jobs AS job WHERE " MAY_START
    "  AND run_after < clock_timestamp() - interval '1 second' * CASE WHEN progress IS NULL THEN 1 ELSE 30 END"
    "  LIMIT 1) AS neglected";

/* One thread renews all of a daemon's leases, so a renewal waits for neither the disk nor a lock. */
static const char RENEW[] =
    "WITH renewed AS ("
    "  UPDATE espalier.jobs SET lease_until = " SECONDS_FROM_NOW("$3") ", progress = $4::json"
    "  WHERE id = (SELECT id FROM espalier.jobs WHERE " THIS_ATTEMPT " FOR NO KEY UPDATE SKIP LOCKED))"
    " SELECT is_cancelling, set_config('synchronous_commit', 'off', true)"
    " FROM espalier.jobs WHERE " THIS_ATTEMPT;

static const char END[] =
    "UPDATE espalier.jobs SET state = $3, finished_at = clock_timestamp(), lease_until = NULL,"
    "  progress = $4::json, spec = coalesce($5::json, spec), steps = $6::json, outputs = $7::json,"
    "  problems = $8::json, warnings = $9::json, lineage = $10::json, cycles = $11, error = $12::json,"
    "  needs_sweep = needs_sweep OR $13,"
    "  stored_bytes = CASE WHEN $7 IS NULL THEN 0 ELSE espalier.bytes_of_attempt(id, attempt) END"
    " WHERE " THIS_ATTEMPT " AND (NOT is_cancelling OR $3 = 'cancelled')";

/* The lock on the job that is read makes a DELETE of it wait, and then see this. */
static const char RECORD_READ[] =
    "UPDATE espalier.jobs SET read_jobs = coalesce(read_jobs, '{}') || jsonb_build_object($3::text,"
    "  coalesce((SELECT id FROM espalier.jobs WHERE id = $4 FOR KEY SHARE), $4))"
    " WHERE " THIS_ATTEMPT;

static const char RELEASE[] =
    "UPDATE espalier.jobs SET state = 'queued', lease_until = NULL, progress = $5::json, needs_sweep = true,"
    "  run_after = " SECONDS_FROM_NOW("$3") ", faults = faults + $4"
    " WHERE " THIS_ATTEMPT " AND NOT is_cancelling";
// clang-format on

bool queue_claim(Db *db, ClaimRequest request, Claim *out, Error *error) {
    *out = (Claim){0};
    DbResult *row = db_query(db, CLAIM,
                             DB_WITH(db_string(db_process_name()), DB_REAL(request.lease_seconds),
                                     db_boolean(request.takes_last_attempts),
                                     db_integer(MAX_LOST_ATTEMPTS - 1), db_boolean(request.takes_only_small)),
                             error);
    if (!row)
        return false;
    if (db_row_count(row))
        *out = (Claim){.job = job_ref_at(row, 0),
                       .faults = (int)db_get_integer(row, 0, AFTER_JOB_REF),
                       .is_last_attempt = db_get_boolean(row, 0, AFTER_JOB_REF + 1),
                       .seconds_since_start = strtod(db_get(row, 0, AFTER_JOB_REF + 3).bytes, NULL),
                       .row = row,
                       .spec = db_get(row, 0, AFTER_JOB_REF + 2)};
    else
        db_free(row);
    return true;
}

bool queue_has_neglected_job(Db *db, bool *out, Error *error) {
    int64_t count;
    bool ok = db_query_integer(db, FIND_NEGLECTED, DB_NONE, &count, error);
    *out = count > 0;
    return ok;
}

/* Takes a result that has `is_cancelling` if the attempt still holds the job. */
static ErrorCode reason_to_stop(DbResult *result) {
    ErrorCode reason = ERROR_WORKER_LOST;
    if (db_row_count(result))
        reason = db_get_boolean(result, 0, 0) ? ERROR_CANCELLED : ERROR_NONE;
    db_free(result);
    return reason;
}

bool queue_renew(Db *db, const JobRef *job, double lease_seconds, const json_t *progress, ErrorCode *stop,
                 Error *error) {
    Encoder encoder = {0};
    DbResult *result =
        query_encoded(db, RENEW, DB_WITH(ATTEMPT_OF(job), DB_REAL(lease_seconds), encode(&encoder, progress)),
                      &encoder, error);
    if (result)
        *stop = reason_to_stop(result);
    return result != NULL;
}

bool queue_lock(Db *db, const JobRef *job, Error *error) {
    DbResult *result =
        db_query(db, "SELECT is_cancelling FROM espalier.jobs WHERE " THIS_ATTEMPT " FOR NO KEY UPDATE",
                 DB_WITH(ATTEMPT_OF(job)), error);
    if (!result)
        return false;
    ErrorCode reason = reason_to_stop(result);
    if (reason == ERROR_CANCELLED)
        return FAIL(error, reason, "the job was cancelled");
    return reason == ERROR_NONE || FAIL(error, reason, "the attempt has lost its lease");
}

/* Takes the result of a guarded update. When that changed nothing, queue_lock says why. */
static bool check_guard(Db *db, const JobRef *job, DbResult *result, Error *error) {
    bool ok = result && (db_affected(result) == 1 || queue_lock(db, job, error));
    db_free(result);
    return ok;
}

bool queue_record_read(Db *db, const JobRef *job, const char *reference, const char *id, Error *error) {
    DbResult *result =
        db_query(db, RECORD_READ, DB_WITH(ATTEMPT_OF(job), db_string(reference), db_string(id)), error);
    return check_guard(db, job, result, error);
}

bool queue_begin_commit(Db *db, const JobRef *job, Error *error) {
    DbResult *result = db_query(
        db, "UPDATE espalier.jobs SET is_committing = true WHERE " THIS_ATTEMPT " AND NOT is_cancelling",
        DB_WITH(ATTEMPT_OF(job)), error);
    return check_guard(db, job, result, error);
}

bool queue_end(Db *db, const JobRef *job, const JobEnding *ending, Error *error) {
    Encoder encoder = {0};
    DbParameters parameters = DB_WITH(
        ATTEMPT_OF(job), db_string(JOB_STATE_NAMES[ending->state]), encode(&encoder, ending->progress),
        encode(&encoder, ending->spec), encode(&encoder, ending->steps), encode(&encoder, ending->outputs),
        encode(&encoder, ending->problems), encode(&encoder, ending->warnings),
        encode(&encoder, ending->lineage), db_integer((int64_t)ending->cycles),
        encode_problem(&encoder, ending->failure), db_boolean(ending->needs_sweep));
    return check_guard(db, job, query_encoded(db, END, parameters, &encoder, error), error);
}

bool queue_release(Db *db, const JobRef *job, Release release, Error *error) {
    Encoder encoder = {0};
    DbParameters parameters = DB_WITH(ATTEMPT_OF(job), DB_REAL(release.delay_seconds),
                                      db_integer(release.is_fault), encode(&encoder, release.progress));
    return check_guard(db, job, query_encoded(db, RELEASE, parameters, &encoder, error), error);
}

/* ---- From outside the attempt ---- */

// clang-format off
static const char CANCEL[] =
    "UPDATE espalier.jobs SET is_cancelling = true,"
    "  state = CASE state WHEN 'queued' THEN 'cancelled' ELSE state END,"
    "  finished_at = CASE state WHEN 'queued' THEN clock_timestamp() END,"
    "  error = CASE state WHEN 'queued' THEN $2::json END"
    " WHERE id = $1 AND state IN ('queued', 'running') AND NOT is_committing RETURNING state";

#define LAPSED "state = 'running' AND lease_until < clock_timestamp()"

static const char RESCUE[] =
    "WITH lapsed AS ("
    "  SELECT id AS lapsed_id, CASE WHEN is_cancelling THEN 'cancelled'"
    "   WHEN lost_attempts + 1 >= $2 THEN 'failed' ELSE 'queued' END AS next_state"
    "  FROM espalier.jobs WHERE " LAPSED " AND id <> ALL(" IDS("$1") ") FOR NO KEY UPDATE SKIP LOCKED)"
    " UPDATE espalier.jobs SET state = next_state, lease_until = NULL, lost_attempts = lost_attempts + 1,"
    "  needs_sweep = true, finished_at = CASE WHEN next_state <> 'queued' THEN clock_timestamp() END,"
    "  progress = CASE WHEN next_state <> 'queued' THEN progress END,"
    "  error = CASE next_state WHEN 'cancelled' THEN $3::json WHEN 'failed' THEN $4::json END"
    " FROM lapsed WHERE id = lapsed_id RETURNING " JOB_REF_COLUMNS;

static const char ENDED_AMONG[] =
    "SELECT wanted FROM unnest(" IDS("$1") ") AS wanted"
    " WHERE NOT EXISTS (SELECT FROM espalier.jobs WHERE id = wanted AND finished_at IS NULL)";
// clang-format on

DbResult *queue_cancel(Db *db, const char *id, Error *error) {
    Encoder encoder = {0};
    return query_encoded(db, CANCEL, DB_WITH(db_string(id), encode_cancellation(&encoder)), &encoder, error);
}

DbResult *queue_lapsed_daemons(Db *db, Error *error) {
    return db_query(db, "SELECT DISTINCT daemon FROM espalier.jobs WHERE " LAPSED, DB_NONE, error);
}

bool queue_evict_daemon(Db *db, const char *daemon, Error *error) {
    return db_run(db,
                  "SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity"
                  " WHERE application_name = $1 AND usename = session_user AND xact_start IS NOT NULL",
                  DB_WITH(db_string(daemon)), error);
}

DbResult *queue_rescue(Db *db, const char *held, Error *error) {
    Error lost = {0};
    error_set(&lost, ERROR_WORKER_LOST, "the job's daemon died or froze in each of %d attempts",
              MAX_LOST_ATTEMPTS);
    error_hint(&lost,
               "The job may be what brings it down. The operator should read the daemon's log, and check "
               "that WORKERS times JOB_MEMORY_MB fits the machine.");
    Encoder encoder = {0};
    return query_encoded(db, RESCUE,
                         DB_WITH(db_string(held), db_integer(MAX_LOST_ATTEMPTS),
                                 encode_cancellation(&encoder), encode_problem(&encoder, &lost)),
                         &encoder, error);
}

DbResult *queue_ended_among(Db *db, const char *ids, Error *error) {
    return db_query(db, ENDED_AMONG, DB_WITH(db_string(ids)), error);
}
