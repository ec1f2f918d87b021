/* Such a table has no row numbers, so the bookmark's key counts rows in the output's order. One statement
 * serves all the chunks that follow one another. */
#include "store/results/read/on_engine.h"

#include "trino/statements.h"

#include <inttypes.h>
#include <sys/param.h>

/* A larger download comes in any order, unless the job asked for one, since to sort it may be more than the
 * engine can do. This is the most that a workbook holds, which is read twice. */
enum { MOST_ROWS_SORTED_UNASKED = 1048576 };

typedef struct {
    const TrinoOutput *output;
    int64_t total;
    int64_t next; /* the rows that the running statement has yet to give */
    int64_t end;
    const json_t *page;
    size_t page_rows_given;
} EngineRows;

static bool start_statement(RowListing *listing, EngineRows *rows, Arena *arena, Error *error) {
    const TrinoOutput *output = rows->output;
    int64_t first = listing->at.key, left = rows->total - first;
    int64_t count = listing->wanted && listing->wanted < left ? listing->wanted : left;
    bool takes_any_order =
        listing->wanted == INT64_MAX && !output->is_sorted && left > MOST_ROWS_SORTED_UNASKED;
    Buffer sql = buffer_make(arena);
    buffer_add_string(&sql, output->query);
    if (!takes_any_order)
        buffer_format(&sql, " ORDER BY %s OFFSET %" PRId64, output->order, first);
    if (count < left)
        buffer_format(&sql, " LIMIT %" PRId64, count);
    *rows = (EngineRows){output, rows->total, first, first + count};
    return buffer_check(&sql, error) && trino_start(listing->trino, buffer_string(&sql), error);
}

static bool turn_page(RowListing *listing, EngineRows *rows, Error *error) {
    rows->page_rows_given = 0;
    return trino_next(listing->trino, &rows->page, error) &&
           (rows->page || FAIL(error, ERROR_WRONG_STATE, "the output's table on the engine has lost rows"));
}

/* Else Trino would list the statement as cancelled. */
static bool end_statement(RowListing *listing, Arena *arena, Table *rows, Error *error) {
    for (Column *column = rows->columns; column < rows->columns + rows->column_count; column++)
        for (size_t row = 0; column->type == TYPE_TEXT && row < rows->row_count; row++)
            if (!column->nulls[row] && !arena_keep(arena, &column->texts[row], error))
                return false;
    const EngineRows *state = listing->state;
    return state->next < state->end || trino_finish(listing->trino, error);
}

static bool fetch_from_engine(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out,
                              Error *error) {
    (void)db;
    EngineRows *rows = listing->state;
    if (listing->at.key >= rows->total)
        return true;
    if ((listing->at.key != rows->next || rows->next == rows->end) &&
        !start_statement(listing, rows, arena, error))
        return false;
    if (rows->page_rows_given == json_array_size(rows->page) && !turn_page(listing, rows, error))
        return false;
    size_t count = MIN(most, json_array_size(rows->page) - rows->page_rows_given);
    count = MIN(count, (size_t)(rows->end - rows->next));
    if (!trino_decode(rows->page, rows->page_rows_given, count, &listing->shape, arena, out, error))
        return false;
    rows->page_rows_given += count;
    listing->at.key = rows->next += (int64_t)count;
    return end_statement(listing, arena, out, error);
}

bool list_engine_output(RowListing *listing, const StoredOutput *output, Error *error) {
    const Connection *connection =
        connections_find(listing->connections, output->on_engine.connection, error);
    if (!connection || !connection->trino)
        return FAIL(error, ERROR_WRONG_STATE, "the output is on the Trino \"%s\", which this daemon lacks",
                    output->on_engine.connection);
    EngineRows *rows = NEW(listing->arena, EngineRows, 1, error);
    if (!rows || !(listing->trino = trino_open(connection->trino, "espalier", listing->task, error)))
        return false;
    *rows = (EngineRows){&output->on_engine, (int64_t)output->table.rows};
    listing->shape = output->table.shape;
    listing->at = (Bookmark){.total = rows->total};
    listing->chunk_rows = 4 * BATCH_ROWS;
    listing->source_rows = output->table.rows;
    listing->scans = true;
    listing->fetch = fetch_from_engine;
    listing->state = rows;
    return true;
}
