/* Directed graphs as compressed adjacency arrays, and breadth-first search over them. Nodes and edges are
 * numbers from 0. No graph has an edge twice, or one from a node to itself. */
#pragma once

#include "base/task.h"

#define NO_NODE UINT32_MAX
#define ANY_DEPTH UINT32_MAX

/* The edges out of node n are those from starts[n] up to starts[n + 1]. */
typedef struct {
    uint32_t node_count;
    uint32_t edge_count;
    const uint32_t *starts;
    const uint32_t *targets; /* by edge */
    const uint32_t *labels;  /* by edge: what it was made from */
    const bool *is_closed;   /* by edge: whether searches pass it over. NULL when none is */
} Graph;

static inline bool edge_is_open(const Graph *graph, uint32_t edge) {
    return !graph->is_closed || !graph->is_closed[edge];
}

static inline uint32_t graph_open_degree(const Graph *graph, uint32_t node) {
    uint32_t count = graph->starts[node + 1] - graph->starts[node];
    for (uint32_t edge = graph->starts[node]; graph->is_closed && edge < graph->starts[node + 1]; edge++)
        count -= graph->is_closed[edge];
    return count;
}

/* Adds a visit to `node` and its edges to `*work`, and calls task_check whenever enough has been done. */
MUST_USE static inline bool graph_tick(Task *task, size_t *work, const Graph *graph, uint32_t node,
                                       Error *error) {
    size_t before = *work;
    *work += 1 + graph->starts[node + 1] - graph->starts[node];
    return before >> 16 == *work >> 16 || task_check(task, error);
}

/* Item i stands for an edge from sources[i] to targets[i], unless either is NO_NODE. */
typedef struct {
    const uint32_t *sources;
    const uint32_t *targets;
    const uint32_t *order; /* the items, in the order that each node's edges are to have. NULL: by number */
    size_t count;
} EdgeList;

/* Labels each edge with its item. */
MUST_USE bool graph_build(Task *task, Arena *arena, uint32_t node_count, EdgeList list, Graph *out,
                          Error *error);

/* The open edges turned around, each labelled with its number in `graph`. */
MUST_USE bool graph_reverse(Task *task, Arena *arena, const Graph *graph, Graph *out, Error *error);

/* Some of a graph's nodes, under new numbers. */
typedef struct {
    const uint32_t *nodes;   /* by new number: the old one */
    const uint32_t *numbers; /* by old number: the new one, or NO_NODE */
    uint32_t count;
} Renumbering;

/* Those nodes and the edges among them, with their labels and flags. */
MUST_USE bool graph_renumber(Task *task, Arena *arena, const Graph *graph, Renumbering chosen, Graph *out,
                             Error *error);

/* The node that each edge leaves. */
MUST_USE uint32_t *graph_sources(Arena *arena, const Graph *graph, Error *error);

/* For each label, the open edge that has it, or NO_NODE. */
MUST_USE uint32_t *graph_edges_by_label(Arena *arena, const Graph *graph, size_t label_count, Error *error);

void graph_release(Arena *arena, Graph *graph);

/* An array that holds NO_NODE throughout. */
MUST_USE uint32_t *new_unset(Arena *arena, size_t count, Error *error);

/* A breadth-first search along the open edges: seed it with nodes at distance 0, then spread it. It can be
 * seeded and spread again, and never goes back to what it has found.  */
typedef struct {
    uint32_t *distances; /* by node; NO_NODE until it is found */
    uint32_t *found;     /* in order */
    uint32_t count;
    uint32_t spread_count;
    bool was_stopped; /* the depth limit left a node out */
} BreadthSearch;

MUST_USE bool search_start(BreadthSearch *search, Arena *arena, uint32_t node_count, Error *error);
void search_clear(BreadthSearch *search);
void search_release(BreadthSearch *search, Arena *arena);

static inline bool search_has(const BreadthSearch *search, uint32_t node) {
    return search->distances[node] != NO_NODE;
}

static inline void search_seed(BreadthSearch *search, uint32_t node) {
    if (!search_has(search, node)) {
        search->distances[node] = 0;
        search->found[search->count++] = node;
    }
}

MUST_USE bool search_spread(BreadthSearch *search, Task *task, const Graph *graph, uint32_t max_depth,
                            Error *error);

/* Each node's longest distance from one that no open edge enters. The open edges form no loop. */
MUST_USE uint32_t *graph_longest_distances(Task *task, Arena *arena, const Graph *graph, Error *error);
