/* A bounded set of connections to one database, opened when needed and kept open. Requests and workers have
 * a pool each, so neither starves the other. Safe on any thread. */
#pragma once

#include "store/pg/db.h"

typedef struct Pool Pool;

typedef struct {
    const char *url; /* borrowed */
    size_t size;
    double wait_seconds;      /* for a free connection; then `busy` */
    double statement_seconds; /* each connection is handed out with this db_set_timeout */
} PoolOptions;

MUST_USE Pool *pool_create(PoolOptions options, Error *error);
void pool_destroy(Pool *pool); /* takes NULL; every connection has been given back */

/* A live connection, tied to `task` (may be NULL). Those that the server has closed are replaced. */
MUST_USE Db *pool_take(Pool *pool, Task *task, Error *error);

/* The same without waiting, for work that can do without: NULL when none is to be had. */
Db *pool_try_take(Pool *pool, Task *task);

/* Takes NULL. Rolls back whatever is open. Session settings stay, so use SET LOCAL. */
void pool_give(Pool *pool, Db *db);

typedef struct {
    size_t size;
    size_t open;
    size_t in_use;
    uint64_t refusals;
} PoolFigures;

PoolFigures pool_figures(Pool *pool);
