/* Reachability in a hierarchy that is no forest. Its edges are loaded once and searched in memory, which
 * costs the same at any depth and is safe among loops. */
#pragma once

#include "store/results/read/cache.h"

typedef struct {
    uint32_t position;
    uint32_t distance;
} Reached;

typedef struct {
    uint32_t start;
    bool goes_up;
    int64_t max_distance;
} ReachQuery;

typedef struct {
    const Reached *items; /* nearest first, without the start */
    size_t count;
} Reach;

MUST_USE bool stored_reach(Db *db, Task *task, Arena *arena, StoredJob *job, const StoredTree *tree,
                           ReachQuery query, Reach *out, Error *error);
