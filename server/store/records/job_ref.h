/* A job's states, and the few facts that identify one attempt at it. */
#pragma once

#include "store/pg/db.h"

typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED, JOB_STATE_COUNT } JobState;

extern const char *const JOB_STATE_NAMES[JOB_STATE_COUNT];

/* JOB_STATE_COUNT when there is none. */
JobState job_state_named(Text name);

static inline bool job_has_ended(JobState state) {
    return state >= JOB_SUCCEEDED;
}

typedef struct {
    char id[UUID_SIZE];
    int attempt;
    JobState state;
    bool is_dry_run;
} JobRef;

/* Reads a row that starts with these columns of espalier.jobs, which are the same in text and in binary. */
#define JOB_REF_COLUMNS "id::text, attempt::text, state, is_dry_run::text"
enum { AFTER_JOB_REF = 4 };
JobRef job_ref_at(const DbResult *result, size_t row);
