/* Finds the loops, the reached nodes with their tops and levels, and the edges to cut.
 *
 * Loops are sought in the whole graph, since one that no root reaches is the fault most worth reporting. Then
 * a breadth-first search from the start nodes gives the reached nodes and their levels. The edges that it
 * leaves out are closed, and so are those that are cut, which leaves the open edges without a loop. */
#include "steps/expand/build/stages.h"

static bool search_from(Build *build, BreadthSearch *search, uint16_t mark, uint32_t max_depth,
                        Error *error) {
    if (!search_start(search, build->scratch, build->node_count, error))
        return false;
    for (uint32_t node = 0; node < build->node_count; node++)
        if (build->marks[node] & mark)
            search_seed(search, node);
    return search_spread(search, build->task, &build->graph, max_depth, error);
}

/* Each is noted at the first row that gives it a parent on its loop. */
static bool note_loop_nodes(Build *build, Error *error) {
    for (uint32_t row = 0; build->loops.count && row < build->expansion->rows.row_count; row++) {
        uint32_t node = build->row_nodes[row];
        if (!task_tick(build->task, row, error))
            return false;
        if (build->row_parents[row] == NO_NODE || !share_loop(&build->loops, node, build->row_parents[row]) ||
            (build->marks[node] & MARK_NOTED_ON_LOOP))
            continue;
        build->marks[node] |= MARK_NOTED_ON_LOOP;
        Problem problem = {row, build->marks[node] & MARK_REPEATED ? CAUSE_SHARED_ID : CAUSE_UNKNOWN};
        if (!problems_note(build->problems, build->arena, PROBLEM_CYCLE, problem, error))
            return false;
    }
    return true;
}

static Cause cause_of_being_unreached(const Build *build, uint16_t marks) {
    if (marks & MARK_HAS_EDGE)
        return CAUSE_UNKNOWN;
    bool drops = build->settings->orphans == ORPHANS_DROP;
    return drops && (marks & MARK_ORPHAN) ? CAUSE_DROPPED : CAUSE_CONDITION;
}

static bool note_unreached_nodes(Build *build, Error *error) {
    BreadthSearch from_loops;
    if (!search_from(build, &from_loops, MARK_NOTED_ON_LOOP, ANY_DEPTH, error))
        return false;
    for (uint32_t node = 0; node < build->node_count; node++) {
        if (!task_tick(build->task, node, error))
            return false;
        if (search_has(&build->from_roots, node))
            continue;
        build->expansion->lost_to_loops += !build->settings->start && search_has(&from_loops, node);
        if (build->marks[node] & MARK_NOTED_ON_LOOP)
            continue;
        ProblemKind kind = search_has(&from_loops, node) ? PROBLEM_BELOW_CYCLE : PROBLEM_UNREACHED;
        Problem problem = {build->own_rows[node], cause_of_being_unreached(build, build->marks[node])};
        if (!problems_note(build->problems, build->arena, kind, problem, error))
            return false;
    }
    /* What dropped orphans take with them is lost as well. */
    for (uint32_t node = 0; node < build->node_count; node++)
        if (build->marks[node] & MARK_ORPHAN)
            search_seed(&from_loops, node);
    if (!search_spread(&from_loops, build->task, &build->graph, ANY_DEPTH, error))
        return false;
    for (uint32_t i = 0; i < from_loops.count; i++)
        if (!search_has(&build->from_roots, from_loops.found[i]))
            build->marks[from_loops.found[i]] |= MARK_LOST;
    search_release(&from_loops, build->scratch);
    return true;
}

bool build_find_loops(Build *build, Error *error) {
    if (!search_from(build, &build->from_roots, MARK_ROOT, ANY_DEPTH, error))
        return false;
    /* A root can only enter a loop at a node with a second parent. */
    bool reaches_all = build->from_roots.count == build->node_count;
    if (reaches_all && !build->problems->lists[PROBLEM_MULTIPLE_PARENTS].count)
        return true;
    if (!loops_find(build->task, build->scratch, &build->graph, &build->loops, error))
        return false;
    if (!note_loop_nodes(build, error))
        return false;
    return reaches_all || note_unreached_nodes(build, error);
}

