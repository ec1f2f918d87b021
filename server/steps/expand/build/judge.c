/* Decides whether what is wrong with a hierarchy fails the job.
 *
 * A stated `fail_on` has the last word. Without one, a job that only looks at a hierarchy succeeds, with its
 * report. But when the hierarchy feeds a target, a roll-up or a diff, nobody may ever read that report, so
 * any fault that would change the result fails the job, unless an option says what to do about it. */
#include "steps/expand/build/stages.h"

#define STRICT_HINT "\"fail_on\": [] accepts the hierarchy as it is."

static bool is_fatal(const Build *build, ProblemKind kind, Problem problem) {
    if (!build->settings->is_strict)
        return build->settings->fail_on >> kind & 1;
    if (kind == PROBLEM_ORPHAN)
        return !build->settings->states_orphans;
    if (kind != PROBLEM_CYCLE && kind != PROBLEM_BELOW_CYCLE)
        return kind == PROBLEM_INVALID_PERIOD;
    /* `loops` says how to walk a loop, which is no help with one that is never reached. */
    uint32_t node = build->row_nodes[problem.row];
    bool is_reached = search_has(&build->from_roots, node) || search_has(&build->levels, node);
    return !is_reached || !build->settings->states_loops;
}

static void hint_remedy(const Build *build, ProblemKind kind, Problem problem, Buffer *hint) {
    problem_hint(build->problems, build->input, problem, hint);
    buffer_add_string(hint, hint->length ? " " : "");
    if (kind == PROBLEM_ORPHAN)
        buffer_add_string(hint, "Mend the parent, or set \"orphans\" to \"root\", \"drop\" or \"adopt\". ");
    else if (kind == PROBLEM_INVALID_PERIOD)
        buffer_add_string(hint, "Mend its bounds, or filter it out. ");
    else if (search_has(&build->from_roots, build->row_nodes[problem.row]))
        buffer_add_string(hint, "Mend the loop, or set \"loops\" to \"cut\" or \"keep\". ");
    else
        buffer_add_string(hint,
                          "Mend the loop: no root reaches it, so all on and below it would be left out. ");
    buffer_add_string(hint, STRICT_HINT " ");
}

static bool check_problems(const Build *build, Error *error) {
    Buffer counts = buffer_make(build->scratch), hint = buffer_make(build->scratch);
    const Problem *first = NULL;
    for (ProblemKind kind = 0; kind < PROBLEM_KIND_COUNT; kind++) {
        const ProblemList *list = &build->problems->lists[kind];
        const uint32_t *sources = build->expansion->sources;
        size_t count = 0;
        uint32_t counted = NO_ROW;
        for (size_t i = 0; i < list->count; i++) {
            if (!task_tick(build->task, i, error))
                return false;
            if (!is_fatal(build, kind, list->items[i]))
                continue;
            /* The copies that a dated hierarchy makes of a row are adjacent, and count once. */
            uint32_t row = sources ? sources[list->items[i].row] : list->items[i].row;
            count += row != counted;
            counted = row;
            if (!first && build->settings->is_strict)
                hint_remedy(build, kind, list->items[i], &hint);
            first = first ? first : &list->items[i];
        }
        if (count)
            buffer_format(&counts, "%s%zu %s", counts.length ? ", " : "", count, PROBLEM_KINDS[kind]);
    }
    if (!first)
        return true;
    buffer_add_string(&hint, "The job's /problems gives the row of each, and /cycles the loops.");
    if (!buffer_check(&counts, error) || !buffer_check(&hint, error))
        return false;
    error_set(error, ERROR_HIERARCHY_PROBLEMS, "the hierarchy has problems that %s: %s",
              build->settings->is_strict ? "would change what it feeds" : "\"fail_on\" lists",
              buffer_string(&counts));
    error_hint(error, "%s", buffer_string(&hint));
    RowOrigin origin = problem_origin(build->problems, &build->expansion->rows, *first);
    error_locate(error, task_locate(build->task, origin, NULL));
    step_point(build->settings->step, build->settings->is_strict ? NULL : "fail_on", error);
    return false;
}

