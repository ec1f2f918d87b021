/* An attempt's dealings with the Trino that its job names as `engine`. */
#pragma once

#include "sql/core/sql.h"
#include "store/pg/connections.h"
#include "store/records/queue.h"

MUST_USE Sql *engine_open(const Connection *connection, const JobRef *job, Task *task, Arena *arena,
                          Error *error);

/* Drops the attempt's scratch tables, even if its task has been stopped. Takes NULL. */
void engine_close(Sql *sql);
