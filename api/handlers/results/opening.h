/* Finding the results that a request asks for. */
#pragma once

#include "api/http/reply.h"
#include "store/results/read/cache.h"

typedef enum {
    NEEDS_FINDINGS, /* which a failed job has too */
    NEEDS_OUTPUTS,
    NEEDS_TREE,
} ResultsNeed;

/* `reference` is as job_resolve takes it. Release the job with stored_job_release. */
MUST_USE StoredJob *results_open(Request *request, const char *reference, ResultsNeed need, Error *error);

/* Before a hierarchy's tables are read: builds those that are deferred, in a turn for long reads. */
MUST_USE bool results_build(Request *request, StoredJob *job, const StoredTree *tree, Error *error);

/* As reply_if_unchanged. `what` names the route, and `instant` is that of a dated look-up. */
bool results_are_unchanged(Request *request, const StoredJob *job, const char *what, int64_t instant);

/* Rewords an error in reading them, if it comes of the job's having been deleted meanwhile. */
void results_explain_failure(const StoredJob *job, Error *error);
