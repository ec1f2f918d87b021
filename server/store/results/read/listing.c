/* Listings of outputs and findings. */
#include "store/results/read/listing.h"
#include "store/pg/copy.h"
#include "store/results/results.h"

enum { CHUNK_BYTES = 2 * 1024 * 1024, MAX_CHUNK_ROWS = 4 * BATCH_ROWS };

bool listing_next(Listing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    Bookmark *at = &listing->at;
    *out = listing->shape;
    out->row_count = 0;
    if (listing_is_done(listing))
        return true;
    if (most > listing->chunk_rows)
        most = listing->chunk_rows;
    if (at->total != TOTAL_UNKNOWN && (int64_t)most > at->total - at->sent)
        most = at->total - at->sent;
    if (!listing->fetch(listing, db, most, arena, out, error))
        return false;
    at->sent += (int64_t)out->row_count;
    if (!out->row_count)
        at->total = at->sent;
    return true;
}

size_t stored_chunk_rows(const StoredTable *table, uint64_t extra_bytes) {
    uint64_t batch_rows = table->rows < BATCH_ROWS ? table->rows : BATCH_ROWS;
    uint64_t row_bytes = extra_bytes + 1 + (batch_rows ? table->batch_bytes / batch_rows : 0);
    uint64_t rows = CHUNK_BYTES / row_bytes + 1;
    return rows < MAX_CHUNK_ROWS ? rows : MAX_CHUNK_ROWS;
}

int64_t stored_integer(const DbResult *result, size_t row, size_t column) {
    return copy_decode_integer(db_get(result, row, column));
}

/* All columns share one block of values and one of null flags. */
static bool allocate_columns(Arena *arena, const Table *shape, size_t rows, Table *out, Error *error) {
    size_t count = shape->column_count, row_bytes = 0;
    for (size_t c = 0; c < count; c++)
        row_bytes += type_size(shape->columns[c].type);
    *out = (Table){NEW(arena, Column, count, error), count, rows};
    char *values = arena_alloc(arena, rows, row_bytes + count * sizeof(bool), error);
    if (!out->columns || !values)
        return false;
    bool *nulls = (bool *)(values + rows * row_bytes);
    for (size_t c = 0; c < count; c++) {
        const Column *model = &shape->columns[c];
        out->columns[c] = (Column){model->name, model->type, .values = values, .nulls = nulls + c * rows};
        values += rows * type_size(model->type);
    }
    return true;
}

bool stored_decode(const DbResult *result, const Table *shape, Arena *arena, Table *out, Error *error) {
    if (!allocate_columns(arena, shape, db_row_count(result), out, error))
        return false;
    for (size_t row = 0; row < out->row_count; row++)
        for (size_t c = 0; c < out->column_count; c++) {
            Column *column = &out->columns[c];
            Text bytes = db_get(result, row, c);
            Value value;
            if (!bytes.length && db_is_null(result, row, c)) {
                column->nulls[row] = true;
            } else if (column->type == TYPE_TEXT) {
                column->texts[row] = bytes;
                if (!arena_keep(arena, &column->texts[row], error))
                    return false;
            } else if (copy_decode(bytes, column->type, &value)) {
                column_set(column, row, value);
            } else {
                return FAIL(error, ERROR_INTERNAL, "a stored value of \"%s\" is damaged", column->name);
            }
        }
    return true;
}

/* ---- A run of ordinals ---- */

typedef struct {
    Buffer sql; /* $1 and $2 bound the ordinals; with a kind, $3 is that and $4 the number of rows */
    int64_t end;
    const char *kind;
} Run;

static DbResult *query_run(Run *run, Db *db, DbParameters parameters, Error *error) {
    const char *sql = buffer_string(&run->sql);
    return buffer_check(&run->sql, error) ? db_query_binary(db, sql, parameters, error) : NULL;
}

/* The ordinals have no gaps, so each row's place is known, and the database is spared a sort. */
static bool put_in_order(const DbResult *result, int64_t first, Arena *arena, Table *table, Error *error) {
    uint32_t *rows = NEW(arena, uint32_t, table->row_count, error);
    for (size_t row = 0; rows && row < table->row_count; row++) {
        uint64_t place = stored_integer(result, row, table->column_count) - first;
        if (place >= table->row_count)
            return FAIL(error, ERROR_INTERNAL, "some of the stored rows are missing");
        rows[place] = row;
    }
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].selection = rows;
    return rows;
}

