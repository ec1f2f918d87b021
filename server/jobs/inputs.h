/* Where a running job's `read` steps get their data. */
#pragma once

#include "store/external/sources.h"

typedef struct {
    Db *db; /* for uploads and the outputs of earlier jobs */
    Task *task;
    SourceReader *tables;
} Inputs;

Sources inputs_as_sources(Inputs *inputs);
