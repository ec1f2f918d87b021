#include "store/records/job_records.h"

#include "base/json.h"
#include "store/records/listing.h"
#include "store/records/queue.h"
#include "store/records/uploads.h"
#include "store/results/results.h"

#include <stdlib.h>

// clang-format off
/* A job that failed while it was committing gets a further hint, since whoever sends it again could append its
 * rows twice. */
#define JOB_ERROR                                                                                    \
    "CASE WHEN is_committing THEN (error::jsonb || jsonb_build_object('hint', concat_ws(' ',"        \
    " 'The job had begun to commit, so targets on named connections may hold its rows:"              \
    " in PostgreSQL, look for its id in espalier_published.', error ->> 'hint')))::json ELSE error END"

#define JOB_JSON(details)                                                                            \
    "json_build_object('id', id, 'name', name, 'spec_version', spec_version, 'state', state,"        \
    " 'attempt', attempt,"                                                                           \
    " 'dry_run', is_dry_run, 'created_at', " DB_RFC3339("created_at") ","                            \
    " 'started_at', " DB_RFC3339("started_at") ", 'finished_at', " DB_RFC3339("finished_at") ","     \
    " 'progress', coalesce(progress, '{\"step\": null, \"phase\": null, \"rows\": 0, \"fraction\": 0}')," \
    details " 'outputs', coalesce(outputs, '{}'), 'cycles', coalesce(cycles, 0),"                    \
    " 'problems', coalesce(problems, '{}'), 'warnings', coalesce(warnings, '[]'), 'error', " JOB_ERROR ")"

static const char SHOW_JOB[] =
    "SELECT " JOB_JSON(" 'spec', spec, 'steps', coalesce(steps, '[]'), 'read_jobs', coalesce(read_jobs, '{}'),") " FROM espalier.jobs WHERE id = $1";

static const char LIST_JOBS[] =
    "SELECT " JOB_JSON("") ", sequence FROM espalier.jobs WHERE sequence < $1"
    " AND ($2::text IS NULL OR state = $2) AND ($3::text IS NULL OR name = $3)"
    " ORDER BY sequence DESC LIMIT $4";
// clang-format on

static bool find_job(Db *db, const char *sql, Text key, const char *reference, JobRef *out, Error *error) {
    if (text_valid_length(key) < key.length)
        return listing_fail_missing("job", reference, error);
    DbResult *result = db_query_prepared(db, sql, DB_WITH(db_text(key)), error);
    bool ok = result && (db_row_count(result) || listing_fail_missing("job", reference, error));
    if (ok)
        *out = job_ref_at(result, 0);
    db_free(result);
    return ok;
}

#define SELECT_JOB "SELECT " JOB_REF_COLUMNS " FROM espalier.jobs WHERE "
#define NEWEST_OF_NAME "name = $1 AND NOT is_dry_run ORDER BY sequence DESC LIMIT 1"

static bool find_previous(Db *db, Text name, const char *reference, JobRef *out, Error *error) {
    if (find_job(db, SELECT_JOB "state = 'succeeded' AND " NEWEST_OF_NAME " OFFSET 1", name, reference, out,
                 error))
        return true;
    if (error->code == ERROR_NOT_FOUND)
        error_hint(error, "It is the succeeded job before the newest, so \"%.*s\" needs two.",
                   TEXT_ARG(name));
    return false;
}

bool job_resolve(Db *db, const char *reference, JobRef *out, Error *error) {
    const Text latest = TEXT("@latest"), previous = TEXT("@previous");
    Text key = text_of(reference);
    if (is_uuid(key))
        return find_job(db, SELECT_JOB "id = $1::uuid", key, reference, out, error);
    if (text_ends_with(key, previous))
        return find_previous(db, text_slice(key, 0, key.length - previous.length), reference, out, error);
    if (text_ends_with(key, latest))
        return find_job(db, SELECT_JOB NEWEST_OF_NAME, text_slice(key, 0, key.length - latest.length),
                        reference, out, error);
    if (find_job(db, SELECT_JOB "state = 'succeeded' AND " NEWEST_OF_NAME, key, reference, out, error))
        return true;
    JobRef newest = {0};
    if (error->code == ERROR_NOT_FOUND &&
        find_job(db, SELECT_JOB NEWEST_OF_NAME, key, reference, &newest, error)) {
        error_set(error, ERROR_NOT_FOUND, "no job named \"%s\" has succeeded", reference);
        error_hint(error, "The newest is in the state \"%s\". It is \"%s@latest\".",
                   JOB_STATE_NAMES[newest.state], reference);
    }
    return false;
}

/* Adds what follows from the job's id. */
static void add_links(json_t *job) {
    const char *id = json_string_at(job, "id");
    const char *name;
    json_t *output;
    json_object_foreach (json_object_get(job, "outputs"), name, output)
        json_object_set_new(output, "url", json_sprintf("/v1/jobs/%s/outputs/%s", id, name));
    json_t *problem = json_object_get(job, "error");
    if (json_is_object(problem))
        json_object_set_new(problem, "job_id", json_string(id));
}

