#include "steps/rollup/frontier.h"

#include <assert.h>

bool span_forest(Task *task, Arena *arena, const Graph *upward, Forest *out, Error *error) {
    uint32_t count = upward->node_count;
    uint32_t *parents = new_unset(arena, count, error);
    uint32_t *nodes = NEW(arena, uint32_t, count, error);
    uint32_t *tops = NEW(arena, uint32_t, count, error);
    if (!parents || !nodes || !tops)
        return false;
    *out = (Forest){parents, tops};
    for (uint32_t node = 0; node < count; node++) {
        nodes[node] = node;
        for (uint32_t edge = upward->starts[node]; edge < upward->starts[node + 1]; edge++)
            if (parents[node] == NO_NODE || upward->targets[edge] > parents[node])
                parents[node] = upward->targets[edge];
        if (parents[node] == NO_NODE)
            tops[out->top_count++] = node;
    }
    Graph downward;
    EdgeList edges = {.sources = parents, .targets = nodes, .count = count};
    if (!graph_build(task, arena, count, edges, &downward, error) ||
        !forest_number(task, arena, &downward, out, error))
        return false;
    graph_release(arena, &downward);
    arena_release(arena, nodes);
    return true;
}

bool frontier_start(Frontier *frontier, Task *task, Arena *arena, const Graph *upward, Error *error) {
    *frontier = (Frontier){.task = task,
                           .upward = upward,
                           .heap = NEW(arena, uint32_t, upward->node_count, error),
                           .is_waiting = NEW(arena, bool, upward->node_count, error),
                           .passed = NEW(arena, uint32_t, upward->node_count, error)};
    return frontier->heap && frontier->is_waiting && frontier->passed &&
           span_forest(task, arena, upward, &frontier->forest, error);
}

void frontier_seed(Frontier *frontier, uint32_t node) {
    if (frontier->is_waiting[node])
        return;
    frontier->is_waiting[node] = true;
    uint32_t *heap = frontier->heap;
    size_t at = frontier->heap_count++;
    for (; at && heap[(at - 1) / 2] < node; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = node;
}

/* An edge to a further ancestor in the forest reaches nothing new, and would only keep routes apart. */
static bool is_shortcut(const Forest *forest, uint32_t node, uint32_t parent) {
    return parent != forest->parents[node] &&
           forest->positions[node] - forest->positions[parent] < forest->sizes[parent];
}

void frontier_seed_parents(Frontier *frontier, uint32_t node) {
    const Graph *upward = frontier->upward;
    for (uint32_t edge = upward->starts[node]; edge < upward->starts[node + 1]; edge++) {
        assert(upward->targets[edge] < node);
        if (!is_shortcut(&frontier->forest, node, upward->targets[edge]))
            frontier_seed(frontier, upward->targets[edge]);
    }
}

static uint32_t take_highest(Frontier *frontier) {
    uint32_t *heap = frontier->heap;
    uint32_t highest = heap[0], count = --frontier->heap_count, moved = heap[count];
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] < moved)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moved;
    frontier->is_waiting[highest] = false;
    return highest;
}

/* Ancestors have lower numbers, so the highest node that waits is no ancestor of another that does. No route
 * can therefore come back to a node that was passed. */
bool frontier_climb(Frontier *frontier, Error *error) {
    frontier->passed_count = 0;
    while (frontier->heap_count > 1) {
        uint32_t node = take_highest(frontier);
        frontier->passed[frontier->passed_count++] = node;
        frontier_seed_parents(frontier, node);
        if (!task_tick(frontier->task, frontier->work++, error))
            return false;
    }
    frontier->last = frontier->heap_count ? take_highest(frontier) : NO_NODE;
    return task_tick(frontier->task, frontier->work++, error);
}
