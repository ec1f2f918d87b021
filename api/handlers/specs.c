/* Saved specs. jobs.c runs them. */
#include "api/handlers/handlers.h"
#include "plan/plan.h"
#include "plan/submission.h"
#include "store/records/saved_specs.h"

static bool check_spec(Request *request, Error *error) {
    if (!request->spec.length || request->file_count || request->form_count) {
        error_set(error, ERROR_MALFORMED_REQUEST, "the body must be a JSON spec, and nothing else");
        error_hint(error, "Send files and parameters with each job, to POST /v1/specs/%s/jobs.",
                   request->path[0]);
        return false;
    }
    Submission submission = {request->spec, .saved_name = request->path[0], .is_being_saved = true};
    json_t *spec = submission_to_spec(&submission, &request->task.budget, error);
    bool ok = spec && service_check_spec(request->service, spec, error);
    json_decref(spec);
    return ok;
}

/* Without its spacing, so that a file which was only indented anew makes no new version. */
static bool write_compactly(Request *request, Buffer *out, Error *error) {
    json_t *spec = json_parse(request->spec, &request->task.budget, error);
    if (!spec)
        return false;
    json_write(out, spec);
    json_decref(spec);
    return buffer_check(out, error);
}

bool check_spec_save(Request *request, Error *error) {
    if (is_job_name(text_of(request->path[0])))
        return QUERY_ALLOW_NONE(request, error);
    error_set(error, ERROR_INVALID_PARAMETER, "a spec cannot be called \"%.*s\"",
              TEXT_ARG(text_of(request->path[0])));
    error_hint(error, JOB_NAME_HINT);
    return false;
}

bool handle_spec_save(Request *request, Error *error) {
    const char *name = request->path[0];
    Buffer text = buffer_make(&request->arena);
    if (!check_spec(request, error) || !write_compactly(request, &text, error))
        return false;
    Db *db = request_database(request, error);
    int64_t version = 0;
    bool is_new = false;
    if (!db || !spec_save(db, name, buffer_text(&text), &version, &is_new, error))
        return false;
    json_t *saved = spec_show(db, name, version, error);
    if (is_new)
        reply_location(request, "/v1/specs", name);
    return saved && reply_json(request, is_new ? 201 : 200, saved, error);
}

json_t *find_saved_spec(Request *request, Error *error) {
    int64_t version = NEWEST_VERSION;
    if (!query_integer(request, "version", 1, INT32_MAX, &version, error))
        return NULL;
    Db *db = request_database(request, error);
    return db ? spec_show(db, request->path[0], version, error) : NULL;
}

bool handle_spec_show(Request *request, Error *error) {
    json_t *saved = QUERY_ALLOW(request, error, "version") ? find_saved_spec(request, error) : NULL;
    return saved && reply_json(request, 200, saved, error);
}

/* The specs, or with a name in the path, the versions of one. */
bool handle_spec_list(Request *request, Error *error) {
    int64_t limit;
    if (!QUERY_ALLOW(request, error, "limit", "cursor") || !query_limit(request, &limit, error))
        return false;
    Db *db = request_database(request, error);
    if (!db)
        return false;
    const char *name = request->path[0], *cursor = query_text(request, "cursor");
    json_t *page = name ? spec_list_versions(db, name, (size_t)limit, cursor, error)
                        : spec_list(db, (size_t)limit, cursor, error);
    return page && reply_json(request, 200, page, error);
}

bool handle_spec_delete(Request *request, Error *error) {
    Db *db = QUERY_ALLOW_NONE(request, error) ? request_database(request, error) : NULL;
    return db && spec_delete(db, request->path[0], error) && reply_empty(request);
}
