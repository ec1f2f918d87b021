/* Finding out that a statement waits for another session's lock. */
#pragma once

#include "store/pg/connections.h"

enum { LOCKED_TABLE_SIZE = 160, MOST_BLOCKERS = 8 };

typedef struct {
    double since; /* by clock_seconds; 0 while nothing waits */
    const char *connection;
    char table[LOCKED_TABLE_SIZE];
    int64_t blockers[MOST_BLOCKERS]; /* the server's process ids */
    size_t blocker_count;
} LockFacts;

/* Written by the thread that waits, and read by any. */
typedef struct LockWait {
    pthread_mutex_t lock;
    LockFacts facts;
} LockWait;

void lock_wait_init(LockWait *wait);
void lock_wait_destroy(LockWait *wait);
LockFacts lock_wait_facts(LockWait *wait);

/* {connection, table, seconds, blocked_by} */
json_t *lock_facts_to_json(const LockFacts *facts);

/* From now on, and until its task is changed, `db` notes its waits in `wait`. It leads to `connection`. */
MUST_USE bool db_watch_locks(Db *db, const Connection *connection, LockWait *wait, Error *error);

/* The table to name when the server names none, as for a lock on a row. It is borrowed. */
void db_set_watched_table(Db *db, const char *table);

/* For a caller that asks for a lock again and again, so that no single statement waits. */
void db_note_waiting(Db *db, bool is_waiting);
