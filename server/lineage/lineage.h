/* Where each output column came from: one model, read from a job or from an Alteryx workflow. */
#pragma once

#include "base/buffer.h"
#include "base/task.h"

typedef struct Lineage Lineage;

typedef struct {
    const char *name; /* a macro is found by it */
    Text content;     /* a workflow, macro, app or package */
} WorkflowFile;

/* The first file is the one to document; the rest hold macros. Nothing that they name is opened. */
Lineage *lineage_of_workflow(Task *task, Arena *arena, const WorkflowFile *files, size_t count, Error *error);

/* Borrows `trace`, the JSON that is stored with a job. */
Lineage *lineage_of_job(Task *task, Arena *arena, const json_t *trace, Error *error);

MUST_USE bool lineage_write_json(Lineage *lineage, Buffer *out, Error *error);
MUST_USE bool lineage_write_csv(Lineage *lineage, Buffer *out, Error *error);
MUST_USE bool lineage_write_xlsx(Lineage *lineage, Buffer *out, Error *error);
MUST_USE bool lineage_write_mermaid(Lineage *lineage, Buffer *out, Error *error);
MUST_USE bool lineage_write_dot(Lineage *lineage, Buffer *out, Error *error);

/* An OpenLineage run event. `job` is the job as the API shows it. `databases` is
 * {connection: {server, database}}; one that it lacks, as all do if it is NULL, goes by its name alone. */
MUST_USE bool lineage_write_event(Lineage *lineage, const json_t *job, const json_t *databases, Buffer *out,
                                  Error *error);