static bool fetch_run(Listing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    int64_t first = listing->at.key;
    DbResult *result =
        query_run(listing->state, db, DB_WITH(db_integer(first), db_integer(first + most)), error);
    bool ok = result && stored_decode(result, &listing->shape, arena, out, error) &&
              put_in_order(result, first, arena, out, error);
    listing->at.key += ok ? (int64_t)out->row_count : 0;
    db_free(result);
    return ok;
}

static bool fetch_kind(Listing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    Run *run = listing->state;
    DbResult *result = query_run(
        run, db,
        DB_WITH(db_integer(listing->at.key), db_integer(run->end), db_string(run->kind), db_integer(most)),
        error);
    bool ok = result && stored_decode(result, &listing->shape, arena, out, error);
    if (ok && out->row_count)
        listing->at.key = stored_integer(result, out->row_count - 1, out->column_count) + 1;
    db_free(result);
    return ok;
}

/* Leaves the SQL at the end of its select list, which has the table's columns as `n`. */
static Run *start_run(Listing *listing, Task *task, Arena *arena, const StoredTable *table, Error *error) {
    Run *run = NEW(arena, Run, 1, error);
    if (!run)
        return NULL;
    *listing = (Listing){
        task, table->shape, {.total = (int64_t)table->rows}, stored_chunk_rows(table, 0), fetch_run, run};
    run->sql = buffer_make(arena);
    buffer_add_string(&run->sql, "SELECT ");
    stored_add_columns(&run->sql, table, "n");
    return run;
}

static Run *list_table(Listing *listing, Task *task, Arena *arena, const StoredTable *table, const char *kind,
                       Error *error) {
    Run *run = start_run(listing, task, arena, table, error);
    if (!run || !table->name)
        return run;
    run->kind = kind;
    listing->fetch = kind ? fetch_kind : fetch_run;
    buffer_format(&run->sql, "n.ordinal FROM %s n WHERE n.ordinal >= $1::bigint AND n.ordinal < $2::bigint%s",
                  table->name, kind ? " AND n.c0 = $3 ORDER BY n.ordinal LIMIT $4" : "");
    return run;
}

/* Nodes are looked up in the order in which they lie, which keeps the index in the cache. OFFSET 0 keeps the
 * planner from hashing the whole table for each chunk. */
static bool list_nodes_output(Listing *listing, Task *task, Arena *arena, const StoredTable *nodes,
                              Error *error) {
    Run *run = start_run(listing, task, arena, nodes, error);
    if (run)
        buffer_format(&run->sql,
                      "o.ordinal FROM (SELECT ordinal, listed FROM %1$s"
                      " WHERE ordinal >= $1::bigint AND ordinal < $2::bigint ORDER BY listed) o,"
                      " LATERAL (SELECT * FROM %1$s WHERE ordinal = o.listed OFFSET 0) n",
                      nodes->name);
    return run;
}

bool list_output(Listing *listing, Task *task, Arena *arena, const StoredJob *job, const StoredOutput *output,
                 Error *error) {
    if (output->kind == STORED_ROWS)
        return list_table(listing, task, arena, &output->table, NULL, error);
    const StoredTree *tree = &job->manifest.trees[output->tree];
    if (output->kind == STORED_NODES)
        return list_nodes_output(listing, task, arena, &tree->nodes, error);
    *listing = (Listing){task, output->table.shape, {.total = (int64_t)output->table.rows}};
    return list_closure(listing, arena, tree, error);
}

/* ---- Findings ---- */

/* Of cycles, or of problems of one kind or (with NULL) of all. */
static int64_t count_findings(json_t *counts, const char *kind) {
    const char *name;
    json_t *count;
    int64_t sum = json_integer_value(counts);
    json_object_foreach (counts, name, count) {
        if (!kind || strcmp(name, kind) == 0)
            sum += json_integer_value(count);
    }
    return sum;
}

