/* Reading stored rows back, a chunk at a time. A listing holds no connection between chunks, and its bookmark
 * alone says where to go on, so a late chunk costs what the first does. */
#pragma once

#include "store/pg/connections.h"
#include "store/results/read/cache.h"

#define TOTAL_UNKNOWN (-1)

typedef struct {
    int64_t key; /* where the next row is; each kind of listing gives these two its own meaning */
    int64_t offset;
    int64_t sent;
    int64_t total; /* known after the first chunk, at the latest */
} Bookmark;

typedef struct RowListing RowListing;

struct RowListing {
    /* Set by the caller of a list_* function. The listing borrows from `job`. */
    Task *task;
    Arena *arena;
    StoredJob *job;
    const Connections *connections; /* these two are for an output on an engine */
    int64_t wanted;                 /* rows at a time; 0 for all, and INT64_MAX for all in one pass */

    /* Set by that function. Change `at` to an earlier bookmark to go on from there. */
    Table shape;
    Bookmark at;
    size_t chunk_rows;
    uint64_t source_rows; /* of what it chooses from, if it may leave the total unknown */
    bool scans;           /* even for a few rows, a fetch may go through all of those */
    /* Gives up to `most` rows, and none only at the end. Moves the key, and sets an unknown total. */
    bool (*fetch)(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error);
    void *state;
    Trino *trino; /* NULL unless it reads one */
};

/* Releases the job too. */
void listing_close(RowListing *listing);

static inline bool listing_is_done(const RowListing *listing) {
    return listing->at.total != TOTAL_UNKNOWN && listing->at.sent >= listing->at.total;
}

/* Whether giving the next `wanted` rows may take much longer than a look-up does. */
bool listing_is_long(const RowListing *listing, int64_t wanted);

/* The next rows: at most `most`, and fewer where they are large. `arena` is for them alone. */
MUST_USE bool listing_next(RowListing *listing, Db *db, size_t most, Arena *arena, Table *out, Error *error);

/* ---- For the files that make listings ---- */

/* How many rows of `table` make a chunk, when each has `extra_bytes` beside its own. */
size_t stored_chunk_rows(const StoredTable *table, uint64_t extra_bytes);

/* A table of `shape` with room for its values. */
MUST_USE bool stored_allocate(Arena *arena, const Table *shape, size_t rows, Table *out, Error *error);

/* Copies the first columns of a binary result into a table of `shape`. */
MUST_USE bool stored_decode(const DbResult *result, const Table *shape, Arena *arena, Table *out,
                            Error *error);

/* An integer column of a binary result. */
int64_t stored_integer(const DbResult *result, size_t row, size_t column);
