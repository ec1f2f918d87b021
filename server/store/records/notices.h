/* The outbox: notices that are still to be posted to webhooks. A trigger adds them as jobs end.
 *
 * A notice is due from a certain time on. Taking one only puts that time off, so if its sender dies it is
 * simply due again, to any daemon. */
#pragma once

#include "store/pg/db.h"

/* The trigger knows this name. No operator's webhook can have it. */
#define OPENLINEAGE_WEBHOOK ":openlineage"

enum { NOTICE_LIFETIME_DAYS = 7 };

enum { NOTICE_ID, NOTICE_WEBHOOK, NOTICE_JOB_ID, NOTICE_TRIES, NOTICE_JOB, NOTICE_LINEAGE };

/* Takes due notices for `hold_seconds`, and gives them with the columns above. `room` is a JSON object that
 * says how many each webhook may have. One job's notices to one webhook come in their order. */
MUST_USE DbResult *notices_take(Db *db, Text room, double hold_seconds, Error *error);

MUST_USE bool notice_put_off(Db *db, const char *id, double seconds, Error *error);
MUST_USE bool notice_remove(Db *db, const char *id, Error *error);

/* Removes those that have outlived their lifetime, and logs it. */
MUST_USE bool notices_give_up(Db *db, Error *error);
