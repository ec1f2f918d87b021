/* A stored table numbers its rows from 0 without gaps, so a chunk is a range of those numbers, and the
 * bookmark's key is the next one. */
#include "store/results/read/rows.h"
#include "store/results/layout/sql.h"
#include "store/results/read/closure.h"
#include "store/results/read/joined.h"
#include "store/results/read/on_engine.h"
#include "store/results/read/spans.h"

#include <assert.h>
#include <sys/param.h>

typedef struct {
    Buffer sql; /* $1 and $2 bound the ordinals; with a kind, $3 is that and $4 the number of rows */

    /* These are set by the first chunk, after which nothing here changes. */
    const char *statement;
    const char *joined_statement; /* NULL unless it suits the chunks */
    Table numbered;               /* the shape, and then the ordinal */

    int64_t stored_rows;
    int64_t end; /* of the findings that are listed */
    const char *kind;
} OrdinalRange;

static bool settle_statements(RowListing *listing, size_t chunk_rows, Error *error) {
    OrdinalRange *range = listing->state;
    if (range->statement)
        return true;
    size_t count = listing->shape.column_count;
    Column *columns = NEW(listing->arena, Column, count + 1, error);
    const char *statement = buffer_string(&range->sql);
    if (!columns || !buffer_check(&range->sql, error))
        return false;
    for (size_t c = 0; c < count; c++)
        columns[c] = listing->shape.columns[c];
    columns[count] = (Column){"ordinal", TYPE_INTEGER};
    range->numbered = (Table){columns, count + 1};
    range->statement = statement;
    return !joined_suits(&range->numbered, chunk_rows) ||
           (range->joined_statement = joined_sql(listing->arena, &range->numbered, statement, error)) != NULL;
}

static bool read_as_rows(const OrdinalRange *range, Db *db, DbParameters parameters, Arena *arena, Table *out,
                         Error *error) {
    DbResult *result = db_query_binary(db, range->statement, parameters, error);
    bool ok = result && stored_decode(result, &range->numbered, arena, out, error);
    db_free(result);
    return ok;
}

/* Gives the rows in any order, each with its ordinal. */
static bool read_range(const OrdinalRange *range, Db *db, int64_t first, size_t count, Arena *arena,
                       Table *out, Error *error) {
    DbParameters bounds = DB_WITH(db_integer(first), db_integer(first + (int64_t)count));
    bool ok = true, is_whole = false;
    if (range->joined_statement) {
        DbResult *result = db_query_binary(db, range->joined_statement, bounds, error);
        ok = result && stored_allocate(arena, &range->numbered, count, out, error) &&
             joined_decode(result, arena, out, &is_whole, error);
        db_free(result);
    }
    if (!ok || (!is_whole && !read_as_rows(range, db, bounds, arena, out, error)))
        return false;
    return out->row_count == count || FAIL(error, ERROR_INTERNAL, "some of the stored rows are missing");
}

/* Takes the ordinals off. They have no gaps, so each row's place is known, and the database is spared a sort.
 */
static bool put_in_order(int64_t first, Arena *arena, Table *table, Error *error) {
    const int64_t *ordinals = table->columns[--table->column_count].integers;
    uint32_t *rows = NEW(arena, uint32_t, table->row_count, error);
    for (size_t row = 0; rows && row < table->row_count; row++) {
        uint64_t place = ordinals[row] - first;
        assert(place < table->row_count);
        rows[place] = row;
    }
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].selection = rows;
    return rows;
}

static bool fetch_range(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const OrdinalRange *range = listing->state;
    int64_t first = listing->at.key;
    size_t count = first < range->stored_rows ? MIN(most, (size_t)(range->stored_rows - first)) : 0;
    if (!settle_statements(listing, count, error) ||
        !read_range(range, db, first, count, arena, out, error) || !put_in_order(first, arena, out, error))
        return false;
    listing->at.key += (int64_t)count;
    return true;
}

bool listing_is_numbered(const RowListing *listing) {
    return listing->fetch == fetch_range;
}

static bool fetch_kind(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error) {
    const OrdinalRange *range = listing->state;
    DbParameters parameters = DB_WITH(db_integer(listing->at.key), db_integer(range->end),
                                      db_string(range->kind), db_integer(most));
    if (!settle_statements(listing, 0, error) || !read_as_rows(range, db, parameters, arena, out, error))
        return false;
    const int64_t *ordinals = out->columns[--out->column_count].integers;
    if (out->row_count)
        listing->at.key = ordinals[out->row_count - 1] + 1;
    return true;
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
    stored_add_sql(
        &range->sql, table,
        "n.ordinal::bigint FROM @table n WHERE n.ordinal >= $1::bigint AND n.ordinal < $2::bigint");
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
                       "o.ordinal::bigint FROM (SELECT ordinal, listed FROM @table"
                       " WHERE ordinal >= $1::bigint AND ordinal < $2::bigint ORDER BY listed) o,"
                       " LATERAL (SELECT * FROM @table WHERE ordinal = o.listed OFFSET 0) n");
    return range;
}

bool list_output(RowListing *listing, const StoredOutput *output, Error *error) {
    if (output->kind == STORED_ROWS)
        return list_table(listing, &output->table, NULL, error);
    if (output->kind == STORED_ON_ENGINE)
        return list_engine_output(listing, output, error);
    if (output->kind == STORED_LIVE) {
        error_set(error, ERROR_WRONG_STATE, "the output \"%s\" is a live view, so it is not stored",
                  output->name);
        error_hint(error, "Read the view, with SQL or with a read step's \"table\".");
        return false;
    }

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
