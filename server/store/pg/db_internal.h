/* What the parts of the libpq wrapper share. */
#pragma once

#include "store/pg/db.h"

#include <libpq-fe.h>

enum { PREPARED_STATEMENTS = 64 };

typedef struct {
    char *sql;
    Oid types[DB_MAX_PARAMETERS];
    char name[UUID_SIZE];
    uint64_t last_use;
} Prepared;

typedef struct {
    struct LockWait *wait;  /* NULL while the connection is not watched */
    const char *connection; /* its name */
    const char *url;
    int64_t process; /* the server's */
    const char *table;
} LockWatch;

struct Db {
    PGconn *connection;
    Task *task;
    LockWatch watch;
    double timeout;
    double deadline;   /* of the statement in flight; 0 for none */
    bool is_broken;    /* a statement could not be stopped, so the connection is of no more use */
    PGresult *failure; /* for db_diagnosis */
    PGresult *stream_row;
    size_t unflushed_bytes;
    Prepared prepared[PREPARED_STATEMENTS];
    uint64_t prepared_uses;
};

/* Waits for the socket, within the task's and the statement's time. */
MUST_USE bool db_poll(Db *db, short events, Error *error);

/* Notes whether a watched connection waits for a lock. False if the server could not be asked. */
bool db_look_for_lock(Db *db, double silent_since);
void db_forget_lock(Db *db);

/* Sets `error` from a failed result, which it takes, or from the connection when that is NULL. */
bool db_fail(Db *db, PGresult *result, Error *error);
