/* Building a job's deferred tables, which whoever reads its hierarchies must do first. */
#pragma once

#include "store/results/read/cache.h"

/* False once this daemon knows them to be built. */
static inline bool stored_job_may_be_unbuilt(const StoredJob *job) {
    return job->manifest.deferred_count && !job->is_built;
}

/* Asks the database, since another daemon may have built them. */
MUST_USE bool stored_job_check_built(StoredJob *job, Db *db, Error *error);

/* Builds them unless that has been done. `db` is outside a transaction. Its timeout holds only while someone
 * else is building them. */
MUST_USE bool stored_job_build(StoredJob *job, Db *db, Budget *budget, Error *error);
