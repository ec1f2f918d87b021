/* Decides whether what is wrong with a hierarchy fails the job.
 *
 * A stated `fail_on` has the last word. Without one, a job that only looks at a hierarchy succeeds, with its
 * report. But when the hierarchy feeds a target, a roll-up or a diff, nobody may ever read that report, so
 * any fault that would change the result fails the job, unless an option says what to do about it. */
#include "steps/expand/build/stages.h"
#include "steps/expand/build/verdicts.h"

static bool is_fatal(const Build *build, ProblemKind kind, Problem problem) {
    uint32_t node = build->row_nodes[problem.row];
    bool is_reached =
        node != NO_NODE && (search_has(&build->from_roots, node) || search_has(&build->levels, node));
    return problem_is_fatal(build->settings, kind, is_reached);
}

static bool check_problems(const Build *build, Error *error) {
    FatalProblems fatal = {0};
    const Problem *first = NULL;
    for (ProblemKind kind = 0; kind < PROBLEM_KIND_COUNT; kind++) {
        const ProblemList *list = &build->problems->lists[kind];
        const uint32_t *sources = build->expansion->sources;
        uint32_t counted = NO_ROW;
        for (size_t i = 0; i < list->count; i++) {
            if (!task_tick(build->task, i, error))
                return false;
            if (!is_fatal(build, kind, list->items[i]))
                continue;
            /* The copies that a dated hierarchy makes of a row are adjacent, and count once. */
            uint32_t row = sources ? sources[list->items[i].row] : list->items[i].row;
            fatal.counts[kind] += row != counted;
            counted = row;
            first = first ? first : &list->items[i];
        }
    }
    if (!first)
        return true;
    Buffer hint = buffer_make(build->scratch);
    uint32_t node = build->row_nodes[first->row];
    problem_hint(build->problems, build->input, *first, &hint);
    fatal.hint = buffer_text(&hint);
    fatal.is_reached = node != NO_NODE && search_has(&build->from_roots, node);
    fatal.location =
        task_locate(build->task, problem_origin(build->problems, &build->expansion->rows, *first), NULL);
    return buffer_check(&hint, error) && refuse_problems(build->settings, &fatal, error);
}

static bool check_implied_roots(const Build *build, Error *error) {
    if (!build->false_root_cause)
        return true;
    RowOrigin origin = link_origin(build->problems, &build->expansion->rows, build->false_root_row);
    OddParent parent = {problem_parent(build->problems, build->false_root_row),
                        .cause = build->false_root_cause,
                        task_locate(build->task, origin, build->problems->parents.name)};
    return refuse_false_root(build->settings, parent, error);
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
        refuse_labels(build->ids.texts[node], (Text[]){first, other},
                      origin_row(table_origin(rows, first_rows[node])), error);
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

static bool check_start(const Build *build, Error *error) {
    const ExpandSettings *settings = build->settings;
    const char *hint = !build->node_count ? HINT_NO_IDS : build->loops.count ? HINT_ONLY_LOOPS : HINT_NO_ROOT;
    if (build->start_count || judge_no_start(settings, build->task, hint, error))
        return true;
    uint32_t marker_row = first_root_marker_row(build);
    if (build->node_count && settings->start) {
        error_hint(error, "\"start\" holds for no row.");
        step_point(settings->step, "start", error);
    } else if (marker_row != NO_ROW) {
        error_hint(error,
                   "No node is a root. If the parent \"%.*s\" means \"none\", add it to \"root_values\".",
                   TEXT_ARG(problem_parent(build->problems, marker_row)));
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
    return check_start(build, error);
}
