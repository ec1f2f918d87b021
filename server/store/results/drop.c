/* Drops a job's tables and views. They are found by their names, since those of a dead attempt are in no
 * manifest. Its small tables go with the manifest. */
#include "store/results/layout/sql.h"
#include "store/results/results.h"

#include <stdio.h>

/* One statement for the views and then one for the tables. The range of names lets the catalog's index find
 * them. */
static const char DROP_STATEMENTS[] =
    "SELECT format('DROP %s %s', CASE c.relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END,"
    "              string_agg(format('%I.%I', s.nspname, c.relname), ', ' ORDER BY c.relname))"
    " FROM pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace"
    " WHERE c.relname > $1::name AND c.relname < ($1 || 'z')::name"
    "   AND NOT starts_with(c.relname, $1 || $2 || '_')"
    "   AND (s.nspname, c.relkind) IN (('espalier', 'r'), ('" VIEW_SCHEMA "', 'v'))"
    " GROUP BY c.relkind ORDER BY c.relkind DESC";

bool results_drop(Db *db, const char *job_id, int kept_attempt, Error *error) {
    char prefix[PREFIX_SIZE], attempt[16];
    stored_job_prefix(job_id, prefix);
    snprintf(attempt, sizeof attempt, "%d", kept_attempt);
    DbResult *statements =
        db_query(db, DROP_STATEMENTS, DB_WITH(db_text(text_of(prefix)), db_text(text_of(attempt))), error);
    bool ok = statements;
    for (size_t i = 0; ok && i < db_row_count(statements); i++)
        ok = db_run(db, db_get_string(statements, i, 0), DB_NONE, error);
    db_free(statements);
    if (!ok && db_state_is(error, "2BP01")) {
        error_set(error, ERROR_IN_USE, "cannot drop the results of job %s while a view reads them", job_id);
        error_hint(error, "Publish a later job to that view, or drop the view.");
    }
    return ok && db_run(db, "DELETE FROM espalier.results WHERE job_id = $1 AND attempt <> $2",
                        DB_WITH(db_string(job_id), db_integer(kept_attempt)), error);
}
