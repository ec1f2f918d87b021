#include "store/records/housekeeping.h"

#include "store/results/results.h"

static const char JOBS_WITH_STRAYS[] =
    "WITH written AS MATERIALIZED ("
    "  SELECT DISTINCT split_part(relname, '_', 2)::uuid AS job,"
    "   split_part(relname, '_', 3)::integer AS made_by"
    "  FROM pg_class WHERE relnamespace = 'espalier'::regnamespace AND relkind = 'r'"
    "   AND relname ~ '^r_[0-9a-f]{32}_[0-9]{1,9}_')"
    " SELECT DISTINCT job FROM written"
    " WHERE NOT EXISTS (SELECT FROM espalier.results WHERE job_id = job AND attempt = made_by)"
    "  AND NOT EXISTS (SELECT FROM espalier.jobs WHERE id = job AND attempt = made_by AND state = 'running')";

/* A name's newest succeeded job says how many runs are kept, and `cuts` has the oldest of those.
 *
 * Trying to drop what a view reads would fail too, but only after keeping that view's readers waiting.
 * That test is slow, so OFFSET 0 keeps it for last. */
static const char EXPIRED_JOBS[] =
    "WITH runs AS NOT MATERIALIZED (SELECT * FROM espalier.jobs WHERE state = 'succeeded' AND NOT "
    "is_dry_run),"
    " cuts AS MATERIALIZED (SELECT name, sequence AS oldest_kept FROM ("
    "  SELECT name, sequence, row_number() OVER newest AS place, first_value(keep_runs) OVER newest AS kept"
    "  FROM runs WHERE name IN (SELECT name FROM espalier.jobs WHERE keep_runs IS NOT NULL)"
    "  WINDOW newest AS (PARTITION BY name ORDER BY sequence DESC)) AS ranked WHERE place = kept),"
    " expired AS MATERIALIZED ("
    "  SELECT id, sequence FROM cuts JOIN espalier.jobs USING (name)"
    "  WHERE sequence < oldest_kept AND finished_at IS NOT NULL"
    "  UNION SELECT id, sequence FROM espalier.jobs AS job"
    "  WHERE is_dry_run AND finished_at < now() - $3 * interval '1 second'"
    "   OR $1::float8 > 0 AND finished_at < now() - $1 * interval '1 second'"
    "    AND (name IS NULL OR is_dry_run OR state <> 'succeeded'"
    "     OR EXISTS (SELECT FROM runs WHERE name = job.name AND sequence > job.sequence)))"
    " SELECT id, sequence FROM (SELECT * FROM expired WHERE sequence > $2 ORDER BY sequence OFFSET 0) AS next"
    " WHERE NOT EXISTS ("
    "   SELECT FROM json_each((SELECT outputs FROM espalier.jobs WHERE id = next.id)) AS output"
    "   JOIN pg_depend ON refclassid = 'pg_class'::regclass AND classid = 'pg_rewrite'::regclass"
    "    AND refobjid = to_regclass(substring(output.value ->> 'relation' FROM "
    "'^espalier_results[.]r_[^.]*$'))"
    "   JOIN pg_rewrite AS rule ON rule.oid = objid AND rule.ev_class <> refobjid)"
    " ORDER BY sequence LIMIT 50";

DbResult *housekeeping_marked_jobs(Db *db, Error *error) {
    return db_query(db, "SELECT id FROM espalier.jobs WHERE needs_sweep ORDER BY sequence LIMIT 50", DB_NONE,
                    error);
}

DbResult *housekeeping_jobs_with_strays(Db *db, Error *error) {
    return db_query(db, JOBS_WITH_STRAYS, DB_NONE, error);
}

DbResult *housekeeping_expired_jobs(Db *db, Retention retention, int64_t sequence, Error *error) {
    return db_query(
        db, EXPIRED_JOBS,
        DB_WITH(DB_REAL(retention.job_seconds), db_integer(sequence), DB_REAL(retention.dry_run_seconds)),
        error);
}

static const char FIND_OWNING_ATTEMPT[] =
    "SELECT coalesce((SELECT attempt FROM espalier.results WHERE job_id = $1),"
    " (SELECT attempt FROM espalier.jobs WHERE id = $1 AND state = 'running'))";

/* The update locks the row. Only a statement that starts after it sees all that an attempt committed. */
static bool sweep_in_transaction(Db *db, const char *job_id, Error *error) {
    DbParameters job = DB_WITH(db_string(job_id));
    if (!db_run(db, "UPDATE espalier.jobs SET needs_sweep = false WHERE id = $1", job, error))
        return false;
    int64_t owner;
    if (!db_query_integer(db, FIND_OWNING_ATTEMPT, job, &owner, error))
        return false;
    return results_drop(db, job_id, (int)owner, error);
}

bool housekeeping_sweep(Db *db, const char *job_id, Error *error) {
    return db_end(db, db_begin_brief(db, error) && sweep_in_transaction(db, job_id, error), error);
}

/* A plain VACUUM frees only the end of a table. Writing the table anew frees all that is unused, but first
 * needs room for what is left, once in the table and once in the log. */
static const char IS_WORTH_REWRITING[] =
    "SELECT (3 * kept < $1::numeric AND pg_total_relation_size('espalier.upload_chunks') > 1.25 * kept + "
    "4e6)::int"
    " FROM (SELECT coalesce(sum(size), 0) AS kept FROM espalier.uploads) AS uploads";

bool housekeeping_reclaim(Db *db, uint64_t free_bytes, Error *error) {
    int64_t rewrites;
    if (!db_query_integer(db, IS_WORTH_REWRITING, DB_WITH(db_integer((int64_t)free_bytes)), &rewrites, error))
        return false;
    const char *vacuum = rewrites ? "VACUUM (FULL, SKIP_LOCKED) espalier.upload_chunks"
                                  : "VACUUM (SKIP_LOCKED) espalier.upload_chunks";
    return db_run(db, vacuum, DB_NONE, error) && db_run(db, "CHECKPOINT", DB_NONE, error);
}
