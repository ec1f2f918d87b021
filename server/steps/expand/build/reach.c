/* Rules 3 to 5: the loops, the reached nodes with their tops and levels, and the cuts. */
#include "steps/expand/build/stages.h"

static bool search_from(Draft *draft, Search *search, uint16_t mark, uint32_t max_depth, Error *error) {
    if (!search_start(search, draft->step->scratch, draft->node_count, error))
        return false;
    for (uint32_t node = 0; node < draft->node_count; node++)
        if (draft->marks[node] & mark)
            search_seed(search, node);
    return search_spread(search, draft->step->task, &draft->graph, max_depth, error);
}

/* Each is noted at the first row that gives it a parent on its loop. */
static bool note_loop_nodes(Draft *draft, Error *error) {
    for (uint32_t row = 0; draft->loops.count && row < draft->expansion->rows.row_count; row++) {
        uint32_t node = draft->row_nodes[row];
        if (!task_tick(draft->step->task, row, error))
            return false;
        if (draft->row_parents[row] == NO_NODE || !share_loop(&draft->loops, node, draft->row_parents[row]) ||
            (draft->marks[node] & MARK_NOTED_ON_LOOP))
            continue;
        draft->marks[node] |= MARK_NOTED_ON_LOOP;
        Problem problem = {row, draft->marks[node] & MARK_REPEATED ? CAUSE_SHARED_ID : CAUSE_UNKNOWN};
        if (!problems_note(draft->problems, PROBLEM_CYCLE, problem, error))
            return false;
    }
    return true;
}

static Cause cause_of_being_unreached(const Draft *draft, uint16_t marks) {
    if (marks & MARK_HAS_EDGE)
        return CAUSE_UNKNOWN;
    bool drops = option_choice(draft->step->spec, "orphans", ORPHAN_RULES) == ORPHANS_DROP;
    return drops && (marks & MARK_ORPHAN) ? CAUSE_DROPPED : CAUSE_CONDITION;
}

static bool note_unreached_nodes(Draft *draft, Error *error) {
    Search from_loops;
    if (!search_from(draft, &from_loops, MARK_NOTED_ON_LOOP, ANY_DEPTH, error))
        return false;
    for (uint32_t node = 0; node < draft->node_count; node++) {
        if (!task_tick(draft->step->task, node, error))
            return false;
        if (search_has(&draft->from_roots, node))
            continue;
        draft->expansion->lost_to_loops += !draft->expansion->options.start && search_has(&from_loops, node);
        if (draft->marks[node] & MARK_NOTED_ON_LOOP)
            continue;
        ProblemKind kind = search_has(&from_loops, node) ? PROBLEM_BELOW_CYCLE : PROBLEM_UNREACHED;
        Problem problem = {draft->own_rows[node], cause_of_being_unreached(draft, draft->marks[node])};
        if (!problems_note(draft->problems, kind, problem, error))
            return false;
    }
    for (uint32_t node = 0; node < draft->node_count; node++)
        if (draft->marks[node] & MARK_ORPHAN)
            search_seed(&from_loops, node);
    if (!search_spread(&from_loops, draft->step->task, &draft->graph, ANY_DEPTH, error))
        return false;
    for (uint32_t i = 0; i < from_loops.count; i++)
        if (!search_has(&draft->from_roots, from_loops.found[i]))
            draft->marks[from_loops.found[i]] |= MARK_LOST;
    search_release(&from_loops, draft->step->scratch);
    return true;
}

bool draft_find_loops(Draft *draft, Error *error) {
    Step *step = draft->step;
    if (!search_from(draft, &draft->from_roots, MARK_ROOT, ANY_DEPTH, error))
        return false;
    /* A root can only enter a loop at a node with a second parent. */
    bool reaches_all = draft->from_roots.count == draft->node_count;
    if (reaches_all && !draft->problems->lists[PROBLEM_MULTIPLE_PARENTS].count)
        return true;
    return loops_find(step->task, step->scratch, &draft->graph, &draft->loops, error) &&
           note_loop_nodes(draft, error) && (reaches_all || note_unreached_nodes(draft, error));
}

