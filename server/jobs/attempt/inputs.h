/* Where a running job's `read` steps get their data. */
#pragma once

#include "jobs/attempt/read_ahead.h"
#include "plan/plan.h"
#include "store/external/sources.h"
#include "store/records/queue.h"

typedef struct SettledJob SettledJob;

typedef struct {
    Db *db; /* for uploads and the outputs of earlier jobs */
    const Connections *connections;
    Task *task;
    Arena *arena; /* lasts for the attempt */
    const JobRef *job;
    const Plan *plan;
    Pool *spare_pool;
    SourceReader *tables;
    size_t next_step; /* no step before it has an upload still to read */
    ReadAhead ahead;
    SettledJob *settled; /* the earlier jobs that it has read so far */
} Inputs;

Sources inputs_as_sources(Inputs *inputs);
void inputs_close(Inputs *inputs);
