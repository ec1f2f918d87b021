/* Reading a chunk keeps PostgreSQL busy and writing it keeps the daemon busy, so one at a time leaves a core
 * idle throughout. Where rows are numbered, several threads each read and write a chunk of their own. All
 * connections are back in the pool before the bytes are sent. */
#include "api/handlers/results/chunks.h"

#include "base/parallel.h"
#include "store/results/read/rows.h"

#include <sys/param.h>

enum { MOST_CHUNKS_AT_ONCE = 4 };

bool page_read_chunk(Page *page, Arena *arena, Table *out, Error *error) {
    Request *request = page->request;
    /* A slow engine must not keep the database's connections from other requests. */
    if (page->listing.trino)
        request_release_database(request);
    Db *db = page->listing.trino ? NULL : request_database(request, error);
    bool ok = (db || page->listing.trino) && task_check(&request->task, error) &&
              listing_next(&page->listing, db, page->rows_left, arena, out, error);
    request_release_database(request);
    return ok;
}

bool download_check_cells(Page *page, Error *error) {
    Request *request = page->request;
    RowListing *listing = &page->listing;
    Bookmark start = listing->at;
    bool ok = true, has_text = false;
    for (size_t i = 0; i < listing->shape.column_count; i++)
        has_text |= listing->shape.columns[i].type == TYPE_TEXT;
    while (ok && has_text && !listing_is_done(listing)) {
        Arena scratch = arena_make(&request->task.budget);
        uint64_t rows_before = listing->at.sent;
        Table batch;
        ok = page_read_chunk(page, &scratch, &batch, error) && writer_fits_cells(&batch, rows_before, error);
        arena_free(&scratch);
    }
    listing->at = start;
    return ok;
}

typedef struct {
    Arena arena;
    Buffer bytes;
    RowListing listing;
    Db *db;
} DownloadChunk;

typedef struct {
    const Page *page;
    DownloadChunk chunks[MOST_CHUNKS_AT_ONCE];
} DownloadRound;

bool download_can_spread(const Page *page) {
    return (page->format == WRITE_CSV || page->format == WRITE_NDJSON) && listing_is_numbered(&page->listing);
}

static bool make_chunk(void *context, size_t part, Error *error) {
    DownloadRound *round = context;
    DownloadChunk *chunk = &round->chunks[part];
    Table batch;
    return listing_next(&chunk->listing, chunk->db, SIZE_MAX, &chunk->arena, &batch, error) &&
           writer_add_apart(round->page->writer, &batch, &chunk->bytes, error);
}

/* Gives the number of chunks. The first has the request's connection, and the rest only such as are spare:
 * half of the pool is left for look-ups. */
static size_t deal_chunks(DownloadRound *round, Db *db) {
    Request *request = round->page->request;
    RowListing listing = round->page->listing;
    size_t count = 0, most = MIN(parallel_core_count(), MOST_CHUNKS_AT_ONCE);
    while (db) {
        DownloadChunk *chunk = &round->chunks[count++];
        *chunk = (DownloadChunk){arena_make(&request->task.budget), .listing = listing, .db = db};
        chunk->bytes = buffer_make(&chunk->arena);
        listing.at.key += (int64_t)listing.chunk_rows;
        listing.at.sent += (int64_t)listing.chunk_rows;
        PoolFigures pool = pool_figures(service_pool(request->service));
        bool wants_more = count < most && pool.in_use < pool.size / 2 && !listing_is_done(&listing);
        db = wants_more ? pool_try_take(service_pool(request->service), &request->task) : NULL;
    }
    return count;
}

bool download_spread(Page *page, Error *error) {
    Request *request = page->request;
    Db *db = request_database(request, error);
    if (!db)
        return false;
    DownloadRound round = {page};
    size_t count = deal_chunks(&round, db);
    bool ok = task_check(&request->task, error) && parallel_run(count, make_chunk, &round, error);
    request_release_database(request);
    for (size_t part = 0; part < count; part++) {
        DownloadChunk *chunk = &round.chunks[part];
        if (part)
            pool_give(service_pool(request->service), chunk->db);
        if (ok) {
            buffer_add(&page->out, buffer_text(&chunk->bytes));
            page->listing.at = chunk->listing.at;
        }
        arena_free(&chunk->arena);
    }
    page->rows_written = page->listing.at.sent;
    page->has_rows_ended = listing_is_done(&page->listing);
    return ok;
}
