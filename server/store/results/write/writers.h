/* Shares pieces of database work among several connections. */
#pragma once

#include "store/pg/pool.h"

typedef bool LaneWork(void *context, size_t piece, Db *db, Error *error);

/* Starts pieces 0 to count - 1 in order, on `db` and on what connections `pool` has to spare. */
MUST_USE bool lanes_run(Db *db, Pool *pool, Task *task, size_t count, LaneWork *work, void *context,
                        Error *error);
