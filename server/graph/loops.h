/* Loops: groups of two or more nodes that all reach one another. */
#pragma once

#include "graph/graph.h"

#define NO_LOOP UINT32_MAX

typedef struct {
    uint32_t *numbers; /* by node: its loop, or NO_LOOP. NULL when there are no loops */
    uint32_t count;
} Loops;

static inline uint32_t loop_of(const Loops *loops, uint32_t node) {
    return loops->numbers ? loops->numbers[node] : NO_LOOP;
}

static inline bool share_loop(const Loops *loops, uint32_t a, uint32_t b) {
    return loop_of(loops, a) != NO_LOOP && loop_of(loops, a) == loop_of(loops, b);
}

MUST_USE bool loops_find(Task *task, Arena *arena, const Graph *graph, Loops *out, Error *error);

/* Closes edges until no loop is left, in three rounds that each take only edges still on a loop: those into
 * level 0, those to a shallower level, those within a level. `is_closed` is the graph's own, and `loops` are
 * its loops beforehand. */
MUST_USE bool loops_cut(Task *task, const Graph *graph, const Loops *loops, const uint32_t *levels,
                        bool *is_closed, Error *error);

/* Writes the nodes of a shortest loop through `origin`, which is on one, from it and back to it. On a tie,
 * earlier edges win. `previous` is by node, and NO_NODE for all that `origin` reaches; `out` has room for
 * one more than those. Gives the number written, or 0 on failure. */
MUST_USE size_t loop_shortest(Task *task, const Graph *graph, uint32_t origin, uint32_t *previous,
                              uint32_t *out, Error *error);
