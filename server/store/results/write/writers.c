#include "store/results/write/writers.h"
#include "base/parallel.h"

enum { MAX_LANES = 4 };

typedef struct {
    Db *db;
    Pool *pool;
    Task *task;
    LaneWork *work;
    void *context;
    size_t count;
    atomic_size_t next;
} Lanes;

static bool run_lane(void *context, size_t lane, Error *error) {
    Lanes *lanes = context;
    if (lanes->next >= lanes->count)
        return true;
    Db *db = lane ? pool_try_take(lanes->pool, lanes->task) : lanes->db;
    bool ok = true;
    for (size_t piece; db && ok && (piece = lanes->next++) < lanes->count;)
        ok = lanes->work(lanes->context, piece, db, error);
    if (!ok)
        lanes->next = lanes->count;
    if (lane)
        pool_give(lanes->pool, db);
    return ok;
}

bool lanes_run(Db *db, Pool *pool, Task *task, size_t count, LaneWork *work, void *context, Error *error) {
    Lanes lanes = {db, pool, task, work, context, count};
    size_t lane_count = count < MAX_LANES ? count : MAX_LANES;
    return !count || parallel_wait(lane_count, lane_count, run_lane, &lanes, error);
}
