/* Rules 1 and 2: which nodes are roots, and which rows give edges. */
#include "steps/expand/build/stages.h"
#include "table/keys.h"

const char *const ORPHAN_RULES[] = {"root", "drop", "adopt", NULL};

static bool note(Draft *draft, ProblemKind kind, uint32_t row, Error *error) {
    return problems_note(draft->problems, kind, (Problem){.row = row}, error);
}

static bool read_row(Draft *draft, uint32_t row, Error *error) {
    uint32_t node = draft->row_nodes[row];
    uint32_t parent = draft->row_parents[row];
    if (node == NO_NODE)
        return note(draft, PROBLEM_MISSING_ID, row, error);
    uint16_t *marks = &draft->marks[node];
    if (draft->own_rows[node] == NO_ROW) {
        draft->own_rows[node] = row;
    } else {
        draft->repeats_ids = true;
        if (!draft->expansion->options.roles.is_edge_list) {
            *marks |= MARK_REPEATED;
            Problem problem = {row, CAUSE_SAME_ID, draft->own_rows[node]};
            if (!problems_note(draft->problems, PROBLEM_DUPLICATE_ID, problem, error))
                return false;
        }
    }
    if (draft->is_root_row[row]) {
        *marks |= MARK_ROOT;
    } else if (parent == node) {
        draft->row_parents[row] = NO_NODE;
        return note(draft, PROBLEM_SELF_PARENT, row, error);
    } else if (parent == NO_NODE) {
        *marks |= MARK_ORPHAN;
        return note(draft, PROBLEM_ORPHAN, row, error);
    } else {
        *marks |= MARK_NAMES_PARENT;
    }
    return true;
}

bool draft_find_roots(Draft *draft, Error *error) {
    Step *step = draft->step;
    uint32_t rows = (uint32_t)draft->expansion->rows.row_count;
    draft->marks = NEW(step->scratch, uint16_t, draft->node_count, error);
    draft->own_rows = new_unset(step->scratch, draft->node_count, error);
    if (!draft->marks || !draft->own_rows)
        return false;
    for (uint32_t row = 0; row < rows; row++)
        if (!task_tick(step->task, row, error) || !read_row(draft, row, error))
            return false;
    for (uint32_t row = rows; row-- > 0;)
        if (draft->is_root_row[row] && draft->row_nodes[row] != NO_NODE)
            draft->own_rows[draft->row_nodes[row]] = row;
    bool roots_orphans = option_choice(step->spec, "orphans", ORPHAN_RULES) == ORPHANS_ROOT;
    for (uint32_t node = 0; node < draft->node_count; node++) {
        uint16_t *marks = &draft->marks[node];
        if (*marks & (MARK_ROOT | MARK_NAMES_PARENT))
            *marks &= ~MARK_ORPHAN;
        else if (!(*marks & MARK_ORPHAN) || roots_orphans)
            *marks |= MARK_ROOT;
    }
    return true;
}

static bool apply_condition(Draft *draft, Error *error) {
    Step *step = draft->step;
    size_t row_count = draft->expansion->rows.row_count;
    uint32_t *rows = NEW(step->scratch, uint32_t, row_count, error);
    uint32_t *parent_rows = NEW(step->scratch, uint32_t, row_count, error);
    bool *holds = NEW(step->scratch, bool, row_count, error);
    draft->fails_condition = NEW(step->scratch, bool, row_count, error);
    if (!rows || !parent_rows || !holds || !draft->fails_condition)
        return false;
    Frame frame = {.rows = {rows, parent_rows}};
    for (uint32_t row = 0; row < row_count; row++) {
        if (draft->row_parents[row] != NO_NODE) {
            rows[frame.count] = row;
            parent_rows[frame.count++] = draft->own_rows[draft->row_parents[row]];
        }
    }
    if (!expr_test(draft->expansion->options.condition, step->task, &frame, holds, error))
        return blame_option(step, "condition", error);
    for (size_t i = 0; i < frame.count; i++) {
        draft->fails_condition[rows[i]] = !holds[i];
        if (!holds[i])
            draft->row_parents[rows[i]] = NO_NODE;
    }
    arena_release(step->scratch, rows);
    arena_release(step->scratch, parent_rows);
    return true;
}

/* Points the orphans' rows at `parent`. With NO_NODE they become roots instead. */
static void assign_orphans(Draft *draft, uint32_t parent) {
    const ProblemList *orphans = &draft->problems->lists[PROBLEM_ORPHAN];
    for (size_t i = 0; i < orphans->count; i++) {
        uint32_t row = orphans->items[i].row;
        uint16_t *marks = &draft->marks[draft->row_nodes[row]];
        if (*marks & MARK_ORPHAN) {
            draft->row_parents[row] = parent;
            *marks |= parent == NO_NODE ? MARK_ROOT : 0;
        }
    }
}

