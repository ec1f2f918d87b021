/* A whole output of an earlier job, as a table for a `read` step. */
#include "store/results/read/deferred.h"
#include "store/results/read/rows.h"
#include "store/results/results.h"

/* What a column borrows from the manifest must outlast it. */
static bool detach_column(Arena *arena, Column *column, Error *error) {
    Ambiguity ambiguity = column->ambiguity;
    column->name = arena_string(arena, text_of(column->name), error);
    return column->name && (!ambiguity.cell || ambiguity_make(arena, ambiguity.level, *ambiguity.cell,
                                                              &column->ambiguity, error));
}

static bool collect(RowListing *listing, Db *db, Arena *arena, Table *out, Error *error) {
    TableBuilder builder;
    bool ok = task_allow_rows(listing->task, listing->at.total, "the earlier job's output", error) &&
              builder_start(&builder, arena, &listing->shape, error) &&
              builder_reserve(&builder, listing->at.total, error);
    while (ok && !listing_is_done(listing)) {
        Arena scratch = arena_make(arena->budget);
        Table batch;
        ok = listing_next(listing, db, SIZE_MAX, &scratch, &batch, error) &&
             builder_append(&builder, &batch, error);
        task_add_rows(listing->task, ok ? batch.row_count : 0);
        arena_free(&scratch);
    }
    for (size_t c = 0; ok && c < builder.table.column_count; c++) {
        Column *column = &builder.table.columns[c];
        column->is_blank = !memchr(column->nulls, false, builder.table.row_count);
        ok = detach_column(arena, column, error);
    }
    if (ok)
        *out = builder.table;
    return ok;
}

bool results_read_output(Db *db, Task *task, OutputAddress output, Arena *arena, Table *out, Error *error) {
    StoredJob *job = stored_job_open(db, output.job_id, error);
    const StoredOutput *stored = job ? stored_job_output(job, output.name, ERROR_UNKNOWN_JOB, error) : NULL;
    RowListing listing = {task, arena, job, output.connections};
    bool ok = stored && (!output_needs_tree(stored) ||
                         stored_job_build(job, &job->manifest.trees[stored->tree], db, arena->budget, error));
    ok = ok && list_output(&listing, stored, error) && collect(&listing, db, arena, out, error);
    listing_close(&listing);
    if (!ok && db_state_is(error, STATE_MISSING_TABLE))
        error_set(error, ERROR_UNKNOWN_JOB, "job %s has been deleted", output.job_id);
    return ok;
}
