#include "store/results/write/writers.h"
#include "base/parallel.h"

enum { MAX_WRITERS = 4 };

typedef struct {
    WriterConnections writers;
    WriterWork *work;
    void *context;
    size_t count;
    atomic_size_t next;
} SharedWork;

/* Writer 0 has the caller's connection, so the work gets done even when the pool has none to spare. */
static bool run_writer(void *context, size_t writer, Error *error) {
    SharedWork *shared = context;
    const WriterConnections *writers = &shared->writers;
    if (shared->next >= shared->count)
        return true;
    Db *db = writer ? pool_try_take(writers->pool, writers->task) : writers->db;
    bool ok = true;
    for (size_t piece; db && ok && (piece = shared->next++) < shared->count;)
        ok = shared->work(shared->context, piece, db, error);
    if (!ok)
        shared->next = shared->count;
    if (writer)
        pool_give(writers->pool, db);
    return ok;
}

bool writers_run(WriterConnections writers, size_t count, WriterWork *work, void *context, Error *error) {
    SharedWork shared = {writers, work, context, count};
    size_t writer_count = count < MAX_WRITERS ? count : MAX_WRITERS;
    return !count || parallel_wait(writer_count, writer_count, run_writer, &shared, error);
}
