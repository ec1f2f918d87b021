/* The files of migrations/ are compiled into the program, in the order of their numbers, and a table records
 * which have been applied. Those that a database lacks are applied in one transaction, under a lock, so
 * daemons may start together, and a start that fails changes nothing. What would lock a table of each stored
 * job is left in espalier.chores, and done afterwards. */
#include "store/records/migrations.h"

#include "base/embedded.h"
#include "base/log.h"

#include <assert.h>
#include <stdlib.h>

/* The key is "espalier" in ASCII. */
static const char BEGIN_UNDER_LOCK[] = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s';"
                                       "SELECT pg_advisory_xact_lock(x'657370616c696572'::bigint)";

/* Asks first, since IF NOT EXISTS needs the right to create even when there is nothing to do. */
static const char CREATE_LEDGER[] =
    "DO $$ BEGIN IF to_regnamespace('espalier') IS NULL THEN CREATE SCHEMA espalier; END IF; END $$;"
    "CREATE TABLE IF NOT EXISTS espalier.migrations (version integer PRIMARY KEY, name text NOT NULL,"
    " applied_at timestamptz NOT NULL DEFAULT now())";

/* A chore that a crash undoes is back in the table too, so these commits need not wait for the disk. */
static const char DO_CHORES[] =
    "DO $$ DECLARE chore text; BEGIN FOR chore IN SELECT statement FROM espalier.chores LOOP"
    "  SET LOCAL synchronous_commit = off;"
    "  DELETE FROM espalier.chores WHERE statement = chore;"
    "  IF FOUND THEN EXECUTE chore; END IF;"
    "  COMMIT;"
    " END LOOP; END $$";

static int64_t version_of(const EmbeddedFile *file) {
    return strtoll(file->name, NULL, 10);
}

static bool check_encoding(Db *db, Error *error) {
    DbResult *encoding = db_query(db, "SHOW server_encoding", DB_NONE, error);
    bool ok = encoding && text_is(db_get(encoding, 0, 0), "UTF8");
    if (encoding && !ok) {
        error_set(error, ERROR_INVALID_ENCODING, "the database's encoding is %s",
                  db_get_string(encoding, 0, 0));
        error_hint(error, "Espalier needs a database that was created with ENCODING 'UTF8'.");
    }
    db_free(encoding);
    return ok;
}

static bool read_version(Db *db, int64_t *version, Error *error) {
    if (!db_query_integer(db, "SELECT max(version) FROM espalier.migrations", DB_NONE, version, error))
        return false;
    int64_t newest = 0;
    for (const EmbeddedFile *file = MIGRATION_FILES; file->name; file++) {
        assert(version_of(file) == newest + 1);
        newest = version_of(file);
    }
    if (*version <= newest)
        return true;
    error_set(error, ERROR_WRONG_STATE,
              "the database is from a newer Espalier: it is at migration %d, and this "
              "version knows %d",
              (int)*version, (int)newest);
    error_hint(error, "Run the newer version, or restore a backup from before the upgrade.");
    return false;
}

static bool apply(Db *db, const EmbeddedFile *file, Error *error) {
    log_write(LOG_INFO, "applying migration %s", file->name);
    return db_run(db, file->content.bytes, DB_NONE, error) &&
           db_run(db, "INSERT INTO espalier.migrations (version, name) VALUES ($1, $2)",
                  DB_WITH(db_integer(version_of(file)), db_string(file->name)), error);
}

static bool migrate_in_transaction(Db *db, Error *error) {
    int64_t version;
    if (!db_run(db, BEGIN_UNDER_LOCK, DB_NONE, error))
        return false;
    if (!db_run(db, CREATE_LEDGER, DB_NONE, error) || !read_version(db, &version, error))
        return false;
    for (const EmbeddedFile *file = MIGRATION_FILES; file->name; file++)
        if (version_of(file) > version && !apply(db, file, error))
            return false;
    return true;
}

bool migrations_apply(Db *db, Error *error) {
    bool ok = check_encoding(db, error) && db_end(db, migrate_in_transaction(db, error), error);
    ok = ok && db_run(db, DO_CHORES, DB_NONE, error);
    if (!ok && db_state_is(error, "42501")) {
        error_set(error, ERROR_PERMISSION_DENIED, "cannot set up the database: %s", db_diagnosis(db).message);
        error_hint(error, "Connect as the database's owner, or as a role with CREATE on the database.");
    }
    return ok;
}
