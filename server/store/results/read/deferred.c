/* One transaction makes the tables that a reader needs and deletes their pieces, so a table is built just
 * when its pieces are gone, and a build that is cut short leaves nothing behind. It holds the job's row,
 * which keeps out other builders and the job's deletion.
 *
 * The emptied tables of pieces stay until the job is deleted. To drop one, a look-up would have to wait for
 * any backup that is running. */
#include "store/results/read/deferred.h"
#include "store/pg/copy.h"

enum { PIECES_AT_ONCE = 32 };

static bool is_wanted(const StoredJob *job, const StoredTree *tree, size_t table) {
    const char *step = job->manifest.deferred[table].step;
    return !job->is_built[table] && (!tree || (step && strcmp(step, tree->step) == 0));
}

bool stored_job_may_be_unbuilt(const StoredJob *job, const StoredTree *tree) {
    for (size_t i = 0; i < job->manifest.deferred_count; i++)
        if (is_wanted(job, tree, i))
            return true;
    return false;
}

bool stored_job_check_built(StoredJob *job, const StoredTree *tree, Db *db, Error *error) {
    Arena arena = arena_make(NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < job->manifest.deferred_count; i++) {
        if (!is_wanted(job, tree, i))
            continue;
        const char *sql = arena_format(&arena, error, "SELECT (NOT EXISTS (SELECT FROM %s))::integer",
                                       job->manifest.deferred[i].pieces);
        int64_t is_built = false;
        ok = sql && db_query_integer(db, sql, DB_NONE, &is_built, error);
        if (is_built)
            job->is_built[i] = true;
    }
    arena_free(&arena);
    return ok;
}

static bool copy_pieces(const DbResult *pieces, Db *db, const char *copy, Buffer *rows, Error *error) {
    if (!db_copy_in_start(db, copy, error) || !db_copy_put(db, COPY_HEADER, error))
        return false;
    for (size_t i = 0; i < db_row_count(pieces); i++) {
        rows->length = 0;
        if (!piece_restore(rows, db_get(pieces, i, 0), error) || !db_copy_put(db, buffer_text(rows), error))
            return false;
    }
    return db_copy_put(db, COPY_TRAILER, error) && db_copy_in_end(db, NULL, error);
}

static bool build_table(const DeferredTable *table, Db *db, Arena *arena, Error *error) {
    const char *take =
        arena_format(arena, error, "DELETE FROM %s WHERE number < $1 RETURNING bytes", table->pieces);
    const char *copy =
        arena_format(arena, error, "COPY %s FROM STDIN (FORMAT binary, FREEZE)", table->relation);
    Buffer rows = buffer_make(arena);
    bool ok = take && copy && db_run(db, table->creation, DB_NONE, error);
    for (int64_t end = PIECES_AT_ONCE, taken = 0; ok && taken == end - PIECES_AT_ONCE;
         end += PIECES_AT_ONCE) {
        DbResult *pieces = db_query_binary(db, take, DB_WITH(db_integer(end)), error);
        ok = pieces && copy_pieces(pieces, db, copy, &rows, error);
        taken += ok ? (int64_t)db_row_count(pieces) : 0;
        db_free(pieces);
    }
    return ok && db_run(db, table->finish, DB_NONE, error);
}

static bool build_in_transaction(StoredJob *job, const StoredTree *tree, Db *db, Arena *arena, Error *error) {
    DbParameters id = DB_WITH(db_string(job->id));
    if (!db_run(db, "SELECT FROM espalier.jobs WHERE id = $1 FOR NO KEY UPDATE", id, error) ||
        !stored_job_check_built(job, tree, db, error))
        return false;
    if (!stored_job_may_be_unbuilt(job, tree))
        return true;
    db_set_timeout(db, 0);
    for (size_t i = 0; i < job->manifest.deferred_count; i++)
        if (is_wanted(job, tree, i) && !build_table(&job->manifest.deferred[i], db, arena, error))
            return false;
    return db_run(
        db, "UPDATE espalier.jobs SET stored_bytes = espalier.bytes_of_attempt(id, attempt) WHERE id = $1",
        id, error);
}

bool stored_job_build(StoredJob *job, const StoredTree *tree, Db *db, Budget *budget, Error *error) {
    if (!stored_job_may_be_unbuilt(job, tree))
        return true;
    Arena arena = arena_make(budget);
    double timeout = db_timeout(db);
    bool ok = db_run(db, "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'", DB_NONE, error) &&
              build_in_transaction(job, tree, db, &arena, error);
    db_set_timeout(db, timeout);
    arena_free(&arena);
    if (!db_end(db, ok, error))
        return false;
    for (size_t i = 0; i < job->manifest.deferred_count; i++)
        if (is_wanted(job, tree, i))
            job->is_built[i] = true;
    return true;
}
