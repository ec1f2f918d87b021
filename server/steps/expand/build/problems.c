#include "steps/expand/build/problems.h"

#include <assert.h>

static_assert(COUNT_OF(PROBLEM_KINDS) == PROBLEM_KIND_COUNT + 1 &&
                  PROBLEM_INVALID_PERIOD + 1 == PROBLEM_KIND_COUNT,
              "each kind has a name");

bool problems_note(Problems *problems, Arena *arena, ProblemKind kind, Problem problem, Error *error) {
    ProblemList *list = &problems->lists[kind];
    if (!RESERVE(arena, list->items, list->capacity, list->count + 1, error))
        return false;
    list->items[list->count++] = problem;
    return true;
}

RowOrigin link_origin(const Problems *problems, const Table *rows, size_t row) {
    const ParentOrigins *known = &problems->parent_origins;
    const Column *parents = &rows->columns[known->column];
    uint32_t slot = known->values && parents->values == known->values ? column_slot(parents, row) : NO_ROW;
    RowOrigin origin = slot == NO_ROW ? 0 : table_origin(&(Table){.origins = known->origins}, slot);
    return origin ? origin : table_origin(rows, row);
}

static bool is_repeat(Problem problem) {
    return problem.cause == CAUSE_SAME_ID || problem.cause == CAUSE_SAME_EDGE;
}

RowOrigin problem_origin(const Problems *problems, const Table *rows, Problem problem) {
    RowOrigin link = link_origin(problems, rows, problem.row);
    /* Two rows that share one link repeat on the side of the ids. */
    bool is_about_id = column_is_null(&problems->ids, problem.row) ||
                       (is_repeat(problem) && link == link_origin(problems, rows, problem.other_row));
    return is_about_id ? table_origin(rows, problem.row) : link;
}

#define MEANS_NO_PARENT "\" means that there is no parent, add it to \"root_values\"."

const CauseHint CAUSE_HINTS[CAUSE_COUNT] = {
    [CAUSE_NEAR_MISS] = {"Did you mean \"", QUOTES_OTHER_ID,
                         "\"? That id differs only in letter case, spaces or zeros."},
    [CAUSE_ROOT_MARKER] = {"If \"", QUOTES_PARENT, MEANS_NO_PARENT},
    [CAUSE_ONLY_MISSING_PARENT] = {"If \"", QUOTES_PARENT,
                                   MEANS_NO_PARENT
                                   " If it is a top that has no row, give \"child\" in place of \"id\"."},
    [CAUSE_NO_ROOT_ROW] = {"No row is a root. If tops have no rows, give \"child\" in place of \"id\"."},
    [CAUSE_SEVERAL_PARENTS] = {"The cell seems to list \"", QUOTES_OTHER_ID,
                               "\" and other parents. A \"split\" step parts them."},
    [CAUSE_SAME_ID] = {"The id first appears on row ", QUOTES_OTHER_ROW, "."},
    [CAUSE_SAME_EDGE] = {"The edge first appears on row ", QUOTES_OTHER_ROW, "."},
    [CAUSE_SHARED_ID] = {"The id is on several rows. If they are different things, give each its own id."},
    [CAUSE_PARENT_NOT_THEN] = {"Its parent has rows, but none that holds then."},
    [CAUSE_REVERSED_PERIOD] = {"Its period ends before it starts, so the row never holds."},
    [CAUSE_DROPPED] = {"Its parent is missing, and \"orphans\" is \"drop\"."},
    [CAUSE_CONDITION] = {"None of its rows passes \"condition\"."},
};

void problem_hint(const Problems *problems, const Table *rows, Problem problem, Buffer *out) {
    const CauseHint *hint = &CAUSE_HINTS[problem.cause];
    if (hint->quotes == QUOTES_NOTHING) {
        buffer_add_string(out, hint->before);
    } else if (hint->quotes == QUOTES_OTHER_ROW) {
        Problem first = {problem.other_row, problem.cause, problem.row};
        uint32_t row = origin_row(problem_origin(problems, rows, first));
        if (row)
            buffer_format(out, "%s%u%s", hint->before, row, hint->after);
    } else {
        Text quoted = hint->quotes == QUOTES_PARENT ? problem_parent(problems, problem.row)
                                                    : problem_id(problems, problem.other_row);
        buffer_format(out, "%s%.*s%s", hint->before, TEXT_ARG(quoted), hint->after);
    }
}
