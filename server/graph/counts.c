/* Counts the nodes that each node reaches. Adding up its targets' counts would count a shared node twice, and
 * a search from every node is quadratic, so each node takes the cheapest of three ways:
 *
 * 1. Adding. Call a node sealed if it and all that it reaches have just one edge coming in. No other route
 * leads into it, so the targets' counts can be added if at most one target is not sealed.
 * 2. A search, which adds the count of each sealed node that it meets without entering it.
 * 3. Sweeps, for all nodes, once the searches have cost as much as those would. A sweep gives each of 256
 * nodes a bit, and passes over the graph once, joining each node's targets' bits. */
#include "graph/counts.h"

enum { SWEEP_NODES = 256 };

typedef struct {
    uint64_t words[SWEEP_NODES / 64];
} NodeSet;

typedef struct {
    Task *task;
    const Graph *graph;
    uint32_t *counts;
    uint8_t *ways_in; /* 0, 1, or 2 for more */
    bool *is_sealed;
    uint32_t *seen_from;
    uint32_t *queue;
    size_t work;
} ReachCounter;

static bool count_by_search(ReachCounter *counter, uint32_t origin, Error *error) {
    const Graph *graph = counter->graph;
    uint32_t queued = 1;
    uint32_t sealed = 0;
    counter->queue[0] = counter->seen_from[origin] = origin;
    for (uint32_t next = 0; next < queued; next++) {
        uint32_t node = counter->queue[next];
        if (!graph_tick(counter->task, &counter->work, graph, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            if (!edge_is_open(graph, edge) || counter->seen_from[target] == origin)
                continue;
            counter->seen_from[target] = origin;
            if (counter->is_sealed[target])
                sealed += counter->counts[target];
            else
                counter->queue[queued++] = target;
        }
    }
    counter->counts[origin] = queued + sealed;
    return true;
}

static bool count_off_loop(ReachCounter *counter, uint32_t node, Error *error) {
    const Graph *graph = counter->graph;
    uint32_t count = 1;
    uint32_t unsealed = 0;
    for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
        if (edge_is_open(graph, edge)) {
            count += counter->counts[graph->targets[edge]];
            unsealed += !counter->is_sealed[graph->targets[edge]];
        }
    }
    if (unsealed > 1)
        return count_by_search(counter, node, error);
    counter->counts[node] = count;
    counter->is_sealed[node] = !unsealed && counter->ways_in[node] == 1;
    return true;
}

/* All nodes of a loop reach the same ones. */
static bool count_on_loop(ReachCounter *counter, uint32_t node, uint32_t *loop_count, Error *error) {
    if (*loop_count)
        counter->counts[node] = *loop_count;
    else if (!count_by_search(counter, node, error))
        return false;
    *loop_count = counter->counts[node];
    return true;
}

static bool is_past_limit(const ReachCounts *counts) {
    return counts->limit && counts->total > counts->limit;
}

/* Nodes take turns so that each comes after those that it reaches, loops aside. This gives a node's turn, and
 * also the node of a turn. */
static uint32_t turn_of(const Graph *graph, const ReachCounts *counts, uint32_t node) {
    return counts->runs_down ? graph->node_count - 1 - node : node;
}

/* Adds what each node reaches among those whose turns are the SWEEP_NODES from `first`. */
static bool sweep(ReachCounter *counter, uint32_t first, NodeSet *sets, ReachCounts *out, Error *error) {
    const Graph *graph = counter->graph;
    for (uint32_t turn = first; turn < graph->node_count; turn++) {
        uint32_t node = turn_of(graph, out, turn);
        NodeSet set = {0};
        if (!graph_tick(counter->task, &counter->work, graph, node, error))
            return false;
        if (turn - first < SWEEP_NODES)
            set.words[(turn - first) / 64] = UINT64_C(1) << (turn - first) % 64;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t earlier = turn_of(graph, out, graph->targets[edge]);
            if (earlier >= first && edge_is_open(graph, edge))
                for (size_t i = 0; i < COUNT_OF(set.words); i++)
                    set.words[i] |= sets[earlier].words[i];
        }
        sets[turn] = set;
        for (size_t i = 0; i < COUNT_OF(set.words); i++) {
            uint32_t reached = (uint32_t)__builtin_popcountll(set.words[i]);
            out->counts[node] += reached;
            out->total += reached;
        }
    }
    return true;
}

static bool count_by_sweeps(ReachCounter *counter, Arena *scratch, ReachCounts *out, Error *error) {
    uint32_t count = counter->graph->node_count;
    NodeSet *sets = NEW(scratch, NodeSet, count, error);
    if (!sets)
        return false;
    memset(out->counts, 0, count * sizeof *out->counts);
    out->total = 0;
    for (size_t first = 0; first < count && !is_past_limit(out); first += SWEEP_NODES)
        if (!sweep(counter, (uint32_t)first, sets, out, error))
            return false;
    return true;
}

static bool count_all(ReachCounter *counter, Arena *scratch, const Loops *loops, ReachCounts *out,
                      Error *error) {
    const Graph *graph = counter->graph;
    size_t sweep_work =
        (graph->node_count / SWEEP_NODES + 1) * ((size_t)graph->node_count + graph->edge_count);
    uint32_t *loop_counts = NEW(scratch, uint32_t, loops->count, error);
    if (!loop_counts)
        return false;
    for (uint32_t turn = 0; turn < graph->node_count && !is_past_limit(out); turn++) {
        uint32_t node = turn_of(graph, out, turn);
        uint32_t loop = loop_of(loops, node);
        if (!loops->count && counter->work > sweep_work)
            return count_by_sweeps(counter, scratch, out, error);
        if (!task_tick(counter->task, turn, error) ||
            !(loop == NO_LOOP ? count_off_loop(counter, node, error)
                              : count_on_loop(counter, node, &loop_counts[loop], error)))
            return false;
        out->total += out->counts[node];
    }
    return true;
}

bool reach_count(Task *task, Arena *arena, const Graph *graph, const Loops *loops, ReachCounts *out,
                 Error *error) {
    uint32_t count = graph->node_count;
    Arena scratch = arena_make(arena->budget);
    ReachCounter counter = {.task = task,
                            .graph = graph,
                            .counts = NEW(arena, uint32_t, count, error),
                            .ways_in = NEW(&scratch, uint8_t, count, error),
                            .is_sealed = NEW(&scratch, bool, count, error),
                            .seen_from = new_unset(&scratch, count, error),
                            .queue = NEW(&scratch, uint32_t, count, error)};
    bool ok = counter.counts && counter.ways_in && counter.is_sealed && counter.seen_from && counter.queue;
    for (uint32_t edge = 0; ok && edge < graph->edge_count; edge++)
        if (edge_is_open(graph, edge) && counter.ways_in[graph->targets[edge]] < 2)
            counter.ways_in[graph->targets[edge]]++;
    out->counts = counter.counts;
    out->total = 0;
    ok = ok && count_all(&counter, &scratch, loops, out, error);
    arena_free(&scratch);
    return ok;
}
