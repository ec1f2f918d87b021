/* Finds loops as Tarjan's algorithm finds strongly connected components.
 *
 * A depth-first walk numbers the nodes as it visits them, and keeps those whose group is not yet known on a
 * stack. Each visit remembers the lowest number on that stack that it has reached. A visit that ends without
 * having reached any below its own is the first of its group, and the group is all that the stack holds from
 * there up. The visits in progress are kept in an array, so depth costs no call stack. */
#include "graph/loops.h"

#include <assert.h>

/* A visit number above all others, so that a finished node never lowers a caller's `lowest`. */
#define FINISHED UINT32_MAX

typedef struct {
    uint32_t node;
    uint32_t next_edge;
    uint32_t lowest; /* visit number that it is known to reach */
} PendingVisit;

typedef struct {
    const Graph *graph;
    Loops *loops;
    uint32_t *visits; /* by node; 0 before its visit */
    uint32_t visit_count;
    uint32_t *unfinished;
    uint32_t unfinished_count;
    PendingVisit *calls;
    uint32_t call_count;
} LoopFinder;

static void enter(LoopFinder *finder, uint32_t node) {
    finder->visits[node] = ++finder->visit_count;
    finder->unfinished[finder->unfinished_count++] = node;
    finder->calls[finder->call_count++] =
        (PendingVisit){node, finder->graph->starts[node], finder->visit_count};
}

static void leave(LoopFinder *finder) {
    PendingVisit call = finder->calls[--finder->call_count];
    if (call.lowest < finder->visits[call.node]) {
        PendingVisit *caller = &finder->calls[finder->call_count - 1];
        if (call.lowest < caller->lowest)
            caller->lowest = call.lowest;
        return;
    }
    bool is_alone = finder->unfinished[finder->unfinished_count - 1] == call.node;
    uint32_t loop = is_alone ? NO_LOOP : finder->loops->count++;
    for (uint32_t member = NO_NODE; member != call.node;) {
        member = finder->unfinished[--finder->unfinished_count];
        finder->visits[member] = FINISHED;
        finder->loops->numbers[member] = loop;
    }
}

static void advance(LoopFinder *finder) {
    const Graph *graph = finder->graph;
    PendingVisit *call = &finder->calls[finder->call_count - 1];
    if (call->next_edge == graph->starts[call->node + 1]) {
        leave(finder);
        return;
    }
    uint32_t edge = call->next_edge++;
    uint32_t target = graph->targets[edge];
    if (!edge_is_open(graph, edge))
        return;
    if (!finder->visits[target])
        enter(finder, target);
    else if (finder->visits[target] < call->lowest)
        call->lowest = finder->visits[target];
}

bool loops_find(Task *task, Arena *arena, const Graph *graph, Loops *out, Error *error) {
    *out = (Loops){NEW(arena, uint32_t, graph->node_count, error)};
    LoopFinder finder = {.graph = graph,
                         .loops = out,
                         .visits = NEW(arena, uint32_t, graph->node_count, error),
                         .unfinished = NEW(arena, uint32_t, graph->node_count, error),
                         .calls = NEW(arena, PendingVisit, graph->node_count, error)};
    if (!out->numbers || !finder.visits || !finder.unfinished || !finder.calls)
        return false;
    size_t turn = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!finder.visits[node])
            enter(&finder, node);
        while (finder.call_count) {
            if (!task_tick(task, turn++, error))
                return false;
            advance(&finder);
        }
    }
    arena_release(arena, finder.visits);
    arena_release(arena, finder.unfinished);
    arena_release(arena, finder.calls);
    if (!out->count) {
        arena_release(arena, out->numbers);
        out->numbers = NULL;
    }
    return true;
}

typedef enum { CUT_INTO_TOP, CUT_TO_SHALLOWER, CUT_WITHIN_LEVEL, CUT_ROUNDS } CutRound;

static bool round_cuts(CutRound round, uint32_t from_level, uint32_t to_level) {
    if (round == CUT_INTO_TOP)
        return to_level == 0;
    return round == CUT_TO_SHALLOWER ? to_level < from_level : to_level == from_level;
}

/* An edge that goes one level down is never cut, so every node keeps its level. A loop cannot be made of such
 * edges alone, so none outlasts the rounds. Seeking the loops anew between them spares edges that no longer
 * lie on one. */
bool loops_cut(Task *task, const Graph *graph, const Loops *loops, const uint32_t *levels, bool *is_closed,
               Error *error) {
    assert(is_closed == graph->is_closed);
    Loops left = *loops;
    bool ok = true;
    for (CutRound round = 0; ok && round < CUT_ROUNDS && left.count; round++) {
        Arena scratch = arena_make(&task->budget);
        ok = round == 0 || loops_find(task, &scratch, graph, &left, error);
        for (uint32_t node = 0; ok && node < graph->node_count; node++) {
            for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
                uint32_t target = graph->targets[edge];
                if (share_loop(&left, node, target) && round_cuts(round, levels[node], levels[target]))
                    is_closed[edge] = true;
            }
            ok = task_tick(task, node, error);
        }
        arena_free(&scratch);
    }
    return ok;
}

/* A breadth-first search that ends when it comes back to `origin`. */
size_t loop_shortest(Task *task, const Graph *graph, uint32_t origin, uint32_t *previous, uint32_t *out,
                     Error *error) {
    uint32_t *queue = out;
    size_t count = 0;
    queue[count++] = origin;
    for (size_t next = 0; previous[origin] == NO_NODE; next++) {
        assert(next < count);
        if (!task_tick(task, next, error))
            return 0;
        uint32_t node = queue[next];
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            if (previous[target] == NO_NODE) {
                previous[target] = node;
                queue[count++] = target;
            }
        }
    }
    size_t length = 2;
    for (uint32_t node = previous[origin]; node != origin; node = previous[node])
        length++;
    uint32_t node = origin;
    for (size_t at = length; at-- > 0; node = previous[node])
        out[at] = node;
    return length;
}
