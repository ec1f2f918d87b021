/* A stored table numbers its rows from 0 without gaps, so a chunk is a range of those numbers, and the
 * bookmark's key is the next one. */
#include "store/results/read/rows.h"
#include "store/results/layout/sql.h"
#include "store/results/read/closure.h"
#include "store/results/read/spans.h"

#include <assert.h>

typedef struct {
    Buffer sql; /* $1 and $2 bound the ordinals; with a kind, $3 is that and $4 the number of rows */
    const char *statement; /* the same once the first chunk has been read, after which nothing here changes */
    int64_t stored_rows;
    int64_t end; /* of the findings that are listed */
    const char *kind;
} OrdinalRange;

static DbResult *query_range(OrdinalRange *range, Db *db, DbParameters parameters, Error *error) {
    if (!range->statement)
        range->statement = buffer_string(&range->sql);
    return buffer_check(&range->sql, error) ? db_query_binary(db, range->statement, parameters, error) : NULL;
}

/* The ordinals have no gaps, so each row's place is known, and the database is spared a sort. */
static bool put_in_order(const DbResult *result, int64_t first, Arena *arena, Table *table, Error *error) {
    uint32_t *rows = NEW(arena, uint32_t, table->row_count, error);
    for (size_t row = 0; rows && row < table->row_count; row++) {
        uint64_t place = stored_integer(result, row, table->column_count) - first;
        assert(place < table->row_count);
        rows[place] = row;
    }
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].selection = rows;
    return rows;
}

static bool fetch_range(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    OrdinalRange *range = listing->state;
    int64_t first = listing->at.key, end = first + (int64_t)most;
    if (end > range->stored_rows)
        end = first > range->stored_rows ? first : range->stored_rows;
    DbResult *result = query_range(range, db, DB_WITH(db_integer(first), db_integer(end)), error);
    bool ok = result && ((int64_t)db_row_count(result) == end - first ||
                         FAIL(error, ERROR_INTERNAL, "some of the stored rows are missing"));
    ok = ok && stored_decode(result, &listing->shape, arena, out, error) &&
         put_in_order(result, first, arena, out, error);
    listing->at.key += ok ? (int64_t)out->row_count : 0;
    db_free(result);
    return ok;
}

bool listing_is_numbered(const RowListing *listing) {
    return listing->fetch == fetch_range;
}

static bool fetch_kind(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    OrdinalRange *range = listing->state;
    DbResult *result = query_range(range, db,
                                   DB_WITH(db_integer(listing->at.key), db_integer(range->end),
                                           db_string(range->kind), db_integer(most)),
                                   error);
    bool ok = result && stored_decode(result, &listing->shape, arena, out, error);
    if (ok && out->row_count)
        listing->at.key = stored_integer(result, out->row_count - 1, out->column_count) + 1;
    db_free(result);
    return ok;
}

/* Leaves the SQL at the end of its select list, which has the table's columns as `n`. */
static OrdinalRange *start_range(RowListing *listing, const StoredTable *table, Error *error) {
    OrdinalRange *range = NEW(listing->arena, OrdinalRange, 1, error);
    if (!range)
        return NULL;
    listing->shape = table->shape;
    listing->at = (Bookmark){.total = (int64_t)table->rows};
    listing->chunk_rows = stored_chunk_rows(table, 0);
    listing->fetch = fetch_range;
    listing->state = range;
    range->stored_rows = (int64_t)table->rows;
    range->sql = buffer_make(listing->arena);
    buffer_add_string(&range->sql, "SELECT ");
    if (table->name)
        stored_add_columns(&range->sql, table, "n");
    return range;
}

static OrdinalRange *list_table(RowListing *listing, const StoredTable *table, const char *kind,
                                Error *error) {
    OrdinalRange *range = start_range(listing, table, error);
    if (!range || !table->name)
        return range;
    range->kind = kind;
    listing->fetch = kind ? fetch_kind : fetch_range;
    stored_add_sql(&range->sql, table,
                   "n.ordinal FROM @table n WHERE n.ordinal >= $1::bigint AND n.ordinal < $2::bigint");
    if (kind)
        stored_add_sql(&range->sql, table, " AND n.@problem_kind = $3 ORDER BY n.ordinal LIMIT $4");
    return range;
}

