/* One attempt at a job: from its spec to the transaction that ends it. */
#pragma once

#include "jobs/attempt/state.h"

/* Completes an attempt whose first four fields are set. */
void attempt_init(Attempt *attempt, Limits limits);
void attempt_destroy(Attempt *attempt);

/* True once the job has succeeded. Otherwise it is still marked as running. `db` is tied to the task. */
MUST_USE bool attempt_run(Attempt *attempt, Db *db, Text spec, Error *error);

/* Ends the job as failed and stores what its steps found wrong with the data. False, with `error` unset,
 * when there are no findings. */
MUST_USE bool attempt_fail_with_findings(Attempt *attempt, Db *db, const Error *failure, Error *error);

/* Ends the job as failed or cancelled, storing nothing. */
MUST_USE bool attempt_abandon(Attempt *attempt, Db *db, const Error *failure, Error *error);

/* The job's `progress`. Safe on any thread. */
json_t *attempt_progress(Attempt *attempt);
