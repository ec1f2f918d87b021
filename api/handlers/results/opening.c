#include "api/handlers/results/opening.h"

#include "api/http/turns.h"
#include "store/results/read/deferred.h"

#include <inttypes.h>
#include <stdio.h>

/* `has_need` says whether the job has what the page needs even if it failed. */
static bool check_state(const JobRef *job, bool has_need, Error *error) {
    if (job->is_dry_run) {
        error_set(error, ERROR_WRONG_STATE, "job %s is a dry run, which stores nothing", job->id);
        error_hint(error, "Its \"steps\" show each step's first rows.");
        return false;
    }
    if (job->state == JOB_SUCCEEDED || (job->state == JOB_FAILED && has_need))
        return true;
    if (job_has_ended(job->state)) {
        error_set(error, ERROR_WRONG_STATE, "job %s %s, so it has no results", job->id,
                  job->state == JOB_FAILED ? "failed" : "was cancelled");
        if (job->state == JOB_FAILED)
            error_hint(
                error,
                "Its \"error\" says why, and its \"outputs\", /problems and /cycles show what it found.");
    } else {
        error_set(error, ERROR_WRONG_STATE, "job %s is still %s", job->id, JOB_STATE_NAMES[job->state]);
        error_hint(error, "Wait for it with /v1/jobs/%s?wait=end.", job->id);
    }
    return false;
}

static StoredJob *open_by_record(Request *request, const char *reference, ResultsNeed need, Error *error) {
    Db *db = request_database(request, error);
    JobRef record;
    if (!db || !job_resolve(db, reference, &record, error) ||
        !check_state(&record, need != NEEDS_TREE, error))
        return NULL;
    StoredJob *job = stored_job_open(db, record.id, error);
    if (!job || need != NEEDS_OUTPUTS || record.state != JOB_FAILED)
        return job;
    /* Of its outputs, a failed job keeps just the failures of its checks. */
    if (stored_job_output(job, request->path[1], ERROR_NOT_FOUND, error) ||
        check_state(&record, false, error))
        return job;
    stored_job_release(job);
    return NULL;
}

StoredJob *results_open(Request *request, const char *reference, ResultsNeed need, Error *error) {
    /* A look-up reads the job's tables, and so finds out if it has been deleted. Its record can then be
     * skipped, unless the reply may be a 304, for which nothing is read. */
    bool may_skip_record = need == NEEDS_TREE && !request_header(request, "If-None-Match");
    StoredJob *job = may_skip_record ? stored_job_cached(reference) : NULL;
    if (!job || !job->manifest.tree_count) {
        stored_job_release(job);
        job = open_by_record(request, reference, need, error);
    }
    if (job)
        log_set_job(job->id);
    return job;
}

bool results_build(Request *request, StoredJob *job, const StoredTree *tree, Error *error) {
    if (!stored_job_may_be_unbuilt(job, tree))
        return true;
    Db *db = request_database(request, error);
    if (!db || !stored_job_check_built(job, tree, db, error))
        return false;
    if (!stored_job_may_be_unbuilt(job, tree))
        return true;
    if (!service_check_room(request->service, error) || !request_take_turn(request, TURN_LONG_READ, error))
        return false;
    db = request_database(request, error);
    bool ok = db && stored_job_build(job, tree, db, &request->task.budget, error);
    request_end_turn(request, TURN_LONG_READ);
    return ok;
}

bool results_are_unchanged(Request *request, const StoredJob *job, const char *what, int64_t instant) {
    char version[256];
    snprintf(version, sizeof version, "%s %" PRId64 " %s", job->id, instant, what);
    return reply_if_unchanged(request, text_of(version));
}

void results_explain_failure(const StoredJob *job, Error *error) {
    if (!db_state_is(error, STATE_MISSING_TABLE))
        return;
    stored_job_forget(job->id);
    error_set(error, ERROR_NOT_FOUND, "job %s has been deleted", job->id);
}
