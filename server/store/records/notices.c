#include "store/records/notices.h"

#include "base/log.h"

#define SECONDS_FROM_NOW "clock_timestamp() + $2 * interval '1 second'"

static const char TAKE[] =
    "WITH taken AS MATERIALIZED ("
    "  SELECT due.id AS taken_id FROM json_each_text($1::json) AS room, LATERAL ("
    "   SELECT id FROM espalier.notices AS notice WHERE webhook = room.key AND due_at <= now()"
    "    AND NOT EXISTS (SELECT FROM espalier.notices AS earlier WHERE earlier.job_id = notice.job_id"
    "     AND earlier.webhook = notice.webhook AND earlier.sequence < notice.sequence)"
    "   ORDER BY due_at LIMIT room.value::integer FOR UPDATE SKIP LOCKED) AS due)"
    " UPDATE espalier.notices SET tries = tries + 1, due_at = " SECONDS_FROM_NOW
    " WHERE id = ANY(ARRAY(SELECT taken_id FROM taken)) RETURNING id, webhook, job_id, tries, job, lineage";

static const char GIVE_UP[] =
    "WITH old AS (DELETE FROM espalier.notices WHERE created_at < now() - $1 * interval '1 day'"
    "  RETURNING webhook)"
    " SELECT webhook, count(*) FROM old GROUP BY webhook";

DbResult *notices_take(Db *db, Text room, double hold_seconds, Error *error) {
    return db_query(db, TAKE, DB_WITH(db_text(room), DB_REAL(hold_seconds)), error);
}

bool notice_put_off(Db *db, const char *id, double seconds, Error *error) {
    return db_run(db, "UPDATE espalier.notices SET due_at = " SECONDS_FROM_NOW " WHERE id = $1",
                  DB_WITH(db_string(id), DB_REAL(seconds)), error);
}

bool notice_remove(Db *db, const char *id, Error *error) {
    return db_run(db, "DELETE FROM espalier.notices WHERE id = $1", DB_WITH(db_string(id)), error);
}

bool notices_give_up(Db *db, Error *error) {
    DbResult *dropped = db_query(db, GIVE_UP, DB_WITH(db_integer(NOTICE_LIFETIME_DAYS)), error);
    if (!dropped)
        return false;
    for (size_t row = 0; row < db_row_count(dropped); row++)
        log_write(LOG_ERROR, "gave up %s notices to webhook \"%s\" after %d days",
                  db_get_string(dropped, row, 1), db_get_string(dropped, row, 0), NOTICE_LIFETIME_DAYS);
    db_free(dropped);
    return true;
}
