/* Amounts climb as they would without loops, with each loop taken as one unit. A unit is ready once every
 * edge from below has brought its amount. A loop then solves its system (system.h), which gives each member
 * the sum over all walks from it, and that goes on up.
 *
 * Any walk from a node is some number of round trips, and then a walk that does not come back. So dividing by
 * the sum over the round trips leaves just the walks that count. */
#include "graph/walks/walks.h"

#include <assert.h>

/* Checks every size before any work is done. */
static bool place_members(Walks *walks, Error *error) {
    for (uint32_t loop = 0; loop < walks->loops.count; loop++) {
        walks->failed_loop = loop;
        if (walks_loop_size(walks, loop) > MAX_SOLVED_LOOP)
            return FAIL(error, ERROR_ROUTES_OVER_LOOP, "a loop is too large to solve");
        for (uint32_t place = 0; place < walks_loop_size(walks, loop); place++)
            walks->places[walks->members.rows[walks->members.starts[loop] + place]] = place;
    }
    return true;
}

static LoopEdges list_inner_edges(const Walks *walks, uint32_t loop, LoopEdge *edges) {
    const Graph *upward = &walks->upward;
    LoopEdges list = {walks_loop_size(walks, loop), edges};
    for (uint32_t place = 0; place < list.size; place++) {
        uint32_t node = walks->members.rows[walks->members.starts[loop] + place];
        for (uint32_t edge = upward->starts[node]; edge < upward->starts[node + 1]; edge++)
            if (loop_of(&walks->loops, upward->targets[edge]) == loop)
                edges[list.edge_count++] = (LoopEdge){walks->places[upward->targets[edge]], place,
                                                      walks->weights[upward->labels[edge]]};
    }
    return list;
}

static bool solve_loops(Task *task, Arena *arena, Walks *walks, Error *error) {
    uint32_t node_count = walks->upward.node_count;
    LoopEdge *edges = NEW(arena, LoopEdge, walks->upward.edge_count, error);
    walks->places = NEW(arena, uint32_t, node_count, error);
    walks->systems = NEW(arena, LoopSystem, walks->loops.count, error);
    if (!edges || !walks->places || !walks->systems ||
        !keys_members(task, arena, walks->loops.numbers, node_count, walks->loops.count, &walks->members,
                      error))
        return false;
    if (!place_members(walks, error))
        return false;
    for (uint32_t loop = 0; loop < walks->loops.count; loop++) {
        walks->failed_loop = loop;
        if (!task_check(task, error) ||
            !system_factor(task, arena, list_inner_edges(walks, loop, edges), &walks->systems[loop], error))
            return false;
    }
    arena_release(arena, edges);
    return true;
}

bool walks_solve(Task *task, Arena *arena, const Graph *graph, Walks *out, Error *error) {
    assert(!graph->is_closed);
    if (!graph_reverse(task, arena, graph, &out->upward, error))
        return false;
    return !out->loops.count || solve_loops(task, arena, out, error);
}

bool walk_totals_start(WalkTotals *totals, Task *task, Arena *arena, const Walks *walks, Error *error) {
    size_t count = walks->upward.node_count, largest = count < MAX_SOLVED_LOOP ? count : MAX_SOLVED_LOOP;
    *totals = (WalkTotals){task,
                           walks,
                           NEW(arena, Precise, count, error),
                           NEW(arena, uint32_t, count, error),
                           NEW(arena, uint32_t, count, error),
                           NEW(arena, Precise, largest, error),
                           NEW(arena, Lanes, largest, error)};
    return totals->amounts && totals->waiting && totals->ready && totals->loop_amounts && totals->spare;
}

/* A loop's first member stands for it. */
static uint32_t unit_of(const Walks *walks, uint32_t node) {
    uint32_t loop = loop_of(&walks->loops, node);
    return loop == NO_LOOP ? node : walks->members.rows[walks->members.starts[loop]];
}

/* Adds `amount` to the node's parents outside its unit, and lists the units that this makes ready. */
static void hand_up(WalkTotals *totals, uint32_t node, Precise amount, uint32_t *ready_count) {
    const Walks *walks = totals->walks;
    const Graph *upward = &walks->upward;
    for (uint32_t edge = upward->starts[node]; edge < upward->starts[node + 1]; edge++) {
        uint32_t parent = upward->targets[edge];
        if (share_loop(&walks->loops, node, parent))
            continue;
        totals->amounts[parent] =
            precise_add_product(totals->amounts[parent], walks->weights[upward->labels[edge]], amount);
        if (--totals->waiting[unit_of(walks, parent)] == 0)
            totals->ready[(*ready_count)++] = unit_of(walks, parent);
    }
}

static bool climb_loop(WalkTotals *totals, uint32_t loop, uint32_t *ready_count, Error *error) {
    const Walks *walks = totals->walks;
    const LoopSystem *system = &walks->systems[loop];
    const uint32_t *members = &walks->members.rows[walks->members.starts[loop]];
    Precise *sums = totals->loop_amounts;
    for (uint32_t place = 0; place < system->size; place++)
        sums[place] = totals->amounts[members[place]];
    size_t products = system_solve(system, sums, totals->spare);
    for (uint32_t place = 0; place < system->size; place++) {
        hand_up(totals, members[place], sums[place], ready_count);
        totals->amounts[members[place]] = precise_divide(sums[place], system_returns(system, place));
    }
    return products < 1024 || task_check(totals->task, error);
}

bool walk_totals_climb(WalkTotals *totals, const uint32_t *nodes, uint32_t count, Error *error) {
    const Walks *walks = totals->walks;
    const Graph *upward = &walks->upward;
    for (uint32_t i = 0; i < count; i++) {
        if (!graph_tick(totals->task, &totals->work, upward, nodes[i], error))
            return false;
        for (uint32_t edge = upward->starts[nodes[i]]; edge < upward->starts[nodes[i] + 1]; edge++)
            if (!share_loop(&walks->loops, nodes[i], upward->targets[edge]))
                totals->waiting[unit_of(walks, upward->targets[edge])]++;
    }
    uint32_t ready_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (unit_of(walks, nodes[i]) == nodes[i] && !totals->waiting[nodes[i]])
            totals->ready[ready_count++] = nodes[i];
    for (uint32_t next = 0; next < ready_count; next++) {
        uint32_t node = totals->ready[next];
        uint32_t loop = loop_of(&walks->loops, node);
        if (!graph_tick(totals->task, &totals->work, upward, node, error))
            return false;
        if (loop == NO_LOOP)
            hand_up(totals, node, totals->amounts[node], &ready_count);
        else if (!climb_loop(totals, loop, &ready_count, error))
            return false;
    }
    return true;
}