static bool mark_chosen_starts(Build *build, Error *error) {
    size_t row_count = build->expansion->rows.row_count;
    uint32_t *rows = NEW(build->scratch, uint32_t, row_count, error);
    bool *holds = NEW(build->scratch, bool, row_count, error);
    if (!rows || !holds)
        return false;
    Frame frame = {.rows = {rows}};
    for (uint32_t row = 0; row < row_count; row++)
        if (build->row_nodes[row] != NO_NODE)
            rows[frame.count++] = row;
    if (!expr_test(build->settings->start, build->task, &frame, holds, error))
        return blame_option(build->settings->step, "start", error);
    for (size_t i = 0; i < frame.count; i++)
        if (holds[i])
            build->marks[build->row_nodes[rows[i]]] |= MARK_START;
    arena_release(build->scratch, rows);
    return true;
}

static bool find_reached(Build *build, Error *error) {
    const ExpandSettings *settings = build->settings;
    if (settings->start && !mark_chosen_starts(build, error))
        return false;
    for (uint32_t node = 0; node < build->node_count; node++) {
        if (!settings->start && (build->marks[node] & MARK_ROOT))
            build->marks[node] |= MARK_START;
        build->start_count += (build->marks[node] & MARK_START) != 0;
    }
    /* Skipped nodes take up no depth, so the limit waits until they are gone. */
    uint32_t max_depth = settings->skip ? ANY_DEPTH : settings->max_depth;
    if (settings->start || max_depth != ANY_DEPTH)
        return search_from(build, &build->levels, MARK_START, max_depth, error);
    build->levels = build->from_roots;
    return true;
}

static bool *close_unreached_edges(Build *build, Error *error) {
    const Graph *graph = &build->graph;
    bool *is_closed = NEW(build->scratch, bool, graph->edge_count, error);
    for (uint32_t node = 0; is_closed && node < graph->node_count; node++)
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            is_closed[edge] =
                !search_has(&build->levels, node) || !search_has(&build->levels, graph->targets[edge]);
    build->graph.is_closed = is_closed;
    return is_closed;
}

/* Some start node reaches every reached node, so a start node is a top just when no edge comes from outside
 * into it or into its loop. */
static bool mark_tops(Build *build, const Loops *loops, Error *error) {
    const Graph *graph = &build->graph;
    Arena *scratch = build->scratch;
    bool *node_is_entered = NEW(scratch, bool, graph->node_count, error);
    bool *loop_is_entered = NEW(scratch, bool, loops->count, error);
    if (!node_is_entered || !loop_is_entered)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!task_tick(build->task, node, error))
            return false;
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            uint32_t loop = loop_of(loops, target);
            if (edge_is_open(graph, edge) && !share_loop(loops, node, target))
                *(loop == NO_LOOP ? &node_is_entered[target] : &loop_is_entered[loop]) = true;
        }
    }
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t loop = loop_of(loops, node);
        if ((build->marks[node] & MARK_START) &&
            !(loop == NO_LOOP ? node_is_entered[node] : loop_is_entered[loop])) {
            build->marks[node] |= MARK_TOP;
            build->top_count++;
        }
    }
    arena_release(scratch, node_is_entered);
    return true;
}

static void warn_of_depth(const Build *build) {
    Warning warning = {"max_depth_reached", "Raise \"max_depth\", or leave it out, to reach the rest."};
    task_warn(build->task, warning, "nodes further than %u edges from a start node were left out",
              build->settings->max_depth);
}

static bool find_tops_and_cuts(Build *build, Error *error) {
    bool *is_closed = NULL;
    if (build->loops.count || build->levels.count < build->node_count) {
        is_closed = close_unreached_edges(build, error);
        if (!is_closed)
            return false;
    }
    Loops loops = build->loops;
    if (build->levels.was_stopped) {
        warn_of_depth(build);
        /* The limit may have left out a part of a loop. */
        if (loops.count && !loops_find(build->task, build->scratch, &build->graph, &loops, error))
            return false;
    }
    if (!mark_tops(build, &loops, error))
        return false;
    /* Levels count from the tops, so a start node below another one needs them measured again. */
    if (build->top_count < build->start_count &&
        !search_from(build, &build->levels, MARK_TOP, ANY_DEPTH, error))
        return false;
    return loops_cut(build->task, &build->graph, &loops, build->levels.distances, is_closed, error);
}

bool build_reach(Build *build, Error *error) {
    return find_reached(build, error) && find_tops_and_cuts(build, error);
}

bool build_reach_again(Build *build, Error *error) {
    build->top_count = 0;
    return search_from(build, &build->levels, MARK_START, build->settings->max_depth, error) &&
           find_tops_and_cuts(build, error);
}
