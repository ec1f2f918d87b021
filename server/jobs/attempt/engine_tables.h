/* The tables that attempts make on Trinos: how they are named, and how those that no job needs are dropped.
 */
#pragma once

#include "store/pg/connections.h"

/* Of the names of an attempt's tables. It is also the source of its statements. */
MUST_USE const char *engine_tables_prefix(Arena *arena, const char *job_id, int attempt, Error *error);

/* Drops some of what ended attempts and deleted jobs have left, for one job or (NULL) for any. What it cannot
 * drop now stays due. */
void engine_tables_sweep(Db *db, const Connections *connections, const char *job_id, Task *task);
