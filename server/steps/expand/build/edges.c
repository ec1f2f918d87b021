/* Decides which nodes are roots and which rows give edges, and draws the graph.
 *
 * Every row starts out with the parent that it names. Each test that it fails (it names itself or a missing
 * parent, fails `condition`, or repeats an edge) sets that parent to NO_NODE. The rows that still have one
 * are the edges. Roots are settled first, so that `condition` never makes a new one. */
#include "steps/expand/build/stages.h"
#include "steps/expand/build/verdicts.h"
#include "table/keys.h"

static bool note(Build *build, ProblemKind kind, uint32_t row, Error *error) {
    return problems_note(build->problems, build->arena, kind, (Problem){.row = row}, error);
}

static bool read_row(Build *build, uint32_t row, Error *error) {
    uint32_t node = build->row_nodes[row];
    uint32_t parent = build->row_parents[row];
    if (node == NO_NODE && column_is_null(&build->problems->ids, row))
        return note(build, PROBLEM_MISSING_ID, row, error);
    if (node == NO_NODE)
        return problems_note(build->problems, build->arena, PROBLEM_INVALID_PERIOD,
                             (Problem){row, CAUSE_REVERSED_PERIOD}, error);
    uint16_t *marks = &build->marks[node];
    if (build->own_rows[node] == NO_ROW) {
        build->own_rows[node] = row;
    } else {
        build->repeats_ids = true;
        if (!build->settings->roles.is_edge_list) {
            *marks |= MARK_REPEATED;
            Problem problem = {row, CAUSE_SAME_ID, build->own_rows[node]};
            if (!problems_note(build->problems, build->arena, PROBLEM_DUPLICATE_ID, problem, error))
                return false;
        }
    }
    if (build->is_root_row[row]) {
        *marks |= MARK_ROOT;
    } else if (parent == node) {
        build->row_parents[row] = NO_NODE;
        return note(build, PROBLEM_SELF_PARENT, row, error);
    } else if (parent == NO_NODE) {
        *marks |= MARK_ORPHAN;
        return note(build, PROBLEM_ORPHAN, row, error);
    } else {
        *marks |= MARK_NAMES_PARENT;
    }
    return true;
}

bool build_find_roots(Build *build, Error *error) {
    uint32_t rows = (uint32_t)build->expansion->rows.row_count;
    build->marks = NEW(build->scratch, uint16_t, build->node_count, error);
    build->own_rows = new_unset(build->scratch, build->node_count, error);
    if (!build->marks || !build->own_rows)
        return false;
    for (uint32_t row = 0; row < rows; row++)
        if (!task_tick(build->task, row, error) || !read_row(build, row, error))
            return false;
    for (uint32_t row = rows; row-- > 0;)
        if (build->is_root_row[row] && build->row_nodes[row] != NO_NODE)
            build->own_rows[build->row_nodes[row]] = row;
    bool roots_orphans = build->settings->orphans == ORPHANS_ROOT;
    for (uint32_t node = 0; node < build->node_count; node++) {
        uint16_t *marks = &build->marks[node];
        if (*marks & (MARK_ROOT | MARK_NAMES_PARENT))
            *marks &= ~MARK_ORPHAN;
        else if (!(*marks & MARK_ORPHAN) || roots_orphans)
            *marks |= MARK_ROOT;
    }
    return true;
}

static bool apply_condition(Build *build, Error *error) {
    size_t row_count = build->expansion->rows.row_count;
    uint32_t *rows = NEW(build->scratch, uint32_t, row_count, error);
    uint32_t *parent_rows = NEW(build->scratch, uint32_t, row_count, error);
    bool *holds = NEW(build->scratch, bool, row_count, error);
    build->fails_condition = NEW(build->scratch, bool, row_count, error);
    if (!rows || !parent_rows || !holds || !build->fails_condition)
        return false;
    Frame frame = {.rows = {rows, parent_rows}};
    for (uint32_t row = 0; row < row_count; row++) {
        if (build->row_parents[row] != NO_NODE) {
            rows[frame.count] = row;
            parent_rows[frame.count++] = build->own_rows[build->row_parents[row]];
        }
    }
    if (!expr_test(build->settings->condition, build->task, &frame, holds, error))
        return blame_option(build->settings->step, "condition", error);
    for (size_t i = 0; i < frame.count; i++) {
        build->fails_condition[rows[i]] = !holds[i];
        if (!holds[i])
            build->row_parents[rows[i]] = NO_NODE;
    }
    arena_release(build->scratch, rows);
    arena_release(build->scratch, parent_rows);
    return true;
}

/* Points the orphans' rows at their adopters. With NULL they become roots instead. */
static void assign_orphans(Build *build, const uint32_t *adopters) {
    const ProblemList *orphans = &build->problems->lists[PROBLEM_ORPHAN];
    for (size_t i = 0; i < orphans->count; i++) {
        uint32_t row = orphans->items[i].row;
        uint16_t *marks = &build->marks[build->row_nodes[row]];
        if (*marks & MARK_ORPHAN) {
            build->row_parents[row] = adopters ? adopters[row] : NO_NODE;
            *marks |= adopters ? 0 : MARK_ROOT;
        }
    }
}

static void give_up_adopting(Build *build, const char *fault, uint32_t row) {
    refuse_adopter(build->settings, fault, build->refusal);
    if (row != NO_ROW)
        table_locate(build->task, &build->expansion->rows, row, NULL, build->refusal);
    assign_orphans(build, NULL);
}

