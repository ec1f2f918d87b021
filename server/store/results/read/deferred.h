/* Building a job's deferred tables, which whoever is to read them must do first. Each function here is about
 * those that the look-ups of `tree` read or, if that is NULL, all of them. */
#pragma once

#include "store/results/read/cache.h"

/* False once this daemon knows them to be built. */
bool stored_job_may_be_unbuilt(const StoredJob *job, const StoredTree *tree);

/* Asks the database, since another daemon may have built them. */
MUST_USE bool stored_job_check_built(StoredJob *job, const StoredTree *tree, Db *db, Error *error);

/* Builds those that are not built yet. `db` is outside a transaction. Its timeout holds only while someone
 * else is building. */
MUST_USE bool stored_job_build(StoredJob *job, const StoredTree *tree, Db *db, Budget *budget, Error *error);