static bool mark_chosen_starts(Draft *draft, Error *error) {
    Step *step = draft->step;
    size_t row_count = draft->expansion->rows.row_count;
    uint32_t *rows = NEW(step->scratch, uint32_t, row_count, error);
    bool *holds = NEW(step->scratch, bool, row_count, error);
    if (!rows || !holds)
        return false;
    Frame frame = {.rows = {rows}};
    for (uint32_t row = 0; row < row_count; row++)
        if (draft->row_nodes[row] != NO_NODE)
            rows[frame.count++] = row;
    if (!expr_test(draft->expansion->options.start, step->task, &frame, holds, error))
        return blame_option(step, "start", error);
    for (size_t i = 0; i < frame.count; i++)
        if (holds[i])
            draft->marks[draft->row_nodes[rows[i]]] |= MARK_START;
    arena_release(step->scratch, rows);
    return true;
}

static bool find_reached(Draft *draft, Error *error) {
    const ExpandOptions *options = &draft->expansion->options;
    if (options->start && !mark_chosen_starts(draft, error))
        return false;
    for (uint32_t node = 0; node < draft->node_count; node++) {
        if (!options->start && (draft->marks[node] & MARK_ROOT))
            draft->marks[node] |= MARK_START;
        draft->start_count += (draft->marks[node] & MARK_START) != 0;
    }
    if (options->start || options->max_depth != ANY_DEPTH)
        return search_from(draft, &draft->levels, MARK_START, options->max_depth, error);
    draft->levels = draft->from_roots;
    return true;
}

static bool *close_unreached_edges(Draft *draft, Error *error) {
    const Graph *graph = &draft->graph;
    bool *is_closed = NEW(draft->step->scratch, bool, graph->edge_count, error);
    for (uint32_t node = 0; is_closed && node < graph->node_count; node++)
        for (uint32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++)
            is_closed[edge] =
                !search_has(&draft->levels, node) || !search_has(&draft->levels, graph->targets[edge]);
    draft->graph.is_closed = is_closed;
    return is_closed;
}

/* Some start node reaches every reached node, so a start node is a top just when no edge comes from outside
 * into it or into its loop. */
static bool mark_tops(Draft *draft, const Loops *loops, Error *error) {
    const Graph *graph = &draft->graph;
    Arena *scratch = draft->step->scratch;
    bool *node_is_entered = NEW(scratch, bool, graph->node_count, error);
    bool *loop_is_entered = NEW(scratch, bool, loops->count, error);
    if (!node_is_entered || !loop_is_entered)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!task_tick(draft->step->task, node, error))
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
        if ((draft->marks[node] & MARK_START) &&
            !(loop == NO_LOOP ? node_is_entered[node] : loop_is_entered[loop])) {
            draft->marks[node] |= MARK_TOP;
            draft->top_count++;
        }
    }
    arena_release(scratch, node_is_entered);
    return true;
}

static void warn_of_depth(const Draft *draft) {
    Warning warning = {"max_depth_reached", "Raise \"max_depth\", or leave it out, to reach the rest."};
    task_warn(draft->step->task, warning, "nodes further than %u edges from a start node were left out",
              draft->expansion->options.max_depth);
}

bool draft_reach(Draft *draft, Error *error) {
    Step *step = draft->step;
    if (!find_reached(draft, error))
        return false;
    bool *is_closed = NULL;
    if (draft->loops.count || draft->levels.count < draft->node_count) {
        is_closed = close_unreached_edges(draft, error);
        if (!is_closed)
            return false;
    }
    Loops loops = draft->loops;
    if (draft->levels.was_stopped) {
        warn_of_depth(draft);
        /* The limit may have left out a part of a loop. */
        if (loops.count && !loops_find(step->task, step->scratch, &draft->graph, &loops, error))
            return false;
    }
    return mark_tops(draft, &loops, error) &&
           (draft->top_count == draft->start_count ||
            search_from(draft, &draft->levels, MARK_TOP, ANY_DEPTH, error)) &&
           loops_cut(step->task, step->scratch, &draft->graph, &loops, draft->levels.distances, is_closed,
                     error);
}
