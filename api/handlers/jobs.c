/* Submitting jobs, waiting for them, and the rest of their life. */
#include "api/handlers/handlers.h"
#include "api/handlers/redaction.h"
#include "api/http/body.h"
#include "api/text/reports.h"
#include "plan/submission.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_IDEMPOTENCY_KEY_BYTES = 255, NO_WAIT = -1 };

/* Long enough that the reply to a cancel nearly always shows the job ended. */
static const double CANCEL_WAIT_SECONDS = 2;

/* ---- Waiting ---- */

static bool read_wait(const Request *request, double *seconds, Error *error) {
    const char *wait = query_text(request, "wait");
    if (!wait || strcmp(wait, "end") == 0) {
        *seconds = wait ? INFINITY : NO_WAIT;
        return true;
    }
    char *end;
    *seconds = strtod(wait, &end);
    if (*wait && !*end && !wait[strspn(wait, "0123456789.")])
        return true;
    error_set(error, ERROR_INVALID_PARAMETER, "\"wait\" cannot be \"%.*s\"", TEXT_ARG(text_of(wait)));
    error_hint(error, "Use a number of seconds, or end.");
    return false;
}

static bool has_client_left(void *request) {
    return request_is_abandoned(request);
}

static json_t *await_job(Request *request, const char *id, double seconds, Error *error) {
    request_release_database(request);
    json_t *job =
        seconds < 0 ? service_show_job(request->service, id, error)
                    : service_wait(request->service, id, (JobWait){seconds, has_client_left, request}, error);
    job_redact(request, job);
    return job;
}

/* Takes the reference. */
static bool send_job(Request *request, int status, json_t *job, bool is_tagged, Error *error) {
    bool is_text = request_wants_text(request);
    is_tagged &= json_is_string(json_object_get(job, "finished_at"));
    Buffer body = buffer_make(&request->arena);
    if (is_text) {
        report_job(&body, job);
    } else {
        json_write(&body, job);
        buffer_add_byte(&body, '\n');
    }
    json_decref(job);
    if (!buffer_check(&body, error))
        return false;
    return (is_tagged && reply_if_unchanged(request, buffer_text(&body))) ||
           reply_bytes(request, status, is_text ? MEDIA_TEXT : MEDIA_JSON, buffer_text(&body));
}

/* The job goes on, so the caller needs its id to ask again. */
static bool reply_broken_wait(Request *request, const char *id, Error *error) {
    json_t *problem = error_to_json(error);
    json_object_set_new(problem, "job_id", json_string(id));
    return reply_problem(request, problem, error);
}

/* A warning often names the cause, such as a cover sheet that was read in place of the table. */
static json_t *problem_of(const json_t *job) {
    json_t *problem = json_copy(json_object_get(job, "error")), *warnings = json_object_get(job, "warnings");
    if (json_array_size(warnings))
        json_object_set(problem, "warnings", warnings);
    return problem;
}

static bool reply_outcome(Request *request, const char *id, double wait_seconds, Error *error) {
    reply_location(request, "/v1/jobs", id);
    json_t *job = await_job(request, id, wait_seconds, error);
    if (!job)
        return reply_broken_wait(request, id, error);
    Text state = text_of(json_string_at(job, "state"));
    if (wait_seconds >= 0 && (text_is(state, "failed") || text_is(state, "cancelled"))) {
        json_t *problem = problem_of(job);
        json_decref(job);
        return reply_problem(request, problem, error);
    }
    return send_job(request, wait_seconds >= 0 && text_is(state, "succeeded") ? 200 : 202, job, false, error);
}

/* ---- Submitting ---- */

/* Any other parameter is a field of the spec's short form, as is a `format` that names a kind of file. */
static bool is_route_parameter(const Request *request, const RequestField *field) {
    const char *name = field->name;
    if (strcmp(name, "format") == 0)
        return text_is(field->value, "text");
    bool runs_saved_spec = request->path[0] != NULL;
    return strcmp(name, "wait") == 0 || strcmp(name, "filename") == 0 ||
           (runs_saved_spec && strcmp(name, "version") == 0);
}

static bool check_parameter(const Request *request, const RequestField *field, Error *error) {
    if (is_route_parameter(request, field))
        return strcmp(field->name, "format") == 0 || query_check_single(request, field, error);
    Nearest nearest = {.wanted = field->name};
    nearest_offer(&nearest, "wait");
    nearest_offer(&nearest, "filename");
    return submission_takes_field(field->name, &nearest) || query_refuse_unknown(&nearest, error);
}

bool check_job_submit(Request *request, Error *error) {
    for (size_t i = 0; i < request->query_count; i++)
        if (!check_parameter(request, &request->query[i], error))
            return false;
    Text key = text_of(request_header(request, "Idempotency-Key"));
    if (key.bytes &&
        (!key.length || key.length > MAX_IDEMPOTENCY_KEY_BYTES || text_valid_length(key) < key.length))
        return FAIL(error, ERROR_MALFORMED_REQUEST, "an Idempotency-Key must be 1 to %d bytes of UTF-8 text",
                    MAX_IDEMPOTENCY_KEY_BYTES);
    double seconds;
    return read_wait(request, &seconds, error);
}

