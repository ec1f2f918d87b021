/* What lies above or below a node, where one statement cannot page through it: in a hierarchy that is no
 * forest, or is dated. The edges are loaded once and searched in memory, which costs the same at any depth
 * and is safe among loops. */
#pragma once

#include "store/results/layout/sql.h"
#include "store/results/read/listing.h"

typedef struct {
    uint32_t position;
    uint32_t distance;
    uint32_t link;     /* the ordinal of the link by which it was reached */
    uint32_t parent;   /* that link's upper end, which is the node itself on the way up */
    bool is_only_link; /* no other link leads down to the node */
} ReachedNode;

typedef struct {
    uint32_t start;
    bool goes_up;
    int64_t max_distance;
} ReachQuery;

typedef struct {
    ReachedNode *items; /* the start, then the rest: nearest first, but depth-first down a forest */
    size_t count;
} ReachedNodes;

/* With the listing's job, task and arena. */
MUST_USE bool stored_reach(const RowListing *listing, Db *db, const ChosenTree *chosen, ReachQuery query,
                           ReachedNodes *out, Error *error);