/* A period or a partition that has no orphans needs no adopter. */
static void adopt_orphans(Build *build) {
    const ProblemList *orphans = &build->problems->lists[PROBLEM_ORPHAN];
    bool has_adopter = !build->node_count;
    for (size_t row = 0; !has_adopter && row < build->input->row_count; row++)
        has_adopter = build->row_adopters[row] != NO_NODE;
    if (!has_adopter)
        give_up_adopting(build, "does not exist", NO_ROW);
    for (size_t i = 0; i < orphans->count && !build->refusal->code; i++) {
        uint32_t row = orphans->items[i].row;
        if ((build->marks[build->row_nodes[row]] & MARK_ORPHAN) && build->row_adopters[row] == NO_NODE)
            give_up_adopting(build, "does not exist in the period or hierarchy of one", row);
    }
    if (!build->refusal->code)
        assign_orphans(build, build->row_adopters);
}

/* An adopter at or below an orphan would close a loop, so this searches upward from it. */
static bool check_adopter(Build *build, Error *error) {
    EdgeList upward = {build->row_nodes, build->row_parents, NULL, build->expansion->rows.row_count};
    Graph graph;
    BreadthSearch above;
    if (!graph_build(build->task, build->scratch, build->node_count, upward, &graph, error) ||
        !search_start(&above, build->scratch, build->node_count, error))
        return false;
    for (size_t row = 0; row < build->input->row_count; row++)
        if (build->row_adopters[row] != NO_NODE)
            search_seed(&above, build->row_adopters[row]);
    if (!search_spread(&above, build->task, &graph, ANY_DEPTH, error))
        return false;
    for (uint32_t i = 0; i < above.count && !build->refusal->code; i++)
        if (build->marks[above.found[i]] & MARK_ORPHAN)
            give_up_adopting(build, above.distances[above.found[i]] ? "is below one" : "is one itself",
                             build->own_rows[above.found[i]]);
    search_release(&above, build->scratch);
    graph_release(build->scratch, &graph);
    return true;
}

/* Leaves only the first row of each edge. The rows are taken child by child, so a row is a repeat just when
 * the last row seen with its parent has the same child. An adopted orphan's rows named different parents, so
 * they are merged but not noted. */
static bool merge_repeats(Build *build, Error *error) {
    uint32_t rows = (uint32_t)build->expansion->rows.row_count;
    uint32_t *last_rows = new_unset(build->scratch, build->node_count, error); /* by parent */
    uint32_t *first_rows = new_unset(build->scratch, rows, error);
    Members by_child;
    if (!last_rows || !first_rows ||
        !keys_members(build->task, build->scratch, build->row_nodes, rows, build->node_count, &by_child,
                      error))
        return false;
    for (uint32_t i = 0; i < by_child.starts[build->node_count]; i++) {
        if (!task_tick(build->task, i, error))
            return false;
        uint32_t row = by_child.rows[i];
        if (build->row_parents[row] == NO_NODE)
            continue;
        uint32_t *last = &last_rows[build->row_parents[row]];
        if (*last != NO_ROW && build->row_nodes[*last] == build->row_nodes[row])
            first_rows[row] = *last;
        else
            *last = row;
    }
    for (uint32_t row = 0; row < rows; row++) {
        if (first_rows[row] == NO_ROW)
            continue;
        build->row_parents[row] = NO_NODE;
        Problem problem = {row, CAUSE_SAME_EDGE, first_rows[row]};
        if (!(build->marks[build->row_nodes[row]] & MARK_ORPHAN) &&
            !problems_note(build->problems, build->arena, PROBLEM_DUPLICATE_EDGE, problem, error))
            return false;
    }
    arena_release(build->scratch, last_rows);
    arena_release(build->scratch, first_rows);
    arena_release(build->scratch, by_child.starts);
    arena_release(build->scratch, by_child.rows);
    return true;
}

static bool note_multiple_parents(Build *build, Error *error) {
    for (uint32_t row = 0; row < build->expansion->rows.row_count; row++) {
        if (build->row_parents[row] == NO_NODE)
            continue;
        uint16_t *marks = &build->marks[build->row_nodes[row]];
        if ((*marks & (MARK_ROOT | MARK_HAS_EDGE)) && !(*marks & MARK_HAS_MORE_EDGES)) {
            *marks |= MARK_HAS_MORE_EDGES;
            if (!note(build, PROBLEM_MULTIPLE_PARENTS, row, error))
                return false;
        }
        *marks |= MARK_HAS_EDGE;
    }
    return true;
}

bool build_choose_edges(Build *build, Error *error) {
    if (build->row_adopters)
        adopt_orphans(build);
    if (build->settings->condition && !apply_condition(build, error))
        return false;
    return !build->row_adopters || build->refusal->code || check_adopter(build, error);
}

bool build_find_edges(Build *build, Error *error) {
    const ExpandSettings *settings = build->settings;
    size_t rows = build->expansion->rows.row_count;
    if ((build->repeats_ids && !merge_repeats(build, error)) || !note_multiple_parents(build, error))
        return false;
    if (settings->order.columns.count) {
        build->sibling_order =
            sort_keys_order(&settings->order, build->task, build->scratch, &build->expansion->rows, error);
        if (!build->sibling_order)
            return false;
    }
    EdgeList edges = {build->row_parents, build->row_nodes, build->sibling_order, rows};
    return graph_build(build->task, build->scratch, build->node_count, edges, &build->graph, error);
}
