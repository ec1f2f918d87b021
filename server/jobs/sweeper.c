/* The thread that drops what attempts and deleted jobs have left on Trinos. It is not the janitor's chore,
 * since a slow Trino must not hold up the rescue of lost jobs. */
#include "jobs/attempt/engine_tables.h"
#include "jobs/service_internal.h"

enum { TICKS_PER_SWEEP = 8 };

bool service_delete(Service *service, Db *db, const char *id, Task *task, Error *error) {
    if (!job_delete(db, id, error))
        return false;
    engine_tables_sweep(db, &service->settings->connections, id, task);
    return true;
}

void *sweeper_main(void *context) {
    Service *service = context;
    Db *db = NULL;
    while (service_pause(service, TICKS_PER_SWEEP * service->tick_seconds)) {
        Error error = {0};
        if (!db || !db_is_idle(db)) {
            db_close(db);
            db = db_open(service->settings->database_url, &service->lifetime, &error);
        }
        if (db)
            engine_tables_sweep(db, &service->settings->connections, NULL, &service->lifetime);
    }
    db_close(db);
    return NULL;
}