/* Each step's findings are one run of ordinals. `what` is their key in the manifest's counts. */
static bool narrow_to_step(Listing *listing, const StoredJob *job, const char *what, const char *step,
                           Error *error) {
    Run *run = listing->state;
    Nearest nearest = {.wanted = step};
    const char *name;
    json_t *counts;
    listing->at.total = 0;
    json_object_foreach (job->manifest.counts, name, counts) {
        if (step)
            listing->at = (Bookmark){.key = run->end};
        listing->at.total += count_findings(json_object_get(counts, what), run->kind);
        run->end += count_findings(json_object_get(counts, what), NULL);
        if (step && strcmp(name, step) == 0)
            return true;
        if (step)
            nearest_offer(&nearest, name);
    }
    if (!step)
        return true;
    error_set(error, ERROR_INVALID_PARAMETER, "job %s ran no expand step \"%.*s\"", job->id,
              TEXT_ARG(text_of(step)));
    error_hint_nearest(error, &nearest);
    return false;
}

bool list_cycles(Listing *listing, Task *task, Arena *arena, const StoredJob *job, const char *step,
                 Error *error) {
    return list_table(listing, task, arena, &job->manifest.cycles, NULL, error) &&
           narrow_to_step(listing, job, "cycles", step, error);
}

static bool check_kind(const char *kind, Error *error) {
    static const char *const KINDS[] = {PROBLEM_KIND_NAMES};
    Nearest nearest = {.wanted = kind};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (strcmp(kind, KINDS[i]) == 0)
            return true;
        nearest_offer(&nearest, KINDS[i]);
    }
    error_set(error, ERROR_INVALID_PARAMETER, "there is no kind of problem \"%.*s\"",
              TEXT_ARG(text_of(kind)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "The job's \"problems\" lists the kinds that it found.");
    return false;
}

/* A job without problems has no table to take the columns from. */
static bool describe_problems(Arena *arena, Table *shape, Error *error) {
    static const Column COLUMNS[] = {{"kind"},   {"node_id"},           {"parent_id"}, {"step"},
                                     {"source"}, {"row", TYPE_INTEGER}, {"hint"}};
    *shape = (Table){NEW(arena, Column, COUNT_OF(COLUMNS), error), COUNT_OF(COLUMNS)};
    return shape->columns && memcpy(shape->columns, COLUMNS, sizeof COLUMNS);
}

bool list_problems(Listing *listing, Task *task, Arena *arena, const StoredJob *job, const char *step,
                   const char *kind, Error *error) {
    const StoredTable *problems = &job->manifest.problems;
    return (!kind || check_kind(kind, error)) && list_table(listing, task, arena, problems, kind, error) &&
           (problems->name || describe_problems(arena, &listing->shape, error)) &&
           narrow_to_step(listing, job, "problems", step, error);
}

/* ---- A whole output, for another job ---- */

/* What a column borrows from the manifest must outlast it. */
static bool detach_column(Arena *arena, Column *column, Error *error) {
    if (!(column->name = arena_string(arena, text_of(column->name), error)) || !column->doubt)
        return column->name;
    Doubt *doubt = NEW(arena, Doubt, 1, error);
    if (doubt)
        *doubt = *column->doubt;
    column->doubt = doubt;
    return doubt && arena_keep(arena, &doubt->value, error);
}

static bool collect(Listing *listing, Db *db, Arena *arena, Table *out, Error *error) {
    TableBuilder builder;
    bool ok = task_allow_rows(listing->task, listing->at.total, "the earlier job's output", error) &&
              builder_start(&builder, arena, &listing->shape, error) &&
              builder_reserve(&builder, listing->at.total, error);
    while (ok && !listing_is_done(listing)) {
        Arena scratch = arena_make(arena->budget);
        Table batch;
        ok = listing_next(listing, db, MAX_CHUNK_ROWS, &scratch, &batch, error) &&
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

bool results_read_output(Db *db, Task *task, const char *job_id, const char *output, Arena *arena, Table *out,
                         Error *error) {
    StoredJob *job = stored_job_open(db, job_id, error);
    const StoredOutput *stored = job ? stored_job_output(job, output, ERROR_UNKNOWN_JOB, error) : NULL;
    Listing listing;
    bool ok = stored && list_output(&listing, task, arena, job, stored, error) &&
              collect(&listing, db, arena, out, error);
    stored_job_release(job);
    if (!ok && db_state_is(error, STATE_MISSING_TABLE))
        error_set(error, ERROR_UNKNOWN_JOB, "job %s has been deleted", job_id);
    return ok;
}