static json_t *make_spec(Request *request, Error *error) {
    SpecField *fields = NEW(&request->arena, SpecField, request->query_count + request->form_count, error);
    SpecFile *files = fields ? NEW(&request->arena, SpecFile, request->file_count, error) : NULL;
    if (!files)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < request->query_count; i++)
        if (!is_route_parameter(request, &request->query[i]))
            fields[count++] = (SpecField){request->query[i].name, request->query[i].value};
    for (size_t i = 0; i < request->form_count; i++) {
        if (is_route_parameter(request, &request->form[i])) {
            error_set(error, ERROR_UNKNOWN_PARAMETER, "\"%s\" is not a form field", request->form[i].name);
            error_hint(error, "Put it in the query: ?%s=...", request->form[i].name);
            return NULL;
        }
        fields[count++] = (SpecField){request->form[i].name, request->form[i].value, true};
    }
    for (size_t i = 0; i < request->file_count; i++)
        files[i] = (SpecFile){request->files[i].part, request->files[i].receipt.id};
    Submission submission = {
        request->spec, fields, count, files, request->file_count, .saved_name = request->path[0]};
    return submission_to_spec(&submission, &request->task.budget, error);
}

/* Puts the saved spec where a request's own would be. */
static bool take_saved_spec(Request *request, int64_t *version, Error *error) {
    if (request->spec.length && !text_is(text_trim(request->spec), "{}")) {
        error_set(error, ERROR_MALFORMED_REQUEST, "a job of a saved spec cannot bring a spec of its own");
        error_hint(error, "Give its parameters in the query or a form, as param.NAME=VALUE.");
        return false;
    }
    json_t *saved = find_saved_spec(request, error);
    request_release_database(request);
    if (!saved)
        return false;
    Buffer text = buffer_make(&request->body->texts);
    json_write(&text, json_object_get(saved, "spec"));
    *version = json_integer_value(json_object_get(saved, "version"));
    json_decref(saved);
    request->spec = buffer_text(&text);
    return buffer_check(&text, error);
}

static bool submit(Request *request, JobRef *job, Error *error) {
    int64_t version = 0;
    if (request->path[0] && !take_saved_spec(request, &version, error))
        return false;
    UploadReceipt *uploads = NEW(&request->arena, UploadReceipt, request->file_count, error);
    json_t *spec = uploads ? make_spec(request, error) : NULL;
    if (!spec)
        return false;
    for (size_t i = 0; i < request->file_count; i++)
        uploads[i] = request->files[i].receipt;
    JobRequest wanted = {spec, request_header(request, "Idempotency-Key"), uploads, request->file_count,
                         version};
    bool is_new = false;
    bool is_queued = service_submit(request->service, &wanted, job, &is_new, error);
    json_decref(spec);
    body_settle(request->body, is_queued && is_new);
    return is_queued;
}

bool handle_job_submit(Request *request, Error *error) {
    double seconds;
    JobRef job;
    if (!read_wait(request, &seconds, error) || !submit(request, &job, error))
        return false;
    log_set_job(job.id);
    return reply_outcome(request, job.id, seconds, error);
}

/* ---- Jobs that exist ---- */

static bool find_job(Request *request, JobRef *job, Error *error) {
    Db *db = request_database(request, error);
    if (!db || !job_resolve(db, request->path[0], job, error))
        return false;
    log_set_job(job->id);
    return true;
}

static bool reply_job(Request *request, const char *id, double wait_seconds, Error *error) {
    json_t *job = await_job(request, id, wait_seconds, error);
    return job && send_job(request, 200, job, wait_seconds == NO_WAIT, error);
}

bool handle_job_list(Request *request, Error *error) {
    int64_t limit;
    if (!QUERY_ALLOW(request, error, "state", "name", "limit", "cursor") ||
        !query_limit(request, &limit, error))
        return false;
    JobFilter filter = {.state = query_text(request, "state"),
                        .name = query_text(request, "name"),
                        .cursor = query_text(request, "cursor"),
                        .limit = (size_t)limit};
    Db *db = request_database(request, error);
    json_t *page = db ? job_list(db, filter, error) : NULL;
    size_t index;
    json_t *job;
    json_array_foreach (json_object_get(page, "jobs"), index, job)
        job_redact(request, job);
    return page && reply_json(request, 200, page, error);
}

bool handle_job_show(Request *request, Error *error) {
    double seconds;
    JobRef job;
    bool is_text;
    if (!QUERY_ALLOW(request, error, "wait", "format") || !query_json_or_text(request, &is_text, error) ||
        !read_wait(request, &seconds, error) || !find_job(request, &job, error))
        return false;
    return seconds < 0 ? reply_job(request, job.id, NO_WAIT, error)
                       : reply_outcome(request, job.id, seconds, error);
}

bool handle_job_cancel(Request *request, Error *error) {
    JobRef job;
    if (!QUERY_ALLOW_NONE(request, error) || !find_job(request, &job, error))
        return false;
    request_release_database(request);
    if (service_cancel(request->service, job.id, error))
        return reply_job(request, job.id, CANCEL_WAIT_SECONDS, error);
    const char *reference = request->path[0];
    if (error->code == ERROR_WRONG_STATE && !is_uuid(text_of(reference)) && !strchr(reference, '@'))
        error_hint(error, "A name means its newest succeeded job. The newest in any state is \"%s@latest\".",
                   reference);
    return false;
}

bool handle_job_delete(Request *request, Error *error) {
    JobRef job;
    if (!QUERY_ALLOW_NONE(request, error) || !find_job(request, &job, error))
        return false;
    return service_delete(request->service, request_database(request, error), job.id, &request->task,
                          error) &&
           reply_empty(request);
}
