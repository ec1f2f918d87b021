/* Listings of a hierarchy's nodes, for front-ends. */
#pragma once

#include "store/results/read/listing.h"

#define TRAIL_COLUMN "trail" /* text that holds JSON */

typedef enum {
    BROWSE_ID,
    BROWSE_CHILDREN,
    BROWSE_ROOTS,
    BROWSE_SEARCH,
    BROWSE_DESCENDANTS,
    BROWSE_ANCESTORS,
} BrowseKind;

typedef struct {
    BrowseKind kind;
    const char *step;     /* may be NULL when the job has one hierarchy */
    const char *text;     /* the node's id, or what to search for */
    int64_t max_distance; /* at most INT32_MAX */
    bool has_trail;
} BrowseQuery;

/* The first chunk fails with `unknown_node` when there is no such node. */
MUST_USE bool list_nodes(RowListing *listing, BrowseQuery query, Error *error);
