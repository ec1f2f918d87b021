/* Sums over the walks of a weighted graph that has loops. A walk may repeat nodes, and weighs the product of
 * its edges' weights. The weight from one node to another is the sum over all walks between them that do not
 * come back to the first: what the first owns of the second, through cross-holdings. */
#pragma once

#include "graph/loops.h"
#include "graph/walks/system.h"
#include "table/keys.h"

enum { MAX_SOLVED_LOOP = 3000, SOLVED_PLACES = 12 };

/* Never changes once it is solved, so threads can share it. */
typedef struct {
    Graph upward;           /* labels are the edges of the graph that was solved */
    const Precise *weights; /* by those labels */
    Loops loops;
    Members members;     /* by loop */
    uint32_t *places;    /* by node: its place among its loop's members */
    LoopSystem *systems; /* by loop */

    /* After a `routes_over_loop`, which is left to the caller to word: the loop that is too large, or whose
     * weights do not die out. */
    uint32_t failed_loop;
} Walks;

static inline uint32_t walks_loop_size(const Walks *walks, uint32_t loop) {
    return walks->members.starts[loop + 1] - walks->members.starts[loop];
}

/* `graph` has no closed edge. The caller has set `out->weights` and `out->loops`. */
MUST_USE bool walks_solve(Task *task, Arena *arena, const Graph *graph, Walks *out, Error *error);

typedef struct {
    Task *task;
    const Walks *walks;
    Precise *amounts; /* by node */
    uint32_t *waiting;
    uint32_t *ready;
    Precise *loop_amounts;
    Lanes *spare;
    size_t work;
} WalkTotals;

MUST_USE bool walk_totals_start(WalkTotals *totals, Task *task, Arena *arena, const Walks *walks,
                                Error *error);

/* `nodes` are some nodes and all that reach them, and the caller has set their `amounts`. Each of those
 * becomes the node's total: its own amount, plus every other's times the weight from the node to it. */
MUST_USE bool walk_totals_climb(WalkTotals *totals, const uint32_t *nodes, uint32_t count, Error *error);
