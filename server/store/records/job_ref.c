#include "store/records/job_ref.h"

#include <assert.h>
#include <stdio.h>

const char *const JOB_STATE_NAMES[JOB_STATE_COUNT] = {"queued", "running", "succeeded", "failed",
                                                      "cancelled"};

JobState job_state_named(Text name) {
    JobState state = 0;
    while (state < JOB_STATE_COUNT && !text_is(name, JOB_STATE_NAMES[state]))
        state++;
    return state;
}

JobRef job_ref_at(const DbResult *result, size_t row) {
    JobRef job = {.attempt = (int)db_get_integer(result, row, 1),
                  .state = job_state_named(db_get(result, row, 2)),
                  .is_dry_run = text_is(db_get(result, row, 3), "true")};
    assert(job.state < JOB_STATE_COUNT);
    snprintf(job.id, sizeof job.id, "%s", db_get_string(result, row, 0));
    return job;
}
