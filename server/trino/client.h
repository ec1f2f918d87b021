/* Trino's client protocol. A session runs one statement at a time, and is used by one thread. */
#pragma once

#include "base/task.h"
#include "trino/address.h"

typedef struct Trino Trino;

/* Sends nothing yet. Trino's own list of queries shows `source` for each statement. A stopped `task` ends
 * whatever the session is waiting for. */
MUST_USE Trino *trino_open(const TrinoAddress *address, const char *source, Task *task, Error *error);

/* Cancels a statement that is still running. Takes NULL. */
void trino_close(Trino *trino);

const TrinoAddress *trino_address(const Trino *trino);
Task *trino_task(const Trino *trino);

/* Cancels any earlier statement that is still running. */
MUST_USE bool trino_start(Trino *trino, const char *statement, Error *error);

/* Waits for more rows: a list of lists, which lasts until the next call. Gives NULL once the statement has
 * succeeded. A failure that may pass is `database_unavailable`. */
MUST_USE bool trino_next(Trino *trino, const json_t **rows, Error *error);

void trino_cancel(Trino *trino);

/* Just after trino_start, when the statement has not begun to run: its id, and the path by which another
 * session can cancel it. */
const char *trino_statement_id(const Trino *trino);
const char *trino_statement_path(Trino *trino);
void trino_cancel_path(Trino *trino, const char *path);

/* False if the task stops meanwhile. */
MUST_USE bool trino_pause(Trino *trino, double seconds, Error *error);

/* Of the latest statement: its [{name, type}], which are known once it has given rows or ended; the rows that
 * it wrote; and Trino's name for its error, such as "TABLE_NOT_FOUND", or "". */
const json_t *trino_columns(const Trino *trino);
uint64_t trino_written_rows(const Trino *trino);
const char *trino_error_name(const Trino *trino);
