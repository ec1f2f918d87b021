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

/* A stretch of the nodes that a search finds. */
typedef struct {
    size_t first;
    ReachedNodes nodes;
    size_t total;
} ReachedStretch;

/* With the listing's job, task and arena. */
MUST_USE bool stored_reach(const RowListing *listing, Db *db, const ChosenTree *chosen, ReachQuery query,
                           ReachedNodes *out, Error *error);

/* The same for paging: gives at least the `count` nodes from the stretch's `first`, as far as there are any.
 */
MUST_USE bool stored_reach_stretch(const RowListing *listing, Db *db, const ChosenTree *chosen,
                                   ReachQuery query, size_t count, ReachedStretch *stretch, Error *error);
