/* Finds all ancestors of some nodes, each once, without always visiting them all.
 *
 * The graph has no loop, and its edges lead to lower numbers. The nodes that wait to be visited are the
 * frontier. The climb always takes the highest number among them and adds its parents, and it stops as soon
 * as only one node waits. All remaining ancestors are that node and its own, so the caller can leave its
 * amount there, to go on up with that node's. In a ladder of diamonds this makes the work linear, where the
 * closure is quadratic. */
#pragma once

#include "graph/forest.h"

/* The forest that each node's highest-numbered parent draws, numbered depth-first. */
MUST_USE bool span_forest(Task *task, Arena *arena, const Graph *upward, Forest *out, Error *error);

typedef struct {
    Task *task;
    const Graph *upward;
    Forest forest;
    uint32_t *heap; /* the highest number first */
    uint32_t heap_count;
    bool *is_waiting;
    size_t work;

    /* After a climb, each node at or above a seed is either in `passed`, or at or above `last`. */
    uint32_t *passed;
    uint32_t passed_count;
    uint32_t last; /* NO_NODE if there was no seed */
} Frontier;

MUST_USE bool frontier_start(Frontier *frontier, Task *task, Arena *arena, const Graph *upward, Error *error);
void frontier_seed(Frontier *frontier, uint32_t node);
void frontier_seed_parents(Frontier *frontier, uint32_t node);

/* Uses up the seeds. */
MUST_USE bool frontier_climb(Frontier *frontier, Error *error);