/* What would be an orphan in a table of nodes, so `orphans` excuses it likewise. */
static bool check_implied_roots(const Build *build, Error *error) {
    Cause cause = build->false_root_cause;
    if (!cause || (build->settings->states_orphans && build->settings->orphans == ORPHANS_ROOT))
        return true;
    const Column *parents = &build->problems->parents;
    error_set(error, ERROR_HIERARCHY_PROBLEMS, "parent \"%.*s\" would become a root, though it %s",
              TEXT_ARG(problem_parent(build->problems, build->false_root_row)),
              cause == CAUSE_NEAR_MISS     ? "differs from an id only in letter case, spaces or zeros"
              : cause == CAUSE_ROOT_MARKER ? "seems to mean that there is no parent"
                                           : "seems to list several ids");
    error_hint(error, "%s If it is a root, set \"orphans\" to \"root\".",
               cause == CAUSE_NEAR_MISS     ? "If they are the same, correct one."
               : cause == CAUSE_ROOT_MARKER ? "If so, add it to \"root_values\"."
                                            : "A \"split\" step parts them.");
    RowOrigin origin = link_origin(build->problems, &build->expansion->rows, build->false_root_row);
    error_locate(error, task_locate(build->task, origin, parents->name));
    return false;
}

/* Two things that share an id would be merged into one node, with the children and the facts of both. */
static bool check_labels(const Build *build, Error *error) {
    const Table *rows = &build->expansion->rows;
    size_t label = build->settings->roles.label;
    if (label == NO_COLUMN || !build->repeats_ids)
        return true;
    const Column *labels = &rows->columns[label];
    uint32_t *first_rows = new_unset(build->scratch, build->node_count, error);
    for (uint32_t row = 0; row < rows->row_count; row++) {
        uint32_t node = build->row_nodes[row];
        if (!first_rows || !task_tick(build->task, row, error))
            return false;
        if (node == NO_NODE || !search_has(&build->levels, node) || column_is_null(labels, row) ||
            (build->fails_condition && build->fails_condition[row]))
            continue;
        if (first_rows[node] == NO_ROW)
            first_rows[node] = row;
        char spellings[2][VALUE_TEXT_SIZE];
        Text first = column_spelling(labels, first_rows[node], spellings[0]);
        Text other = column_spelling(labels, row, spellings[1]);
        if (text_equal(first, other))
            continue;
        uint32_t first_row = origin_row(table_origin(rows, first_rows[node]));
        error_set(error, ERROR_HIERARCHY_PROBLEMS, "id \"%.*s\" has the label \"%.*s\", but also \"%.*s\"",
                  TEXT_ARG(build->ids.texts[node]), TEXT_ARG(other), TEXT_ARG(first));
        if (first_row)
            error_set(error, error->code, "%s on row %u", error->detail, first_row);
        error_hint(error,
                   "If they are different things, give each its own id. If the column does not name the "
                   "nodes, set \"label\" to one that does. " STRICT_HINT);
        table_locate(build->task, rows, row, labels->name, error);
        return false;
    }
    arena_release(build->scratch, first_rows);
    return true;
}

static uint32_t first_root_marker_row(const Build *build) {
    const ProblemList *orphans = &build->problems->lists[PROBLEM_ORPHAN];
    for (size_t i = 0; i < orphans->count; i++)
        if (orphans->items[i].cause == CAUSE_ROOT_MARKER)
            return orphans->items[i].row;
    return NO_ROW;
}

static bool refuse_no_start(const Build *build, Error *error) {
    uint32_t marker_row = first_root_marker_row(build);
    error_set(error, ERROR_NO_START_NODES, "the hierarchy has no start node");
    if (!build->node_count) {
        error_hint(error, "No row has an id. Check the step's input, and its \"id\" or \"child\".");
    } else if (build->settings->start) {
        error_hint(error, "\"start\" holds for no row.");
        step_point(build->settings->step, "start", error);
    } else if (marker_row != NO_ROW) {
        error_hint(error,
                   "No node is a root. If the parent \"%.*s\" means \"none\", add it to \"root_values\".",
                   TEXT_ARG(problem_parent(build->problems, marker_row)));
    } else if (build->loops.count) {
        error_hint(error, "No node is a root. Mend a loop that the job's /cycles lists, or set \"start\".");
    } else {
        error_hint(error, "No node is a root. If a parent value means \"none\", add it to \"root_values\".");
    }
    return false;
}

bool build_judge(const Build *build, Error *error) {
    if (build->refusal->code) {
        *error = *build->refusal;
        return false;
    }
    bool is_strict = build->settings->is_strict;
    if ((is_strict || build->settings->fail_on) && !check_problems(build, error))
        return false;
    if (is_strict && (!check_implied_roots(build, error) || !check_labels(build, error)))
        return false;
    const char *as_of = build->settings->valid.as_of;
    if (as_of && !build->start_count)
        task_warn(build->task, (Warning){"no_nodes", "Check \"as_of\" against the rows' periods."},
                  "the hierarchy has no start node as of %.*s", TEXT_ARG(text_of(as_of)));
    return build->start_count || as_of || refuse_no_start(build, error);
}
