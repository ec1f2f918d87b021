/* A pool is a fixed array of slots, each empty or holding a connection. A thread marks a slot as taken under
 * the lock, and does the slow work of connecting or closing outside it. */
#include "store/pg/pool.h"

#include "base/clock.h"
#include "base/monitor.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* A backend remembers every relation that it has seen, so none is kept for ever. */
static const double LIFETIME_SECONDS = 300;
static const double CHECK_SECONDS = 0.1;

typedef struct {
    Db *db;
    bool is_taken;
    double opened_at;
} PoolSlot;

struct Pool {
    PoolOptions options;
    Monitor monitor; /* guards the rest */
    uint64_t refusals;
    PoolSlot slots[];
};

Pool *pool_create(PoolOptions options, Error *error) {
    Pool *pool = calloc(1, sizeof *pool + options.size * sizeof(PoolSlot));
    if (!pool) {
        error_set(error, ERROR_MEMORY_LIMIT, "could not allocate a connection pool");
        return NULL;
    }
    pool->options = options;
    monitor_init(&pool->monitor);
    return pool;
}

void pool_destroy(Pool *pool) {
    if (!pool)
        return;
    for (size_t i = 0; i < pool->options.size; i++)
        db_close(pool->slots[i].db);
    monitor_destroy(&pool->monitor);
    free(pool);
}

/* One that is connected already, if there is one. */
static PoolSlot *find_free_slot(Pool *pool) {
    PoolSlot *empty = NULL;
    for (PoolSlot *slot = pool->slots; slot < pool->slots + pool->options.size; slot++) {
        if (!slot->is_taken && slot->db)
            return slot;
        if (!slot->is_taken && !empty)
            empty = slot;
    }
    return empty;
}

static PoolSlot *reserve_slot(Pool *pool, Task *task, double seconds, Error *error) {
    double deadline = clock_seconds() + seconds;
    PoolSlot *slot;
    pthread_mutex_lock(&pool->monitor.lock);
    while (!(slot = find_free_slot(pool)) && (!task || task_check(task, error))) {
        if (clock_seconds() >= deadline) {
            pool->refusals += seconds > 0;
            error_set(error, ERROR_BUSY, "all %zu database connections are in use", pool->options.size);
            break;
        }
        monitor_wait(&pool->monitor, task ? fmin(deadline, clock_seconds() + CHECK_SECONDS) : deadline);
    }
    if (slot)
        slot->is_taken = true;
    pthread_mutex_unlock(&pool->monitor.lock);
    return slot;
}

/* Puts `db` in a reserved slot, closing what was there. NULL frees the slot. */
static void replace_connection(Pool *pool, PoolSlot *slot, Db *db) {
    pthread_mutex_lock(&pool->monitor.lock);
    Db *old = slot->db;
    *slot = (PoolSlot){.db = db, .is_taken = db != NULL, .opened_at = clock_seconds()};
    if (!db)
        pthread_cond_signal(&pool->monitor.changed);
    pthread_mutex_unlock(&pool->monitor.lock);
    db_close(old);
}

static Db *take_within(Pool *pool, Task *task, double seconds, Error *error) {
    PoolSlot *slot = reserve_slot(pool, task, seconds, error);
    if (!slot)
        return NULL;
    Db *db = slot->db;
    if (!db || !db_is_idle(db) || clock_seconds() > slot->opened_at + LIFETIME_SECONDS) {
        db = db_open(pool->options.url, task, error);
        replace_connection(pool, slot, db);
    }
    if (db) {
        db_set_task(db, task);
        db_set_timeout(db, pool->options.statement_seconds);
    }
    return db;
}

Db *pool_take(Pool *pool, Task *task, Error *error) {
    return take_within(pool, task, pool->options.wait_seconds, error);
}

Db *pool_try_take(Pool *pool, Task *task) {
    Error ignored;
    return take_within(pool, task, 0, &ignored);
}

void pool_give(Pool *pool, Db *db) {
    if (!db)
        return;
    db_set_task(db, NULL);
    db_rollback(db);
    /* Closing one that is stuck is what makes the server let go of its locks. */
    bool is_reusable = db_is_at_rest(db);
    pthread_mutex_lock(&pool->monitor.lock);
    PoolSlot *slot = pool->slots;
    while (slot->db != db)
        slot++;
    assert(slot < pool->slots + pool->options.size && slot->is_taken);
    slot->is_taken = false;
    slot->db = is_reusable ? db : NULL;
    pthread_cond_signal(&pool->monitor.changed);
    pthread_mutex_unlock(&pool->monitor.lock);
    if (!is_reusable)
        db_close(db);
}

PoolFigures pool_figures(Pool *pool) {
    pthread_mutex_lock(&pool->monitor.lock);
    PoolFigures figures = {.size = pool->options.size, .refusals = pool->refusals};
    for (size_t i = 0; i < pool->options.size; i++) {
        figures.open += pool->slots[i].db != NULL;
        figures.in_use += pool->slots[i].is_taken;
    }
    pthread_mutex_unlock(&pool->monitor.lock);
    return figures;
}
