/* A graph's closure as spans, which are usually about two for each node.
 *
 * Number a spanning forest depth-first, in which each node hangs by a shortest route from a top. Whatever
 * reaches a node also reaches its subtree, which is a run of positions, and is one step further from each
 * level of it. So one span can stand for all those pairs. Where the ancestor has a shorter way to some node
 * of the subtree, that node's own subtree gets another span, and the first is split around it. Each pair of
 * the closure then lies in just one span. */
#pragma once

#include "graph/graph.h"

/* The pairs of one ancestor with the nodes at the positions from `first` to `last`. */
typedef struct {
    uint32_t ancestor;
    uint32_t head; /* the position of the node whose subtree holds them all */
    uint32_t first;
    uint32_t last;
    int64_t depth; /* each node's distance from the ancestor is its own depth less this */
} Span;

typedef struct {
    Graph upward;          /* from each node to its parents. It may have loops */
    const uint32_t *order; /* the node at each position */
    const uint32_t *depths;
    const uint32_t *sizes; /* of each node's subtree, itself included */
    bool include_self;
} SpannedGraph;

/* One that has had enough fails without setting `error`. */
typedef struct {
    bool (*put)(void *context, Span span, Error *error);
    void *context;
} SpanSink;

MUST_USE bool spans_send(Task *task, Arena *scratch, const SpannedGraph *graph, SpanSink sink, Error *error);
