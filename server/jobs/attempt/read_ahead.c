/* The file is charged to the job only when its step takes it. Otherwise an earlier step could run out of
 * memory just because a connection was free. Until then it has a small budget of its own. */
#include "jobs/attempt/read_ahead.h"

#include "store/records/uploads.h"

enum { BUDGET_DIVISOR = 8 };

static void *fetch(void *argument) {
    ReadAhead *ahead = argument;
    Error ignored = {0}; /* the step meets it again, and reports it */
    Db *db = pool_try_take(ahead->pool, ahead->task);
    if (!db || !upload_read(db, ahead->id, &ahead->arena, &ahead->file, &ignored)) {
        ahead->file = (File){0};
        arena_free(&ahead->arena);
    }
    pool_give(ahead->pool, db);
    return NULL;
}

void read_ahead_start(ReadAhead *ahead, Pool *pool, Task *task, const char *id) {
    if (ahead->id)
        return;
    *ahead = (ReadAhead){id, pool, task, .budget = {task->budget.limit / BUDGET_DIVISOR},
                         .arena = arena_make(&ahead->budget)};
    if (pthread_create(&ahead->thread, NULL, fetch, ahead) != 0)
        ahead->id = NULL;
}

static void wait_for_file(ReadAhead *ahead) {
    if (ahead->id)
        pthread_join(ahead->thread, NULL);
    ahead->id = NULL;
}

bool read_ahead_take(ReadAhead *ahead, const char *id, Arena *arena, File *out, Error *error) {
    *out = (File){0};
    if (!ahead->id || strcmp(ahead->id, id) != 0)
        return true;
    wait_for_file(ahead);
    if (!budget_charge(arena->budget, ahead->budget.used, error))
        return false;
    ahead->arena.budget = arena->budget;
    arena_adopt(arena, &ahead->arena);
    *out = ahead->file;
    return true;
}

void read_ahead_end(ReadAhead *ahead) {
    wait_for_file(ahead);
    arena_free(&ahead->arena);
}