static void refuse_adopter(Draft *draft, const char *fault, uint32_t row) {
    Step *step = draft->step;
    error_set(draft->refusal, ERROR_INVALID_ADOPTER, "node \"%.*s\" cannot adopt orphans, since it %s",
              TEXT_ARG(text_of(option_text(step->spec, "adopt_into", ""))), fault);
    error_hint(draft->refusal, "Set \"adopt_into\" to the id of a node that is a root or below one.");
    step_point(step, "adopt_into", draft->refusal);
    if (row != NO_ROW)
        table_locate(step->task, &draft->expansion->rows, row, NULL, draft->refusal);
    assign_orphans(draft, NO_NODE);
}

static bool check_adopter(Draft *draft, uint32_t adopter, Error *error) {
    Step *step = draft->step;
    EdgeList upward = {draft->row_nodes, draft->row_parents, NULL, draft->expansion->rows.row_count};
    Graph graph;
    Search above;
    if (!graph_build(step->task, step->scratch, draft->node_count, upward, &graph, error) ||
        !search_start(&above, step->scratch, draft->node_count, error))
        return false;
    search_seed(&above, adopter);
    if (!search_spread(&above, step->task, &graph, ANY_DEPTH, error))
        return false;
    for (uint32_t i = 0; i < above.count && !draft->refusal->code; i++)
        if (draft->marks[above.found[i]] & MARK_ORPHAN)
            refuse_adopter(draft, i ? "is below one" : "is one itself", draft->own_rows[above.found[i]]);
    search_release(&above, step->scratch);
    graph_release(step->scratch, &graph);
    return true;
}

/* Leaves only the first row of each edge. An orphan's rows name different parents, so they are no repeats. */
static bool merge_repeats(Draft *draft, Error *error) {
    Step *step = draft->step;
    uint32_t rows = (uint32_t)draft->expansion->rows.row_count;
    uint32_t *last_rows = new_unset(step->scratch, draft->node_count, error); /* by parent */
    uint32_t *first_rows = new_unset(step->scratch, rows, error);
    Members by_child;
    if (!last_rows || !first_rows ||
        !keys_members(step->task, step->scratch, draft->row_nodes, rows, draft->node_count, &by_child, error))
        return false;
    for (uint32_t i = 0; i < by_child.starts[draft->node_count]; i++) {
        if (!task_tick(step->task, i, error))
            return false;
        uint32_t row = by_child.rows[i];
        if (draft->row_parents[row] == NO_NODE)
            continue;
        uint32_t *last = &last_rows[draft->row_parents[row]];
        if (*last != NO_ROW && draft->row_nodes[*last] == draft->row_nodes[row])
            first_rows[row] = *last;
        else
            *last = row;
    }
    for (uint32_t row = 0; row < rows; row++) {
        if (first_rows[row] == NO_ROW)
            continue;
        draft->row_parents[row] = NO_NODE;
        Problem problem = {row, CAUSE_SAME_EDGE, first_rows[row]};
        if (!(draft->marks[draft->row_nodes[row]] & MARK_ORPHAN) &&
            !problems_note(draft->problems, PROBLEM_DUPLICATE_EDGE, problem, error))
            return false;
    }
    arena_release(step->scratch, last_rows);
    arena_release(step->scratch, first_rows);
    arena_release(step->scratch, by_child.starts);
    arena_release(step->scratch, by_child.rows);
    return true;
}

static bool note_multiple_parents(Draft *draft, Error *error) {
    for (uint32_t row = 0; row < draft->expansion->rows.row_count; row++) {
        if (draft->row_parents[row] == NO_NODE)
            continue;
        uint16_t *marks = &draft->marks[draft->row_nodes[row]];
        if ((*marks & (MARK_ROOT | MARK_HAS_EDGE)) && !(*marks & MARK_HAS_MORE_EDGES)) {
            *marks |= MARK_HAS_MORE_EDGES;
            if (!note(draft, PROBLEM_MULTIPLE_PARENTS, row, error))
                return false;
        }
        *marks |= MARK_HAS_EDGE;
    }
    return true;
}

static bool choose_edge_rows(Draft *draft, Error *error) {
    const char *adopt_into = option_text(draft->step->spec, "adopt_into", NULL);
    uint32_t adopter = adopt_into ? dictionary_find(&draft->ids, text_of(adopt_into)) : NO_NODE;
    if (adopter != NO_NODE)
        assign_orphans(draft, adopter);
    else if (adopt_into)
        refuse_adopter(draft, "does not exist", NO_ROW);
    return (!draft->expansion->options.condition || apply_condition(draft, error)) &&
           (adopter == NO_NODE || check_adopter(draft, adopter, error)) &&
           (!draft->repeats_ids || merge_repeats(draft, error));
}

bool draft_find_edges(Draft *draft, Error *error) {
    Step *step = draft->step;
    const ExpandOptions *options = &draft->expansion->options;
    size_t rows = draft->expansion->rows.row_count;
    if (!choose_edge_rows(draft, error) || !note_multiple_parents(draft, error))
        return false;
    if (options->order.count) {
        draft->sibling_order =
            order_table(step->task, step->scratch, options->order.items, options->order.count, rows, error);
        if (!draft->sibling_order)
            return false;
    }
    EdgeList edges = {draft->row_parents, draft->row_nodes, draft->sibling_order, rows};
    return graph_build(step->task, step->scratch, draft->node_count, edges, &draft->graph, error);
}
