/* What an attempt that died, or a job that was deleted, has left on a Trino. */
#pragma once

#include "trino/tables.h"

/* Kills the statements whose source is `source`. `was_running` says whether there were any. */
MUST_USE bool trino_kill_statements(Trino *trino, const char *source, bool *was_running, Error *error);

/* Drops the tables of the connection's schema whose names start with `prefix`. Neither string is a user's. */
MUST_USE bool trino_drop_tables(Trino *trino, const char *prefix, Error *error);

typedef enum { WRITE_LEFT_NOTHING, WRITE_COMMITTED, WRITE_UNKNOWN } WriteOutcome;

/* Stops a statement that was to write `table`, and finds out whether it did. */
MUST_USE bool trino_settle_write(Trino *trino, const TrinoName *table, const char *id, const char *path,
                                 WriteOutcome *out, Error *error);
