/* A server says nothing to a client that waits for a lock. So when a watched connection has been silent for a
 * while, its own thread opens a second one for a moment and asks about the first. That finds every kind of
 * wait, needs no privilege, and costs quick statements nothing. */
#include "store/pg/lock_wait.h"

#include "base/clock.h"
#include "base/json.h"
#include "store/pg/db_internal.h"

#include <math.h>
#include <stdio.h>

enum { LOOK_SECONDS = 2 };

/* A row for each session that holds up the process $1. Whoever waits for a row has a lock of the type
 * `tuple`, which names its table. */
static const char FIND_BLOCKERS[] =
    "SELECT DISTINCT blocker, (SELECT min(nspname || '.' || relname) FROM pg_catalog.pg_locks"
    "  JOIN pg_catalog.pg_class c ON c.oid = relation JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
    "  WHERE pid = $1 AND (NOT granted OR locktype = 'tuple'))"
    " FROM unnest(pg_catalog.pg_blocking_pids($1)) AS blocker ORDER BY 1";

void lock_wait_init(LockWait *wait) {
    *wait = (LockWait){0};
    pthread_mutex_init(&wait->lock, NULL);
}

void lock_wait_destroy(LockWait *wait) {
    pthread_mutex_destroy(&wait->lock);
}

LockFacts lock_wait_facts(LockWait *wait) {
    pthread_mutex_lock(&wait->lock);
    LockFacts facts = wait->facts;
    pthread_mutex_unlock(&wait->lock);
    return facts;
}

json_t *lock_facts_to_json(const LockFacts *facts) {
    json_t *blockers = json_array();
    for (size_t i = 0; i < facts->blocker_count; i++)
        json_array_append_new(blockers, json_integer(facts->blockers[i]));
    return json_pack("{s:s, s:o, s:I, s:o}", "connection", facts->connection, "table",
                     json_from_text(text_of(facts->table)), "seconds",
                     (json_int_t)llround(clock_seconds() - facts->since), "blocked_by", blockers);
}

bool db_watch_locks(Db *db, const Connection *connection, LockWait *wait, Error *error) {
    /* libpq's own answer would be a pooler's. */
    int64_t process;
    if (!db_query_integer(db, "SELECT pg_catalog.pg_backend_pid()", DB_NONE, &process, error))
        return false;
    db->watch = (LockWatch){wait, connection->name, connection->url, process, ""};
    return true;
}

void db_set_watched_table(Db *db, const char *table) {
    db->watch.table = table;
}

/* A wait that goes on keeps its beginning. */
static void record(const LockWatch *watch, LockFacts facts, const char *table) {
    facts.connection = watch->connection;
    snprintf(facts.table, sizeof facts.table, "%s", table ? table : watch->table);
    pthread_mutex_lock(&watch->wait->lock);
    if (facts.since > 0 && watch->wait->facts.since > 0)
        facts.since = watch->wait->facts.since;
    watch->wait->facts = facts;
    pthread_mutex_unlock(&watch->wait->lock);
}

void db_note_waiting(Db *db, bool is_waiting) {
    if (db->watch.wait)
        record(&db->watch, (LockFacts){is_waiting ? clock_seconds() : 0}, NULL);
}

void db_forget_lock(Db *db) {
    db_note_waiting(db, false);
}

bool db_look_for_lock(Db *db, double silent_since) {
    Error error = {0};
    Db *observer = db_open_transaction(db->watch.url, "BEGIN READ ONLY", db->task, &error);
    if (observer)
        db_set_timeout(observer, LOOK_SECONDS);
    DbResult *found =
        observer ? db_query(observer, FIND_BLOCKERS, DB_WITH(db_integer(db->watch.process)), &error) : NULL;
    db_close(observer);
    if (!found)
        return false;
    LockFacts facts = {db_row_count(found) ? silent_since : 0};
    for (; facts.blocker_count < db_row_count(found) && facts.blocker_count < MOST_BLOCKERS;
         facts.blocker_count++)
        facts.blockers[facts.blocker_count] = db_get_integer(found, facts.blocker_count, 0);
    record(&db->watch, facts, db_row_count(found) ? db_get_string(found, 0, 1) : NULL);
    db_free(found);
    return true;
}
