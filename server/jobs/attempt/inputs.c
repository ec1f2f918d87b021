#include "jobs/attempt/inputs.h"

#include "store/records/job_records.h"
#include "store/records/uploads.h"
#include "store/results/results.h"
#include "table/stored_hierarchy.h"

/* The steps that follow a smaller file are over too soon to fetch another meanwhile. */
enum { READS_AHEAD_FROM_BYTES = 1024 * 1024 };

/* Moves on to the first step that reads an upload, and gives its id; or to the end, and gives NULL. */
static const char *find_next_upload(Inputs *inputs) {
    for (; inputs->next_step < inputs->plan->step_count; inputs->next_step++) {
        const char *id = json_string_at(inputs->plan->steps[inputs->next_step].spec, "upload");
        if (id)
            return id;
    }
    return NULL;
}

static bool read_upload(void *context, const char *id, Arena *arena, File *out, Error *error) {
    Inputs *inputs = context;
    if (!read_ahead_take(&inputs->ahead, id, arena, out, error) ||
        (!out->bytes && !upload_read(inputs->db, id, arena, out, error)))
        return false;
    if (find_next_upload(inputs))
        inputs->next_step++;
    const char *next = find_next_upload(inputs);
    if (next && out->size >= READS_AHEAD_FROM_BYTES)
        read_ahead_start(&inputs->ahead, inputs->spare_pool, inputs->task, next);
    return true;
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

struct SettledJob {
    const char *reference;
    JobRef job;
    SettledJob *next;
};

/* A name means the newest job that has it, which can change between two steps. So it is looked up only once
 * in an attempt. */
static const JobRef *settle_job(Inputs *inputs, const char *reference, Error *error) {
    for (const SettledJob *known = inputs->settled; known; known = known->next)
        if (strcmp(known->reference, reference) == 0)
            return &known->job;
    SettledJob *found = NEW(inputs->arena, SettledJob, 1, error);
    if (!found || !(found->reference = arena_string(inputs->arena, text_of(reference), error)))
        return NULL;
    if (!job_resolve(inputs->db, reference, &found->job, error)) {
        if (error->code == ERROR_NOT_FOUND)
            error->code = ERROR_UNKNOWN_JOB;
        return NULL;
    }
    if (!queue_record_read(inputs->db, inputs->job, reference, found->job.id, error))
        return NULL;
    found->next = inputs->settled;
    inputs->settled = found;
    return &found->job;
}

static bool check_has_results(const JobRef *job, const char *reference, Error *error) {
    return (job->state == JOB_SUCCEEDED && !job->is_dry_run) ||
           FAIL(error, ERROR_UNKNOWN_JOB, "job \"%s\" has no outputs, since it %s", reference,
                job->is_dry_run ? "is a dry run" : "has not succeeded");
}

/* A name that no job has yet is how a first run looks. An id, or what can be no name, is a mistake. */
static bool may_come_later(const char *reference) {
    Text name = {reference, strcspn(reference, "@")};
    const char *suffix = reference + name.length;
    return is_job_name(name) && (!*suffix || strcmp(suffix, "@previous") == 0);
}

static bool read_hierarchy(void *context, const HierarchyQuery *query, Arena *arena, StoredHierarchy *out,
                           Error *error) {
    Inputs *inputs = context;
    const JobRef *job = settle_job(inputs, query->job, error);
    if (!job && error->code == ERROR_UNKNOWN_JOB && may_come_later(query->job)) {
        error_clear(error);
        *out = (StoredHierarchy){.is_found = false};
        return true;
    }
    if (!job || !check_has_results(job, query->job, error))
        return false;
    HierarchyQuery by_id = *query;
    by_id.job = job->id;
    return results_read_hierarchy(inputs->db, &by_id, arena, out, error);
}

static bool read_output(void *context, const char *reference, const char *output, Arena *arena, Table *out,
                        Error *error) {
    Inputs *inputs = context;
    const JobRef *job = settle_job(inputs, reference, error);
    if (!job || !check_has_results(job, reference, error))
        return false;
    return results_read_output(inputs->db, inputs->task,
                               (OutputAddress){job->id, output, inputs->connections}, arena, out, error);
}

Sources inputs_as_sources(Inputs *inputs) {
    return (Sources){inputs, read_upload, describe_table, read_table, read_output, read_hierarchy};
}

void inputs_close(Inputs *inputs) {
    read_ahead_end(&inputs->ahead);
    source_reader_close(inputs->tables);
}