json_t *job_show(Db *db, const char *id, Error *error) {
    json_t *job = listing_show(db, SHOW_JOB, "job", id, error);
    if (job)
        add_links(job);
    return job;
}

static bool check_filter(JobFilter filter, Error *error) {
    if (text_valid_length(text_of(filter.name)) < text_of(filter.name).length)
        return FAIL(error, ERROR_INVALID_PARAMETER, "the name is not valid UTF-8");
    if (!filter.state || job_state_named(text_of(filter.state)) < JOB_STATE_COUNT)
        return true;
    error_set(error, ERROR_INVALID_PARAMETER, "\"%.*s\" is not a state", TEXT_ARG(text_of(filter.state)));
    error_hint(error, "A job is queued, running, succeeded, failed or cancelled.");
    return false;
}

json_t *job_list(Db *db, JobFilter filter, Error *error) {
    int64_t before;
    if (!check_filter(filter, error) || !listing_parse_cursor(filter.cursor, &before, error))
        return NULL;
    json_t *page = listing_page(db, LIST_JOBS,
                                DB_WITH(db_integer(before), db_string(filter.state), db_string(filter.name),
                                        db_integer((int64_t)filter.limit + 1)),
                                "jobs", filter.limit, error);
    size_t index;
    json_t *job;
    json_array_foreach (json_object_get(page, "jobs"), index, job)
        add_links(job);
    return page;
}

bool job_cancel(Db *db, const char *id, bool *was_queued, Error *error) {
    DbResult *marked = queue_cancel(db, id, error);
    if (!marked)
        return false;
    bool is_marked = db_row_count(marked) == 1;
    *was_queued = is_marked && job_state_named(db_get(marked, 0, 0)) == JOB_CANCELLED;
    db_free(marked);
    JobRef job = {0};
    if (!is_marked && !job_resolve(db, id, &job, error))
        return false;
    if (is_marked || job.state == JOB_CANCELLED)
        return true;
    if (job_has_ended(job.state))
        return FAIL(error, ERROR_WRONG_STATE, "the job has already %s", JOB_STATE_NAMES[job.state]);
    error_set(error, ERROR_WRONG_STATE, "the job has begun to commit its targets");
    error_hint(error, "It runs to its end, so that all of its targets agree.");
    return false;
}

static bool check_not_running(JobRef job, Error *error) {
    if (job.state != JOB_RUNNING)
        return true;
    error_set(error, ERROR_WRONG_STATE, "the job is running");
    error_hint(error, "Cancel it first, or wait for it to end.");
    return false;
}

static const char FIND_READER[] = "SELECT id FROM espalier.jobs, jsonb_each_text(read_jobs) AS named"
                                  " WHERE state IN ('queued', 'running') AND named.value = $1 LIMIT 1";

/* The locks come first, so that the checks see a worker's claim, or a reader that is being submitted. They
 * are taken in the order that a submit takes them. */
static bool delete_in_transaction(Db *db, JobRef job, Error *error) {
    if (!uploads_lock_sent(db, job.id, error))
        return false;
    JobRef locked;
    if (!find_job(db, SELECT_JOB "id = $1::uuid FOR UPDATE", text_of(job.id), job.id, &locked, error))
        return false;
    if (!check_not_running(locked, error) ||
        !listing_check_unneeded(db, FIND_READER, job.id, "the job's outputs", error))
        return false;
    if (!results_drop(db, job.id, 0, error) || !uploads_delete_sent(db, job.id, error))
        return false;
    return db_run(db, "DELETE FROM espalier.jobs WHERE id = $1", DB_WITH(db_string(job.id)), error);
}

bool job_delete(Db *db, const char *id, Error *error) {
    JobRef job;
    /* Looks before it locks, since a running job may hold its row for long. */
    if (!job_resolve(db, id, &job, error) || !check_not_running(job, error))
        return false;
    return db_end(db, db_begin_brief(db, error) && delete_in_transaction(db, job, error), error);
}

json_t *job_lineage(Db *db, const char *id, Error *error) {
    json_t *lineage = listing_show(db, "SELECT lineage FROM espalier.jobs WHERE id = $1", "job", id, error);
    if (!json_is_null(lineage))
        return lineage;
    error_set(error, ERROR_WRONG_STATE, "the job has no lineage");
    error_hint(error, "A job has it once all of its steps have run.");
    return NULL;
}

bool job_queue_figures(Db *db, QueueFigures *out, Error *error) {
    DbResult *result =
        db_query(db,
                 "SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'running'),"
                 " extract(epoch FROM clock_timestamp() - min(created_at) FILTER (WHERE state = 'queued'))"
                 " FROM espalier.jobs WHERE state IN ('queued', 'running')",
                 DB_NONE, error);
    if (!result)
        return false;
    *out = (QueueFigures){.queued = (uint64_t)db_get_integer(result, 0, 0),
                          .running = (uint64_t)db_get_integer(result, 0, 1),
                          .oldest_queued_seconds = strtod(db_get(result, 0, 2).bytes, NULL)};
    db_free(result);
    return true;
}
