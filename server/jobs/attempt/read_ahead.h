/* Fetches an upload that a later step reads, while the steps before it run. */
#pragma once

#include "store/pg/pool.h"
#include "table/source.h"

#include <pthread.h>

/* Starts zeroed. */
typedef struct {
    const char *id; /* NULL while none is being fetched */
    Pool *pool;
    Task *task;
    pthread_t thread;
    Budget budget;
    Arena arena;
    File file; /* without bytes if it could not be had */
} ReadAhead;

/* Does nothing if it is fetching one already. */
void read_ahead_start(ReadAhead *ahead, Pool *pool, Task *task, const char *id);

/* Moves that upload to `arena`. If it was not fetched, `out` gets no bytes, and the caller reads it. */
MUST_USE bool read_ahead_take(ReadAhead *ahead, const char *id, Arena *arena, File *out, Error *error);

void read_ahead_end(ReadAhead *ahead);