/* Nodes are looked up in the order in which they lie, which keeps the index in the cache. OFFSET 0 keeps the
 * planner from hashing the whole table for each chunk. */
static bool list_nodes_output(RowListing *listing, const StoredTable *nodes, Error *error) {
    OrdinalRange *range = start_range(listing, nodes, error);
    if (range)
        stored_add_sql(&range->sql, nodes,
                       "o.ordinal FROM (SELECT ordinal, listed FROM @table"
                       " WHERE ordinal >= $1::bigint AND ordinal < $2::bigint ORDER BY listed) o,"
                       " LATERAL (SELECT * FROM @table WHERE ordinal = o.listed OFFSET 0) n");
    return range;
}

bool list_output(RowListing *listing, const StoredOutput *output, Error *error) {
    if (output->kind == STORED_ROWS)
        return list_table(listing, &output->table, NULL, error);
    const StoredTree *tree = &listing->job->manifest.trees[output->tree];
    if (output->kind == STORED_NODES && tree_is_dated(tree))
        return list_table(listing, &tree->nodes, NULL, error);
    if (output->kind == STORED_NODES)
        return list_nodes_output(listing, &tree->nodes, error);
    return (tree->spans.name ? list_spanned_closure : list_closure)(listing, tree, &output->table, error);
}

/* ---- Findings ---- */

/* `counts` is a number of cycles, or the numbers of problems by kind. A NULL `kind` means all. */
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

/* Each step's findings are one range of ordinals. `what` is their key in the manifest's counts. */
static bool narrow_to_step(RowListing *listing, const char *what, const char *step, Error *error) {
    OrdinalRange *range = listing->state;
    Nearest nearest = {.wanted = step};
    const char *name;
    json_t *counts;
    listing->at.total = 0;
    json_object_foreach (listing->job->manifest.counts, name, counts) {
        if (step)
            listing->at = (Bookmark){.key = range->end};
        listing->at.total += count_findings(json_object_get(counts, what), range->kind);
        range->end += count_findings(json_object_get(counts, what), NULL);
        if (step && strcmp(name, step) == 0)
            return true;
        if (step)
            nearest_offer(&nearest, name);
    }
    if (!step)
        return true;
    error_set(error, ERROR_INVALID_PARAMETER, "job %s ran no expand step \"%.*s\"", listing->job->id,
              TEXT_ARG(text_of(step)));
    error_hint_nearest(error, &nearest);
    return false;
}

bool list_cycles(RowListing *listing, const char *step, Error *error) {
    return list_table(listing, &listing->job->manifest.cycles, NULL, error) &&
           narrow_to_step(listing, "cycles", step, error);
}

static bool check_kind(const char *kind, Error *error) {
    Nearest nearest = {.wanted = kind};
    for (size_t i = 0; i < PROBLEM_KIND_COUNT; i++) {
        if (strcmp(kind, PROBLEM_KINDS[i]) == 0)
            return true;
        nearest_offer(&nearest, PROBLEM_KINDS[i]);
    }
    error_set(error, ERROR_INVALID_PARAMETER, "there is no kind of problem \"%.*s\"",
              TEXT_ARG(text_of(kind)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "The job's \"problems\" lists the kinds that it found.");
    return false;
}

/* For a job whose manifest does not give the columns, as when it ran no `expand`. */
static bool describe_problems(Arena *arena, Table *shape, Error *error) {
    static const Column COLUMNS[] = {{"kind"},   {"node_id"},           {"parent_id"}, {"step"},
                                     {"source"}, {"row", TYPE_INTEGER}, {"hint"}};
    *shape = (Table){NEW(arena, Column, COUNT_OF(COLUMNS), error), COUNT_OF(COLUMNS)};
    return shape->columns && memcpy(shape->columns, COLUMNS, sizeof COLUMNS);
}

bool list_problems(RowListing *listing, const char *step, const char *kind, Error *error) {
    const StoredTable *problems = &listing->job->manifest.problems;
    if (kind && !check_kind(kind, error))
        return false;
    if (!list_table(listing, problems, kind, error))
        return false;
    if (!problems->shape.column_count && !describe_problems(listing->arena, &listing->shape, error))
        return false;
    return narrow_to_step(listing, "problems", step, error);
}
