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

void problem_hint(const Problems *problems, const Table *rows, Problem problem, Buffer *out) {
    Problem first = {problem.other_row, problem.cause, problem.row};
    uint32_t other_row = is_repeat(problem) ? origin_row(problem_origin(problems, rows, first)) : 0;
    switch (problem.cause) {
    case CAUSE_UNKNOWN:
        break;
    case CAUSE_NEAR_MISS:
        buffer_format(out, "Did you mean \"%.*s\"? That id differs only in letter case, spaces or zeros.",
                      TEXT_ARG(problem_id(problems, problem.other_row)));
        break;
    case CAUSE_ROOT_MARKER:
    case CAUSE_ONLY_MISSING_PARENT:
        buffer_format(out, "If \"%.*s\" means that there is no parent, add it to \"root_values\".",
                      TEXT_ARG(problem_parent(problems, problem.row)));
        if (problem.cause == CAUSE_ONLY_MISSING_PARENT)
            buffer_add_string(out, " If it is a top that has no row, give \"child\" in place of \"id\".");
        break;
    case CAUSE_NO_ROOT_ROW:
        buffer_add_string(out, "No row is a root. If tops have no rows, give \"child\" in place of \"id\".");
        break;
    case CAUSE_SEVERAL_PARENTS:
        buffer_format(out, "The cell seems to list \"%.*s\" and other parents. A \"split\" step parts them.",
                      TEXT_ARG(problem_id(problems, problem.other_row)));
        break;
    case CAUSE_SAME_ID:
    case CAUSE_SAME_EDGE:
        if (other_row)
            buffer_format(out, "The %s first appears on row %u.",
                          problem.cause == CAUSE_SAME_ID ? "id" : "edge", other_row);
        break;
    case CAUSE_SHARED_ID:
        buffer_add_string(out,
                          "The id is on several rows. If they are different things, give each its own id.");
        break;
    case CAUSE_PARENT_NOT_THEN:
        buffer_add_string(out, "Its parent has rows, but none that holds then.");
        break;
    case CAUSE_REVERSED_PERIOD:
        buffer_add_string(out, "Its period ends before it starts, so the row never holds.");
        break;
    case CAUSE_DROPPED:
        buffer_add_string(out, "Its parent is missing, and \"orphans\" is \"drop\".");
        break;
    case CAUSE_CONDITION:
        buffer_add_string(out, "None of its rows passes \"condition\".");
        break;
    }
}
