/* Shares pieces of database work among several writer connections. */
#pragma once

#include "store/pg/pool.h"

/* The caller's own connection, and the pool that may have more to spare. */
typedef struct {
    Db *db;
    Pool *pool;
    Task *task;
} WriterConnections;

typedef bool WriterWork(void *context, size_t piece, Db *db, Error *error);

/* Starts pieces 0 to count - 1 in order, each on whichever connection is free, and waits for them. */
MUST_USE bool writers_run(WriterConnections writers, size_t count, WriterWork *work, void *context,
                          Error *error);
