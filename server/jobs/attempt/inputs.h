/* Where a running job's `read` steps get their data. */
#pragma once

#include "store/external/sources.h"
#include "store/records/queue.h"

typedef struct SettledJob SettledJob;

typedef struct {
    Db *db; /* for uploads and the outputs of earlier jobs */
    const Connections *connections;
    Task *task;
    Arena *arena; /* lasts for the attempt */
    const JobRef *job;
    SourceReader *tables;
    SettledJob *settled; /* the earlier jobs that it has read so far */
} Inputs;

Sources inputs_as_sources(Inputs *inputs);
