/* One pass over the positions keeps a stack of the spans that are open, which are those of the nodes from the
 * top down to the current one. At each node:
 *
 * 1. Open a span for the node itself.
 * 2. If it has a parent outside the forest, search upward, and open a span for each ancestor that has none
 *    open, or whose open one gives the wrong distance. Other nodes have just the ancestors of their parent.
 * 3. Close the spans whose subtrees end here. One that had interrupted another lets that go on.
 *
 * So the work is at most that of listing the closure, and memory holds only the open spans. */
#include "graph/spans.h"

#include "graph/reach.h"

typedef struct {
    Span span;            /* `first` moves on as pieces of it are sent */
    uint32_t interrupted; /* the place of the same ancestor's span further up, or NO_NODE */
} OpenSpan;

typedef struct {
    const SpannedGraph *graph;
    Arena *arena;
    SpanSink sink;
    ReachSearch search;
    uint32_t *places; /* by ancestor: that of its latest span on the stack, or NO_NODE */
    OpenSpan *stack;
    size_t count;
    size_t capacity;
} SpanWalk;

/* Sends what the span has before the position `end`, if anything. */
static bool send_piece(const SpanWalk *walk, Span span, uint32_t end, Error *error) {
    span.last = end - 1;
    return span.first >= end || walk->sink.put(walk->sink.context, span, error);
}

static bool close_spans(SpanWalk *walk, uint32_t position, Error *error) {
    while (walk->count && walk->stack[walk->count - 1].span.last < position) {
        OpenSpan ended = walk->stack[--walk->count];
        if (!send_piece(walk, ended.span, position, error))
            return false;
        walk->places[ended.span.ancestor] = ended.interrupted;
        if (ended.interrupted != NO_NODE)
            walk->stack[ended.interrupted].span.first = position;
    }
    return true;
}

static bool open_span(SpanWalk *walk, uint32_t position, uint32_t ancestor, uint32_t distance, Error *error) {
    const SpannedGraph *graph = walk->graph;
    uint32_t node = graph->order[position], place = walk->places[ancestor];
    Span span = {.ancestor = ancestor,
                 .head = position,
                 .first = position + (ancestor == node && !graph->include_self),
                 .last = position + graph->sizes[node] - 1,
                 .depth = (int64_t)graph->depths[node] - distance};
    if (!RESERVE(walk->arena, walk->stack, walk->capacity, walk->count + 1, error))
        return false;
    if (place != NO_NODE && walk->stack[place].span.depth == span.depth)
        return true;
    if (place != NO_NODE && !send_piece(walk, walk->stack[place].span, position, error))
        return false;
    walk->places[ancestor] = walk->count;
    walk->stack[walk->count++] = (OpenSpan){span, place};
    return true;
}

static bool open_spans(SpanWalk *walk, uint32_t position, Error *error) {
    const SpannedGraph *graph = walk->graph;
    uint32_t node = graph->order[position], parents_in_forest = graph->depths[node] > 0;
    if (graph_open_degree(&graph->upward, node) == parents_in_forest)
        return open_span(walk, position, node, 0, error);
    const ReachSearch *found = &walk->search;
    bool ok = reach_from(&walk->search, node, error);
    for (uint32_t place = 0; ok && place < found->count; place++)
        ok = open_span(walk, position, found->nodes[place], found->distances[place], error);
    return ok;
}

bool spans_send(Task *task, Arena *scratch, const SpannedGraph *graph, SpanSink sink, Error *error) {
    uint32_t count = graph->upward.node_count;
    SpanWalk walk = {graph, scratch, sink, .places = new_unset(scratch, count, error)};
    if (!walk.places || !reach_start(&walk.search, task, scratch, &graph->upward, (RouteMeasures){0}, error))
        return false;
    for (uint32_t position = 0; position < count; position++) {
        if (!task_tick(task, position, error) || !open_spans(&walk, position, error))
            return false;
        if (!close_spans(&walk, position + 1, error))
            return false;
    }
    return true;
}
