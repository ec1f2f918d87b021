/* Column lineage: of a job's outputs, and of an Alteryx workflow. */
#include "lineage/lineage.h"
#include "api/handlers/handlers.h"
#include "api/handlers/redaction.h"

typedef enum { AS_JSON, AS_CSV, AS_XLSX, AS_MERMAID, AS_DOT, AS_OPENLINEAGE } LineageFormat;

static const char *const WORKFLOW_FORMATS[] = {"json", "csv", "xlsx", "mermaid", "dot", NULL};
static const char *const JOB_FORMATS[] = {"json", "csv", "xlsx", "mermaid", "dot", "openlineage", NULL};

static const struct {
    bool (*write)(Lineage *lineage, Buffer *out, Error *error);
    const char *media_type;
} WRITERS[] = {
    [AS_JSON] = {lineage_write_json, MEDIA_JSON},
    [AS_CSV] = {lineage_write_csv, MEDIA_CSV},
    [AS_XLSX] = {lineage_write_xlsx, MEDIA_XLSX},
    [AS_MERMAID] = {lineage_write_mermaid, MEDIA_TEXT},
    [AS_DOT] = {lineage_write_dot, "text/vnd.graphviz; charset=utf-8"},
};

static bool reply_lineage(Request *request, Lineage *lineage, int format, Error *error) {
    Buffer body = buffer_make(&request->arena);
    if (format == AS_CSV || format == AS_XLSX)
        reply_attachment(request, "lineage", JOB_FORMATS[format]);
    return WRITERS[format].write(lineage, &body, error) &&
           reply_buffer(request, WRITERS[format].media_type, &body, error);
}

static bool reply_event(Request *request, Db *db, const char *id, Lineage *lineage, Error *error) {
    Buffer body = buffer_make(&request->arena);
    json_t *job = job_show(db, id, error);
    job_redact(request, job);
    const Connections *connections = &service_settings(request->service)->connections;
    json_t *databases = request->access == ACCESS_FULL ? connections_locate(connections) : NULL;
    bool ok = job && lineage_write_event(lineage, job, databases, &body, error) &&
              reply_buffer(request, MEDIA_JSON, &body, error);
    json_decref(databases);
    json_decref(job);
    return ok;
}

static bool allow_columns(const Request *request, Db *db, const char *id, Error *error) {
    if (request->access == ACCESS_FULL)
        return true;
    json_t *job = job_show(db, id, error);
    bool ok = job && !job_has_private_columns(job);
    if (job && !ok) {
        error_set(error, ERROR_FORBIDDEN, "the lineage has columns that a pivot named after source values");
        error_hint(error, "Use a full token, or give the pivot \"names\".");
    }
    json_decref(job);
    return ok;
}

bool handle_job_lineage(Request *request, Error *error) {
    int format = AS_JSON;
    if (!QUERY_ALLOW(request, error, "format") ||
        !query_choice(request, "format", JOB_FORMATS, &format, error))
        return false;
    Db *db = request_database(request, error);
    JobRef job;
    if (!db || !job_resolve(db, request->path[0], &job, error))
        return false;
    log_set_job(job.id);
    json_t *trace = job_lineage(db, job.id, error);
    if (trace && !allow_columns(request, db, job.id, error)) {
        json_decref(trace);
        return false;
    }
    if (trace && job_has_ended(job.state) && reply_if_unchanged(request, text_of(job.id))) {
        json_decref(trace);
        return true;
    }
    Lineage *lineage = trace ? lineage_of_job(&request->task, &request->arena, trace, error) : NULL;
    bool ok = lineage && (format == AS_OPENLINEAGE ? reply_event(request, db, job.id, lineage, error)
                                                   : reply_lineage(request, lineage, format, error));
    json_decref(trace);
    return ok;
}

/* The workflow, which is the first part called "file" or else the first of all, and then its macros. */
static WorkflowFile *gather_files(Request *request, Error *error) {
    if (!request->file_count) {
        error_set(error, ERROR_MALFORMED_REQUEST, "the request has no workflow");
        error_hint(error, "Send it as the body, or as the multipart part \"file\".");
        return NULL;
    }
    WorkflowFile *files = NEW(&request->arena, WorkflowFile, request->file_count, error);
    size_t workflow = 0;
    for (size_t i = request->file_count; files && i-- > 0;) {
        const RequestFile *file = &request->files[i];
        files[i] = (WorkflowFile){file->filename ? file->filename : file->part, file->content};
        workflow = strcmp(file->part, "file") == 0 ? i : workflow;
    }
    if (files) {
        WorkflowFile first = files[0];
        files[0] = files[workflow];
        files[workflow] = first;
    }
    return files;
}

bool handle_workflow_lineage(Request *request, Error *error) {
    int format = AS_JSON;
    if (!QUERY_ALLOW(request, error, "format", "filename") ||
        !query_choice(request, "format", WORKFLOW_FORMATS, &format, error))
        return false;
    const WorkflowFile *files = gather_files(request, error);
    Lineage *lineage =
        files ? lineage_of_workflow(&request->task, &request->arena, files, request->file_count, error)
              : NULL;
    return lineage && reply_lineage(request, lineage, format, error);
}
