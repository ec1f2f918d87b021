/* What the parts of one attempt at a job share. */
#pragma once

#include "plan/run.h"
#include "store/pg/lock_wait.h"
#include "store/pg/pool.h"
#include "store/records/queue.h"

typedef struct {
    JobRef job;
    const Connections *connections;
    Pool *pool; /* has a second connection free for this attempt */
    Pool *spare_pool;
    Task task;
    LockWait lock_wait;
    Arena arena;
    Plan plan;
    PlanRun run;
    struct Sql *compiler; /* NULL unless the job has an engine or a live view */
    struct Sql **engines; /* by connection, for the Trinos that it writes to; NULL while there is none */
    struct SqlRelation *rows_on_engine; /* by output, once they are stored there */
    bool has_written;                   /* tables of this attempt may have been committed */
    uint64_t rows_stored;
} Attempt;
