#include "jobs/inputs.h"

#include "store/records/job_records.h"
#include "store/records/uploads.h"
#include "store/results/results.h"

static bool read_upload(void *context, const char *id, Arena *arena, File *out, Error *error) {
    const Inputs *inputs = context;
    return upload_read(inputs->db, id, arena, out, error);
}

static bool describe_table(void *context, const char *connection, const char *table, Arena *arena, Table *out,
                           Error *error) {
    const Inputs *inputs = context;
    return source_describe(inputs->tables, connection, table, arena, out, error);
}

static bool read_table(void *context, const TableQuery *query, Arena *arena, Table *out, Error *error) {
    const Inputs *inputs = context;
    return source_read(inputs->tables, query, arena, out, error);
}

static bool read_output(void *context, const char *reference, const char *output, Arena *arena, Table *out,
                        Error *error) {
    const Inputs *inputs = context;
    JobRef job;
    if (!job_resolve(inputs->db, reference, &job, error)) {
        if (error->code == ERROR_NOT_FOUND)
            error->code = ERROR_UNKNOWN_JOB;
        return false;
    }
    if (job.state != JOB_SUCCEEDED || job.is_dry_run)
        return FAIL(error, ERROR_UNKNOWN_JOB, "job \"%s\" has no outputs, since it %s", reference,
                    job.is_dry_run ? "is a dry run" : "has not succeeded");
    return results_read_output(inputs->db, inputs->task, job.id, output, arena, out, error);
}

Sources inputs_as_sources(Inputs *inputs) {
    return (Sources){inputs, read_upload, describe_table, read_table, read_output};
}
