/* The faults found in a hierarchy, kept as row numbers and worded only when they are read. */
#pragma once

#include "base/buffer.h"
#include "table/hierarchy.h"

typedef enum {
    PROBLEM_MISSING_ID,
    PROBLEM_SELF_PARENT,
    PROBLEM_ORPHAN,
    PROBLEM_DUPLICATE_ID,
    PROBLEM_DUPLICATE_EDGE,
    PROBLEM_MULTIPLE_PARENTS,
    PROBLEM_CYCLE,
    PROBLEM_BELOW_CYCLE,
    PROBLEM_UNREACHED,
    PROBLEM_INVALID_PERIOD,
} ProblemKind;

/* In that order, then NULL. */

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_NEAR_MISS,           /* the other row's id is nearly its parent */
    CAUSE_ROOT_MARKER,         /* its parent seems to mean "none" */
    CAUSE_ONLY_MISSING_PARENT, /* no row is a root, and all orphans name its parent */
    CAUSE_NO_ROOT_ROW,
    CAUSE_SEVERAL_PARENTS, /* its parent is a list that holds the other row's id */
    CAUSE_SAME_ID,         /* as the other row */
    CAUSE_SAME_EDGE,       /* as the other row */
    CAUSE_SHARED_ID,       /* its id is on several rows, which may be different things */
    CAUSE_PARENT_NOT_THEN, /* its parent has rows only in other periods */
    CAUSE_REVERSED_PERIOD,
    CAUSE_DROPPED,
    CAUSE_CONDITION,
    CAUSE_COUNT
} Cause;

/* A cause in words: two halves, and what stands between them. */
typedef struct {
    const char *before;
    enum { QUOTES_NOTHING, QUOTES_PARENT, QUOTES_OTHER_ID, QUOTES_OTHER_ROW } quotes;
    const char *after;
} CauseHint;

extern const CauseHint CAUSE_HINTS[CAUSE_COUNT];

typedef struct {
    uint32_t row;
    Cause cause;
    uint32_t other_row;
} Problem;

typedef struct {
    Problem *items; /* by row */
    size_t count;
    size_t capacity;
} ProblemList;

/* The source row that gave each value of the parent column, which after a join need not be its row's own. */
typedef struct {
    size_t column;
    const void *values; /* that column's */
    Column origins;     /* by its slots */
} ParentOrigins;

typedef struct {
    ParentOrigins parent_origins;
    Column ids;     /* the input's, as spelled */
    Column parents; /* likewise */
    ProblemList lists[PROBLEM_KIND_COUNT];
} Problems;

static inline Text problem_id(const Problems *problems, size_t row) {
    return column_value(&problems->ids, row).text;
}

static inline Text problem_parent(const Problems *problems, size_t row) {
    return column_value(&problems->parents, row).text;
}

MUST_USE bool problems_note(Problems *problems, Arena *arena, ProblemKind kind, Problem problem,
                            Error *error);

/* Where the parent of `row` is written, or else the row itself. */
RowOrigin link_origin(const Problems *problems, const Table *rows, size_t row);

/* The source row to mend. */
RowOrigin problem_origin(const Problems *problems, const Table *rows, Problem problem);

/* Adds a sentence or two on its cause, if that is known. */
void problem_hint(const Problems *problems, const Table *rows, Problem problem, Buffer *out);
