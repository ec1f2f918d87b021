/* Walking a graph in rounds that grow with the logarithm of its depth.
 *
 * Table number k has a row for each two nodes that a walk of exactly 2^k edges joins. The first is the edges,
 * and each other is the one before joined to itself. Any length is a sum of such powers in just one way, so a
 * chain of joins that takes or leaves each table goes along every walk once. */
#pragma once

#include "sql/core/relation.h"

enum { MAX_JUMPS = 34 };

/* Each table has the columns `parent` and `child`, and with weights `weight`: the sum over those walks. */
typedef struct {
    bool is_forest; /* no node has two parents, so no two walks of one length join the same nodes */
    bool has_loops;
    const char *tables[MAX_JUMPS];
    SqlValue weights[MAX_JUMPS]; /* their `sql` is NULL without weights */
    size_t count;
} Jumps;

/* Goes on from the first table until one is empty, or until only loops keep them from being so. */
MUST_USE bool jumps_make(Sql *sql, Jumps *jumps, uint64_t edge_count, Error *error);

/* Where there are loops: goes on until the tables serve for walks that are `length` longer. */
MUST_USE bool jumps_lengthen(Sql *sql, Jumps *jumps, uint64_t length, Error *error);

/* The nodes on loops or between them, in the column `node`. */
const char *jumps_core(Sql *sql, const Jumps *jumps);

typedef enum { WALK_UP, WALK_DOWN } WalkDirection;

/* Rows of `start`, `node`, the shortest `distance` and the `longest`, and perhaps a weight. */
typedef struct {
    const char *from;
    SqlValue weight;
} Reach;

/* `seeds` selects three columns: what is carried along as `start`, a node, and a distance to count from. */
Reach jumps_walk(Sql *sql, const Jumps *jumps, WalkDirection direction, const char *seeds);

/* In a forest: the rows of `from`, each with the `top` that its `node` leads to, and its `level` below that.
 */
const char *jumps_find_tops(Sql *sql, const Jumps *jumps, const char *from);
